//! What Beaver knows about MLIR's own dialects.
//!
//! `types` has the views of their types. `func` and `slices` read the ops that several other folders ask about.
//! `guards` keeps the dialects' unsound patterns and folds from changing a result.

mod func;
pub(crate) mod guards;
mod slices;
pub(crate) mod types;

pub(crate) use func::{Functions, Side, WRITABLE, bodies, functions, retype};
pub(crate) use guards::Guards;
pub(crate) use slices::{Extent, SLICING, Slice};

pub use types::{asynchronous as r#async, llvm};
