//! Runs one step in one context, under the caller's observers.
//!
//! Most steps are a pass manager that simply runs. A handler of MLIR's actions is put around one only if something must
//! be decided as it goes: whether a schedule may apply a pass, whether an `any` scope matched anything, or what the
//! caller's own handler says.

use super::allowed_passes::check_allowed;
use super::context::context_for;
use super::flatten::{FlatStep, StockKind};
use super::job::Job;
use super::locations::numbered;
use super::passes::manager_for;
use super::registry::Declaration;
use super::schedule::load::Prepared;
use super::snapshot::Snapshot;
use super::warnings::drop_repeated_warnings;
use crate::dialects::guards;
use crate::ffi::{
    Action as MlirAction, Context, Decision, Loc, Op, PASS, PassManager, Simplifications, Style,
    ThreadPool,
};
use crate::input::Input;
use crate::observe::{Actions, Event, IrDump, PrintAfter};
use crate::stock::{is_greedy, with_stock_callbacks};
use crate::support::{Diagnostic, Error, ErrorKind, Result, Severity};
use beaver_plan::__internal::{ANY, Action};
use std::sync::{Arc, OnceLock};

/// Lets a driver add to each pass manager, as for MLIR's own timing and IR printing.
pub(super) type Instrument<'a> = &'a dyn Fn(&PassManager<'_>) -> Result<()>;

/// A job, as one thread sees it.
#[derive(Clone, Copy)]
pub(crate) struct Compile<'a> {
    pub(super) job: &'a Job<'a>,
    pub(crate) context: &'a Context,
}

impl<'a> std::ops::Deref for Compile<'a> {
    type Target = Job<'a>;

    fn deref(&self) -> &Job<'a> {
        self.job
    }
}

/// Gives `work` a fresh context that is set up for the job's plan.
pub(super) fn with_compile<T>(
    job: &Job<'_>,
    pool: Option<Arc<ThreadPool>>,
    work: impl FnOnce(Compile<'_>) -> T,
) -> Result<T> {
    let context = context_for(&with_stock_callbacks(job.parts), pool, &job.executor.limits, false)?;
    let _declaration = Declaration::new(context.handle(), job.parts);
    let outcome = work(Compile { job, context: &context });
    if job.executor.isolated {
        std::mem::forget(context);
    }
    Ok(outcome)
}

impl<'a> Compile<'a> {
    pub(crate) fn verify_source(&self, module: Op<'_>, input: &Input<'_>) -> Result<()> {
        if module.verify() {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Verify, format!("`{}` is not valid IR", input.name))
            .with_diagnostics(self.context.take_diagnostics()))
    }

    pub(crate) fn unwritable(&self) -> Error {
        Error::new(ErrorKind::Plan, "the module cannot be written in this bytecode version")
            .with_help("raise `bytecode_version`")
            .with_diagnostics(self.context.take_diagnostics())
    }

    pub(super) fn manager(
        &self,
        root: &str,
        step: &FlatStep<'_>,
        instrument: Instrument<'_>,
    ) -> Result<PassManager<'a>> {
        let manager = manager_for(self.context.handle(), root, step)
            .map_err(|error| error.in_step(&step.path))?;
        manager.verify_each(self.step_options.verify_each);
        instrument(&manager).map(|()| manager)
    }

    /// The step's schedule, if it is one, with its choices pinned. `knobs` gets their names.
    pub(super) fn schedule<'s>(
        &self,
        step: &FlatStep<'s>,
        knobs: &mut Vec<String>,
    ) -> Result<Option<Prepared<'s>>>
    where
        'a: 's,
    {
        let Some(schedule) = step.schedule() else { return Ok(None) };
        let schedule =
            Prepared::load(self.context, schedule, step.path.index, &self.executor.limits)?;
        knobs.extend(schedule.choose(&self.parts.choices)?);
        Ok(Some(schedule))
    }

    /// A worker is about to exit, which frees a large value far sooner than dropping it.
    pub(crate) fn dispose<T>(&self, value: T) {
        if self.executor.isolated {
            std::mem::forget(value);
        }
    }

    /// Sends the IR before `step` to the caller, if that wants a reproducer for it, and returns whether it did.
    pub(super) fn dump_for_reproducer(&self, step: &FlatStep<'_>, module: Op<'_>) -> bool {
        let is_wanted = self.options.reproduced_step() == Some(step.path.index);
        if is_wanted {
            let before = module.print(Style::WithLocations);
            self.report.send(Event::Ir(IrDump {
                step: step.path.clone(),
                before,
                after: String::new(),
            }));
        }
        is_wanted
    }

    /// Runs `step` on `module`, and shows the IR after it if the caller asks. `idle` is told if it has nothing to do.
    pub(super) fn run_step<'c>(
        &self,
        step: &FlatStep<'_>,
        manager: &PassManager<'c>,
        schedule: Option<&Prepared<'c>>,
        module: Op<'c>,
        idle: &dyn Fn(Loc<'c>, &str),
    ) -> Result<()> {
        let run = || self.run_unprinted(step, manager, schedule, module, idle);
        let wanted = match &self.options.print_after {
            Some((wanted, _)) if wanted.may_select(&step.path) => wanted,
            _ => return run(),
        };
        let before = module.print(Style::Plain);
        run()?;
        let after = module.print(Style::Plain);
        if *wanted != PrintAfter::Changed || before != after {
            self.report.send(Event::Ir(IrDump { step: step.path.clone(), before, after }));
        }
        Ok(())
    }

    fn run_unprinted<'c>(
        &self,
        step: &FlatStep<'_>,
        manager: &PassManager<'c>,
        schedule: Option<&Prepared<'c>>,
        module: Op<'c>,
        idle: &dyn Fn(Loc<'c>, &str),
    ) -> Result<()> {
        let warn = |scope: &str| {
            idle(module.context().unknown_location(), &format!("the scope `{scope}` matched no op"))
        };
        let targets = match step.targets(module) {
            Ok(targets) => targets,
            Err(position) => {
                // A stock plan serves all kinds of program, so its scopes may well match nothing.
                let should_warn = step.stock.is_none() && self.step_options.warn_of_empty_scopes;
                if should_warn && position >= step.already_open {
                    warn(step.scopes[position]);
                }
                return Ok(());
            }
        };
        let interprets =
            step.actions().any(|action| matches!(action, Action::Pass("transform-interpreter")));
        if interprets && module.walk().any(|op| op.is("transform.print")) {
            self.uncacheable.get_or_init(|| "a schedule in the source prints".to_owned());
        }
        let may_apply_any_pass = interprets || schedule.is_some();
        let is_any_scope = matches!(step.node.action, Action::Nested { .. }) && !step.is_whole();
        let Job { parts, own_passes, options, action_count, report, uncacheable, .. } = self.job;
        let work = || match schedule {
            Some(schedule) => own_passes.preferred_in(schedule.module.op(), || {
                let before = step.own_schedule().map(|_| Snapshot::of(module));
                schedule.apply(self.context, module, &targets)?;
                if before.is_some_and(|before| before == Snapshot::of(module)) {
                    idle(schedule.entry.location(), "the schedule changed nothing");
                }
                Ok(())
            }),
            None if own_passes.preferred_in(module, || self.run_passes(step, manager, module)) => {
                Ok(())
            }
            None if step.is_whole() => Err(Error::new(ErrorKind::Pass, "a pass failed")),
            None => {
                let kind = if step.is_callback() { ErrorKind::Callback } else { ErrorKind::Pass };
                Err(Error::new(kind, format!("the pass `{}` failed", step.node.label())))
            }
        };
        guards::check().map_err(|error| error.in_step(&step.path))?;
        self.context.actions().allow(match step.stock {
            None => Simplifications::All,
            Some(StockKind::NamedPipeline) => Simplifications::Tested,
            Some(StockKind::Reference) => Simplifications::None,
        });
        if step.stock == Some(StockKind::Reference)
            || options.actions.as_ref().is_some_and(Actions::wants_folds)
        {
            self.context.handle().intercept_all_folds();
        }
        if !may_apply_any_pass && !is_any_scope && options.actions.is_none() {
            return work();
        }
        let refusal = OnceLock::new();
        let has_run = OnceLock::new();
        let path = &step.path.path;
        let decide = |action: &MlirAction, ruling| {
            if action.is(PASS) && !action.name().is_empty() {
                has_run.get_or_init(|| ());
                let pass = String::from_utf8_lossy(action.name());
                if may_apply_any_pass
                    && let Err(error) = check_allowed(parts, own_passes, &pass, uncacheable)
                {
                    refusal.get_or_init(|| error);
                    return Decision::Skip;
                }
            }
            let Some(actions) = &options.actions else { return Decision::Perform };
            let send = |action| report.send(Event::Action(action));
            actions.decide((action, ruling), path, action_count, send)
        };
        let outcome = self.context.actions().watching(&decide, work);
        if is_any_scope && has_run.get().is_none() {
            warn(ANY);
        }
        refusal.into_inner().map_or(outcome, Err)
    }

    /// Some stages of the stock plans fail, with no message, if MLIR's greedy driver has not settled after ten sweeps. A
    /// long chain of folds is enough for that. Their IR is then valid, so they go on for as long as it changes.
    fn run_passes<'c>(
        &self,
        step: &FlatStep<'_>,
        manager: &PassManager<'c>,
        module: Op<'c>,
    ) -> bool {
        const MOST_RUNS: usize = 10_000;
        let mut last = None;
        for _ in 0..MOST_RUNS {
            if manager.run(module) {
                return true;
            }
            if step.stock.is_none() || !is_greedy(step.node) || self.context.has_errors() {
                break;
            }
            let now = Some(Snapshot::of(module));
            if std::mem::replace(&mut last, now) == last {
                break;
            }
        }
        false
    }

    /// Files the step's diagnostics in `earlier`, or with those under its error.
    pub(super) fn collect_diagnostics(
        &self,
        step: &FlatStep<'_>,
        mut outcome: Result<()>,
        earlier: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        let mut raised = self.context.take_diagnostics();
        // Verifying a schedule repeats its warnings for each use of a named sequence.
        drop_repeated_warnings(&mut raised);
        let is_rust_error = |diagnostic: &Diagnostic| {
            let is_fatal =
                diagnostic.raised.as_ref().is_some_and(|raised| raised.is_panic || raised.is_fatal);
            diagnostic.is_error() && (step.is_callback() || is_fatal)
        };
        // MLIR lets a pass report an error and yet succeed. From Rust code, that is a failure.
        if outcome.is_ok() && raised.iter().any(is_rust_error) {
            let message = format!("`{}` reported an error", step.node.label());
            outcome = Err(Error::new(ErrorKind::Callback, message));
        }
        if let Err(error) = &outcome {
            raised.splice(..0, error.diagnostics().iter().cloned());
        }
        for diagnostic in &mut raised {
            diagnostic.step = Some(numbered(step.path.index));
            if outcome.is_ok() && diagnostic.is_error() {
                diagnostic.severity = Severity::Warning;
            }
        }
        earlier.append(&mut raised);
        outcome.map_err(|error| {
            let mut error = error.with_diagnostics(std::mem::take(earlier));
            let details = &mut *error.0;
            if let Some(raised) =
                details.diagnostics.last_mut().and_then(|cause| cause.raised.take())
            {
                if raised.is_panic {
                    details.kind = ErrorKind::Panic;
                } else if raised.is_refusal {
                    details.kind = ErrorKind::Pass;
                }
                details.help = raised.help.or(details.help.take());
                details.source = raised.source;
            }
            error.in_step(&step.path)
        })
    }
}
