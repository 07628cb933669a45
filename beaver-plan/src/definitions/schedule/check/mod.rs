//! Checks a Rust schedule against the table: arguments, results, and handles used after consumption.
//!
//! `checker` walks the tree. `arguments` checks a call that the table describes in full, and `special` the few with
//! rules of their own. `report` holds the mistakes, by node, for the macro to put on the user's tokens.

pub(super) mod arguments;
pub(crate) mod checker;
pub(crate) mod report;
mod special;
