//! Takes a plan and a source to an artifact.
//!
//! `cached` is the way in. It looks up the `key`, and on a miss sets up a `job` in a fresh `context` and hands it to a
//! `driver`. That parses the source and runs the plan's steps, which `flatten` has made a list. `steps` goes through
//! the list, and `step` runs one, as `passes` or as a `schedule`. Steps that see one function at a time go to
//! `incremental`. Afterwards, `locations` points the diagnostics at today's files.

mod allowed_passes;
mod cached;
mod context;
mod driver;
mod flatten;
mod incremental;
mod inspect;
mod job;
mod key;
mod locations;
mod passes;
mod progress;
mod registry;
mod reopen;
pub(crate) mod reproducer;
pub(crate) mod schedule;
mod snapshot;
mod step;
mod steps;
mod to_artifact;
mod warnings;

pub(crate) use cached::CachedCompile;
pub(crate) use context::context_for;
pub(crate) use driver::Driver;
pub(crate) use flatten::{FlatStep, flatten_steps};
pub(crate) use inspect::inspect_schedule;
pub(crate) use job::StepOptions;
pub(crate) use key::named_paths;
pub(crate) use locations::resolve_error;
pub(crate) use progress::{CompileOutput, Progress};
pub(crate) use registry::prepare_mlir;
pub(crate) use reproducer::Reproducer;
pub(crate) use schedule::choices::{Point, Tunable};
pub(crate) use step::Compile;
pub(crate) use to_artifact::ToArtifact;
