//! Layer 3 lets a caller watch a compile.
//!
//! `options` and `actions` say what the caller wants to see. The compile sends `events`, from any thread or from a
//! worker process, and the `recorder` turns them into `tracing` spans, timings and calls of the caller's observers.

pub mod actions;
pub(crate) mod dump;
pub(crate) mod events;
pub(crate) mod manner;
pub(crate) mod options;
pub(crate) mod recorder;
