//! One compile in one fresh context: parse, run the steps, serialise.

use super::leaves::{Leaf, leaves};
use super::scope::Progress;
use super::step::Compile;
use super::steps::{Made, no_module};
use crate::base::digest::Digest;
use crate::base::error::{Error, ErrorKind, Result};
use crate::engine::schedule::own_passes::OwnPasses;
use crate::extend::context::context_for;
use crate::extend::parse::parse_input;
use crate::extend::registry::Declaration;
use crate::lowered::artifact::Contents;
use crate::lowered::body::Body;
use crate::lowered::constants::{Detached, detach};
use crate::services::shelf::Shelf;
use crate::stock::pipelines::with_stock_callbacks;

use crate::lowered::outline::Outline;

use crate::native::stack::native_stack_size;
use crate::observe::events::{Phase, Report};
use crate::observe::options::{CompileOptions, PrintAfter};
use crate::services::executor::Executor;
use crate::services::source::Input;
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
    pub(super) made: Made,
    /// Why nothing of it must be cached.
    pub(super) uncacheable: Option<String>,
}

/// Without `surroundings`, no piece is cached.
pub(super) fn run(
    executor: &Executor,
    parts: &PlanParts,
    input: &Input<'_>,
    options: &CompileOptions,
    report: &dyn Report,
    shelf: &dyn Shelf,
    surroundings: Option<Digest>,
) -> Result<Compiled> {
    let leaves = leaves(parts);
    check_selection(options, &leaves)?;
    let context = context_for(
        &with_stock_callbacks(parts),
        options.actions.is_none().then(|| executor.pool()),
        &executor.limits,
        false,
    )?;
    let _declaration = Declaration::new(context.handle(), parts);
    let (actions, uncacheable, own_passes) =
        (&AtomicUsize::new(0), &OnceLock::new(), &OwnPasses::among(&parts.callbacks()));
    let compile = Compile {
        shelf,
        surroundings,
        executor,
        parts,
        context: &context,
        options,
        report,
        actions,
        uncacheable,
        own_passes,
    };
    let outcome = match options.manner() {
        Some(manner) => compile.output(manner, input, &leaves),
        None => compile.artifact(input, &leaves),
    };
    let compiled = outcome.map(|made| Compiled { made, uncacheable: uncacheable.get().cloned() });
    if executor.isolated {
        std::mem::forget(context);
    }
    compiled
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

impl<'a> Compile<'a> {
    fn artifact(&self, input: &Input<'_>, leaves: &[Leaf<'_>]) -> Result<Made> {
        let (context, limits) = (self.context, &self.executor.limits);
        let mut progress =
            Progress::new(self.report.span(Phase::Parse, "parse the source", || {
                let module = parse_input(context, input, limits)?;
                self.verify_source(module.op(), input).map(|()| module)
            })?);
        self.run_steps(&mut progress, leaves, &|_| Ok(()))?;
        let stored = match progress.artifact.take() {
            Some(stored) => stored,
            None if self.options.reproduced_step().is_some() => {
                no_module().encode(&Vec::new(), &progress.pieces, &[])
            }
            None => self.report.span(Phase::Serialise, "write the artifact", || {
                self.write(&mut progress, leaves)
            })?,
        };
        Ok(self.conclude(progress, stored))
    }

    fn write(&self, progress: &mut Progress<'a>, leaves: &[Leaf<'_>]) -> Result<Vec<u8>> {
        let has_named = leaves.iter().any(|leaf| leaf.stock.is_some());
        let (module, remedy) =
            (progress.module.op(), if has_named { LOWER_FIRST } else { TRY_TO_LLVM });
        let constants = self.shelf.give_all(detach(module, Detached::Large))?;
        let (stack, version) =
            (native_stack_size(&self.executor.limits), Some(self.parts.settings.bytecode()));
        let (outline, bytecode) = module.read_twice(
            stack,
            |module| Outline::of(module, remedy, stack),
            |module| module.bytecode(version),
        );
        let bytecode = bytecode.ok_or_else(|| self.unwritable())?;
        progress.log.record(module);
        let (signatures, outline) =
            (progress.log.finish(module), outline.map(|outline| outline.sealed_by(&bytecode)));
        Ok(Contents { signatures, outline, body: Body::whole(&bytecode), constants }.encode(
            &progress.diagnostics,
            &progress.pieces,
            &[],
        ))
    }
}
