//! Calls a function of any type on arrays, for `beaver run`, the tuner and the checker.
//!
//! Every argument and result is an [`array::Array`]. `call` lays them out as the function wants them, `invent` makes some
//! up, and `compare` holds results against a tolerance.

pub(super) mod array;
pub(super) mod call;
pub(super) mod compare;
pub(super) mod invent;
