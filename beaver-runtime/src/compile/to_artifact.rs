//! The library's driver, which parses the source, runs the steps and writes an artifact.

use super::driver::Driver;
use super::flatten::FlatStep;
use super::incremental::Outline;
use super::job::StepOptions;
use super::progress::{CompileOutput, Progress};
use super::step::{Compile, with_compile};
use crate::artifact::{Body, Contents, Detached, SymbolSummary, detach};
use crate::cache::Bulk;
use crate::ffi::{OwnedOp, native_stack_size};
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
        let starts_with_pieces = steps.first().is_some_and(|step| step.separate.is_some());
        let record = compile.last_record.filter(|_| starts_with_pieces);
        let mut outline = record.and_then(|record| Outline::of(&input.bytes, record));
        let Some(known) = outline.as_mut().filter(|outline| outline.is_hollow()) else {
            return from_whole(compile, input, steps, outline);
        };
        if let Some(output) = from_hollow(compile, input, steps, known)? {
            return Ok(output);
        }
        // The first context has the names of the source's resources.
        let outline = outline.map(Outline::knowing_nothing);
        let pool = Some(compile.executor.pool());
        with_compile(compile.job, pool, |compile| from_whole(compile, input, steps, outline))?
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

fn parse<'c>(compile: Compile<'c>, input: &Input<'_>, what: &str) -> Result<OwnedOp<'c>> {
    compile.report.span(Phase::Parse, &format!("parse {what}"), || {
        let module = parse_input(compile.context, input, &compile.executor.limits)?;
        compile.verify_source(module.op(), input).map(|()| module)
    })
}

/// What the parser or a verifier says about a body must be said in every compile, so no such source is recorded.
fn start<'c>(
    compile: Compile<'c>,
    module: OwnedOp<'c>,
    outline: Option<&'c mut Outline<'_>>,
) -> Progress<'c> {
    let outline = outline.filter(|_| !compile.context.has_diagnostics());
    let outline = outline.and_then(|outline| outline.confirmed_by(module.op()));
    Progress { outline, ..Progress::new(module) }
}

fn from_whole(
    compile: Compile<'_>,
    input: &Input<'_>,
    steps: &[FlatStep<'_>],
    mut outline: Option<Outline<'_>>,
) -> Result<CompileOutput> {
    let mut progress = start(compile, parse(compile, input, "the source")?, outline.as_mut());
    compile.run_steps(&mut progress, steps, &|_| Ok(()))?;
    finish(compile, progress, steps)
}

/// It gives nothing if only the whole source will do. That includes saying what is wrong with it.
fn from_hollow(
    compile: Compile<'_>,
    input: &Input<'_>,
    steps: &[FlatStep<'_>],
    outline: &mut Outline<'_>,
) -> Result<Option<CompileOutput>> {
    let hollow = input.with_text(outline.hollow_text());
    let Ok(module) = parse(compile, &hollow, &outline.describe_unknown()) else {
        return Ok(None);
    };
    let mut progress = start(compile, module, Some(outline));
    if !progress.is_hollow() {
        return Ok(None);
    }
    compile.run_steps(&mut progress, steps, &|_| Ok(()))?;
    if progress.is_hollow() {
        return Ok(None);
    }
    finish(compile, progress, steps).map(Some)
}

fn finish<'c>(
    compile: Compile<'c>,
    mut progress: Progress<'c>,
    steps: &[FlatStep<'_>],
) -> Result<CompileOutput> {
    if compile.options.reproduced_step().is_some() {
        progress.output.stored = Some(Contents::without_module().encode(
            &Vec::new(),
            &progress.output.pieces,
            Vec::new(),
        ));
    } else if progress.output.stored.is_none() {
        let write = || write(compile, &mut progress, steps);
        progress.output.stored =
            Some(compile.report.span(Phase::Serialise, "write the artifact", write)?);
    }
    compile.dispose(progress.module);
    Ok(progress.output)
}

fn write<'c>(
    compile: Compile<'c>,
    progress: &mut Progress<'c>,
    steps: &[FlatStep<'_>],
) -> Result<Bulk> {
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
    Ok(contents.encode(&progress.diagnostics, &progress.output.pieces, Vec::new()))
}
