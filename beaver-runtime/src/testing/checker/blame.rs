//! Narrows a step that changes a result down to one pattern or fold, by leaving out all that come after some point.

use super::checkpoints::Checkpoint;
use crate::ffi::UNNAMED;
use crate::observe::{Action, Actions, CompileOptions};
use crate::support::Result;
use std::sync::mpsc;

/// What a path ends in if the program is right until it is optimised as machine code.
pub(super) const LLVM: &str = "LLVM's optimiser";

fn rewrites() -> Actions {
    Actions::new().tag(Action::PATTERN).tag(Action::FOLD)
}

/// `is_wrong` compiles the checkpoint and judges it, if it can. It is none if the step is wrong without its rewrites too, or cannot do without them.
pub(super) fn first_wrong_rewrite(
    checkpoint: &Checkpoint,
    is_wrong: impl Fn(&CompileOptions) -> Result<Option<bool>>,
) -> Result<Option<String>> {
    let (sender, receiver) = mpsc::channel();
    let log = rewrites().effective().observe(move |action| _ = sender.send(action.clone()));
    if is_wrong(&CompileOptions::new().actions(log))?.is_none() {
        return Ok(None);
    }
    let applied = Vec::from_iter(receiver.try_iter());
    // A lowering cannot do without its own patterns, so those that only simplify are tried first.
    for only_optional in [true, false] {
        let (step, inside) = (checkpoint.step.clone(), format!("{} > ", checkpoint.step));
        let is_suspect = move |action: &Action| {
            (action.step == step || action.step.starts_with(&inside))
                && (action.is_optional || !only_optional)
        };
        let suspects = Vec::from_iter(applied.iter().filter(|action| is_suspect(action)));
        let is_wrong_after = |count: usize| {
            let end = suspects[count].index;
            let is_suspect = is_suspect.clone();
            let actions = rewrites().skip(move |action| action.index >= end && is_suspect(action));
            is_wrong(&CompileOptions::new().actions(actions))
        };
        let mut right = 0;
        let mut wrong = suspects.len();
        if suspects.is_empty() || is_wrong_after(0)? == Some(true) {
            continue;
        }
        while wrong - right > 1 {
            let middle = right.midpoint(wrong);
            if is_wrong_after(middle)? == Some(true) {
                wrong = middle;
            } else {
                right = middle;
            }
        }
        if is_wrong_after(right)? == Some(false) {
            return Ok(Some(describe(suspects[right])));
        }
    }
    Ok(None)
}

fn describe(action: &Action) -> String {
    let place =
        action.location.as_ref().map(|location| format!(" at {location}")).unwrap_or_default();
    match action.name.as_str() {
        _ if action.tag == Action::FOLD => format!("the fold of `{}`{place}", action.op),
        UNNAMED => format!("a pattern with no name, on `{}`{place}", action.op),
        name => format!("the pattern `{name}`, on `{}`{place}", action.op),
    }
}
