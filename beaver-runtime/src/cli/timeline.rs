//! Collects spans for `--timing` and `--trace`, and shows them as progress.

use super::console::Console;
use crate::observe::{Event, Listener, Phase};
use crate::support::Unpoisoned;
use serde_json::json;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::ThreadId;
use std::time::{Duration, SystemTime};

struct Span {
    phase: Phase,
    name: String,
    start: Duration,
    duration: Duration,
    /// 0 is the main thread, and code generators count from 1.
    track: usize,
}

#[derive(Default)]
struct State {
    open: Vec<(ThreadId, Span)>,
    closed: Vec<Span>,
    units: usize,
    pieces: Vec<(Duration, String)>,
}

#[derive(Clone)]
pub(super) struct Timeline {
    start: SystemTime,
    state: Arc<Mutex<State>>,
}

impl Timeline {
    pub(super) fn new() -> Self {
        Self { start: SystemTime::now(), state: Arc::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unpoisoned()
    }

    /// Without a console, it shows no progress.
    pub(super) fn listener(&self, console: Option<Console>) -> Listener {
        let timeline = self.clone();
        Arc::new(move |event| {
            let mut state = timeline.state();
            let now = timeline.start.elapsed().unwrap_or_default();
            let thread = std::thread::current().id();
            match event {
                Event::Begin { phase, name, at, .. } => {
                    if matches!(phase, Phase::Parse | Phase::Step | Phase::Codegen)
                        && let Some(console) = &console
                    {
                        console.progress(|| name.clone());
                    }
                    let name = name.clone();
                    let span = Span {
                        phase: *phase,
                        name,
                        start: at.duration_since(timeline.start).unwrap_or_default(),
                        duration: Duration::ZERO,
                        track: 0,
                    };
                    state.open.push((thread, span));
                }
                Event::End(duration) => {
                    if let Some(position) =
                        state.open.iter().rposition(|(owner, _)| *owner == thread)
                    {
                        let (_, span) = state.open.remove(position);
                        state.closed.push(Span { duration: *duration, ..span });
                    }
                }
                Event::Unit { name, thread, duration, total } => {
                    state.units += 1;
                    if let Some(console) = &console {
                        console
                            .progress(|| format!("generated {} of {total}: {name}", state.units));
                    }
                    let track = thread + 1;
                    let free_from = state
                        .closed
                        .iter()
                        .rfind(|span| span.track == track)
                        .map_or(Duration::ZERO, |span| span.start + span.duration);
                    let start = now.saturating_sub(*duration).max(free_from);
                    let name = name.clone();
                    let duration = now.saturating_sub(start);
                    state.closed.push(Span { phase: Phase::Codegen, name, start, duration, track });
                }
                Event::Piece { name, duration } => state.pieces.push((*duration, name.clone())),
                Event::Ir(_) | Event::Action(_) => {}
            }
        })
    }

    pub(super) fn table(&self) -> String {
        let total = self.start.elapsed().unwrap_or_default();
        let row = |duration: Duration, name: &str| {
            format!(
                "{:>10.2} ms {:>5.1}%  {name}",
                duration.as_secs_f64() * 1e3,
                100.0 * duration.div_duration_f64(total)
            )
        };
        let mut pieces = self.state().pieces.clone();
        pieces.sort_by(|first, second| second.cmp(first));
        let slowest = pieces
            .iter()
            .take(10)
            .map(|(duration, name)| row(*duration, &format!("the steps on the piece of `{name}`")));
        let rows: Vec<_> = self
            .state()
            .closed
            .iter()
            .filter(|span| span.track == 0)
            .map(|span| row(span.duration, &span.name))
            .chain(slowest)
            .chain([row(total, "total")])
            .collect();
        rows.join("\n")
    }

    /// In Chrome's trace event format.
    pub(super) fn trace(&self) -> String {
        let event = |span: &Span| json!({ "ph": "X", "name": span.name, "cat": span.phase, "ts": span.start.as_micros(), "dur": span.duration.as_micros(), "pid": 1, "tid": span.track });
        json!({ "traceEvents": self.state().closed.iter().map(event).collect::<Vec<_>>(), "displayTimeUnit": "ms" }).to_string() + "\n"
    }
}
