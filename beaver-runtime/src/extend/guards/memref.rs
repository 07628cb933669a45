//! Where the rewrites of `memref` are wrong.

use super::site::Site;
use crate::extend::slices::Slice;

pub(super) fn hides_dropped_axes(site: &Site<'_>) -> bool {
    Slice::of(site.op).hides_dropped_axes()
}

pub(super) fn source_hides_dropped_axes(site: &Site<'_>) -> bool {
    site.producer(0, "memref.subview").is_some_and(|view| Slice::of(view).hides_dropped_axes())
}
