//! Runs steps on one function at a time, so that an edit recompiles only what it changed.
//!
//! `scope` drives this. It has the module `split` into pieces, each a function with declarations of what it names, and
//! keyed by its fingerprint. Those that the cache lacks are shared out among `workers`, each with a `shard`. After
//! the steps, a piece is `stored` with a list of its `symbols`. From those lists alone, `link` works out the module,
//! and `summary` what code generation needs. What is `known` from the last compile need not even be parsed.

mod known;
mod link;
mod scope;
mod shard;
mod split;
mod stored;
mod summary;
mod symbols;
mod workers;

pub(super) use known::{Outline, may_have_outline};
pub(super) use scope::{Outcome, Scope};
