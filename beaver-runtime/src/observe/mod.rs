//! Lets a caller watch a compile.
//!
//! `options` and `actions` say what the caller wants to see. The compile sends `events`, from any thread or from a
//! worker process, and the `recorder` turns them into `tracing` spans, timings and calls of the caller's observers.

pub mod actions;
pub(crate) mod dump;
pub(crate) mod events;
pub(crate) mod options;
mod recorder;

pub(crate) use actions::{Action, Actions};
pub(crate) use dump::IrDump;
pub(crate) use events::{Event, Listener, Phase, Report, Timing};
pub(crate) use options::{CompileOptions, PrintAfter};
pub(crate) use recorder::Recorder;
