//! What all the other folders need, with no knowledge of plans: errors, limits, text, JSON and digests.
//!
//! A block's identity is computed while the user's crate compiles, so `canonical` and `const_text` also work in
//! constant expressions.

pub(crate) mod canonical;
pub(crate) mod const_text;
pub(crate) mod error;
pub(crate) mod identity;
pub(crate) mod lexer;
pub(crate) mod limits;
pub(crate) mod mlir_tokens;
pub(crate) mod origin;
pub(crate) mod stored;
pub(crate) mod text;
