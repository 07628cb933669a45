//! Looks for an artifact in the cache, and runs the steps and stores their result if it is not there.

use super::key::dependencies;
use super::places::resolve;
use super::run::{Compiled, run};
use super::steps::Made;
use crate::base::digest::Digest;
use crate::base::error::Error;
use crate::base::error::Result;
use crate::base::wire::decode;
use crate::base::wire::encode;
use crate::extend::registry::prepare_mlir;
use crate::lowered::artifact::{Artifact, Sections};
use crate::lowered::constants::lost;
use crate::observe::events::Phase;
use crate::observe::options::CompileOptions;
use crate::observe::recorder::Recorder;
use crate::services::cache::key::CacheKey;
use crate::services::cache::status::{CacheStatus, Lookup, MissReason};
use crate::services::cache::tiers::Cache;
use crate::services::executor::Executor;
use crate::services::shelf::{CompileShelf, Constants};
use crate::services::source::Input;
use beaver_plan::__internal::parts;
use beaver_plan::Plan;
use serde_bytes::ByteBuf;
use std::sync::Arc;

/// What a compile needs of a runtime.
pub(crate) struct CachedCompile<'a> {
    pub(crate) executor: &'a Executor,
    pub(crate) cache: &'a Cache,
    pub(crate) trust_versions: bool,
    pub(crate) verify_hits: bool,
}

impl CachedCompile<'_> {
    fn store(&self, pieces: Vec<(Digest, ByteBuf)>, artifact: (Digest, Arc<[u8]>)) -> Result<()> {
        let mut entries: Vec<(_, Arc<[u8]>)> =
            pieces.into_iter().map(|(key, bytes)| (key, bytes.into_vec().into())).collect();
        for (key, fresh) in entries.iter().filter(|_| self.verify_hits) {
            self.cache
                .get(*key)
                .bytes()
                .iter()
                .try_for_each(|cached| self.cache.verify_hit(*key, "piece", cached, fresh))?;
        }
        entries.push(artifact);
        self.cache.put(&entries);
        Ok(())
    }

    pub(crate) fn look_up_or_run(
        &self,
        plan: &Plan,
        input: &Input<'_>,
        options: &CompileOptions,
        recorder: &Recorder<'_>,
    ) -> Result<Artifact> {
        let gather = || {
            let mut found =
                dependencies(parts(plan), plan.behaviour(), input, self.trust_versions)?;
            found.inputs.add("the form of the output", encode(&options.manner()));
            Ok::<_, Error>(found)
        };

        let dependencies = gather()?;
        let key = dependencies.inputs.key();
        let bypass = match dependencies.uncacheable {
            _ if !self.cache.is_enabled() => Some(MissReason::Disabled),
            _ if options.observes() => {
                Some(MissReason::Uncacheable("the compile is observed".to_owned()))
            }
            reason => reason.map(MissReason::Uncacheable),
        };
        let may_store = bypass.is_none();
        let shelf = CompileShelf::new(may_store.then_some(self.cache), !self.verify_hits);
        let is_logged = options.manner().is_some_and(|manner| manner.expects_diagnostics);
        let surroundings = (may_store && !is_logged).then_some(dependencies.surroundings);
        let run = || {
            prepare_mlir();
            self.executor.run_with_shelf(recorder, &shelf, |executor, report, shelf| {
                run(executor, parts(plan), input, options, report, shelf, surroundings)
            })
        };
        let constants = |stored: &[u8]| {
            let digests = decode::<Sections<'_>>(stored)?.constants.into_iter();
            digests
                .map(|digest| Ok((digest, shelf.constant(digest).ok_or_else(lost)?)))
                .collect::<Result<Constants>>()
        };
        let _claim = may_store.then(|| self.cache.claim(key));
        let found = match bypass {
            Some(reason) => Err(reason),
            None => recorder.report().span(Phase::Lookup, "look up the artifact", || {
                let found = self.cache.get(key);
                let source = if input.is_named() { input.name.as_bytes() } else { &input.bytes };
                let reason = self.cache.compare_with_last(source, &dependencies.inputs);
                match found {
                    Lookup::Found(stored, _) if constants(&stored).is_err() => {
                        Err(MissReason::Evicted)
                    }
                    Lookup::Found(stored, tier) => Ok((stored, tier)),
                    Lookup::Damaged => Err(MissReason::Damaged),
                    Lookup::Absent => Err(reason),
                }
            }),
        };
        let (stored, status, pieces) = match found {
            Ok((stored, tier)) => {
                recorder.note("cache hit", CacheStatus::Hit(tier));
                if self.verify_hits {
                    self.cache.verify_hit(key, "artifact", &stored, &run()?.made.stored)?;
                }
                (stored, CacheStatus::Hit(tier), None)
            }
            Err(reason) => {
                recorder.note("cache miss", &reason);
                let Compiled { made: Made { stored, pieces, entries }, uncacheable } = run()?;
                let stored = Arc::<[u8]>::from(stored);
                // A file that an option names may have been edited while the steps ran.
                let is_current = || {
                    !dependencies.reads_files
                        || gather().is_ok_and(|now| now.inputs == dependencies.inputs)
                };
                if may_store && uncacheable.is_none() && is_current() {
                    self.store(entries, (key, stored.clone()))?;
                }
                (
                    stored,
                    CacheStatus::Miss(uncacheable.map_or(reason, MissReason::Uncacheable)),
                    Some(pieces),
                )
            }
        };
        let sections: Sections<'_> = decode(&stored)?;
        Ok(Artifact {
            diagnostics: resolve(sections.diagnostics.decode()?, parts(plan), Some(input)),
            pieces: pieces.unwrap_or(sections.pieces),
            constants: Arc::new(constants(&stored)?),
            joined: Arc::default(),
            stored,
            plan: plan.clone(),
            target: plan.target().clone(),
            given_files: Vec::new(),
            limits: self.executor.limits,
            key: CacheKey(key),
            status,
            timings: recorder.take_timings(),
        })
    }
}
