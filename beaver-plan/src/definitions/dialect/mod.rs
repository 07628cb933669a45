//! The dialects that a plan brings with it, in IRDL or from `defdialect!`.
//!
//! `model` is what that macro declares, and `inference` says which of an op's types follow from others, and `shape` which interfaces it can have. `syntax` reads a
//! format into `elements`, with `spacing` where it is ODS's, and `syntax_rules` checks it, for the macro and for the
//! runtime alike. `reference` prints a dialect as Markdown. `irdl` and `type_text` find the mistakes in IRDL and in
//! quoted types that need no MLIR to see.

pub(crate) mod elements;
pub(crate) mod inference;
pub(crate) mod irdl;
pub(crate) mod model;
pub(crate) mod reference;
pub(crate) mod shape;
mod spacing;
pub(crate) mod syntax;
pub(crate) mod syntax_rules;
mod traits;
pub(crate) mod type_text;
pub(crate) mod value;
pub(crate) mod words;
