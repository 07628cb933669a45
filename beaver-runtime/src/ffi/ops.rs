//! Makes ops, and reaches their enums and native properties.

use super::boundary::{bytes, string_ref};
use super::handles::{Attr, Block, Ctx, Loc, Op, Type, Value, methods};
use super::ir::OwnedOp;
use mlir_sys::*;
use smallvec::SmallVec;

/// What an op is made of.
#[derive(Clone, Copy, Default)]
pub(crate) struct Parts<'a, 'c> {
    pub(crate) operands: &'a [Value<'c>],
    pub(crate) results: &'a [Type<'c>],
    pub(crate) attributes: &'a [(&'a str, Attr<'c>)],
    pub(crate) successors: &'a [Block<'c>],
    pub(crate) regions: usize,
}

/// An op's name, as one context knows it.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct OpName(*const std::ffi::c_void);

#[repr(C)]
struct List<T> {
    data: *const T,
    size: usize,
}

impl<T> List<T> {
    fn of(items: &[T]) -> Self {
        Self { data: items.as_ptr(), size: items.len() }
    }
}

#[repr(C)]
struct NamedPart {
    name: MlirStringRef,
    value: MlirAttribute,
}

#[repr(C)]
struct OpParts<'c> {
    operands: List<Value<'c>>,
    results: List<Type<'c>>,
    attributes: List<NamedPart>,
    successors: List<Block<'c>>,
    regions: usize,
}

unsafe extern "C" {
    fn beaverOperationName(context: MlirContext, text: MlirStringRef) -> OpName;
    fn beaverOperationCreate(
        name: OpName,
        at: MlirLocation,
        parts: *const OpParts<'_>,
        infers: bool,
    ) -> MlirOperation;
    fn beaverOperationCreateLike(
        model: MlirOperation,
        at: MlirLocation,
        count: usize,
        operands: *const MlirValue,
    ) -> MlirOperation;
    fn beaverOperationVerifyAlone(op: MlirOperation) -> bool;
    fn beaverOperationAccesses(op: MlirOperation, value: MlirValue, write: bool) -> bool;
    fn beaverBlockMayBeTerminated(block: MlirBlock) -> bool;
    fn beaverOperationProperty(op: MlirOperation, name: MlirStringRef) -> MlirAttribute;
    fn beaverOperationSetProperty(
        op: MlirOperation,
        name: MlirStringRef,
        value: MlirAttribute,
    ) -> bool;
    fn beaverFillNamedLinalgOp(op: MlirOperation, block: MlirBlock) -> bool;
    fn beaverTypeKind(ty: MlirType) -> MlirStringRef;
    fn beaverAttributeKind(attribute: MlirAttribute) -> MlirStringRef;
    fn beaverEnumAttribute(
        context: MlirContext,
        kind: MlirStringRef,
        width: u32,
        value: u64,
    ) -> MlirAttribute;
    fn beaverEnumValue(attribute: MlirAttribute, width: u32) -> u64;
}

impl<'c> OwnedOp<'c> {
    /// Creates an op with empty regions. Its dialect must be loaded, or unknown ones allowed.
    #[inline]
    pub(crate) fn create(name: &str, location: Loc<'c>, parts: Parts<'_, 'c>) -> Self {
        Self::create_named(location.context().op_name(name), location, parts)
    }

    /// The name must be of the location's context.
    #[inline]
    pub(crate) fn create_named(name: OpName, location: Loc<'c>, parts: Parts<'_, 'c>) -> Self {
        Self(Op::new(Self::from_parts(name, location, parts, false)))
    }

    /// As [`create`](Self::create), with the result types that the op infers. Inference reads the operands and the
    /// attributes unchecked, so they must fit the op's definition.
    pub(crate) fn infer(name: OpName, location: Loc<'c>, parts: Parts<'_, 'c>) -> Option<Self> {
        Op::optional(Self::from_parts(name, location, parts, true)).map(Self)
    }

    #[inline]
    fn from_parts(name: OpName, at: Loc<'c>, parts: Parts<'_, 'c>, infers: bool) -> MlirOperation {
        let named =
            |(name, value): &(&str, Attr<'c>)| NamedPart { name: string_ref(name), value: value.0 };
        let attributes: SmallVec<[_; 4]> = parts.attributes.iter().map(named).collect();
        let parts = OpParts {
            operands: List::of(parts.operands),
            results: List::of(parts.results),
            attributes: List::of(&attributes),
            successors: List::of(parts.successors),
            regions: parts.regions,
        };
        // SAFETY: the handles are transparent wrappers of live objects, and each list outlives the call.
        unsafe { beaverOperationCreate(name, at.0, &parts, infers) }
    }
}

impl<'c> Op<'c> {
    methods! {
        /// An op that differs from this one in its location and its operands, and has no successor and no block.
        fn with_operands(self, at: Loc<'c>, operands: &[Value<'c>]) -> OwnedOp<'c> {
            OwnedOp(Op::new(beaverOperationCreateLike(self.0, at.0, operands.len(), operands.as_ptr().cast())))
        }
        /// Verifies this op and none inside it. It must have the structure that its verifier takes for granted.
        fn verify_alone(self) -> bool { beaverOperationVerifyAlone(self.0) }
        /// The op must be valid.
        fn accesses(self, value: Value<'c>, write: bool) -> bool { beaverOperationAccesses(self.0, value.0, write) }
        fn operand_at(self, index: usize) -> Option<Value<'c>> {
            (index < mlirOperationGetNumOperands(self.0) as usize).then(|| Value::new(mlirOperationGetOperand(self.0, index as isize)))
        }
        fn result_at(self, index: usize) -> Option<Value<'c>> {
            (index < mlirOperationGetNumResults(self.0) as usize).then(|| Value::new(mlirOperationGetResult(self.0, index as isize)))
        }
        /// The op must be of a kind that can have operands.
        fn set_operands(self, operands: &[Value<'c>]) { mlirOperationSetOperands(self.0, operands.len() as isize, operands.as_ptr().cast()) }
        fn set_successor(self, index: usize, block: Block<'c>) {
            if index < self.successors().len() { mlirOperationSetSuccessor(self.0, index as isize, block.0) }
        }
        /// A native property, in the form that the generic syntax shows.
        fn property(self, name: &str) -> Option<Attr<'c>> { Attr::optional(beaverOperationProperty(self.0, string_ref(name))) }
        fn set_property(self, name: &str, value: Attr<'c>) -> bool { beaverOperationSetProperty(self.0, string_ref(name), value.0) }
        /// Writes the body of a named op of `linalg` into `block`, which has an argument for each operand. The op must
        /// have one output. It returns false, after a diagnostic, if the op cannot take these operands.
        fn fill_named_body(self, block: Block<'c>) -> bool { beaverFillNamedLinalgOp(self.0, block.0) }
    }
}

impl Block<'_> {
    methods! {
        /// Whether its last op is a terminator, or an unknown op that may be one.
        fn may_be_terminated(self) -> bool { beaverBlockMayBeTerminated(self.0) }
    }
}

impl<'c> Type<'c> {
    methods! {
        /// MLIR's name for all types like it, such as `builtin.tensor`.
        fn kind(self) -> &'c [u8] { bytes(beaverTypeKind(self.0)) }
        fn is_signless(self) -> bool { mlirTypeIsAInteger(self.0) && mlirIntegerTypeIsSignless(self.0) }
        fn rank(self) -> Option<usize> {
            (mlirTypeIsAShaped(self.0) && mlirShapedTypeHasRank(self.0)).then(|| mlirShapedTypeGetRank(self.0) as usize)
        }
    }
}

impl<'c> Attr<'c> {
    methods! {
        /// MLIR's name for all attributes like it, such as `arith.fastmath`.
        fn kind(self) -> &'c [u8] { bytes(beaverAttributeKind(self.0)) }
        /// Its number, if it is of this `kind`, which must be the attribute of an enum of `width` bits.
        fn case_number(self, kind: &str, width: u32) -> Option<u64> { (self.kind() == kind.as_bytes()).then(|| beaverEnumValue(self.0, width)) }
        /// The type of any attribute that has one.
        fn own_type(self) -> Option<Type<'c>> { Some(Type::new(mlirAttributeGetType(self.0))).filter(|ty| !mlirTypeIsANone(ty.0)) }
        /// The names in a reference such as `@outer::@inner`, as strings.
        fn symbol_path(self) -> Option<Vec<Attr<'c>>> {
            if !mlirAttributeIsASymbolRef(self.0) { return None }
            let inner = (0..mlirSymbolRefAttrGetNumNestedReferences(self.0)).map(|index| mlirSymbolRefAttrGetNestedReference(self.0, index));
            let name = |reference| Attr::new(mlirStringAttrGet(self.context().0, mlirSymbolRefAttrGetRootReference(reference)));
            Some(std::iter::once(self.0).chain(inner).map(name).collect())
        }
        fn is_dense_floats(self, width: u32) -> bool {
            if width == 32 { mlirAttributeIsADenseF32Array(self.0) } else { mlirAttributeIsADenseF64Array(self.0) }
        }
        /// The width of the elements of an `array<..>` of integers.
        fn dense_array_width(self) -> Option<u32> {
            let kinds = [
                (64, mlirAttributeIsADenseI64Array as unsafe extern "C" fn(MlirAttribute) -> bool),
                (32, mlirAttributeIsADenseI32Array),
                (16, mlirAttributeIsADenseI16Array),
                (8, mlirAttributeIsADenseI8Array),
                (1, mlirAttributeIsADenseBoolArray),
            ];
            kinds.into_iter().find(|(_, is_it)| is_it(self.0)).map(|(width, _)| width)
        }
    }
}

/// The values in another type, if that holds each.
fn narrowed<T: TryFrom<i64>>(values: &[i64]) -> Option<SmallVec<[T; 8]>> {
    values.iter().map(|value| T::try_from(*value).ok()).collect()
}

impl<'c> Ctx<'c> {
    methods! {
        fn op_name(self, name: &str) -> OpName { beaverOperationName(self.0, string_ref(name)) }
        /// An `array<..>` of floats of 32 or else 64 bits.
        fn dense_floats(self, width: u32, values: &[f64]) -> Attr<'c> {
            let narrow = Vec::from_iter(values.iter().map(|value| *value as f32));
            Attr::new(match width {
                32 => mlirDenseF32ArrayGet(self.0, narrow.len() as isize, narrow.as_ptr()),
                _ => mlirDenseF64ArrayGet(self.0, values.len() as isize, values.as_ptr()),
            })
        }
        fn nested_symbol(self, root: &str, inner: &[&str]) -> Attr<'c> {
            let inner = Vec::from_iter(inner.iter().map(|name| self.symbol(name).0));
            Attr::new(mlirSymbolRefAttrGet(self.0, string_ref(root), inner.len() as isize, inner.as_ptr()))
        }
        fn none_type(self) -> Type<'c> { Type::new(mlirNoneTypeGet(self.0)) }
        /// `kind` must be the attribute of an enum of `width` bits. There is none unless its dialect is loaded.
        fn case(self, kind: &str, width: u32, number: u64) -> Option<Attr<'c>> { Attr::optional(beaverEnumAttribute(self.0, string_ref(kind), width, number)) }
        /// An `array<..>` of integers of this width, if that holds each value.
        fn dense_array(self, width: u32, values: &[i64]) -> Option<Attr<'c>> {
            let count = values.len() as isize;
            Some(Attr::new(match width {
                1 => mlirDenseBoolArrayGet(self.0, count, narrowed(values)?.as_ptr()),
                8 => mlirDenseI8ArrayGet(self.0, count, narrowed(values)?.as_ptr()),
                16 => mlirDenseI16ArrayGet(self.0, count, narrowed(values)?.as_ptr()),
                32 => mlirDenseI32ArrayGet(self.0, count, narrowed(values)?.as_ptr()),
                _ => mlirDenseI64ArrayGet(self.0, count, values.as_ptr()),
            }))
        }
    }
}
