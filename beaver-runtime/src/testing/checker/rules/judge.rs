//! Decides whether the two functions of a case agree, and words the difference if they do not.

use super::carriers::narrow;
use super::cases::Case;
use super::sweep::sweep;
use crate::jit::{Array, hostile};
use crate::support::Result;
use crate::testing::checker::host::Choices;
use crate::testing::checker::oracle::{are_equal, mismatch};
use crate::testing::checker::program::{Failure, Job, Observation, Outcome, Program};
use std::time::Duration;

/// How many calls a case gets if it cannot be swept.
const CALLS: usize = 128;
const LIMIT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Verdict {
    pub(super) compared: usize,
    /// The calls for which the left side has no defined result.
    pub(super) dropped: usize,
    /// A line for each argument and each side, if they differ.
    pub(super) difference: Option<String>,
}

fn job<'j>(function: &'j str, arguments: &'j [Array]) -> Job<'j> {
    Job { function, arguments, choices: Choices::default(), limit: LIMIT }
}

/// What a call did, or else why it has no defined result.
fn defined(outcome: Outcome) -> Result<Observation, String> {
    match outcome {
        Ok(Observation { breach: Some(breach), .. }) | Err(Failure::Breach(breach)) => {
            Err(breach.what().to_owned())
        }
        other => other.map_err(|failure| failure.to_string()),
    }
}

fn run(
    program: &Program,
    function: &str,
    calls: &[&[Array]],
) -> Result<Vec<Result<Observation, String>>> {
    let jobs = Vec::from_iter(calls.iter().map(|arguments| job(function, arguments)));
    let mut outcomes = Vec::new();
    program.run(&jobs, |_, outcome| {
        let goes_on = !matches!(outcome, Err(Failure::Hang(_)));
        outcomes.push(defined(outcome));
        goes_on
    })?;
    Ok(outcomes)
}

fn shown(case: &Case, observation: &Observation) -> String {
    let mut arrays = observation.arrays.clone();
    narrow(&mut arrays, &case.widths[1]);
    let mut values = Vec::from_iter(arrays.iter().map(|array| format!("{array:.16}")));
    if !observation.printed.is_empty() {
        values.push(format!("prints {:?}", observation.printed));
    }
    values.join(", ")
}

fn describe(case: &Case, arguments: &[Array], left: &str, right: &str) -> String {
    let (inputs, constants) =
        arguments.split_at(arguments.len().saturating_sub(case.constants.len()));
    let mut text = String::new();
    for (position, input) in inputs.iter().enumerate() {
        // A lowering may make several arguments of one.
        let name =
            if inputs.len() == case.inputs.len() { &case.inputs[position] } else { &input.name };
        text += &format!("  {name}: {input:.16}\n");
    }
    for (name, constant) in case.constants.iter().zip(constants) {
        if !name.is_empty() {
            text += &format!("  {name}: {constant:.16}\n");
        }
    }
    text + &format!("  left: {left}\n  right: {right}")
}

fn compare(program: &Program, case: &Case, calls: &[Vec<Array>]) -> Result<Verdict> {
    let [left, right] = &case.functions;
    let all = Vec::from_iter(calls.iter().map(Vec::as_slice));
    let outcomes = all.iter().zip(run(program, left, &all)?);
    let (kept, expected): (Vec<_>, Vec<_>) =
        outcomes.filter_map(|(arguments, outcome)| Some((*arguments, outcome.ok()?))).unzip();
    let mut verdict =
        Verdict { compared: kept.len(), dropped: all.len() - kept.len(), difference: None };
    for ((arguments, expected), found) in
        kept.iter().zip(&expected).zip(run(program, right, &kept)?)
    {
        let found = match found {
            Ok(found) if are_equal(expected, &found) => continue,
            Ok(found) if mismatch(program, &job(left, arguments), expected, &found)?.is_none() => {
                continue;
            }
            Ok(found) => shown(case, &found),
            Err(reason) => format!("no value, since {reason}"),
        };
        verdict.difference = Some(describe(case, arguments, &shown(case, expected), &found));
        break;
    }
    Ok(verdict)
}

pub(super) fn judge(program: &Program, case: &Case) -> Result<Verdict> {
    if let Some(swept) = sweep(program, case) {
        let Verdict { difference, .. } = compare(program, case, &swept.suspects)?;
        return Ok(Verdict { compared: swept.compared, dropped: swept.dropped, difference });
    }
    let signature = program.signatures.get(&case.functions[0])?;
    let mut calls = Vec::new();
    for call in 0..CALLS.max(case.sets.len()) {
        let mut arguments = hostile(signature, 0, call % CALLS);
        let set = &case.sets[call % case.sets.len()];
        for (constant, bits) in arguments.iter_mut().rev().zip(set.iter().rev()) {
            for lane in 0..constant.scalar_count() {
                constant.set_bits(lane, (*bits).into());
            }
        }
        narrow(&mut arguments, &case.widths[0]);
        calls.push(arguments);
    }
    compare(program, case, &calls)
}
