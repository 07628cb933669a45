//! Layer 4 has what a compile runs on.
//!
//! `source` loads the input, with its `booleans`, and `screen` refuses what MLIR must not see. The `executor` runs native
//! work on a deep stack, in this process or in one of `workers`. The `cache` keeps bytes by key, and does not know what
//! they mean. A running compile reaches it through the `shelf`.

mod booleans;
pub mod cache;
pub(crate) mod executor;
pub(crate) mod hex_literals;
pub(crate) mod screen;
pub(crate) mod shelf;
pub(crate) mod source;
pub(crate) mod workers;
