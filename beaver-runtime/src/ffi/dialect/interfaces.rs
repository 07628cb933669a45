//! The functions through which MLIR's interfaces ask about a declared op or type.

use super::answers::Fold;
use super::answers::{BufferUse, MOST_LOOPS, Operands, Place};
use super::callbacks::{RawFold, callbacks};
use super::declared::{Declared, RawDeclared};
use crate::ffi::analyses::{DataLayout, TypeLayout};
use crate::ffi::boundary::string_ref;
use crate::ffi::handles::{Attr, Block, Loc, Op, Rewriter, Type, Value};
use crate::ffi::ranges::IntegerRange;
use crate::ffi::rewrite::or_null;
use crate::ffi::semantics::EffectKind;
use mlir_sys::*;
use smallvec::SmallVec;
use std::ffi::{c_int, c_uint, c_void};
use std::ptr::null;

const NO_VALUE: MlirValue = MlirValue { ptr: null() };
const NO_TYPE: MlirType = MlirType { ptr: null() };

#[repr(C)]
#[allow(dead_code, reason = "only the shim makes these")]
enum Purpose {
    Successor,
    Entry,
    Passed,
    Arguments,
    Destinations,
}

#[repr(C)]
struct RawRun {
    start: c_uint,
    length: c_uint,
    segment: c_int,
}

#[repr(C)]
struct RawEdge {
    region: c_int,
    start: c_uint,
    length: c_uint,
}

#[repr(C)]
struct Counter(MlirValue, [RawFold; 3]);

#[repr(C)]
struct RawSlot {
    cell: MlirValue,
    stored: MlirValue,
    element: MlirType,
}

const NO_COUNTER: Counter = Counter(NO_VALUE, [RawFold::NONE; 3]);
const NO_SLOT: RawSlot = RawSlot { cell: NO_VALUE, stored: NO_VALUE, element: NO_TYPE };

#[repr(C)]
struct Access {
    reads: bool,
    writes: bool,
    is_whole: bool,
    result: c_int,
}

impl Access {
    fn of(given: BufferUse) -> Self {
        let (reads, writes, result) = match given {
            BufferUse::Nothing => (false, false, None),
            BufferUse::Read => (true, false, None),
            BufferUse::Update(result) => (true, true, Some(result)),
            BufferUse::Overwrite(result) => (false, true, Some(result)),
            BufferUse::View(result) => (false, false, Some(result)),
        };
        Self { reads, writes, is_whole: writes, result: or_negative(result) }
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
struct RawPlace(MlirRewriterBase, MlirBlock, MlirOperation);

impl RawPlace {
    fn get<'c>(self) -> Place<'c> {
        Place {
            rewriter: Rewriter::new(self.0),
            block: Block::new(self.1),
            before: Op::optional(self.2),
        }
    }
}

unsafe extern "C" {
    fn beaverEffectsAdd(
        effects: *mut c_void,
        op: MlirOperation,
        kind: EffectKind,
        on: MlirValue,
        resource: MlirStringRef,
    );
}

fn or_negative(position: Option<usize>) -> c_int {
    position.map_or(-1, |position| position as c_int)
}

/// # Safety
///
/// `first` must point to `count` items, unless that is zero.
unsafe fn read<R: Copy, T>(
    first: *const R,
    count: usize,
    get: impl Fn(R) -> T,
) -> SmallVec<[T; 4]> {
    // SAFETY: the caller vouches for the items.
    (0..count).map(|index| get(unsafe { *first.add(index) })).collect()
}

/// Returns false, and writes nothing, unless there are just `count` items.
///
/// # Safety
///
/// `first` must have room for `count` items.
unsafe fn write<R, T>(
    first: *mut R,
    count: usize,
    items: Option<Vec<T>>,
    put: impl Fn(T) -> R,
) -> bool {
    let Some(items) = items.filter(|items| items.len() == count) else { return false };
    for (index, item) in items.into_iter().enumerate() {
        // SAFETY: the caller vouches for the room.
        unsafe { first.add(index).write(put(item)) }
    }
    true
}

callbacks! {
    INTERFACE_FUNCTIONS: InterfaceFunctions;
    fn operands(declared, op: MlirOperation, purpose: Purpose, index: c_int) -> RawRun, Op::new(op).location(), RawRun { start: 0, length: 0, segment: -1 }, {
        let region = usize::try_from(index).ok();
        let which = match purpose {
            Purpose::Successor => Operands::Successor(index as usize),
            Purpose::Entry => Operands::Entry(region),
            Purpose::Passed => Operands::Passed(region),
            Purpose::Arguments => Operands::Arguments,
            Purpose::Destinations => Operands::Destinations,
        };
        let run = declared.dialect.behaviour.answers().operands(declared, Op::new(op), which);
        RawRun { start: run.positions.start as c_uint, length: run.positions.len() as c_uint, segment: or_negative(run.segment) }
    }
    fn flow(declared, op: MlirOperation, from: c_int, constants: *const MlirAttribute, edges: *mut RawEdge) -> usize, Op::new(op).location(), 0, {
        let op = Op::new(op);
        let constants = (!constants.is_null()).then(|| read(constants, op.operands().len(), Attr::optional));
        let found = declared.dialect.behaviour.answers().flow(declared, op, usize::try_from(from).ok(), constants.as_deref());
        assert!(found.len() <= op.regions().len() + 1);
        for (index, edge) in found.iter().enumerate() {
            *edges.add(index) = RawEdge { region: or_negative(edge.region), start: edge.inputs.start as c_uint, length: edge.inputs.len() as c_uint };
        }
        found.len()
    }
    fn taken(declared, op: MlirOperation, constants: *const MlirAttribute) -> c_int, Op::new(op).location(), -1, {
        let constants = read(constants, Op::new(op).operands().len(), Attr::optional);
        or_negative(declared.dialect.behaviour.answers().taken(declared, Op::new(op), Some(&constants)))
    }
    fn counter(declared, op: MlirOperation) -> Counter, Op::new(op).location(), NO_COUNTER, {
        let counter = declared.dialect.behaviour.answers().counter(declared, Op::new(op));
        counter.map_or(NO_COUNTER, |(value, bounds)| Counter(value.0, bounds.map(RawFold::of)))
    }
    fn callee(declared, op: MlirOperation) -> RawFold, Op::new(op).location(), RawFold::of(Fold::Constant(Op::new(op).context().symbol("?"))), {
        RawFold::of(declared.dialect.behaviour.answers().callee(declared, Op::new(op)))
    }
    fn signature(declared, op: MlirOperation) -> MlirType, Op::new(op).location(), Op::new(op).context().function_type(&[], &[]).0, {
        declared.dialect.behaviour.answers().signature(declared, Op::new(op)).0
    }
    fn set_signature(declared, op: MlirOperation, ty: MlirType) -> (), Op::new(op).location(), (), {
        declared.dialect.behaviour.answers().set_signature(declared, Op::new(op), Type::new(ty))
    }
    fn may_inline(declared, op: MlirOperation, call: MlirOperation, callee: MlirOperation) -> bool, Op::new(op).location(), false, {
        declared.dialect.behaviour.answers().may_inline(declared, Op::new(op), Op::new(call), Op::new(callee))
    }
    fn cast(declared, value: MlirValue, ty: MlirType, at: MlirLocation) -> MlirOperation, Loc::new(at), or_null(None), {
        let made = declared.dialect.behaviour.answers().cast(declared.dialect, Value::new(value), Type::new(ty), Loc::new(at));
        or_null(made.map(|op| op.release()))
    }
    fn effects(declared, op: MlirOperation, effects: *mut c_void) -> (), Op::new(op).location(), (), {
        declared.dialect.behaviour.answers().effects(declared, Op::new(op), &mut |effect| {
            let on = effect.value.map_or(NO_VALUE, |value| value.0);
            beaverEffectsAdd(effects, op, effect.kind, on, string_ref(effect.resource.unwrap_or_default()))
        })
    }
    fn speculates(declared, op: MlirOperation) -> bool, Op::new(op).location(), false, {
        declared.dialect.behaviour.answers().speculates(declared, Op::new(op))
    }
    fn slot(declared, op: MlirOperation) -> RawSlot, Op::new(op).location(), NO_SLOT, {
        let Some(slot) = declared.dialect.behaviour.answers().slot(declared, Op::new(op)) else { return NO_SLOT };
        RawSlot { cell: slot.cell.0, stored: slot.stored.map_or(NO_VALUE, |value| value.0), element: slot.element.map_or(NO_TYPE, |ty| ty.0) }
    }
    fn source(declared, op: MlirOperation) -> MlirValue, Op::new(op).location(), Op::new(op).result().0, {
        declared.dialect.behaviour.answers().source(declared, Op::new(op)).0
    }
    fn range(declared, op: MlirOperation, value: MlirValue, operands: *const IntegerRange, result: *mut IntegerRange) -> (), Op::new(op).location(), (), {
        let operands = read(operands, Op::new(op).operands().len(), |range| range);
        *result = declared.dialect.behaviour.answers().range(declared, Op::new(op), Value::new(value), &operands);
    }
    fn access(declared, op: MlirOperation, operand: usize) -> Access, Op::new(op).location(), Access::of(BufferUse::Read), {
        Access::of(declared.dialect.behaviour.answers().buffer_use(declared, Op::new(op), operand))
    }
    fn bufferize(declared, op: MlirOperation, place: RawPlace, operands: *const MlirValue, results: *mut MlirValue) -> bool, Op::new(op).location(), false, {
        let op = Op::new(op);
        let made = declared.dialect.behaviour.answers().bufferize(declared, op, place.get(), &read(operands, op.operands().len(), Value::new));
        write(results, op.results().len(), made, |value| value.0)
    }
    fn loops(declared, op: MlirOperation, is_reduction: *mut bool) -> usize, Op::new(op).location(), 0, {
        let loops = declared.dialect.behaviour.answers().loops(declared, Op::new(op));
        let count = loops.len().min(MOST_LOOPS);
        if write(is_reduction, count, Some(loops), |reduces| reduces) { count } else { 0 }
    }
    fn domain(declared, op: MlirOperation, place: RawPlace, count: usize, sizes: *mut RawFold) -> bool, Op::new(op).location(), false, {
        write(sizes, count, declared.dialect.behaviour.answers().domain(declared, Op::new(op), place.get()), RawFold::of)
    }
    fn tile(declared, op: MlirOperation, place: RawPlace, count: usize, tile: *const RawFold) -> MlirOperation, Op::new(op).location(), or_null(None), {
        or_null(declared.dialect.behaviour.answers().tile(declared, Op::new(op), place.get(), &read(tile, 2 * count, RawFold::get)))
    }
    fn result_tile(declared, op: MlirOperation, place: RawPlace, count: usize, tile: *const RawFold, result: usize, position: *mut RawFold) -> bool, Op::new(op).location(), false, {
        let op = Op::new(op);
        let rank = op.result_at(result).and_then(|whole| whole.ty().rank()).unwrap_or(0);
        let found = declared.dialect.behaviour.answers().result_tile(declared, op, place.get(), &read(tile, 2 * count, RawFold::get), result);
        write(position, 2 * rank, found, RawFold::of)
    }
    fn layout(declared, ty: MlirType, others: DataLayout<'static>) -> TypeLayout, Type::new(ty).context().unknown_location(), TypeLayout::BYTE, {
        declared.dialect.behaviour.answers().layout(declared, Type::new(ty), others)
    }
}
