//! Takes a plan and a source to an artifact.
//!
//! `cached` looks up the `key`, and on a miss calls `run`, or through it `output` for `beaver opt`. The plan is
//! flattened into `leaves`, and `steps` gives each its `passes` and runs it as one `step`. Afterwards, `places`
//! points the diagnostics at today's files.

mod admit;
pub(crate) mod cached;
pub(crate) mod inspect;
pub(crate) mod key;
pub(crate) mod leaves;
mod output;
mod passes;
pub(crate) mod places;
pub(crate) mod reproducer;
mod run;
mod step;
mod steps;
