//! Runs all the steps of a compile in order, with what comes just before and after them.

use super::leaves::{Leaf, Stock};
use super::passes::manager_for;
use super::step::Compile;
use crate::base::error::{Error, ErrorKind, Result};
use crate::engine::schedule::choices::check_all_chosen_exist;
use crate::engine::schedule::load::Prepared;
use crate::lowered::artifact::Sections;
use crate::lowered::signature::types::Signatures;
use crate::lowered::target::Resolved;
use crate::native::handles::Op;
use crate::native::ir::OwnedOp;
use crate::native::pass::PassManager;
use crate::services::source::Input;
use crate::stock::census::{Census, Needs};

pub(super) const TRY_TO_LLVM: &str =
    "`stock::to_llvm` (`--plan to_llvm`) lowers every program in MLIR's dialects for a CPU";

impl Compile<'_> {
    pub(super) fn verify_source(&self, module: Op<'_>, input: &Input<'_>) -> Result<()> {
        if module.verify() {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Verify, format!("`{}` is not valid IR", input.name))
            .with_diagnostics(self.context.take_diagnostics()))
    }

    /// Stops before the step `until`. `instrument` is given each pass manager, and `before_step`
    /// the module before each step that runs.
    pub(super) fn run_steps<'c>(
        &mut self,
        module: Op<'c>,
        leaves: &[Leaf<'_>],
        until: Option<usize>,
        instrument: &dyn Fn(&PassManager<'_>) -> Result<()>,
        before_step: &mut dyn FnMut(Op<'c>),
    ) -> Result<()> {
        let (context, parts, limits) = (self.context, self.parts, &self.executor.limits);
        Resolved::new(&parts.settings.target)?.attach(&parts.steps, module)?;
        self.diagnostics = context.take_diagnostics();
        // As mlir-opt does, load what any pass needs before the first runs: it changes what canonicalises.
        // A stage that may be skipped waits, since most programs never need its dialects.
        let prepare = |leaf: &Leaf<'_>| {
            let manager = manager_for(context.handle(), &module.name(), leaf)
                .map_err(|error| error.in_step(&leaf.path))?;
            instrument(&manager).map(|()| manager)
        };
        let managers: Vec<_> = leaves
            .iter()
            .map(|leaf| matches!(leaf.needs, Needs::Nothing).then(|| prepare(leaf)).transpose())
            .collect::<Result<_>>()?;
        let (mut census, mut knobs) = (None, Vec::new());
        for (leaf, manager) in leaves.iter().zip(managers) {
            if until == Some(leaf.path.index) {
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
            before_step(module);
            let step = || {
                let schedule = leaf
                    .schedule()
                    .map(|schedule| Prepared::load(context, schedule, leaf.path.index, limits))
                    .transpose()?;
                if let Some(schedule) = &schedule {
                    knobs.extend(schedule.choose(&parts.choices)?);
                }
                self.observed(leaf, module, || self.step(leaf, &manager, schedule.as_ref(), module))
            };
            let outcome = self.report.step(&leaf.path, step);
            self.collect(leaf, outcome).map_err(|error| {
                let is_unexplained =
                    leaf.stock == Some(Stock::TensorsToLlvm) && error.help().is_none();
                if is_unexplained { error.with_help(TRY_TO_LLVM) } else { error }
                    .in_step(&leaf.path)
            })?;
        }
        check_all_chosen_exist(&parts.choices, &knobs)
    }

    pub(super) fn unwritable(&self) -> Error {
        Error::new(ErrorKind::Plan, "the module cannot be written in this bytecode version")
            .with_help("raise `bytecode_version`")
            .with_diagnostics(self.context.take_diagnostics())
    }

    /// The sections of a compile that keeps `output` and no module.
    pub(super) fn output_only(&self, output: &[u8]) -> Vec<u8> {
        let outline = Err(Error::new(ErrorKind::NotLowered, "the compile has kept only its text"));
        Sections::encode(&self.diagnostics, &Signatures::default(), &outline, &[], output)
    }

    /// A worker is about to exit, which frees a large module far sooner than dropping it.
    pub(super) fn dispose(&self, module: OwnedOp<'_>) {
        if self.executor.isolated {
            module.release();
        }
    }
}
