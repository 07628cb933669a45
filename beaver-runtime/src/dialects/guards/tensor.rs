//! Where the rewrites of `tensor` and `bufferization` are wrong.

use super::site::Site;
use crate::dialects::slices::{SLICING, Slice, first_unit_axes_dropped};
use crate::ffi::DYNAMIC;

/// The patterns make constant sizes static, and then drop the first axes of size 1, whichever the op dropped.
pub(super) fn drops_other_axes(site: &Site<'_>) -> bool {
    let slice = Slice::of(site.op);
    let sizes = slice.constant_sizes();
    let kept = slice.kept_axes();
    let right = Vec::from_iter(kept.iter().map(|axis| sizes[*axis]));
    first_unit_axes_dropped(&sizes, kept.len()) != right
}

pub(super) fn generator_reads_memory(site: &Site<'_>) -> bool {
    site.producer(0, "tensor.generate").is_some_and(|generate| !generate.has_no_effects())
}

pub(super) fn buffer_may_be_written(site: &Site<'_>) -> bool {
    site.producer(0, "bufferization.to_buffer").is_some_and(|to_buffer| {
        let is_only_read = to_buffer
            .result()
            .uses()
            .iter()
            .all(|(user, _)| user.is_any(&["memref.load", "memref.dim"]));
        to_buffer.attribute("read_only").is_none() && !is_only_read
    })
}

/// An empty slice may start at the end of its axis, but the verifier refuses that once it knows both numbers.
pub(super) fn starts_at_the_end(site: &Site<'_>) -> bool {
    if !site.op.is_any(&SLICING) {
        return false;
    }
    let slice = Slice::of(site.op);
    let cast = slice.whole.defining_op().filter(|op| op.is_any(&["tensor.cast", "memref.cast"]));
    let mut wholes = [slice.whole].into_iter().chain(cast.map(|cast| cast.operand(0)));
    wholes.any(|whole| {
        let mut axes = slice.offsets.iter().zip(whole.ty().sizes());
        axes.any(|(offset, size)| size != DYNAMIC && offset.constant() >= Some(size))
    })
}

pub(super) fn has_encoding(site: &Site<'_>) -> bool {
    site.op.result().ty().has_encoding()
}

pub(super) fn holds_vectors(site: &Site<'_>) -> bool {
    site.op.operands().any(|element| element.ty().is_vector())
}
