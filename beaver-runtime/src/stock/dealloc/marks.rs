//! Tells the buffers that a program manages from those that bufferization makes.
//!
//! An allocation's mark is a label on its location. An attribute would not do, because a
//! canonicalisation that replaces the op keeps its location and drops its attributes.

use crate::dialects::bufferization::{CloneOp, DeallocTensorOp, ToBufferOp};
use crate::dialects::func::{CallIndirectOp, FuncOp};
use crate::dialects::{WRITABLE, memref::AllocOp};
use crate::ir::{Attribute, Builder, IntoAttribute, Op, Type};
use crate::stock::functions::functions;
use crate::stock::inspect::results;
use crate::stock::shorthand::walk;
use crate::stock::types::is_sparse;
use crate::support::Result;

const OWN: &str = "beaver.own_buffer";
pub(crate) const TENSOR: &str = "beaver.tensor_buffer";
const MANUAL: &str = "bufferization.manual_deallocation";
/// On the module, from marking until the new buffers are claimed.
const MARKED: &str = "beaver.buffers_marked";
/// On a function's result that was a tensor, or on an indirect call with the positions of such results.
const HANDED_OVER: &str = "beaver.handed_over";

fn has_label(op: Op<'_>, label: &str) -> bool {
    op.raw.location().without_label(label).is_some()
}

fn label_unmarked<'a>(b: &Builder<'a>, module: Op<'a>, label: &str) -> Result<()> {
    for op in walk(module) {
        if op.isa::<AllocOp>() && !has_label(op, OWN) && !has_label(op, TENSOR) {
            b.set_location(op, op.raw.location().labelled(label))?;
        }
    }
    Ok(())
}

/// A sparse tensor becomes several values, so positions after one mean nothing once it is lowered.
fn dense_tensors(types: &[Type<'_>]) -> Vec<usize> {
    let has_sparse = types.iter().copied().any(is_sparse);
    (0..types.len()).filter(|position| types[*position].is_tensor() && !has_sparse).collect()
}

stock_pass!("mark-own-buffers", mark_own, creates: &["bufferization"]);

/// As [`mark`], and tells MLIR's own deallocation too, in case a plan goes on with that.
fn mark_own<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    if module.attribute(MARKED).is_none() {
        for op in walk(module) {
            if (op.isa::<AllocOp>() || op.raw.frees()) && !has_label(op, TENSOR) {
                b.set_attribute(op, MANUAL, b.unit())?;
            }
        }
    }
    mark(b, module)
}

/// Only the first marking counts, so a plan can mark before a schedule that bufferizes.
fn mark<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    // A tensor's buffer is freed anyway, and once is enough.
    for redundant in Vec::from_iter(walk(module).filter_map(DeallocTensorOp::of)) {
        b.erase(*redundant)?;
    }
    if module.attribute(MARKED).is_none() {
        b.set_attribute(module, MARKED, b.unit())?;
        label_unmarked(b, module, OWN)?;
    }
    for function in functions(module) {
        for position in dense_tensors(&function.result_types()) {
            function.set_result_attribute(b, position, HANDED_OVER, Some(b.unit()))?;
        }
    }
    for call in walk(module).filter_map(CallIndirectOp::of) {
        let types = Vec::from_iter(results(*call).map(|result| result.ty()));
        let positions = Vec::from_iter(dense_tensors(&types).iter().map(|at| *at as i64));
        if !positions.is_empty() {
            b.set_attribute(*call, HANDED_OVER, b.i64_array(&positions))?;
        }
    }
    Ok(())
}

stock_pass!("beaver::mark-buffers", mark_own_and_borrowed);

/// As [`mark`], and tells whoever bufferizes next that tensor arguments are only borrowed.
fn mark_own_and_borrowed<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    mark(b, module)?;
    let no = false.into_attribute(b)?;
    for function in functions(module).filter(|function| !function.is_declaration()) {
        for position in dense_tensors(&function.argument_types()) {
            if function.argument_attribute(position, WRITABLE).is_none() {
                function.set_argument_attribute(b, position, WRITABLE, Some(no))?;
            }
        }
    }
    Ok(())
}

pub(super) fn claim_unmarked<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    b.remove_attribute(module, MARKED)?;
    label_unmarked(b, module, TENSOR)
}

stock_pass!("beaver::claim-buffers", claim_new);

/// Marks the buffers that were made since [`mark`] as those of tensors.
fn claim_new<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    if module.attribute(MARKED).is_some() { claim_unmarked(b, module) } else { Ok(()) }
}

/// The allocations that `build` makes are freed as those of tensors are.
pub(crate) fn as_tensor_buffers<'a, T>(
    b: &Builder<'a>,
    build: impl FnOnce(&Builder<'a>) -> Result<T>,
) -> Result<T> {
    b.labelled(TENSOR, build)
}

/// Whether `op` allocates a tensor's buffer.
pub(crate) fn is_tensor_buffer(op: Op<'_>) -> bool {
    let is_made = (op.isa::<AllocOp>() && has_label(op, TENSOR)) || op.isa::<CloneOp>();
    is_made && op.attribute(MANUAL).is_none()
}

/// Whether `op`, which is inside `module`, gives the program a tensor's buffer as a memref.
pub(crate) fn exposes_tensor(op: Op<'_>, module: Op<'_>) -> bool {
    let is_unclaimed =
        op.isa::<AllocOp>() && module.attribute(MARKED).is_some() && !has_label(op, OWN);
    is_unclaimed || op.isa::<ToBufferOp>() || is_tensor_buffer(op)
}

/// Whether this result of a function or of an indirect call was a tensor.
pub(crate) fn was_tensor(op: Op<'_>, result: usize) -> bool {
    if let Some(function) = FuncOp::of(op) {
        return function.result_attribute(result, HANDED_OVER).is_some();
    }
    let positions = CallIndirectOp::of(op).and_then(|call| call.attribute(HANDED_OVER));
    positions.and_then(Attribute::integers).is_some_and(|all| all.contains(&(result as i64)))
}

pub(super) fn remove<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    for op in walk(module) {
        let without = |label| op.raw.location().without_label(label);
        if op.isa::<CallIndirectOp>() {
            b.remove_attribute(op, HANDED_OVER)?;
        } else if let Some(plain) = without(OWN).or_else(|| without(TENSOR)) {
            b.set_location(op, plain)?;
        }
    }
    for function in functions(module) {
        for position in 0..function.result_types().len() {
            if was_tensor(*function, position) {
                function.set_result_attribute(b, position, HANDED_OVER, None)?;
            }
        }
    }
    Ok(())
}
