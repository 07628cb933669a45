//! Runs the dialects that `defdialect!` declares, by interpreting their definitions.
//!
//! `load` brings a dialect into a context, and `hooks` answers MLIR's calls to verify, fold, parse and print, with the
//! user's callbacks where there are any. The code that the macro generates only calls `make`, to build ops, and
//! `views`, to read them. The builder checks ops against their definitions too, so that check is in
//! `ir::op_definition`.

mod constants;
pub(crate) mod folded;
pub(crate) mod hooks;
pub(crate) mod load;
pub(crate) mod lowering;
pub(crate) mod make;
mod parse_item;
mod parse_op;
mod print_item;
mod print_op;
pub(crate) mod views;
