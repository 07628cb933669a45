//! Checks programs under several plans, and keeps count.

use beaver_runtime::actions::{Action, Actions};
use beaver_runtime::testing::{CheckReport, PlanCheck};
use beaver_runtime::{CompileOptions, ErrorKind, Plan, Runtime};
use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

pub(crate) type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub(crate) struct Program {
    pub(crate) name: String,
    pub(crate) text: String,
    /// A generated program has only stock ops, so no step of the reference may refuse it.
    pub(crate) must_lower: bool,
}

#[derive(Default)]
pub(crate) struct Campaign {
    pub(crate) plans: Vec<(String, Plan)>,
    pub(crate) cases: usize,
    pub(crate) output: PathBuf,
    pub(crate) counts_patterns: bool,
    /// How many programs agreed under every plan.
    pub(crate) right: usize,
    pub(crate) wrong: usize,
    /// How many had no result to compare.
    pub(crate) skipped: usize,
    /// For each op and pattern, how often it fired in a program that agreed, and the shortest such program.
    pub(crate) fired: BTreeMap<String, (usize, String)>,
}

impl Campaign {
    fn check(&self, runtime: &Runtime, plan: &Plan) -> PlanCheck {
        PlanCheck::with_runtime(plan, runtime).cases(self.cases).timeout(Duration::from_secs(1))
    }

    /// Checks the programs as one module, which is far quicker, and takes that apart if anything is amiss.
    pub(crate) fn run(&mut self, programs: &[Program], seed: u64) -> Result<()> {
        let runtime = Runtime::builder()
            .no_disk_cache()
            .threads(1)
            .incremental(false)
            .isolated(true)
            .timeout(Duration::from_secs(20))
            .build()?;
        let text = String::from_iter(programs.iter().map(|program| program.text.as_str()));
        let mut compared = Vec::new();
        for (label, plan) in &self.plans {
            let check = self.check(&runtime, plan).seed(seed).names_rewrites(programs.len() == 1);
            match (check.run(text.as_str()), programs) {
                (Ok(CheckReport { differences, functions, .. }), _) if differences.is_empty() => {
                    compared = functions
                }
                (Ok(report), [program]) => {
                    return self.fail(program, &format!("{label}: {}", report.differences[0]));
                }
                (Err(error), [program])
                    if program.must_lower
                        && (error.step().is_some()
                            || !matches!(
                                error.kind(),
                                ErrorKind::Verify | ErrorKind::Parse | ErrorKind::Signature
                            )) =>
                {
                    return self.fail(program, &error.to_string());
                }
                (Err(_), [_]) => break,
                (outcome, _) => {
                    let culprits = outcome
                        .into_iter()
                        .flat_map(|report| report.differences)
                        .filter_map(|difference| difference.function);
                    return self.take_apart(programs, &Vec::from_iter(culprits), seed);
                }
            }
        }
        let is_compared = |program: &&Program| {
            !compared.is_empty() && (programs.len() == 1 || compared.contains(&program.name))
        };
        let agreed = Vec::from_iter(programs.iter().filter(is_compared));
        self.right += agreed.len();
        self.skipped += programs.len() - agreed.len();
        if self.counts_patterns { self.count_patterns(&runtime, &agreed) } else { Ok(()) }
    }

    fn take_apart(&mut self, programs: &[Program], culprits: &[String], seed: u64) -> Result<()> {
        let is_culprit = |program: &Program| culprits.contains(&program.name);
        if !programs.iter().any(is_culprit) {
            return programs
                .chunks(programs.len().div_ceil(4))
                .try_for_each(|part| self.run(part, seed));
        }
        let known = self.wrong;
        for part in programs.chunk_by(|left, right| !is_culprit(left) && !is_culprit(right)) {
            self.run(part, seed)?;
        }
        if self.wrong == known {
            let text = String::from_iter(programs.iter().map(|program| program.text.as_str()));
            let all = Program { name: format!("around-{}", culprits[0]), text, must_lower: true };
            self.fail(&all, "it differs only beside the others, or only now and then")?;
        }
        Ok(())
    }

    fn fail(&mut self, program: &Program, reason: &str) -> Result<()> {
        self.wrong += 1;
        let path = self.output.join(format!("failure-{}.mlir", program.name));
        println!("{}: {reason}", path.display());
        Ok(std::fs::write(&path, &program.text)
            .map_err(|cause| format!("cannot write `{}`: {cause}", path.display()))?)
    }

    fn count_patterns(&mut self, runtime: &Runtime, programs: &[&Program]) -> Result<()> {
        let text = String::from_iter(programs.iter().map(|program| program.text.as_str()));
        let owners = Vec::from_iter(
            programs.iter().flat_map(|program| program.text.lines().map(|_| &program.text)),
        );
        for (_, plan) in &self.plans {
            let (sender, receiver) = mpsc::channel();
            let actions = Actions::new()
                .tag(Action::PATTERN)
                .effective()
                .observe(move |action| _ = sender.send(action.clone()));
            runtime.compile_with(plan, text.as_str(), &CompileOptions::new().actions(actions))?;
            for action in receiver.try_iter().filter(|action| action.is_optional) {
                let Some(owner) =
                    action.location.and_then(|at| owners.get((at.line as usize).checked_sub(1)?))
                else {
                    continue;
                };
                let (count, shortest) =
                    self.fired.entry(format!("{} {}", action.op, action.name)).or_default();
                *count += 1;
                if shortest.is_empty() || owner.len() < shortest.len() {
                    shortest.clone_from(owner);
                }
            }
        }
        Ok(())
    }
}
