//! Runs a scope's steps on those pieces of the module that the cache lacks, and links all of them.

use super::lane::Stop;
use super::leaves::{Leaf, Separate};
use super::step::{Compile, Instrument};
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::digest::{Digest, Hasher};
use crate::base::error::{Error, Result};
use crate::base::wire::{decode, encode};
use crate::engine::pieces::cut::{Cut, Piece};
use crate::engine::pieces::link::link;
use crate::engine::pieces::stored::Stored;
use crate::engine::pieces::summary::summarise;
use crate::lowered::artifact::{Contents, PieceReport};
use crate::lowered::constants::attach;
use crate::lowered::signature::log::SignatureLog;
use crate::native::ir::OwnedOp;
use crate::observe::events::Phase;
use crate::observe::options::Wanted;
use crate::services::shelf::Request;
use beaver_plan::__internal::{Action, Node, PlanParts, Settings};
use beaver_plan::Choices;
use serde_bytes::ByteBuf;
use std::collections::BTreeSet;
use std::ops::Range;

/// What a compile has so far.
pub(super) struct Progress<'c> {
    pub(super) module: OwnedOp<'c>,
    pub(super) log: SignatureLog<'c>,
    pub(super) diagnostics: Vec<Diagnostic>,
    pub(super) knobs: Vec<String>,
    pub(super) pieces: PieceReport,
    /// The pieces that the cache should get, if the compile succeeds.
    pub(super) entries: Vec<(Digest, ByteBuf)>,
    /// The artifact, if the last steps have made it from pieces. `module` is then out of date.
    pub(super) artifact: Option<Vec<u8>>,
}

impl<'c> Progress<'c> {
    pub(super) fn new(module: OwnedOp<'c>) -> Self {
        let (log, diagnostics, knobs, pieces, entries, artifact) = Default::default();
        Self { module, log, diagnostics, knobs, pieces, entries, artifact }
    }
}

pub(super) enum Outcome {
    Linked,
    /// Nothing has been done, since these of the steps must see the whole module.
    Whole(Range<usize>),
}

/// The key of a piece that may stand at any line, and that of one which is valid only where it is.
fn keys(steps: Digest, piece: &Piece) -> impl Fn(bool) -> Digest {
    move |is_placed| {
        let places = if is_placed { encode(&piece.places) } else { Vec::new() };
        Hasher::new("piece").field(steps).field(piece.digest).field(places).finish()
    }
}

impl<'a> Compile<'a> {
    pub(super) fn run_scope(
        &self,
        progress: &mut Progress<'a>,
        leaves: &[Leaf<'_>],
        scope: Separate,
        is_last: bool,
        instrument: Instrument<'_>,
    ) -> Result<Outcome> {
        let everything = Outcome::Whole(0..leaves.len());
        // A test's expectations would see the diagnostics of both attempts.
        if !scope.is_asked_for
            && self.options.manner().is_some_and(|manner| manner.expects_diagnostics)
        {
            return Ok(everything);
        }
        let is_limited =
            self.options.actions.as_ref().is_some_and(|actions| actions.limit.is_some());
        let is_reproduced = |error: &Error| {
            error.step().is_some_and(|step| Some(step.index) == self.options.reproduced_step())
        };
        let (outcome, reason) = match self.try_scope(progress, leaves, scope, is_last, instrument) {
            Ok(()) => return Ok(Outcome::Linked),
            Err(Stop::Tied { step, reason }) => {
                let stock = leaves[step..]
                    .iter()
                    .take_while(|leaf| leaf.stock == leaves[step].stock)
                    .count();
                (Outcome::Whole(step..step + stock), reason)
            }
            // Taking a module apart must not change whether it compiles, so the whole has the last word.
            Err(Stop::Failed(error))
                if !scope.is_asked_for && !is_limited && !is_reproduced(&error) =>
            {
                (everything, error.summary())
            }
            Err(Stop::Failed(mut error)) => {
                error.0.diagnostics.splice(..0, std::mem::take(&mut progress.diagnostics));
                return Err(error);
            }
        };
        self.context.take_diagnostics();
        progress.pieces.whole_module = Some(reason);
        Ok(outcome)
    }

    fn try_scope(
        &self,
        progress: &mut Progress<'a>,
        leaves: &[Leaf<'_>],
        scope: Separate,
        is_last: bool,
        instrument: Instrument<'_>,
    ) -> Result<(), Stop> {
        // A schedule is checked here, since it may turn out to run on no piece.
        let mut diagnostics = Vec::new();
        for leaf in leaves.iter().filter(|leaf| leaf.own_schedule().is_some()) {
            self.collect(
                leaf,
                self.schedule(leaf, &mut progress.knobs).map(drop),
                &mut diagnostics,
            )?;
        }
        let cut = self.report.span(Phase::Parse, "cut the module into pieces", || {
            Cut::of(progress.module.op(), &progress.log)
        });
        let (steps, count) = (self.steps_key(leaves), cut.pieces.len());
        let mut results = match steps {
            Some(steps) => self
                .report
                .span(Phase::Lookup, "look up the pieces", || self.look_up(steps, &cut.pieces)),
            None => vec![None; count],
        };
        let missing: Vec<_> = (0..count).filter(|piece| results[*piece].is_none()).collect();
        let mut fresh = Vec::new();
        for (piece, finished) in
            self.run_lanes(&cut, &missing, &progress.log, leaves, scope, instrument)?
        {
            fresh.extend(
                steps.map(|steps| (keys(steps, &cut.pieces[piece])(finished.shows_places), piece)),
            );
            results[piece] = Some(finished.bytes.into());
        }

        let mut report = progress.pieces.clone();
        report.compiled.extend(missing.iter().map(|piece| cut.pieces[*piece].name.clone()));
        report.reused += count - missing.len();
        let module = self.report.span(Phase::Serialise, "link the pieces", || {
            let mut pieces: Vec<Stored<'_>> =
                results.iter().flatten().map(|bytes| decode(bytes)).collect::<Result<_>>()?;
            diagnostics.extend(gather_remarks(&cut.pieces, &mut pieces, leaves[0].path.index));
            diagnostics.sort_by_key(|diagnostic| diagnostic.step.as_ref().map(|step| step.index));
            diagnostics.splice(..0, progress.diagnostics.iter().cloned());
            let mut linked = link(&cut, &pieces)?;
            let ends_in_artifact = is_last && matches!(self.options.wanted, Wanted::Artifact);
            // An older version of bytecode may be unable to hold the module, which the compile must report.
            let may_stay_apart = ends_in_artifact
                && self.parts.settings.bytecode() == Settings::default().bytecode();
            if let Some((outline, signatures)) =
                may_stay_apart.then(|| summarise(&mut linked, &pieces)).flatten()
            {
                let constants: BTreeSet<_> =
                    pieces.iter().flat_map(|piece| piece.constants.iter().copied()).collect();
                let contents = Contents {
                    signatures,
                    outline: Ok(outline),
                    body: linked.body,
                    constants: constants.into_iter().collect(),
                };
                progress.artifact = Some(contents.encode(&diagnostics, &report, &[]));
                return Ok(None);
            }
            let mut log = progress.log.clone();
            let module = linked.body.read(self.context, &mut log)?;
            attach(module.op(), |digest| self.shelf.fetch(digest).map(ByteBuf::into_vec))?;
            progress.log = log;
            Ok::<_, Error>(Some(module))
        })?;
        drop(cut);
        module
            .into_iter()
            .for_each(|module| self.dispose(std::mem::replace(&mut progress.module, module)));
        (progress.diagnostics, progress.pieces) = (diagnostics, report);
        progress.entries.extend(
            fresh.into_iter().filter_map(|(key, piece)| Some((key, results[piece].take()?))),
        );
        Ok(())
    }

    /// Stands for all that decides what becomes of a piece, besides the piece.
    fn steps_key(&self, leaves: &[Leaf<'_>]) -> Option<Digest> {
        let mut hasher = Hasher::new("steps");
        hasher.field(self.surroundings?);
        for leaf in leaves {
            let stock = leaf.stock.map(|stock| stock as u8);
            hasher.field(encode(&(
                &leaf.scopes,
                leaf.already_open,
                format!("{:?}", leaf.needs),
                stock,
            )));
        }
        let steps = leaves.iter().map(|leaf| leaf.node.clone()).collect();
        let mut parts = PlanParts { steps, ..self.parts.clone() };
        parts.settings.target = Default::default();
        parts.settings.telemetry.clear();
        let is_open_ended = |node: &&Node| {
            matches!(node.action, Action::Schedule(_) | Action::Pass("transform-interpreter"))
        };
        if Node::all(&parts.steps).iter().any(is_open_ended) {
            // A schedule's locations have the number of its step, and it may apply a pass that any step declares.
            hasher.number(leaves[0].path.index).field(self.parts.identity().as_bytes());
        }
        parts.choices = Choices::new();
        let manner =
            self.options.manner().map(|manner| (manner.trusts_passes, manner.allows_idle_scopes));
        Some(
            hasher
                .field(parts.identity().as_bytes())
                .field(encode(&manner.unwrap_or_default()))
                .finish(),
        )
    }

    fn look_up(&self, steps: Digest, pieces: &[Piece]) -> Vec<Option<ByteBuf>> {
        let mut found = vec![None; pieces.len()];
        for is_placed in [false, true] {
            let missing: Vec<_> =
                (0..pieces.len()).filter(|piece| found[*piece].is_none()).collect();
            let keys =
                missing.iter().map(|piece| keys(steps, &pieces[*piece])(is_placed)).collect();
            for (piece, bytes) in missing.into_iter().zip(self.shelf.ask(Request::Entries(keys))) {
                let is_whole = |stored: Stored<'_>| {
                    stored.constants.iter().all(|digest| self.shelf.hold(*digest))
                };
                found[piece] = bytes.filter(|bytes: &ByteBuf| decode(bytes).is_ok_and(is_whole));
            }
        }
        found
    }
}

/// What the steps said about the pieces, at today's lines. `first` is the number of the scope's first step.
fn gather_remarks(pieces: &[Piece], results: &mut [Stored<'_>], first: usize) -> Vec<Diagnostic> {
    let mut all = results.first().map(|result| result.remarks.idle.clone()).unwrap_or_default();
    all.retain(|idle| results.iter().all(|result| result.remarks.idle.contains(idle)));
    for (piece, result) in pieces.iter().zip(results) {
        for mut diagnostic in std::mem::take(&mut result.remarks.raised) {
            diagnostic.for_each_location(&mut |location| piece.places.restore_location(location));
            all.push(diagnostic);
        }
    }
    all.iter_mut()
        .filter_map(|diagnostic| diagnostic.step.as_mut())
        .for_each(|step| step.index += first);
    let mut seen = BTreeSet::new();
    all.retain(|diagnostic| {
        diagnostic.severity != Severity::Warning || seen.insert(encode(diagnostic))
    });
    all
}
