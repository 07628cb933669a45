//! Ways to look inside one compile.

use crate::actions::{Action, Actions};
use crate::diagnostic::StepPath;
use serde::{Deserialize, Serialize};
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

/// The module as text, around one step.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct IrDump {
    /// The step.
    pub step: StepPath,
    /// The module before it ran.
    pub before: String,
    /// The module after it ran.
    pub after: String,
}

impl IrDump {
    /// What the step changed, as a unified diff.
    pub fn diff(&self) -> String {
        let mut settings = similar::TextDiff::configure();
        let diff = settings
            .timeout(std::time::Duration::from_secs(2))
            .diff_lines(&self.before, &self.after);
        diff.unified_diff().header("before", "after").to_string()
    }
}

/// What a compile must produce. The program can do without the parts that it will not use.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Wanted {
    #[default]
    Artifact,
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    ArtifactAndText,
    /// Only with the cache off.
    Text,
    /// The text, with locations, before this step.
    TextBefore(usize),
}

type Printer = Arc<dyn Fn(&IrDump) + Send + Sync>;

/// Observers for [`Runtime::compile_with`](crate::Runtime::compile_with).
#[derive(Clone, Default)]
#[must_use = "pass it to `Runtime::compile_with`"]
pub struct CompileOptions {
    pub(super) print_after: Option<(PrintAfter, Printer)>,
    pub(super) actions: Option<Actions>,
    pub(crate) wanted: Wanted,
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

    pub(super) fn observes(&self) -> bool {
        self.print_after.is_some()
            || self.actions.is_some()
            || matches!(self.wanted, Wanted::TextBefore(_))
    }

    pub(crate) fn show_ir(&self, dump: &IrDump) {
        self.print_after.iter().for_each(|(_, print)| print(dump));
    }

    pub(crate) fn show_action(&self, action: &Action) {
        self.actions
            .iter()
            .flat_map(|actions| &actions.observer)
            .for_each(|observe| observe(action));
    }
}

impl PrintAfter {
    pub(super) fn may_select(&self, step: &StepPath) -> bool {
        let Self::Step(name) = self else { return true };
        let is_schedule = name == "transform"
            && step.path.rsplit(" > ").next().is_some_and(|last| last.starts_with("transform "));
        is_schedule || format!(" > {}", step.path).ends_with(&format!(" > {name}"))
    }
}
