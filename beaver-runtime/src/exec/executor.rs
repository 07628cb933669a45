//! Decides where work inside MLIR and LLVM runs: on which threads, and whether in a worker process.

use super::workers::in_worker;
use crate::cache::CacheClient;
use crate::ffi::{ThreadPool, with_native_stack};
use crate::observe::Report;
use crate::support::Result;
use beaver_plan::Limits;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

/// Where native work runs, and within which bounds. Clones share one pool of threads.
#[derive(Clone, Default)]
pub(crate) struct Executor {
    pub(crate) limits: Limits,
    /// 0 stands for one thread on each core.
    pub(crate) threads: usize,
    pub(crate) isolated: bool,
    pub(crate) timeout: Option<Duration>,
    pool: Arc<OnceLock<Arc<ThreadPool>>>,
}

impl Executor {
    pub(crate) fn threads(&self) -> usize {
        match self.threads {
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            threads => threads,
        }
    }

    pub(crate) fn pool(&self) -> Arc<ThreadPool> {
        self.pool.get_or_init(|| Arc::new(ThreadPool::new(self.threads()))).clone()
    }

    /// The same settings, with threads of its own.
    pub(crate) fn with_new_pool(&self) -> Self {
        Self { pool: Arc::default(), ..self.clone() }
    }

    /// Runs `work` inside MLIR or LLVM, in a worker process if this executor isolates.
    pub(crate) fn run<T: Serialize + DeserializeOwned>(
        &self,
        report: &dyn Report,
        work: impl FnOnce(&Self, &dyn Report) -> Result<T>,
    ) -> Result<T> {
        self.run_with_cache(report, &(), |executor, report, _| work(executor, report))
    }

    pub(crate) fn run_with_cache<T: Serialize + DeserializeOwned>(
        &self,
        report: &dyn Report,
        cache: &dyn CacheClient,
        work: impl FnOnce(&Self, &dyn Report, &dyn CacheClient) -> Result<T>,
    ) -> Result<T> {
        if !self.isolated {
            return with_native_stack(&self.limits, || work(self, report, cache));
        }
        in_worker(report, cache, self.timeout, |report, cache| {
            // The pool's threads stay behind in the parent.
            let executor = self.with_new_pool();
            let reply = with_native_stack(&self.limits, || work(&executor, report, cache));
            std::mem::forget(executor);
            reply
        })
    }
}
