//! Checks a Rust schedule against the table: arguments, results, and handles used after consumption.

pub(super) mod arguments;
pub(crate) mod checker;
pub(crate) mod report;
mod special;
