//! How a schedule is run: its entry point, the arguments that it is given, and the interpreter's checks.

use super::tree::DEFAULT_ENTRY;
use serde::{Deserialize, Serialize};

/// Serialises as its part of a declaration: whatever is at its default is left out.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[doc(hidden)]
pub struct RunOptions {
    #[serde(skip_serializing_if = "is_default_entry")]
    pub entry: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<Binding>,
    #[serde(skip_serializing_if = "Clone::clone")]
    pub expensive_checks: bool,
    #[serde(skip_serializing_if = "Clone::clone")]
    pub enforce_single_top_level_op: bool,
}

pub(super) fn is_default_entry(entry: &str) -> bool {
    entry == DEFAULT_ENTRY
}

impl Default for RunOptions {
    fn default() -> Self {
        Self {
            entry: DEFAULT_ENTRY.to_owned(),
            arguments: Vec::new(),
            expensive_checks: true,
            enforce_single_top_level_op: true,
        }
    }
}

/// What an argument of the entry point, after the root, is bound to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Binding {
    /// A handle to every payload op with this name.
    Ops(String),
    /// A parameter with these `i64` values.
    Integers(Vec<i64>),
    /// A parameter with these attributes, each in MLIR's syntax.
    Attributes(Vec<String>),
}
