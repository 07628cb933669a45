//! Sets up a runtime from its builder and from the environment.

use super::state::{Runtime, Settings};
use crate::cache::{Cache, CacheSettings};
use crate::exec::Executor;
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::Limits;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

impl Runtime {
    /// A runtime with the defaults. Its cache is in `BEAVER_CACHE_DIR`, or else in the user's cache
    /// directory, and `BEAVER_CACHE_SIZE` bounds it.
    ///
    /// # Errors
    ///
    /// If `BEAVER_CACHE_SIZE` is not a size.
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// Starts from the defaults of [`new`](Self::new).
    pub fn builder() -> RuntimeBuilder {
        let settings = Settings { incremental: true, ..Settings::default() };
        RuntimeBuilder { executor: Executor::default(), settings, cache: CacheSettings::default() }
    }
}

/// Sets up a [`Runtime`].
///
/// ```
/// use beaver_runtime::Runtime;
/// use std::time::Duration;
///
/// # let directory = tempfile::tempdir()?;
/// let runtime = Runtime::builder()
///     .cache_dir(directory.path())
///     .cache_size(100 << 20)
///     .timeout(Duration::from_secs(60))
///     .build()?;
/// assert_eq!(runtime.cache().stats()?.disk_limit, 100 << 20);
/// # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
/// ```
#[derive(Clone)]
#[must_use = "call `build` to get the runtime"]
pub struct RuntimeBuilder {
    pub(crate) executor: Executor,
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
    pub fn remote_cache(mut self, remote: crate::cache::remote::RemoteCache) -> Self {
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
        self.executor.threads = threads;
        self
    }

    /// Sets the bounds on input.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.executor.limits = limits;
        self
    }

    /// Runs passes and code generation in forked worker processes, so that a crash is an error.
    /// What a callback changes in memory then stays in its worker. A hit starts no worker.
    pub fn isolated(mut self, enabled: bool) -> Self {
        self.executor.isolated = enabled;
        self
    }

    /// Bounds each compile, and each run of the code generator. It turns isolation on.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.executor.timeout = Some(timeout);
        self
    }

    /// Makes the runtime. A cache directory that cannot be used is a warning, and no error.
    ///
    /// # Errors
    ///
    /// If `BEAVER_CACHE_SIZE` is not a size, or the shared cache's settings are incomplete.
    pub fn build(mut self) -> Result<Runtime> {
        if self.cache.disk_bytes.is_none()
            && let Some(size) =
                std::env::var_os("BEAVER_CACHE_SIZE").filter(|size| !size.is_empty())
        {
            let size = size.to_string_lossy();
            self.cache.disk_bytes = Some(parse_size::parse_size(&*size).map_err(|cause| {
                Error::new(ErrorKind::Cache, format!("`BEAVER_CACHE_SIZE={size}` is not a size"))
                    .with_help("write it like `2GiB`")
                    .caused_by(cause)
            })?);
        }
        self.executor.isolated |= self.executor.timeout.is_some();
        Ok(Runtime {
            standby: Arc::default(),
            settings: self.settings,
            cache: Arc::new(Cache::open(self.cache)?),
            // A clone of this builder may have other settings, so it must not share the threads.
            executor: self.executor.with_new_pool(),
        })
    }
}
