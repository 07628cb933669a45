//! The runtime's ways into the engine: compiling, reproducing a failure, and generating code.

use super::state::{Runtime, Settings};
use crate::artifact::Artifact;
use crate::codegen::{CachedCodegen, Image, Purpose, Standby};
use crate::compile::{CachedCompile, Driver, Reproducer, ToArtifact, flatten_steps, resolve_error};
use crate::input::Source;
use crate::observe::{CompileOptions, IrDump, Recorder};
use crate::support::{Error, ErrorKind, Result, Unpoisoned};
use beaver_plan::__internal::parts;
use beaver_plan::Plan;
use std::sync::{Arc, Mutex};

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

    /// As [`compile`](Self::compile), with observers. IR printing and action handlers bypass the cache.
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
        self.compile_with_driver(plan, source.into(), options, &ToArtifact, &|| {})
    }

    /// For a caller that will want the artifact's machine code at once. It must call [`settle`](Self::settle) if it does not.
    #[cfg(feature = "cli")]
    pub(crate) fn compile_for_code(
        &self,
        plan: &Plan,
        input: &crate::input::Input<'_>,
        options: &CompileOptions,
        (purpose, level): (Purpose, Option<u8>),
    ) -> Result<Artifact> {
        let target =
            level.into_iter().fold(plan.target().clone(), beaver_plan::Target::with_opt_level);
        let meanwhile = || {
            *self.standby.lock().unpoisoned() =
                Standby::start(&self.executor, plan, &target, purpose);
        };
        self.cache.postpone_writes();
        let artifact =
            self.compile_with_driver(plan, input.as_source(), options, &ToArtifact, &meanwhile)?;
        Ok(Artifact { target, ..artifact })
    }

    /// Does `work`, and [`settle`](Self::settle)s meanwhile if that has anything to store.
    pub(crate) fn settling<T>(&self, work: impl FnOnce() -> T) -> T {
        if !self.cache.is_behind() {
            self.settle();
            return work();
        }
        let outcome = std::thread::scope(|threads| {
            let _ = std::thread::Builder::new().spawn_scoped(threads, || self.settle());
            work()
        });
        // The thread may not have started.
        self.settle();
        outcome
    }

    /// Finishes what was put off or started early for the sake of machine code.
    pub(crate) fn settle(&self) {
        self.cache.catch_up();
        *self.standby.lock().unpoisoned() = None;
        self.executor.reap();
    }

    pub(crate) fn compile_with_driver(
        &self,
        plan: &Plan,
        source: Source<'_>,
        options: &CompileOptions,
        driver: &dyn Driver,
        meanwhile: &dyn Fn(),
    ) -> Result<Artifact> {
        let recorder = self.recorder(plan, Some(options));
        let outcome = source.load(&self.executor.limits).and_then(|input| {
            let compile = CachedCompile {
                plan,
                input: &input,
                options,
                driver,
                recorder: &recorder,
                executor: &self.executor,
                cache: &self.cache,
                trust_versions: self.settings.trust_versions,
                verify_hits: self.settings.verify_hits,
                meanwhile,
            };
            compile
                .look_up_or_run()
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
        let steps = flatten_steps(parts(plan));
        let step = error.step().and_then(|step| steps.get(step.index));
        let step = step.ok_or_else(|| {
            Error::new(ErrorKind::Plan, "only the failure of a step has a reproducer")
        })?;
        let shown = Arc::new(Mutex::new(None));
        let keep = {
            let shown = shown.clone();
            move |dump: &IrDump| *shown.lock().unpoisoned() = Some(dump.before.clone())
        };
        let options = CompileOptions {
            reproduce: Some((step.path.index, Arc::new(keep))),
            ..CompileOptions::new()
        };
        let outcome = self.compile_with(plan, source, &options);
        let Some(ir) = shown.lock().unpoisoned().take() else {
            return outcome
                .and(Err(Error::new(ErrorKind::Plan, "the step no longer runs on this source")));
        };
        Ok(Reproducer::of(&self.executor, parts(plan), step, ir))
    }

    /// Generates `artifact`'s machine code, unless the cache has it.
    pub(crate) fn image(
        &self,
        artifact: &Artifact,
        purpose: Purpose,
        recorder: &Recorder<'_>,
    ) -> Result<Image> {
        let image = self.codegen().image(artifact, purpose, recorder);
        self.settle();
        image
    }

    pub(crate) fn codegen(&self) -> CachedCodegen<'_> {
        let Settings { incremental, verify_hits, .. } = self.settings;
        let whole_module = (!incremental).then_some("that was asked for");
        CachedCodegen {
            executor: &self.executor,
            cache: &self.cache,
            whole_module,
            verify_hits,
            standby: &self.standby,
        }
    }
}
