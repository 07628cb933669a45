//! Reads, runs and writes one input as mlir-opt's flags ask. The compile ends in the bytes to write, and keeps no module.

use super::opt_literals::print_quickly;
use crate::artifact::Contents;
use crate::compile::{
    Compile, CompileOutput, Driver, FlatStep, Progress, StepOptions, context_for,
};
use crate::ffi::{MlirOpt, Op, OwnedOp, PassManager, Style};
use crate::input::{Input, parse_quickly, parse_with};
use crate::observe::Phase;
use crate::support::{Error, ErrorKind, Result, encode};
use beaver_plan::__internal::{ANY, Action, Node, Options, ROOT};
use serde::Serialize;

#[derive(Default, Serialize)]
pub(super) struct OptDriver {
    /// MLIR's own flags that change how IR is printed.
    pub(super) printing_flags: Vec<String>,
    /// MLIR's own flags that dump or time the passes as they run.
    pub(super) watching_flags: Vec<String>,
    pub(super) dumps_pipeline: bool,
    pub(super) writes_bytecode: bool,
    pub(super) elides_resources: bool,
    pub(super) has_explicit_module: bool,
    /// For a later part of a split file, the line and column that its implicit module gets.
    pub(super) starts_at: Option<(u32, u32)>,
    pub(super) trusts_source: bool,
    pub(super) trusts_passes: bool,
    pub(super) checks_round_trip: bool,
    /// Whether diagnostics are wanted as MLIR gave them, and an error among them is no failure.
    pub(super) expects_diagnostics: bool,
    /// Whether a scope that matches no op is to be expected, and so is worth no warning.
    pub(super) allows_empty_scopes: bool,
}

impl Driver for OptDriver {
    fn run(
        &self,
        compile: Compile<'_>,
        input: &Input<'_>,
        steps: &[FlatStep<'_>],
    ) -> Result<CompileOutput> {
        let flags = [&self.printing_flags[..], &self.watching_flags].concat();
        let opt = MlirOpt::new(&flags).map_err(|reason| {
            Error::new(ErrorKind::Plan, format!("MLIR refuses its flags: {}", reason.trim()))
        })?;
        if self.expects_diagnostics {
            compile.context.start_log();
        }
        let parse = || self.parse(compile, &opt, input);
        let root = compile.report.span(Phase::Parse, "parse the source", parse);
        let (text, mut output, mut diagnostics) = match root
            .and_then(|root| self.transform(compile, &opt, root, steps, input.bytes.len()))
        {
            Ok((text, progress)) => {
                compile.dispose(progress.module);
                (text, progress.output, progress.diagnostics)
            }
            Err(error) if self.expects_diagnostics && may_be_expected(&error) => Default::default(),
            Err(error) => return Err(error),
        };
        if self.expects_diagnostics {
            diagnostics = compile.context.take_log();
        }
        output.stored = Some(Contents::without_module().encode(&diagnostics, &output.pieces, text));
        Ok(output)
    }

    fn step_options(&self) -> StepOptions {
        StepOptions {
            verify_each: !self.trusts_passes,
            warn_of_empty_scopes: !self.allows_empty_scopes,
            is_observed: self.dumps_pipeline || !self.watching_flags.is_empty(),
            logs_diagnostics: self.expects_diagnostics,
            needs_module: true,
        }
    }

    fn key(&self) -> Vec<u8> {
        encode(self)
    }
}

impl OptDriver {
    fn parse<'c>(
        &self,
        compile: Compile<'c>,
        opt: &MlirOpt,
        input: &Input<'_>,
    ) -> Result<OwnedOp<'c>> {
        let Input { name, bytes } = input;
        let context = compile.context.handle();
        let parse = |text: &[u8]| opt.parse(context, text, name, !self.has_explicit_module);
        // The log of diagnostics and MLIR's timers would show a first attempt.
        let is_watched = self.expects_diagnostics || !self.watching_flags.is_empty();
        let quickly =
            || if is_watched { None } else { parse_quickly(compile.context, bytes, parse) };
        let read = || quickly().or_else(|| parse(bytes));
        let root = parse_with(compile.context, name, bytes, &compile.executor.limits, read)?;
        if let Some((line, column)) = self.starts_at
            && root.op().location() == context.location(name, 0, 0)
        {
            root.op().set_location(context.location(name, line, column));
        }
        if !self.trusts_source {
            compile.verify_source(root.op(), input)?;
        }
        if self.checks_round_trip {
            check_round_trip(compile, root.op())?;
        }
        Ok(root)
    }

    /// Runs the steps, and returns the bytes to write, in parts.
    fn transform<'c>(
        &self,
        compile: Compile<'c>,
        opt: &MlirOpt,
        root: OwnedOp<'c>,
        steps: &[FlatStep<'_>],
        source_length: usize,
    ) -> Result<(Vec<Vec<u8>>, Progress<'c>)> {
        let name = root.op().name();
        let can_merge = steps.iter().all(|step| {
            step.schedule().is_none() && step.stock.is_none() && step.separate.is_none()
        });
        if name != ROOT && !can_merge {
            let message = format!(
                "the plan has a schedule, a stock plan or `separately`, which cannot run on `{name}`"
            );
            let help = "leave out `--no-implicit-module`";
            return Err(Error::new(ErrorKind::Plan, message).with_help(help));
        }
        let instrument = |manager: &PassManager<'_>| {
            if opt.instrument(manager, self.dumps_pipeline) {
                return Ok(());
            }
            Err(Error::new(ErrorKind::Plan, "MLIR refuses its flags")
                .with_diagnostics(compile.context.take_diagnostics()))
        };
        let mut progress = Progress::new(root);
        // In one pass manager, each function goes through all of a scope's passes before the next
        // does. That shows in dumps, in timings, and in which diagnostics come before a failure.
        let is_order_visible = self.step_options().is_observed || self.expects_diagnostics;
        if can_merge
            && (name != ROOT || (is_order_visible && compile.options.print_after.is_none()))
        {
            let scope = as_one_scope(&compile.parts.steps, &name);
            compile.run_steps(&mut progress, &[FlatStep::whole(&scope)], &instrument)?;
        } else {
            compile.run_steps(&mut progress, steps, &instrument)?;
        }
        let root = progress.module.op();
        let written = compile.report.span(Phase::Serialise, "write the output", || {
            if self.writes_bytecode {
                let version = compile.parts.settings.bytecode();
                return Some(vec![opt.bytecode(root, version, self.elides_resources)?]);
            }
            // Such a flag decides by its size how a constant is printed.
            let heeds_sizes = self.printing_flags.iter().any(|flag| flag.contains("-if-larger"));
            let quickly = if heeds_sizes { None } else { print_quickly(opt, root) };
            quickly.or_else(|| Some(vec![opt.print(root, source_length + source_length / 8)]))
        });
        Ok((written.ok_or_else(|| compile.unwritable())?, progress))
    }
}

/// Whether a failure is MLIR's verdict on the input, which a test may expect.
fn may_be_expected(error: &Error) -> bool {
    use ErrorKind::{Callback, DefiniteFailure, Parse, Pass, SilenceableFailure, Verify};
    matches!(error.kind(), Parse | Verify | Pass | Callback | SilenceableFailure | DefiniteFailure)
}

/// All of `steps` as one scope on `root`. A scope that names such a root, if that is no module, means the root itself.
fn as_one_scope(steps: &[Node], root: &str) -> Node {
    let unwrap = |node: &Node| match &node.action {
        Action::Nested { op, steps } if root != ROOT && (op == root || op == ANY) => steps.clone(),
        _ => vec![node.clone()],
    };
    let steps = steps.iter().flat_map(unwrap).collect();
    let action = Action::Nested { op: root.to_owned(), steps };
    Node { action, options: Options::default(), origin: None }
}

/// Reads `root` back from its text and from its bytecode. A new context keeps the names of resources the same.
fn check_round_trip(compile: Compile<'_>, root: Op<'_>) -> Result<()> {
    let text = root.print(Style::Generic);
    let forms = [("text", Some(text.clone().into_bytes())), ("bytecode", root.bytecode(None))];
    for (form, written) in forms {
        let context = context_for(compile.parts, None, &compile.executor.limits, true)?;
        let opt = MlirOpt::new(&[]).ok();
        let read = |(opt, bytes): (&MlirOpt, Vec<u8>)| {
            opt.parse(context.handle(), &bytes, "<round trip>", false)
        };
        let copy = opt.as_ref().zip(written).and_then(read).filter(|copy| copy.op().verify());
        let fault = match copy.map(|copy| copy.op().print(Style::Generic)) {
            Some(again) if again == text => continue,
            Some(again) => {
                format!("differs:\n{}", similar::TextDiff::from_lines(&text, &again).unified_diff())
            }
            None => match context.take_diagnostics().first() {
                Some(first) => format!("cannot be read: {}", first.message),
                None => "cannot be read: it was not written".to_owned(),
            },
        };
        root.location().emit_error(&format!("after a round trip through {form}, the IR {fault}"));
        return Err(Error::new(ErrorKind::Verify, "the IR does not survive a round trip")
            .with_diagnostics(compile.context.take_diagnostics()));
    }
    Ok(())
}
