//! Loads a step's schedule without running it, for the tuner and for reproducers.

use super::context::context_for;
use super::flatten::FlatStep;
use super::locations::resolve_error;
use super::registry::prepare_mlir;
use super::schedule::load::Prepared;
use crate::exec::Executor;
use crate::ffi::Style;
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::PlanParts;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Loads one step's schedule and gives it to `inspect`, isolated as a compile is.
pub(crate) fn inspect_schedule<T: Serialize + DeserializeOwned>(
    executor: &Executor,
    parts: &PlanParts,
    step: &FlatStep<'_>,
    inspect: impl FnOnce(&Prepared<'_>) -> Result<T>,
) -> Result<T> {
    let schedule =
        step.schedule().ok_or_else(|| Error::new(ErrorKind::Plan, "the step is not a schedule"))?;
    prepare_mlir();
    let outcome = executor.run(&(), |Executor { limits, .. }, _| {
        let context = context_for(parts, None, limits, true)?;
        let outcome = Prepared::load(&context, schedule, step.path.index, limits)
            .and_then(|schedule| inspect(&schedule));
        outcome.map_err(|error| {
            if error.diagnostics().is_empty() {
                error.with_diagnostics(context.take_diagnostics())
            } else {
                error
            }
        })
    });
    outcome.map_err(|error| resolve_error(error.in_step(&step.path), parts, None))
}

/// A step's schedule as one module, with its libraries and choices.
pub(super) fn schedule_text(
    executor: &Executor,
    parts: &PlanParts,
    step: &FlatStep<'_>,
) -> Result<String> {
    inspect_schedule(executor, parts, step, |schedule| {
        schedule.choose(&parts.choices).map(|_| schedule.module.op().print(Style::Plain))
    })
}
