//! What a compile makes: bytecode, and what later stages need to know about it.

use super::outline::Outline;
use super::signature::types::Signatures;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::wire::{Encoded, decode, encode};
use crate::extend::context::context_for;
use crate::extend::registry::prepare_mlir;
use crate::native::context::Context;
use crate::native::ir::Style;
use crate::native::stack::with_native_stack;
use crate::observe::events::Timing;
use crate::services::cache::key::CacheKey;
use crate::services::cache::status::CacheStatus;
use beaver_plan::__internal::parts;
use beaver_plan::{Limits, Plan, Target};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The module after a plan's last step. Clones are cheap.
///
/// ```
/// use beaver_runtime::{Plan, Runtime, stock};
///
/// let runtime = Runtime::builder().no_disk_cache().build()?;
/// let source = "func.func @same(%x: i32) -> i32 { return %x : i32 }";
/// let artifact = runtime.compile(&stock::to_llvm(), source)?;
/// assert!(artifact.text()?.contains("llvm.func @same"));
/// // Its bytecode can be the source of another compile.
/// assert_eq!(runtime.compile(&Plan::new(), artifact.bytecode())?.text()?, artifact.text()?);
/// # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
/// ```
#[derive(Clone)]
pub struct Artifact {
    /// Its encoded [`Sections`], each of which is decoded only when it is needed.
    pub(crate) stored: Arc<[u8]>,
    pub(crate) plan: Plan,
    pub(crate) target: Target,
    pub(crate) limits: Limits,
    pub(crate) key: CacheKey,
    pub(crate) status: CacheStatus,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) timings: Vec<Timing>,
}

/// An artifact as the cache holds it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Sections<'a> {
    #[serde(borrow)]
    pub(crate) diagnostics: Encoded<'a, Vec<Diagnostic>>,
    #[serde(borrow)]
    pub(crate) signatures: Encoded<'a, Signatures>,
    /// It is an error if the module is not fully lowered, which only code generation minds.
    #[serde(borrow)]
    pub(crate) outline: Encoded<'a, Result<Outline>>,
    #[serde(with = "serde_bytes")]
    pub(crate) bytecode: &'a [u8],
    /// What the program is to write, if it asked for that in place of an artifact.
    #[serde(with = "serde_bytes")]
    pub(crate) output: &'a [u8],
}

impl Sections<'_> {
    pub(crate) fn encode(
        diagnostics: &Vec<Diagnostic>,
        signatures: &Signatures,
        outline: &Result<Outline>,
        bytecode: &[u8],
        output: &[u8],
    ) -> Vec<u8> {
        let [first, second, third] = &mut <[Vec<u8>; 3]>::default();
        encode(&Sections {
            diagnostics: Encoded::new(diagnostics, first),
            signatures: Encoded::new(signatures, second),
            outline: Encoded::new(outline, third),
            bytecode,
            output,
        })
    }
}

/// The error for bytecode of Beaver's own that `context` has just refused.
pub(crate) fn unreadable(context: &Context) -> Error {
    Error::new(ErrorKind::Parse, "the artifact cannot be read back")
        .with_diagnostics(context.take_diagnostics())
}

impl Artifact {
    /// The module as MLIR bytecode, in the plan's bytecode version.
    pub fn bytecode(&self) -> &[u8] {
        self.sections().bytecode
    }

    /// The module as mlir-opt prints it.
    ///
    /// # Errors
    ///
    /// If the plan's dialects cannot be set up again, or cannot read the bytecode.
    pub fn text(&self) -> Result<String> {
        prepare_mlir();
        with_native_stack(&self.limits, || {
            let context = context_for(parts(&self.plan), None, &self.limits, true)?;
            let module = context.handle().parse_unverified(self.bytecode(), "<artifact>");
            Ok(module.ok_or_else(|| unreadable(&context))?.op().print(Style::Plain))
        })
    }

    /// The plan that made it.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Its key, for [`Cache::invalidate`](crate::cache::Cache::invalidate).
    pub fn key(&self) -> CacheKey {
        self.key
    }

    /// Whether it came from the cache, and if not, why.
    pub fn cache_status(&self) -> &CacheStatus {
        &self.status
    }

    /// The warnings and remarks of the compile that made it, also after a hit.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The work that this call of `compile` did, in order.
    pub fn timings(&self) -> &[Timing] {
        &self.timings
    }

    /// The same module, for code generation at another level than the plan's, from 0 to 3.
    #[must_use]
    pub fn with_opt_level(&self, opt_level: u8) -> Self {
        Self { target: self.target.clone().with_opt_level(opt_level), ..self.clone() }
    }

    pub(crate) fn sections(&self) -> Sections<'_> {
        decode(&self.stored).expect("the compile that made the artifact has read its sections")
    }

    pub(crate) fn output_text(&self) -> String {
        String::from_utf8_lossy(self.sections().output).into_owned()
    }

    pub(crate) fn signatures(&self) -> Result<Signatures> {
        self.sections().signatures.decode()
    }

    /// An error if the module is not fully lowered.
    pub(crate) fn outline(&self) -> Result<Outline> {
        self.sections().outline.decode()?.map_err(|mut error| {
            for diagnostic in &mut error.0.diagnostics {
                diagnostic
                    .for_each_location(&mut crate::base::diagnostic::Location::quote_from_disk);
            }
            error
        })
    }
}

impl std::fmt::Debug for Artifact {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Artifact")
            .field("key", &self.key)
            .field("status", &self.status)
            .finish_non_exhaustive()
    }
}
