//! The choices that a plan's knobs and alternatives allow.

use crate::compile::steps::leaves;
use crate::error::{Error, ErrorKind, Result};
use crate::random::Random;
use crate::runtime::Runtime;
use crate::sections::to_json;
use beaver_plan::{Choice, Choices, Plan};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::sync::Arc;

/// A knob, or a set of alternatives, whose options are then its regions' numbers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tunable {
    /// Its name. Sites with one name share one choice.
    pub name: String,
    /// What may be chosen, in the schedule's order.
    pub options: Vec<Choice>,
    /// The plan's choice, or else the schedule's default.
    pub default: Option<Choice>,
}

impl Tunable {
    pub(crate) fn list_options(&self) -> String {
        self.options.iter().map(Choice::to_string).collect::<Vec<_>>().join(", ")
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Point {
    pub(crate) tunable: Tunable,
    /// For alternatives, the points inside each.
    pub(crate) branches: Vec<Vec<Point>>,
}

impl Point {
    fn inside(&self, choice: &Choice) -> &[Point] {
        let position = self.tunable.options.iter().position(|option| option == choice);
        position.and_then(|position| self.branches.get(position)).map_or(&[], Vec::as_slice)
    }

    fn allows(&self, choice: &Choice) -> bool {
        self.tunable.options.is_empty() || self.tunable.options.contains(choice)
    }
}

type Filter = Arc<dyn Fn(&Choices) -> bool + Send + Sync>;

/// Every way to pin a plan's knobs and alternatives.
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
    pub fn search_space(&self, plan: &Plan) -> Result<SearchSpace> {
        let mut space = SearchSpace {
            points: Vec::new(),
            filters: Vec::new(),
            limit: self.settings.limits.tuning_candidates,
            steps: Vec::new(),
        };
        for (number, leaf) in
            leaves(plan).iter().filter(|leaf| leaf.schedule().is_some()).enumerate()
        {
            let points =
                self.inspect_schedule(plan, leaf, |schedule| Ok(to_json(&schedule.points())))?;
            let points: Vec<Point> = serde_json::from_slice(&points).map_err(|_| {
                Error::new(ErrorKind::Limit, "the schedule's alternatives nest too deep")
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
        let (mut found, mut pending) =
            (Vec::<&Tunable>::new(), self.points.iter().rev().collect::<Vec<_>>());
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
    pub fn candidates(&self) -> Result<Vec<Choices>> {
        /// How many candidates filters may reject for each that the limit allows.
        const PATIENCE: usize = 10;
        let (mut kept, mut visited) = (Vec::new(), 0);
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
    pub fn resolve(&self, choices: &Choices) -> Result<Choices> {
        let names: Vec<_> = self.tunables().iter().map(|tunable| tunable.name.clone()).collect();
        crate::transform::check_all_chosen_exist(choices, &names)?;
        self.resolve_with(|tunable| choices.get(&tunable.name).cloned())
    }

    /// The candidate that `choose` picks. It is asked once about each tunable that will run, and
    /// `None` stands for the default.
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
        let (mut choices, mut pending) =
            (Choices::new(), self.points.iter().rev().collect::<Vec<_>>());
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
        let (mut random, mut seen) = (Random(seed), BTreeSet::new());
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
