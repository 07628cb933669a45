//! Runs a scope's steps on those pieces of the module that the cache lacks, and links all of them.

use super::link::link;
use super::shard::Stop;
use super::split::{Piece, Split};
use super::stored::{StoredPiece, constants_of};
use super::summary::summarise;
use super::workers::Workload;
use crate::artifact::{Contents, PieceReport, attach};
use crate::cache::{Bulk, Request};
use crate::compile::flatten::FlatStep;
use crate::compile::progress::Progress;
use crate::compile::step::{Compile, Instrument};
use crate::compile::warnings::drop_repeated_warnings;
use crate::ffi::OwnedOp;
use crate::observe::Phase;
use crate::support::{Diagnostic, Digest, Error, Hasher, Result, encode};
use beaver_plan::__internal::{Action, Node, PlanParts, Settings};
use beaver_plan::Choices;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

/// A run of steps that see one function at a time.
pub(crate) struct Scope<'s, 'a> {
    pub(crate) compile: Compile<'a>,
    pub(crate) steps: &'s [FlatStep<'s>],
    pub(crate) instrument: Instrument<'s>,
    /// Whether the plan says `separately`. Otherwise it is a stock plan's own way, which it may give up.
    pub(crate) is_explicit: bool,
    pub(crate) is_last: bool,
}

pub(crate) enum Outcome {
    Linked,
    /// Nothing has been done, since these of the steps must see the whole module.
    NeedsWholeModule(Range<usize>),
    /// Nothing has been done, since the module lacks bodies that are needed.
    NeedsBodies,
}

/// Without its locations, the key holds wherever in the source the piece stands.
fn piece_key(steps: Digest, piece: &Piece, with_locations: bool) -> Digest {
    let locations = if with_locations { encode(&piece.locations) } else { Vec::new() };
    Hasher::new("piece").field(steps).field(piece.digest).field(locations).finish()
}

impl<'a> Scope<'_, 'a> {
    pub(crate) fn run(&self, progress: &mut Progress<'a>) -> Result<Outcome> {
        let Self { compile, steps, is_explicit, .. } = *self;
        // The log would have the diagnostics of both attempts.
        if !is_explicit && compile.step_options.logs_diagnostics {
            return Ok(Outcome::NeedsWholeModule(0..steps.len()));
        }
        let is_limited =
            compile.options.actions.as_ref().is_some_and(|actions| actions.limit.is_some());
        let is_reproduced = |error: &Error| {
            error.step().is_some_and(|step| Some(step.index) == compile.options.reproduced_step())
        };
        let (which, reason) = match self.run_in_pieces(progress) {
            Ok(()) => return Ok(Outcome::Linked),
            Err(Stop::NeedsBodies) => return Ok(Outcome::NeedsBodies),
            Err(Stop::NeedsWholeModule { first, reason }) => {
                let stock =
                    steps[first..].iter().take_while(|step| step.stock == steps[first].stock);
                (first..first + stock.count(), reason)
            }
            // Taking a module apart must not change whether it compiles, so the whole has the last word.
            Err(Stop::Failed(error)) if !is_explicit && !is_limited && !is_reproduced(&error) => {
                (0..steps.len(), error.summary())
            }
            Err(Stop::Failed(mut error)) => {
                error.0.diagnostics.splice(..0, std::mem::take(&mut progress.diagnostics));
                return Err(error);
            }
        };
        if progress.is_hollow() {
            return Ok(Outcome::NeedsBodies);
        }
        progress.outline = None;
        compile.context.take_diagnostics();
        progress.output.pieces.whole_module = Some(reason);
        Ok(Outcome::NeedsWholeModule(which))
    }

    fn run_in_pieces(&self, progress: &mut Progress<'a>) -> Result<(), Stop> {
        let Self { compile, steps, instrument, is_explicit, .. } = *self;
        // A schedule is checked here, since it may turn out to run on no piece.
        let mut diagnostics = Vec::new();
        for step in steps.iter().filter(|step| step.own_schedule().is_some()) {
            let outcome = compile.schedule(step, &mut progress.knobs).map(drop);
            compile.collect_diagnostics(step, outcome, &mut diagnostics)?;
        }
        let mut split = compile.report.span(Phase::Parse, "cut the module into pieces", || {
            Split::of(progress.module.op(), &progress.log, progress.outline)
        });
        let key = self.steps_key();
        let mut results = vec![None; split.pieces.len()];
        if let Some(key) = key {
            let look_up = || self.look_up(key, &split.pieces, &mut results);
            compile.report.span(Phase::Lookup, "look up the pieces", look_up);
        }
        let missing = &positions_of_missing(&results);
        if missing.iter().any(|piece| split.pieces[*piece].is_hollow) {
            return Err(Stop::NeedsBodies);
        }
        let workload = Workload { compile, steps, instrument, is_explicit, split: &split, missing };
        let mut fresh = Vec::new();
        for (number, piece) in workload.run(&progress.log)? {
            if let Some(key) = key {
                fresh.push((piece_key(key, &split.pieces[number], piece.shows_locations), number));
            }
            results[number] = Some(piece.bytes.into());
        }

        let mut report = progress.output.pieces.clone();
        report.compiled.extend(missing.iter().map(|piece| split.pieces[*piece].name.clone()));
        report.reused += results.len() - missing.len();
        let module = compile.report.span(Phase::Serialise, "link the pieces", || {
            let mut pieces: Vec<StoredPiece<'_>> = results
                .iter()
                .flatten()
                .map(|bytes| StoredPiece::decode(bytes))
                .collect::<Result<_>>()?;
            diagnostics.extend(gather_diagnostics(&split.pieces, &mut pieces, steps[0].path.index));
            diagnostics.sort_by_key(|diagnostic| diagnostic.step.as_ref().map(|step| step.index));
            diagnostics.splice(..0, progress.diagnostics.iter().cloned());
            let linked = self.link(progress, &split, &pieces, &diagnostics, &report);
            compile.dispose(pieces);
            linked
        })?;
        progress.outline = None;
        if let Some(record) = split.record.take() {
            progress.output.record = Some(record.into());
        }
        compile.dispose(split);
        if let Some(module) = module {
            compile.dispose(std::mem::replace(&mut progress.module, module));
        }
        progress.diagnostics = diagnostics;
        progress.output.pieces = report;
        for (key, number) in fresh {
            progress
                .output
                .entries
                .extend(results[number].take().map(|bytes| (key, Bulk::Joined(bytes))));
        }
        Ok(())
    }

    /// Returns the linked module. If nothing needs that, the artifact is put into `progress` instead.
    fn link(
        &self,
        progress: &mut Progress<'a>,
        split: &Split<'a>,
        pieces: &[StoredPiece<'_>],
        diagnostics: &Vec<Diagnostic>,
        report: &PieceReport,
    ) -> Result<Option<OwnedOp<'a>>> {
        let compile = self.compile;
        let mut linked = link(split, pieces)?;
        // An older version of bytecode may be unable to hold the module, which the compile must report.
        let needs_module = !self.is_last
            || compile.step_options.needs_module
            || compile.options.reproduced_step().is_some()
            || compile.parts.settings.bytecode() != Settings::default().bytecode();
        if !needs_module && let Some((summary, signatures)) = summarise(&mut linked, pieces) {
            let constants: BTreeSet<_> = pieces.iter().flat_map(|piece| &piece.constants).collect();
            let constants = constants.into_iter().copied().collect();
            let contents =
                Contents { signatures, summary: Ok(summary), body: linked.body, constants };
            progress.output.stored = Some(contents.encode(diagnostics, report, Vec::new()));
            return Ok(None);
        }
        let mut log = progress.log.clone();
        let module = linked.body.read(compile.context, &mut log)?;
        attach(module.op(), |digest| compile.cache.fetch(digest))?;
        progress.log = log;
        Ok(Some(module))
    }

    /// Stands for all that decides what becomes of a piece, besides the piece.
    fn steps_key(&self) -> Option<Digest> {
        let compile = self.compile;
        let mut hasher = Hasher::new("steps");
        hasher.field(compile.environment?);
        for step in self.steps {
            let precondition = format!("{:?}", step.precondition);
            let stock = step.stock.map(|stock| stock as u8);
            hasher.field(encode(&(&step.scopes, step.already_open, precondition, stock)));
        }
        let steps = self.steps.iter().map(|step| step.node.clone()).collect();
        let mut parts = PlanParts { steps, ..compile.parts.clone() };
        parts.settings.target = Default::default();
        parts.settings.telemetry.clear();
        let may_apply_any_pass = |node: &&Node| {
            matches!(node.action, Action::Schedule(_) | Action::Pass("transform-interpreter"))
        };
        if Node::all(&parts.steps).iter().any(may_apply_any_pass) {
            // A schedule's locations have the number of its step, and it may apply a pass that any step declares.
            hasher.number(self.steps[0].path.index).field(compile.parts.identity().as_bytes());
        }
        parts.choices = Choices::new();
        let options = (compile.step_options.verify_each, compile.step_options.warn_of_empty_scopes);
        Some(hasher.field(parts.identity().as_bytes()).field(encode(&options)).finish())
    }

    fn look_up(&self, steps: Digest, pieces: &[Piece], found: &mut [Option<Arc<[u8]>>]) {
        let cache = self.compile.cache;
        let is_whole = |constants: Vec<Digest>| constants.iter().all(|digest| cache.hold(*digest));
        for with_locations in [false, true] {
            let missing = positions_of_missing(found);
            let keys =
                missing.iter().map(|piece| piece_key(steps, &pieces[*piece], with_locations));
            for (piece, bytes) in missing.iter().zip(cache.ask(Request::Entries(keys.collect()))) {
                found[*piece] =
                    bytes.map(Bulk::join).filter(|bytes| constants_of(bytes).is_ok_and(is_whole));
            }
        }
    }
}

fn positions_of_missing(results: &[Option<Arc<[u8]>>]) -> Vec<usize> {
    (0..results.len()).filter(|piece| results[*piece].is_none()).collect()
}

/// What the steps said about the pieces, at today's lines. `first` is the number of the scope's first step.
fn gather_diagnostics(
    pieces: &[Piece],
    results: &mut [StoredPiece<'_>],
    first: usize,
) -> Vec<Diagnostic> {
    let mut all = results.first().map(|result| result.diagnostics.idle.clone()).unwrap_or_default();
    all.retain(|idle| results.iter().all(|result| result.diagnostics.idle.contains(idle)));
    for (piece, result) in pieces.iter().zip(results) {
        for mut diagnostic in std::mem::take(&mut result.diagnostics.raised) {
            diagnostic
                .for_each_location(&mut |location| piece.locations.restore_location(location));
            all.push(diagnostic);
        }
    }
    for step in all.iter_mut().filter_map(|diagnostic| diagnostic.step.as_mut()) {
        step.index += first;
    }
    drop_repeated_warnings(&mut all);
    all
}
