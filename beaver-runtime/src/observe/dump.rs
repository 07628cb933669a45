//! The IR before and after one step, as an observer is shown it.

use crate::support::StepPath;
use serde::{Deserialize, Serialize};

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
