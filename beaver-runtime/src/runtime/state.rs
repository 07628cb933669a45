//! What a runtime holds, and what its clones share.

use crate::cache::Cache;
use crate::codegen::Standby;
use crate::exec::Executor;
use crate::observe::{CompileOptions, Listener, Recorder};
use beaver_plan::__internal::parts;
use beaver_plan::Plan;
use std::sync::{Arc, Mutex};

/// Runs plans, and keeps what they make. It is `Send + Sync`, and its clones share one cache.
///
/// ```
/// use beaver_runtime::{Runtime, stock};
///
/// let runtime = Runtime::builder().no_disk_cache().build()?;
/// let source = "func.func @same(%x: i32) -> i32 { return %x : i32 }";
/// let artifact = runtime.compile(&stock::to_llvm(), source)?;
/// let same = runtime.jit(&artifact)?.function::<fn(i32) -> i32>("same")?;
/// // SAFETY: the code only returns its argument.
/// assert_eq!(unsafe { same.call((7,)) }, 7);
/// # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
/// ```
#[derive(Clone)]
pub struct Runtime {
    pub(crate) settings: Settings,
    pub(crate) cache: Arc<Cache>,
    pub(crate) executor: Executor,
    pub(crate) standby: Arc<Mutex<Option<Standby>>>,
}

#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub(crate) trust_versions: bool,
    pub(crate) verify_hits: bool,
    pub(crate) incremental: bool,
    pub(crate) listener: Option<Listener>,
}

impl Runtime {
    /// The cache, for its statistics, its warnings and removing entries.
    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    pub(crate) fn recorder<'a>(
        &'a self,
        plan: &'a Plan,
        options: Option<&'a CompileOptions>,
    ) -> Recorder<'a> {
        Recorder::new(
            plan.identity(),
            &parts(plan).settings.telemetry,
            self.settings.listener.as_ref(),
            options,
        )
    }
}

impl std::fmt::Debug for Runtime {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Runtime")
            .field("cache", &self.cache.directory())
            .finish_non_exhaustive()
    }
}
