//! Writes that bufferization would do in the wrong buffer.
//!
//! Where the sparsifier's misses that a write repeats, the write is given a copy to work on. Where it takes a write
//! of a part for a write of the whole, and so would not copy the rest, the op gets a cast that changes
//! nothing but hides what misleads it.

use super::sharing::{outlives, repeats, repeats_unseen};
use crate::dialects::{linalg, scf, tensor, vector};
use crate::ir::{Builder, Op, Value};
use crate::stock::channels::{sent, start_of};
use crate::stock::inspect::{is_any, is_defined_in, operands, results};
use crate::stock::shorthand::{shape, unrealized_cast};
use crate::stock::types::{is_dense_tensor, is_permutation};
use crate::support::Result;
use rustc_hash::FxHashSet;

const LOOPS: [&str; 4] =
    [scf::ForOp::NAME, scf::WhileOp::NAME, scf::ParallelOp::NAME, scf::ForallOp::NAME];

pub(super) fn apply<'a>(b: &Builder<'a>, op: Op<'a>, has_sparse: bool) -> Result<()> {
    if !results(op).any(|result| is_dense_tensor(result.ty())) {
        return Ok(());
    }
    b.start_at(op)?;
    if has_sparse {
        copy_for_each_trip(b, op)?;
    }
    if let Some(write) = vector::TransferWriteOp::of(op) {
        reveal_partial_transfer(b, write)?;
    } else if let Some(generic) = linalg::GenericOp::of(op) {
        reveal_partial_visit(b, generic)?;
    }
    Ok(())
}

fn copy_for_each_trip<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    for (position, result) in results(op).enumerate() {
        let start = || Some(start_of(scf::ForOp::of(op)?, position).1);
        let Some(operand) = result.raw.destination().or_else(start) else { continue };
        let destination = sent((op, operand));
        // It lets a slice be updated where it lies, as if only this op could tell. So can the next trip.
        let takes_slice_back = op.isa::<tensor::InsertSliceOp>() && destination.uses().len() > 1;
        let is_missed = if takes_slice_back { repeats } else { repeats_unseen };
        let is_copyable = is_dense_tensor(destination.ty()) && destination.ty().shape().is_some();
        if is_copyable && (outlives(op, destination, is_missed) || may_be_hoisted(destination)) {
            b.set_operand(op, operand, b.copy_tensor(destination)?)?;
        }
    }
    Ok(())
}

/// The sparsifier moves what is the same on each trip out of its loop, after it has decided what to write in place.
fn may_be_hoisted(tensor: Value<'_>) -> bool {
    let mut around = tensor.defining_op().into_iter().flat_map(Op::ancestors);
    let Some(repeated) = around.find(|op| is_any(*op, &LOOPS)) else { return false };
    let mut pending = vec![tensor];
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if seen.insert(value) && is_defined_in(value, repeated) {
            match value.defining_op() {
                Some(op) if op.raw.has_no_effects() => pending.extend(operands(op)),
                _ => return false,
            }
        }
    }
    true
}

/// The analysis looks at constant offsets and at sizes, but not at a mask or a permutation.
fn reveal_partial_transfer<'a>(b: &Builder<'a>, write: vector::TransferWriteOp<'a>) -> Result<()> {
    let rank = shape(write.base()).len();
    let axes = write.permutation_map().projected_axes();
    let is_plain = write.mask().is_none() && axes.is_some_and(|axes| axes.into_iter().eq(0..rank));
    if is_plain || rank == 0 {
        return Ok(());
    }
    let mut indices = write.indices();
    indices[0] = unrealized_cast(b, indices[0], b.index())?;
    write.set_indices(b, &indices)
}

/// The analysis looks only at whether the body uses the old element, and not at which elements it visits.
fn reveal_partial_visit<'a>(b: &Builder<'a>, generic: linalg::GenericOp<'a>) -> Result<()> {
    let maps = generic.indexing_maps();
    let first_output = maps.len() - results(*generic).len();
    for (old, map) in generic.region().arguments().into_iter().zip(maps).skip(first_output) {
        if !is_permutation(map) && !old.is_used() {
            b.start_after(old)?;
            unrealized_cast(b, old, old.ty())?;
        }
    }
    Ok(())
}
