//! Runs users' rewrites on MLIR's greedy driver, and stops it before it can see invalid IR.

use super::names::check_op_name;
use crate::ffi::{Op as RawOp, Pattern as RawPattern, Rewriter, Verdict, apply_greedily, verify};
use crate::ir::{Pattern, Root, Session, refuse};
use crate::support::{Error, Result};
use std::cell::{Cell, OnceCell};

pub(crate) fn apply_patterns(
    outer: &mut Session,
    patterns: &[Pattern<'_>],
    max_rewrites: usize,
) -> Result<usize> {
    outer.check_well_formed()?;
    outer.flush();
    let root = outer.root;
    // The driver folds, and folding trusts the IR.
    verify(root)?;
    for pattern in patterns {
        if let Root::Named(op) = &pattern.root {
            check_op_name(root.context(), op, format_args!("the pattern `{}`", pattern.name))?;
        }
    }
    let rewrites = Cell::new(0);
    let failure = OnceCell::<Error>::new();
    let attempt = |pattern: &Pattern<'_>, op: RawOp<'_>, rewriter: Rewriter<'_>| {
        let session = Session::new(root, Some(rewriter));
        let location = op.location();
        let mut outcome = Pattern::attempt(&pattern.name, &*pattern.rewrite, &session, op);
        rewrites.set(rewrites.get() + usize::from(session.has_changed.get()));
        if outcome.is_ok() && rewrites.get() > max_rewrites {
            let message = format!(
                "the patterns made more than {max_rewrites} rewrites, the last by `{}`",
                pattern.name
            );
            outcome =
                refuse(message, "check that no pattern matches its own output, or raise the bound");
        }
        if let Err(error) = outcome {
            failure.get_or_init(|| {
                if error.cause().is_some() { error } else { error.located(location) }
            });
            return Verdict::Stop;
        }
        if session.has_changed.get() { Verdict::Changed } else { Verdict::Unchanged }
    };
    let bound: Vec<_> = patterns
        .iter()
        .map(|pattern| move |op: RawOp<'_>, rewriter: Rewriter<'_>| attempt(pattern, op, rewriter))
        .collect();
    let named: Vec<_> = patterns
        .iter()
        .zip(&bound)
        .map(|(pattern, bound)| {
            let root = match &pattern.root {
                Root::Any => None,
                Root::Named(op) => Some(op.as_str()),
                Root::Typed(op) => Some(*op),
            };
            RawPattern { name: &pattern.name, root, benefit: pattern.benefit, rewrite: bound }
        })
        .collect();
    // The driver gives up after ten sweeps. Go on for as long as the patterns make progress.
    let mut before = None;
    while before.replace(rewrites.get()) != Some(rewrites.get())
        && !apply_greedily(root, &named)
        && failure.get().is_none()
    {}
    failure.get().cloned().map_or(Ok(rewrites.get()), Err)
}
