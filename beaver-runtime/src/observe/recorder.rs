//! Receives a compile's events in the calling process, and passes each to whoever asked for it.

use super::events::{Event, Listener, Phase, Report, Timing};
use super::options::CompileOptions;
use crate::support::Unpoisoned;
use beaver_plan::Identity;
use std::collections::BTreeMap;
use std::sync::Mutex;

/// The caller's end, which turns events into spans, timings and calls of observers.
pub(crate) struct Recorder<'a> {
    identity: Identity,
    /// The plan's labels, which every span and event carries.
    metadata: &'a BTreeMap<String, String>,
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
        identity: Identity,
        metadata: &'a BTreeMap<String, String>,
        listener: Option<&'a Listener>,
        options: Option<&'a CompileOptions>,
    ) -> Self {
        Self { identity, metadata, listener, options, state: Mutex::default() }
    }

    pub(crate) fn report(&self) -> &dyn Report {
        self
    }

    pub(crate) fn take_timings(&self) -> Vec<Timing> {
        std::mem::take(&mut self.state.lock().unpoisoned().timings)
    }

    /// A `tracing` event such as `cache hit`.
    pub(crate) fn note(&self, what: &str, detail: impl std::fmt::Display) {
        let metadata = self.metadata;
        tracing::info!(target: "beaver", plan = %self.identity, ?metadata, %detail, "{what}");
    }

    fn open(&self, phase: Phase, name: &str) -> tracing::Span {
        let metadata = self.metadata;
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
        let state = || self.state.lock().unpoisoned();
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
            Event::Piece { name, .. } => self.note("piece compiled", name),
            Event::Ir(dump) => {
                if let Some(options) = &self.options {
                    options.show_ir(&dump);
                }
            }
            Event::Action(action) => {
                if let Some(options) = &self.options {
                    options.show_action(&action);
                }
            }
        }
    }
}
