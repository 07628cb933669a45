//! Writes that bufferization would do in the wrong buffer.
//!
//! Where it misses that a write repeats, the write is given a copy to work on. Where it takes a write
//! of a part for a write of the whole, and so would not copy the rest, the op gets a cast that changes
//! nothing but hides what misleads it.

use super::sharing::{outlives, repeats, repeats_unseen};
use super::types::is_dense_tensor;
use crate::ffi::{Attr, Op, Value};
use crate::stock::emit::{CAST, Emitter};
use rustc_hash::FxHashSet;

const LOOPS: [&str; 4] = ["scf.for", "scf.while", "scf.parallel", "scf.forall"];

pub(super) fn apply(op: Op<'_>, has_sparse: bool) {
    if op.results().any(|result| is_dense_tensor(result.ty())) {
        copy_for_each_trip(op, has_sparse);
        reveal_partial_write(op);
    }
}

fn copy_for_each_trip(op: Op<'_>, has_sparse: bool) {
    for (position, result) in op.results().enumerate() {
        let Some(operand) = result.destination().or(op.is("scf.for").then_some(position + 3))
        else {
            continue;
        };
        let destination = op.operand(operand);
        // It lets a slice be updated where it lies, as if only this op could tell. So can the next trip.
        let takes_slice_back = op.is("tensor.insert_slice") && destination.uses().len() > 1;
        let is_missed = if takes_slice_back { repeats } else { repeats_unseen };
        let is_copyable = is_dense_tensor(destination.ty()) && destination.ty().shape().is_some();
        if is_copyable
            && (outlives(op, destination, is_missed) || (has_sparse && may_be_hoisted(destination)))
        {
            op.set_operand(operand, Emitter::before(op).copy_tensor(destination));
        }
    }
}

/// The sparsifier moves what is the same on each trip out of its loop, after it has decided what to write in place.
fn may_be_hoisted(tensor: Value<'_>) -> bool {
    let mut pending = vec![tensor];
    let mut seen = FxHashSet::default();
    let Some(repeated) = tensor
        .defining_op()
        .and_then(|op| op.ancestors().skip(1).find(|around| around.is_any(&LOOPS)))
    else {
        return false;
    };
    while let Some(value) = pending.pop() {
        if !seen.insert(value)
            || !value
                .owner()
                .is_some_and(|owner| owner.ancestors().any(|around| around == repeated))
        {
            continue;
        }
        match value.defining_op() {
            Some(op) if op.has_no_effects() => pending.extend(op.operands()),
            _ => return false,
        }
    }
    true
}

fn reveal_partial_write(op: Op<'_>) {
    if op.is("vector.transfer_write") {
        // The analysis looks at constant offsets and at sizes, but not at a mask or a permutation.
        let rank = op.result().ty().sizes().len();
        let axes = op.attribute("permutation_map").and_then(Attr::projected_axes);
        let is_plain = axes.is_some_and(|axes| axes.into_iter().eq(0..rank))
            && op.operands().len() == 2 + rank;
        if !is_plain && rank > 0 {
            op.set_operand(2, Emitter::before(op).same(CAST, &[op.operand(2)]));
        }
    } else if op.is("linalg.generic") {
        // It looks only at whether the body uses the old element, and not at which elements it visits.
        let list = |name| op.attribute(name).and_then(Attr::elements).unwrap_or_default();
        let maps = list("indexing_maps");
        let loops = list("iterator_types").len();
        let visits_all = |map: Attr<'_>| {
            let Some(mut axes) = map.projected_axes() else { return false };
            axes.sort_unstable();
            axes.into_iter().eq(0..loops)
        };
        for body in op.blocks() {
            let outputs = body.arguments().zip(&maps).skip(maps.len() - op.results().len());
            for (old, _) in outputs.filter(|(_, map)| !visits_all(**map)) {
                Emitter::at_start(body).same(CAST, &[old]);
            }
        }
    }
}
