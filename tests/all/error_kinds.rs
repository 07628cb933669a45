//! Errors have a kind that a caller can match, and keep what caused them.

use crate::support::*;
use beaver_runtime::{
    Choices, ErrorKind, Limits, Plan, PlanErrorKind, Runtime, Step, callback, versioned,
};
use std::error::Error as _;
use std::io;

#[test]
fn a_plan_error_has_a_kind() {
    let mut shallow = Limits::default();
    shallow.pipeline_nesting = 1;
    let chosen =
        |level: i64| Plan::new().set_choices(&Choices::new().with("level", level)).unwrap();
    let saved = plan(count_runs.option("key", "k")).to_json();
    let cases = [
        (Plan::new().add_pass("canonicalize{max-iterations=many}"), PlanErrorKind::Invalid),
        (Plan::new().add_pass("csee"), PlanErrorKind::UnknownName),
        (chosen(1).include(&chosen(2)), PlanErrorKind::Conflict),
        (
            Plan::with_limits(shallow).add_pass("builtin.module(func.func(cse))"),
            PlanErrorKind::Limit,
        ),
        (Plan::load("absent.json"), PlanErrorKind::Io),
        (Plan::from_json("{"), PlanErrorKind::Damaged),
        (Plan::from_json(r#"{"format": 99}"#), PlanErrorKind::NewerFormat),
        (
            Plan::from_json(saved.replace("\"version\": 1", "\"version\": 2")),
            PlanErrorKind::OutOfDate,
        ),
    ];
    for (outcome, kind) in cases {
        let error = outcome.unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
    }
}

#[test]
fn a_file_that_cannot_be_read_keeps_the_cause() {
    let kind_of =
        |source: &(dyn std::error::Error + 'static)| source.downcast_ref().map(io::Error::kind);
    let of_plan = Plan::load("absent.json").unwrap_err();
    let of_source =
        runtime().compile(&Plan::new(), std::path::Path::new("absent.mlir")).unwrap_err();
    for source in [of_plan.source(), of_source.source()] {
        assert_eq!(source.and_then(kind_of), Some(io::ErrorKind::NotFound));
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("the budget is {0}")]
struct OverBudget(u32);

#[test]
fn a_pass_keeps_its_own_error_as_the_source() {
    let pass = versioned(callback("thrifty", "func.func", |_| Err(OverBudget(3).into())), 1);
    let plan = plan(Step::nested("func.func", [pass]));
    let error =
        assert_error(runtime().compile(&plan, format!("{ADD}{LOOP}")), ErrorKind::Callback, &[]);
    assert_eq!(error.source().and_then(|source| source.downcast_ref()), Some(&OverBudget(3)));
    let isolated = Runtime::builder().no_cache().isolated(true).build().unwrap();
    let error = isolated.compile(&plan, ADD).unwrap_err();
    assert_eq!(error.source().map(ToString::to_string).as_deref(), Some("the budget is 3"));
}

#[test]
fn the_words_of_a_message_decide_nothing() {
    const MESSAGE: &str = "the pass panicked: not really\nhelp: nor is this a remedy";
    let plan = plan(versioned(callback("chatty", "any", |_| Err(MESSAGE.into())), 1));
    let error = assert_error(runtime().compile(&plan, ADD), ErrorKind::Callback, &[]);
    assert_eq!((error.diagnostics()[0].message.as_str(), error.help()), (MESSAGE, None));
}

#[test]
fn the_question_mark_works_in_both_directions() {
    fn planning(pass: &str, source: &str) -> Result<Plan, beaver_runtime::PlanError> {
        compiling(pass, source)?;
        Ok(Plan::new())
    }
    fn compiling(pass: &str, source: &str) -> Result<String, beaver_runtime::Error> {
        runtime().compile(&Plan::new().add_pass(pass)?, source)?.text()
    }
    assert_eq!(planning("csee", ADD), Plan::new().add_pass("csee"));
    let error = planning("cse", "nonsense").unwrap_err();
    let source = error.source().and_then(|source| source.downcast_ref::<beaver_runtime::Error>());
    assert_eq!(source.map(beaver_runtime::Error::kind), Some(ErrorKind::Parse));
}
