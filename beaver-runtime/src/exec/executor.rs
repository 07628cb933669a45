//! Decides where work inside MLIR and LLVM runs: on which threads, and whether in a worker process.

use super::workers::{attend, send, start};
use crate::cache::CacheClient;
use crate::ffi::{ThreadPool, Worker, with_native_stack};
use crate::observe::Report;
use crate::support::{Result, Unpoisoned};
use beaver_plan::Limits;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

/// Where native work runs, and within which bounds. Clones share one pool of threads.
#[derive(Clone, Default)]
pub(crate) struct Executor {
    pub(crate) limits: Limits,
    /// 0 stands for one thread on each core.
    pub(crate) threads: usize,
    pub(crate) isolated: bool,
    pub(crate) timeout: Option<Duration>,
    /// Whether to go on while a finished worker is torn down. Only a program that has no other children may.
    pub(crate) reaps_late: bool,
    unreaped: Arc<Mutex<Option<Worker>>>,
    pool: Arc<OnceLock<Arc<ThreadPool>>>,
}

/// A worker process that waits for one order.
pub(crate) struct Waiting<Order, Reply>(Worker, PhantomData<fn(Order) -> Reply>);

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
        self.run_with_cache(report, &(), || {}, |executor, report, _| work(executor, report))
    }

    /// If there is a worker, this process does `meanwhile` before it attends to that.
    pub(crate) fn run_with_cache<T: Serialize + DeserializeOwned>(
        &self,
        report: &dyn Report,
        cache: &dyn CacheClient,
        meanwhile: impl FnOnce(),
        work: impl FnOnce(&Self, &dyn Report, &dyn CacheClient) -> Result<T>,
    ) -> Result<T> {
        if !self.isolated {
            return with_native_stack(&self.limits, || work(self, report, cache));
        }
        let worker = start(cache, |pipe| {
            // The pool's threads stay behind in the parent.
            let executor = self.with_new_pool();
            let reply = with_native_stack(&self.limits, || work(&executor, pipe, pipe));
            std::mem::forget(executor);
            reply
        })?;
        meanwhile();
        self.finish(worker, report, cache)
    }

    /// Starts a worker that does `prepare` at once, and `work` when it gets its order.
    pub(crate) fn start_waiting<Prepared, Order: DeserializeOwned, Reply: Serialize>(
        &self,
        prepare: impl FnOnce() -> Prepared,
        work: impl FnOnce(Prepared, Order, &dyn Report) -> Result<Reply>,
    ) -> Result<Waiting<Order, Reply>> {
        let worker = start(&(), |pipe| {
            with_native_stack(&self.limits, || work(prepare(), pipe.order()?, pipe))
        });
        Ok(Waiting(worker?, PhantomData))
    }

    pub(crate) fn order<Order: Serialize, Reply: DeserializeOwned>(
        &self,
        Waiting(worker, _): Waiting<Order, Reply>,
        order: &Order,
        report: &dyn Report,
        meanwhile: impl FnOnce(),
    ) -> Result<Reply> {
        send(&worker, order);
        meanwhile();
        self.finish(worker, report, &())
    }

    fn finish<T: DeserializeOwned>(
        &self,
        mut worker: Worker,
        report: &dyn Report,
        cache: &dyn CacheClient,
    ) -> Result<T> {
        let reply = attend(&mut worker, report, cache, self.timeout)?;
        if self.reaps_late {
            *self.unreaped.lock().unpoisoned() = Some(worker);
        }
        Ok(reply)
    }

    /// Waits until the last worker is gone.
    pub(crate) fn reap(&self) {
        *self.unreaped.lock().unpoisoned() = None;
    }
}
