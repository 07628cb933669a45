//! Runs a search. It compiles candidates side by side, and measures them one at a time.
//!
//! Each candidate runs in a worker process, so one that crashes or hangs is only an outcome. It is timed only if its
//! results match those of the function without the schedule.

use super::space::SearchSpace;
use super::trial::{Outcome, Trial, Tuning};
use crate::artifact::Artifact;
use crate::codegen::{Image, Purpose};
use crate::exec::in_worker;
use crate::ffi::host;
use crate::input::{Input, Source};
use crate::ir::{PassResult, guarded};
use crate::jit::{Array, Call, Jit, JitOptions, Tolerance, difference, tame};
use crate::observe::{Phase, Recorder};
use crate::runtime::Runtime;
use crate::stock;
use crate::support::{Digest, Error, ErrorKind, Hasher, Result, decode, encode};
use beaver_plan::__internal::{Action, Node, edited, parts};
use beaver_plan::{Choices, Plan, PlanError};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

type Evaluator<'a> = Box<dyn Fn(&Jit) -> PassResult<f64> + Sync + 'a>;
type Progress<'a> = Box<dyn Fn(&Trial, usize, usize) + Sync + 'a>;

/// A search. Candidates compile in parallel and run one at a time, each in a worker process.
///
/// ```
/// use beaver_runtime::{Runtime, defcompiler, stock, tune::Tuner};
///
/// defcompiler! {
///     fn tiled() {
///         transform |root| {
///             tile_using_for(match_ops(root, ["linalg.fill"]), tile_sizes: [knob("tile", [2, 4, 8])]);
///         };
///         include stock::to_llvm;
///     }
/// }
///
/// fn main() -> Result<(), beaver_runtime::Error> {
///     let source = "func.func @fill(%value: f32, %row: memref<64xf32>) {
///       linalg.fill ins(%value : f32) outs(%row : memref<64xf32>)
///       return
///     }";
///     let runtime = Runtime::builder().no_disk_cache().build()?;
///     let tuning = Tuner::new(&runtime, &tiled(), "fill").run(source)?;
///     assert_eq!(tuning.trials.len(), 3);
///     runtime.compile(&tiled().set_choices(tuning.best()?)?, source)?;
///     Ok(())
/// }
/// ```
#[must_use = "call `run`"]
pub struct Tuner<'a> {
    runtime: Runtime,
    plan: Plan,
    function: String,
    space: Option<SearchSpace>,
    budget: Option<(usize, u64)>,
    timeout: Duration,
    tolerance: f64,
    dynamic_size: usize,
    links: JitOptions,
    evaluator: Option<(String, Evaluator<'a>)>,
    cancel: Option<&'a AtomicBool>,
    progress: Option<Progress<'a>>,
}

type Built = Result<(Artifact, Image)>;

impl<'a> Tuner<'a> {
    /// An exhaustive search for the fastest `function`, which is called on made-up data.
    pub fn new(runtime: &Runtime, plan: &Plan, function: impl Into<String>) -> Self {
        Self {
            runtime: runtime.clone(),
            plan: plan.clone(),
            function: function.into(),
            space: None,
            budget: None,
            timeout: runtime.executor.timeout.unwrap_or(Duration::from_secs(60)),
            tolerance: 1e-4,
            dynamic_size: 64,
            links: JitOptions::new(),
            evaluator: None,
            cancel: None,
            progress: None,
        }
    }

    /// Searches this space, such as a filtered one, and not the plan's whole one.
    pub fn space(self, space: SearchSpace) -> Self {
        Self { space: Some(space), ..self }
    }

    /// Tries only `count` candidates: the defaults, and others that `seed` picks.
    pub fn budget(self, count: usize, seed: u64) -> Self {
        Self { budget: Some((count, seed)), ..self }
    }

    /// Bounds each stage of each candidate. The default is the runtime's timeout, or else 60 s.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets how far each float may be off, as a share of itself and of the lower quartile of its result's magnitudes.
    /// The default is 1e-4.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Sets the size that each `?` in an argument's shape gets. The default is 64.
    pub fn dynamic_size(self, size: usize) -> Self {
        Self { dynamic_size: size, ..self }
    }

    /// Sets what candidates link against.
    pub fn jit_options(self, links: JitOptions) -> Self {
        Self { links, ..self }
    }

    /// Ranks right candidates by `cost`, lowest first, and not by time. It runs in the worker.
    /// Its results are cached under `version`, so change that whenever its meaning changes.
    pub fn evaluator(
        self,
        version: impl Into<String>,
        cost: impl Fn(&Jit) -> PassResult<f64> + Sync + 'a,
    ) -> Self {
        Self { evaluator: Some((version.into(), Box::new(cost))), ..self }
    }

    /// Stops before the next candidate once `flag` is true. The trials so far are returned.
    pub fn cancel_on(self, flag: &'a AtomicBool) -> Self {
        Self { cancel: Some(flag), ..self }
    }

    /// Calls `progress` after each trial, with how many are done and how many there will be.
    pub fn on_trial(self, progress: impl Fn(&Trial, usize, usize) + Sync + 'a) -> Self {
        Self { progress: Some(Box::new(progress)), ..self }
    }

    /// Searches.
    ///
    /// # Errors
    ///
    /// If the space cannot be listed, or the function does not compile and run without its tunable schedules. A
    /// candidate's own failure is only its [`Outcome`].
    pub fn run<'s>(mut self, source: impl Into<Source<'s>>) -> Result<Tuning> {
        /// Bounds memory, and how long a cancellation waits.
        const BATCH_PER_THREAD: usize = 4;
        (self.runtime.executor.isolated, self.runtime.executor.timeout) =
            (true, Some(self.timeout));
        let input = source.into().load(&self.runtime.executor.limits)?;
        let space = self.space.take().map_or_else(|| self.runtime.search_space(&self.plan), Ok)?;
        if space.tunables().is_empty() {
            return Err(Error::new(ErrorKind::Tuning, "the plan has nothing to tune")
                .with_help("give one of its schedules a `knob` or `alternatives`"));
        }
        let candidates = self
            .budget
            .map_or_else(|| space.candidates(), |(count, seed)| space.sample(count, seed))?;
        // If the rest of the plan needs the schedule in order to lower, the stock plan stands in.
        let reference = self.build(&unscheduled(&self.plan, &space.steps)?, &input);
        let reference =
            reference.or_else(|error| self.build(&stock::to_llvm(), &input).map_err(|_| error))?;
        let expected: Vec<Array> = self.in_worker(&reference, |jit| {
            let entry = jit.entry(&self.function)?;
            Call::new(&entry, tame(&entry.signature, self.dynamic_size))?.into_observed()
        })?;
        let conditions = self.conditions(&expected);
        let mut trials = Vec::new();
        for batch in candidates.chunks(BATCH_PER_THREAD * self.runtime.executor.threads()) {
            for (choices, built) in
                batch.iter().zip(self.build_all(batch, &input)).take_while(|_| !self.is_cancelled())
            {
                let measured = built.and_then(|built| self.measure(&built, &expected, conditions));
                let (outcome, is_cached) =
                    measured.unwrap_or_else(|error| (Outcome::Failed(error.summary()), false));
                let trial = Trial { choices: choices.clone(), outcome, is_cached };
                if let Some(progress) = &self.progress {
                    progress(&trial, trials.len() + 1, candidates.len());
                }
                trials.push(trial);
            }
        }
        trials.sort_by(|a, b| {
            a.cost().unwrap_or(f64::INFINITY).total_cmp(&b.cost().unwrap_or(f64::INFINITY))
        });
        Ok(Tuning { is_cancelled: trials.len() < candidates.len(), trials })
    }

    fn is_cancelled(&self) -> bool {
        self.cancel.is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    fn build(&self, plan: &Plan, input: &Input<'_>) -> Built {
        let artifact = self.runtime.compile(plan, input.as_source())?;
        let image = self.runtime.image(
            &artifact,
            Purpose::Jit,
            &self.runtime.recorder(&artifact.plan, None),
        )?;
        Ok((artifact, image))
    }

    /// Ends early if the search is cancelled.
    fn build_all(&self, batch: &[Choices], input: &Input<'_>) -> Vec<Built> {
        let next = AtomicUsize::new(0);
        let slots = batch.iter().map(|_| std::sync::OnceLock::new()).collect::<Vec<_>>();
        let serve = || {
            while !self.is_cancelled()
                && let index = next.fetch_add(1, Ordering::Relaxed)
                && let Some(choices) = batch.get(index)
            {
                slots[index].get_or_init(|| self.build(&self.plan.set_choices(choices)?, input));
            }
        };
        std::thread::scope(|scope| {
            for _ in 0..self.runtime.executor.threads() {
                scope.spawn(serve);
            }
        });
        slots.into_iter().map_while(std::sync::OnceLock::into_inner).collect()
    }

    /// Everything but the code that a measurement depends on.
    fn conditions(&self, expected: &[Array]) -> Digest {
        let processors = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model =
            processors.lines().find(|line| line.starts_with("model name")).unwrap_or_default();
        let evaluator = self.evaluator.as_ref().map(|(version, _)| version);
        let settings = (
            &self.function,
            self.tolerance,
            self.dynamic_size,
            evaluator,
            self.links.digest(),
            model,
            &host().cpu,
            &host().features,
        );
        Hasher::for_key("conditions").field(encode(&settings)).field(encode(&expected)).finish()
    }

    fn measure(
        &self,
        built: &(Artifact, Image),
        expected: &[Array],
        conditions: Digest,
    ) -> Result<(Outcome, bool)> {
        let key = Hasher::new("measurement")
            .field(conditions)
            .field(&built.1.stored)
            .field(built.1.linked.digest())
            .finish();
        if let Some(outcome) =
            self.runtime.cache.get(key).bytes().and_then(|known| decode(&known).ok())
        {
            return Ok((outcome, true));
        }
        let outcome: Outcome = self.in_worker(built, |jit| {
            let entry = jit.entry(&self.function)?;
            let call = || Call::new(&entry, tame(&entry.signature, self.dynamic_size));
            let found = call()?.into_observed()?;
            if found.len() != expected.len() {
                return Ok(Outcome::Wrong("it has other results".to_owned()));
            }
            let differs = |(expected, found)| {
                difference(expected, found, Tolerance::for_scale_of(expected, self.tolerance))
            };
            if let Some(difference) = expected.iter().zip(&found).find_map(differs) {
                return Ok(Outcome::Wrong(difference));
            }
            let cost = self.evaluator.as_ref().map_or_else(
                || call()?.time(),
                |(_, cost)| guarded("the evaluator", || cost(jit)),
            )?;
            if cost.is_finite() {
                Ok(Outcome::Cost(cost))
            } else {
                Err(Error::new(ErrorKind::Tuning, format!("the evaluator returned {cost}")))
            }
        })?;
        self.runtime.cache.put(&[(key, encode(&outcome).into())]);
        Ok((outcome, false))
    }

    fn in_worker<T: Serialize + DeserializeOwned>(
        &self,
        (artifact, image): &(Artifact, Image),
        work: impl FnOnce(&Jit) -> Result<T>,
    ) -> Result<T> {
        let recorder = Recorder::new(
            artifact.plan.identity(),
            &parts(&artifact.plan).settings.telemetry,
            None,
            None,
        );
        in_worker(&recorder, Some(self.timeout), |report| {
            let run = || work(&Jit::load(image, artifact.signatures()?, &self.links)?);
            report.span(Phase::Load, &self.function, run)
        })
    }
}

/// `plan` without its choices, and without the schedules that have these numbers.
fn unscheduled(plan: &Plan, steps: &[usize]) -> Result<Plan, PlanError> {
    fn remove(nodes: &mut Vec<Node>, steps: &[usize], next: &mut usize) {
        nodes.retain_mut(|node| match &mut node.action {
            Action::Nested { steps: inner, .. } => {
                remove(inner, steps, next);
                !inner.is_empty()
            }
            Action::Schedule(_) => !steps.contains(&std::mem::replace(next, *next + 1)),
            _ => true,
        });
    }
    edited(plan, |parts| {
        remove(&mut parts.steps, steps, &mut 0);
        parts.choices = Choices::new();
    })
}
