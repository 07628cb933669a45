//! Lets MLIR call Rust for the ops, types and attributes of a dialect that `defdialect!` declared.
//!
//! `declared` is such a dialect as one context holds it, and `register` hands it to MLIR. `parser` and `printer` are
//! MLIR's own, a step at a time.

pub(super) mod declared;
pub(super) mod parser;
pub(super) mod printer;
mod register;
