//! A later MLIR may add a pass with the name of a user's. `topological-sort` plays that part here.

use crate::support::*;
use beaver_runtime::{PassContext, PassResult, Plan, Schedule, defcompiler, pass, version};

#[pass(name = "topological-sort", on = "any")]
#[version(1)]
fn own_sort(cx: &mut PassContext, #[default(1)] mark: i64) -> PassResult {
    Ok(cx.builder().set_attribute(cx.op(), "test.own", mark)?)
}

defcompiler! {
    fn by_path() { pass own_sort { mark: 2 }; }

    fn upstream_by_name() { pass "topological-sort"; }
}

const SCHEDULE: &str = r#"module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_registered_pass "topological-sort" to %f : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}"#;

#[test]
fn a_users_pass_keeps_its_name() {
    assert_eq!(plan("topological-sort{mark=2}"), by_path());
    let plans = [
        by_path(),
        Plan::from_json(by_path().to_json()).unwrap(),
        plan("composite-fixed-point-pass{pipeline=topological-sort}"),
        plan(Schedule::text(SCHEDULE)).uses(own_sort).unwrap(),
    ];
    for plan in plans {
        assert_has(optimised(&plan, ADD), &["test.own"]);
    }
}

#[test]
fn a_plan_that_meant_the_built_in_pass_still_gets_it() {
    let saved = Plan::from_json(upstream_by_name().to_json()).unwrap();
    assert_eq!(saved.identity(), upstream_by_name::IDENTITY);
    for plan in [upstream_by_name(), saved, plan(Schedule::text(SCHEDULE))] {
        assert!(!optimised(&plan, ADD).contains("test.own"), "{plan}");
    }
}
