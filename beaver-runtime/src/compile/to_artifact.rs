//! The library's driver, which parses the source, runs the steps and writes an artifact.

use super::driver::Driver;
use super::flatten::FlatStep;
use super::job::StepOptions;
use super::progress::{CompileOutput, Progress};
use super::step::Compile;
use crate::artifact::{Body, Contents, Detached, SymbolSummary, detach};
use crate::ffi::native_stack_size;
use crate::input::{Input, parse_input};
use crate::observe::Phase;
use crate::support::Result;

const TRY_TO_LLVM: &str =
    "`stock::to_llvm` (`--plan to_llvm`) lowers every program in MLIR's dialects for a CPU";
const LOWER_FIRST: &str = "lower them in a step of your own, before the stock plan";

pub(crate) struct ToArtifact;

impl Driver for ToArtifact {
    fn run(
        &self,
        compile: Compile<'_>,
        input: &Input<'_>,
        steps: &[FlatStep<'_>],
    ) -> Result<CompileOutput> {
        let module = compile.report.span(Phase::Parse, "parse the source", || {
            let module = parse_input(compile.context, input, &compile.executor.limits)?;
            compile.verify_source(module.op(), input).map(|()| module)
        })?;
        let mut progress = Progress::new(module);
        compile.run_steps(&mut progress, steps, &|_| Ok(()))?;
        if compile.options.reproduced_step().is_some() {
            progress.output.stored =
                Contents::without_module().encode(&Vec::new(), &progress.output.pieces, &[]);
        } else if progress.output.stored.is_empty() {
            let write = || write(compile, &mut progress, steps);
            progress.output.stored =
                compile.report.span(Phase::Serialise, "write the artifact", write)?;
        }
        compile.dispose(progress.module);
        Ok(progress.output)
    }

    fn step_options(&self) -> StepOptions {
        StepOptions {
            verify_each: true,
            warn_of_empty_scopes: true,
            is_observed: false,
            logs_diagnostics: false,
            needs_module: false,
        }
    }

    fn key(&self) -> Vec<u8> {
        Vec::new()
    }
}

fn write<'c>(
    compile: Compile<'c>,
    progress: &mut Progress<'c>,
    steps: &[FlatStep<'_>],
) -> Result<Vec<u8>> {
    let module = progress.module.op();
    let remedy =
        if steps.iter().any(|step| step.stock.is_some()) { LOWER_FIRST } else { TRY_TO_LLVM };
    let constants = compile.cache.give_all(detach(module, Detached::Large))?;
    let stack = native_stack_size(&compile.executor.limits);
    let version = Some(compile.parts.settings.bytecode());
    let (summary, bytecode) = module.read_twice(
        stack,
        |module| SymbolSummary::of(module, remedy, stack),
        |module| module.bytecode(version),
    );
    let bytecode = bytecode.ok_or_else(|| compile.unwritable())?;
    progress.log.record(module);
    let contents = Contents {
        signatures: progress.log.finish(module),
        summary: summary.map(|summary| summary.sealed_by(&bytecode)),
        body: Body::whole(&bytecode),
        constants,
    };
    Ok(contents.encode(&progress.diagnostics, &progress.output.pieces, &[]))
}
