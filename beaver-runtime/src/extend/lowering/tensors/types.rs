//! Which tensors this pass handles, and the memref that stands for each.

use crate::native::handles::Type;

pub(super) fn is_dense_tensor(kind: Type<'_>) -> bool {
    kind.is_tensor() && !kind.is_sparse()
}

/// The memref that stands for a dense tensor. Any other type stands for itself.
pub(super) fn buffer_type(kind: Type<'_>) -> Type<'_> {
    if is_dense_tensor(kind) { kind.scalar().buffer(kind.shape().as_deref(), kind) } else { kind }
}
