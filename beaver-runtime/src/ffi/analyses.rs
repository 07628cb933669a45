//! MLIR's analyses, and what its interfaces say of any op. The IR must be valid.

use super::boundary::{PointerCallback, collect_pointers};
use super::dialect::answers::Target;
use super::handles::{Attr, Block, Op, Region, Type, Value, methods};
use super::ranges::IntegerRange;
use mlir_sys::*;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr::null;

type Data = *mut c_void;

/// How a type is laid out in memory.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TypeLayout {
    /// Its size in bits.
    pub bits: u64,
    /// Its alignment in bytes, which is a power of two.
    pub alignment: u64,
}

impl TypeLayout {
    pub(crate) const BYTE: Self = Self::new(8, 1);

    /// A size in bits, and an alignment in bytes.
    pub const fn new(bits: u64, alignment: u64) -> Self {
        Self { bits, alignment }
    }
}

/// The layouts of types under one op's rules.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub(crate) struct DataLayout<'l>(*const c_void, PhantomData<&'l ()>);

/// Some values of an op, which one of its interfaces names.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) enum Named {
    Arguments,
    Destinations,
    ViewSource,
    Counters,
    Start,
    Carried,
    Next,
}

#[repr(C)]
struct Pointers(PointerCallback, Data);

unsafe extern "C" {
    fn beaverAnalysesCreate(root: MlirOperation) -> Data;
    fn beaverAnalysesDestroy(all: Data);
    fn beaverAnalysesConstant(all: Data, value: MlirValue) -> MlirAttribute;
    fn beaverAnalysesIsReached(all: Data, block: MlirBlock) -> bool;
    fn beaverAnalysesRange(all: Data, value: MlirValue, result: *mut IntegerRange);
    fn beaverAnalysesIsNeeded(all: Data, value: MlirValue) -> bool;
    fn beaverAnalysesIsDeadAfter(all: Data, value: MlirValue, op: MlirOperation) -> bool;
    fn beaverAnalysesMayAlias(all: Data, first: MlirValue, second: MlirValue) -> bool;
    fn beaverAnalysesPostDominates(all: Data, later: MlirOperation, earlier: MlirOperation)
    -> bool;
    fn beaverAnalysesCallees(all: Data, function: MlirOperation, report: Pointers) -> bool;
    fn beaverAnalysesCallOrder(all: Data, report: Pointers);
    fn beaverAnalysesDataLayout(all: Data) -> DataLayout<'static>;
    fn beaverDataLayoutOf(layout: DataLayout<'_>, ty: MlirType) -> TypeLayout;
    fn beaverOperationCallee(
        op: MlirOperation,
        symbol: *mut MlirAttribute,
        value: *mut MlirValue,
    ) -> bool;
    fn beaverOperationSignature(op: MlirOperation) -> MlirType;
    fn beaverOperationIsSpeculatable(op: MlirOperation) -> bool;
    fn beaverOperationValues(op: MlirOperation, which: Named, report: Pointers) -> bool;
    fn beaverOperationRepeats(op: MlirOperation, region: MlirRegion) -> bool;
}

/// What `produce` reports, unless it then fails.
fn collect(produce: impl FnOnce(Pointers) -> bool) -> Option<Vec<*const c_void>> {
    let mut is_known = false;
    let all = collect_pointers(|report, data| is_known = produce(Pointers(report, data)));
    is_known.then_some(all)
}

fn op_at(pointer: &*const c_void) -> Op<'static> {
    Op::new(MlirOperation { ptr: pointer.cast_mut() })
}

impl DataLayout<'_> {
    methods! {
        fn of(self, ty: Type<'_>) -> Option<TypeLayout> { Some(beaverDataLayoutOf(self, ty.0)).filter(|layout| layout.alignment > 0) }
    }
}

/// The analyses of one op, each of which runs when it is first asked. They must be dropped before they are asked about
/// IR that has changed, and each op and value that they are asked about must be inside that op.
pub(crate) struct Analyses(Data);

impl Analyses {
    methods! {
        fn of(root: Op<'_>) -> Self { Self(beaverAnalysesCreate(root.0)) }
        fn constant(&self, value: Value<'_>) -> Option<Attr<'static>> { Attr::optional(beaverAnalysesConstant(self.0, value.0)) }
        fn is_reached(&self, block: Block<'_>) -> bool { beaverAnalysesIsReached(self.0, block.0) }
        fn range(&self, value: Value<'_>) -> IntegerRange {
            let mut range = IntegerRange::ANY;
            beaverAnalysesRange(self.0, value.0, &mut range);
            range
        }
        fn is_needed(&self, value: Value<'_>) -> bool { beaverAnalysesIsNeeded(self.0, value.0) }
        fn is_dead_after(&self, value: Value<'_>, op: Op<'_>) -> bool { beaverAnalysesIsDeadAfter(self.0, value.0, op.0) }
        fn may_alias(&self, first: Value<'_>, second: Value<'_>) -> bool { beaverAnalysesMayAlias(self.0, first.0, second.0) }
        fn post_dominates(&self, later: Op<'_>, earlier: Op<'_>) -> bool { beaverAnalysesPostDominates(self.0, later.0, earlier.0) }
        fn callees(&self, function: Op<'_>) -> Option<Vec<Op<'static>>> {
            Some(collect(|report| beaverAnalysesCallees(self.0, function.0, report))?.iter().map(op_at).collect())
        }
        fn call_order(&self) -> Vec<Vec<Op<'static>>> {
            let all = collect_pointers(|report, data| beaverAnalysesCallOrder(self.0, Pointers(report, data)));
            let groups = all.split(|pointer| pointer.is_null()).filter(|group| !group.is_empty());
            groups.map(|group| group.iter().map(op_at).collect()).collect()
        }
        fn data_layout(&self) -> DataLayout<'_> { beaverAnalysesDataLayout(self.0) }
    }
}

impl Drop for Analyses {
    fn drop(&mut self) {
        // SAFETY: they are ours, and destroying them reads no IR.
        unsafe { beaverAnalysesDestroy(self.0) }
    }
}

impl<'c> Op<'c> {
    methods! {
        fn callee(self) -> Option<Target<'c>> {
            let mut symbol = MlirAttribute { ptr: null() };
            let mut value = MlirValue { ptr: null() };
            if !beaverOperationCallee(self.0, &mut symbol, &mut value) { return None }
            Attr::optional(symbol).map(Target::Symbol).or(Value::optional(value).map(Target::Value))
        }
        /// The type of anything that can be called.
        fn signature(self) -> Option<Type<'c>> { Type::optional(beaverOperationSignature(self.0)) }
        fn is_speculatable(self) -> bool { beaverOperationIsSpeculatable(self.0) }
        fn named_values(self, which: Named) -> Option<Vec<Value<'c>>> {
            let all = collect(|report| beaverOperationValues(self.0, which, report))?;
            Some(all.into_iter().map(|ptr| Value::new(MlirValue { ptr })).collect())
        }
        fn repeats(self, region: Region<'c>) -> bool { beaverOperationRepeats(self.0, region.0) }
    }
}
