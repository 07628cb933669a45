//! The runtime's ways into the engine: compiling, reproducing a failure, and generating code.

use super::state::{Runtime, Settings};
use crate::base::error::{Error, ErrorKind, Result};
use crate::engine::codegen::image::{CachedCodegen, Image};
use crate::engine::codegen::purpose::Purpose;
use crate::engine::compile::cached::CachedCompile;
use crate::engine::compile::leaves::leaves;
use crate::engine::compile::places::resolve_error;
use crate::engine::compile::reproducer::Reproducer;
use crate::lowered::artifact::Artifact;
use crate::observe::dump::IrDump;
use crate::observe::options::{CompileOptions, Wanted};
use crate::observe::recorder::Recorder;
use crate::services::source::Source;
use beaver_plan::__internal::parts;
use beaver_plan::Plan;
use std::sync::{Arc, Mutex, PoisonError};

impl Runtime {
    /// Runs `plan` on `source`, unless the cache has the result.
    ///
    /// # Errors
    ///
    /// If the source cannot be read, parsed or verified, or a step fails. [`Error::kind`] says which, and
    /// [`Error::step`] where. A failure is never cached.
    pub fn compile<'a>(&self, plan: &Plan, source: impl Into<Source<'a>>) -> Result<Artifact> {
        self.compile_with(plan, source, &CompileOptions::new())
    }

    /// As [`compile`](Self::compile), with observers. An observed compile leaves the cache alone.
    ///
    /// # Errors
    ///
    /// As for [`compile`](Self::compile), or if the options name a step that the plan lacks.
    pub fn compile_with<'a>(
        &self,
        plan: &Plan,
        source: impl Into<Source<'a>>,
        options: &CompileOptions,
    ) -> Result<Artifact> {
        let recorder = self.recorder(plan, Some(options));
        let compile = CachedCompile {
            executor: &self.executor,
            cache: &self.cache,
            trust_versions: self.settings.trust_versions,
            verify_hits: self.settings.verify_hits,
        };
        let outcome = source.into().load(&self.executor.limits).and_then(|input| {
            compile
                .look_up_or_run(plan, &input, options, &recorder)
                .map_err(|error| resolve_error(error, parts(plan), Some(&input)))
        });
        outcome.inspect_err(|error| recorder.note("compile failed", error.summary()))
    }

    /// Makes a reproducer for `error`, which `plan` gave on `source`, by running the steps before it again.
    ///
    /// # Errors
    ///
    /// If `error` is not the failure of a step, or an earlier step now fails.
    pub fn reproduce<'a>(
        &self,
        plan: &Plan,
        source: impl Into<Source<'a>>,
        error: &Error,
    ) -> Result<Reproducer> {
        let leaves = leaves(parts(plan));
        let leaf = error.step().and_then(|step| leaves.get(step.index));
        let leaf = leaf.ok_or_else(|| {
            Error::new(ErrorKind::Plan, "only the failure of a step has a reproducer")
        })?;
        let shown = Arc::new(Mutex::new(None));
        let keep = {
            let shown = shown.clone();
            move |dump: &IrDump| {
                *shown.lock().unwrap_or_else(PoisonError::into_inner) = Some(dump.before.clone())
            }
        };
        let options = CompileOptions {
            wanted: Wanted::TextBefore(leaf.path.index, Arc::new(keep)),
            ..CompileOptions::new()
        };
        let outcome = self.compile_with(plan, source, &options);
        let Some(ir) = shown.lock().unwrap_or_else(PoisonError::into_inner).take() else {
            return outcome
                .and(Err(Error::new(ErrorKind::Plan, "the step no longer runs on this source")));
        };
        Ok(Reproducer::of(&self.executor, parts(plan), leaf, ir))
    }

    /// Generates `artifact`'s machine code, unless the cache has it.
    pub(crate) fn image(
        &self,
        artifact: &Artifact,
        purpose: Purpose,
        recorder: &Recorder<'_>,
    ) -> Result<Image> {
        self.codegen().image(artifact, purpose, recorder)
    }

    pub(crate) fn codegen(&self) -> CachedCodegen<'_> {
        let Settings { incremental, verify_hits, .. } = self.settings;
        let whole_module = (!incremental).then_some("that was asked for");
        CachedCodegen { executor: &self.executor, cache: &self.cache, whole_module, verify_hits }
    }
}
