//! Where the rewrites of `linalg` are wrong.

use super::site::{Site, number};
use crate::dialects::slices::Slice;
use crate::ffi::DYNAMIC;
use crate::ir::has_case;

pub(super) fn copy_converts(site: &Site<'_>) -> bool {
    let source = site.op.operand(0);
    let target = site.op.operand(1).ty().scalar();
    // A fill cannot convert its value, and a new copy always takes its elements as signed.
    source.ty().scalar() != target
        && (source.made_by("linalg.fill").is_some() || has_case(site.op, "cast", "cast_unsigned"))
}

pub(super) fn changes_type(site: &Site<'_>) -> bool {
    site.op.operand(0).ty() != site.op.operand(1).ty()
        && site.op.integers("permutation").is_sorted()
}

pub(super) fn insertion_has_gaps(site: &Site<'_>) -> bool {
    Slice::of(site.op).strides.iter().any(|stride| stride.constant() != Some(1))
}

pub(super) fn splat_is_padded(site: &Site<'_>) -> bool {
    let Some(splat) = site.splat(0) else { return false };
    let Some(padding) = site.op.operand_group(2).pop() else { return false };
    let count = |operand: usize| {
        let sizes = site.op.operand(operand).ty().sizes();
        (!sizes.contains(&DYNAMIC)).then(|| sizes.iter().product::<i64>())
    };
    padding.constant().map(number) != Some(splat) && (count(0).is_none() || count(0) != count(1))
}

/// Only the padding of a tile can be left out by unpacking into less.
pub(super) fn slice_shortens_an_untiled_axis(site: &Site<'_>) -> bool {
    let Some(unpacked) = site.op.results().next() else { return false };
    let [(user, _)] = unpacked.uses()[..] else { return false };
    if !user.is("tensor.extract_slice") {
        return false;
    }
    let tiled = site.op.integers("inner_dims_pos");
    let sizes = Slice::of(user).constant_sizes();
    let mut axes = (0..).zip(unpacked.ty().sizes()).zip(sizes);
    axes.any(|((axis, whole), part)| !tiled.contains(&axis) && (whole != part || whole == DYNAMIC))
}

/// The new concatenation works its type out from its parts, and the fill has that type too.
pub(super) fn concatenation_changes_type(site: &Site<'_>) -> bool {
    let joined = site.op.integer("dim").unwrap_or(0) as usize;
    let parts = Vec::from_iter(site.op.operands().map(|part| part.ty().sizes()));
    let is_known = |axis: usize| {
        let known = parts.iter().filter(|sizes| sizes[axis] != DYNAMIC).count();
        if axis == joined { known == parts.len() } else { known > 0 }
    };
    let sizes = site.op.result().ty().sizes();
    sizes.into_iter().enumerate().any(|(axis, size)| (size != DYNAMIC) != is_known(axis))
}

pub(super) fn has_sparse_operand(site: &Site<'_>) -> bool {
    site.op.operands().any(|operand| operand.ty().is_sparse())
}
