//! Verifies, parses, prints and folds the ops of declared dialects, by reading their definitions.
//!
//! `load` brings a dialect into a context, and `hooks` answers MLIR's calls, with the user's callbacks where there
//! are any. What generated code calls is in `ir::views` and `ir::declared`.

mod constants;
pub(crate) mod groups;
pub(crate) mod hooks;
pub(crate) mod load;
pub(crate) mod lowering;
mod parse_item;
mod parse_op;
mod print_item;
mod print_op;
pub(crate) mod structure;
