//! The attributes that declare callbacks.
//!
//! Each has a file that checks its item and writes the code that the runtime calls. `expansion` and `signature`
//! hold what they have in common.

pub(crate) mod dialect_hook;
mod expansion;
pub(crate) mod extension;
pub(crate) mod interface;
pub(crate) mod lowering;
pub(crate) mod pass;
pub(crate) mod scalar;
mod signature;
pub(crate) mod transform_op;
