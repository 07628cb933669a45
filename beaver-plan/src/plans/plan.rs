//! The plan itself, and the builder functions that keep it valid.

use crate::callbacks::callback::Callback;
use crate::config::choices::Choices;
use crate::config::settings::{ContextOptions, ROOT, Settings, Target};
use crate::definitions::dialect::value::Dialect;
use crate::definitions::schedule::value::Schedule;
use crate::identity::json::Form;
use crate::identity::parts::PlanParts;
use crate::steps::node::{Action, Node};
use crate::steps::pipeline::parse::{parse, strip_outer_module};
use crate::steps::pipeline::print::{Reader, print_nodes};
use crate::steps::step::Step;
use crate::steps::validate::{Precedence, Validator};
use crate::support::error::{PlanError, PlanErrorKind, Problem};
use crate::support::identity::Identity;
use crate::support::limits::Limits;
use crate::support::origin::Origin;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

/// A compiler's whole configuration as one immutable value, valid by construction.
///
/// Each builder function checks its change and returns a new plan. Clones are cheap. Plans are
/// equal when their identities are.
///
/// ```
/// use beaver_plan::Plan;
///
/// let tidy = Plan::new().add_pass("canonicalize")?;
/// let tidier = tidy.nested("func.func", ["cse"])?;
/// assert_eq!(tidier.pipeline()?, "builtin.module(canonicalize,func.func(cse))");
/// assert_ne!(tidy, tidier);
/// # Ok::<(), beaver_plan::PlanError>(())
/// ```
#[derive(Clone, Default)]
#[must_use = "builder functions return a new plan and leave the old one as it is"]
pub struct Plan(Arc<Hashed>);

#[derive(Default)]
struct Hashed {
    parts: PlanParts,
    identity: OnceLock<Identity>,
    behaviour: OnceLock<Identity>,
}

#[doc(hidden)]
pub fn parts(plan: &Plan) -> &PlanParts {
    &plan.0.parts
}

/// A copy of `plan` that `edit` has changed, if its steps and settings are still valid.
#[doc(hidden)]
pub fn edited(plan: &Plan, edit: impl FnOnce(&mut PlanParts)) -> Result<Plan, PlanError> {
    plan.change(|parts| {
        edit(parts);
        let steps = std::mem::take(&mut parts.steps);
        PlanError::check(parts.settings.check())?;
        parts.append_exactly(steps.iter().map(Node::to_step).collect())
    })
}

/// A copy of `plan` with other steps, which are not checked, so they may be ones that no user can name.
#[doc(hidden)]
pub fn with_steps(plan: &Plan, steps: Vec<Node>) -> Plan {
    let parts = plan.with_stack(|| PlanParts { steps, ..parts(plan).clone() });
    Plan(Arc::new(Hashed { parts, ..Hashed::default() }))
}

impl Plan {
    /// A plan with no steps and default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty plan whose scopes may nest as deep as `limits` says.
    pub fn with_limits(limits: Limits) -> Self {
        let parts = PlanParts { limits, ..PlanParts::default() };
        Self(Arc::new(Hashed { parts, ..Hashed::default() }))
    }

    /// The only way to make a plan with anything in it. `edit` must add steps through the validator.
    pub(crate) fn change(
        &self,
        edit: impl FnOnce(&mut PlanParts) -> Result<(), PlanError>,
    ) -> Result<Self, PlanError> {
        self.with_stack(|| {
            let mut parts = parts(self).clone();
            edit(&mut parts)?;
            Ok(Self(Arc::new(Hashed { parts, ..Hashed::default() })))
        })
    }

    fn change_settings(&self, edit: impl FnOnce(&mut Settings)) -> Result<Self, PlanError> {
        self.change(|parts| {
            edit(&mut parts.settings);
            PlanError::check(parts.settings.check())
        })
    }

    pub(crate) fn with_stack<T>(&self, work: impl FnOnce() -> T) -> T {
        parts(self).limits.with_plan_stack(work)
    }

    /// Appends a step: pipeline text, a Rust pass, a [`Schedule`] or any other [`Step`].
    ///
    /// # Errors
    ///
    /// Every mistake in the step: an unknown pass or option, a value that does not fit, a pass in a scope where it
    /// cannot run, or a faulty schedule.
    #[track_caller]
    pub fn add_pass(&self, step: impl Into<Step>) -> Result<Self, PlanError> {
        let step = step.into().or_origin(&Origin::caller());
        self.change(|parts| parts.append(vec![step]))
    }

    /// Appends the text of mlir-opt's `--pass-pipeline`.
    ///
    /// Unlike [`add_pass`](Self::add_pass), this takes one outer `builtin.module(..)` to be the
    /// module itself, and accepts a pipeline with no pass.
    ///
    /// # Errors
    ///
    /// As for [`add_pass`](Self::add_pass).
    pub fn add_pipeline(&self, text: &str) -> Result<Self, PlanError> {
        self.change(|parts| {
            parts.append(parse(strip_outer_module(text), parts.limits.pipeline_nesting)?)
        })
    }

    /// Appends a scope that runs `steps` on each top-level op named `op`. [`Step::nested`] goes deeper.
    ///
    /// # Errors
    ///
    /// As for [`add_pass`](Self::add_pass).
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
    ///
    /// # Errors
    ///
    /// If the plans disagree on a dialect, a callback or a choice.
    pub fn include(&self, other: &Plan) -> Result<Self, PlanError> {
        let other = parts(other);
        self.change(|parts| {
            parts.steps.extend(other.steps.iter().cloned());
            Ok(parts.merge_declarations(other)?)
        })
    }

    /// Makes `schedule` the first step, in place of any that this function set before.
    ///
    /// # Errors
    ///
    /// As for [`add_pass`](Self::add_pass).
    #[track_caller]
    pub fn set_transform_schedule(&self, mut schedule: Schedule) -> Result<Self, PlanError> {
        schedule.runs_first = true;
        let step = Step::from(schedule).or_origin(&Origin::caller());
        self.change(|parts| {
            if matches!(parts.steps.first(), Some(Node { action: Action::Schedule(first), .. }) if first.runs_first) {
                parts.steps.remove(0);
            }
            parts.append(vec![step])?;
            parts.steps.rotate_right(1);
            Ok(())
        })
    }

    /// Adds dialects defined in IRDL.
    ///
    /// # Errors
    ///
    /// If the plan has another definition of one of the dialects.
    pub fn add_dialect(&self, dialect: Dialect) -> Result<Self, PlanError> {
        self.change(|parts| Ok(parts.add_dialect(dialect)?))
    }

    /// Declares a callback that is no step: a dialect hook, a Transform op or extension, or a pass
    /// that a schedule applies. A compile reaches only the callbacks that its plan declares.
    ///
    /// # Errors
    ///
    /// If the plan uses another callback of the same name.
    pub fn uses(&self, callback: Callback) -> Result<Self, PlanError> {
        self.change(|parts| Ok(parts.add_use(callback.link())?))
    }

    /// Pins knobs and alternatives of the plan's schedules, in place of earlier choices of those names.
    ///
    /// # Errors
    ///
    /// None today. Choices are checked against the schedules when the plan runs.
    pub fn set_choices(&self, choices: &Choices) -> Result<Self, PlanError> {
        self.change(|parts| {
            parts.choices.0.extend(choices.0.clone());
            Ok(())
        })
    }

    /// Sets the machine that code is generated for.
    ///
    /// # Errors
    ///
    /// If the level is above 3, or a triple, CPU or feature is malformed.
    pub fn set_target(&self, target: Target) -> Result<Self, PlanError> {
        self.change_settings(|settings| settings.target = target)
    }

    /// Sets a label for the meaning of your IR. Changing it changes the identity and the cache key.
    ///
    /// # Errors
    ///
    /// If the label is empty.
    pub fn set_schema_version(&self, version: impl Into<String>) -> Result<Self, PlanError> {
        self.change_settings(|settings| settings.schema_version = Some(version.into()))
    }

    /// Sets the version of the artifact's bytecode, from 0 to the default, 6.
    ///
    /// # Errors
    ///
    /// If MLIR cannot write that version.
    pub fn set_bytecode_version(&self, version: u32) -> Result<Self, PlanError> {
        self.change_settings(|settings| settings.bytecode_version = Some(version))
    }

    /// Sets how each compile's MLIR context is set up.
    ///
    /// # Errors
    ///
    /// None today.
    pub fn set_context_options(&self, options: ContextOptions) -> Result<Self, PlanError> {
        self.change_settings(|settings| settings.context = options)
    }

    /// Sets labels that every `tracing` span carries. They change the identity but no cache key.
    ///
    /// # Errors
    ///
    /// None today.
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
        &parts(self).settings.target
    }

    /// The pinned knobs and alternatives.
    pub fn choices(&self) -> &Choices {
        &parts(self).choices
    }

    /// Runs the whole plan through the validator again. Every change was checked when it was made,
    /// so this adds one thing: that no name stands for two different passes.
    ///
    /// # Errors
    ///
    /// If two different callbacks share a name.
    pub fn validate(&self) -> Result<(), PlanError> {
        let parts = parts(self);
        let mut validator = Validator::new(&parts.limits, Precedence::BuiltIn);
        self.with_stack(|| {
            drop(validator.steps(parts.steps.iter().map(Node::to_step).collect(), ROOT))
        });
        validator.problems.extend(parts.settings.clone().check());
        let callbacks = parts.callbacks();
        let mut seen = BTreeMap::new();
        for callback in &callbacks {
            let definition = (&callback.version, callback.fingerprint);
            if *seen.entry(&callback.name).or_insert(definition) != definition {
                let message =
                    format!("the plan holds two different callbacks named `{}`", callback.name);
                validator.problems.push(
                    Problem::new(message, "rename one of them").of_kind(PlanErrorKind::Conflict),
                );
            }
        }
        validator.finish(())
    }

    /// The canonical JSON that the identity is the SHA-256 of.
    pub fn declaration(&self) -> String {
        parts(self).to_json(Form::Declaration)
    }

    /// The SHA-256 of the [declaration](Self::declaration). It is the same in every release.
    pub fn identity(&self) -> Identity {
        *self.0.identity.get_or_init(|| parts(self).identity())
    }

    /// A digest of the declaration without the target and telemetry, which cache keys treat apart.
    #[doc(hidden)]
    pub fn behaviour(&self) -> Identity {
        *self.0.behaviour.get_or_init(|| {
            let mut parts = self.with_stack(|| parts(self).clone());
            parts.settings.target = Target::default();
            parts.settings.telemetry.clear();
            parts.identity()
        })
    }

    /// The steps as text for `--pass-pipeline`. A schedule has no such form and is an error.
    ///
    /// # Errors
    ///
    /// If the plan has a schedule, or a Rust pass has an option that pipeline text cannot spell.
    pub fn pipeline(&self) -> Result<String, PlanError> {
        Ok(format!(
            "{ROOT}({})",
            self.with_stack(|| print_nodes(&parts(self).steps, Reader::User))?
        ))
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
