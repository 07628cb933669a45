//! A compile in mlir-opt's manner, which ends in the bytes to write and not in an artifact.

use super::leaves::Leaf;
use super::scope::Progress;
use super::step::Compile;
use super::steps::{Made, no_module};
use crate::base::error::{Error, ErrorKind, Result};
use crate::extend::context::context_for;
use crate::extend::parse::parse_with;
use crate::lowered::artifact::PieceReport;
use crate::native::handles::Op;
use crate::native::ir::Style;
use crate::native::opt::Driver;
use crate::native::pass::PassManager;
use crate::observe::events::Phase;
use crate::observe::manner::Manner;
use crate::services::source::Input;
use beaver_plan::__internal::{ANY, Action, Node, Options, ROOT};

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
    let action =
        Action::Nested { op: root.to_owned(), steps: steps.iter().flat_map(unwrap).collect() };
    Node { action, options: Options::default(), origin: None }
}

impl<'a> Compile<'a> {
    pub(super) fn output(
        &self,
        manner: &Manner,
        input: &Input<'_>,
        leaves: &[Leaf<'_>],
    ) -> Result<Made> {
        let driver = Driver::new(&[&manner.printing_flags[..], &manner.watching_flags].concat())
            .map_err(|reason| {
                Error::new(ErrorKind::Plan, format!("MLIR refuses its flags: {}", reason.trim()))
            })?;
        if manner.expects_diagnostics {
            self.context.start_log();
        }
        let (output, progress) = match self.transform(&driver, manner, input, leaves) {
            Err(error) if manner.expects_diagnostics && may_be_expected(&error) => {
                let pieces = PieceReport::default();
                return Ok(Made {
                    stored: no_module().encode(&self.context.take_log(), &pieces, &[]),
                    pieces,
                    entries: Vec::new(),
                });
            }
            outcome => outcome?,
        };
        let log = manner.expects_diagnostics.then(|| self.context.take_log());
        let stored = no_module().encode(
            log.as_ref().unwrap_or(&progress.diagnostics),
            &progress.pieces,
            &output,
        );
        Ok(self.conclude(progress, stored))
    }

    fn transform(
        &self,
        driver: &Driver,
        manner: &Manner,
        input: &Input<'_>,
        leaves: &[Leaf<'_>],
    ) -> Result<(Vec<u8>, Progress<'a>)> {
        let context = self.context;
        let owner = self.report.span(Phase::Parse, "parse the source", || {
            let read = || {
                driver.parse(
                    context.handle(),
                    &input.bytes,
                    &input.name,
                    !manner.has_explicit_module,
                )
            };
            let root = parse_with(context, &input.name, &input.bytes, &self.executor.limits, read)?;
            let at = |(line, column)| context.handle().location(&input.name, line, column);
            if let Some(start) = manner.starts_at.filter(|_| root.op().location() == at((0, 0))) {
                root.op().set_location(at(start));
            }
            if !manner.trusts_source {
                self.verify_source(root.op(), input)?;
            }
            if manner.checks_round_trip {
                self.check_round_trip(root.op())?;
            }
            Ok::<_, Error>(root)
        })?;
        let root = owner.op();

        // In one pass manager, each function goes through all of a scope's passes before the next
        // does. That shows in dumps, in timings, and in which diagnostics come before a failure.
        let is_order_visible = manner.is_watched() || manner.expects_diagnostics;
        let can_merge = leaves.iter().all(|leaf| {
            leaf.schedule().is_none() && leaf.stock.is_none() && leaf.separate.is_none()
        });
        if !root.is(ROOT) && !can_merge {
            let message = format!(
                "the plan has a schedule, a stock plan or `separately`, which cannot run on `{}`",
                root.name()
            );
            return Err(
                Error::new(ErrorKind::Plan, message).with_help("leave out `--no-implicit-module`")
            );
        }
        let merges = can_merge
            && (!root.is(ROOT) || (is_order_visible && self.options.print_after.is_none()));
        let scope = merges.then(|| as_one_scope(&self.parts.steps, &root.name()));
        let whole = scope.as_ref().map(Leaf::whole);
        let instrument = |manager: &PassManager<'_>| {
            let refusal = || {
                Error::new(ErrorKind::Plan, "MLIR refuses its flags")
                    .with_diagnostics(context.take_diagnostics())
            };
            driver.instrument(manager, manner.dumps_pipeline).then_some(()).ok_or_else(refusal)
        };
        let mut progress = Progress::new(owner);
        self.run_steps(&mut progress, if merges { whole.as_slice() } else { leaves }, &instrument)?;
        let root = progress.module.op();
        let output = self.report.span(Phase::Serialise, "write the output", || {
            match manner.writes_bytecode {
                true => driver
                    .bytecode(root, self.parts.settings.bytecode(), manner.elides_resources)
                    .ok_or_else(|| self.unwritable()),
                false => Ok(driver.print(root)),
            }
        });
        Ok((output?, progress))
    }

    /// Reads `root` back from its text and from its bytecode. A new context keeps the names of resources the same.
    fn check_round_trip(&self, root: Op<'_>) -> Result<()> {
        let text = root.print(Style::Generic);
        for (form, written) in
            [("text", Some(text.clone().into_bytes())), ("bytecode", root.bytecode(None))]
        {
            let context = context_for(self.parts, None, &self.executor.limits, true)?;
            let driver = Driver::new(&[]).ok();
            let copy = driver.as_ref().zip(written).and_then(|(driver, bytes)| {
                driver.parse(context.handle(), &bytes, "<round trip>", false)
            });
            let fault = match copy
                .filter(|copy| copy.op().verify())
                .map(|copy| copy.op().print(Style::Generic))
            {
                Some(again) if again == text => continue,
                Some(again) => format!(
                    "differs:\n{}",
                    similar::TextDiff::from_lines(&text, &again).unified_diff()
                ),
                None => format!(
                    "cannot be read: {}",
                    context
                        .take_diagnostics()
                        .first()
                        .map_or("it was not written", |first| &first.message)
                ),
            };
            root.location()
                .emit_error(&format!("after a round trip through {form}, the IR {fault}"));
            return Err(Error::new(ErrorKind::Verify, "the IR does not survive a round trip")
                .with_diagnostics(self.context.take_diagnostics()));
        }
        Ok(())
    }
}
