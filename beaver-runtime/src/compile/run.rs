//! One compile in one fresh context: parse, run the steps, serialise.

use super::context::{context_for, parse};
use super::options::{CompileOptions, IrDump, PrintAfter, Wanted};
use super::passes::manager_for;
use super::pipelines::{Census, Needs};
use super::places::numbered;
use super::registry::{Declaration, undeclared};
use super::steps::{Leaf, Stock, leaves};
use crate::codegen::outline::Outline;
use crate::codegen::target::Resolved;
use crate::diagnostic::{Diagnostic, Severity};
use crate::error::{Error, ErrorKind, Result};
use crate::native::actions::Action as NativeAction;
use crate::native::context::Context;
use crate::native::ir::{Op, Style};
use crate::native::pass::PassManager;
use crate::pass::{HELP, PANICKED};
use crate::runtime::Runtime;
use crate::sections::{pack, to_json};
use crate::signature::SignatureLog;
use crate::source::{Input, native_stack_size};
use crate::telemetry::{Event, Phase, Report};
use crate::transform::{self, Prepared};
use beaver_plan::__private::{Action, Node, OptionSpec, Problem, Shape, catalogue, contents};
use beaver_plan::Plan;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;

const TRY_TO_LLVM: &str =
    "`stock::to_llvm` (`--plan to_llvm`) lowers every program in MLIR's dialects for a CPU";
const LOWER_FIRST: &str = "lower them in a step of your own, before the stock plan";

/// Returns three sections: the artifact, its text, and why it must not be cached.
pub(super) fn run(
    runtime: &Runtime,
    plan: &Plan,
    input: &Input<'_>,
    options: &CompileOptions,
    report: &dyn Report,
) -> Result<Vec<u8>> {
    let (limits, leaves) = (&runtime.settings.limits, leaves(plan));
    check_selection(options, &leaves)?;
    let context =
        context_for(plan, options.actions.is_none().then(|| runtime.pool()), limits, false)?;
    let _declaration = Declaration::new(context.handle(), plan);
    let owner = report.span(Phase::Parse, "parse the source", || {
        let module = parse(&context, &input.name, &input.bytes, limits)?;
        let invalid = || {
            Error::new(ErrorKind::Verify, format!("`{}` is not valid IR", input.name))
                .with_diagnostics(context.take_diagnostics())
        };
        if module.op().verify() { Ok(module) } else { Err(invalid()) }
    })?;
    let module = owner.op();
    Resolved::new(plan.target())?.attach(plan, module)?;
    let mut compile = Compile {
        plan,
        context: &context,
        options,
        report,
        actions: AtomicUsize::new(0),
        uncacheable: OnceLock::new(),
        diagnostics: context.take_diagnostics(),
    };
    // As mlir-opt does, load what any pass needs before the first runs: it changes what canonicalises.
    // A stage that may be skipped waits, since most programs never need its dialects.
    let prepare = |leaf: &Leaf<'_>| {
        manager_for(context.handle(), leaf).map_err(|error| error.in_step(&leaf.path))
    };
    let managers: Vec<_> = leaves
        .iter()
        .map(|leaf| matches!(leaf.needs, Needs::Nothing).then(|| prepare(leaf)).transpose())
        .collect::<Result<_>>()?;
    let mut census = None;
    let mut signatures = SignatureLog::default();
    let mut knobs = Vec::new();
    for (leaf, manager) in leaves.iter().zip(managers) {
        if options.wanted == Wanted::TextBefore(leaf.path.index) {
            return Ok(compile.reply(&[], &module.print(Style::WithLocations)));
        }
        let manager = match manager {
            Some(manager) => manager,
            None if census.get_or_insert_with(|| Census::of(module)).meets(leaf.needs) => {
                prepare(leaf)?
            }
            None => continue,
        };
        census = None;
        signatures.record(module);
        let step = || {
            let schedule = leaf
                .schedule()
                .map(|schedule| Prepared::load(&context, schedule, leaf.path.index, limits))
                .transpose()?;
            if let Some(schedule) = &schedule {
                knobs.extend(schedule.choose(plan.choices())?);
            }
            compile
                .observed(leaf, module, || compile.step(leaf, &manager, schedule.as_ref(), module))
        };
        let outcome = report.step(&leaf.path, step);
        compile.collect(leaf, outcome).map_err(|error| {
            let is_unexplained = leaf.stock == Some(Stock::TensorsToLlvm) && error.help().is_none();
            if is_unexplained { error.with_help(TRY_TO_LLVM) } else { error }.in_step(&leaf.path)
        })?;
    }
    transform::check_all_chosen_exist(plan.choices(), &knobs)?;
    let reply = report.span(Phase::Serialise, "write the artifact", || {
        let text = if options.wanted == Wanted::Artifact {
            String::new()
        } else {
            module.print(Style::Plain)
        };
        if options.wanted == Wanted::Text {
            return Ok(compile.reply(&[], &text));
        }
        let has_named = leaves.iter().any(|leaf| leaf.stock == Some(Stock::NamedPipeline));
        let remedy = if has_named { LOWER_FIRST } else { TRY_TO_LLVM };
        let stack = native_stack_size(limits);
        let version = contents(plan).settings.bytecode_version;
        let (outline, bytecode) = module.read_twice(
            stack,
            |module| Outline::of(module, remedy, stack),
            |module| module.bytecode(version),
        );
        let bytecode = bytecode.ok_or_else(|| {
            Error::new(ErrorKind::Plan, "the module cannot be written in this bytecode version")
                .with_help("raise `bytecode_version`")
                .with_diagnostics(context.take_diagnostics())
        })?;
        let outline = outline.map(|outline| outline.sealed_by(&bytecode));
        signatures.record(module);
        let signatures = signatures.finish(module);
        Ok(compile.reply(&[to_json(&signatures), to_json(&outline), bytecode], &text))
    });
    if runtime.settings.isolated {
        // The worker is about to exit, which frees a large module far sooner.
        std::mem::forget(owner);
        std::mem::forget(context);
    }
    reply
}

fn check_selection(options: &CompileOptions, leaves: &[Leaf<'_>]) -> Result<()> {
    match &options.print_after {
        Some((wanted @ PrintAfter::Step(name), _))
            if !leaves.iter().any(|leaf| wanted.may_select(&leaf.path)) =>
        {
            let labels: Vec<_> = leaves.iter().map(|leaf| leaf.node.label()).collect();
            let known = labels.iter().map(String::as_str).chain(["all", "changed"]);
            Err(Error::of(
                ErrorKind::Plan,
                Problem::unknown(
                    format!("the plan has no step `{name}` to print the IR after"),
                    name,
                    known,
                ),
            ))
        }
        _ => Ok(()),
    }
}

struct Compile<'a> {
    plan: &'a Plan,
    context: &'a Context,
    options: &'a CompileOptions,
    report: &'a dyn Report,
    actions: AtomicUsize,
    uncacheable: OnceLock<String>,
    diagnostics: Vec<Diagnostic>,
}

impl Compile<'_> {
    fn reply(&self, rest: &[Vec<u8>], text: &str) -> Vec<u8> {
        let diagnostics = to_json(&self.diagnostics);
        let sections: Vec<_> = std::iter::once(&diagnostics).chain(rest).collect();
        pack(&[
            &pack(&sections)[..],
            text.as_bytes(),
            self.uncacheable.get().map_or(&[], String::as_bytes),
        ])
    }

    fn observed(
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

    fn step<'c>(
        &self,
        leaf: &Leaf<'_>,
        manager: &PassManager<'c>,
        schedule: Option<&Prepared<'c>>,
        module: Op<'c>,
    ) -> Result<()> {
        let warn = |scope: &str| {
            module.context().unknown_location().warn(&format!("the scope `{scope}` matched no op"))
        };
        let targets = match leaf.targets(module) {
            Ok(targets) => targets,
            Err(position) => {
                // A stock plan serves all kinds of program, so its scopes may well match nothing.
                if position >= leaf.already_open && leaf.stock.is_none() {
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
        let is_any = matches!(leaf.node.action, Action::Nested { .. });
        let work = || match schedule {
            Some(schedule) => schedule.apply(self.context, module, &targets),
            None if manager.run(module) => Ok(()),
            None => {
                let kind = if matches!(leaf.node.action, Action::Callback(_)) {
                    ErrorKind::Callback
                } else {
                    ErrorKind::Pass
                };
                Err(Error::new(kind, format!("the pass `{}` failed", leaf.node.label())))
            }
        };
        if !is_open_ended && !is_any && self.options.actions.is_none() {
            return work();
        }
        let (plan, actions, count, report, uncacheable) =
            (self.plan, &self.options.actions, &self.actions, self.report, &self.uncacheable);
        let (refusal, has_run) = (OnceLock::new(), OnceLock::new());
        let decide = |action: &NativeAction<'_>| {
            if !action.pass.is_empty() {
                has_run.get_or_init(|| ());
                if is_open_ended && let Err(error) = admit(plan, &action.pass, uncacheable) {
                    refusal.get_or_init(|| error);
                    return false;
                }
            }
            actions
                .as_ref()
                .is_none_or(|actions| actions.decide(action, &leaf.path.path, count, report))
        };
        let outcome = self.context.handle().with_action_handler(&decide, work);
        if is_any && has_run.get().is_none() {
            warn(super::steps::ANY);
        }
        refusal.into_inner().map_or(outcome, Err)
    }

    /// Files the step's diagnostics under it, or under its error.
    fn collect(&mut self, leaf: &Leaf<'_>, outcome: Result<()>) -> Result<()> {
        let mut raised = self.context.take_diagnostics();
        // Verifying a schedule repeats its warnings for each use of a named sequence.
        let mut seen = std::collections::BTreeSet::new();
        raised.retain(|diagnostic| {
            diagnostic.severity != Severity::Warning || seen.insert(to_json(diagnostic))
        });
        let is_rust = |diagnostic: &Diagnostic| {
            matches!(leaf.node.action, Action::Callback(_)) || diagnostic.message.contains(PANICKED)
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
        self.diagnostics.append(&mut raised);
        outcome.map_err(|error| {
            let mut error = error.with_diagnostics(std::mem::take(&mut self.diagnostics));
            let details = &mut *error.0;
            if let Some(cause) = details.diagnostics.last_mut().filter(|cause| cause.is_error()) {
                if let Some((message, help)) = cause.message.split_once(HELP) {
                    (cause.message, details.help) = (message.to_owned(), Some(help.to_owned()));
                }
                if cause.message.contains(PANICKED) {
                    details.kind = ErrorKind::Panic;
                }
            }
            error
        })
    }
}

/// A schedule can apply any registered pass, and the key covers only what the plan declares.
fn admit(plan: &Plan, pass: &str, uncacheable: &OnceLock<String>) -> Result<()> {
    let nodes = Node::all(&contents(plan).steps);
    let callbacks = contents(plan).callbacks();
    let takes_path =
        |options: &[OptionSpec<'_>]| options.iter().any(|option| option.shape == Shape::Path);
    let escapes_key = match (
        catalogue().get(pass),
        callbacks.iter().find(|callback| callback.name == pass),
    ) {
        (Some(entry), _) => entry.has_outside_effects() || takes_path(&entry.options),
        (_, Some(callback)) => takes_path(callback.options),
        _ if nodes
            .iter()
            .any(|node| matches!(&node.action, Action::Extern { name, .. } if name == pass)) =>
        {
            false
        }
        // What is not registered can only have been made by a pass that was admitted.
        _ if crate::native::pass::Registered::find(pass).is_none() => false,
        _ => {
            return Err(undeclared(
                pass,
                "declare a Rust pass with `uses`, and one of your library's as an `extern pass` step",
            ));
        }
    };
    if escapes_key {
        uncacheable.get_or_init(|| {
            format!("a schedule applies `{pass}`, which reads or writes outside the IR")
        });
    }
    Ok(())
}
