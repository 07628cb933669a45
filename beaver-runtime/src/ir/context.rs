//! A context that the runtime lends to a front end.

use super::builder::Builder;
use super::session::Session;
use crate::ffi::{OwnedOp, Parts, verify};
use crate::support::{Error, ErrorKind, Result};

/// A fresh MLIR context with a plan's dialects, extensions and options.
///
/// ```
/// use beaver_runtime::{Runtime, stock};
///
/// let (runtime, plan) = (Runtime::builder().no_disk_cache().build()?, stock::to_llvm());
/// let artifact = runtime.with_context(&plan, |context| {
///     let module = context.module(|b| b.function("nothing", &[], &[], |_, _| Ok(vec![])).map(drop))?;
///     runtime.compile(&plan, &module)
/// })?;
/// assert!(artifact.text()?.contains("llvm.func @nothing"));
/// # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
/// ```
pub struct Context(pub(crate) crate::ffi::context::Context);

impl Context {
    /// Builds and verifies a module, which [`compile`](crate::Runtime::compile) takes as a source.
    ///
    /// # Errors
    ///
    /// If `body` fails, or leaves invalid IR.
    #[track_caller]
    pub fn module(
        &self,
        body: impl FnOnce(&Builder<'_>) -> Result<()>,
    ) -> Result<melior::ir::Module<'_>> {
        let caller = std::panic::Location::caller();
        let location = self.0.handle().location(caller.file(), caller.line(), caller.column());
        let module =
            OwnedOp::create("builtin.module", location, Parts { regions: 1, ..Parts::default() });
        for region in module.op().regions() {
            region.add_block(&[], location);
        }
        let session = Session::for_front_end(module.op());
        body(&Builder::new(&session)).and_then(|()| session.check_well_formed())?;
        drop(session);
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
    ///
    /// # Errors
    ///
    /// If there is no such dialect.
    pub fn operations(&self, dialect: &str) -> Result<Vec<String>> {
        super::load::load_dialects(self.0.handle(), [dialect], "the caller")?;
        let prefix = format!("{dialect}.");
        let names = self.0.handle().operations(false).into_iter();
        Ok(names.filter(|name| name.starts_with(&prefix)).collect())
    }

    /// melior's context.
    pub fn to_melior(&self) -> &melior::Context {
        self.0.melior()
    }
}
