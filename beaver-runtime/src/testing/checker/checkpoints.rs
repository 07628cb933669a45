//! The plans that run a program as it is after each of a plan's steps.

use crate::pass::PassCode;
use crate::stock::{is_fast, named, reference_step};
use beaver_plan::__internal::{ANY, Action, Node, parts, with_steps};
use beaver_plan::Plan;

pub(super) struct Checkpoint {
    /// The path of the step that has just run. The first checkpoint has none.
    pub(super) step: String,
    pub(super) plan: Plan,
    /// Whether it ends in the literal lowering, and not in the plan's own.
    pub(super) is_literal: bool,
    /// Whether a step so far may reorder sums and approximate functions.
    pub(super) is_fast: bool,
}

/// The steps inside a scope, unless they decide together where they run.
fn inner_steps(node: &Node) -> Option<&[Node]> {
    match &node.action {
        Action::Nested { op, steps } if op != ANY => Some(steps),
        _ => None,
    }
}

/// Each step that is no scope, with its path.
fn flattened<'p>(steps: &'p [Node], around: &[String], found: &mut Vec<(String, &'p Node)>) {
    for step in steps {
        let path = [around, &[step.label()]].concat();
        match inner_steps(step) {
            Some(inner) => flattened(inner, &path, found),
            None => found.push((path.join(" > "), step)),
        }
    }
}

/// The tree with only the steps that `keeps` is true of, which is asked of them in order.
fn pruned(steps: &[Node], keeps: &mut impl FnMut(&Node) -> bool) -> Vec<Node> {
    let mut kept = Vec::new();
    for step in steps {
        match (inner_steps(step), &step.action) {
            (Some(inner), Action::Nested { op, .. }) => {
                let steps = pruned(inner, keeps);
                if !steps.is_empty() {
                    kept.push(Node {
                        action: Action::Nested { op: op.clone(), steps },
                        ..step.clone()
                    });
                }
            }
            _ if keeps(step) => kept.push(step.clone()),
            _ => {}
        }
    }
    kept
}

fn is_lowering(step: &Node) -> bool {
    matches!(&step.action, Action::Callback(callback) if callback.payload::<PassCode>().is_some_and(|code| code.is_lowering))
}

pub(super) fn checkpoints(plan: &Plan) -> Vec<Checkpoint> {
    let tree = &parts(plan).steps;
    let mut steps = Vec::new();
    flattened(tree, &Vec::from_iter(parts(plan).name.map(str::to_owned)), &mut steps);
    let mut checkpoints: Vec<Checkpoint> = Vec::new();
    for count in 0..=steps.len() {
        let done = || steps[..count].iter().map(|(_, step)| *step);
        let is_literal = !done().any(|step| named(step).is_some());
        let mut position = 0;
        let mut kept = pruned(tree, &mut |step| {
            position += 1;
            position <= count || (is_literal && is_lowering(step))
        });
        if is_literal {
            kept.push(reference_step());
        }
        let so_far =
            if is_literal || count < steps.len() { with_steps(plan, kept) } else { plan.clone() };
        // The reference already has a lowering that comes first, so nothing is left to compare that with.
        if checkpoints.last().is_none_or(|last| last.plan.identity() != so_far.identity()) {
            let step = steps[..count].last().map(|(path, _)| path.clone()).unwrap_or_default();
            checkpoints.push(Checkpoint {
                step,
                plan: so_far,
                is_literal,
                is_fast: done().any(is_fast),
            });
        }
    }
    // A plan with no stock pipeline may still lower the program, and then LLVM's optimiser has its turn.
    if let Some(last) = checkpoints.last().filter(|last| last.is_literal && !steps.is_empty()) {
        let step = steps[steps.len() - 1].0.clone();
        checkpoints.push(Checkpoint {
            step,
            plan: plan.clone(),
            is_literal: false,
            is_fast: last.is_fast,
        });
    }
    checkpoints
}
