//! Decides which ops on tensors work in place, and has MLIR bufferize them accordingly.
//!
//! MLIR's own analysis compares each read of a buffer with each write, again for every op. This one coalesces buffers
//! as a register allocator does. `timeline` numbers the ops, `tensors` finds when each tensor is live, and `decide` joins
//! the `buffers` of an operand and a result unless one is written while the other is live. Its time is close to linear.

mod buffers;
mod decide;
mod tensors;
mod timeline;

use super::bufferize::{Sharing, Transfer, receive, to_buffer};
use super::channels::{Channel, sent};
use super::inspect::defined_values;
use super::passes::with_builder;
use super::shorthand::{open_sizes, walk};
use super::types::buffer_type;
use crate::dialects::bufferization::{self, AllocTensorOp};
use crate::ir::{Builder, MemRefType, Op, Value};
use crate::support::Result;
use decide::{Decisions, decide};
use tensors::{Link, Tensors};

stock_pass!("beaver::bufferize", raw bufferize, creates: &[
    "affine", "arith", "bufferization", "linalg", "memref", "scf", "tensor", "vector",
]);

/// Between its two steps, an update whose result is unused still has an effect. So no other pass may come between them.
fn bufferize(module: crate::ffi::Op<'_>) -> Result<()> {
    with_builder(module, resolve_conflicts)?;
    if module.bufferize_in_place() {
        return Ok(());
    }
    let session = crate::ir::Session::for_reading(module);
    Err(session.root().error("some tensors cannot become memrefs; lower their ops first"))
}

fn resolve_conflicts<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    let tensors = Tensors::of(module)?;
    let Decisions { refused, in_place_loops, other_loops } = decide(&tensors)?;
    // Only a copy has its memory space from the tensor that it stands for.
    let has_spaces = walk(module).any(names_memory_space);
    for link in refused {
        give_own_buffer(b, link, link.needs_contents || has_spaces)?;
    }
    for channel in in_place_loops.iter().rev() {
        bypass(b, channel)?;
    }
    for channel in other_loops.iter().rev() {
        carry_memref(b, channel)?;
    }
    Ok(())
}

fn names_memory_space(op: Op<'_>) -> bool {
    let has_space =
        |value: Value<'_>| MemRefType::of(value.ty()).and_then(MemRefType::memory_space).is_some();
    defined_values(op).any(has_space)
        || AllocTensorOp::of(op).is_some_and(|op| op.memory_space().is_some())
}

fn give_own_buffer<'a>(b: &Builder<'a>, link: &Link<'a>, copies: bool) -> Result<()> {
    let (op, operand) = link.operand;
    let like = |tensor: Value<'a>| {
        if tensor.ty().shape().is_none() {
            return Err(op.error("it needs a copy of an unranked tensor; cast that to a rank"));
        }
        if copies {
            return b.copy_tensor(tensor);
        }
        bufferization::alloc_tensor(b, &open_sizes(tensor.ty(), &b.sizes(tensor)?), tensor.ty())
    };
    if let Some(view) = link.view {
        b.start_after(view)?;
        return b.redefine(view, || like(view));
    }
    b.start_at(op)?;
    b.set_operand(op, operand, like(sent(link.operand))?)
}

/// Has a loop that keeps its buffer use the tensor from outside. To find the type of a carried buffer, MLIR would visit
/// each inner loop twice, at every level.
fn bypass<'a>(b: &Builder<'a>, channel: &Channel<'a>) -> Result<()> {
    let (end, position) = channel.sends[0];
    for receiver in &channel.receives {
        b.replace_uses(*receiver, sent(channel.sends[1]))?;
    }
    b.set_operand(end, position, channel.receives[1])
}

/// Has a loop that may change its buffer carry a contiguous memref, for the same reason.
fn carry_memref<'a>(b: &Builder<'a>, channel: &Channel<'a>) -> Result<()> {
    let ty = buffer_type(channel.receives[0].ty());
    let start = channel.sends[1];
    let needs_packing = Sharing::new(&[], &[], &[]).needs_packing(sent(start), ty);
    for send @ (op, operand) in channel.sends.iter().copied() {
        let transfer = if send == start && needs_packing { Transfer::Copy } else { Transfer::Move };
        b.start_at(op)?;
        b.set_operand(op, operand, to_buffer(b, sent(send), ty, transfer)?)?;
    }
    channel.receives.iter().try_for_each(|receiver| receive(b, *receiver, ty, true))
}
