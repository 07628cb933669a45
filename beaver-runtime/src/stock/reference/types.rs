//! What several of the reference's passes ask of a type.

use crate::ir::{Type, Value, VectorType};

/// The width of an integer or a float. `index` has none of its own.
pub(super) fn bits(ty: Type<'_>) -> Option<u32> {
    ty.integer_width().or_else(|| ty.float_width())
}

/// The lanes of such a vector cannot be listed.
pub(super) fn is_scalable(value: Value<'_>) -> bool {
    VectorType::of(value.ty()).is_some_and(VectorType::is_scalable)
}
