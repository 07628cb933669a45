//! The types that a module's functions had before lowering, and how lowering passes each.
//!
//! `log` follows them through the steps, `writes` finds which buffers the code may change, and `types` is the result,
//! against which calls and headers are checked.

pub(crate) mod data;
pub(super) mod element;
pub(super) mod log;
pub(super) mod passing;
pub(super) mod types;
pub(super) mod writes;
