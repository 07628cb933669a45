//! The choices that a plan's knobs and alternatives allow.

use crate::compile::{Point, Tunable, flatten_steps, inspect_schedule};
use crate::runtime::Runtime;
use crate::support::{Error, ErrorKind, Random, Result};
use beaver_plan::__internal::parts;
use beaver_plan::{Choice, Choices, Plan};
use std::collections::BTreeSet;
use std::sync::Arc;

type Filter = Arc<dyn Fn(&Choices) -> bool + Send + Sync>;

/// Every way to pin a plan's knobs and alternatives.
///
/// ```
/// use beaver_runtime::{Runtime, defcompiler, stock};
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
///     let runtime = Runtime::builder().no_disk_cache().build()?;
///     let space = runtime.search_space(&tiled())?.filter(|choices| choices.integer("tile") > Some(2));
///     assert!(space.candidates()?.iter().map(ToString::to_string).eq(["tile=4", "tile=8"]));
///     Ok(())
/// }
/// ```
#[derive(Clone)]
pub struct SearchSpace {
    points: Vec<Point>,
    filters: Vec<Filter>,
    limit: usize,
    /// The schedules that have a knob or alternatives, by their order among the plan's schedules.
    pub(super) steps: Vec<usize>,
}

impl Runtime {
    /// Reads the knobs and alternatives of `plan`'s schedules. Its pinned choices become defaults.
    ///
    /// # Errors
    ///
    /// If a schedule cannot be loaded.
    pub fn search_space(&self, plan: &Plan) -> Result<SearchSpace> {
        let mut space = SearchSpace {
            points: Vec::new(),
            filters: Vec::new(),
            limit: self.executor.limits.tuning_candidates,
            steps: Vec::new(),
        };
        for (number, step) in flatten_steps(parts(plan))
            .iter()
            .filter(|step| step.own_schedule().is_some())
            .enumerate()
        {
            let points = inspect_schedule(&self.executor, parts(plan), step, |schedule| {
                Ok(schedule.points())
            })?;
            space.steps.extend((!points.is_empty()).then_some(number));
            space.points.extend(points);
        }
        let mut pending: Vec<_> = space.points.iter_mut().collect();
        while let Some(Point { tunable, branches }) = pending.pop() {
            tunable.default = plan.choices().get(&tunable.name).cloned().or(tunable.default.take());
            pending.extend(branches.iter_mut().flatten());
        }
        Ok(space)
    }
}

impl SearchSpace {
    /// Each knob and set of alternatives once, in the schedules' order.
    pub fn tunables(&self) -> Vec<&Tunable> {
        let mut found = Vec::<&Tunable>::new();
        let mut pending = self.points.iter().rev().collect::<Vec<_>>();
        while let Some(point) = pending.pop() {
            found.extend(
                found
                    .iter()
                    .all(|known| known.name != point.tunable.name)
                    .then_some(&point.tunable),
            );
            pending.extend(point.branches.iter().flatten().rev());
        }
        found
    }

    /// Keeps only the candidates for which `keep` is true.
    #[must_use]
    pub fn filter(mut self, keep: impl Fn(&Choices) -> bool + Send + Sync + 'static) -> Self {
        self.filters.push(Arc::new(keep));
        self
    }

    fn keeps(&self, choices: &Choices) -> bool {
        self.filters.iter().all(|keep| keep(choices))
    }

    /// Every candidate, the last tunable changing fastest. One has no choice for what is inside an
    /// alternative that it did not select.
    ///
    /// # Errors
    ///
    /// If there are more than [`Limits::tuning_candidates`](crate::Limits::tuning_candidates).
    pub fn candidates(&self) -> Result<Vec<Choices>> {
        /// How many candidates filters may reject for each that the limit allows.
        const PATIENCE: usize = 10;
        let mut kept = Vec::new();
        let mut visited = 0;
        // An odometer, with a digit for each choice that was made on the way to the last candidate.
        let mut digits: Vec<(usize, usize)> = Vec::new();
        loop {
            let mut depth = 0;
            let candidate = self.descend(|tunable| {
                if depth == digits.len() {
                    digits.push((0, tunable.options.len()));
                }
                depth += 1;
                tunable.options.get(digits[depth - 1].0).or(tunable.default.as_ref()).cloned()
            });
            kept.extend(candidate.ok().filter(|candidate| self.keeps(candidate)));
            visited += 1;
            if kept.len() > self.limit || visited > self.limit.saturating_mul(PATIENCE) {
                let message = format!(
                    "the search space has more than the limit of {} candidates",
                    self.limit
                );
                let help = "set a budget (`--budget`), remove options, or raise `Limits::tuning_candidates` (`--max-candidates`)";
                return Err(Error::new(ErrorKind::Limit, message).with_help(help));
            }
            while digits.pop_if(|(digit, count)| *digit + 1 >= *count).is_some() {}
            let Some((digit, _)) = digits.last_mut() else { return Ok(kept) };
            *digit += 1;
        }
    }

    /// The candidate that takes `choices` where they apply, and defaults elsewhere.
    ///
    /// # Errors
    ///
    /// If a choice is not among its options, or a tunable has neither a choice nor a default.
    pub fn resolve(&self, choices: &Choices) -> Result<Choices> {
        let names: Vec<_> = self.tunables().iter().map(|tunable| tunable.name.clone()).collect();
        crate::compile::schedule::choices::check_all_chosen_exist(choices, &names)?;
        self.resolve_with(|tunable| choices.get(&tunable.name).cloned())
    }

    /// The candidate that `choose` picks. It is asked once about each tunable that will run, and
    /// `None` stands for the default.
    ///
    /// # Errors
    ///
    /// If a choice is not among its options, or a tunable has neither a choice nor a default.
    pub fn resolve_with(
        &self,
        mut choose: impl FnMut(&Tunable) -> Option<Choice>,
    ) -> Result<Choices> {
        let candidate =
            self.descend(|tunable| choose(tunable).or_else(|| tunable.default.clone()))?;
        let excluded = || {
            Error::new(ErrorKind::Plan, format!("a filter excludes `{candidate}`"))
                .with_help("choose one of the space's candidates")
        };
        if self.keeps(&candidate) { Ok(candidate) } else { Err(excluded()) }
    }

    fn descend(&self, mut choose: impl FnMut(&Tunable) -> Option<Choice>) -> Result<Choices> {
        let mut choices = Choices::new();
        let mut pending = self.points.iter().rev().collect::<Vec<_>>();
        while let Some(point @ Point { tunable, .. }) = pending.pop() {
            let refuse = |message| {
                Err(Error::new(ErrorKind::Plan, message)
                    .with_help(format!("choose from {}", tunable.list_options())))
            };
            let Some(choice) = choices.get(&tunable.name).cloned().or_else(|| choose(tunable))
            else {
                return refuse(format!("`{}` has no choice and no default", tunable.name));
            };
            if !point.allows(&choice) {
                return refuse(format!("`{}` has no option {choice}", tunable.name));
            }
            pending.extend(point.inside(&choice).iter().rev());
            choices = choices.with(&tunable.name, choice);
        }
        Ok(choices)
    }

    /// Up to `count` different candidates: the defaults if they make one, and others that `seed` picks.
    pub(super) fn sample(&self, count: usize, seed: u64) -> Result<Vec<Choices>> {
        if count > self.limit {
            let help =
                "lower the budget, or raise `Limits::tuning_candidates` (`--max-candidates`)";
            return self.candidates().map_err(|error| error.with_help(help));
        }
        let mut random = Random(seed);
        let mut seen = BTreeSet::new();
        let defaults = self.resolve_with(|_| None).ok();
        let others: Vec<_> = match self.candidates() {
            Ok(mut all) => {
                (0..all.len()).map(|_| all.swap_remove(random.below(all.len()))).collect()
            }
            // Too many to list, so draw each choice by itself.
            Err(_) => {
                let mut draw = |tunable: &Tunable| {
                    tunable.options.get(random.below(tunable.options.len().max(1))).cloned()
                };
                (0..count.saturating_mul(100))
                    .filter_map(|_| self.resolve_with(&mut draw).ok())
                    .take(4 * count)
                    .collect()
            }
        };
        Ok(defaults
            .into_iter()
            .chain(others)
            .filter(|candidate| seen.insert(candidate.clone()))
            .take(count)
            .collect())
    }
}

impl std::fmt::Debug for SearchSpace {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_list().entries(self.tunables()).finish()
    }
}
