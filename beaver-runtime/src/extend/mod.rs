//! Layer 5 is where Rust code meets IR: users' passes and Transform ops, and Beaver's own passes.
//!
//! `ir` is the safe builder that they are given. `context` sets up a fresh MLIR context with what a plan declares,
//! and `registry` lets MLIR find Rust passes by name. `failure` carries their errors and panics back out.
//! `declared` is the behaviour of the dialects that `defdialect!` declares. `parse` reads a module, with its large
//! `literals`. `guards` keeps MLIR's rewrites from changing results, and `slices` reads the ops that it and
//! `lowering` both ask about.

pub(crate) mod context;
pub(crate) mod declared;
pub(crate) mod dialects;
pub(crate) mod failure;
pub(crate) mod guards;
pub mod ir;
mod literals;
pub(crate) mod lowering;
pub(crate) mod parse;
pub(crate) mod pass;
pub(crate) mod registry;
pub(crate) mod slices;
pub mod transform;
