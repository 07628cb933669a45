//! A declared dialect inside one context, and the way to it from an op, a type or an attribute.

use super::parser::{OpParser, Parsed, Parser};
use super::printer::{OpPrinter, Printer};
use crate::ffi::boundary::string_ref;
use crate::ffi::handles::{Attr, Ctx, Loc, Op, Rewriter, Type, Value, methods};
use crate::ffi::ir::OwnedOp;
use crate::ffi::rewrite::Verdict;
use crate::support::Result;
use beaver_plan::__internal::dialect::{self as model, Described, Element};
use mlir_sys::{MlirAttribute, MlirContext, MlirOperation, MlirStringRef, MlirType};
use rustc_hash::FxHashMap;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::OnceLock;

/// What one result folds to.
pub(crate) enum Fold<'c> {
    Constant(Attr<'c>),
    Value(Value<'c>),
}

/// What MLIR asks of a dialect, from any thread. A method that fails has reported why.
pub(crate) trait Behaviour: Sync {
    fn verify(&self, declared: Declared<'_>, op: Op<'_>, after_regions: bool) -> bool;
    /// `constants` has what is known of each operand. The answer has one entry for each result.
    fn fold<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        constants: &mut dyn Iterator<Item = Option<Attr<'c>>>,
    ) -> Option<Vec<Fold<'c>>>;
    fn canonicalise<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        rewriter: Rewriter<'c>,
    ) -> Verdict;
    /// The operands that go to a successor, and their entry among the segment sizes if there are any.
    fn forwarded(
        &self,
        declared: Declared<'_>,
        op: Op<'_>,
        successor: usize,
    ) -> (Range<usize>, Option<usize>);
    fn parse_op<'c>(&self, declared: Declared<'c>, parser: &OpParser<'c>) -> Parsed<()>;
    fn print_op<'c>(&self, declared: Declared<'c>, op: Op<'c>, printer: &OpPrinter);
    fn parse_item<'c>(
        &self,
        dialect: &'c Loaded,
        parser: &Parser<'c>,
        is_type: bool,
    ) -> Parsed<Attr<'c>>;
    fn print_item<'c>(&self, declared: Declared<'c>, parameters: Attr<'c>, printer: &Printer);
    /// Runs the user's verifier, and leaves reporting to the caller.
    fn verify_item(&self, declared: Declared<'_>, item: Attr<'_>) -> Result<()>;
    fn constant<'c>(
        &self,
        dialect: &'c Loaded,
        value: Attr<'c>,
        ty: Type<'c>,
        at: Loc<'c>,
    ) -> Option<OwnedOp<'c>>;
}

/// A dialect's definition, with what is worked out from it once for each context.
pub(crate) struct Loaded {
    pub(crate) described: Described,
    pub(crate) digest: u128,
    pub(crate) op_names: Vec<String>,
    pub(crate) op_formats: Vec<Vec<Element>>,
    pub(crate) item_formats: Vec<Vec<Element>>,
    /// The types that its ops give as text. They are parsed once every dialect is loaded.
    pub(crate) exact_types: OnceLock<FxHashMap<String, Type<'static>>>,
    pub(crate) behaviour: Box<dyn Behaviour>,
}

impl Loaded {
    pub(crate) fn name(&self) -> &str {
        &self.described.definition.name
    }

    pub(crate) fn at(&self, position: usize) -> Declared<'_> {
        Declared { dialect: self, position }
    }
}

/// One of a dialect's ops, or one of its types and attributes. A type travels as a type attribute.
#[derive(Clone, Copy)]
pub(crate) struct Declared<'c> {
    pub(crate) dialect: &'c Loaded,
    pub(crate) position: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct RawDeclared {
    data: *const c_void,
    position: usize,
}

impl RawDeclared {
    /// # Safety
    ///
    /// It must come from the shim, for a context that lives for `'c`.
    pub(super) unsafe fn get<'c>(self) -> Option<Declared<'c>> {
        // SAFETY: the shim only hands back null, or the pointer that the context keeps alive.
        Some(unsafe { self.data.cast::<Loaded>().as_ref() }?.at(self.position))
    }
}

unsafe extern "C" {
    fn beaverContextDeclared(context: MlirContext, name: MlirStringRef) -> RawDeclared;
    fn beaverOperationDeclared(op: MlirOperation) -> RawDeclared;
    fn beaverTypeDeclared(ty: MlirType, parameters: *mut MlirAttribute) -> RawDeclared;
    fn beaverAttributeDeclared(
        attribute: MlirAttribute,
        parameters: *mut MlirAttribute,
    ) -> RawDeclared;
    fn beaverItemMake(
        dialect: MlirStringRef,
        position: usize,
        parameters: MlirAttribute,
    ) -> MlirAttribute;
}

impl<'c> Declared<'c> {
    pub(crate) fn op(self) -> &'c model::Op {
        &self.dialect.described.definition.ops[self.position]
    }

    pub(crate) fn item(self) -> &'c model::Item {
        &self.dialect.described.definition.items[self.position]
    }

    pub(crate) fn op_name(self) -> &'c str {
        &self.dialect.op_names[self.position]
    }

    /// The type or attribute with these parameters, which its verifier has not seen.
    pub(crate) fn make(self, context: Ctx<'c>, parameters: &[Attr<'c>]) -> Attr<'c> {
        let is_here = context
            .declared(self.dialect.name())
            .is_some_and(|own| std::ptr::eq(own, self.dialect));
        assert!(is_here && self.position < self.dialect.item_formats.len());
        // SAFETY: the context has this dialect, and the dialect has this item.
        Attr::new(unsafe {
            beaverItemMake(
                string_ref(self.dialect.name()),
                self.position,
                context.array(parameters).0,
            )
        })
    }

    /// As [`make`](Self::make), unless its verifier refuses.
    pub(crate) fn make_verified(
        self,
        context: Ctx<'c>,
        parameters: &[Attr<'c>],
    ) -> Result<Attr<'c>> {
        let item = self.make(context, parameters);
        self.dialect.behaviour.verify_item(self, item).map(|()| item)
    }
}

impl<'c> Ctx<'c> {
    methods! {
        fn declared(self, dialect: &str) -> Option<&'c Loaded> { Some(beaverContextDeclared(self.0, string_ref(dialect)).get()?.dialect) }
    }
}

impl<'c> Op<'c> {
    methods! {
        fn declared(self) -> Option<Declared<'c>> { beaverOperationDeclared(self.0).get() }
    }
}

impl<'c> Type<'c> {
    methods! {
        /// Its declaration, and the array of its parameters.
        fn declared(self) -> Option<(Declared<'c>, Attr<'c>)> {
            let mut parameters = MlirAttribute { ptr: std::ptr::null() };
            Some((beaverTypeDeclared(self.0, &mut parameters).get()?, Attr::new(parameters)))
        }
    }
}

impl<'c> Attr<'c> {
    methods! {
        /// Its declaration, and the array of its parameters.
        fn declared(self) -> Option<(Declared<'c>, Attr<'c>)> {
            let mut parameters = MlirAttribute { ptr: std::ptr::null() };
            Some((beaverAttributeDeclared(self.0, &mut parameters).get()?, Attr::new(parameters)))
        }
    }
}
