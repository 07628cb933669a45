//! The plan itself, and the builder functions that keep it valid.

use crate::callback::{Callback, Kind, Linked};
use crate::choices::Choices;
use crate::declaration::{plan_declaration, uses_json};
use crate::dialect::Dialect;
use crate::error::{PlanError, Problem};
use crate::identity::Identity;
use crate::json::canonical;
use crate::limits::Limits;
use crate::pipeline::{parse, print_nodes, strip_outer_module};
use crate::schedule::Schedule;
use crate::settings::{ContextOptions, ROOT, Settings, Target};
use crate::step::{Action, Node, Origin, Step};
use crate::validate::Validator;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

/// A compiler's whole configuration as one immutable value, valid by construction.
///
/// Each builder function checks its change and returns a new plan. Clones are cheap. Plans are
/// equal when their identities are.
#[derive(Clone, Default)]
#[must_use = "builder functions return a new plan and leave the old one as it is"]
pub struct Plan(Arc<Hashed>);

#[derive(Default)]
struct Hashed {
    contents: Contents,
    identity: OnceLock<Identity>,
    behaviour: OnceLock<Identity>,
}

#[derive(Clone, Default)]
#[doc(hidden)]
pub struct Contents {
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

#[doc(hidden)]
pub fn contents(plan: &Plan) -> &Contents {
    &plan.0.contents
}

impl From<Contents> for Plan {
    fn from(contents: Contents) -> Self {
        Self(Arc::new(Hashed { contents, ..Hashed::default() }))
    }
}

impl Plan {
    /// A plan with no steps and default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty plan whose scopes may nest as deep as `limits` says.
    pub fn with_limits(limits: Limits) -> Self {
        Contents { limits, ..Contents::default() }.into()
    }

    fn change(
        &self,
        edit: impl FnOnce(&mut Contents) -> Result<(), PlanError>,
    ) -> Result<Self, PlanError> {
        self.with_stack(|| {
            let mut contents = contents(self).clone();
            edit(&mut contents)?;
            Ok(contents.into())
        })
    }

    fn change_settings(&self, edit: impl FnOnce(&mut Settings)) -> Result<Self, PlanError> {
        self.change(|contents| {
            edit(&mut contents.settings);
            PlanError::check(contents.settings.check())
        })
    }

    pub(crate) fn with_stack<T>(&self, work: impl FnOnce() -> T) -> T {
        contents(self).limits.with_plan_stack(work)
    }

    /// Appends a step: pipeline text, a Rust pass, a [`Schedule`] or any other [`Step`].
    #[track_caller]
    pub fn add_pass(&self, step: impl Into<Step>) -> Result<Self, PlanError> {
        let step = step.into().or_origin(&Origin::caller());
        self.change(|contents| contents.append(vec![step]))
    }

    /// Appends the text of mlir-opt's `--pass-pipeline`.
    ///
    /// Unlike [`add_pass`](Self::add_pass), this takes one outer `builtin.module(..)` to be the
    /// module itself, and accepts a pipeline with no pass.
    pub fn add_pipeline(&self, text: &str) -> Result<Self, PlanError> {
        self.change(|contents| {
            contents.append(parse(strip_outer_module(text), contents.limits.pipeline_nesting)?)
        })
    }

    /// Appends a scope that runs `steps` on each top-level op named `op`. [`Step::nested`] goes deeper.
    #[track_caller]
    pub fn nested(
        &self,
        op: &str,
        steps: impl IntoIterator<Item = impl Into<Step>>,
    ) -> Result<Self, PlanError> {
        self.add_pass(Step::nested(op, steps))
    }

    /// Appends `other`'s steps and takes over its dialects, extensions and choices, but not its
    /// settings. Two different definitions of one name are an error.
    pub fn include(&self, other: &Plan) -> Result<Self, PlanError> {
        let other = contents(other);
        self.change(|contents| {
            contents.steps.extend(other.steps.iter().cloned());
            other
                .dialects
                .values()
                .try_for_each(|dialect| contents.add_dialect(dialect.clone()))?;
            other.uses.values().try_for_each(|callback| contents.add_use(callback.clone()))?;
            Ok(contents.merge_choices(&other.choices)?)
        })
    }

    /// Makes `schedule` the first step, in place of any that this function set before.
    #[track_caller]
    pub fn set_transform_schedule(&self, mut schedule: Schedule) -> Result<Self, PlanError> {
        schedule.runs_first = true;
        let step = Step::from(schedule).or_origin(&Origin::caller());
        self.change(|contents| {
            if matches!(contents.steps.first(), Some(Node { action: Action::Schedule(first), .. }) if first.runs_first) {
                contents.steps.remove(0);
            }
            contents.append(vec![step])?;
            contents.steps.rotate_right(1);
            Ok(())
        })
    }

    /// Adds dialects defined in IRDL.
    pub fn add_dialect(&self, dialect: Dialect) -> Result<Self, PlanError> {
        self.change(|contents| Ok(contents.add_dialect(dialect)?))
    }

    /// Declares a callback that is no step: a dialect hook, a Transform op or extension, or a pass
    /// that a schedule applies. A compile reaches only the callbacks that its plan declares.
    pub fn uses(&self, callback: Callback) -> Result<Self, PlanError> {
        self.change(|contents| Ok(contents.add_use(callback.link())?))
    }

    /// Pins knobs and alternatives of the plan's schedules, in place of earlier choices of those names.
    pub fn set_choices(&self, choices: &Choices) -> Result<Self, PlanError> {
        self.change(|contents| {
            contents.choices.0.extend(choices.0.clone());
            Ok(())
        })
    }

    /// Sets the machine that code is generated for.
    pub fn set_target(&self, target: Target) -> Result<Self, PlanError> {
        self.change_settings(|settings| settings.target = target)
    }

    /// Sets a label for the meaning of your IR. Changing it changes the identity and the cache key.
    pub fn set_schema_version(&self, version: impl Into<String>) -> Result<Self, PlanError> {
        self.change_settings(|settings| settings.schema_version = Some(version.into()))
    }

    /// Sets the version of the artifact's bytecode, from 0 to the default, 6.
    pub fn set_bytecode_version(&self, version: u32) -> Result<Self, PlanError> {
        self.change_settings(|settings| settings.bytecode_version = Some(version))
    }

    /// Sets how each compile's MLIR context is set up.
    pub fn set_context_options(&self, options: ContextOptions) -> Result<Self, PlanError> {
        self.change_settings(|settings| settings.context = options)
    }

    /// Sets labels that every `tracing` span carries. They change the identity but no cache key.
    pub fn set_telemetry_metadata(
        &self,
        metadata: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Result<Self, PlanError> {
        let metadata =
            metadata.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
        self.change_settings(|settings| settings.telemetry = metadata)
    }

    /// The machine that code is generated for, as declared.
    pub fn target(&self) -> &Target {
        &contents(self).settings.target
    }

    /// The pinned knobs and alternatives.
    pub fn choices(&self) -> &Choices {
        &contents(self).choices
    }

    /// Runs the whole plan through the validator again. Every change was checked when it was made,
    /// so this adds one thing: that no name stands for two different passes.
    pub fn validate(&self) -> Result<(), PlanError> {
        let contents = contents(self);
        let mut validator = Validator::new(&contents.limits);
        self.with_stack(|| {
            drop(validator.steps(contents.steps.iter().map(Node::to_step).collect(), ROOT))
        });
        validator.problems.extend(contents.settings.clone().check());
        let callbacks = contents.callbacks();
        let mut seen = BTreeMap::new();
        for callback in &callbacks {
            let definition = (&callback.version, callback.fingerprint);
            if *seen.entry(&callback.name).or_insert(definition) != definition {
                let message =
                    format!("the plan holds two different callbacks named `{}`", callback.name);
                validator.problems.push(Problem::new(message, "rename one of them"));
            }
        }
        validator.finish(())
    }

    /// The canonical JSON that the identity is the SHA-256 of.
    pub fn declaration(&self) -> String {
        self.with_stack(|| canonical(&plan_declaration(contents(self))))
    }

    /// The SHA-256 of the [declaration](Self::declaration). It is the same in every release.
    pub fn identity(&self) -> Identity {
        *self.0.identity.get_or_init(|| Identity::of(self.declaration().as_bytes()))
    }

    /// A digest of the declaration without the target and telemetry, which cache keys treat apart.
    #[doc(hidden)]
    pub fn behaviour(&self) -> Identity {
        *self.0.behaviour.get_or_init(|| {
            let mut contents = self.with_stack(|| contents(self).clone());
            contents.settings.target = Target::default();
            contents.settings.telemetry.clear();
            Plan::from(contents).identity()
        })
    }

    /// The steps as text for `--pass-pipeline`. A schedule has no such form and is an error.
    pub fn pipeline(&self) -> Result<String, PlanError> {
        Ok(format!("{ROOT}({})", self.with_stack(|| print_nodes(&contents(self).steps))?))
    }
}

impl Contents {
    /// Checks and appends `steps`, and declares the registered callbacks that their schedules name.
    fn append(&mut self, steps: Vec<Step>) -> Result<(), PlanError> {
        let first_new = self.steps.len();
        self.append_exactly(steps)?;
        let mut called = Vec::new();
        for node in Node::all(&self.steps[first_new..]) {
            if let Action::Schedule(schedule) = &node.action {
                called.extend(schedule.registered_callbacks()?);
            }
        }
        Ok(called.into_iter().try_for_each(|callback| self.add_use(callback.link()))?)
    }

    /// Checks and appends `steps`, whose callbacks a block or a file has already listed.
    pub(crate) fn append_exactly(&mut self, steps: Vec<Step>) -> Result<(), PlanError> {
        let mut validator = Validator::new(&self.limits);
        self.steps.extend(validator.steps(steps, ROOT));
        validator.finish(())
    }

    pub fn add_dialect(&mut self, dialect: Dialect) -> Result<(), Problem> {
        for name in &dialect.names {
            let known = self.dialects.entry(name.clone()).or_insert_with(|| dialect.clone());
            if known.text != dialect.text {
                let message = format!("the plan has two different definitions of dialect `{name}`");
                return Err(Problem::new(message, "keep one, or rename the other"));
            }
        }
        Ok(())
    }

    pub(crate) fn add_use(&mut self, callback: Arc<Linked>) -> Result<(), Problem> {
        let known = self.uses.entry(callback.name.clone()).or_insert_with(|| callback.clone());
        if uses_json(known) != uses_json(&callback) || known.fingerprint != callback.fingerprint {
            let message =
                format!("the plan uses two different callbacks named `{}`", callback.name);
            return Err(Problem::new(message, "keep one, or rename the other"));
        }
        Ok(())
    }

    pub fn merge_choices(&mut self, choices: &Choices) -> Result<(), Problem> {
        for (name, choice) in choices.iter() {
            let known = self.choices.0.entry(name.to_owned()).or_insert_with(|| choice.clone());
            if known != choice {
                let message = format!("`{name}` is chosen twice, as {known} and as {choice}");
                return Err(Problem::new(message, "keep one choice, or rename one of the knobs"));
            }
        }
        Ok(())
    }

    /// Every callback that a compile may reach: steps first, then `uses` and their members.
    pub fn callbacks(&self) -> Vec<Arc<Linked>> {
        let steps = Node::all(&self.steps).into_iter().filter_map(|node| match &node.action {
            Action::Callback(callback) => Some(callback.clone()),
            _ => None,
        });
        let members = self
            .uses
            .values()
            .filter(|used| used.kind == Kind::Extension)
            .flat_map(|used| used.members());
        steps.chain(self.uses.values().cloned()).chain(members).collect()
    }
}

impl PartialEq for Plan {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Plan {}

impl fmt::Debug for Plan {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Plan({})", self.declaration())
    }
}
