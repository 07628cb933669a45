//! Where the rewrites of `linalg` are wrong.

use super::site::{Site, shape};
use crate::dialects::linalg::{self, TypeFn};
use crate::dialects::slices::Slice;
use crate::dialects::tensor;
use crate::ir::DYNAMIC;

pub(super) fn copy_converts(site: &Site<'_>) -> bool {
    let Some(copy) = linalg::CopyOp::of(site.op) else { return false };
    let (&[source], &[target]) = (&copy.inputs()[..], &copy.outputs()[..]) else { return false };
    // A fill cannot convert its value, and a new copy always takes its elements as signed.
    source.ty().scalar() != target.ty().scalar()
        && (source.defined_by::<linalg::FillOp>().is_some() || copy.cast() == TypeFn::CastUnsigned)
}

pub(super) fn changes_type(site: &Site<'_>) -> bool {
    linalg::TransposeOp::of(site.op)
        .is_some_and(|op| op.input().ty() != op.init().ty() && op.permutation().is_sorted())
}

pub(super) fn insertion_has_gaps(site: &Site<'_>) -> bool {
    tensor::InsertSliceOp::of(site.op)
        .is_some_and(|op| op.mixed_strides().iter().any(|stride| stride.constant() != Some(1)))
}

pub(super) fn splat_is_padded(site: &Site<'_>) -> bool {
    let Some(pack) = linalg::PackOp::of(site.op) else { return false };
    let Some(splat) = site.splat(pack.source()) else { return false };
    let Some(padding) = pack.padding_value() else { return false };
    let [given, room] = [pack.source(), pack.dest()].map(shape);
    let is_filled = !given.contains(&DYNAMIC)
        && !room.contains(&DYNAMIC)
        && given.iter().product::<i64>() == room.iter().product::<i64>();
    site.splat(padding) != Some(splat) && !is_filled
}

/// Only the padding of a tile can be left out by unpacking into less.
pub(super) fn slice_shortens_an_untiled_axis(site: &Site<'_>) -> bool {
    let Some(unpack) = linalg::UnpackOp::of(site.op) else { return false };
    let [user] = unpack.result().users()[..] else { return false };
    if !user.isa::<tensor::ExtractSliceOp>() {
        return false;
    }
    let tiled = unpack.inner_dims_pos();
    let sizes = Slice::of(user).map(|slice| slice.constant_sizes()).unwrap_or_default();
    let mut axes = (0..).zip(shape(unpack.result())).zip(sizes);
    axes.any(|((axis, whole), part)| !tiled.contains(&axis) && (whole != part || whole == DYNAMIC))
}

/// Unpacking may leave elements out. MLIR takes an op and its inverse to cancel if the types agree, dynamic or not.
pub(super) fn inverse_may_crop(site: &Site<'_>) -> bool {
    let (first, target, tiled) = if let Some(unpack) = linalg::UnpackOp::of(site.op) {
        let first = unpack.source().defined_by().map(linalg::PackOp::source);
        (first, unpack.dest(), unpack.inner_dims_pos())
    } else if let Some(pack) = linalg::PackOp::of(site.op) {
        let order = pack.outer_dims_perm();
        let outer =
            |axis: i64| order.iter().position(|each| *each == axis).map_or(axis, |at| at as i64);
        let first = pack.source().defined_by().map(linalg::UnpackOp::source);
        (first, pack.dest(), pack.inner_dims_pos().into_iter().map(outer).collect())
    } else {
        return false;
    };
    first.is_some_and(|first| first != target && first.ty() == target.ty())
        && tiled.into_iter().any(|axis| shape(target)[axis as usize] == DYNAMIC)
}

/// The new concatenation works its type out from its parts, and the fill has that type too.
pub(super) fn concatenation_changes_type(site: &Site<'_>) -> bool {
    let Some(concat) = tensor::ConcatOp::of(site.op) else { return false };
    let joined = concat.dim() as usize;
    let parts = Vec::from_iter(concat.inputs().into_iter().map(shape));
    let is_known = |axis: usize| {
        let known = parts.iter().filter(|sizes| sizes[axis] != DYNAMIC).count();
        if axis == joined { known == parts.len() } else { known > 0 }
    };
    let sizes = shape(concat.result());
    sizes.into_iter().enumerate().any(|(axis, size)| (size != DYNAMIC) != is_known(axis))
}

pub(super) fn has_sparse_operand(site: &Site<'_>) -> bool {
    site.op.raw.operands().any(|operand| operand.ty().is_sparse())
}
