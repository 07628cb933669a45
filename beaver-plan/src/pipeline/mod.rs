//! mlir-opt's pipeline text, read and written.

pub(crate) mod options;
mod parse;
mod print;

pub(crate) use parse::parse;
pub use parse::strip_outer_module;
pub use print::print_nodes;
pub(crate) use print::print_options;
