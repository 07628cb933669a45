//! What the stock passes ask about types.

use crate::ir::{
    AffineMap, Builder, FloatKind, FloatType, IntegerType, MemRefType, Op, Signedness, Type,
    VectorType,
};
use crate::stock::inspect::{operands, results};
use crate::support::Result;

/// The types of an op's operands and results. Most ops are asked only this, so it makes no list.
pub(super) fn types_of(op: Op<'_>) -> impl Iterator<Item = Type<'_>> {
    operands(op).chain(results(op)).map(|value| value.ty())
}

/// The width of an integer or a float, or of the elements of a shaped type. `index` has none.
pub(super) fn bits(ty: Type<'_>) -> Option<u32> {
    ty.scalar().integer_width().or_else(|| ty.scalar().float_width())
}

pub(super) fn float_kind(ty: Type<'_>) -> Option<FloatKind> {
    FloatType::of(ty.scalar()).map(FloatType::kind)
}

pub(super) fn is_unsigned(ty: Type<'_>) -> bool {
    IntegerType::of(ty.scalar()).is_some_and(|integer| integer.signedness() == Signedness::Unsigned)
}

/// The signless form of an integer type, and any other type itself.
pub(super) fn signless<'a>(b: &Builder<'a>, ty: Type<'a>) -> Result<Type<'a>> {
    ty.integer_width().map_or(Ok(ty), |width| b.integer_type(width))
}

pub(super) fn is_scalable(ty: Type<'_>) -> bool {
    VectorType::of(ty).is_some_and(VectorType::is_scalable)
}

pub(super) fn is_unranked_tensor(ty: Type<'_>) -> bool {
    ty.is_tensor() && ty.shape().is_none()
}

pub(super) fn is_ranked_tensor(ty: Type<'_>) -> bool {
    ty.is_tensor() && ty.shape().is_some()
}

/// Whether it is a memref with a layout other than the default one.
pub(super) fn has_layout(ty: Type<'_>) -> bool {
    MemRefType::of(ty).is_some_and(|memref| !memref.has_identity_layout())
}

pub(super) fn is_sparse(ty: Type<'_>) -> bool {
    ty.raw.is_sparse()
}

/// Whether it is a ranked memref whose layout is the identity.
pub(super) fn is_contiguous(ty: Type<'_>) -> bool {
    ty.raw.has_identity_layout()
}

/// A contiguous memref type in the memory space of `beside`, which without a shape is unranked. As in MLIR's
/// bufferization, any element of a tensor will do, even one that `MemRefType::new` refuses.
pub(super) fn memref_beside<'a>(
    shape: Option<&[i64]>,
    element: Type<'a>,
    beside: Type<'a>,
) -> Type<'a> {
    element.session.ty(element.raw.buffer(shape, beside.raw))
}

pub(super) fn is_dense_tensor(ty: Type<'_>) -> bool {
    ty.is_tensor() && !is_sparse(ty)
}

/// The memref that stands for a dense tensor. Any other type stands for itself.
pub(super) fn buffer_type(ty: Type<'_>) -> Type<'_> {
    if is_dense_tensor(ty) { memref_beside(ty.shape().as_deref(), ty.scalar(), ty) } else { ty }
}

/// Whether a `linalg` op that indexes an operand so reaches each of its elements just once.
pub(super) fn is_permutation(map: AffineMap<'_>) -> bool {
    map.projected_axes().is_some_and(|mut axes| {
        axes.sort_unstable();
        axes.into_iter().eq(0..map.dimensions())
    })
}
