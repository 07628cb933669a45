//! Passes written in Rust, and the drivers that they can call.
//!
//! `rust_pass` has the context that a pass is given, and holds its code for a plan. `pattern` runs rewrites on MLIR's
//! greedy driver, and `conversion` on its driver of dialect conversion. The public types of that are re-exported from `ir`.
//! `pipeline` runs other passes inside one, and `rules` the rules of `defrules!`.

pub(crate) mod conversion;
mod names;
pub(crate) mod pattern;
mod pipeline;
pub(crate) mod rules;
pub(crate) mod rust_pass;

pub(crate) use conversion::lowering::Lowering;
pub(crate) use conversion::rules::Conversion;
pub(crate) use rust_pass::{
    HookCode, PassBody, PassCode, PassContext, address_of_unregistered, instantiate,
};
