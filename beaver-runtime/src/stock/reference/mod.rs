//! The passes that turn the stock lowering into the literal one, which `beaver check` takes as a program's meaning.
//!
//! `apart` keeps any two ops from being rewritten together. `indices`, `sizes`, `values` and `bounds` have the program tell its host
//! when it does something undefined, so that such arguments can be dropped. Where a result is only partly defined, the host
//! chooses: `apart` asks it what uninitialised memory holds, and `rounding` which way an inexact float is off. `host` has
//! the calls.

mod apart;
mod bounds;
pub(super) mod host;
mod indices;
mod rounding;
mod sizes;

mod values;
