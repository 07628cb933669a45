//! Finds the choices for a schedule's knobs and alternatives that make a function fastest.

mod measure;
mod space;

pub(crate) use space::Point;
pub use space::{SearchSpace, Tunable};

use crate::codegen::{Image, Purpose};
use crate::digest::{Digest, Hasher};
use crate::error::{Error, ErrorKind, Result};
use crate::isolation::in_worker;
use crate::jit::{Jit, JitOptions};
use crate::native::target::host;
use crate::pass::{PassResult, guarded};
use crate::runtime::Runtime;
use crate::sections::to_json;
use crate::source::{Input, Source};
use crate::telemetry::{Phase, Recorder};
use crate::{Artifact, stock};
use beaver_plan::__private::{Action, Node, contents};
use beaver_plan::{Choices, Plan};
use measure::{Call, Observed, difference};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

/// What became of one candidate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Outcome {
    /// It is right. This is its time in seconds, or what the evaluator said.
    Cost(f64),
    /// Its results differ from the unscheduled ones, in this way.
    Wrong(String),
    /// It did not compile, crashed or ran out of time.
    Failed(String),
}

/// One candidate and its outcome.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trial {
    /// The candidate.
    pub choices: Choices,
    /// How it did.
    pub outcome: Outcome,
    /// Whether that is an earlier measurement of the same code on this kind of CPU.
    pub is_cached: bool,
}

impl Trial {
    /// Its cost, if it is right.
    pub fn cost(&self) -> Option<f64> {
        if let Outcome::Cost(cost) = self.outcome { Some(cost) } else { None }
    }
}

/// The result of a search.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tuning {
    /// The candidates that were tried, best first.
    pub trials: Vec<Trial>,
    /// Whether the search was cancelled before it had tried all that it meant to.
    pub is_cancelled: bool,
}

impl Tuning {
    /// The best choices, for [`Plan::set_choices`] or [`Choices::save`].
    pub fn best(&self) -> Result<&Choices> {
        let reason = match self.trials.first() {
            Some(Trial { choices, outcome: Outcome::Cost(_), .. }) => return Ok(choices),
            Some(Trial {
                choices,
                outcome: Outcome::Wrong(reason) | Outcome::Failed(reason),
                ..
            }) => format!("for `{choices}`, {reason}"),
            None => "none was tried".to_owned(),
        };
        Err(Error::new(ErrorKind::Tuning, format!("no candidate works: {reason}"))
            .with_help("compile one candidate by itself to see its whole error"))
    }
}

type Evaluator<'a> = Box<dyn Fn(&Jit) -> PassResult<f64> + Sync + 'a>;
type Progress<'a> = Box<dyn Fn(&Trial, usize, usize) + Sync + 'a>;

/// A search. Candidates compile in parallel and run one at a time, each in a worker process.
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
            timeout: runtime.settings.timeout.unwrap_or(Duration::from_secs(60)),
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

    /// Sets how far a float may be off, relative to the largest in its result. The default is 1e-4.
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
    pub fn run<'s>(mut self, source: impl Into<Source<'s>>) -> Result<Tuning> {
        /// Bounds memory, and how long a cancellation waits.
        const BATCH_PER_THREAD: usize = 4;
        (self.runtime.settings.isolated, self.runtime.settings.timeout) =
            (true, Some(self.timeout));
        let input = source.into().load(&self.runtime.settings.limits)?;
        let space = self.space.take().map_or_else(|| self.runtime.search_space(&self.plan), Ok)?;
        if space.tunables().is_empty() {
            return Err(Error::new(ErrorKind::Tuning, "the plan has nothing to tune")
                .with_help("give one of its schedules a `knob` or `alternatives`"));
        }
        let candidates = self
            .budget
            .map_or_else(|| space.candidates(), |(count, seed)| space.sample(count, seed))?;
        // If the rest of the plan needs the schedule in order to lower, the stock plan stands in.
        let reference = self.build(&unscheduled(&self.plan, &space.steps), &input);
        let reference =
            reference.or_else(|error| self.build(&stock::to_llvm(), &input).map_err(|_| error))?;
        let expected: Vec<Observed> = self.in_worker(&reference, |jit| {
            Call::new(&jit.entry(&self.function)?, self.dynamic_size).observe()
        })?;
        let conditions = self.conditions(&expected);
        let mut trials = Vec::new();
        for batch in candidates.chunks(BATCH_PER_THREAD * self.runtime.threads()) {
            for (choices, built) in
                batch.iter().zip(self.build_all(batch, &input)).take_while(|_| !self.is_cancelled())
            {
                let measured = built.and_then(|built| self.measure(&built, &expected, conditions));
                let (outcome, is_cached) =
                    measured.unwrap_or_else(|error| (Outcome::Failed(error.summary()), false));
                let trial = Trial { choices: choices.clone(), outcome, is_cached };
                self.progress
                    .iter()
                    .for_each(|progress| progress(&trial, trials.len() + 1, candidates.len()));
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
        let image =
            self.runtime.image(&artifact, Purpose::Jit, &self.runtime.recorder(&artifact))?;
        Ok((artifact, image))
    }

    /// Ends early if the search is cancelled.
    fn build_all(&self, batch: &[Choices], input: &Input<'_>) -> Vec<Built> {
        let (next, slots) = (
            AtomicUsize::new(0),
            batch.iter().map(|_| std::sync::OnceLock::new()).collect::<Vec<_>>(),
        );
        let serve = || {
            while !self.is_cancelled()
                && let index = next.fetch_add(1, Ordering::Relaxed)
                && let Some(choices) = batch.get(index)
            {
                slots[index].get_or_init(|| self.build(&self.plan.set_choices(choices)?, input));
            }
        };
        std::thread::scope(|scope| {
            (0..self.runtime.threads()).for_each(|_| _ = scope.spawn(serve))
        });
        slots.into_iter().map_while(std::sync::OnceLock::into_inner).collect()
    }

    /// Everything but the code that a measurement depends on.
    fn conditions(&self, expected: &[Observed]) -> Digest {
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
        Hasher::for_key("conditions").field(to_json(&settings)).field(to_json(&expected)).finish()
    }

    fn measure(
        &self,
        built: &(Artifact, Image),
        expected: &[Observed],
        conditions: Digest,
    ) -> Result<(Outcome, bool)> {
        let key = Hasher::new("measurement").field(conditions).field(built.1.bytes()).finish();
        if let Some(outcome) = self
            .runtime
            .cache
            .get(key)
            .bytes()
            .and_then(|known| serde_json::from_slice(&known).ok())
        {
            return Ok((outcome, true));
        }
        let outcome: Outcome = self.in_worker(built, |jit| {
            let entry = jit.entry(&self.function)?;
            let mut call = Call::new(&entry, self.dynamic_size);
            if let Some(difference) = difference(expected, &call.observe()?, self.tolerance) {
                return Ok(Outcome::Wrong(difference));
            }
            let cost = self
                .evaluator
                .as_ref()
                .map_or_else(|| call.time(), |(_, cost)| guarded("the evaluator", || cost(jit)))?;
            if cost.is_finite() {
                Ok(Outcome::Cost(cost))
            } else {
                Err(Error::new(ErrorKind::Tuning, format!("the evaluator returned {cost}")))
            }
        })?;
        self.runtime.cache.put(&[(key, to_json(&outcome).into())]);
        Ok((outcome, false))
    }

    fn in_worker<T: Serialize + DeserializeOwned>(
        &self,
        (artifact, image): &(Artifact, Image),
        work: impl FnOnce(&Jit) -> Result<T>,
    ) -> Result<T> {
        let reply =
            in_worker(&Recorder::new(&artifact.plan, None, None), Some(self.timeout), |report| {
                let run = || {
                    work(&Jit::load(image.bytes(), artifact.signatures()?, &self.links)?)
                        .map(|reply| to_json(&reply))
                };
                report.span(Phase::Load, &self.function, run)
            })?;
        serde_json::from_slice(&reply).map_err(|cause| {
            Error::new(ErrorKind::Crash, format!("the worker's reply is damaged: {cause}"))
        })
    }
}

/// `plan` without its choices, and without the schedules that have these numbers.
fn unscheduled(plan: &Plan, steps: &[usize]) -> Plan {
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
    let mut contents = contents(plan).clone();
    remove(&mut contents.steps, steps, &mut 0);
    contents.choices = Choices::new();
    contents.into()
}
