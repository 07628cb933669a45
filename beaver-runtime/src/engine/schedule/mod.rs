//! Runs one Transform schedule. `load` parses and links it, `choices` pins its knobs, `precheck` refuses what would
//! crash the interpreter, and `apply` runs it on the payload.

mod apply;
pub(crate) mod choices;
pub(crate) mod file;
pub(crate) mod load;
pub(crate) mod own_passes;
mod precheck;
mod print;
