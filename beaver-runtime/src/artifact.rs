//! What a compile makes: bytecode, and what later stages need to know about it.

use crate::cache::{CacheKey, CacheStatus};
use crate::codegen::outline::Outline;
use crate::compile::context::context_for;
use crate::diagnostic::Diagnostic;
use crate::error::{Error, ErrorKind, Result};
use crate::native::context::Context;
use crate::native::ir::Style;
use crate::runtime::Runtime;
use crate::sections::unpack;
use crate::signature::Signatures;
use crate::source::with_native_stack;
use crate::telemetry::Timing;
use beaver_plan::{Limits, Plan, Target};
use serde::de::DeserializeOwned;
use std::sync::Arc;

/// The module after a plan's last step. Clones are cheap.
#[derive(Clone)]
pub struct Artifact {
    /// The sections, as the cache holds them. Each is decoded only when it is needed.
    pub(crate) stored: Arc<[u8]>,
    pub(crate) plan: Plan,
    pub(crate) target: Target,
    pub(crate) limits: Limits,
    pub(crate) key: CacheKey,
    pub(crate) status: CacheStatus,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) timings: Vec<Timing>,
    /// The text, if the compile was asked to print it while it had the module.
    pub(crate) printed: Option<Arc<str>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Section {
    Diagnostics,
    Signatures,
    Outline,
    Bytecode,
}

pub(crate) fn section(stored: &[u8], section: Section) -> &[u8] {
    unpack(stored).nth(section as usize).unwrap_or_default()
}

pub(crate) fn decode<T: DeserializeOwned>(stored: &[u8], wanted: Section) -> Result<T> {
    serde_json::from_slice(section(stored, wanted)).map_err(|cause| {
        Error::new(ErrorKind::Cache, format!("an artifact cannot be read: {cause}"))
            .with_help("run `beaver cache clear`")
    })
}

/// The error for bytecode of Beaver's own that `context` has just refused.
pub(crate) fn unreadable(context: &Context) -> Error {
    Error::new(ErrorKind::Parse, "the artifact cannot be read back")
        .with_diagnostics(context.take_diagnostics())
}

impl Artifact {
    /// The module as MLIR bytecode, in the plan's bytecode version.
    pub fn bytecode(&self) -> &[u8] {
        section(&self.stored, Section::Bytecode)
    }

    /// The module as mlir-opt prints it.
    pub fn text(&self) -> Result<String> {
        if let Some(printed) = &self.printed {
            return Ok(printed.to_string());
        }
        Runtime::prepare_mlir();
        with_native_stack(&self.limits, || {
            let context = context_for(&self.plan, None, &self.limits, true)?;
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

    pub(crate) fn signatures(&self) -> Result<Signatures> {
        decode(&self.stored, Section::Signatures)
    }

    /// An error if the module is not fully lowered.
    pub(crate) fn outline(&self) -> Result<Outline> {
        decode::<Result<Outline>>(&self.stored, Section::Outline)?.map_err(|mut error| {
            for diagnostic in &mut error.0.diagnostics {
                diagnostic.for_each_location(&mut crate::Location::quote_from_disk);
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
