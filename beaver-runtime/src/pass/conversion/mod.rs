//! Replaces ops and changes types, on MLIR's driver of dialect conversion.
//!
//! While it runs, a cast stands between a new value and each op that still expects the old type. Once both sides are
//! converted, the casts undo each other. `rules` is what a user declares, `types` applies the type rules, `lowering` is
//! what a pattern is given, `structural` converts functions, calls and control flow, and `driver` runs it all.

pub(super) mod driver;
pub(crate) mod lowering;
pub(crate) mod rules;
mod structural;
mod types;
