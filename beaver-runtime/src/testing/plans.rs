//! Holds a plan to the literal meaning of a program.

use super::check::Subject;
use super::checker::report::CheckReport;
use super::checker::settings::PlanCheck;
use crate::support::{Error, ErrorKind, Result};

/// As [`check_plan`], but returns what was compared, or the error.
///
/// # Errors
///
/// If a step changes a result, or if a function or a step could not be checked.
pub fn try_check_plan<Marker>(subject: impl Subject<Marker>, text: &str) -> Result<CheckReport> {
    let report = PlanCheck::new(&subject.plan(text)?)?.run(text)?;
    if let Some(difference) = report.differences.first() {
        return Err(Error::new(ErrorKind::Verify, difference.to_string()));
    } else if let Some(unchecked) = report.unchecked.first() {
        return Err(Error::new(ErrorKind::Verify, format!("this could not be checked: {unchecked}"))
            .with_help("make such a function `private`, or use `PlanCheck`, whose report lists what it left out"));
    }
    Ok(report)
}

/// Calls each public function of `text` on edge values and random ones, as it is written and after each step of `subject`.
///
/// ```
/// beaver_runtime::testing::check_plan("canonicalize", "
///     func.func @low_byte(%n: index) -> index {
///       %byte = arith.index_cast %n : index to i8
///       %back = arith.index_cast %byte : i8 to index
///       return %back : index
///     }");
/// ```
///
/// # Panics
///
/// If [`try_check_plan`] fails. The message names the step, its pattern, the arguments and both values.
#[track_caller]
pub fn check_plan<Marker>(subject: impl Subject<Marker>, text: &str) {
    if let Err(error) = try_check_plan(subject, text) {
        panic!("{error}");
    }
}
