//! Finds the arguments on which the reference has a result.

use super::host::Choices;
use super::program::{Failure, Job, Observation, Program};
use super::report::CheckReport;
use super::settings::PlanCheck;
use crate::artifact::{Number, Signature};
use crate::jit::{Array, hostile, most_hostile_bytes};
use crate::support::{Error, ErrorKind, Result};
use std::time::Duration;

/// Arguments for which the reference has a result.
pub(super) struct Case {
    pub(super) function: String,
    pub(super) arguments: Vec<Array>,
    pub(super) expected: Observation,
    /// The first step after which an op had no defined result, though the call's results were still right.
    pub(super) poisoned_by: Option<usize>,
}

/// No larger arguments are made up.
const MOST_BYTES: usize = 1 << 29;

/// Why no arguments can be made up for a function, if none can.
fn obstacle(check: &PlanCheck, name: &str, signature: &Signature) -> Option<String> {
    if signature.parameter_ports().iter().any(|port| port.element.number == Number::Pointer) {
        return Some(format!("`{name}`, since no argument can be made up for a pointer"));
    }
    if check.arguments.is_some() || most_hostile_bytes(signature) <= MOST_BYTES {
        return None;
    }
    let most = MOST_BYTES >> 20;
    Some(format!("`{name}`, since its arguments may take over {most} MiB unless they are given"))
}

/// The functions that can be called on arrays.
fn callable<'r>(
    check: &PlanCheck,
    reference: &'r Program,
    report: &mut CheckReport,
) -> Result<Vec<(String, &'r Signature)>> {
    let signatures = &reference.signatures;
    let is_wrapper = |name: &str| {
        name.strip_prefix("_mlir_ciface_").is_some_and(|own| signatures.functions.contains_key(own))
    };
    let names = match &check.function {
        Some(name) => vec![name.clone()],
        None => signatures.functions.keys().filter(|name| !is_wrapper(name)).cloned().collect(),
    };
    let mut callable = Vec::new();
    for name in names {
        let signature = signatures.get(&name)?;
        let uncallable = reference.obstacle(&name).map(|error| error.message().to_owned());
        match uncallable.or_else(|| obstacle(check, &name, signature)) {
            Some(reason) => report.unchecked.push(reason),
            None => callable.push((name, signature)),
        }
    }
    Ok(callable)
}

/// The calls of the reference so far.
struct Search<'a> {
    check: &'a PlanCheck,
    reference: &'a Program,
    choices: Choices,
    functions: Vec<Function<'a>>,
    cases: Vec<Case>,
    dropped: usize,
}

struct Function<'a> {
    name: String,
    signature: &'a Signature,
    /// How long its first call took, if that had a result.
    time: Option<Duration>,
    first_failure: Option<String>,
    hangs: usize,
}

/// A call to make, with the position of its function and its time limit.
type Pending = (usize, Vec<Array>, Duration);

impl Search<'_> {
    fn run(&mut self, mut pending: Vec<Pending>) -> Result<()> {
        const MOST_HANGS: usize = 2;
        while !pending.is_empty() {
            let jobs = Vec::from_iter(pending.iter().map(|(function, arguments, limit)| Job {
                function: &self.functions[*function].name,
                arguments,
                choices: self.choices,
                limit: *limit,
            }));
            let mut outcomes = Vec::new();
            self.reference.run(&jobs, |index, outcome| {
                self.check
                    .show(format_args!("running the reference of `{}`", jobs[index].function));
                outcomes.push(outcome);
                !matches!(outcomes[index], Err(Failure::Hang(_)))
            })?;
            for ((function, arguments, _), outcome) in pending.drain(..outcomes.len()).zip(outcomes)
            {
                let function = &mut self.functions[function];
                let failure = match outcome {
                    Ok(Observation { breach: Some(breach), .. }) => Failure::Breach(breach),
                    Err(failure) => failure,
                    Ok(expected) => {
                        function.time.get_or_insert(expected.elapsed);
                        self.cases.push(Case {
                            function: function.name.clone(),
                            arguments,
                            expected,
                            poisoned_by: None,
                        });
                        continue;
                    }
                };
                function.hangs += usize::from(matches!(failure, Failure::Hang(_)));
                function.first_failure.get_or_insert(failure.to_string());
                self.dropped += 1;
            }
            // Arguments that make a loop endless are seldom the only ones.
            pending.retain(|(function, ..)| self.functions[*function].hangs < MOST_HANGS);
        }
        Ok(())
    }

    fn first_calls(&self) -> Result<Vec<Pending>> {
        let arguments = |signature| match &self.check.arguments {
            Some(given) => given(signature),
            None => Ok(hostile(signature, self.check.seed, 0)),
        };
        let functions = self.functions.iter().enumerate();
        functions
            .map(|(position, function)| {
                Ok((position, arguments(function.signature)?, self.check.timeout))
            })
            .collect()
    }

    /// As many more as there is time and memory for.
    fn further_calls(&self) -> Vec<Pending> {
        const TIME: Duration = Duration::from_secs(3);
        const BYTES: usize = 1 << 27;
        let mut pending = Vec::new();
        for (position, Function { signature, time, .. }) in self.functions.iter().enumerate() {
            let time = time.unwrap_or_default();
            let affordable = (TIME.div_duration_f64(time) as usize)
                .max(4)
                .min((BYTES / most_hostile_bytes(signature).max(1)).max(2));
            let count =
                if signature.parameters.is_empty() { 1 } else { self.check.cases.min(affordable) };
            let limit = self.check.timeout.min(20 * time + Duration::from_millis(500));
            pending.extend(
                (1..count).map(|case| (position, hostile(signature, self.check.seed, case), limit)),
            );
        }
        pending
    }
}

/// Runs the reference. One call of each function comes first, since its time says how many more there is time for.
pub(super) fn gather(
    check: &PlanCheck,
    reference: &Program,
    choices: Choices,
    report: &mut CheckReport,
) -> Result<Vec<Case>> {
    let untried =
        |(name, signature)| Function { name, signature, time: None, first_failure: None, hangs: 0 };
    let functions = callable(check, reference, report)?.into_iter().map(untried).collect();
    let mut search = Search { check, reference, choices, functions, cases: Vec::new(), dropped: 0 };
    search.run(search.first_calls()?)?;
    if check.arguments.is_none() {
        search.run(search.further_calls())?;
    }
    for Function { name, time, first_failure, .. } in search.functions {
        match first_failure {
            Some(failure) if time.is_none() => report.unchecked.push(format!(
                "`{name}`, since the reference has no result for any arguments: {failure}"
            )),
            _ => report.functions.push(name),
        }
    }
    (report.compared, report.dropped) = (search.cases.len(), search.dropped);
    if search.cases.is_empty() {
        let reasons = if report.unchecked.is_empty() {
            "the module has no public function".to_owned()
        } else {
            report.unchecked.join("; ")
        };
        return Err(Error::new(
            ErrorKind::Signature,
            format!("nothing could be checked: {reasons}"),
        )
        .with_help(
            "give it a public function on numbers and buffers, and arguments that suit it",
        ));
    }
    Ok(search.cases)
}
