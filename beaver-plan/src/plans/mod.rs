//! Layer 7 is the public `Plan`. `plan` has its builder functions, `file` saves and loads it, and `tree` draws and
//! compares plans.

pub(crate) mod file;
pub(crate) mod plan;
pub(crate) mod tree;
