//! Steps as they are given, and as a plan holds them once checked.

use crate::callback::{Callback, Linked, Version};
use crate::option::{OptionValue, Options};
use crate::schedule::Schedule;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

/// Something to add to a plan: pipeline text, a Rust pass, a [`Schedule`] or a nested scope.
///
/// It is checked when it is added.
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
}

/// A checked step.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Node {
    pub action: Action,
    pub options: Options,
    pub origin: Option<Origin>,
}

#[derive(Clone, Debug)]
#[doc(hidden)]
pub enum Action {
    /// A pass or registered pipeline of the catalogue.
    Pass(&'static str),
    Nested {
        op: String,
        steps: Vec<Node>,
    },
    Schedule(Arc<Schedule>),
    Callback(Arc<Linked>),
    Extern {
        name: String,
        version: Version,
    },
}

impl Node {
    /// The step's part of a path such as `kernel > func.func > cse`.
    pub fn label(&self) -> String {
        match &self.action {
            Action::Pass(name) => (*name).to_owned(),
            Action::Nested { op: name, .. } | Action::Extern { name, .. } => name.clone(),
            Action::Schedule(schedule) => format!("transform {}", schedule.label()),
            Action::Callback(callback) => callback.name.clone(),
        }
    }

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

    /// Each of `nodes` and everything inside them, pipelines in options included, in order.
    pub fn all(nodes: &[Self]) -> Vec<&Self> {
        let mut found = Vec::new();
        let mut pending: Vec<_> = nodes.iter().rev().collect();
        while let Some(node) = pending.pop() {
            found.push(node);
            pending.extend(node.options.pipelines.values().flatten().rev());
            if let Action::Nested { steps, .. } = &node.action {
                pending.extend(steps.iter().rev());
            }
        }
        found
    }
}

/// The place in Rust source that declared a step. It is no part of the identity.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Origin {
    /// The file, as `file!()` gives it.
    pub file: Cow<'static, str>,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
}

impl Origin {
    #[track_caller]
    pub(crate) fn caller() -> Self {
        let caller = std::panic::Location::caller();
        new_origin(caller.file(), caller.line(), caller.column())
    }
}

#[doc(hidden)]
pub fn new_origin(file: impl Into<Cow<'static, str>>, line: u32, column: u32) -> Origin {
    Origin { file: file.into(), line, column }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}
