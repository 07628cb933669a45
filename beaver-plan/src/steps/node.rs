//! Steps as a plan holds them, once the validator has accepted them.

use crate::callbacks::callback::Linked;
use crate::callbacks::version::Version;
use crate::config::option_value::OptionValues;
use crate::config::settings::SEPARATELY;
use crate::definitions::schedule::value::Schedule;
use crate::support::origin::Origin;
use std::collections::BTreeMap;
use std::sync::Arc;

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

    /// The steps inside it, if it is a `separately` scope.
    pub fn separate_steps(&self) -> Option<&[Self]> {
        match &self.action {
            Action::Nested { op, steps } if op == SEPARATELY => Some(steps),
            _ => None,
        }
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

/// A step's checked options.
#[derive(Clone, Debug, Default)]
#[doc(hidden)]
pub struct Options {
    pub values: OptionValues,
    /// Options that hold steps.
    pub pipelines: BTreeMap<String, Vec<Node>>,
}

impl Options {
    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && self.pipelines.is_empty()
    }
}
