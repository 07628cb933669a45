//! Which tensors this pass handles, and the memref that stands for each.

use crate::ffi::Type;

pub(super) fn is_dense_tensor(ty: Type<'_>) -> bool {
    ty.is_tensor() && !ty.is_sparse()
}

/// The memref that stands for a dense tensor. Any other type stands for itself.
pub(super) fn buffer_type(ty: Type<'_>) -> Type<'_> {
    if is_dense_tensor(ty) { ty.scalar().buffer(ty.shape().as_deref(), ty) } else { ty }
}
