//! The public `Runtime`, which owns the cache and the executor.
//!
//! It hands the folders below only the parts that they need, and never itself. `builder` sets it up, `compile` has its
//! ways into the compiler, and `front_end` gives out contexts. The folders above add their own methods to it.

pub(crate) mod builder;
mod compile;
mod front_end;
pub(crate) mod state;

pub(crate) use builder::RuntimeBuilder;
pub(crate) use state::Runtime;
