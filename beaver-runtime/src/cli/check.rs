//! `beaver check`: the first step that changes what a function computes.

use super::arguments::{Check, Common};
use super::console::print;
use super::job::{Session, libraries};
use super::run_on_data::read_arguments;
use crate::support::{Diagnostic, Result, Severity, write_file};
use crate::testing::PlanCheck;
use std::sync::Arc;
use std::time::Duration;

/// A step may hang, so a compile has this limit unless `--timeout` gives another.
const LONGEST_COMPILE: Duration = Duration::from_secs(60);

/// Returns whether every step agrees with the reference.
pub(super) fn check(session: &Session<'_>, options: &Check, common: &Common) -> Result<bool> {
    let mut runtime = session.runtime.clone();
    runtime.executor.timeout.get_or_insert(LONGEST_COMPILE);
    runtime.settings.listener = None;
    let mut plan = session.plan.clone();
    if let Some(level) = options.opt_level {
        plan = plan.set_target(plan.target().clone().with_opt_level(level))?;
    }
    let console = session.console.clone();
    let mut check = PlanCheck::with_runtime(&plan, &runtime)
        .seed(options.seed)
        .cases(options.cases.get())
        .jit_options(libraries(&options.shared_libs))
        .on_progress(move |line| console.progress(|| line.to_owned()));
    if !options.arguments.is_empty() {
        let paths = options.arguments.clone();
        check = check.function("main").timeout(10 * LONGEST_COMPILE);
        check.arguments = Some(Arc::new(move |signature| read_arguments(signature, &paths)));
    }
    if let Some(entry) = &options.entry {
        check = check.function(entry);
    }
    if let Some(timeout) = common.timeout {
        check = check.timeout(timeout);
    }
    let report = check.run(session.input.as_source())?;
    for unchecked in &report.unchecked {
        session
            .console
            .diagnostic(&Diagnostic::new(Severity::Warning, format!("not checked: {unchecked}")));
    }
    let shrunk = match options.shrunk.as_ref().zip(report.differences.first()) {
        Some((path, difference)) => {
            Some((path, difference, check.shrink(session.input.as_source(), difference)?))
        }
        None => None,
    };
    session.console.end_progress();
    for difference in &report.differences {
        print(format!("{difference}\n"))?;
    }
    if let Some((path, difference, text)) = shrunk {
        write_file(
            path,
            format!(
                "// The step `{}` gets this wrong.\n{text}",
                difference.step.replace('\n', " ")
            ),
        )?;
        session.console.note(format!("a smaller program is in `{}`", path.display()));
    } else if report.differences.is_empty() {
        let calls = report.compared;
        let functions = report.functions.len();
        print(format!(
            "every step agrees with the reference (functions: {functions}, calls: {calls}, dropped: {})\n",
            report.dropped
        ))?;
    }
    Ok(report.differences.is_empty())
}
