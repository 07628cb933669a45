//! The `plan` commands, which list, show and compare plans and passes.

use super::arguments::{NamedPlan, PlanCommand};
use super::console::print;
use super::plan_flags::find;
use crate::stock;
use crate::stock::stages_of;
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::dialect::{Described, declared_dialects};
use beaver_plan::__internal::{OptionSpec, Problem, catalogue, closest, descriptor_of, draw_plan};
use beaver_plan::Limits;

pub(super) fn run(command: PlanCommand, limits: Limits) -> Result<()> {
    let build = |plan: &NamedPlan| plan.options.build(plan.name.as_deref(), stock::to_llvm, limits);
    print(match command {
        PlanCommand::List => return list(),
        PlanCommand::Dialects { name } => dialects(name.as_deref())?,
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
            crate::cli::linked_catalogue::describe_linked_mlir()
        }
        PlanCommand::Passes { text, .. } => passes(&text.unwrap_or_default().to_lowercase())?,
    })
}

fn list() -> Result<()> {
    let compilers = beaver_plan::compilers();
    let width = compilers.iter().map(|compiler| compiler.name().len()).max().unwrap_or(0);
    for compiler in compilers {
        let identity = match compiler.plan() {
            Ok(plan) => plan.identity().to_string(),
            Err(_) if !compiler.has_defaults() => "(needs arguments)".to_owned(),
            Err(_) => "(invalid)".to_owned(),
        };
        let parameters: Vec<_> = compiler.parameters().iter().map(ToString::to_string).collect();
        print(
            format!("{:width$}  {identity:64}  {}", compiler.name(), parameters.join(", "))
                .trim_end()
                .to_owned()
                + "\n",
        )?;
    }
    Ok(beaver_plan::check_names()?)
}

/// The reference of one dialect, or without a name those of all.
fn dialects(name: Option<&str>) -> Result<String> {
    let all = declared_dialects();
    let wanted = all.iter().filter(|dialect| name.is_none_or(|name| name == dialect.name()));
    let pages: Vec<_> =
        wanted.filter_map(|dialect| Some(Described::of(*dialect)?.markdown())).collect();
    match name {
        Some(name) if pages.is_empty() => {
            let message = format!("this program declares no dialect `{name}`");
            Err(Error::of(
                ErrorKind::Plan,
                match all.is_empty() {
                    true => Problem::new(
                        message,
                        "declare it with `defdialect!`, in a program that calls `cli::main`",
                    ),
                    false => {
                        Problem::unknown(message, name, all.iter().map(|dialect| dialect.name()))
                    }
                },
            ))
        }
        _ => Ok(pages.join("\n")),
    }
}

pub(super) fn passes(text: &str) -> Result<String> {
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
        let message = format!("no pass or option has `{text}` in its name");
        return Err(Error::of(ErrorKind::Plan, Problem::new(message, help)));
    }
    Ok(listing)
}
