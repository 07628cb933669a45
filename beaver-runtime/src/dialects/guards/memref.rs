//! Where the rewrites of `memref` are wrong.

use super::site::Site;
use crate::dialects::memref;
use crate::dialects::slices::Slice;
use crate::ir::MixedSize;

pub(super) fn hides_dropped_axes(site: &Site<'_>) -> bool {
    Slice::of(site.op).is_some_and(|slice| slice.hides_dropped_axes())
}

pub(super) fn source_hides_dropped_axes(site: &Site<'_>) -> bool {
    let view = memref::DimOp::of(site.op).and_then(|dim| dim.source().defining_op());
    view.and_then(Slice::of).is_some_and(|slice| slice.hides_dropped_axes())
}

pub(super) fn has_negative_constant(site: &Site<'_>) -> bool {
    let Some(cast) = memref::ReinterpretCastOp::of(site.op) else { return false };
    let mut offsets_and_sizes = cast.offsets().into_iter().chain(cast.sizes());
    offsets_and_sizes
        .any(|value| MixedSize::Dynamic(value).constant().is_some_and(|number| number < 0))
}
