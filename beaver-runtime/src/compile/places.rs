//! Gives diagnostics their step's path and their lines.
//!
//! A compiler's name, a schedule's path and Rust lines are in no cache key. So a compile knows steps
//! and schedules by number only, and the plan at hand supplies the rest, after a hit as well.

use super::steps::{Leaf, leaves};
use crate::diagnostic::{Diagnostic, Location, StepPath};
use crate::error::Error;
use crate::source::Input;
use beaver_plan::__private::is_bytecode;
use beaver_plan::Plan;
use beaver_plan::schedule::__private::Code;

/// The file that MLIR is told a schedule's module is in. The main module is 0.
pub(crate) fn schedule_file(step: usize, module: usize) -> String {
    format!("<schedule {step}.{module}>")
}

pub(super) fn numbered(index: usize) -> StepPath {
    StepPath { path: String::new(), origin: None, index }
}

pub(crate) fn resolve_error(mut error: Error, plan: &Plan, input: Option<&Input<'_>>) -> Error {
    error.0.diagnostics = resolve(std::mem::take(&mut error.0.diagnostics), plan, input);
    error
}

pub(super) fn resolve(
    mut diagnostics: Vec<Diagnostic>,
    plan: &Plan,
    input: Option<&Input<'_>>,
) -> Vec<Diagnostic> {
    /// Finding a line is linear in the file, and nobody reads this many.
    const MOST_QUOTED: usize = 200;
    if diagnostics.is_empty() {
        return diagnostics;
    }
    let leaves = leaves(plan);
    for (position, diagnostic) in diagnostics.iter_mut().enumerate() {
        diagnostic.step = diagnostic
            .step
            .as_ref()
            .and_then(|step| leaves.get(step.index))
            .map(|leaf| leaf.path.clone());
        let quotes = position < MOST_QUOTED || diagnostic.is_error();
        diagnostic.for_each_location(&mut |location| {
            place_in_schedule(location, &leaves);
            match input {
                _ if !quotes || location.text.is_some() => {}
                Some(input) if input.name == location.file && !is_bytecode(&input.bytes) => {
                    location.quote(&input.bytes)
                }
                _ => location.quote_from_disk(),
            }
        });
    }
    diagnostics
}

fn place_in_schedule(location: &mut Location, leaves: &[Leaf<'_>]) -> Option<()> {
    let (step, module) =
        location.file.strip_prefix("<schedule ")?.strip_suffix('>')?.split_once('.')?;
    let leaf = leaves.get(step.parse::<usize>().ok()?)?;
    let schedule = leaf.schedule()?;
    let module =
        std::iter::once(&schedule.main).chain(&schedule.libraries).nth(module.parse().ok()?)?;
    location.file = module.name.clone().unwrap_or_else(|| "<schedule>".to_owned());
    match &module.code {
        Code::Text(text) => location.quote(text.as_bytes()),
        Code::Tree(_) => {
            let origin = module.origins.get(&location.line)?;
            let file = if origin.file.is_empty() {
                &leaf.path.origin.as_ref()?.file
            } else {
                &origin.file
            };
            *location = Location::new(&**file, origin.line, origin.column);
        }
        Code::Bytecode(_) | Code::Undecodable(_) => {}
    }
    Some(())
}
