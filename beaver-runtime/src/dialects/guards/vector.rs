//! Where the rewrites of `vector` are wrong.

use super::site::{Site, shape};
use crate::dialects::arith::{self, FastMathFlags};
use crate::dialects::memref;
use crate::dialects::vector::{self, CombiningKind};
use crate::ir::{Op, Type, Value};

/// The mask of the `vector.mask` that `op` is in.
fn outer_mask(op: Op<'_>) -> Option<Value<'_>> {
    Some(vector::MaskOp::of(op.parent()?)?.mask())
}

pub(super) fn is_masked(site: &Site<'_>) -> bool {
    outer_mask(site.op).is_some()
}

pub(super) fn is_masked_without_accumulator(site: &Site<'_>) -> bool {
    is_masked(site) && vector::ReductionOp::of(site.op).is_some_and(|op| op.acc().is_none())
}

pub(super) fn copy_is_masked(site: &Site<'_>) -> bool {
    let Some(write) = vector::TransferWriteOp::of(site.op) else { return false };
    let Some(read) = write.value_to_store().defined_by::<vector::TransferReadOp>() else {
        return false;
    };
    if write.result().is_none() {
        return false;
    }
    // Lanes that go back where they came from change nothing, unless some of them are padding.
    let is_in_place = read.base() == write.base();
    match (outer_mask(*read).or(read.mask()), outer_mask(*write).or(write.mask())) {
        (None, None) => false,
        (None, Some(_)) => !is_in_place,
        (Some(read), write) => !is_in_place || Some(read) != write,
    }
}

pub(super) fn masked_read_follows_write(site: &Site<'_>) -> bool {
    let Some(read) = vector::TransferReadOp::of(site.op) else { return false };
    is_masked(site) && read.base().defined_by::<vector::TransferWriteOp>().is_some()
}

/// The lengths of the runs of neighbouring axes that are all copied or all stretched, from the outermost.
fn runs(source: &[i64], result: &[i64]) -> Vec<(bool, i64)> {
    let added = result.len().saturating_sub(source.len());
    let mut runs: Vec<(bool, i64)> = Vec::new();
    for (axis, size) in result.iter().enumerate().filter(|(_, size)| **size != 1) {
        let is_stretched = axis < added || source[axis - added] == 1;
        match runs.last_mut() {
            Some((last, length)) if *last == is_stretched => *length *= size,
            _ => runs.push((is_stretched, *size)),
        }
    }
    runs
}

pub(super) fn broadcast_moves_lanes(site: &Site<'_>) -> bool {
    let Some(cast) = vector::ShapeCastOp::of(site.op) else { return false };
    let Some(broadcast) = cast.source().defined_by::<vector::BroadcastOp>() else { return false };
    let source = shape(broadcast.source());
    let result = shape(cast.result());
    let fits = source.len() <= result.len()
        && source.iter().rev().zip(result.iter().rev()).all(|(from, to)| *from == 1 || from == to);
    fits && runs(&source, &shape(broadcast.vector())) != runs(&source, &result)
}

pub(super) fn addend_is_no_accumulator(site: &Site<'_>) -> bool {
    let terms = match arith::Op::of(site.op) {
        Some(arith::Op::Addi(sum)) => [sum.lhs(), sum.rhs()],
        Some(arith::Op::Addf(sum)) => [sum.lhs(), sum.rhs()],
        _ => return false,
    };
    let keeps_order =
        || site.op.isa::<arith::AddfOp>() && !site.has_fastmath(FastMathFlags::Reassoc);
    let mut contractions = terms.into_iter().filter_map(Value::defined_by::<vector::ContractOp>);
    contractions.any(|contraction| keeps_order() || contraction.kind() != CombiningKind::Add)
}

pub(super) fn base_has_gaps(site: &Site<'_>) -> bool {
    let base = match vector::Op::of(site.op) {
        Some(vector::Op::Gather(op)) => op.base().ty(),
        Some(vector::Op::Scatter(op)) => op.base().ty(),
        _ => return false,
    };
    has_gaps(base)
}

fn has_gaps(ty: Type<'_>) -> bool {
    ty.is_memref() && ty.strides_and_offset().is_none_or(|(strides, _)| strides.last() != Some(&1))
}

pub(super) fn cast_closes_gaps(site: &Site<'_>) -> bool {
    let mut casts =
        site.op.operands().into_iter().filter_map(|base| base.defined_by::<memref::CastOp>());
    casts.any(|cast| has_gaps(cast.source().ty()))
}

/// The fold looks for the insertion in which the slice starts, and only along the axes that the slice names.
pub(super) fn slice_is_partly_inserted(site: &Site<'_>) -> bool {
    let Some(slice) = vector::ExtractStridedSliceOp::of(site.op) else { return false };
    let sizes = shape(slice.result());
    let mut starts = slice.offsets();
    let named = starts.len();
    starts.resize(sizes.len(), 0);
    let mut has_passed_an_overlap = false;
    let mut next = slice.source().defined_by::<vector::InsertStridedSliceOp>();
    while let Some(insertion) = next {
        let offsets = insertion.offsets();
        let lengths = shape(insertion.value_to_store());
        if lengths.len() != sizes.len() {
            return false;
        }
        let inserted = |axis: usize| offsets[axis]..offsets[axis] + lengths[axis];
        let end = |axis: usize| starts[axis] + sizes[axis];
        if (0..named).all(|axis| inserted(axis).contains(&starts[axis])) {
            let is_within =
                |axis| inserted(axis).contains(&starts[axis]) && end(axis) <= inserted(axis).end;
            return has_passed_an_overlap || !(0..sizes.len()).all(is_within);
        }
        has_passed_an_overlap |= (0..sizes.len())
            .all(|axis| inserted(axis).start < end(axis) && starts[axis] < inserted(axis).end);
        next = insertion.dest().defined_by();
    }
    false
}

pub(super) fn reduces_no_axis(site: &Site<'_>) -> bool {
    vector::MultiReductionOp::of(site.op).is_some_and(|op| op.reduction_dims().is_empty())
}

pub(super) fn follows_a_shuffle_of_no_axes(site: &Site<'_>) -> bool {
    let source = vector::ExtractOp::of(site.op).and_then(|op| op.source().defined_by());
    source.is_some_and(|shuffle: vector::ShuffleOp<'_>| shape(shuffle.v1()).is_empty())
}

pub(super) fn casts_constant_indices(site: &Site<'_>) -> bool {
    let is_index = |value: Value<'_>| value.ty().scalar().is_index();
    vector::BitcastOp::of(site.op).is_some_and(|cast| {
        site.constant(cast.source()).is_some() && is_index(cast.source()) != is_index(cast.result())
    })
}
