//! Spans and events, which reach `tracing` and the artifact's timings from threads and workers alike.

use super::actions::Action;
use super::dump::IrDump;
use crate::support::StepPath;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

/// A kind of work. Its `tracing` span has the same name in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Phase {
    /// Looking in the cache.
    Lookup,
    /// Parsing and verifying the source.
    Parse,
    /// One step of the plan.
    Step,
    /// Writing the artifact.
    Serialise,
    /// Generating machine code.
    Codegen,
    /// Linking machine code into this process.
    Load,
    /// Writing an output file.
    Emit,
}

/// How long one piece of work took.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Timing {
    /// The kind of work.
    pub phase: Phase,
    /// A step's path, or a few words on other work.
    pub name: String,
    /// Wall-clock time.
    pub duration: Duration,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Event {
    Begin {
        phase: Phase,
        name: String,
        step: Option<StepPath>,
        /// A worker's events may arrive late.
        at: SystemTime,
    },
    /// Ends the latest span that has begun.
    End(Duration),
    /// One of `total` units of machine code is ready.
    Unit {
        name: String,
        thread: usize,
        duration: Duration,
        total: usize,
    },
    /// The steps of a scope have run on one piece, for this long in all.
    Piece {
        name: String,
        duration: Duration,
    },
    Ir(IrDump),
    Action(Action),
}

pub(crate) type Listener = Arc<dyn Fn(&Event) + Send + Sync>;

/// Where the events of one compile go.
pub(crate) trait Report: Sync {
    fn send(&self, event: Event);
}

impl dyn Report + '_ {
    pub(crate) fn span<T>(&self, phase: Phase, name: &str, work: impl FnOnce() -> T) -> T {
        self.timed(
            Event::Begin { phase, name: name.to_owned(), step: None, at: SystemTime::now() },
            work,
        )
    }

    pub(crate) fn step<T>(&self, step: &StepPath, work: impl FnOnce() -> T) -> T {
        self.timed(
            Event::Begin {
                phase: Phase::Step,
                name: step.path.clone(),
                step: Some(step.clone()),
                at: SystemTime::now(),
            },
            work,
        )
    }

    fn timed<T>(&self, begin: Event, work: impl FnOnce() -> T) -> T {
        self.send(begin);
        let start = Instant::now();
        let result = work();
        self.send(Event::End(start.elapsed()));
        result
    }
}

/// For work whose events nobody needs.
impl Report for () {
    fn send(&self, _: Event) {}
}
