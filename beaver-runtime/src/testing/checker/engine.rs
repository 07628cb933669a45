//! Runs the reference, and then the program as it is after each step, on the same arguments.
//!
//! A function that differs is reported once, at the first step that changes it, and is then left out. A step after
//! which the program cannot be lowered is passed over, and the report says so.

use super::blame::{self, LLVM};
use super::cases::{Case, gather};
use super::checkpoints::{Checkpoint, checkpoints};
use super::oracle::{Mismatch, are_equal, mismatch};
use super::program::{Job, Outcome, Program};
use super::report::{CheckReport, Difference};
use super::settings::PlanCheck;
use super::shrink;
use crate::input::Source;
use crate::observe::CompileOptions;
use crate::support::{Error, ErrorKind, Result};
use std::time::Duration;

/// A check that is under way.
struct Run<'a> {
    check: &'a PlanCheck,
    source: Source<'a>,
    checkpoints: Vec<Checkpoint>,
    reference: Program,
    report: CheckReport,
}

impl PlanCheck {
    /// Compares each step's result with the reference's.
    ///
    /// # Errors
    ///
    /// If nothing could be compared: the source is not valid, nothing lowers it, or no function can be called on any
    /// arguments for which the reference has a result.
    pub fn run<'a>(&self, source: impl Into<Source<'a>>) -> Result<CheckReport> {
        let input = source.into().load(&self.runtime.executor.limits)?;
        let source = input.as_source();
        let mut checkpoints = checkpoints(&self.plan);
        let mut report = CheckReport::default();
        self.show(format_args!("lowering the reference"));
        let (reference, first_error) =
            self.load_reference(&mut checkpoints, &source, &CompileOptions::new())?;
        if let Some(error) = first_error {
            let step = &checkpoints[0].step;
            report.unchecked.push(format!(
                "the steps up to `{step}`, since the program cannot be run before: {}",
                error.summary()
            ));
        }
        let choices = self.choices(&checkpoints[checkpoints.len() - 1]);
        let cases = gather(self, &reference, choices, &mut report)?;
        let mut run = Run { check: self, source, checkpoints, reference, report };
        run.compare_all(cases)?;
        Ok(run.report)
    }

    /// A smaller program, as text, in which the same step still changes the same function.
    ///
    /// # Errors
    ///
    /// If the source is not valid.
    pub fn shrink<'a>(
        &self,
        source: impl Into<Source<'a>>,
        difference: &Difference,
    ) -> Result<String> {
        let function = difference.function.clone().or_else(|| self.function.clone());
        let quiet = Self {
            function: function.clone(),
            names_rewrites: false,
            progress: None,
            ..self.clone()
        };
        let still_differs = |text: &str| {
            let is_like = |other: &Difference| {
                other.step == difference.step && other.function == difference.function
            };
            let differs =
                quiet.run(text).is_ok_and(|report| report.differences.iter().any(is_like));
            if differs {
                self.show(format_args!("shrunk to {} lines", text.lines().count()));
            }
            differs
        };
        shrink::shrink(&self.runtime, &self.plan, source.into(), function.as_deref(), still_differs)
    }
}

impl Run<'_> {
    fn job<'c>(&self, case: &'c Case, checkpoint: &Checkpoint) -> Job<'c> {
        // A busy machine must not pass for a hang.
        let limit = 20 * case.expected.elapsed + Duration::from_secs(5);
        Job {
            function: &case.function,
            arguments: &case.arguments,
            choices: self.check.choices(checkpoint),
            limit,
        }
    }

    fn judge(
        &self,
        case: &Case,
        checkpoint: &Checkpoint,
        outcome: &Outcome,
    ) -> Result<Option<Mismatch>> {
        match outcome {
            Ok(found) if are_equal(&case.expected, found) => Ok(None),
            Ok(found) => {
                mismatch(&self.reference, &self.job(case, checkpoint), &case.expected, found)
            }
            Err(failure) => {
                let results =
                    Vec::from_iter(case.expected.arrays.iter().map(|array| format!("{array:.8}")));
                Ok(Some([
                    "the call".to_owned(),
                    format!("it gives ({})", results.join(", ")),
                    failure.to_string(),
                ]))
            }
        }
    }

    /// What is wrong with one call, in a process where no other call can have damaged anything.
    fn judge_alone(
        &self,
        case: &Case,
        checkpoint: &Checkpoint,
        program: &Program,
    ) -> Result<Option<Mismatch>> {
        self.judge(case, checkpoint, &program.run_one(self.job(case, checkpoint))?)
    }

    fn compare_all(&mut self, mut cases: Vec<Case>) -> Result<()> {
        let mut unchecked_since = None;
        for position in 1..self.checkpoints.len() {
            let checkpoint = &self.checkpoints[position];
            self.check.show(format_args!(
                "step {position} of {}: {}",
                self.checkpoints.len() - 1,
                checkpoint.step
            ));
            let program = match self.check.load(checkpoint, &self.source, &CompileOptions::new()) {
                // What a fast plan keeps between calls is no part of the program's state, and ought to be tried.
                Ok(mut program) => {
                    program.has_state &= self.reference.has_state;
                    program
                }
                Err(error)
                    if error.kind() == ErrorKind::NotLowered
                        && !checkpoint.is_literal
                        && self.checkpoints[position - 1].step == checkpoint.step =>
                {
                    break;
                }
                Err(error)
                    if checkpoint.is_literal
                        && error.step().is_none_or(|step| {
                            step.path.contains(" > beaver::reference")
                                || step.path.starts_with("beaver::reference")
                        }) =>
                {
                    unchecked_since.get_or_insert((position, error.summary()));
                    continue;
                }
                Err(error) => {
                    let difference = self.describe_failure(checkpoint, &error)?;
                    self.report.differences.push(difference);
                    return Ok(());
                }
            };
            let known = self.report.differences.len();
            self.compare(&mut cases, position, &program)?;
            if let Some((first, _)) = unchecked_since.take()
                && self.report.differences.len() > known
            {
                let step = &self.checkpoints[first].step;
                self.report.unchecked.push(format!(
                    "the steps from `{step}` on one by one, so any of those may be at fault"
                ));
            }
            if cases.is_empty() {
                return Ok(());
            }
        }
        if let Some((first, reason)) = unchecked_since {
            let step = &self.checkpoints[first].step;
            self.report.unchecked.push(format!(
                "the steps from `{step}` on, since the program cannot be run after them: {reason}"
            ));
        }
        Ok(())
    }

    /// Takes the cases of each function that differs out of `cases`.
    fn compare(&mut self, cases: &mut Vec<Case>, position: usize, program: &Program) -> Result<()> {
        let checkpoint = &self.checkpoints[position];
        let is_kept = |name: &str| {
            let ports = |program: &Program| {
                let signature = program.signatures.functions.get(name)?;
                Some((signature.parameters.len(), signature.elements.clone()))
            };
            ports(program) == ports(&self.reference) && program.obstacle(name).is_none()
        };
        for name in self.report.functions.iter().filter(|name| !is_kept(name)) {
            let count = cases.len();
            cases.retain(|case| case.function != *name);
            if cases.len() < count {
                self.report.unchecked.push(format!(
                    "`{name}` from `{}` on, since that removes it or changes its type",
                    checkpoint.step
                ));
            }
        }
        let mut next = 0;
        while next < cases.len() {
            let jobs = Vec::from_iter(cases[next..].iter().map(|case| self.job(case, checkpoint)));
            let mut outcomes = Vec::new();
            // After a failure, the other calls of that function would only take time.
            program.run(&jobs, |_, outcome| {
                outcomes.push(outcome);
                outcomes[outcomes.len() - 1].is_ok()
            })?;
            let mut wrong: Vec<String> = Vec::new();
            let done = next + outcomes.len();
            for (case, outcome) in cases[next..].iter_mut().zip(outcomes) {
                if outcome.as_ref().is_ok_and(|found| found.breach.is_some()) {
                    case.poisoned_by.get_or_insert(position);
                }
                if wrong.contains(&case.function) {
                    continue;
                }
                let Some(first) = self.judge(case, checkpoint, &outcome)? else { continue };
                // It may differ only now and then, as a race does.
                let mismatch = self.judge_alone(case, checkpoint, program)?.unwrap_or(first);
                let difference = self.describe(case, position, mismatch)?;
                wrong.push(case.function.clone());
                self.report.differences.push(difference);
            }
            next = cases[..done].iter().filter(|case| !wrong.contains(&case.function)).count();
            cases.retain(|case| !wrong.contains(&case.function));
        }
        Ok(())
    }

    fn describe_failure(&self, checkpoint: &Checkpoint, error: &Error) -> Result<Difference> {
        let fails = |options: &CompileOptions| {
            let outcome =
                self.check.runtime.compile_with(&checkpoint.plan, self.source.clone(), options);
            Ok(Some(outcome.is_err_and(|other| other.summary() == error.summary())))
        };
        // Each try of a step that hangs would take as long again.
        let is_worth_it = self.check.names_rewrites && error.kind() != ErrorKind::Timeout;
        Ok(Difference {
            function: None,
            step: error.step().map_or(&checkpoint.step, |step| &step.path).clone(),
            rewrite: if is_worth_it {
                blame::first_wrong_rewrite(checkpoint, fails)?
            } else {
                None
            },
            arguments: Vec::new(),
            place: String::new(),
            expected: String::new(),
            found: error.summary(),
        })
    }

    fn describe(
        &self,
        case: &Case,
        position: usize,
        [place, expected, found]: Mismatch,
    ) -> Result<Difference> {
        let culprit = case.poisoned_by.unwrap_or(position);
        let checkpoint = &self.checkpoints[culprit];
        let mut step = checkpoint.step.clone();
        let is_wrong = |program: &Program| match culprit < position {
            true => Ok(program
                .run_one(self.job(case, checkpoint))?
                .is_ok_and(|found| found.breach.is_some())),
            false => self.judge_alone(case, checkpoint, program).map(|mismatch| mismatch.is_some()),
        };
        let mut rewrite = None;
        if self.check.names_rewrites {
            self.check.show(format_args!("looking for the rewrite in `{step}`"));
            let load =
                |options: &CompileOptions| self.check.load(checkpoint, &self.source, options);
            rewrite = blame::first_wrong_rewrite(checkpoint, |options| {
                load(options).ok().as_ref().map(is_wrong).transpose()
            })?;
            if rewrite.is_none() && !checkpoint.is_literal {
                let unoptimised = Checkpoint {
                    is_literal: true,
                    step: String::new(),
                    plan: checkpoint.plan.clone(),
                    ..*checkpoint
                };
                if !is_wrong(&self.check.load(
                    &unoptimised,
                    &self.source,
                    &CompileOptions::new(),
                )?)? {
                    step = format!("{step} > {LLVM}");
                }
            }
        }
        let arguments = case.arguments.iter().map(|argument| format!("{argument:.64}")).collect();
        Ok(Difference {
            function: Some(case.function.clone()),
            step,
            rewrite,
            arguments,
            place,
            expected,
            found,
        })
    }
}
