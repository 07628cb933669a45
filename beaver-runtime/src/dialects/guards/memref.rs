//! Where the rewrites of `memref` are wrong.

use super::site::Site;
use crate::dialects::slices::{Extent, Slice};

pub(super) fn hides_dropped_axes(site: &Site<'_>) -> bool {
    Slice::of(site.op).hides_dropped_axes()
}

pub(super) fn source_hides_dropped_axes(site: &Site<'_>) -> bool {
    site.producer(0, "memref.subview").is_some_and(|view| Slice::of(view).hides_dropped_axes())
}

pub(super) fn has_negative_constant(site: &Site<'_>) -> bool {
    let mut offsets_and_sizes =
        site.op.operand_group(1).into_iter().chain(site.op.operand_group(2));
    offsets_and_sizes
        .any(|value| Extent::Dynamic(value).constant().is_some_and(|number| number < 0))
}
