//! Float types by their kind, and LLVM's arithmetic on floats of any format.

use super::handles::{Attr, Ctx, Type, methods};
use crate::support::{FloatFormat, FloatKind};
use mlir_sys::*;
use std::cmp::Ordering;
use std::num::FpCategory;

#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
}

unsafe extern "C" {
    fn beaverTypeFloatKind(ty: MlirType) -> usize;
    fn beaverFloatType(context: MlirContext, kind: usize) -> MlirType;
    fn beaverFloatFromDouble(ty: MlirType, value: f64) -> MlirAttribute;
    fn beaverFloatConvert(number: MlirAttribute, ty: MlirType) -> MlirAttribute;
    fn beaverFloatArithmetic(
        operation: Arithmetic,
        left: MlirAttribute,
        right: MlirAttribute,
    ) -> MlirAttribute;
    fn beaverFloatCompare(left: MlirAttribute, right: MlirAttribute) -> i32;
    fn beaverFloatClassify(number: MlirAttribute) -> i32;
    fn beaverFloatIsNegative(number: MlirAttribute) -> bool;
}

impl<'c> Ctx<'c> {
    methods! {
        fn float_type(self, kind: FloatKind) -> Type<'c> { Type::new(beaverFloatType(self.0, kind as usize)) }
    }
}

impl<'c> Type<'c> {
    methods! {
        fn float_kind(self) -> Option<FloatKind> { FloatKind::ALL.get(beaverTypeFloatKind(self.0)).copied() }
        /// The nearest float of this type, unless the type has nothing like `value`.
        fn float(self, value: f64) -> Option<Attr<'c>> {
            if self.is_float() { Attr::optional(beaverFloatFromDouble(self.0, value)) } else { None }
        }
    }

    /// The format of a float type, other than `tf32`, `f80` and `f128`.
    pub(crate) fn float_format(self) -> Option<FloatFormat> {
        FloatFormat::of_kind(self.float_kind()?)
    }
}

impl<'c> Attr<'c> {
    methods! {
        /// The kind of a float of a built-in type.
        fn float_kind(self) -> Option<FloatKind> { if mlirAttributeIsAFloat(self.0) { self.ty()?.float_kind() } else { None } }
        /// The nearest float of the type `ty`, unless that has nothing like this one.
        fn float_as(self, ty: Type<'c>) -> Option<Attr<'c>> {
            self.float_kind().and(ty.float_kind()).and_then(|_| Attr::optional(beaverFloatConvert(self.0, ty.0)))
        }
        /// `None` unless both are floats of one type, which has something like the result.
        fn float_arithmetic(self, operation: Arithmetic, other: Attr<'c>) -> Option<Attr<'c>> {
            if self.float_kind()? == other.float_kind()? { Attr::optional(beaverFloatArithmetic(operation, self.0, other.0)) } else { None }
        }
        fn float_order(self, other: Attr<'c>) -> Option<Ordering> {
            self.float_kind().and(other.float_kind())?;
            [Ordering::Less, Ordering::Equal, Ordering::Greater].get(beaverFloatCompare(self.0, other.0) as usize).copied()
        }
        fn float_category(self) -> Option<FpCategory> {
            use FpCategory::*;
            self.float_kind().map(|_| [Nan, Infinite, Zero, Subnormal, Normal][beaverFloatClassify(self.0) as usize])
        }
        fn is_negative_float(self) -> bool { mlirAttributeIsAFloat(self.0) && beaverFloatIsNegative(self.0) }
    }
}
