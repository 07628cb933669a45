//! One compile in one fresh context: parse, run the steps, serialise.

use super::leaves::{Leaf, Stock, leaves};
use super::passes::manager_for;
use super::step::Compile;
use crate::base::error::{Error, ErrorKind, Result};
use crate::engine::schedule::choices::check_all_chosen_exist;
use crate::engine::schedule::load::Prepared;
use crate::engine::schedule::own_passes::OwnPasses;
use crate::extend::context::context_for;
use crate::extend::parse::parse;
use crate::extend::registry::Declaration;
use crate::lowered::artifact::Sections;
use crate::lowered::outline::Outline;
use crate::lowered::signature::log::SignatureLog;
use crate::lowered::signature::types::Signatures;
use crate::lowered::target::Resolved;
use crate::native::ir::Style;
use crate::native::stack::native_stack_size;
use crate::observe::events::{Phase, Report};
use crate::observe::options::{CompileOptions, PrintAfter, Wanted};
use crate::services::executor::Executor;
use crate::services::source::Input;
use crate::stock::census::{Census, Needs};
use beaver_plan::__internal::{PlanParts, Problem};
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;

const TRY_TO_LLVM: &str =
    "`stock::to_llvm` (`--plan to_llvm`) lowers every program in MLIR's dialects for a CPU";
const LOWER_FIRST: &str = "lower them in a step of your own, before the stock plan";

/// What running the steps gives back.
#[derive(Serialize, Deserialize)]
pub(super) struct Compiled {
    /// The artifact's encoded [`Sections`].
    #[serde(with = "serde_bytes")]
    pub(super) stored: Vec<u8>,
    pub(super) printed: Option<String>,
    /// Why the artifact must not be cached.
    pub(super) uncacheable: Option<String>,
}

pub(super) fn run(
    executor: &Executor,
    parts: &PlanParts,
    input: &Input<'_>,
    options: &CompileOptions,
    report: &dyn Report,
) -> Result<Compiled> {
    let (limits, leaves) = (&executor.limits, leaves(parts));
    check_selection(options, &leaves)?;
    let context =
        context_for(parts, options.actions.is_none().then(|| executor.pool()), limits, false)?;
    let _declaration = Declaration::new(context.handle(), parts);
    let owner = report.span(Phase::Parse, "parse the source", || {
        let module = parse(&context, &input.name, &input.name, &input.bytes, limits)?;
        let invalid = || {
            Error::new(ErrorKind::Verify, format!("`{}` is not valid IR", input.name))
                .with_diagnostics(context.take_diagnostics())
        };
        if module.op().verify() { Ok(module) } else { Err(invalid()) }
    })?;
    let module = owner.op();
    Resolved::new(&parts.settings.target)?.attach(&parts.steps, module)?;
    let mut compile = Compile {
        parts,
        context: &context,
        options,
        report,
        actions: AtomicUsize::new(0),
        uncacheable: OnceLock::new(),
        own_passes: OwnPasses::among(&parts.callbacks()),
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
            return Ok(compile.text_only(module.print(Style::WithLocations)));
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
                knobs.extend(schedule.choose(&parts.choices)?);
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
    check_all_chosen_exist(&parts.choices, &knobs)?;
    let reply = report.span(Phase::Serialise, "write the artifact", || {
        if options.wanted == Wanted::Text {
            return Ok(compile.text_only(module.print(Style::Plain)));
        }
        let printed = (options.wanted != Wanted::Artifact).then(|| module.print(Style::Plain));
        let has_named = leaves.iter().any(|leaf| leaf.stock == Some(Stock::NamedPipeline));
        let remedy = if has_named { LOWER_FIRST } else { TRY_TO_LLVM };
        let stack = native_stack_size(limits);
        let version = Some(parts.settings.bytecode());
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
        let stored = Sections::encode(&compile.diagnostics, &signatures, &outline, &bytecode);
        Ok(Compiled { stored, printed, uncacheable: compile.uncacheable.get().cloned() })
    });
    if executor.isolated {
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

impl Compile<'_> {
    fn text_only(&self, text: String) -> Compiled {
        let outline = Err(Error::new(ErrorKind::NotLowered, "the compile has kept only its text"));
        let stored = Sections::encode(&self.diagnostics, &Signatures::default(), &outline, &[]);
        Compiled { stored, printed: Some(text), uncacheable: self.uncacheable.get().cloned() }
    }
}
