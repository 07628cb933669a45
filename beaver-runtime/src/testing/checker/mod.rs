//! Finds the step of a plan that changes what a program computes.
//!
//! `checkpoints` has a plan for the program as it is after each step, each of which ends in the literal lowering. The
//! first that runs is the reference. `program` loads one, and calls its functions in a worker process, where `host`
//! answers the questions that the literal lowering asks. `oracle` says whether a result is one that the reference
//! allows.
//!
//! `settings` is what a user asks for, and `cases` finds arguments. `engine` drives all of this, `blame` narrows a step
//! down to one rewrite, and `shrink` makes the program smaller. `rules` puts the same parts to work on rewrite rules.

mod blame;
mod cases;
mod checkpoints;
mod engine;
pub(crate) mod host;
mod oracle;
mod program;
pub(super) mod report;
pub(super) mod rules;
pub(super) mod settings;
mod shrink;
