//! A plan's tree as the list of steps that run.
//!
//! Each gets a pass manager of its own, so that a failure, a timing or a dump belongs to one step.

use crate::diagnostic::StepPath;
use crate::native::ir::Op;
use beaver_plan::__private::{Action, Node, contents};
use beaver_plan::{Plan, Schedule};

pub(crate) const ANY: &str = "any";

pub(crate) struct Leaf<'p> {
    /// A pass or a schedule, or else a whole `any` scope, whose passes decide together where it runs.
    pub(crate) node: &'p Node,
    pub(crate) scopes: Vec<&'p str>,
    /// How many of the scopes an earlier step was in as well.
    pub(crate) already_open: usize,
    pub(crate) path: StepPath,
}

pub(crate) fn leaves(plan: &Plan) -> Vec<Leaf<'_>> {
    let contents = contents(plan);
    let (mut leaves, mut scopes, mut already_open) = (Vec::new(), Vec::new(), 0);
    let mut pending = vec![contents.steps.iter()];
    while let Some(siblings) = pending.last_mut() {
        match siblings.next() {
            None => {
                pending.pop();
                scopes.pop();
                already_open = already_open.min(scopes.len());
            }
            Some(Node { action: Action::Nested { op, steps }, .. }) if op != ANY => {
                scopes.push(op.as_str());
                pending.push(steps.iter());
            }
            Some(node) => {
                let label = node.label();
                let parts: Vec<_> = contents
                    .name
                    .into_iter()
                    .chain(scopes.iter().copied())
                    .chain([label.as_str()])
                    .collect();
                let path = StepPath {
                    path: parts.join(" > "),
                    origin: node.origin.clone(),
                    index: leaves.len(),
                };
                leaves.push(Leaf { node, scopes: scopes.clone(), already_open, path });
                already_open = scopes.len();
            }
        }
    }
    leaves
}

impl<'p> Leaf<'p> {
    pub(crate) fn schedule(&self) -> Option<&'p Schedule> {
        match &self.node.action {
            Action::Schedule(schedule) => Some(schedule),
            _ => None,
        }
    }

    /// The ops that the step runs on, or else the position of the first scope that matches none.
    pub(crate) fn targets<'c>(&self, module: Op<'c>) -> Result<Vec<Op<'c>>, usize> {
        self.scopes.iter().enumerate().try_fold(vec![module], |outer, (position, scope)| {
            let inner: Vec<_> =
                outer.iter().flat_map(|op| op.children()).filter(|op| op.is(scope)).collect();
            if inner.is_empty() { Err(position) } else { Ok(inner) }
        })
    }
}
