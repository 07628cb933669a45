//! Steps as a user gives them, before they are checked.

use super::node::{Action, Node};
use crate::callbacks::callback::{Callback, Linked};
use crate::callbacks::version::Version;
use crate::config::option_value::OptionValue;
use crate::config::settings::SEPARATELY;
use crate::definitions::schedule::value::Schedule;
use crate::support::origin::Origin;
use std::sync::Arc;

/// Something to add to a plan: pipeline text, a Rust pass, a [`Schedule`] or a nested scope.
///
/// It is checked when it is added.
///
/// ```
/// use beaver_plan::{Plan, Step};
///
/// let tiling = Step::from("affine-loop-tile").option("tile_size", 32);
/// let plan = Plan::new().add_pass(Step::nested("func.func", [tiling]))?;
/// assert_eq!(plan.pipeline()?, "builtin.module(func.func(affine-loop-tile{tile-size=32}))");
/// # Ok::<(), beaver_plan::PlanError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "a step does nothing until it is added to a plan"]
pub struct Step {
    pub(crate) draft: Draft,
    pub(crate) options: Vec<(String, Given)>,
    pub(crate) origin: Option<Origin>,
}

impl Step {
    /// A scope that runs `steps` on each op named `op` directly inside the enclosing scope.
    #[track_caller]
    pub fn nested(op: &str, steps: impl IntoIterator<Item = impl Into<Step>>) -> Self {
        let origin = Origin::caller();
        let steps = steps.into_iter().map(|step| step.into().or_origin(&origin)).collect();
        new_step(Draft::Nested { op: op.to_owned(), steps }, Vec::new(), Some(origin))
    }

    /// A scope that runs `steps` on one small module for each function, and caches each result by itself.
    ///
    /// ```
    /// use beaver_plan::{Plan, Step};
    ///
    /// let plan = Plan::new().add_pass(Step::separately(["canonicalize", "cse"]))?;
    /// assert_eq!(plan.pipeline()?, "builtin.module(separately(canonicalize,cse))");
    /// # Ok::<(), beaver_plan::PlanError>(())
    /// ```
    #[track_caller]
    pub fn separately(steps: impl IntoIterator<Item = impl Into<Step>>) -> Self {
        Self::nested(SEPARATELY, steps)
    }

    /// Sets an option of a single pass. `_` in `name` stands for `-`.
    pub fn option(mut self, name: &str, value: impl Into<OptionValue>) -> Self {
        self.options.push((name.to_owned(), Given::Value(value.into())));
        self
    }

    pub(crate) fn or_origin(mut self, origin: &Origin) -> Self {
        self.origin.get_or_insert_with(|| origin.clone());
        self
    }
}

#[doc(hidden)]
pub fn new_step(draft: Draft, options: Vec<(String, Given)>, origin: Option<Origin>) -> Step {
    Step { draft, options, origin }
}

/// The declared Rust pass that a step is.
#[doc(hidden)]
pub fn callback_in(step: &Step) -> Option<Callback> {
    if let Draft::Callback(pass) = &step.draft { pass.declared } else { None }
}

impl From<Draft> for Step {
    fn from(draft: Draft) -> Self {
        new_step(draft, Vec::new(), None)
    }
}

impl From<&str> for Step {
    fn from(pipeline: &str) -> Self {
        pipeline.to_owned().into()
    }
}

impl From<&String> for Step {
    fn from(pipeline: &String) -> Self {
        pipeline.clone().into()
    }
}

impl From<String> for Step {
    fn from(pipeline: String) -> Self {
        Draft::Text(pipeline).into()
    }
}

impl From<Callback> for Step {
    fn from(pass: Callback) -> Self {
        Draft::Callback(pass.link()).into()
    }
}

impl From<Schedule> for Step {
    fn from(schedule: Schedule) -> Self {
        Draft::Schedule(Box::new(schedule)).into()
    }
}

/// An unchecked step.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub enum Draft {
    /// Pipeline text, which may hold any number of steps.
    Text(String),
    /// One pass, from the catalogue or else from the registry.
    Named(String),
    Nested {
        op: String,
        steps: Vec<Step>,
    },
    Schedule(Box<Schedule>),
    Callback(Arc<Linked>),
    Extern {
        text: String,
        version: Version,
    },
}

/// An unchecked option value.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub enum Given {
    /// From pipeline text, where it may be repeated. `None` is a key with no `=`.
    Text(Option<String>),
    Value(OptionValue),
    Steps(Vec<Step>),
    /// A Rust expression, of which the macro can check only the key.
    Computed,
}

impl Node {
    /// The step that validates to this node.
    pub(crate) fn to_step(&self) -> Step {
        let to_steps = |nodes: &[Node]| nodes.iter().map(Self::to_step).collect();
        let draft = match self.action.clone() {
            Action::Pass(name) => Draft::Named(name.to_owned()),
            Action::Nested { op, steps } => Draft::Nested { op, steps: to_steps(&steps) },
            Action::Schedule(schedule) => Draft::Schedule(Box::new(Arc::unwrap_or_clone(schedule))),
            Action::Callback(callback) => Draft::Callback(callback),
            Action::Extern { name, version } => Draft::Extern { text: name, version },
        };
        let values = self
            .options
            .values
            .iter()
            .map(|(key, value)| (key.clone(), Given::Value(value.clone())));
        let pipelines = self
            .options
            .pipelines
            .iter()
            .map(|(key, nodes)| (key.clone(), Given::Steps(to_steps(nodes))));
        new_step(draft, values.chain(pipelines).collect(), self.origin.clone())
    }
}

impl Callback {
    /// A step that runs this pass with one option set. [`Step::option`] sets more.
    #[track_caller]
    pub fn option(self, name: &str, value: impl Into<OptionValue>) -> Step {
        Step::from(self).option(name, value)
    }
}
