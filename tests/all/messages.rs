//! Whole messages and logs, as users read them. `INSTA_UPDATE=always` rewrites the snapshots.

use crate::support::*;
use beaver_runtime::{Plan, Schedule, Source, Step, callback, stock, versioned};

/// What the program prints for each line of arguments, with its exit status.
fn transcript(sandbox: &Sandbox, lines: &[&str]) -> String {
    let run = |line: &&str| {
        let ran = sandbox.beaver(&line.split(' ').collect::<Vec<_>>());
        format!("$ beaver {line}\n{}{}[{}]\n\n", ran.stdout, ran.stderr, ran.code.unwrap())
    };
    lines.iter().map(run).collect()
}

fn with_inputs(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in names {
        sandbox.write(name, std::fs::read(input(name)).unwrap());
    }
    sandbox
}

#[test]
fn mistakes_in_a_plan() {
    let pipelines = [
        "canonicalise",
        "canonicalize{max-iteration=2}",
        "canonicalize{max-iterations=many}",
        "canonicalize{region-simplify=agressive}",
        "func(cse)",
        "func.func()",
        "func.func(inline)",
        "affine-loop-tile",
        "cse canonicalize",
        "func.func(cse",
        "func.func(stock::to_llvm)",
    ];
    let refusal = |text| format!("{text}\n{}\n\n", Plan::new().add_pass(text).unwrap_err());
    snapshot!(pipelines.map(refusal).concat());
}

#[test]
fn mistakes_in_a_source() {
    let sandbox = with_inputs(&["add-nbsp.mlir", "empty.mlir", "missing-symbol.mlir", "add.mlir"]);
    sandbox.write("unknown.mlir", "\"mine.op\"() : () -> ()\n");
    sandbox.write("invalid.mlir", "func.func @f() -> i32 {\n  return\n}\n");
    let lines = [
        "opt absent.mlir",
        "opt empty.mlir",
        "opt add-nbsp.mlir",
        "opt unknown.mlir",
        "opt invalid.mlir",
        "run add.mlir",
        "run add.mlir -e add",
        "run add.mlir -e add --pass-pipeline cse",
        "run missing-symbol.mlir",
    ];
    snapshot!(transcript(&sandbox, &lines));
}

#[test]
fn mistakes_in_a_schedule() {
    let schedules =
        ["consumed-handle", "matches-nothing", "open-knobs", "other-entry", "bad-interchange"];
    let names = schedules.map(|name| format!("schedule-{name}.mlir"));
    let sandbox =
        with_inputs(&[&names.each_ref().map(String::as_str)[..], &["matmul.mlir"]].concat());
    let lines = names.map(|name| format!("opt matmul.mlir --schedule {name}"));
    snapshot!(transcript(&sandbox, &lines.each_ref().map(String::as_str)));
}

#[test]
fn what_the_cache_did_over_a_working_day() {
    let sandbox = with_inputs(&["loop.mlir"]);
    let mut log = transcript(&sandbox, &["run loop.mlir --explain"; 2]);
    sandbox.write("loop.mlir", format!("// A comment moves every line.\n{LOOP}"));
    let later = [
        "run loop.mlir --explain",
        "run loop.mlir --explain -O1",
        "run loop.mlir --explain --plan fast_cpu",
        "run loop.mlir --explain --no-cache",
    ];
    log += &transcript(&sandbox, &later);
    snapshot!(log);
}

#[test]
fn a_rust_pass_that_fails_or_panics() {
    let fails = callback("fussy", "func.func", |cx| {
        Err(cx.op().body()?.ops()[1].error("too simple").into())
    });
    let panics = callback("rash", "func.func", |_| panic!("out of ideas"));
    let failure = |pass| {
        let plan = plan(Step::nested("func.func", [versioned(pass, 1)]));
        format!(
            "{}\n\n",
            runtime().compile(&plan, Source::from(ADD).with_name("add.mlir")).unwrap_err()
        )
    };
    snapshot!([fails, panics].map(failure).concat());
}

#[test]
fn a_plan_as_a_tree_and_as_a_diff() {
    let schedule = Schedule::file(input("schedule-tile.mlir")).unwrap();
    let old = stock::to_llvm().nested("func.func", ["cse", "stamp{label=a}"]).unwrap();
    let new = old
        .set_transform_schedule(schedule)
        .and_then(|plan| plan.set_schema_version("v2"))
        .unwrap();
    snapshot!(format!("{new}\n\n{}", old.diff(&new)));
}
