//! Makes a plan from the flags that name or change one.

use super::arguments::{PlanOptions, RelocationModel};
use super::dashes::compiler_of_flag;
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::{ANY, Action, Node, ROOT, catalogue, edited, named_step, parts};
use beaver_plan::{Choices, Dialect, Limits, Plan, Relocation, Schedule, Step};
use std::path::Path;

/// A compiler's name wins over a file's, which `./` tells apart.
pub(super) fn find(name: &str, limits: Limits) -> Result<Plan> {
    let (path, arguments) = name.split_once('{').map_or((name, Some("")), |(path, rest)| {
        (path.trim_end(), rest.trim_end().strip_suffix('}'))
    });
    let unclosed = || {
        Error::new(ErrorKind::Plan, format!("the `{{` in `{name}` is never closed"))
            .with_help("quote it all, as in `'name{a=1 b=2}'`")
    };
    match beaver_plan::compiler(path) {
        Ok(compiler) => Ok(compiler.plan_with(arguments.ok_or_else(unclosed)?)?),
        Err(_) if path.contains(['/', '.']) || Path::new(name).exists() => {
            let json =
                std::fs::read(name).map_err(|cause| Error::io("read", name.as_ref(), cause))?;
            Plan::from_json_with_limits(json, limits).map_err(|error| {
                let mut error = Error::from(error);
                error.0.message.insert_str(0, &format!("{name}: "));
                error
            })
        }
        Err(error) => Err(error.into()),
    }
}

/// No Rust line of the user's has declared a step that comes from a flag.
fn forget_origin(step: &mut Node) {
    step.origin = None;
    if let Action::Nested { steps, .. } = &mut step.action {
        for step in steps.iter_mut() {
            step.origin = None;
        }
    }
}

/// The plan for `name=options`, if that names a compiler.
fn flag_plan(flag: &str) -> Result<Option<Plan>> {
    let (name, options) = flag.split_once('=').unwrap_or((flag, ""));
    let Some(name) = compiler_of_flag(name) else { return Ok(None) };
    Ok(Some(beaver_plan::compiler(&name)?.plan_with(options)?))
}

impl PlanOptions {
    /// The step for `name=options`. As in mlir-opt, a pass for one kind of op gets a scope around it.
    fn flag_step(&self, flag: &str) -> Step {
        let (name, options) = flag.split_once('=').unwrap_or((flag, ""));
        let own = beaver_plan::passes()
            .into_iter()
            .find(|pass| pass.name() == name)
            .map(|pass| pass.anchor());
        let anchor = own.or_else(|| match catalogue().get(name)? {
            entry if !entry.by_interface => entry.anchors.first().copied(),
            entry => (self.may_run_on_functions && entry.anchors.contains(&"func.func"))
                .then_some("func.func"),
        });
        match anchor {
            None | Some(ROOT | ANY) => named_step(name, options),
            Some(anchor) => Step::nested(anchor, [named_step(name, options)]),
        }
    }

    /// The passes that the flags list, with the dialects and settings of `plan`.
    fn passes_in_place_of(&self, plan: &Plan) -> Result<Plan> {
        if self.pass_pipeline.is_some() && !self.pass.is_empty() {
            let message = "`--pass-pipeline` cannot be used with passes as flags";
            return Err(
                Error::new(ErrorKind::Plan, message).with_help("put them all in the pipeline")
            );
        }
        let empty =
            edited(plan, |parts| (parts.name, parts.steps, parts.choices) = Default::default())?;
        let mut plan = empty.add_pipeline(self.pass_pipeline.as_deref().unwrap_or_default())?;
        for flag in &self.pass {
            plan = match flag_plan(flag)? {
                Some(included) => plan.include(&included)?,
                None => plan.add_pass(self.flag_step(flag))?,
            };
        }
        Ok(edited(&plan, |parts| {
            for step in &mut parts.steps {
                forget_origin(step);
            }
        })?)
    }

    pub(super) fn build(
        &self,
        name: Option<&str>,
        default: fn() -> Plan,
        limits: Limits,
    ) -> Result<Plan> {
        let has_passes = self.pass_pipeline.is_some() || !self.pass.is_empty();
        let mut plan = match name.or(self.plan.as_deref()) {
            Some(name) => find(name, limits)?,
            // The first compiler among the flags gives the settings, which `include` does not carry.
            None if has_passes => {
                let first = self.pass.iter().find_map(|flag| flag_plan(flag).transpose());
                first.transpose()?.unwrap_or_else(|| Plan::with_limits(limits))
            }
            None => default(),
        };
        if has_passes {
            plan = self.passes_in_place_of(&plan)?;
        }
        if let Some(path) = &self.schedule {
            let mut schedule =
                self.schedule_entry.iter().fold(Schedule::file(path)?, Schedule::with_entry);
            for library in &self.schedule_library {
                schedule = schedule.with_library(Schedule::file(library)?);
            }
            plan = edited(&plan.set_transform_schedule(schedule)?, |parts| {
                forget_origin(&mut parts.steps[0])
            })?;
        }
        for path in &self.dialect {
            plan = plan.add_dialect(Dialect::file(path)?)?;
        }
        if let Some(path) = &self.choices {
            plan = plan.set_choices(&Choices::load(path)?)?;
        }
        if let Some(allowed) = self.allow_unregistered_dialect {
            plan = plan.set_context_options(
                parts(&plan).settings.context.clone().with_allow_unregistered(allowed),
            )?;
        }
        if self.line_tables {
            plan = plan.include(&crate::stock::line_tables())?;
        }
        let mut target = plan.target().clone();
        for (field, flag) in [
            (&mut target.triple, &self.target),
            (&mut target.cpu, &self.cpu),
            (&mut target.features, &self.features),
            (&mut target.llvm_passes, &self.llvm_passes),
        ] {
            *field = flag.clone().or(field.take());
        }
        target.link.extend_from_slice(&self.link);
        target.link_args.extend_from_slice(&self.link_arg);
        match self.relocation {
            Some(RelocationModel::Pic) => target.relocation = Relocation::Pic,
            Some(RelocationModel::Static) => target.relocation = Relocation::Static,
            None => {}
        }
        Ok(if target == *plan.target() { plan } else { plan.set_target(target)? })
    }
}
