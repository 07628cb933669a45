//! Runs all the steps of a compile in order, with what comes just before and after them.

use super::leaves::{Leaf, Stock};
use super::scope::{Outcome, Progress};
use super::step::{Compile, Instrument};
use crate::base::digest::Digest;
use crate::base::error::{Error, ErrorKind, Result};
use crate::engine::schedule::choices::check_all_chosen_exist;
use crate::lowered::artifact::{Contents, PieceReport};
use crate::lowered::body::Body;
use crate::lowered::signature::types::Signatures;
use crate::lowered::target::Resolved;
use crate::native::handles::Op;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::services::source::Input;
use crate::stock::census::{Census, Needs};

/// What is left of a compile once its context is gone.
#[derive(Serialize, Deserialize)]
pub(super) struct Made {
    /// The artifact's encoded sections.
    #[serde(with = "serde_bytes")]
    pub(super) stored: Vec<u8>,
    pub(super) pieces: PieceReport,
    /// The pieces that are new.
    pub(super) entries: Vec<(Digest, ByteBuf)>,
}

impl<'a> Compile<'a> {
    pub(super) fn verify_source(&self, module: Op<'_>, input: &Input<'_>) -> Result<()> {
        if module.verify() {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Verify, format!("`{}` is not valid IR", input.name))
            .with_diagnostics(self.context.take_diagnostics()))
    }

    /// Stops early at the step that a reproducer is wanted for.
    pub(super) fn run_steps(
        &self,
        progress: &mut Progress<'a>,
        leaves: &[Leaf<'_>],
        instrument: Instrument<'_>,
    ) -> Result<()> {
        Resolved::new(&self.parts.settings.target)?
            .attach(&self.parts.steps, progress.module.op())?;
        progress.diagnostics = self.context.take_diagnostics();
        // As mlir-opt does, load what any pass needs before the first runs: it changes what canonicalises.
        // A stage that may be skipped waits, since most programs never need its dialects.
        let root = progress.module.op().name();
        let prepare = |leaf: &Leaf<'_>| self.manager(&root, leaf, instrument);
        let mut managers: Vec<_> = leaves
            .iter()
            .map(|leaf| matches!(leaf.needs, Needs::Nothing).then(|| prepare(leaf)).transpose())
            .collect::<Result<_>>()?;

        let mut scopes: Vec<_> = leaves.iter().map(|leaf| leaf.separate).collect();
        let (mut census, mut next) = (None, 0);
        while let Some(leaf) = leaves.get(next) {
            if let Some(scope) = scopes[next] {
                let end =
                    next + scopes[next..].iter().take_while(|other| **other == Some(scope)).count();
                match self.run_scope(
                    progress,
                    &leaves[next..end],
                    scope,
                    end == leaves.len(),
                    instrument,
                )? {
                    Outcome::Linked => (census, next) = (None, end),
                    Outcome::Whole(steps) => scopes[next..][steps].fill(None),
                }
                continue;
            }
            let (module, manager) = (progress.module.op(), managers[next].take());
            next += 1;
            if self.testify(leaf, module) {
                return Ok(());
            }
            let manager = match manager {
                Some(manager) => manager,
                None if census.get_or_insert_with(|| Census::of(module)).meets(leaf.needs) => {
                    prepare(leaf)?
                }
                None => continue,
            };
            census = None;
            progress.log.record(module);
            let step = || {
                let schedule = self.schedule(leaf, &mut progress.knobs)?;
                self.observed(leaf, module, || {
                    self.step(leaf, &manager, schedule.as_ref(), module, &|at, message| {
                        at.warn(message)
                    })
                })
            };
            let outcome = self.report.step(&leaf.path, step);
            self.collect(leaf, outcome, &mut progress.diagnostics)?;
        }
        // The reference of a plan lacks its later schedules.
        if leaves.last().is_some_and(|leaf| leaf.stock == Some(Stock::Reference)) {
            return Ok(());
        }
        check_all_chosen_exist(&self.parts.choices, &progress.knobs)
    }

    pub(super) fn unwritable(&self) -> Error {
        Error::new(ErrorKind::Plan, "the module cannot be written in this bytecode version")
            .with_help("raise `bytecode_version`")
            .with_diagnostics(self.context.take_diagnostics())
    }

    pub(super) fn conclude(&self, progress: Progress<'_>, stored: Vec<u8>) -> Made {
        self.dispose(progress.module);
        Made { stored, pieces: progress.pieces, entries: progress.entries }
    }
}

/// The contents of a compile that keeps some output and no module.
pub(super) fn no_module() -> Contents<'static> {
    let outline = Err(Error::new(ErrorKind::NotLowered, "the compile has kept only its text"));
    Contents {
        signatures: Signatures::default(),
        outline,
        body: Body::default(),
        constants: Vec::new(),
    }
}
