//! Some of a scope's pieces in one context, which one thread takes through the steps.

use super::leaves::Leaf;
use super::places::numbered;
use super::step::{Compile, Instrument};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::error::Error;
use crate::engine::pieces::cut::Piece;
use crate::engine::pieces::stored::{Finished, Remarks, finish};
use crate::lowered::signature::log::SignatureLog;
use crate::native::handles::Loc;
use crate::native::ir::OwnedOp;
use crate::native::stack::native_stack_size;
use crate::observe::events::Event;
use crate::stock::census::{Census, Needs};
use crate::stock::ties::tie;
use beaver_plan::__internal::{Action, Node, ROOT};
use std::cell::{OnceCell, RefCell};
use std::time::{Duration, Instant};

/// Why the pieces cannot go on.
pub(super) enum Stop {
    Failed(Error),
    /// The stock plan that starts at this step of the scope must see the whole module.
    Tied {
        step: usize,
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

pub(super) struct Lane<'l, 'a> {
    compile: Compile<'a>,
    leaves: &'l [Leaf<'l>],
    instrument: Instrument<'l>,
    pieces: Vec<Running<'l, 'a>>,
}

struct Running<'l, 'a> {
    number: usize,
    piece: &'l Piece,
    module: OwnedOp<'a>,
    log: SignatureLog<'a>,
    /// The first step of the scope that it still needs.
    next: usize,
    remarks: Remarks,
    has_shown_places: bool,
    duration: Duration,
}

impl Running<'_, '_> {
    /// Passes over the stages of a stock plan that would have nothing to do.
    fn skip_idle_steps(&mut self, leaves: &[Leaf<'_>]) -> Outcome<()> {
        let (module, census) = (self.module.op(), OnceCell::new());
        let census = || census.get_or_init(|| Census::of(module));
        while let Some(leaf) = leaves.get(self.next) {
            let starts_stock = leaf.stock.is_some()
                && (self.next == 0 || leaves[self.next - 1].stock != leaf.stock);
            if let Some(tie) =
                starts_stock.then(|| tie(module, census(), &self.piece.imported)).flatten()
            {
                return Err((
                    self.number,
                    Stop::Tied { step: self.next, reason: format!("`{}` {tie}", self.piece.name) },
                ));
            }
            if matches!(leaf.needs, Needs::Nothing) || census().meets(leaf.needs) {
                break;
            }
            self.next += 1;
        }
        Ok(())
    }
}

impl<'l, 'a> Lane<'l, 'a> {
    pub(super) fn new(
        compile: Compile<'a>,
        leaves: &'l [Leaf<'l>],
        instrument: Instrument<'l>,
    ) -> Self {
        Self { compile, leaves, instrument, pieces: Vec::new() }
    }

    pub(super) fn add(
        &mut self,
        number: usize,
        piece: &'l Piece,
        module: OwnedOp<'a>,
    ) -> Outcome<()> {
        let (mut log, remarks, duration): (SignatureLog<'_>, _, _) = Default::default();
        log.take_from(module.op());
        let mut running = Running {
            number,
            piece,
            module,
            log,
            next: 0,
            remarks,
            has_shown_places: false,
            duration,
        };
        running.skip_idle_steps(self.leaves)?;
        self.pieces.push(running);
        Ok(())
    }

    /// The first step that any of its pieces needs, or else the number of steps.
    pub(super) fn next(&self) -> usize {
        self.pieces.iter().map(|piece| piece.next).min().unwrap_or(self.leaves.len())
    }

    pub(super) fn run(&mut self, step: usize) -> Outcome<()> {
        let (compile, leaf) = (self.compile, &self.leaves[step]);
        let Some(first) = self.pieces.iter().find(|piece| piece.next == step) else {
            return Ok(());
        };
        let prepared = compile
            .manager(ROOT, leaf, self.instrument)
            .and_then(|manager| Ok((manager, compile.schedule(leaf, &mut Vec::new())?)));
        let (mut manager, schedule) = prepared.map_err(|error| (first.number, error.into()))?;
        // The scope has already reported what loading the schedule says.
        compile.context.take_diagnostics();
        compile.context.handle().take_place_read();
        let is_opaque = Node::all(std::slice::from_ref(leaf.node))
            .iter()
            .any(|node| matches!(node.action, Action::Extern { .. }));
        // A pass may remember the last module that it saw. These two do not, and are slow to set up.
        let is_reusable = Node::all(std::slice::from_ref(leaf.node)).iter().all(|node| {
            matches!(node.action, Action::Pass("canonicalize" | "cse") | Action::Nested { .. })
        });
        let pieces = self.pieces.iter_mut().filter(|piece| piece.next == step);
        for (position, running) in pieces.enumerate() {
            if position > 0 && !is_reusable {
                manager = compile
                    .manager(ROOT, leaf, self.instrument)
                    .map_err(|error| (running.number, error.into()))?;
            }
            let (module, start, idle) =
                (running.module.op(), Instant::now(), RefCell::new(&mut running.remarks.idle));
            let note_idle = |at: Loc<'_>, message: &str| {
                let warning = Diagnostic::new(Severity::Warning, message).at(at);
                idle.borrow_mut()
                    .push(Diagnostic { step: Some(numbered(leaf.path.index)), ..warning });
            };
            running.log.record(module);
            compile.testify(leaf, module);
            let outcome = compile.observed(leaf, module, || {
                compile.step(leaf, &manager, schedule.as_ref(), module, &note_idle)
            });
            compile.collect(leaf, outcome, &mut running.remarks.raised).map_err(|mut error| {
                error.0.message += &format!(", in the piece of `{}`", running.piece.name);
                (running.number, error.into())
            })?;
            running.has_shown_places |= compile.context.handle().take_place_read() || is_opaque;
            running.next += 1;
            running.skip_idle_steps(self.leaves)?;
            running.duration += start.elapsed();
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Outcome<Vec<(usize, Finished)>> {
        let (compile, first) = (self.compile, self.leaves[0].path.index);
        let finish = |running: Running<'_, 'a>| {
            let Running { number, piece, module, mut log, mut remarks, duration, .. } = running;
            let steps = remarks
                .raised
                .iter_mut()
                .chain(&mut remarks.idle)
                .filter_map(|diagnostic| diagnostic.step.as_mut());
            steps.for_each(|step| step.index -= first);
            log.record(module.op());
            let stack = native_stack_size(&compile.executor.limits);
            let mut finished = finish(piece, module.op(), &log, remarks, compile.shelf, stack)
                .map_err(|error| (number, error.into()))?;
            finished.shows_places |= running.has_shown_places;
            compile.report.send(Event::Piece { name: piece.name.clone(), duration });
            compile.dispose(module);
            Ok((number, finished))
        };
        self.pieces.into_iter().map(finish).collect()
    }
}
