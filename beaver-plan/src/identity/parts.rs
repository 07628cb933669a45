//! The contents of a plan, and the rules by which steps, dialects, callbacks and choices are added to them.

use super::writer::use_declaration;
use crate::callbacks::callback::Linked;
use crate::config::choices::Choices;
use crate::config::settings::{ROOT, Settings};
use crate::definitions::dialect::value::Dialect;
use crate::steps::node::{Action, Node};
use crate::steps::step::Step;
use crate::steps::validate::{Precedence, Validator};
use crate::support::error::{PlanError, PlanErrorKind, Problem};
use crate::support::limits::Limits;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Everything that a plan consists of.
#[derive(Clone, Default)]
#[doc(hidden)]
pub struct PlanParts {
    /// The compiler that declared the plan. It is for messages, and no part of the identity.
    pub name: Option<&'static str>,
    pub steps: Vec<Node>,
    pub dialects: BTreeMap<String, Dialect>,
    /// Callbacks that are no steps: hooks, extensions, and what schedules may call.
    pub uses: BTreeMap<String, Arc<Linked>>,
    pub choices: Choices,
    pub settings: Settings,
    pub limits: Limits,
}

impl PlanParts {
    /// Checks and appends `steps`, and declares the registered callbacks that their schedules name.
    pub(crate) fn append(&mut self, steps: Vec<Step>) -> Result<(), PlanError> {
        let first_new = self.steps.len();
        self.append_checked(steps, Precedence::RustPass)?;
        let mut called = Vec::new();
        for node in Node::all(&self.steps[first_new..]) {
            if let Action::Schedule(schedule) = &node.action {
                called.extend(schedule.registered_callbacks()?);
            }
        }
        for callback in called {
            self.add_use(callback.link())?;
        }
        Ok(())
    }

    /// Checks and appends `steps`, whose callbacks a block or a file has already listed.
    pub(crate) fn append_exactly(&mut self, steps: Vec<Step>) -> Result<(), PlanError> {
        self.append_checked(steps, Precedence::BuiltIn)
    }

    fn append_checked(
        &mut self,
        steps: Vec<Step>,
        precedence: Precedence,
    ) -> Result<(), PlanError> {
        let mut validator = Validator::new(&self.limits, precedence);
        self.steps.extend(validator.steps(steps, ROOT));
        validator.finish(())
    }

    #[doc(hidden)]
    pub fn add_dialect(&mut self, dialect: Dialect) -> Result<(), Problem> {
        if let Some(declared) = dialect.declared {
            return self.add_use(declared.link());
        }
        for name in &dialect.names {
            let known = self.dialects.entry(name.clone()).or_insert_with(|| dialect.clone());
            if known.text != dialect.text {
                let message = format!("the plan has two different definitions of dialect `{name}`");
                return Err(Problem::new(message, "keep one, or rename the other")
                    .of_kind(PlanErrorKind::Conflict));
            }
        }
        Ok(())
    }

    pub(crate) fn add_use(&mut self, callback: Arc<Linked>) -> Result<(), Problem> {
        let known = self.uses.entry(callback.name.clone()).or_insert_with(|| callback.clone());
        if use_declaration(known) != use_declaration(&callback)
            || known.fingerprint != callback.fingerprint
        {
            let message =
                format!("the plan uses two different callbacks named `{}`", callback.name);
            return Err(Problem::new(message, "keep one, or rename the other")
                .of_kind(PlanErrorKind::Conflict));
        }
        Ok(())
    }

    #[doc(hidden)]
    pub fn merge_choices(&mut self, choices: &Choices) -> Result<(), Problem> {
        for (name, choice) in choices.iter() {
            let known = self.choices.0.entry(name.to_owned()).or_insert_with(|| choice.clone());
            if known != choice {
                let message = format!("`{name}` is chosen twice, as {known} and as {choice}");
                return Err(Problem::new(message, "keep one choice, or rename one of the knobs")
                    .of_kind(PlanErrorKind::Conflict));
            }
        }
        Ok(())
    }

    /// Takes over what `include` carries besides steps: dialects, `uses` and choices.
    pub(crate) fn merge_declarations(&mut self, other: &Self) -> Result<(), Problem> {
        for dialect in other.dialects.values() {
            self.add_dialect(dialect.clone())?;
        }
        for callback in other.uses.values() {
            self.add_use(callback.clone())?;
        }
        self.merge_choices(&other.choices)
    }

    /// Every callback that a compile may reach: steps first, then `uses` and their members.
    pub fn callbacks(&self) -> Vec<Arc<Linked>> {
        let steps = Node::all(&self.steps).into_iter().filter_map(|node| match &node.action {
            Action::Callback(callback) => Some(callback.clone()),
            _ => None,
        });
        let mut used: Vec<_> = self.uses.values().cloned().collect();
        let mut next = 0;
        while let Some(owner) = used.get(next) {
            used.extend(owner.members());
            next += 1;
        }
        steps.chain(used).collect()
    }
}
