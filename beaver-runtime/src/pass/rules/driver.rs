//! Runs rules on MLIR's greedy driver.
//!
//! MLIR dispatches an action for each pattern that it tries, which would cost more than most rules take to fail. So all
//! the rules of one root are one pattern, which no handler sees, and a rule is an action only once it has matched.

use super::attempt::Mode;
use super::set::{Rule, Rules, builder_before};
use super::settling::Progress;
use crate::ffi::{DISPATCHER, Op as RawOp, runs_started};
use crate::ir::{Builder, Op, Pattern};
use crate::pass::rust_pass::{Instance, PassContext, rust_pass};
use crate::support::{Error, Result};
use std::cell::RefCell;
use std::collections::BTreeMap;

/// Applies the first of `rules` that fits `op`, before which `builder` must stand, and returns its name.
fn apply_first<'a>(
    rules: &[&'static Rule],
    builder: &Builder<'a>,
    op: Op<'a>,
) -> Result<Option<&'static str>> {
    for rule in rules {
        if rule.try_on(builder, op, Mode::Driven)?.is_some() {
            return Ok(Some(rule.name));
        }
    }
    Ok(None)
}

/// Applies the first of a dialect's `rules` that fits `op`, under a driver that is not Beaver's.
pub(crate) fn canonicalise(rules: &[&'static Rule], op: Op<'_>) -> Result<()> {
    /// The sweep and the isolated op that a thread's rewrites are in.
    type Run = (u64, RawOp<'static>);
    thread_local! {
        static LATEST: RefCell<Option<(Run, Progress)>> = const { RefCell::new(None) };
    }
    if rules.is_empty() {
        return Ok(());
    }
    let root = op.session.root;
    let run = (runs_started(), root);
    let latest = LATEST.take().filter(|(other, _)| *other == run);
    let mut progress = latest.map(|(_, progress)| progress).unwrap_or_default();
    let mut outcome = Ok(());
    // That driver cannot be told to stop, so after an error the rules must leave it no more work.
    if !progress.has_failed {
        outcome = match apply_first(rules, &builder_before(op)?, op) {
            Ok(Some(rule)) => progress.note(rule, op.raw, root),
            other => other.map(drop),
        };
        progress.has_failed = outcome.is_err();
    }
    LATEST.set(Some((run, progress)));
    outcome
}

fn apply(cx: &mut PassContext<'_>, rules: &'static [Rule]) -> Result<usize> {
    let mut by_root = BTreeMap::<_, Vec<_>>::new();
    for rule in rules {
        by_root.entry(rule.left.name).or_default().push(rule);
    }
    let progress = &RefCell::new(Progress::default());
    let pattern = |(root, rules): (_, Vec<_>)| {
        Pattern::on_view(root, DISPATCHER, move |builder, op| {
            if let Some(rule) = apply_first(&rules, builder, op)? {
                progress.borrow_mut().note(rule, op.raw, builder.session.root)?;
            }
            Ok(())
        })
    };
    cx.apply_patterns(&Vec::from_iter(by_root.into_iter().map(pattern)), usize::MAX)
}

#[doc(hidden)]
pub fn pass_of(rules: &'static [Rule]) -> Instance {
    rust_pass(move |cx| Ok(apply(cx, rules).map(drop)?))
}

impl PassContext<'_> {
    /// Applies `rules`, folding and dead-code removal until nothing changes, and returns how many rewrites the rules
    /// made. The pass's `creates` must list the dialects of their right sides.
    ///
    /// # Errors
    ///
    /// If a rule panics or builds something that cannot replace its root, or the rules never settle.
    pub fn apply_rules(&mut self, rules: &Rules) -> Result<usize, Error> {
        apply(self, rules.list)
    }
}
