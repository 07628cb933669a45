//! Gives diagnostics their step's path and their lines.
//!
//! A compiler's name, a schedule's path and Rust lines are in no cache key. So a compile knows steps
//! and schedules by number only, and the plan at hand supplies the rest, after a hit as well.

use super::flatten::{FlatStep, flatten_steps};
use super::schedule::file::ScheduleFile;
use crate::input::Input;
use crate::support::{Diagnostic, Error, Location, StepPath};
use beaver_plan::__internal::schedule::Code;
use beaver_plan::__internal::{PlanParts, is_bytecode};

pub(super) fn numbered(index: usize) -> StepPath {
    StepPath { path: String::new(), origin: None, index }
}

pub(crate) fn resolve_error(
    mut error: Error,
    parts: &PlanParts,
    input: Option<&Input<'_>>,
) -> Error {
    error.0.diagnostics = resolve(std::mem::take(&mut error.0.diagnostics), parts, input);
    error
}

pub(super) fn resolve(
    mut diagnostics: Vec<Diagnostic>,
    parts: &PlanParts,
    input: Option<&Input<'_>>,
) -> Vec<Diagnostic> {
    /// Finding a line is linear in the file, and nobody reads this many.
    const MOST_QUOTED: usize = 200;
    if diagnostics.is_empty() {
        return diagnostics;
    }
    let steps = flatten_steps(parts);
    for (position, diagnostic) in diagnostics.iter_mut().enumerate() {
        diagnostic.step = diagnostic
            .step
            .as_ref()
            .and_then(|step| steps.get(step.index))
            .map(|step| step.path.clone());
        let quotes = position < MOST_QUOTED || diagnostic.is_error();
        diagnostic.for_each_location(&mut |location| {
            locate_in_schedule(location, &steps);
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

fn locate_in_schedule(location: &mut Location, steps: &[FlatStep<'_>]) -> Option<()> {
    let ScheduleFile { step: index, module } = ScheduleFile::named(&location.file)?;
    let step = steps.get(index)?;
    let schedule = step.schedule()?;
    let module = std::iter::once(&schedule.main).chain(&schedule.libraries).nth(module)?;
    location.file = module.name.clone().unwrap_or_else(|| "<schedule>".to_owned());
    match &module.code {
        Code::Text(text) => location.quote(text.as_bytes()),
        Code::Tree(_) => {
            let origin = module.origins.get(&location.line)?;
            let file = if origin.file.is_empty() {
                &step.path.origin.as_ref()?.file
            } else {
                &origin.file
            };
            *location = Location::new(&**file, origin.line, origin.column);
        }
        Code::Bytecode(_) | Code::Undecodable(_) => {}
    }
    Some(())
}
