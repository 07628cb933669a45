//! Keeps large temporary buffers from one call to the next, so that a call faults in no new pages.
//!
//! Buffers whose lives do not overlap share a slot. A call takes a slot's memory out with one atomic exchange, so
//! another thread, or a recursive call, finds it empty and allocates its own.

use super::index::Index;
use super::launch::KERNEL;
use super::machine::Machine;
use super::outline::{Symbols, symbol_name};
use super::queries::{
    MixedSize, Result, bytes_of, element, functions, is_contiguous_type, shape, walk,
};
use beaver_runtime::ir::{Builder, DYNAMIC, Op, Position};
use beaver_runtime::{PassContext, PassResult, pass, version};

const SLOTS: usize = 32;
/// The allocator itself keeps smaller blocks.
const SMALLEST: i64 = 1 << 14;
/// What a memref of bytes is in the `llvm` dialect.
const BUFFER: &str = "!llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>";

/// The op that frees the buffer, if it is plain and lives within one block.
fn release_of<'a>(b: &Builder<'a>, allocation: Op<'a>) -> Option<Op<'a>> {
    let buffer =
        if allocation.is("memref.alloc") { allocation.result(0).ok()? } else { return None };
    let sizes = shape(buffer);
    let size = bytes_of(element(buffer))?;
    let may_be_large = sizes.contains(&DYNAMIC)
        || sizes.iter().try_fold(size, |bytes, size| bytes.checked_mul(*size))? >= SMALLEST;
    let is_plain = is_contiguous_type(b, buffer.ty())
        && allocation.attribute("alignment").and_then(|bytes| bytes.as_integer()) <= Some(64);
    match Vec::from_iter(buffer.users().into_iter().filter(|user| user.is("memref.dealloc")))[..] {
        [release] if may_be_large && is_plain && release.block() == allocation.block() => {
            Some(release)
        }
        _ => None,
    }
}

fn borrow<'a>(b: &'a Builder<'a>, allocation: Op<'a>, release: Op<'a>, slot: usize) -> Result {
    b.move_to(Position::Before(allocation))?;
    b.locate_like(allocation)?;
    let buffer = allocation.result(0)?;
    let slot = b.integer(slot as i64, b.i64())?;
    let size = Index::new(b, bytes_of(element(buffer)).unwrap_or(1));
    let bytes = MixedSize::join(&shape(buffer), &allocation.operands())
        .into_iter()
        .fold(size, |bytes, size| bytes * size);
    let taken = b.call(
        "beaver_take_buffer",
        &[slot, b.index_cast(bytes.value(), b.i64())?],
        &[b.parse_type(BUFFER)?],
    )?;
    let memory = b
        .op("builtin.unrealized_conversion_cast")
        .operands(taken.clone())
        .results([b.memref(&[DYNAMIC], b.i8())?])
        .value()?;
    let view = b
        .op("memref.view")
        .operands([memory, size.with(0).value()])
        .operands(allocation.operands())
        .results([buffer.ty()])
        .value()?;
    b.at(Position::Before(release), |b| b.call("beaver_give_buffer", &[slot, taken[0]], &[]))?;
    b.erase(release)?;
    b.replace(allocation, &[view])
}

#[pass(creates = ["arith", "cf", "func", "llvm", "memref"])]
#[version(1)]
pub(super) fn reuse_buffers(cx: &mut PassContext) -> PassResult {
    let b = &cx.builder();
    let module = cx.op();
    let clashes = |op: &Op<'_>| {
        let is_declared_alike = op.is("llvm.func") && op.blocks().is_empty();
        symbol_name(*op).is_some_and(|name| {
            matches!(&*name, "malloc" | "free") && !is_declared_alike || name.starts_with("beaver_")
        })
    };
    if Machine::of(module).pointer_bits != 64 || module.body()?.ops().iter().any(clashes) {
        return Ok(());
    }
    let mut plan = Vec::new();
    // A kernel runs while its caller holds the slots.
    for function in
        functions(module).into_iter().filter(|function| function.attribute(KERNEL).is_none())
    {
        // Each slot that is in use has the op that ends that.
        let mut slots = [None; SLOTS];
        for op in walk(function) {
            for slot in &mut slots {
                slot.take_if(|release| *release == op);
            }
            if let Some((release, slot)) =
                release_of(b, op).zip(slots.iter().position(Option::is_none))
            {
                slots[slot] = Some(release);
                plan.push((op, release, slot));
            }
        }
    }
    if let Some((first, ..)) = plan.first() {
        let pool =
            format!(include_str!("pool.mlir"), slots = SLOTS, smallest = SMALLEST, buffer = BUFFER);
        Symbols::of(b, module)?.add_text(*first, &pool)?;
    }
    for (allocation, release, slot) in plan {
        borrow(b, allocation, release, slot)?;
    }
    Ok(())
}
