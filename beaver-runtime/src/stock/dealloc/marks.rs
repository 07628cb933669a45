//! Tells the buffers that a program manages from those that bufferization makes.
//!
//! An allocation's mark is a label on its location. An attribute would not do, because a
//! canonicalisation that replaces the op keeps its location and drops its attributes.

use crate::dialects::{Side, WRITABLE, functions};
use crate::ffi::{Op, Type};
use crate::ir::{self, Builder};
use crate::stock::passes::stock_pass;
use crate::support::Result;

const OWN: &str = "beaver.own_buffer";
pub(crate) const TENSOR: &str = "beaver.tensor_buffer";
const MANUAL: &str = "bufferization.manual_deallocation";
/// On the module, from marking until the new buffers are claimed.
const MARKED: &str = "beaver.buffers_marked";
/// On a function's result that was a tensor, or on an indirect call with the positions of such results.
const HANDED_OVER: &str = "beaver.handed_over";

fn has_label(op: Op<'_>, label: &str) -> bool {
    op.location().without_label(label).is_some()
}

fn label_unmarked(module: Op<'_>, label: &str) {
    let is_unmarked =
        |op: &Op<'_>| op.is("memref.alloc") && !has_label(*op, OWN) && !has_label(*op, TENSOR);
    for op in module.walk().filter(is_unmarked) {
        op.set_location(op.location().labelled(label));
    }
}

/// A sparse tensor becomes several values, so positions after one mean nothing once it is lowered.
fn dense_tensors(types: &[Type<'_>]) -> Vec<usize> {
    let has_sparse = types.iter().any(|ty| ty.is_sparse());
    (0..types.len()).filter(|position| types[*position].is_tensor() && !has_sparse).collect()
}

stock_pass!("mark-own-buffers", mark_own, creates: &["bufferization"]);

/// As [`mark`], and tells MLIR's own deallocation too, in case a plan goes on with that.
fn mark_own(module: Op<'_>) -> Result<()> {
    if module.attribute(MARKED).is_none() {
        let managed = module.walk().filter(|op| op.is("memref.alloc") || op.frees());
        for op in managed.filter(|op| !has_label(*op, TENSOR)) {
            op.set_attribute(MANUAL, module.context().unit());
        }
    }
    mark(module);
    Ok(())
}

/// Only the first marking counts, so a plan can mark before a schedule that bufferizes.
fn mark(module: Op<'_>) {
    let context = module.context();
    // A tensor's buffer is freed anyway, and once is enough.
    let redundant: Vec<_> =
        module.walk().filter(|op| op.is("bufferization.dealloc_tensor")).collect();
    for op in redundant {
        op.erase();
    }
    if module.attribute(MARKED).is_none() {
        module.set_attribute(MARKED, context.unit());
        label_unmarked(module, OWN);
    }
    for function in functions(module) {
        for position in dense_tensors(&Side::Results.types(function)) {
            Side::Results.set(function, position, HANDED_OVER, Some(context.unit()));
        }
    }
    for call in module.walk().filter(|op| op.is("func.call_indirect")) {
        let types: Vec<_> = call.results().map(|result| result.ty()).collect();
        let positions: Vec<_> = dense_tensors(&types).iter().map(|at| *at as i64).collect();
        if !positions.is_empty() {
            call.set_attribute(HANDED_OVER, context.dense_i64(&positions));
        }
    }
}

stock_pass!("beaver::mark-buffers", mark_own_and_borrowed);

/// As [`mark`], and tells whoever bufferizes next that tensor arguments are only borrowed.
fn mark_own_and_borrowed(module: Op<'_>) -> Result<()> {
    mark(module);
    let no = module.context().boolean(false);
    for function in functions(module).filter(|function| function.blocks().next().is_some()) {
        for position in dense_tensors(&Side::Arguments.types(function)) {
            if Side::Arguments.get(function, position, WRITABLE).is_none() {
                Side::Arguments.set(function, position, WRITABLE, Some(no));
            }
        }
    }
    Ok(())
}

pub(super) fn claim_unmarked(module: Op<'_>) {
    module.remove_attribute(MARKED);
    label_unmarked(module, TENSOR);
}

stock_pass!("beaver::claim-buffers", claim_new);

/// Marks the buffers that were made since [`mark`] as those of tensors.
fn claim_new(module: Op<'_>) -> Result<()> {
    if module.attribute(MARKED).is_some() {
        claim_unmarked(module);
    }
    Ok(())
}

/// The allocations that `build` makes are freed as those of tensors are.
pub(crate) fn as_tensor_buffers<'a, T>(
    b: &Builder<'a>,
    build: impl FnOnce(&Builder<'a>) -> Result<T>,
) -> Result<T> {
    b.labelled(TENSOR, build)
}

/// Whether `op` allocates a tensor's buffer.
pub(crate) fn is_tensor_buffer(op: ir::Op<'_>) -> bool {
    is_tensor_allocation(op.raw)
}

pub(crate) fn is_tensor_allocation(op: Op<'_>) -> bool {
    let is_made = (op.is("memref.alloc") && has_label(op, TENSOR)) || op.is("bufferization.clone");
    is_made && op.attribute(MANUAL).is_none()
}

/// Whether `op`, which is inside `module`, gives the program a tensor's buffer as a memref.
pub(crate) fn exposes_tensor(op: Op<'_>, module: Op<'_>) -> bool {
    let is_unclaimed =
        || op.is("memref.alloc") && module.attribute(MARKED).is_some() && !has_label(op, OWN);
    op.is("bufferization.to_buffer") || is_tensor_allocation(op) || is_unclaimed()
}

/// Whether this result of a function or of an indirect call was a tensor.
pub(crate) fn was_tensor(op: Op<'_>, result: usize) -> bool {
    Side::Results.get(op, result, HANDED_OVER).is_some()
        || op.integers(HANDED_OVER).contains(&(result as i64))
}

pub(super) fn remove(module: Op<'_>) {
    for op in module.walk() {
        if op.is("func.call_indirect") {
            op.remove_attribute(HANDED_OVER);
        } else {
            let plain = [OWN, TENSOR].iter().find_map(|label| op.location().without_label(label));
            op.set_location(plain.unwrap_or(op.location()));
        }
    }
    for function in functions(module) {
        for position in 0..Side::Results.types(function).len() {
            Side::Results.set(function, position, HANDED_OVER, None);
        }
    }
}
