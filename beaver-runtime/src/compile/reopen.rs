//! The methods of an artifact that read its module back, in a context that is set up for its plan.

use super::context::context_for;
use super::registry::prepare_mlir;
use crate::artifact::{Artifact, attach};
use crate::ffi::{OwnedOp, Style, with_native_stack};
use crate::support::{Error, ErrorKind, Result, Severity};
use beaver_plan::__internal::parts;

impl Artifact {
    /// The module as mlir-opt prints it.
    ///
    /// # Errors
    ///
    /// If the plan's dialects cannot be set up again, or cannot read the bytecode.
    pub fn text(&self) -> Result<String> {
        self.with_module(|module| {
            let (text, diagnostics) =
                module.op().context().capturing(|| module.op().print(Style::Plain));
            if diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
                return Err(Error::new(ErrorKind::Callback, "the module cannot be printed")
                    .with_diagnostics(diagnostics));
            }
            Ok(text)
        })?
    }

    /// The module as MLIR bytecode, in the plan's bytecode version. The first call may take as long as writing it.
    ///
    /// # Panics
    ///
    /// If a dialect of the plan cannot read back what it wrote. [`text`](Self::text) gives that as an error.
    pub fn bytecode(&self) -> &[u8] {
        let body = self.sections().body.decode().ok();
        if let Some(whole) = body.filter(|body| body.ops.is_none() && self.constants.is_empty()) {
            return whole.parts.first().map_or(&[], |part| part.bytecode);
        }
        self.joined.get_or_init(|| {
            let written = self.with_module(|module| {
                module.op().bytecode(Some(parts(&self.plan).settings.bytecode()))
            });
            written
                .expect("the artifact can be read back")
                .expect("the compile has written all of it in this version")
        })
    }

    /// The module has stand-ins for its large constants, so none is copied.
    pub(crate) fn with_bare_module<T>(
        &self,
        work: impl FnOnce(OwnedOp<'_>) -> Result<T>,
    ) -> Result<T> {
        prepare_mlir();
        with_native_stack(&self.limits, || {
            let context = context_for(parts(&self.plan), None, &self.limits, true)?;
            work(self.read(&context)?)
        })
    }

    fn with_module<T>(&self, work: impl FnOnce(OwnedOp<'_>) -> T) -> Result<T> {
        self.with_bare_module(|module| {
            attach(module.op(), |digest| self.constants.get(&digest).cloned())?;
            Ok(work(module))
        })
    }
}
