//! Runs one Transform schedule. `load` parses and links it, `choices` pins its knobs, `precheck` refuses what would
//! crash the interpreter, and `apply` runs it on the payload.
//!
//! A schedule's locations have numbers in place of its `file`, so that no path reaches the cache.

mod apply;
pub(crate) mod choices;
pub(super) mod file;
pub(super) mod load;
pub(super) mod own_passes;
mod precheck;
mod print;
