//! Looks for an artifact in the cache, and runs the steps and stores their result if it is not there.

use super::driver::Driver;
use super::flatten::{FlatStep, flatten_steps};
use super::incremental::may_have_outline;
use super::job::Job;
use super::key::{Dependencies, dependencies};
use super::locations::resolve;
use super::progress::CompileOutput;
use super::registry::prepare_mlir;
use super::schedule::own_passes::OwnPasses;
use super::step::with_compile;
use crate::artifact::{Artifact, Sections, lost};
use crate::cache::{
    Bulk, Cache, CacheKey, CacheStatus, Constants, DirectClient, KeyList, Lookup, MissReason,
};
use crate::exec::Executor;
use crate::input::Input;
use crate::observe::{CompileOptions, Phase, PrintAfter, Recorder};
use crate::support::{Digest, Error, ErrorKind, Hasher, Result, decode};
use beaver_plan::__internal::{CallbackKind, Linked, Problem, parts};
use beaver_plan::Plan;
use std::sync::Arc;

/// One call of `compile`, with what it needs of the runtime.
pub(crate) struct CachedCompile<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) input: &'a Input<'a>,
    pub(crate) options: &'a CompileOptions,
    pub(crate) driver: &'a dyn Driver,
    pub(crate) recorder: &'a Recorder<'a>,
    pub(crate) executor: &'a Executor,
    pub(crate) cache: &'a Cache,
    pub(crate) trust_versions: bool,
    pub(crate) verify_hits: bool,
    /// What this process does while a worker runs the steps.
    pub(crate) meanwhile: &'a dyn Fn(),
}

impl CachedCompile<'_> {
    pub(crate) fn look_up_or_run(&self) -> Result<Artifact> {
        let dependencies = self.dependencies()?;
        let key = dependencies.inputs.key();
        let bypass = match &dependencies.uncacheable {
            _ if !self.cache.is_enabled() => Some(MissReason::Disabled),
            _ if self.is_observed() => {
                Some(MissReason::Uncacheable("the compile is observed".to_owned()))
            }
            reason => reason.clone().map(MissReason::Uncacheable),
        };
        let may_store = bypass.is_none();
        let client = DirectClient::new(may_store.then_some(self.cache), !self.verify_hits);
        let caches_pieces = may_store && !self.driver.step_options().logs_diagnostics;
        let run = || match caches_pieces {
            true => self.cache.prefetching(self.piece_keys(), || {
                self.run(&client, Some(dependencies.environment))
            }),
            false => self.run(&client, None),
        };
        let _claim = may_store.then(|| self.cache.claim(key));
        let found = match bypass {
            Some(reason) => Err(reason),
            None => self.recorder.report().span(Phase::Lookup, "look up the artifact", || {
                let found = self.cache.get(key);
                let source = if self.input.is_named() {
                    self.input.name.as_bytes()
                } else {
                    &self.input.bytes
                };
                let reason = self.cache.compare_with_last(source, &dependencies.inputs);
                match found {
                    Lookup::Found(stored, _) if constants(&client, &stored).is_err() => {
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
                self.recorder.note("cache hit", CacheStatus::Hit(tier));
                if self.verify_hits {
                    self.cache.verify_hit(key, "artifact", &stored, &joined(run()?.0.stored))?;
                }
                (stored, CacheStatus::Hit(tier), None)
            }
            Err(reason) => {
                self.recorder.note("cache miss", &reason);
                let (CompileOutput { stored, pieces, entries, record }, uncacheable) = run()?;
                let stored = joined(stored);
                // A file that an option names may have been edited while the steps ran.
                let is_current = || {
                    !dependencies.reads_files
                        || self.dependencies().is_ok_and(|now| now.inputs == dependencies.inputs)
                };
                if may_store && uncacheable.is_none() && is_current() {
                    self.cache.note_use(
                        self.piece_keys(),
                        &client.keys_with(entries.iter().map(|(key, _)| *key)),
                    );
                    self.store(entries, (key, stored.clone()))?;
                    if let Some(record) = record {
                        let key = self.record_key(dependencies.environment);
                        self.cache.put_local(&[(key, record.into_vec().into())]);
                    }
                }
                let reason = uncacheable.map_or(reason, MissReason::Uncacheable);
                (stored, CacheStatus::Miss(reason), Some(pieces))
            }
        };
        let sections: Sections<'_> = decode(&stored)?;
        Ok(Artifact {
            diagnostics: resolve(
                sections.diagnostics.decode()?,
                parts(self.plan),
                Some(self.input),
            ),
            pieces: pieces.unwrap_or(sections.pieces),
            constants: Arc::new(constants(&client, &stored)?),
            joined: Arc::default(),
            stored,
            plan: self.plan.clone(),
            target: self.plan.target().clone(),
            given_files: Vec::new(),
            source_name: self.input.name.clone(),
            limits: self.executor.limits,
            key: CacheKey(key),
            status,
            timings: self.recorder.take_timings(),
        })
    }

    fn piece_keys(&self) -> KeyList {
        KeyList::new("pieces", &self.input.name)
    }

    /// Unlike most entries, a record changes under its key, so it stays on this machine.
    fn record_key(&self, environment: Digest) -> Digest {
        let plan = self.plan.behaviour();
        Hasher::new("outline")
            .field(environment)
            .field(plan.as_bytes())
            .field(&self.input.name)
            .finish()
    }

    /// It is empty if there is none yet, and absent if this compile is to parse all of its source whatever is known.
    fn last_record(&self, environment: Digest) -> Option<Arc<[u8]>> {
        let parts = parts(self.plan);
        // The verifiers of a plan's own dialects may look into the body of another function.
        let adds_ops = |callback: &Arc<Linked>| {
            callback.kind != CallbackKind::Pass || callback.declared.is_some()
        };
        let has_dialects = !parts.dialects.is_empty() || parts.callbacks().iter().any(adds_ops);
        let is_wanted = !has_dialects
            && !self.verify_hits
            && !self.driver.step_options().needs_module
            && may_have_outline(&self.input.bytes);
        is_wanted
            .then(|| self.cache.get_local(self.record_key(environment)).bytes().unwrap_or_default())
    }

    fn is_observed(&self) -> bool {
        self.options.observes() || self.driver.step_options().is_observed
    }

    fn dependencies(&self) -> Result<Dependencies> {
        let mut found =
            dependencies(parts(self.plan), self.plan.behaviour(), self.input, self.trust_versions)?;
        found.inputs.add("the form of the output", self.driver.key());
        Ok(found)
    }

    /// Runs the driver in a fresh context. Beside its output is the reason why that must not be cached, if there is one.
    fn run(
        &self,
        client: &DirectClient<'_>,
        environment: Option<Digest>,
    ) -> Result<(CompileOutput, Option<String>)> {
        let parts = parts(self.plan);
        let mut step_options = self.driver.step_options();
        step_options.is_observed = self.is_observed();
        prepare_mlir();
        let last_record = environment.and_then(|environment| self.last_record(environment));
        self.executor.run_with_cache(
            self.recorder,
            client,
            self.meanwhile,
            |executor, report, cache| {
                let steps = flatten_steps(parts);
                check_selection(self.options, &steps)?;
                let job = Job {
                    executor,
                    parts,
                    options: self.options,
                    report,
                    step_options,
                    cache,
                    environment,
                    last_record: last_record.as_deref(),
                    own_passes: OwnPasses::among(&parts.callbacks()),
                    action_count: Default::default(),
                    uncacheable: Default::default(),
                };
                // Actions are numbered in order, which threads would upset.
                let pool = self.options.actions.is_none().then(|| executor.pool());
                let output = with_compile(&job, pool, |compile| {
                    self.driver.run(compile, self.input, &steps)
                })??;
                Ok((output, job.uncacheable.into_inner()))
            },
        )
    }

    fn store(&self, pieces: Vec<(Digest, Bulk)>, artifact: (Digest, Arc<[u8]>)) -> Result<()> {
        let mut entries = Vec::new();
        for (key, fresh) in pieces {
            let fresh = fresh.join();
            if self.verify_hits
                && let Some(cached) = self.cache.get(key).bytes()
            {
                self.cache.verify_hit(key, "piece", &cached, &fresh)?;
            }
            entries.push((key, fresh));
        }
        entries.push(artifact);
        self.cache.put(&entries);
        Ok(())
    }
}

fn joined(stored: Option<Bulk>) -> Arc<[u8]> {
    stored.map(Bulk::join).unwrap_or_default()
}

/// The large constants that an encoded artifact refers to.
fn constants(client: &DirectClient<'_>, stored: &[u8]) -> Result<Constants> {
    let digests = decode::<Sections<'_>>(stored)?.constants.into_iter();
    digests.map(|digest| Ok((digest, client.constant(digest).ok_or_else(lost)?))).collect()
}

fn check_selection(options: &CompileOptions, steps: &[FlatStep<'_>]) -> Result<()> {
    if let Some((wanted @ PrintAfter::Step(name), _)) = &options.print_after
        && !steps.iter().any(|step| wanted.may_select(&step.path))
    {
        let labels: Vec<_> = steps.iter().map(|step| step.node.label()).collect();
        let known = labels.iter().map(String::as_str).chain(["all", "changed"]);
        let message = format!("the plan has no step `{name}` to print the IR after");
        return Err(Error::of(ErrorKind::Plan, Problem::unknown(message, name, known)));
    }
    Ok(())
}
