//! Some of a scope's pieces in one context, which one thread takes through the steps.

use super::split::Piece;
use super::stored::{EncodedPiece, PieceDiagnostics, finish};
use crate::artifact::SignatureLog;
use crate::compile::flatten::FlatStep;
use crate::compile::locations::numbered;
use crate::compile::step::{Compile, Instrument};
use crate::ffi::{Loc, OwnedOp, native_stack_size};
use crate::observe::Event;
use crate::stock::{ModuleSummary, Precondition, cross_function_dependency};
use crate::support::{Diagnostic, Error, Severity};
use beaver_plan::__internal::{Action, ROOT};
use std::cell::{LazyCell, RefCell};
use std::time::{Duration, Instant};

/// Why the pieces cannot go on.
pub(super) enum Stop {
    Failed(Error),
    /// The cache lacks a piece whose body was left out of the source.
    NeedsBodies,
    /// The stock plan whose `first` step is at this position in the scope must see the whole module.
    NeedsWholeModule {
        first: usize,
        reason: String,
    },
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// A failure has the number of its piece, so that the same one is reported however the pieces are shared out.
pub(super) type Outcome<T> = Result<T, (usize, Stop)>;

pub(super) struct Shard<'s, 'a> {
    compile: Compile<'a>,
    steps: &'s [FlatStep<'s>],
    instrument: Instrument<'s>,
    pieces: Vec<Running<'s, 'a>>,
}

struct Running<'s, 'a> {
    number: usize,
    piece: &'s Piece,
    module: OwnedOp<'a>,
    log: SignatureLog<'a>,
    /// The first step of the scope that it still needs.
    next: usize,
    diagnostics: PieceDiagnostics,
    has_shown_locations: bool,
    duration: Duration,
}

impl Running<'_, '_> {
    /// Passes over the stages of a stock plan that would have nothing to do.
    fn skip_idle_steps(&mut self, steps: &[FlatStep<'_>]) -> Outcome<()> {
        let module = self.module.op();
        let summary = LazyCell::new(|| ModuleSummary::of(module));
        while let Some(step) = steps.get(self.next) {
            let starts_stock_plan = step.stock.is_some()
                && (self.next == 0 || steps[self.next - 1].stock != step.stock);
            if starts_stock_plan
                && let Some(dependency) =
                    cross_function_dependency(module, &summary, &self.piece.imported)
            {
                let reason = format!("`{}` {dependency}", self.piece.name);
                return Err((self.number, Stop::NeedsWholeModule { first: self.next, reason }));
            }
            if matches!(step.precondition, Precondition::Always) || summary.meets(step.precondition)
            {
                break;
            }
            self.next += 1;
        }
        Ok(())
    }
}

impl<'s, 'a> Shard<'s, 'a> {
    pub(super) fn new(
        compile: Compile<'a>,
        steps: &'s [FlatStep<'s>],
        instrument: Instrument<'s>,
    ) -> Self {
        Self { compile, steps, instrument, pieces: Vec::new() }
    }

    pub(super) fn add(
        &mut self,
        number: usize,
        piece: &'s Piece,
        module: OwnedOp<'a>,
    ) -> Outcome<()> {
        let mut log = SignatureLog::default();
        log.take_from(module.op());
        let mut running = Running {
            number,
            piece,
            module,
            log,
            next: 0,
            diagnostics: PieceDiagnostics::default(),
            has_shown_locations: false,
            duration: Duration::ZERO,
        };
        running.skip_idle_steps(self.steps)?;
        self.pieces.push(running);
        Ok(())
    }

    /// The first step that any of its pieces needs, or else the number of steps.
    pub(super) fn next(&self) -> usize {
        self.pieces.iter().map(|piece| piece.next).min().unwrap_or(self.steps.len())
    }

    /// Runs the step at `index` on each piece that has come to it.
    pub(super) fn run(&mut self, index: usize) -> Outcome<()> {
        let compile = self.compile;
        let step = &self.steps[index];
        let Some(first) = self.pieces.iter().find(|piece| piece.next == index) else {
            return Ok(());
        };
        let first = first.number;
        let failed = |error: Error| (first, error.into());
        let mut manager = compile.manager(ROOT, step, self.instrument).map_err(failed)?;
        let schedule = compile.schedule(step, &mut Vec::new()).map_err(failed)?;
        // The scope has already reported what loading the schedule says.
        compile.context.take_diagnostics();
        compile.context.handle().take_location_read();
        let is_opaque = step.actions().any(|action| matches!(action, Action::Extern { .. }));
        // A pass may remember the last module that it saw. These two do not, and are slow to set up.
        let is_reusable = step.actions().all(|action| {
            matches!(action, Action::Pass("canonicalize" | "cse") | Action::Nested { .. })
        });
        for running in self.pieces.iter_mut().filter(|piece| piece.next == index) {
            if running.number != first && !is_reusable {
                let fresh = compile.manager(ROOT, step, self.instrument);
                manager = fresh.map_err(|error| (running.number, error.into()))?;
            }
            let module = running.module.op();
            let start = Instant::now();
            let idle = RefCell::new(&mut running.diagnostics.idle);
            let note_idle = |at: Loc<'_>, message: &str| {
                let mut warning = Diagnostic::new(Severity::Warning, message).at(at);
                warning.step = Some(numbered(step.path.index));
                idle.borrow_mut().push(warning);
            };
            running.log.record(module);
            compile.dump_for_reproducer(step, module);
            let outcome = compile.run_step(step, &manager, schedule.as_ref(), module, &note_idle);
            if let Err(mut error) =
                compile.collect_diagnostics(step, outcome, &mut running.diagnostics.raised)
            {
                error.0.message += &format!(", in the piece of `{}`", running.piece.name);
                return Err((running.number, error.into()));
            }
            running.has_shown_locations |=
                compile.context.handle().take_location_read() || is_opaque;
            running.next += 1;
            running.skip_idle_steps(self.steps)?;
            running.duration += start.elapsed();
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Outcome<Vec<(usize, EncodedPiece)>> {
        let compile = self.compile;
        let stack = native_stack_size(&compile.executor.limits);
        let mut finished = Vec::new();
        for running in self.pieces {
            let Running { number, piece, module, mut log, mut diagnostics, duration, .. } = running;
            let all = diagnostics.raised.iter_mut().chain(&mut diagnostics.idle);
            for step in all.filter_map(|diagnostic| diagnostic.step.as_mut()) {
                step.index -= self.steps[0].path.index;
            }
            log.record(module.op());
            let mut encoded = finish(piece, module.op(), &log, diagnostics, compile.cache, stack)
                .map_err(|error| (number, error.into()))?;
            encoded.shows_locations |= running.has_shown_locations;
            compile.report.send(Event::Piece { name: piece.name.clone(), duration });
            compile.dispose(module);
            finished.push((number, encoded));
        }
        Ok(finished)
    }
}
