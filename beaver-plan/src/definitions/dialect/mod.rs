//! The dialects that a plan brings with it, in IRDL or from `defdialect!`.
//!
//! `model` is what that macro declares. `syntax` reads an op's `#[syntax]` and `syntax_rules` checks
//! it, for the macro and for the runtime alike, and `reference` prints a dialect as Markdown. `irdl`
//! finds the mistakes in IRDL text that need no MLIR to see.

pub(crate) mod irdl;
pub(crate) mod model;
pub(crate) mod reference;
pub(crate) mod syntax;
pub(crate) mod syntax_rules;
pub(crate) mod value;
