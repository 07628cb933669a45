//! Where the rewrites of `vector` are wrong.

use super::site::Site;
use crate::ffi::{Attr, Op, Value};
use crate::ir::has_case;

fn is_inside_mask(op: Op<'_>) -> bool {
    op.parent().is_some_and(|parent| parent.is("vector.mask"))
}

pub(super) fn is_masked(site: &Site<'_>) -> bool {
    is_inside_mask(site.op)
}

pub(super) fn is_masked_without_accumulator(site: &Site<'_>) -> bool {
    is_masked(site) && site.op.operands().len() == 1
}

/// The mask of a `vector.transfer_read` or `vector.transfer_write`.
fn transfer_mask(transfer: Op<'_>) -> Option<Value<'_>> {
    match transfer.parent() {
        Some(around) if around.is("vector.mask") => Some(around.operand(0)),
        _ => transfer.operand_group(3).pop(),
    }
}

pub(super) fn copy_is_masked(site: &Site<'_>) -> bool {
    let write = site.op;
    let Some(read) = site.producer(0, "vector.transfer_read") else { return false };
    if write.results().len() == 0 {
        return false;
    }
    // Lanes that go back where they came from change nothing, unless some of them are padding.
    let is_in_place = read.operand(0) == write.operand(1);
    match (transfer_mask(read), transfer_mask(write)) {
        (None, None) => false,
        (None, Some(_)) => !is_in_place,
        (Some(read), write) => !is_in_place || Some(read) != write,
    }
}

pub(super) fn masked_read_follows_write(site: &Site<'_>) -> bool {
    is_masked(site) && site.producer(0, "vector.transfer_write").is_some()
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
    let Some(broadcast) = site.producer(0, "vector.broadcast") else { return false };
    let source = broadcast.operand(0).ty().sizes();
    let result = site.op.result().ty().sizes();
    let fits = source.len() <= result.len()
        && source.iter().rev().zip(result.iter().rev()).all(|(from, to)| *from == 1 || from == to);
    fits && runs(&source, &broadcast.result().ty().sizes()) != runs(&source, &result)
}

pub(super) fn addend_is_no_accumulator(site: &Site<'_>) -> bool {
    let is_sum = |contract: Op<'_>| has_case(contract, "kind", "ADD");
    let keeps_order = site.op.is("arith.addf") && !site.has_fastmath("reassoc");
    (0..2)
        .filter_map(|at| site.producer(at, "vector.contract"))
        .any(|contract| keeps_order || !is_sum(contract))
}

pub(super) fn base_has_gaps(site: &Site<'_>) -> bool {
    let base = site.op.operand(0).ty();
    base.is_memref()
        && base.strides_and_offset().is_none_or(|(strides, _)| strides.last() != Some(&1))
}

fn numbers(op: Op<'_>, name: &str) -> Vec<i64> {
    let elements = op.attribute(name).and_then(Attr::elements).unwrap_or_default();
    elements.into_iter().filter_map(Attr::as_integer).collect()
}

/// The fold looks for the insertion in which the slice starts, and only along the axes that the slice names.
pub(super) fn slice_is_partly_inserted(site: &Site<'_>) -> bool {
    let sizes = site.op.result().ty().sizes();
    let mut starts = numbers(site.op, "offsets");
    let named = starts.len();
    starts.resize(sizes.len(), 0);
    let mut has_passed_an_overlap = false;
    let mut next = site.producer(0, "vector.insert_strided_slice");
    while let Some(insertion) = next {
        let offsets = numbers(insertion, "offsets");
        let lengths = insertion.operand(0).ty().sizes();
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
        next = insertion.operand(1).made_by("vector.insert_strided_slice");
    }
    false
}

pub(super) fn reduces_no_axis(site: &Site<'_>) -> bool {
    site.op.integers("reduction_dims").is_empty()
}

pub(super) fn follows_a_shuffle_of_no_axes(site: &Site<'_>) -> bool {
    site.producer(0, "vector.shuffle")
        .is_some_and(|shuffle| shuffle.operand(0).ty().sizes().is_empty())
}

pub(super) fn casts_constant_indices(site: &Site<'_>) -> bool {
    let is_index = |value: Value<'_>| value.ty().scalar().is_index();
    site.constant(0).is_some() && is_index(site.op.operand(0)) != is_index(site.op.result())
}
