//! Runs users' rewrites and MLIR's sets of patterns on the greedy driver, and stops it before it can see invalid IR.

use super::names::check_op_name;
use crate::ffi::{
    Ctx, Greedy, Op as RawOp, OwnedOp, Parts, Rewriter, Verdict, plain_pattern_name, verify,
};
use crate::ir::{Contents, Pattern, Root, Session, refuse};
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::{Problem, catalogue, quoted_list};
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;

/// The driver's own folds need not settle. It goes on for this many sweeps after a pattern last matched.
const IDLE_SWEEPS: usize = 10;

struct Run<'p> {
    root: RawOp<'static>,
    max_rewrites: usize,
    rewrites: Cell<usize>,
    /// The patterns whose changes in this sweep have been checked only in part.
    postponed: RefCell<BTreeSet<&'p str>>,
    failure: OnceCell<Error>,
}

impl<'p> Run<'p> {
    fn count_rewrite(&self, pattern: impl FnOnce() -> String) -> Result<()> {
        self.rewrites.set(self.rewrites.get() + 1);
        if self.rewrites.get() <= self.max_rewrites {
            return Ok(());
        }
        let message = format!(
            "the patterns made more than {} rewrites, the last by `{}`",
            self.max_rewrites,
            pattern()
        );
        refuse(message, "check that no pattern matches its own output, or raise the bound")
    }

    fn attempt(&self, pattern: &'p Pattern<'_>, op: RawOp<'_>, rewriter: Rewriter<'_>) -> Verdict {
        let Contents::Rewrite(rewrite) = &pattern.contents else { return Verdict::Unchanged };
        let mut session = Session::for_pattern(self.root, rewriter);
        session.may_postpone = true;
        let location = op.location();
        let mut outcome = Pattern::attempt(&pattern.name, &**rewrite, &session, op);
        if outcome.is_ok() && session.has_changed() {
            outcome = self.count_rewrite(|| pattern.name.clone());
        }
        if let Err(error) = outcome {
            self.failure.get_or_init(|| error.or_located(location));
            return Verdict::Stop;
        }
        if session.has_postponed.get() {
            self.postponed.borrow_mut().insert(&pattern.name);
        }
        if session.has_changed() { Verdict::Changed } else { Verdict::Unchanged }
    }

    /// Returns whether anything changed.
    fn sweep(&self, greedy: &mut Greedy<'_>) -> Result<bool> {
        let matched = |name: &[u8]| {
            if let Err(error) =
                self.count_rewrite(|| plain_pattern_name(&String::from_utf8_lossy(name)))
            {
                self.failure.get_or_init(|| error);
            }
        };
        let allowed = self.max_rewrites.saturating_sub(self.rewrites.get());
        let has_changed = greedy.sweep(allowed.saturating_add(1), matched);
        if let Some(failure) = self.failure.get() {
            return Err(failure.clone());
        }
        let postponed = self.postponed.take();
        if !postponed.is_empty() {
            let help =
                || format!("a pattern must leave the IR valid; check {}", quoted_list(&postponed));
            verify(self.root).map_err(|error| error.with_help(help()))?;
        }
        Ok(greedy.simplify_regions() || has_changed)
    }
}

fn add_upstream(greedy: &mut Greedy<'_>, context: Ctx<'static>, name: &str) -> Result<()> {
    if !catalogue().patterns.contains(&name) {
        let message = format!("MLIR has no set of patterns `{name}`");
        let problem = Problem::unknown(message, name, catalogue().patterns.iter().copied());
        return Err(Error::of(ErrorKind::Callback, problem));
    }
    if !context.has_loaded("transform") {
        let message =
            format!("the patterns `{name}` are in the dialect `transform`, which is not loaded");
        return refuse(message, "add `creates = [\"transform\"]` to the pass");
    }
    let op = format!("transform.apply_patterns.{name}");
    let descriptor = OwnedOp::create(&op, context.unknown_location(), Parts::default());
    if verify(descriptor.op()).is_err() || !greedy.add_described(descriptor) {
        let message = format!("the patterns `{name}` need an option, or the state of a schedule");
        return refuse(message, "apply them in a schedule");
    }
    Ok(())
}

pub(crate) fn apply_patterns(
    outer: &mut Session,
    patterns: &[Pattern<'_>],
    max_rewrites: usize,
) -> Result<usize> {
    outer.hand_over()?;
    let root = outer.root;
    // The driver folds, and folding trusts the IR.
    verify(root)?;
    let run = &Run {
        root,
        max_rewrites,
        rewrites: Cell::new(0),
        postponed: RefCell::default(),
        failure: OnceCell::new(),
    };
    let attempts = Vec::from_iter(patterns.iter().map(|pattern| {
        move |op: RawOp<'_>, rewriter: Rewriter<'_>| run.attempt(pattern, op, rewriter)
    }));
    let mut greedy = Greedy::new(root);
    for (pattern, attempt) in patterns.iter().zip(&attempts) {
        let op = match &pattern.root {
            Root::Any => None,
            Root::Typed(op) => Some(*op),
            Root::Named(op) => {
                check_op_name(root.context(), op, format_args!("the pattern `{}`", pattern.name))?;
                Some(op.as_str())
            }
        };
        match pattern.contents {
            Contents::Rewrite(_) => greedy.add(&pattern.name, op, pattern.benefit, attempt),
            Contents::Canonicalisations => greedy.add_canonicalisations(),
            Contents::Upstream => add_upstream(&mut greedy, root.context(), &pattern.name)?,
        }
    }
    let mut idle_sweeps = 0;
    while idle_sweeps < IDLE_SWEEPS {
        let before = run.rewrites.get();
        if !run.sweep(&mut greedy)? {
            break;
        }
        idle_sweeps = if run.rewrites.get() == before { idle_sweeps + 1 } else { 0 };
    }
    Ok(run.rewrites.get())
}
