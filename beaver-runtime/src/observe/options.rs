//! Ways to look inside one compile.

use super::actions::{Action, Actions};
use super::dump::IrDump;
use crate::support::StepPath;
use std::sync::Arc;

/// The steps after which the IR is shown.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PrintAfter {
    /// Every step.
    All,
    /// Every step that changed it.
    Changed,
    /// The steps with this name, or whose path ends like this.
    Step(String),
}

type Printer = Arc<dyn Fn(&IrDump) + Send + Sync>;

/// Observers for [`Runtime::compile_with`](crate::Runtime::compile_with).
///
/// ```
/// use beaver_runtime::{CompileOptions, Plan, PrintAfter, Runtime};
///
/// let runtime = Runtime::builder().no_disk_cache().build()?;
/// let (sender, steps) = std::sync::mpsc::channel();
/// let options = CompileOptions::new()
///     .print_ir_after(PrintAfter::Changed, move |dump| sender.send(dump.step.path.clone()).unwrap());
/// let plan = Plan::new().add_pass("cse, symbol-dce")?;
/// runtime.compile_with(&plan, "func.func private @unused()", &options)?;
/// assert!(steps.try_iter().eq(["symbol-dce"]));
/// # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
/// ```
#[derive(Clone, Default)]
#[must_use = "pass it to `Runtime::compile_with`"]
pub struct CompileOptions {
    pub(crate) print_after: Option<(PrintAfter, Printer)>,
    pub(crate) actions: Option<Actions>,
    /// Asks for the text, with locations, before the step of this number. In `separately`, the step runs on one piece after
    /// another, so that the last to be shown is the one that it fails or crashes on.
    pub(crate) reproduce: Option<(usize, Printer)>,
}

impl CompileOptions {
    /// No observers.
    pub fn new() -> Self {
        Self::default()
    }

    /// Calls `print` with the IR after the chosen steps.
    pub fn print_ir_after(
        self,
        steps: PrintAfter,
        print: impl Fn(&IrDump) + Send + Sync + 'static,
    ) -> Self {
        Self { print_after: Some((steps, Arc::new(print))), ..self }
    }

    /// Watches, skips or limits passes and pattern applications.
    pub fn actions(self, actions: Actions) -> Self {
        Self { actions: Some(actions), ..self }
    }

    pub(crate) fn observes(&self) -> bool {
        self.print_after.is_some() || self.actions.is_some() || self.reproduce.is_some()
    }

    pub(crate) fn reproduced_step(&self) -> Option<usize> {
        self.reproduce.as_ref().map(|(step, _)| *step)
    }

    pub(crate) fn show_ir(&self, dump: &IrDump) {
        if let Some((_, print)) = &self.print_after {
            print(dump);
        }
        if let Some((_, print)) = &self.reproduce {
            print(dump);
        }
    }

    pub(crate) fn show_action(&self, action: &Action) {
        for observe in self.actions.iter().flat_map(|actions| &actions.observer) {
            observe(action);
        }
    }
}

impl PrintAfter {
    pub(crate) fn may_select(&self, step: &StepPath) -> bool {
        let Self::Step(name) = self else { return true };
        let is_schedule = name == "transform"
            && step.path.rsplit(" > ").next().is_some_and(|last| last.starts_with("transform "));
        is_schedule || format!(" > {}", step.path).ends_with(&format!(" > {name}"))
    }
}
