//! What an op's definition says of it: whether it is valid, its traits and effects, and its folds.
//!
//! MLIR reads an op's parts unchecked in all of these. So the caller has checked the structure of an op that it
//! verifies, and has verified an op whose effects or folds it asks for.

use super::boundary::{bytes, string_ref};
use super::dialect::answers::Fold;
use super::handles::{Attr, Block, Loc, Op, Type, Value, methods};
use super::ir::OwnedOp;
use mlir_sys::*;
use std::ffi::c_void;

/// A property that an op has by its definition, for [`Op::has_trait`](crate::ir::Op::has_trait).
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OpTrait {
    /// It ends a block.
    Terminator,
    /// It ends a region, and hands its operands to the op around it.
    ReturnLike,
    /// Its blocks need no terminator.
    NoTerminator,
    /// It has no operands, and folds to an attribute.
    ConstantLike,
    /// The order of its operands does not matter.
    Commutative,
    /// On vectors and tensors, it works on each element by itself.
    Elementwise,
    /// All its operands and results have one type.
    SameOperandsAndResultType,
    /// Its regions use no value from outside.
    IsolatedFromAbove,
    /// It holds symbols.
    SymbolTable,
    /// The values at its top level are affine symbols.
    AffineScope,
    /// Memory that is allocated on the stack inside it is freed when it ends.
    AutomaticAllocationScope,
    /// It has the effects of the ops inside it.
    RecursiveMemoryEffects,
}

/// What an op does to memory.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EffectKind {
    /// It reads it.
    Read,
    /// It writes it.
    Write,
    /// It allocates it.
    Allocate,
    /// It frees it.
    Free,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct FlatFold {
    value: MlirValue,
    constant: MlirAttribute,
}

#[repr(C)]
#[allow(dead_code, reason = "only the shim makes these")]
enum FlatOutcome {
    None,
    InPlace,
    Replaced,
}

pub(crate) enum FoldOutcome<'c> {
    None,
    /// The op itself has changed.
    InPlace,
    /// What stands for each result. The op is as it was.
    Replaced(Vec<Fold<'c>>),
}

#[derive(Clone, Copy)]
pub(crate) struct RawEffect<'c, 'r> {
    pub(crate) kind: EffectKind,
    pub(crate) value: Option<Value<'c>>,
    pub(crate) resource: Option<&'r str>,
}

/// MLIR's resources last as long as the process.
type Effects<'c> = Vec<RawEffect<'c, 'static>>;

unsafe extern "C" {
    fn beaverOperationVerifyBeforeRegions(op: MlirOperation) -> bool;
    fn beaverOperationVerifyAfterRegions(op: MlirOperation) -> bool;
    fn beaverBlockIsWhole(block: MlirBlock) -> bool;
    fn beaverOperationHasTrait(op: MlirOperation, wanted: OpTrait) -> bool;
    fn beaverOperationIsPure(op: MlirOperation) -> bool;
    fn beaverOperationEffects(
        op: MlirOperation,
        report: unsafe extern "C" fn(*mut c_void, EffectKind, MlirValue, MlirStringRef),
        data: *mut c_void,
    ) -> bool;
    fn beaverOperationFold(op: MlirOperation, results: *mut FlatFold) -> FlatOutcome;
    fn beaverDialectConstant(
        name: MlirStringRef,
        value: MlirAttribute,
        ty: MlirType,
        at: MlirLocation,
    ) -> MlirOperation;
}

impl<'c> Op<'c> {
    methods! {
        fn verify_before_regions(self) -> bool { beaverOperationVerifyBeforeRegions(self.0) }
        /// The op's blocks and the ops in them must have passed.
        fn verify_after_regions(self) -> bool { beaverOperationVerifyAfterRegions(self.0) }
        fn has_trait(self, wanted: OpTrait) -> bool { beaverOperationHasTrait(self.0, wanted) }
        fn is_pure(self) -> bool { beaverOperationIsPure(self.0) }
        fn fold(self) -> FoldOutcome<'c> {
            let empty = FlatFold { value: MlirValue { ptr: std::ptr::null() }, constant: MlirAttribute { ptr: std::ptr::null() } };
            let mut folds = vec![empty; self.results().len()];
            let read = |fold: &FlatFold| Value::optional(fold.value).map(Fold::Value).or(Attr::optional(fold.constant).map(Fold::Constant));
            match beaverOperationFold(self.0, folds.as_mut_ptr()) {
                FlatOutcome::None => FoldOutcome::None,
                FlatOutcome::InPlace => FoldOutcome::InPlace,
                FlatOutcome::Replaced => folds.iter().map(read).collect::<Option<_>>().map_or(FoldOutcome::None, FoldOutcome::Replaced),
            }
        }
    }

    /// Its own and those of the ops inside it, unless some op does not say.
    pub(crate) fn effects(self) -> Option<Effects<'c>> {
        unsafe extern "C" fn push(
            list: *mut c_void,
            kind: EffectKind,
            value: MlirValue,
            name: MlirStringRef,
        ) {
            // SAFETY: `list` is the vector below, which outlives the call, and the name is that of a resource.
            unsafe {
                let resource = str::from_utf8(bytes(name)).ok().filter(|name| !name.is_empty());
                (*list.cast::<Effects<'_>>()).push(RawEffect {
                    kind,
                    value: Value::optional(value),
                    resource,
                })
            }
        }
        let mut effects = Effects::new();
        // SAFETY: the op is live and valid.
        let is_known = unsafe { beaverOperationEffects(self.0, push, (&raw mut effects).cast()) };
        is_known.then_some(effects)
    }
}

impl Block<'_> {
    methods! {
        /// Whether it has the terminator that it needs, and is not an entry that something branches to.
        fn is_whole(self) -> bool { self.parent().is_some() && beaverBlockIsWhole(self.0) }
    }
}

impl<'c> OwnedOp<'c> {
    methods! {
        /// The op with which a loaded dialect makes this constant, if it has one.
        fn constant_of(dialect: &str, value: Attr<'c>, ty: Type<'c>, at: Loc<'c>) -> Option<Self> {
            Op::optional(beaverDialectConstant(string_ref(dialect), value.0, ty.0, at.0)).map(Self)
        }
    }
}

impl<'c> Loc<'c> {
    methods! {
        /// One location that stands for this and all of `others`.
        fn fused_with(self, others: &[Loc<'c>]) -> Self {
            let all = [&[self], others].concat();
            let no_metadata = MlirAttribute { ptr: std::ptr::null() };
            Self::new(mlirLocationFusedGet(self.context().0, all.len() as isize, all.as_ptr().cast(), no_metadata))
        }
    }
}
