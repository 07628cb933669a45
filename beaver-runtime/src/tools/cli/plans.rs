//! Makes a plan from flags, and the `plan` commands.

use super::arguments::{NamedPlan, PlanCommand, PlanOptions, RelocationModel};
use super::console::print;
use crate::base::error::{Error, ErrorKind, Result};
use crate::stock;
use crate::stock::pipelines::stages_of;
use beaver_plan::__internal::{
    OptionSpec, Problem, catalogue, closest, descriptor_of, draw_plan, edited, parts,
};
use beaver_plan::{Choices, Dialect, Limits, Plan, Relocation, Schedule};
use std::path::Path;

/// A compiler's name wins over a file's, which `./` tells apart.
fn find(name: &str, limits: Limits) -> Result<Plan> {
    let is_path = |name: &str| name.contains(['/', '.']) || Path::new(name).exists();
    match beaver_plan::compiler(name) {
        Ok(compiler) => Ok(compiler.plan()?),
        Err(_) if is_path(name) => {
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

impl PlanOptions {
    pub(super) fn build(
        &self,
        name: Option<&str>,
        default: fn() -> Plan,
        limits: Limits,
    ) -> Result<Plan> {
        let mut plan = match (name.or(self.plan.as_deref()), &self.pass_pipeline) {
            (Some(name), _) => find(name, limits)?,
            (None, Some(text)) => Plan::with_limits(limits).add_pipeline(text)?,
            (None, None) => default(),
        };
        if let Some(path) = &self.schedule {
            let mut schedule =
                self.schedule_entry.iter().fold(Schedule::file(path)?, Schedule::with_entry);
            for library in &self.schedule_library {
                schedule = schedule.with_library(Schedule::file(library)?);
            }
            // No Rust line of the user's declared this step.
            plan = edited(&plan.set_transform_schedule(schedule)?, |parts| {
                parts.steps[0].origin = None
            })?;
        }
        for path in &self.dialect {
            plan = plan.add_dialect(Dialect::file(path)?)?;
        }
        if let Some(path) = &self.choices {
            plan = plan.set_choices(&Choices::load(path)?)?;
        }
        if self.allow_unregistered_dialect {
            plan = plan.set_context_options(
                parts(&plan).settings.context.clone().with_allow_unregistered(true),
            )?;
        }
        let mut target = plan.target().clone();
        for (field, flag) in [
            (&mut target.triple, &self.target),
            (&mut target.cpu, &self.cpu),
            (&mut target.features, &self.features),
        ] {
            *field = flag.clone().or(field.take());
        }
        match self.relocation {
            Some(RelocationModel::Pic) => target.relocation = Relocation::Pic,
            Some(RelocationModel::Static) => target.relocation = Relocation::Static,
            None => {}
        }
        Ok(if target == *plan.target() { plan } else { plan.set_target(target)? })
    }
}

pub(super) fn run(command: PlanCommand, limits: Limits) -> Result<()> {
    let build = |plan: &NamedPlan| plan.options.build(plan.name.as_deref(), stock::to_llvm, limits);
    print(match command {
        PlanCommand::List => return list(),
        PlanCommand::Show { plan, pipeline: true, .. } => build(&plan)?.pipeline()? + "\n",
        PlanCommand::Show { plan, json: true, .. } => build(&plan)?.to_json(),
        PlanCommand::Show { plan, .. } => {
            draw_plan(&build(&plan)?, &stages_of).trim_end().to_owned() + "\n"
        }
        PlanCommand::Identity(plan) => format!("{}\n", build(&plan)?.identity()),
        PlanCommand::Declaration(plan) => build(&plan)?.declaration(),
        PlanCommand::Diff { a, b } => {
            format!("{}\n", find(&a, limits)?.diff(&find(&b, limits)?).to_string().trim_end())
        }
        PlanCommand::Passes { linked: true, .. } => {
            crate::tools::cli::linked_catalogue::describe_linked_mlir()
        }
        PlanCommand::Passes { text, .. } => passes(&text.unwrap_or_default().to_lowercase())?,
    })
}

fn list() -> Result<()> {
    let compilers = beaver_plan::compilers();
    let width = compilers.iter().map(|compiler| compiler.name().len()).max().unwrap_or(0);
    for compiler in compilers {
        let identity = compiler
            .plan()
            .map_or_else(|_| "(invalid)".to_owned(), |plan| plan.identity().to_string());
        print(format!("{:width$}  {identity}\n", compiler.name()))?;
    }
    Ok(beaver_plan::check_names()?)
}

fn passes(text: &str) -> Result<String> {
    let upstream = catalogue()
        .entries
        .values()
        .map(|entry| (entry.name, entry.anchors.join(", "), &entry.options[..]));
    let own = beaver_plan::passes()
        .into_iter()
        .map(|pass| (pass.name(), pass.anchor().to_owned(), descriptor_of(pass).options));
    let mut all: Vec<(&str, String, &[OptionSpec<'_>])> = upstream.chain(own).collect();
    all.sort_by_key(|(name, ..)| *name);
    let mut listing = String::new();
    for (name, anchors, options) in all.iter().filter(|(name, _, options)| {
        name.contains(text) || options.iter().any(|option| option.name.contains(text))
    }) {
        listing += &format!("{name} (on {})\n", if anchors.is_empty() { "any" } else { anchors });
        listing.extend(
            options
                .iter()
                .map(|option| format!("    {}: {}\n", option.name, option.description().as_str())),
        );
    }
    if listing.is_empty() {
        let help = closest(text, all.iter().map(|(name, ..)| *name)).map_or_else(
            || "try a shorter word".to_owned(),
            |nearest| format!("did you mean `{nearest}`?"),
        );
        return Err(Error::of(
            ErrorKind::Plan,
            Problem::new(format!("no pass or option has `{text}` in its name"), help),
        ));
    }
    Ok(listing)
}
