//! Flattens a plan's tree into the list of steps that run, with each stock plan expanded into its stages.
//!
//! Each gets a pass manager of its own, so that a failure, a timing or a dump belongs to one step. Its position in the
//! flattener is the number by which diagnostics and cache entries know it.

use crate::ffi::Op;
use crate::stock::pipelines::{self};
use crate::stock::{Expanded, Precondition, REPORT_SCHEDULE};
use crate::support::StepPath;
use beaver_plan::__internal::{ANY, Action, Node, PlanParts};
use beaver_plan::{Origin, Schedule};

pub(crate) struct FlatStep<'p> {
    /// A pass or a schedule, or else a whole `any` scope, whose passes decide together where it runs.
    pub(crate) node: &'p Node,
    pub(crate) scopes: Vec<&'p str>,
    /// How many of the scopes an earlier step was in as well.
    pub(crate) already_open: usize,
    pub(crate) path: StepPath,
    pub(crate) precondition: Precondition,
    pub(crate) stock: Option<StockKind>,
    pub(crate) separate: Option<SeparateScope>,
}

/// Marks the steps of one run that see one function at a time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct SeparateScope {
    /// The number of its first step, which tells it from the next run.
    start: usize,
    /// Whether the plan says `separately`.
    pub(super) is_explicit: bool,
}

/// The kind of stock plan that a step comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StockKind {
    NamedPipeline,
    /// The literal lowering that `beaver check` compares with.
    Reference,
}

pub(crate) fn flatten_steps(parts: &PlanParts) -> Vec<FlatStep<'_>> {
    let mut flattener = Flattener {
        steps: Vec::new(),
        scopes: Vec::new(),
        already_open: 0,
        separate: None,
        stock_follows: false,
        labels: Vec::from_iter(parts.name.map(str::to_owned)),
    };
    parts.limits.with_plan_stack(|| flattener.add_all(&parts.steps));
    flattener.steps
}

struct Flattener<'p> {
    steps: Vec<FlatStep<'p>>,
    scopes: Vec<&'p str>,
    already_open: usize,
    separate: Option<SeparateScope>,
    /// Whether a named pipeline comes after the `separately` at hand.
    stock_follows: bool,
    /// The path so far.
    labels: Vec<String>,
}

/// What a step passes on to the steps inside it.
#[derive(Clone, Copy)]
struct Inherited<'p> {
    origin: Option<&'p Origin>,
    precondition: Precondition,
    stock: Option<StockKind>,
}

pub(super) fn preloads(node: &Node) -> bool {
    matches!(node.action, Action::Pass("transform-preload-library"))
}

fn has_named(node: &Node) -> bool {
    pipelines::named(node).is_some()
        || pipelines::reference(node).is_some()
        || node.separate_steps().is_some_and(|steps| steps.iter().any(has_named))
}

impl<'p> Flattener<'p> {
    /// One such scope inside another adds nothing to it.
    fn separately(&mut self, node: &Node, is_explicit: bool, add: impl FnOnce(&mut Self)) {
        let around = self.separate;
        if around.is_none() && self.scopes.is_empty() {
            self.separate = Some(SeparateScope { start: self.steps.len(), is_explicit });
        }
        self.labels.push(node.label());
        add(self);
        self.labels.pop();
        self.separate = around;
    }

    fn add_all(&mut self, steps: &'p [Node]) {
        let last_named =
            if self.stock_follows { Some(steps.len()) } else { steps.iter().rposition(has_named) };
        for (position, node) in steps.iter().enumerate() {
            let own = Inherited {
                origin: node.origin.as_ref(),
                precondition: Precondition::Always,
                stock: None,
            };
            let named = Inherited { stock: Some(StockKind::NamedPipeline), ..own };
            if let Some(inner) = node.separate_steps() {
                let around =
                    std::mem::replace(&mut self.stock_follows, Some(position) < last_named);
                self.separately(node, true, |flattener| flattener.add_all(inner));
                self.stock_follows = around;
            } else if let Some(stages) = pipelines::named(node) {
                self.separately(node, false, |flattener| flattener.add_stages(stages, named));
            } else if let Some(stages) = pipelines::included(node) {
                self.labels.push(node.label());
                self.add_stages(stages, named);
                self.labels.pop();
            } else if let Some(stages) = pipelines::reference(node) {
                self.labels.push(node.label());
                self.add_stages(stages, Inherited { stock: Some(StockKind::Reference), ..own });
                self.labels.pop();
            } else if Some(position) < last_named
                && let Some(around) = pipelines::around_bufferizing(node)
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
        let may_have_run_schedule = self.steps.iter().any(|step| {
            step.own_schedule().is_some()
                || matches!(step.node.action, Action::Pass("transform-interpreter"))
        });
        for Expanded { precondition, node } in stages {
            if !(may_have_run_schedule && matches!(node.action, Action::Pass(REPORT_SCHEDULE))) {
                self.add(node, Inherited { precondition: *precondition, ..inherited });
            }
        }
    }

    fn add(&mut self, node: &'p Node, inherited: Inherited<'p>) {
        self.labels.push(node.label());
        match &node.action {
            Action::Nested { op, steps } if op != ANY => {
                self.scopes.push(op);
                if inherited.stock.is_some() {
                    for step in steps {
                        self.add(step, inherited);
                    }
                } else {
                    let around = std::mem::take(&mut self.stock_follows);
                    self.add_all(steps);
                    self.stock_follows = around;
                }
                self.scopes.pop();
                self.already_open = self.already_open.min(self.scopes.len());
            }
            _ => {
                let Inherited { origin, precondition, stock } = inherited;
                let path = StepPath {
                    path: self.labels.join(" > "),
                    origin: node.origin.as_ref().or(origin).cloned(),
                    index: self.steps.len(),
                };
                let already_open = std::mem::replace(&mut self.already_open, self.scopes.len());
                self.steps.push(FlatStep {
                    node,
                    scopes: self.scopes.clone(),
                    already_open,
                    path,
                    precondition,
                    stock,
                    // A library is loaded into the context, and only once.
                    separate: if preloads(node) { None } else { self.separate },
                });
            }
        }
        self.labels.pop();
    }
}

impl<'p> FlatStep<'p> {
    /// The number of a step that is no single step of the plan.
    const WHOLE: usize = usize::MAX;

    /// One step for a scope on the root op, which holds every step.
    pub(crate) fn whole(node: &'p Node) -> Self {
        let path = StepPath { path: node.label(), origin: None, index: Self::WHOLE };
        Self {
            node,
            scopes: Vec::new(),
            already_open: 0,
            path,
            precondition: Precondition::Always,
            stock: None,
            separate: None,
        }
    }

    pub(super) fn is_whole(&self) -> bool {
        self.path.index == Self::WHOLE
    }

    pub(super) fn is_callback(&self) -> bool {
        matches!(self.node.action, Action::Callback(_))
    }

    /// What its node does, and what each node inside that does.
    pub(super) fn actions(&self) -> impl Iterator<Item = &'p Action> {
        Node::all(std::slice::from_ref(self.node)).into_iter().map(|node| &node.action)
    }

    pub(crate) fn schedule(&self) -> Option<&'p Schedule> {
        match &self.node.action {
            Action::Schedule(schedule) => Some(schedule),
            _ => None,
        }
    }

    /// Its schedule, unless that is a stock plan's, which has no knobs and may well change nothing.
    pub(crate) fn own_schedule(&self) -> Option<&'p Schedule> {
        if self.stock.is_none() { self.schedule() } else { None }
    }

    /// The ops that the step runs on, or else the position of the first scope that matches none.
    pub(crate) fn targets<'c>(&self, module: Op<'c>) -> Result<Vec<Op<'c>>, usize> {
        let mut ops = vec![module];
        for (position, scope) in self.scopes.iter().enumerate() {
            ops = ops.iter().flat_map(|op| op.children()).filter(|op| op.is(scope)).collect();
            if ops.is_empty() {
                return Err(position);
            }
        }
        Ok(ops)
    }
}
