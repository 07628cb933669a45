//! Lets MLIR call Rust for the ops, types and attributes of a dialect that `defdialect!` declared.
//!
//! `declared` is such a dialect as one context holds it, and `register` hands it to MLIR. `interfaces` passes on
//! what MLIR's interfaces ask about its ops, and `answers` has the replies. `parser` and `printer` are
//! MLIR's own, a step at a time.

pub(crate) mod answers;
mod callbacks;
pub(super) mod declared;
mod interfaces;
pub(super) mod parser;
pub(super) mod printer;
mod register;
