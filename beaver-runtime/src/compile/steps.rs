//! Runs all the steps of a compile in order, and hands each run of steps that see one function at a time to `incremental`.

use super::flatten::{FlatStep, StockKind};
use super::incremental::{Outcome, Scope};
use super::progress::Progress;
use super::schedule::choices::check_all_chosen_exist;
use super::step::{Compile, Instrument};
use crate::ffi::Loc;
use crate::stock::{ModuleSummary, Precondition};
use crate::support::Result;
use crate::target::Resolved;

impl<'a> Compile<'a> {
    /// Stops early at the step that a reproducer is wanted for, and if the module is hollow and that will not do.
    pub(crate) fn run_steps(
        &self,
        progress: &mut Progress<'a>,
        steps: &[FlatStep<'_>],
        instrument: Instrument<'_>,
    ) -> Result<()> {
        let target = Resolved::new(&self.parts.settings.target)?;
        target.attach(&self.parts.steps, progress.module.op())?;
        progress.diagnostics = self.context.take_diagnostics();
        // As mlir-opt does, load what any pass needs before the first runs: it changes what canonicalises.
        // A stage that may be skipped waits, since most programs never need its dialects.
        let root = progress.module.op().name();
        let mut managers = Vec::new();
        for step in steps {
            managers.push(match step.precondition {
                Precondition::Always => Some(self.manager(&root, step, instrument)?),
                _ => None,
            });
        }

        let mut scopes: Vec<_> = steps.iter().map(|step| step.separate).collect();
        let mut summary = None;
        let mut next = 0;
        while let Some(step) = steps.get(next) {
            if let Some(separate) = scopes[next] {
                let length =
                    scopes[next..].iter().take_while(|other| **other == Some(separate)).count();
                let scope = Scope {
                    compile: *self,
                    steps: &steps[next..][..length],
                    instrument,
                    is_explicit: separate.is_explicit,
                    is_last: next + length == steps.len(),
                };
                match scope.run(progress)? {
                    Outcome::Linked => (summary, next) = (None, next + length),
                    Outcome::NeedsBodies => return Ok(()),
                    Outcome::NeedsWholeModule(which) => scopes[next..][which].fill(None),
                }
                continue;
            }
            let module = progress.module.op();
            let prepared = managers[next].take();
            next += 1;
            if self.dump_for_reproducer(step, module) {
                return Ok(());
            }
            let manager = match prepared {
                Some(manager) => manager,
                None if summary
                    .get_or_insert_with(|| ModuleSummary::of(module))
                    .meets(step.precondition) =>
                {
                    self.manager(&root, step, instrument)?
                }
                None => continue,
            };
            summary = None;
            progress.log.record(module);
            let outcome = self.report.step(&step.path, || {
                let schedule = self.schedule(step, &mut progress.knobs)?;
                self.run_step(step, &manager, schedule.as_ref(), module, &Loc::warn)
            });
            self.collect_diagnostics(step, outcome, &mut progress.diagnostics)?;
        }
        // The reference of a plan lacks its later schedules.
        if steps.last().is_some_and(|step| step.stock == Some(StockKind::Reference)) {
            return Ok(());
        }
        check_all_chosen_exist(&self.parts.choices, &progress.knobs)
    }
}
