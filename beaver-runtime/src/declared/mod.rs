//! Runs the dialects that `defdialect!` declares, by interpreting their definitions.
//!
//! `load` brings a dialect into a context, with `defaults`. `hooks` answers MLIR's calls to verify, fold, parse and
//! print, with the user's `callbacks` where there are any, and `symbols` checks what an op refers to. `interfaces` answers MLIR's interfaces.
//! `format` follows a
//! format, and `text` is what a parser or a printer in Rust is given. The code that the macro generates only calls
//! `make`, to build ops, and `views`, to read them. The builder checks ops against their definitions too, so that check
//! is in `ir::op_definition`.

pub(crate) mod callbacks;
mod constants;
mod defaults;
pub(crate) mod folded;
mod format;
mod hooks;
mod interfaces;
pub(crate) mod load;
pub(crate) mod lowering;
pub(crate) mod make;
mod symbols;
pub(crate) mod text;
pub(crate) mod views;
