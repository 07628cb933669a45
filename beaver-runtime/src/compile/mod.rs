//! From a plan and a source to an artifact, through the cache.

pub(crate) mod context;
mod faulty_patterns;
mod key;
mod options;
mod passes;
pub(crate) mod pipelines;
mod places;
mod registry;
mod reproducer;
mod run;
pub(crate) mod steps;

pub(crate) use key::named_paths;
#[cfg(feature = "cli")]
pub(crate) use options::Wanted;
pub use options::{CompileOptions, IrDump, PrintAfter};
pub(crate) use places::{resolve_error, schedule_file};
pub(crate) use registry::{is_own_pass, register_passes};
pub use reproducer::Reproducer;

use crate::artifact::{Artifact, Section, decode};
use crate::cache::{CacheKey, CacheStatus, Lookup, MissReason};
use crate::digest::Digest;
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::Runtime;
use crate::sections::unpack;
use crate::source::{Input, Source};
use crate::telemetry::{Phase, Recorder};
use beaver_plan::Plan;
use std::sync::Arc;

/// What running the steps gives back.
struct Compiled {
    stored: Arc<[u8]>,
    printed: Option<Arc<str>>,
    uncacheable: Option<String>,
}

impl Runtime {
    /// Runs `plan` on `source`, unless the cache has the result.
    pub fn compile<'a>(&self, plan: &Plan, source: impl Into<Source<'a>>) -> Result<Artifact> {
        self.compile_with(plan, source, &CompileOptions::new())
    }

    /// As [`compile`](Self::compile), with observers. An observed compile leaves the cache alone.
    pub fn compile_with<'a>(
        &self,
        plan: &Plan,
        source: impl Into<Source<'a>>,
        options: &CompileOptions,
    ) -> Result<Artifact> {
        let recorder = Recorder::new(plan, self.settings.listener.as_ref(), Some(options));
        let outcome = source.into().load(&self.settings.limits).and_then(|input| {
            self.look_up_or_run(plan, &input, options, &recorder)
                .map_err(|error| resolve_error(error, plan, Some(&input)))
        });
        outcome.inspect_err(|error| recorder.note("compile failed", error.summary()))
    }

    fn look_up_or_run(
        &self,
        plan: &Plan,
        input: &Input<'_>,
        options: &CompileOptions,
        recorder: &Recorder<'_>,
    ) -> Result<Artifact> {
        let dependencies = key::dependencies(self, plan, input)?;
        let key = dependencies.inputs.key();
        let bypass = match dependencies.uncacheable {
            _ if !self.cache.is_enabled() => Some(MissReason::Disabled),
            _ if options.observes() => {
                Some(MissReason::Uncacheable("the compile is observed".to_owned()))
            }
            reason => reason.map(MissReason::Uncacheable),
        };
        let may_store = bypass.is_none();
        let _claim = may_store.then(|| self.cache.claim(key));
        let found = match bypass {
            Some(reason) => Err(reason),
            None => recorder.report().span(Phase::Lookup, "look up the artifact", || {
                let found = self.cache.get(key);
                let source = if input.is_named() { input.name.as_bytes() } else { &input.bytes };
                let reason = self.cache.compare_with_last(source, key, &dependencies.inputs);
                match found {
                    Lookup::Found(stored, tier) => Ok((stored, tier)),
                    Lookup::Damaged => Err(MissReason::Damaged),
                    Lookup::Absent => Err(reason),
                }
            }),
        };
        let (stored, printed, status) = match found {
            Ok((stored, tier)) => {
                recorder.note("cache hit", CacheStatus::Hit(tier));
                if self.settings.verify_hits {
                    self.verify_hit(
                        key,
                        "artifact",
                        &stored,
                        &self.run(plan, input, options, recorder)?.stored,
                    )?;
                }
                (stored, None, CacheStatus::Hit(tier))
            }
            Err(reason) => {
                recorder.note("cache miss", &reason);
                let Compiled { stored, printed, uncacheable } =
                    self.run(plan, input, options, recorder)?;
                // A file that an option names may have been edited while the steps ran.
                let is_current = || {
                    !dependencies.reads_files
                        || key::dependencies(self, plan, input)
                            .is_ok_and(|now| now.inputs == dependencies.inputs)
                };
                if may_store && uncacheable.is_none() && is_current() {
                    self.cache.put(&[(key, stored.clone())]);
                }
                (
                    stored,
                    printed,
                    CacheStatus::Miss(uncacheable.map_or(reason, MissReason::Uncacheable)),
                )
            }
        };
        Ok(Artifact {
            diagnostics: places::resolve(decode(&stored, Section::Diagnostics)?, plan, Some(input)),
            stored,
            plan: plan.clone(),
            target: plan.target().clone(),
            limits: self.settings.limits,
            key: CacheKey(key),
            status,
            timings: recorder.take_timings(),
            printed,
        })
    }

    fn run(
        &self,
        plan: &Plan,
        input: &Input<'_>,
        options: &CompileOptions,
        recorder: &Recorder<'_>,
    ) -> Result<Compiled> {
        Self::prepare_mlir();
        let reply = self.natively(recorder, |runtime, report| {
            run::run(runtime, plan, input, options, report)
        })?;
        let mut sections = unpack(&reply);
        let stored = sections.next().unwrap_or_default().into();
        let mut text =
            || sections.next().filter(|text| !text.is_empty()).map(String::from_utf8_lossy);
        Ok(Compiled {
            stored,
            printed: text().map(Arc::from),
            uncacheable: text().map(String::from),
        })
    }

    pub(crate) fn verify_hit(
        &self,
        key: Digest,
        what: &str,
        cached: &[u8],
        fresh: &[u8],
    ) -> Result<()> {
        if cached == fresh {
            return Ok(());
        }
        // The difference is the news, also if the entry cannot be removed.
        let _ = self.cache.invalidate(CacheKey(key));
        let offset = cached.iter().zip(fresh).take_while(|(old, new)| old == new).count();
        let message = format!(
            "the cached {what} {key} differs from a fresh compile: {} bytes against {}, the same up to byte {offset}",
            cached.len(),
            fresh.len()
        );
        let help = "the entry is removed; a callback must not read the clock, the environment or files, except through its options";
        Err(Error::new(ErrorKind::Cache, message).with_help(help))
    }
}
