//! A context that the runtime lends to a front end.

use super::{Builder, Session, verify};
use crate::compile::context::context_for;
use crate::error::{Error, ErrorKind, Result};
use crate::native::ir::{OwnedOp, Parts};
use crate::runtime::Runtime;
use crate::source::with_native_stack;
use beaver_plan::Plan;

/// A fresh MLIR context with a plan's dialects, extensions and options.
pub struct Context(crate::native::context::Context);

impl Runtime {
    /// Lends `work` a context that is set up as one of `plan`'s compiles is. Dialects load on demand.
    ///
    /// An isolated compile on another thread waits for `work` to end, so `work` must not wait for one.
    pub fn with_context<T>(
        &self,
        plan: &Plan,
        work: impl FnOnce(&Context) -> Result<T>,
    ) -> Result<T> {
        self.lend(plan, false, work)
    }

    /// As [`with_context`](Self::with_context), but without loading the dialects that the plan's
    /// passes and Transform extensions only generate.
    pub fn with_build_only_context<T>(
        &self,
        plan: &Plan,
        work: impl FnOnce(&Context) -> Result<T>,
    ) -> Result<T> {
        self.lend(plan, true, work)
    }

    fn lend<T>(
        &self,
        plan: &Plan,
        build_only: bool,
        work: impl FnOnce(&Context) -> Result<T>,
    ) -> Result<T> {
        Self::prepare_mlir();
        let limits = &self.settings.limits;
        with_native_stack(limits, || {
            work(&Context(context_for(plan, Some(self.pool()), limits, build_only)?))
        })
    }
}

impl Context {
    /// Builds and verifies a module, which [`Runtime::compile`] takes as a source.
    #[track_caller]
    pub fn module(
        &self,
        body: impl FnOnce(&Builder<'_>) -> Result<()>,
    ) -> Result<melior::ir::Module<'_>> {
        let caller = std::panic::Location::caller();
        let location = self.0.handle().location(caller.file(), caller.line(), caller.column());
        let module =
            OwnedOp::create("builtin.module", location, Parts { regions: 1, ..Parts::default() });
        module.op().regions().for_each(|region| _ = region.add_block(&[], location));
        body(&Builder::new(&Session::for_front_end(module.op())))?;
        verify(module.op())?;
        module
            .into_module()
            .ok_or_else(|| Error::new(ErrorKind::Edit, "the module is not a `builtin.module`"))
    }

    /// Every dialect that can be loaded, sorted.
    pub fn dialects(&self) -> Vec<String> {
        self.0.handle().dialects(false)
    }

    /// The dialects that are loaded, sorted.
    pub fn loaded_dialects(&self) -> Vec<String> {
        self.0.handle().dialects(true)
    }

    /// Loads `dialect`, and lists its ops, sorted.
    pub fn operations(&self, dialect: &str) -> Result<Vec<String>> {
        crate::compile::context::load_dialects(self.0.handle(), [dialect], "the caller")?;
        let prefix = format!("{dialect}.");
        Ok(self
            .0
            .handle()
            .operations(false)
            .into_iter()
            .filter(|name| name.starts_with(&prefix))
            .collect())
    }

    /// melior's context.
    pub fn to_melior(&self) -> &melior::Context {
        self.0.melior()
    }
}
