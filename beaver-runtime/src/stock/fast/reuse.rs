//! Keeps large temporary buffers from one call to the next, so that a call faults in no new pages.
//!
//! Buffers whose lives do not overlap share a slot. A call takes a slot's memory out with one atomic exchange, so
//! another thread, or a recursive call, finds it empty and allocates its own.

use super::index::Index;
use super::launch::KERNEL;
use super::machine::Machine;
use super::outline::{Symbols, symbol_name};
use super::queries::{Result, bytes_of, functions, is_contiguous_type, shape, walk};
use beaver_runtime::dialects::{builtin, llvm, memref};
use beaver_runtime::ir::{Builder, DYNAMIC, MixedSize, Op, Position, Type, Value};
use beaver_runtime::{PassContext, PassResult, pass, version};

/// The slots of a function's own buffers. `pool.mlir` has three times as many, and `SMALLEST_KEPT` too.
const SLOTS: usize = 32;
/// A kernel runs while its caller holds those. So each of this many threads has two more, for a kernel's scratch memory.
const THREADS: i64 = 32;
/// The allocator itself keeps smaller blocks.
pub(super) const SMALLEST_KEPT: i64 = 1 << 14;

/// The op that frees the buffer, if it is plain and lives within one block.
fn release_of<'a>(b: &Builder<'a>, allocation: memref::AllocOp<'a>) -> Option<Op<'a>> {
    let buffer = allocation.memref();
    let sizes = shape(buffer);
    let size = bytes_of(buffer.ty().scalar())?;
    let may_be_large = sizes.contains(&DYNAMIC)
        || sizes.iter().try_fold(size, |bytes, size| bytes.checked_mul(*size))? >= SMALLEST_KEPT;
    let is_plain = is_contiguous_type(b, buffer.ty()) && allocation.alignment() <= Some(64);
    match Vec::from_iter(buffer.users().into_iter().filter(|user| user.isa::<memref::DeallocOp>()))
        [..]
    {
        [release] if may_be_large && is_plain && release.block() == allocation.block() => {
            Some(release)
        }
        _ => None,
    }
}

/// The type that `pool.mlir` calls `!buffer`.
fn descriptor<'a>(b: &Builder<'a>) -> Result<Type<'a>> {
    let pointer = *llvm::PointerType::new(b, 0)?;
    let list = *llvm::ArrayType::new(b, 1, b.i64())?;
    Ok(*llvm::StructType::new(b, &[pointer, pointer, b.i64(), list, list])?)
}

fn borrow<'a>(
    b: &'a Builder<'a>,
    allocation: memref::AllocOp<'a>,
    release: Op<'a>,
    slot: usize,
    part: Option<Value<'a>>,
) -> Result {
    b.move_to(Position::Before(*allocation))?;
    b.locate_like(*allocation)?;
    let buffer = allocation.memref();
    let first =
        part.map_or(Index::new(b, 0), |part| Index::new(b, part) % THREADS * 2 + SLOTS as i64);
    let slot = b.index_cast((first + slot as i64).value(), b.i64())?;
    let size = Index::new(b, bytes_of(buffer.ty().scalar()).unwrap_or(1));
    let bytes = MixedSize::join(&shape(buffer), &allocation.dynamic_sizes())
        .into_iter()
        .fold(size, |bytes, size| bytes * size);
    let untyped = b.memref(&[DYNAMIC], b.i8())?;
    let bytes = b.index_cast(bytes.value(), b.i64())?;
    let taken = b.call("beaver_take_buffer", &[slot, bytes], &[descriptor(b)?])?;
    let memory = builtin::unrealized_conversion_cast(b, &taken, &[untyped])?.outputs()[0];
    let view =
        memref::view(b, memory, size.with(0).value(), &allocation.dynamic_sizes(), buffer.ty())?;
    b.at(Position::Before(release), |b| b.call("beaver_give_buffer", &[slot, taken[0]], &[]))?;
    b.erase(release)?;
    b.replace(*allocation, &[view])
}

#[pass(creates = ["arith", "cf", "func", "llvm", "memref"])]
#[version(1)]
pub(super) fn reuse_buffers(cx: &mut PassContext) -> PassResult {
    let b = &cx.builder();
    let module = cx.op();
    let clashes = |op: &Op<'_>| {
        let is_declared_alike = op.isa::<llvm::FuncOp>() && op.blocks().is_empty();
        symbol_name(*op).is_some_and(|name| {
            matches!(&*name, "malloc" | "free") && !is_declared_alike || name.starts_with("beaver_")
        })
    };
    if Machine::of(module).pointer_bits != 64 || module.body()?.ops().iter().any(clashes) {
        return Ok(());
    }
    let mut plan = Vec::new();
    for function in functions(module) {
        // The number of its part is a kernel's last argument but one.
        let part = function
            .attribute(KERNEL)
            .and_then(|_| function.body().ok()?.arguments().into_iter().nth_back(1));
        // Each slot that is in use has the op that ends that.
        let mut slots = vec![None; if part.is_some() { 2 } else { SLOTS }];
        for op in walk(function) {
            for slot in &mut slots {
                slot.take_if(|release| *release == op);
            }
            if let Some(allocation) = memref::AllocOp::of(op)
                && let Some(release) = release_of(b, allocation)
                && let Some(slot) = slots.iter().position(Option::is_none)
            {
                slots[slot] = Some(release);
                plan.push((allocation, release, slot, part));
            }
        }
    }
    if let Some((first, ..)) = plan.first() {
        Symbols::of(b, module)?.add_text(**first, include_str!("pool.mlir"))?;
    }
    for (allocation, release, slot, part) in plan {
        borrow(b, allocation, release, slot, part)?;
    }
    Ok(())
}
