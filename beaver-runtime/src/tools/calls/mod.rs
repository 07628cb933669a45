//! Calls a function of any type on arrays, for `beaver run`, the tuner and the checker.
//!
//! Every argument and result is an [`array::Array`]. `call` lays them out as the function wants them, `invent` makes some
//! up, and `compare` holds results against a tolerance.

pub(crate) mod array;
pub(crate) mod call;
pub(crate) mod compare;
pub(crate) mod invent;
