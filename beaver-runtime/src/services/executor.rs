//! Decides where work inside MLIR and LLVM runs: on which threads, and whether in a worker process.

use super::shelf::Shelf;
use super::workers::in_worker;
use crate::base::error::Result;
use crate::native::context::ThreadPool;
use crate::native::stack::with_native_stack;
use crate::observe::events::Report;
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
        self.run_with_shelf(report, &(), |executor, report, _| work(executor, report))
    }

    pub(crate) fn run_with_shelf<T: Serialize + DeserializeOwned>(
        &self,
        report: &dyn Report,
        shelf: &dyn Shelf,
        work: impl FnOnce(&Self, &dyn Report, &dyn Shelf) -> Result<T>,
    ) -> Result<T> {
        if !self.isolated {
            return with_native_stack(&self.limits, || work(self, report, shelf));
        }
        in_worker(report, shelf, self.timeout, |report, shelf| {
            // The pool's threads stay behind in the parent.
            let executor = self.with_new_pool();
            let reply = with_native_stack(&self.limits, || work(&executor, report, shelf));
            std::mem::forget(executor);
            reply
        })
    }
}
