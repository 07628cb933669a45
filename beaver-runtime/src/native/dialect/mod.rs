//! Lets MLIR call Rust for the ops, types and attributes of a dialect that `defdialect!` declared.
//!
//! `declared` is such a dialect as one context holds it, and `register` hands it to MLIR. `parser` and `printer` are
//! MLIR's own, a step at a time.

pub(crate) mod declared;
pub(crate) mod parser;
pub(crate) mod printer;
mod register;
