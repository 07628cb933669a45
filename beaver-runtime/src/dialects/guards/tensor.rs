//! Where the rewrites of `tensor` and `bufferization` are wrong.

use super::site::{Site, shape};
use crate::dialects::slices::{Slice, first_unit_axes_dropped};
use crate::dialects::{bufferization, memref, tensor};
use crate::ir::{DYNAMIC, TensorType};

/// The patterns make constant sizes static, and then drop the first axes of size 1, whichever the op dropped.
pub(super) fn drops_other_axes(site: &Site<'_>) -> bool {
    let Some(slice) = Slice::of(site.op) else { return false };
    let sizes = slice.constant_sizes();
    let kept = slice.kept_axes();
    let right = Vec::from_iter(kept.iter().map(|axis| sizes[*axis]));
    first_unit_axes_dropped(&sizes, kept.len()) != right
}

pub(super) fn generator_reads_memory(site: &Site<'_>) -> bool {
    let source = tensor::ExtractOp::of(site.op).and_then(|op| op.tensor().defined_by());
    source.is_some_and(|generate: tensor::GenerateOp<'_>| !generate.raw.has_no_effects())
}

pub(super) fn buffer_may_be_written(site: &Site<'_>) -> bool {
    let source = memref::LoadOp::of(site.op).and_then(|load| load.memref().defined_by());
    source.is_some_and(|to_buffer: bufferization::ToBufferOp<'_>| {
        let users = to_buffer.buffer().users();
        !to_buffer.read_only()
            && !users.iter().all(|user| user.isa::<memref::LoadOp>() || user.isa::<memref::DimOp>())
    })
}

/// An empty slice may start at the end of its axis, but the verifier refuses that once it knows both numbers.
pub(super) fn starts_at_the_end(site: &Site<'_>) -> bool {
    let Some(slice) = Slice::of(site.op) else { return false };
    let before_cast = match slice.whole.defined_by::<tensor::CastOp>() {
        Some(cast) => Some(cast.source()),
        None => slice.whole.defined_by().map(memref::CastOp::source),
    };
    let mut wholes = [slice.whole].into_iter().chain(before_cast);
    wholes.any(|whole| {
        let mut axes = slice.offsets.iter().zip(shape(whole));
        axes.any(|(offset, size)| size != DYNAMIC && offset.constant() >= Some(size))
    })
}

pub(super) fn has_encoding(site: &Site<'_>) -> bool {
    TensorType::of(site.result_type()).is_some_and(|ty| ty.encoding().is_some())
}

pub(super) fn holds_vectors(site: &Site<'_>) -> bool {
    site.result_type().scalar().is_vector()
}

/// The pattern reads one operand for each dynamic size of the result, and so past the last.
pub(super) fn knows_an_open_size(site: &Site<'_>) -> bool {
    let Some(expansion) = tensor::ExpandShapeOp::of(site.op) else { return false };
    let mut sizes = shape(expansion.result()).into_iter().zip(expansion.static_output_shape());
    sizes.any(|(in_type, in_op)| in_type == DYNAMIC && in_op != DYNAMIC)
}

/// The rewrites take an open size to follow from the number of elements, which it does not if another size is zero.
pub(super) fn reshapes_nothing(site: &Site<'_>) -> bool {
    let sizes = site.result_type().shape().unwrap_or_default();
    sizes.contains(&0) && sizes.contains(&DYNAMIC)
}
