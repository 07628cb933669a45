//! One compile in one fresh context: parse, run the steps, serialise.

use super::leaves::{Leaf, Stock, leaves};
use super::step::Compile;
use super::steps::TRY_TO_LLVM;
use crate::base::error::{Error, ErrorKind, Result};
use crate::engine::schedule::own_passes::OwnPasses;
use crate::extend::context::context_for;
use crate::extend::parse::parse;
use crate::extend::registry::Declaration;
use crate::lowered::artifact::Sections;
use crate::lowered::outline::Outline;
use crate::lowered::signature::log::SignatureLog;
use crate::native::ir::Style;
use crate::native::stack::native_stack_size;
use crate::observe::events::{Phase, Report};
use crate::observe::options::{CompileOptions, PrintAfter, Wanted};
use crate::services::executor::Executor;
use crate::services::source::Input;
use beaver_plan::__internal::{PlanParts, Problem};
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;

const LOWER_FIRST: &str = "lower them in a step of your own, before the stock plan";

/// What running the steps gives back.
#[derive(Serialize, Deserialize)]
pub(super) struct Compiled {
    /// The artifact's encoded [`Sections`].
    #[serde(with = "serde_bytes")]
    pub(super) stored: Vec<u8>,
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
    let leaves = leaves(parts);
    check_selection(options, &leaves)?;
    let context = context_for(
        parts,
        options.actions.is_none().then(|| executor.pool()),
        &executor.limits,
        false,
    )?;
    let _declaration = Declaration::new(context.handle(), parts);
    let mut compile = Compile {
        executor,
        parts,
        context: &context,
        options,
        report,
        actions: AtomicUsize::new(0),
        uncacheable: OnceLock::new(),
        own_passes: OwnPasses::among(&parts.callbacks()),
        diagnostics: Vec::new(),
    };
    let stored = match options.manner() {
        Some(manner) => compile.output(manner, input, &leaves),
        None => compile.artifact(input, &leaves),
    };
    let uncacheable = compile.uncacheable.take();
    if executor.isolated {
        std::mem::forget(context);
    }
    Ok(Compiled { stored: stored?, uncacheable })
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
    fn artifact(&mut self, input: &Input<'_>, leaves: &[Leaf<'_>]) -> Result<Vec<u8>> {
        let (context, limits) = (self.context, &self.executor.limits);
        let owner = self.report.span(Phase::Parse, "parse the source", || {
            let module = parse(context, &input.name, &input.name, &input.bytes, limits)?;
            self.verify_source(module.op(), input).map(|()| module)
        })?;
        let (module, mut signatures) = (owner.op(), SignatureLog::default());
        let last =
            if let Wanted::TextBefore(step) = self.options.wanted { Some(step) } else { None };
        self.run_steps(module, leaves, last, &|_| Ok(()), &mut |module| signatures.record(module))?;
        if last.is_some() {
            return Ok(self.output_only(module.print(Style::WithLocations).as_bytes()));
        }

        let stored = self.report.span(Phase::Serialise, "write the artifact", || {
            let has_named = leaves.iter().any(|leaf| leaf.stock == Some(Stock::NamedPipeline));
            let remedy = if has_named { LOWER_FIRST } else { TRY_TO_LLVM };
            let (stack, version) =
                (native_stack_size(limits), Some(self.parts.settings.bytecode()));
            let (outline, bytecode) = module.read_twice(
                stack,
                |module| Outline::of(module, remedy, stack),
                |module| module.bytecode(version),
            );
            let bytecode = bytecode.ok_or_else(|| self.unwritable())?;
            let outline = outline.map(|outline| outline.sealed_by(&bytecode));
            signatures.record(module);
            Ok(Sections::encode(
                &self.diagnostics,
                &signatures.finish(module),
                &outline,
                &bytecode,
                &[],
            ))
        });
        self.dispose(owner);
        stored
    }
}
