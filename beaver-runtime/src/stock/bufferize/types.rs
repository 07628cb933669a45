//! Which tensors this pass handles, and the memref that stands for each.

use crate::ir::Type;
use crate::stock::inspect::{is_sparse, memref_beside};

pub(super) fn is_dense_tensor(ty: Type<'_>) -> bool {
    ty.is_tensor() && !is_sparse(ty)
}

/// The memref that stands for a dense tensor. Any other type stands for itself.
pub(super) fn buffer_type(ty: Type<'_>) -> Type<'_> {
    if is_dense_tensor(ty) { memref_beside(ty.shape().as_deref(), ty.scalar(), ty) } else { ty }
}
