//! How `beaver opt` reads, runs and writes one input, as mlir-opt's flags ask. All of it is in the cache key.

use serde::Serialize;

#[derive(Clone, Default, Serialize)]
pub(crate) struct Manner {
    /// MLIR's own flags that change how IR is printed.
    pub(crate) printing_flags: Vec<String>,
    /// MLIR's own flags that dump or time the passes as they run.
    pub(crate) watching_flags: Vec<String>,
    pub(crate) dumps_pipeline: bool,
    pub(crate) writes_bytecode: bool,
    pub(crate) elides_resources: bool,
    pub(crate) has_explicit_module: bool,
    /// For a later part of a split file, the line and column that its implicit module gets.
    pub(crate) starts_at: Option<(u32, u32)>,
    pub(crate) trusts_source: bool,
    pub(crate) trusts_passes: bool,
    pub(crate) checks_round_trip: bool,
    /// Whether diagnostics are wanted as MLIR gave them, and an error among them is no failure.
    pub(crate) expects_diagnostics: bool,
    /// Whether a scope that matches no op is to be expected, and so is worth no warning.
    pub(crate) allows_idle_scopes: bool,
}

impl Manner {
    pub(crate) fn is_watched(&self) -> bool {
        self.dumps_pipeline || !self.watching_flags.is_empty()
    }
}
