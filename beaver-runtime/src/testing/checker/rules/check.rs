//! Lowers the cases of each rule, has them judged, and reports the rules that are wrong or were never exercised.

use super::cases::{Case, Gathered, gather};
use super::judge::judge;
use crate::artifact::Number;
use crate::input::Source;
use crate::observe::{Action, Actions, CompileOptions};
use crate::pass::rules::set::{Rule, Rules};
use crate::support::{Error, ErrorKind, Result};
use crate::testing::checker::checkpoints::checkpoints;
use crate::testing::checker::program::Program;
use crate::testing::checker::report::CheckReport;
use crate::testing::checker::settings::PlanCheck;
use beaver_plan::Plan;

const HELP: &str = "give the rule `#[types = [\"..\"]]`, `#[constants = [..]]` or `#[sample = \"func.func ..\"]` that suit it, and a plan that lowers its ops";

/// The check of one rule.
struct RuleCheck<'c> {
    check: &'c PlanCheck,
    rules: Rules,
    rule: &'static Rule,
    report: CheckReport,
}

fn wrong(message: String) -> Error {
    Error::new(ErrorKind::Verify, message)
}

impl RuleCheck<'_> {
    fn load(&self, cases: &[Case]) -> Result<Program> {
        let source = Source::from(Vec::from_iter(cases.iter().map(|case| &*case.code)).join("\n"));
        // If the program needs some of the plan's ordinary steps, those must not turn its left sides into the right ones.
        let own = format!(" {}::", self.rules.pass.name());
        let skipped = Actions::new()
            .tag(Action::PATTERN)
            .skip(move |action| action.description.contains(&own));
        let options = CompileOptions::new().actions(skipped);
        let loaded =
            self.check.load_reference(&mut checkpoints(&self.check.plan), &source, &options);
        loaded.map(|(program, _)| program)
    }

    fn leave_out(&mut self, case: &Case, reason: &str) {
        let line = format!("`{}` on `{}`: {reason}", self.rule.name, case.signature);
        self.report.unchecked.push(line);
    }

    /// Cases that the plan cannot lower are found by halving, and left out.
    fn run(&mut self, cases: &[Case]) -> Result<()> {
        let program = match (self.load(cases), cases) {
            (Ok(program), _) => program,
            (Err(error), [only]) => {
                self.leave_out(only, &error.summary());
                return Ok(());
            }
            (Err(_), _) => {
                let (first, second) = cases.split_at(cases.len() / 2);
                self.run(first)?;
                return self.run(second);
            }
        };
        for case in cases {
            if let Some(obstacle) = case.functions.iter().find_map(|name| program.obstacle(name)) {
                self.leave_out(case, obstacle.message());
                continue;
            }
            let ports = program.signatures.get(&case.functions[0])?.parameter_ports();
            if ports.iter().any(|port| port.element.number == Number::Pointer) {
                self.leave_out(case, "no argument can be made up for a pointer");
                continue;
            }
            let verdict = judge(&program, case)?;
            if let Some(difference) = verdict.difference {
                let code = &case.code;
                let name = self.rule.name;
                return Err(wrong(format!(
                    "the rule `{name}` changes a value\n{difference}\n{code}"
                )));
            }
            self.report.compared += verdict.compared;
            self.report.dropped += verdict.dropped;
        }
        Ok(())
    }

    fn finish(mut self, gathered: Gathered) -> Result<CheckReport> {
        if !gathered.cases.is_empty() {
            self.run(&gathered.cases)?;
        }
        if self.report.compared > 0 {
            return Ok(self.report);
        }
        let reason = match (gathered.refusal, self.report.unchecked.first()) {
            (Some(refusal), _) if gathered.instances == 0 => {
                format!("its left side could not be built: {}", refusal.summary())
            }
            _ if gathered.instances == 0 => "its left side could not be built".to_owned(),
            _ if gathered.cases.is_empty() => {
                "it applied at none of the types and constants that were tried".to_owned()
            }
            (_, Some(unchecked)) if self.report.dropped == 0 => {
                format!("nothing could run {unchecked}")
            }
            _ => "its left side had no defined value on any input".to_owned(),
        };
        Err(wrong(format!("the rule `{}` could not be exercised: {reason}", self.rule.name))
            .with_help(HELP))
    }
}

fn check_rule(check: &PlanCheck, rules: Rules, rule: &'static Rule) -> Result<CheckReport> {
    let mut gathered = Gathered::default();
    // A worker process cannot be started while a context is in use, so the cases leave theirs as text.
    check.runtime.with_context(&check.plan, |context| {
        context.module(|b| gather(b, rule).map(|all| gathered = all)).map(drop)
    })?;
    RuleCheck { check, rules, rule, report: CheckReport::default() }.finish(gathered)
}

/// Runs both sides of each rule, as `plan` lowers them literally, and compares their values.
///
/// It builds each left side at several types and constants. Inputs of at most 16 bits are all tried, and wider ones
/// at edge values and random ones. The page on [rules](crate::manual::rules#checking-rules) has the details.
///
/// ```
/// use beaver_runtime::dialects::arith;
/// use beaver_runtime::{defrules, stock, testing};
///
/// defrules! {
///     mod hasty {
///         rule halve: arith::divsi(x, constant(2)) => arith::shrsi(x, constant(1));
///     }
/// }
///
/// let error = testing::check_rules(&hasty::rules(), &stock::to_llvm()).unwrap_err();
/// assert!(error.message().contains("the rule `hasty::halve` changes a value"));
/// ```
///
/// # Errors
///
/// If a rule changes a value, has no value where its left side has one, fails or panics, or could not be exercised.
/// The message names each such rule, with the arguments and both values.
pub fn check_rules(rules: &Rules, plan: &Plan) -> Result<CheckReport> {
    let check = PlanCheck::new(plan)?;
    let mut report = CheckReport::default();
    let mut errors = Vec::new();
    for rule in rules.list {
        match check_rule(&check, *rules, rule) {
            Ok(own) => {
                report.functions.push(rule.name.to_owned());
                report.compared += own.compared;
                report.dropped += own.dropped;
                report.unchecked.extend(own.unchecked);
            }
            Err(error) if error.message().contains(rule.name) => errors.push(error),
            Err(error) => errors.push(wrong(format!(
                "the rule `{}` could not be checked: {}",
                rule.name,
                error.summary()
            ))),
        }
    }
    if errors.is_empty() {
        return Ok(report);
    }
    let error = wrong(Vec::from_iter(errors.iter().map(Error::message)).join("\n\n"));
    let help = errors.iter().find_map(Error::help);
    Err(error
        .with_help(help.unwrap_or("mend the rule, or give it a guard that leaves this case out")))
}
