//! What it takes to repeat a failure without the rest of the plan.

use super::flatten::FlatStep;
use super::inspect::schedule_text;
use crate::exec::Executor;
use crate::stock::StockPass;
use crate::support::{Error, Result, write_file};
use beaver_plan::__internal::{Action, ERASE_SCHEDULE, PlanParts, ROOT, Reader, print_nodes};
use std::path::Path;

/// The IR before a failing step, and how to run that step alone.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reproducer {
    /// The module, with its locations. It is saved as `input.mlir`.
    pub ir: String,
    /// The step's schedule with its choices and libraries, saved as `schedule.mlir`.
    pub schedule: Option<String>,
    /// The `mlir-opt` command, if the step needs nothing but upstream MLIR. It is saved as `run.sh`.
    pub command: Option<String>,
}

impl Reproducer {
    /// Writes the files into `directory`, which is created if need be.
    ///
    /// # Errors
    ///
    /// If the directory or a file cannot be written.
    pub fn save(&self, directory: impl AsRef<Path>) -> Result<()> {
        let directory = directory.as_ref();
        std::fs::create_dir_all(directory)
            .map_err(|cause| Error::io("create", directory, cause))?;
        write_file(&directory.join("input.mlir"), &self.ir)?;
        if let Some(schedule) = &self.schedule {
            write_file(&directory.join("schedule.mlir"), schedule)?;
        }
        let script =
            |command| format!("#!/bin/sh\ncd \"$(dirname \"$0\")\" || exit\nexec {command}\n");
        let Some(command) = &self.command else { return Ok(()) };
        write_file(&directory.join("run.sh"), script(command))
    }

    /// `ir` is the module before `step` runs.
    pub(crate) fn of(
        executor: &Executor,
        parts: &PlanParts,
        step: &FlatStep<'_>,
        ir: String,
    ) -> Self {
        let schedule = step.schedule().and_then(|_| schedule_text(executor, parts, step).ok());
        let in_scopes = |pass: String| {
            step.scopes.iter().rev().fold(pass, |inner, scope| format!("{scope}({inner})"))
        };
        let is_upstream = |action: &Action| match action {
            Action::Pass(name) => *name == ERASE_SCHEDULE || StockPass::named(name).is_none(),
            Action::Nested { .. } => true,
            _ => false,
        };

        let pipeline = match step.schedule().zip(schedule.as_ref()) {
            Some((schedule, text))
                if schedule.options.arguments.is_empty() && !text.contains("transform.rust") =>
            {
                let interpreter = in_scopes(format!(
                    "transform-interpreter{{entry-point={}}}",
                    schedule.options.entry
                ));
                Some(format!(
                    "transform-preload-library{{transform-library-paths=schedule.mlir}},{interpreter}"
                ))
            }
            _ if step.actions().all(is_upstream) => {
                print_nodes(std::slice::from_ref(step.node), Reader::Mlir).ok().map(in_scopes)
            }
            _ => None,
        };
        let is_lenient = parts.settings.context.allow_unregistered || !parts.dialects.is_empty();
        let flags = if is_lenient { " --allow-unregistered-dialect" } else { "" };
        let command = pipeline.map(|pipeline| {
            format!(
                "mlir-opt-22 input.mlir{flags} --pass-pipeline='{ROOT}({})'",
                pipeline.replace('\'', r"'\''")
            )
        });
        Self { ir, schedule, command }
    }
}
