//! Takes a plan and a source to an artifact.
//!
//! `cached` looks up the `key`, and on a miss calls `run`, or through it `output` for `beaver opt`. The plan is
//! flattened into `leaves`, and `steps` gives each its `passes` and runs it as one `step`. The steps of a separate
//! `scope` run in `lanes`, each of which is a `lane` with some of the pieces. Afterwards, `places`
//! points the diagnostics at today's files.

mod admit;
pub(crate) mod cached;
pub(crate) mod inspect;
pub(crate) mod key;
mod lane;
mod lanes;
pub(crate) mod leaves;
mod output;
mod passes;
pub(crate) mod places;
pub(crate) mod reproducer;
mod run;
mod scope;
mod step;
mod steps;
