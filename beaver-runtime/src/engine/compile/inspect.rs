//! Loads a step's schedule without running it, for the tuner and for reproducers.

use super::leaves::Leaf;
use super::places::resolve_error;
use crate::base::error::{Error, ErrorKind, Result};
use crate::engine::schedule::load::Prepared;
use crate::extend::context::context_for;
use crate::extend::registry::prepare_mlir;
use crate::native::ir::Style;
use crate::services::executor::Executor;
use beaver_plan::__internal::PlanParts;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Loads one step's schedule and gives it to `inspect`, isolated as a compile is.
pub(crate) fn inspect_schedule<T: Serialize + DeserializeOwned>(
    executor: &Executor,
    parts: &PlanParts,
    leaf: &Leaf<'_>,
    inspect: impl FnOnce(&Prepared<'_>) -> Result<T>,
) -> Result<T> {
    let schedule =
        leaf.schedule().ok_or_else(|| Error::new(ErrorKind::Plan, "the step is not a schedule"))?;
    prepare_mlir();
    let outcome = executor.run(&(), |Executor { limits, .. }, _| {
        let context = context_for(parts, None, limits, true)?;
        let outcome = Prepared::load(&context, schedule, leaf.path.index, limits)
            .and_then(|schedule| inspect(&schedule));
        outcome.map_err(|error| {
            if error.diagnostics().is_empty() {
                error.with_diagnostics(context.take_diagnostics())
            } else {
                error
            }
        })
    });
    outcome.map_err(|error| resolve_error(error.in_step(&leaf.path), parts, None))
}

/// A step's schedule as one module, with its libraries and choices.
pub(super) fn schedule_text(
    executor: &Executor,
    parts: &PlanParts,
    leaf: &Leaf<'_>,
) -> Result<String> {
    inspect_schedule(executor, parts, leaf, |schedule| {
        schedule.choose(&parts.choices).map(|_| schedule.module.op().print(Style::Plain))
    })
}
