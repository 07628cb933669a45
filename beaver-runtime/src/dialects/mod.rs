//! What Beaver knows about MLIR's own dialects.
//!
//! `load` brings them into a context by name. `func` and `slices` read the ops that several other folders ask about.
//! `guards` keeps the dialects' unsound patterns and folds from changing a result.

mod func;
pub(crate) mod guards;
pub(crate) mod load;
mod slices;

pub(crate) use func::{Functions, Side, WRITABLE, bodies, functions, retype};
pub(crate) use guards::Guards;
pub(crate) use load::load_dialects;
pub(crate) use slices::{Extent, SLICING, Slice};
