//! Runs one step under the caller's observers, and files its diagnostics under it.

use super::admit::admit;
use super::leaves::{Leaf, Stock};
use super::passes::manager_for;
use super::places::numbered;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::digest::Digest;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::wire::encode;
use crate::engine::schedule::load::Prepared;
use crate::engine::schedule::own_passes::OwnPasses;
use crate::extend::guards;
use crate::native::actions::{Action as NativeAction, Decision, PASS, Simplifications};
use crate::native::context::Context;
use crate::native::handles::{Loc, Op};
use crate::native::ir::{OwnedOp, Style};
use crate::native::pass::PassManager;
use crate::observe::actions::Actions;
use crate::observe::dump::IrDump;
use crate::observe::events::{Event, Report};
use crate::observe::options::{CompileOptions, PrintAfter};
use crate::services::executor::Executor;
use crate::services::shelf::Shelf;
use beaver_plan::__internal::{ANY, Action, Node, PlanParts};
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;

/// Sets up a pass manager as `beaver opt` was asked to.
pub(super) type Instrument<'a> = &'a dyn Fn(&PassManager<'_>) -> Result<()>;

/// What every step of a compile needs.
#[derive(Clone, Copy)]
pub(super) struct Compile<'a> {
    pub(super) shelf: &'a dyn Shelf,
    /// What the key of a piece covers besides it and its steps. It is absent if no piece may come from the cache.
    pub(super) surroundings: Option<Digest>,
    pub(super) executor: &'a Executor,
    pub(super) parts: &'a PlanParts,
    pub(super) context: &'a Context,
    pub(super) options: &'a CompileOptions,
    pub(super) report: &'a dyn Report,
    pub(super) actions: &'a AtomicUsize,
    pub(super) uncacheable: &'a OnceLock<String>,
    pub(super) own_passes: &'a OwnPasses,
}

impl<'a> Compile<'a> {
    pub(super) fn manager(
        &self,
        root: &str,
        leaf: &Leaf<'_>,
        instrument: Instrument<'_>,
    ) -> Result<PassManager<'a>> {
        let manager = manager_for(self.context.handle(), root, leaf)
            .map_err(|error| error.in_step(&leaf.path))?;
        manager.verify_each(!self.options.manner().is_some_and(|manner| manner.trusts_passes));
        instrument(&manager).map(|()| manager)
    }

    /// The step's schedule, if it is one, with its choices pinned. `knobs` gets their names.
    pub(super) fn schedule<'s>(
        &self,
        leaf: &Leaf<'s>,
        knobs: &mut Vec<String>,
    ) -> Result<Option<Prepared<'s>>>
    where
        'a: 's,
    {
        let Some(schedule) = leaf.schedule() else { return Ok(None) };
        let schedule =
            Prepared::load(self.context, schedule, leaf.path.index, &self.executor.limits)?;
        knobs.extend(schedule.choose(&self.parts.choices)?);
        Ok(Some(schedule))
    }

    /// A worker is about to exit, which frees a large module far sooner than dropping it.
    pub(super) fn dispose(&self, module: OwnedOp<'_>) {
        if self.executor.isolated {
            module.release();
        }
    }

    /// Shows the IR that a reproducer needs, if this is the step that one is wanted for, and returns whether it is.
    pub(super) fn testify(&self, leaf: &Leaf<'_>, module: Op<'_>) -> bool {
        let is_wanted = self.options.reproduced_step() == Some(leaf.path.index);
        if is_wanted {
            let before = module.print(Style::WithLocations);
            self.report.send(Event::Ir(IrDump {
                step: leaf.path.clone(),
                before,
                after: String::new(),
            }));
        }
        is_wanted
    }

    pub(super) fn observed(
        &self,
        leaf: &Leaf<'_>,
        module: Op<'_>,
        work: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let Some((wanted, _)) =
            self.options.print_after.as_ref().filter(|(wanted, _)| wanted.may_select(&leaf.path))
        else {
            return work();
        };
        let before = module.print(Style::Plain);
        work()?;
        let after = module.print(Style::Plain);
        if *wanted != PrintAfter::Changed || before != after {
            self.report.send(Event::Ir(IrDump { step: leaf.path.clone(), before, after }));
        }
        Ok(())
    }

    /// `idle` is told if the step has nothing to do.
    pub(super) fn step<'c>(
        &self,
        leaf: &Leaf<'_>,
        manager: &PassManager<'c>,
        schedule: Option<&Prepared<'c>>,
        module: Op<'c>,
        idle: &dyn Fn(Loc<'c>, &str),
    ) -> Result<()> {
        let warn = |scope: &str| {
            idle(module.context().unknown_location(), &format!("the scope `{scope}` matched no op"))
        };
        let targets = match leaf.targets(module) {
            Ok(targets) => targets,
            Err(position) => {
                // A stock plan serves all kinds of program, so its scopes may well match nothing.
                let is_expected = leaf.stock.is_some()
                    || self.options.manner().is_some_and(|manner| manner.allows_idle_scopes);
                if position >= leaf.already_open && !is_expected {
                    warn(leaf.scopes[position]);
                }
                return Ok(());
            }
        };
        let is_interpreter =
            |node: &&Node| matches!(node.action, Action::Pass("transform-interpreter"));
        let interprets = Node::all(std::slice::from_ref(leaf.node)).iter().any(is_interpreter);
        if interprets && module.walk().any(|op| op.is("transform.print")) {
            self.uncacheable.get_or_init(|| "a schedule in the source prints".to_owned());
        }
        let is_open_ended = interprets || schedule.is_some();
        let is_any = matches!(leaf.node.action, Action::Nested { .. }) && !leaf.is_whole();
        let own = self.own_passes;
        let work = || match schedule {
            Some(schedule) => own.preferred_in(schedule.module.op(), || {
                let before = leaf.own_schedule().map(|_| module.print(Style::Local));
                schedule.apply(self.context, module, &targets)?;
                if before.is_some_and(|before| before == module.print(Style::Local)) {
                    idle(schedule.entry.location(), "the schedule changed nothing");
                }
                Ok(())
            }),
            None if own.preferred_in(module, || manager.run(module)) => Ok(()),
            None if leaf.is_whole() => Err(Error::new(ErrorKind::Pass, "a pass failed")),
            None => {
                let kind = if matches!(leaf.node.action, Action::Callback(_)) {
                    ErrorKind::Callback
                } else {
                    ErrorKind::Pass
                };
                Err(Error::new(kind, format!("the pass `{}` failed", leaf.node.label())))
            }
        };
        guards::check().map_err(|error| error.in_step(&leaf.path))?;
        self.context.actions().allow(match leaf.stock {
            None => Simplifications::All,
            Some(Stock::NamedPipeline) => Simplifications::Tested,
            Some(Stock::Reference) => Simplifications::None,
        });
        if leaf.stock == Some(Stock::Reference)
            || self.options.actions.as_ref().is_some_and(Actions::wants_folds)
        {
            self.context.handle().intercept_all_folds();
        }
        if !is_open_ended && !is_any && self.options.actions.is_none() {
            return work();
        }
        let (parts, actions, count, report, uncacheable) =
            (self.parts, &self.options.actions, self.actions, self.report, self.uncacheable);
        let (refusal, has_run) = (OnceLock::new(), OnceLock::new());
        let step = &leaf.path.path;
        let decide = |action: &NativeAction, ruling| {
            if action.is(PASS) && !action.name().is_empty() {
                has_run.get_or_init(|| ());
                let pass = String::from_utf8_lossy(action.name());
                if is_open_ended && let Err(error) = admit(parts, own, &pass, uncacheable) {
                    refusal.get_or_init(|| error);
                    return Decision::Skip;
                }
            }
            let Some(actions) = actions else { return Decision::Perform };
            actions
                .decide((action, ruling), step, count, |action| report.send(Event::Action(action)))
        };
        let outcome = self.context.actions().watching(&decide, work);
        if is_any && has_run.get().is_none() {
            warn(ANY);
        }
        refusal.into_inner().map_or(outcome, Err)
    }

    /// Files the step's diagnostics in `earlier`, or with those under its error.
    pub(super) fn collect(
        &self,
        leaf: &Leaf<'_>,
        outcome: Result<()>,
        earlier: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        let mut raised = self.context.take_diagnostics();
        // Verifying a schedule repeats its warnings for each use of a named sequence.
        let mut seen = std::collections::BTreeSet::new();
        raised.retain(|diagnostic| {
            diagnostic.severity != Severity::Warning || seen.insert(encode(diagnostic))
        });
        let is_rust = |diagnostic: &Diagnostic| {
            matches!(leaf.node.action, Action::Callback(_))
                || diagnostic
                    .raised
                    .as_ref()
                    .is_some_and(|raised| raised.is_panic || raised.is_fatal)
        };
        let outcome = match outcome {
            // MLIR lets a pass report an error and yet succeed. From Rust code, that is a failure.
            Ok(())
                if raised.iter().any(|diagnostic| diagnostic.is_error() && is_rust(diagnostic)) =>
            {
                Err(Error::new(
                    ErrorKind::Callback,
                    format!("`{}` reported an error", leaf.node.label()),
                ))
            }
            other => other,
        };
        if let Err(error) = &outcome {
            raised.splice(..0, error.diagnostics().iter().cloned());
        }
        for diagnostic in &mut raised {
            diagnostic.step = Some(numbered(leaf.path.index));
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
                details.kind = if raised.is_panic { ErrorKind::Panic } else { details.kind };
                details.help = raised.help.or(details.help.take());
                details.source = raised.source;
            }
            error.in_step(&leaf.path)
        })
    }
}
