//! Lends a front end an MLIR context that is set up for a plan.

use super::state::Runtime;
use crate::compile::{context_for, prepare_mlir};
use crate::ffi::with_native_stack;
use crate::ir::Context;
use crate::support::Result;
use beaver_plan::__internal::parts;
use beaver_plan::Plan;

impl Runtime {
    /// Lends `work` a context that is set up as one of `plan`'s compiles is. Dialects load on demand.
    ///
    /// An isolated compile on another thread waits for `work` to end, so `work` must not wait for one.
    ///
    /// # Errors
    ///
    /// If the plan's dialects or extensions cannot be set up, or `work` fails.
    pub fn with_context<T>(
        &self,
        plan: &Plan,
        work: impl FnOnce(&Context) -> Result<T>,
    ) -> Result<T> {
        self.with_context_for(plan, false, work)
    }

    /// As [`with_context`](Self::with_context), but without loading the dialects that the plan's
    /// passes and Transform extensions only generate.
    ///
    /// # Errors
    ///
    /// If the plan's dialects or extensions cannot be set up, or `work` fails.
    pub fn with_build_only_context<T>(
        &self,
        plan: &Plan,
        work: impl FnOnce(&Context) -> Result<T>,
    ) -> Result<T> {
        self.with_context_for(plan, true, work)
    }

    fn with_context_for<T>(
        &self,
        plan: &Plan,
        build_only: bool,
        work: impl FnOnce(&Context) -> Result<T>,
    ) -> Result<T> {
        prepare_mlir();
        let limits = &self.executor.limits;
        with_native_stack(limits, || {
            let pool = Some(self.executor.pool());
            work(&Context(context_for(parts(plan), pool, limits, build_only)?))
        })
    }
}
