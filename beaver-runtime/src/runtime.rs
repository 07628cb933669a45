//! The runtime: what compiles share, and how it is set up.

use crate::cache::{Cache, CacheSettings};
use crate::error::{Error, ErrorKind, Result};
use crate::isolation::in_worker;
use crate::native::context::ThreadPool;
use crate::native::process::Busy;
use crate::source::with_native_stack;
use crate::telemetry::{Listener, Report};
use beaver_plan::Limits;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// Runs plans, and keeps what they make. It is `Send + Sync`, and its clones share one cache.
#[derive(Clone)]
pub struct Runtime {
    pub(crate) settings: Settings,
    pub(crate) cache: Arc<Cache>,
    pool: Arc<OnceLock<Arc<ThreadPool>>>,
}

#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) limits: Limits,
    pub(crate) threads: usize,
    pub(crate) isolated: bool,
    pub(crate) timeout: Option<Duration>,
    pub(crate) trust_versions: bool,
    pub(crate) verify_hits: bool,
    pub(crate) incremental: bool,
    pub(crate) listener: Option<Listener>,
}

impl Runtime {
    /// A runtime with the defaults. Its cache is in `BEAVER_CACHE_DIR`, or else in the user's cache
    /// directory, and `BEAVER_CACHE_SIZE` bounds it.
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// Starts from the defaults of [`new`](Self::new).
    pub fn builder() -> RuntimeBuilder {
        let settings = Settings {
            limits: Limits::default(),
            threads: 0,
            isolated: false,
            timeout: None,
            trust_versions: false,
            verify_hits: false,
            incremental: true,
            listener: None,
        };
        RuntimeBuilder { settings, cache: CacheSettings::default() }
    }

    /// The cache, for its statistics, its warnings and removing entries.
    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    pub(crate) fn threads(&self) -> usize {
        match self.settings.threads {
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            threads => threads,
        }
    }

    pub(crate) fn pool(&self) -> Arc<ThreadPool> {
        self.pool.get_or_init(|| Arc::new(ThreadPool::new(self.threads()))).clone()
    }

    /// Runs `work` inside MLIR or LLVM, in a worker process if this runtime isolates.
    pub(crate) fn natively(
        &self,
        report: &dyn Report,
        work: impl FnOnce(&Self, &dyn Report) -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let limits = &self.settings.limits;
        if !self.settings.isolated {
            return with_native_stack(limits, || work(self, report));
        }
        in_worker(report, self.settings.timeout, |report| {
            // The pool's threads stay behind in the parent.
            let runtime = Self { pool: Arc::default(), ..self.clone() };
            let reply = with_native_stack(limits, || work(&runtime, report));
            std::mem::forget(runtime);
            reply
        })
    }

    /// Fills MLIR's registries once, so that every worker inherits them.
    pub(crate) fn prepare_mlir() {
        let _busy = Busy::enter();
        crate::native::context::initialise();
        crate::compile::register_passes();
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

/// Sets up a [`Runtime`].
#[derive(Clone)]
#[must_use = "call `build` to get the runtime"]
pub struct RuntimeBuilder {
    pub(crate) settings: Settings,
    cache: CacheSettings,
}

impl RuntimeBuilder {
    /// Keeps the disk cache in `directory`, which is created private to this user.
    pub fn cache_dir(mut self, directory: impl Into<PathBuf>) -> Self {
        self.cache.directory = Some(directory.into());
        self
    }

    /// Bounds the disk cache, in bytes. The default is 2 GiB.
    pub fn cache_size(mut self, bytes: u64) -> Self {
        self.cache.disk_bytes = Some(bytes);
        self
    }

    /// Bounds the memory cache, in bytes. The default is 256 MiB.
    pub fn memory_cache_size(mut self, bytes: u64) -> Self {
        self.cache.memory_bytes = Some(bytes);
        self
    }

    /// Leaves the disk alone. The memory cache stays on.
    pub fn no_disk_cache(mut self) -> Self {
        self.cache.no_disk = true;
        self
    }

    /// Turns every tier of the cache off.
    pub fn no_cache(mut self) -> Self {
        self.cache.disabled = true;
        self
    }

    /// Adds a tier that other machines share.
    #[cfg(feature = "remote")]
    pub fn remote_cache(mut self, remote: crate::cache::RemoteCache) -> Self {
        self.cache.remote = Some(remote);
        self
    }

    /// Leaves the build ID of the program out of cache keys, so that a rebuilt program still hits.
    /// An edited helper of a callback then goes unnoticed until the callback's version changes.
    pub fn trust_versions(mut self, enabled: bool) -> Self {
        self.settings.trust_versions = enabled;
        self
    }

    /// Recompiles every hit. A difference is an error, and removes the entry.
    pub fn verify_hits(mut self, enabled: bool) -> Self {
        self.settings.verify_hits = enabled;
        self
    }

    /// With `false`, generates each module's code in one piece, as LLVM's own tools do.
    pub fn incremental(mut self, enabled: bool) -> Self {
        self.settings.incremental = enabled;
        self
    }

    /// Sets how many threads run passes and generate code. The default, 0, is one for each core.
    pub fn threads(mut self, threads: usize) -> Self {
        self.settings.threads = threads;
        self
    }

    /// Sets the bounds on input.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.settings.limits = limits;
        self
    }

    /// Runs passes and code generation in forked worker processes, so that a crash is an error.
    /// What a callback changes in memory then stays in its worker. A hit starts no worker.
    pub fn isolated(mut self, enabled: bool) -> Self {
        self.settings.isolated = enabled;
        self
    }

    /// Bounds each compile, and each run of the code generator. It turns isolation on.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.settings.timeout = Some(timeout);
        self
    }

    /// Makes the runtime. A cache directory that cannot be used is a warning, and no error.
    pub fn build(mut self) -> Result<Runtime> {
        if self.cache.disk_bytes.is_none()
            && let Some(size) =
                std::env::var_os("BEAVER_CACHE_SIZE").filter(|size| !size.is_empty())
        {
            let size = size.to_string_lossy();
            self.cache.disk_bytes = Some(parse_size::parse_size(&*size).map_err(|_| {
                Error::new(ErrorKind::Cache, format!("`BEAVER_CACHE_SIZE={size}` is not a size"))
                    .with_help("write it like `2GiB`")
            })?);
        }
        self.settings.isolated |= self.settings.timeout.is_some();
        Ok(Runtime {
            settings: self.settings,
            cache: Arc::new(Cache::open(self.cache)?),
            pool: Arc::default(),
        })
    }
}
