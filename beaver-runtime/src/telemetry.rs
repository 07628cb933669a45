//! Spans and events, which reach `tracing` and the artifact's timings from threads and workers alike.

use crate::actions::Action;
use crate::compile::{CompileOptions, IrDump};
use crate::diagnostic::StepPath;
use crate::sections::to_json;
use beaver_plan::__private::contents;
use beaver_plan::{Identity, Plan};
use serde::{Deserialize, Serialize};
use std::io::{PipeWriter, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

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
        self.timed(Event::Begin { phase, name: name.to_owned(), step: None }, work)
    }

    pub(crate) fn step<T>(&self, step: &StepPath, work: impl FnOnce() -> T) -> T {
        self.timed(
            Event::Begin { phase: Phase::Step, name: step.path.clone(), step: Some(step.clone()) },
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

/// A worker's end of its pipe.
pub(crate) struct Pipe(pub(crate) Mutex<PipeWriter>);

#[derive(Clone, Copy)]
pub(crate) enum Frame {
    Event,
    Success,
    Failure,
}

impl Pipe {
    pub(crate) fn write(&self, frame: Frame, bytes: &[u8]) {
        let header = [&[frame as u8][..], &(bytes.len() as u64).to_le_bytes()].concat();
        let mut pipe = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // If the parent is gone, so is this process in a moment.
        let _ = pipe.write_all(&header).and_then(|()| pipe.write_all(bytes));
    }
}

impl Report for Pipe {
    fn send(&self, event: Event) {
        self.write(Frame::Event, &to_json(&event));
    }
}

/// The caller's end, which turns events into spans, timings and calls of observers.
pub(crate) struct Recorder<'a> {
    identity: Identity,
    plan: &'a Plan,
    listener: Option<&'a Listener>,
    options: Option<&'a CompileOptions>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    open: Vec<(tracing::Span, Phase, String)>,
    timings: Vec<Timing>,
}

impl<'a> Recorder<'a> {
    pub(crate) fn new(
        plan: &'a Plan,
        listener: Option<&'a Listener>,
        options: Option<&'a CompileOptions>,
    ) -> Self {
        Self { identity: plan.identity(), plan, listener, options, state: Mutex::default() }
    }

    pub(crate) fn report(&self) -> &dyn Report {
        self
    }

    pub(crate) fn take_timings(&self) -> Vec<Timing> {
        std::mem::take(&mut self.state.lock().unwrap_or_else(PoisonError::into_inner).timings)
    }

    /// A `tracing` event such as `cache hit`.
    pub(crate) fn note(&self, what: &str, detail: impl std::fmt::Display) {
        let metadata = &contents(self.plan).settings.telemetry;
        tracing::info!(target: "beaver", plan = %self.identity, ?metadata, %detail, "{what}");
    }

    fn open(&self, phase: Phase, name: &str) -> tracing::Span {
        let metadata = &contents(self.plan).settings.telemetry;
        macro_rules! spans {
            ($($phase:ident => $span:literal),*) => {
                match phase {
                    $(Phase::$phase => tracing::info_span!(target: "beaver", $span, plan = %self.identity, ?metadata, name),)*
                }
            };
        }
        spans!(Lookup => "lookup", Parse => "parse", Step => "step", Serialise => "serialise", Codegen => "codegen", Load => "load", Emit => "emit")
    }
}

impl Report for Recorder<'_> {
    fn send(&self, event: Event) {
        if let Some(listener) = self.listener {
            listener(&event);
        }
        let state = || self.state.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            Event::Begin { phase, name, .. } => {
                let span = self.open(phase, &name);
                span.with_subscriber(|(id, subscriber)| subscriber.enter(id));
                state().open.push((span, phase, name));
            }
            Event::End(duration) => {
                let mut state = state();
                if let Some((span, phase, name)) = state.open.pop() {
                    span.with_subscriber(|(id, subscriber)| subscriber.exit(id));
                    state.timings.push(Timing { phase, name, duration });
                }
            }
            Event::Unit { name, .. } => self.note("function compiled", name),
            Event::Ir(dump) => self.options.iter().for_each(|options| options.show_ir(&dump)),
            Event::Action(action) => {
                self.options.iter().for_each(|options| options.show_action(&action))
            }
        }
    }
}
