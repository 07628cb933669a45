//! The state that all the threads of one compile share.

use super::schedule::own_passes::OwnPasses;
use crate::cache::CacheClient;
use crate::exec::Executor;
use crate::observe::{CompileOptions, Report};
use crate::support::Digest;
use beaver_plan::__internal::PlanParts;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;

/// How a driver wants the steps to be run.
#[derive(Clone, Copy)]
pub(crate) struct StepOptions {
    pub(crate) verify_each: bool,
    pub(crate) warn_of_empty_scopes: bool,
    /// Whether someone watches the steps as they run, so that none may be skipped or run on another thread.
    pub(crate) is_observed: bool,
    /// Whether the driver reads the context's log of diagnostics, so that each step must run exactly once, there.
    pub(crate) logs_diagnostics: bool,
    /// Whether the driver needs the final module. Otherwise an artifact may be made straight from its pieces.
    pub(crate) needs_module: bool,
}

pub(crate) struct Job<'a> {
    pub(crate) executor: &'a Executor,
    pub(crate) parts: &'a PlanParts,
    pub(crate) options: &'a CompileOptions,
    pub(crate) report: &'a dyn Report,
    pub(super) step_options: StepOptions,
    pub(super) cache: &'a dyn CacheClient,
    /// What the key of a piece covers besides it and its steps. It is absent if no piece may come from the cache.
    pub(super) environment: Option<Digest>,
    /// Whether the source's functions are to be recorded, and then the last such record, which may be empty.
    pub(super) last_record: Option<&'a [u8]>,
    pub(super) own_passes: OwnPasses,
    pub(super) action_count: AtomicUsize,
    /// Why nothing of this compile may be cached, if a step has turned out to reach outside the IR.
    pub(super) uncacheable: OnceLock<String>,
}
