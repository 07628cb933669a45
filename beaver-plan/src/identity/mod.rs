//! A plan's contents, and the declaration whose SHA-256 is its identity.
//!
//! `writer` alone knows the declaration's layout. `json` feeds it from `PlanParts` at run time, and a block feeds
//! it from constant data at compile time.

pub(crate) mod json;
pub(crate) mod parts;
pub(crate) mod writer;
