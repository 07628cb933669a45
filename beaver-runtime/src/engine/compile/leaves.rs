//! A plan's tree as the list of steps that run.
//!
//! Each gets a pass manager of its own, so that a failure, a timing or a dump belongs to one step.

use crate::base::diagnostic::StepPath;
use crate::native::handles::Op;
use crate::stock::census::Needs;
use crate::stock::pipelines::{self, Expanded, REPORT_SCHEDULE};
use beaver_plan::__internal::{ANY, Action, Node, PlanParts};
use beaver_plan::{Origin, Schedule};

pub(crate) struct Leaf<'p> {
    /// A pass or a schedule, or else a whole `any` scope, whose passes decide together where it runs.
    pub(crate) node: &'p Node,
    pub(crate) scopes: Vec<&'p str>,
    /// How many of the scopes an earlier step was in as well.
    pub(crate) already_open: usize,
    pub(crate) path: StepPath,
    pub(crate) needs: Needs,
    pub(crate) stock: Option<Stock>,
    pub(super) separate: Option<Separate>,
}

/// A run of steps that see one function at a time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Separate {
    /// The number of its first step, which tells it from the next run.
    start: usize,
    /// Whether the plan says `separately`. Otherwise it is a stock plan's own way, which it may give up.
    pub(super) is_asked_for: bool,
}

/// The kind of stock plan that a step comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stock {
    NamedPipeline,
    /// The literal lowering that `beaver check` compares with.
    Reference,
}

pub(crate) fn leaves(parts: &PlanParts) -> Vec<Leaf<'_>> {
    let mut list = List {
        leaves: Vec::new(),
        scopes: Vec::new(),
        already_open: 0,
        separate: None,
        stock_follows: false,
        labels: Vec::from_iter(parts.name.map(str::to_owned)),
    };
    parts.limits.with_plan_stack(|| list.add_all(&parts.steps));
    list.leaves
}

struct List<'p> {
    leaves: Vec<Leaf<'p>>,
    scopes: Vec<&'p str>,
    already_open: usize,
    separate: Option<Separate>,
    /// Whether a named pipeline comes after the `separately` at hand.
    stock_follows: bool,
    /// The path so far.
    labels: Vec<String>,
}

/// What a step passes on to the steps inside it.
#[derive(Clone, Copy)]
struct Inherited<'p> {
    origin: Option<&'p Origin>,
    needs: Needs,
    stock: Option<Stock>,
}

pub(super) fn preloads(node: &Node) -> bool {
    matches!(node.action, Action::Pass("transform-preload-library"))
}

fn has_named(node: &Node) -> bool {
    pipelines::named(node).is_some()
        || pipelines::reference(node).is_some()
        || node.separate_steps().is_some_and(|steps| steps.iter().any(has_named))
}

impl<'p> List<'p> {
    /// One such scope inside another adds nothing to it.
    fn separately(&mut self, node: &Node, is_asked_for: bool, add: impl FnOnce(&mut Self)) {
        let around = self.separate;
        self.separate = around.or(self
            .scopes
            .is_empty()
            .then_some(Separate { start: self.leaves.len(), is_asked_for }));
        self.labels.push(node.label());
        add(self);
        self.labels.pop();
        self.separate = around;
    }

    fn add_all(&mut self, steps: &'p [Node]) {
        let last_named =
            if self.stock_follows { Some(steps.len()) } else { steps.iter().rposition(has_named) };
        for (position, node) in steps.iter().enumerate() {
            let own =
                Inherited { origin: node.origin.as_ref(), needs: Needs::Nothing, stock: None };
            let named = Inherited { stock: Some(Stock::NamedPipeline), ..own };
            if let Some(inner) = node.separate_steps() {
                let around =
                    std::mem::replace(&mut self.stock_follows, Some(position) < last_named);
                self.separately(node, true, |list| list.add_all(inner));
                self.stock_follows = around;
            } else if let Some(stages) = pipelines::named(node) {
                self.separately(node, false, |list| list.add_stages(stages, named));
            } else if let Some(stages) = pipelines::included(node) {
                self.labels.push(node.label());
                self.add_stages(stages, named);
                self.labels.pop();
            } else if let Some(stages) = pipelines::reference(node) {
                self.labels.push(node.label());
                self.add_stages(stages, Inherited { stock: Some(Stock::Reference), ..own });
                self.labels.pop();
            } else if let Some(around) =
                pipelines::around_bufferizing(node).filter(|_| Some(position) < last_named)
            {
                self.add_stages(&around[..1], named);
                self.add(node, own);
                self.add_stages(&around[1..], named);
            } else {
                self.add(node, own);
            }
        }
    }

    fn add_stages(&mut self, stages: &'p [Expanded], inherited: Inherited<'p>) {
        let may_have_run_schedule = self.leaves.iter().any(|leaf| {
            leaf.own_schedule().is_some()
                || matches!(leaf.node.action, Action::Pass("transform-interpreter"))
        });
        for Expanded { needs, node } in stages {
            if !(may_have_run_schedule && matches!(node.action, Action::Pass(REPORT_SCHEDULE))) {
                self.add(node, Inherited { needs: *needs, ..inherited });
            }
        }
    }

    fn add(&mut self, node: &'p Node, inherited: Inherited<'p>) {
        self.labels.push(node.label());
        match &node.action {
            Action::Nested { op, steps } if op != ANY => {
                self.scopes.push(op);
                match inherited.stock {
                    Some(_) => steps.iter().for_each(|step| self.add(step, inherited)),
                    None => {
                        let around = std::mem::take(&mut self.stock_follows);
                        self.add_all(steps);
                        self.stock_follows = around;
                    }
                }
                self.scopes.pop();
                self.already_open = self.already_open.min(self.scopes.len());
            }
            _ => {
                let Inherited { origin, needs, stock } = inherited;
                let path = StepPath {
                    path: self.labels.join(" > "),
                    origin: node.origin.as_ref().or(origin).cloned(),
                    index: self.leaves.len(),
                };
                let already_open = std::mem::replace(&mut self.already_open, self.scopes.len());
                self.leaves.push(Leaf {
                    node,
                    scopes: self.scopes.clone(),
                    already_open,
                    path,
                    needs,
                    stock,
                    // A library is loaded into the context, and only once.
                    separate: self.separate.filter(|_| !preloads(node)),
                });
            }
        }
        self.labels.pop();
    }
}

impl<'p> Leaf<'p> {
    /// The number of a leaf that is no single step of the plan.
    const WHOLE: usize = usize::MAX;

    /// One leaf for a scope on the root op, which holds every step.
    pub(super) fn whole(node: &'p Node) -> Self {
        let path = StepPath { path: node.label(), origin: None, index: Self::WHOLE };
        Self {
            node,
            scopes: Vec::new(),
            already_open: 0,
            path,
            needs: Needs::Nothing,
            stock: None,
            separate: None,
        }
    }

    pub(super) fn is_whole(&self) -> bool {
        self.path.index == Self::WHOLE
    }

    pub(crate) fn schedule(&self) -> Option<&'p Schedule> {
        match &self.node.action {
            Action::Schedule(schedule) => Some(schedule),
            _ => None,
        }
    }

    /// Its schedule, unless that is a stock plan's, which has no knobs and may well change nothing.
    pub(crate) fn own_schedule(&self) -> Option<&'p Schedule> {
        self.schedule().filter(|_| self.stock.is_none())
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
