//! The public `Plan`. `plan` has its builder functions, `file` saves and loads it, `migrate` brings an
//! older one up to date, and `tree` draws and compares plans.

pub(crate) mod file;
mod migrate;
pub(crate) mod plan;
pub(crate) mod tree;
