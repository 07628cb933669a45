//! Search spaces and the tuner.

use crate::schedules::on_matmul;
use crate::support::*;
use beaver_runtime::ir::query::isa;
use beaver_runtime::ir::{Op, Position};
use beaver_runtime::transform::{TransformContext, TransformResult};
use beaver_runtime::tune::{Outcome, Tuner, Tuning};
use beaver_runtime::{Choices, ErrorKind, Plan, defcompiler, stock, transform_op, version};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// Changes what the function does: 1 is wrong, 2 crashes, 3 hangs, and 4 crashes the compile.
#[transform_op(modifies_payload, creates = ["llvm", "scf"])]
#[version(1)]
fn sabotage<'a>(
    cx: &mut TransformContext<'a>,
    functions: Vec<Op<'a>>,
    how: i64,
) -> TransformResult {
    let builder = cx.builder()?;
    let matmul = functions[0].find(isa("linalg.matmul")).next().unwrap();
    builder.move_to(Position::Before(matmul))?;
    match how {
        1 => builder.replace(matmul, &[matmul.operand(2)?])?,
        2 => drop(builder.parse("llvm.intr.trap")?),
        3 => drop(builder.parse("scf.while : () -> () {\n %t = arith.constant true\n llvm.inline_asm has_side_effects \"\", \"\" : () -> ()\n scf.condition(%t)\n} do { scf.yield }")?),
        4 => std::process::abort(),
        _ => {}
    }
    Ok(())
}

defcompiler! {
    fn branching() {
        transform |root| {
            let matmul = match_ops(root, ["linalg.matmul"]);
            let rows = knob("rows", [2, 4], default: 4);
            alternatives("style", || { annotate(matmul, "plain", rows); }, || {
                tile_using_for(matmul, tile_sizes: [rows, knob("columns", [4, 8, 16], default: 8)]);
            });
        };
        include stock::to_llvm;
    }

    fn sabotaged() {
        transform |root| { sabotage(match_ops(root, ["func.func"]), knob("how", [1, 2, 3, 4, 0])); };
        include stock::to_llvm;
    }

    fn pinned_by_file() {
        transform file("tests/inputs/schedule-open-knobs.mlir");
        choices file("tests/fixtures/format-1.choices.json");
    }
}

fn listed(candidates: impl IntoIterator<Item = Choices>) -> Vec<String> {
    candidates.into_iter().map(|candidate| candidate.to_string()).collect()
}

#[test]
fn a_space_is_listed_enumerated_filtered_and_resolved() {
    let space = runtime().search_space(&branching()).unwrap();
    assert!(
        space.tunables().iter().map(|tunable| (&tunable.name[..], tunable.options.len())).eq([
            ("rows", 2),
            ("style", 2),
            ("columns", 3)
        ])
    );
    let candidates = listed(space.candidates().unwrap());
    assert_eq!(candidates.len(), 8);
    assert_eq!(
        candidates[..5],
        [
            "rows=2 style=0",
            "columns=4 rows=2 style=1",
            "columns=8 rows=2 style=1",
            "columns=16 rows=2 style=1",
            "rows=4 style=0"
        ]
    );
    let wide = space.clone().filter(|choices| choices.integer("columns") > Some(8));
    assert_eq!(
        listed(wide.candidates().unwrap()),
        ["columns=16 rows=2 style=1", "columns=16 rows=4 style=1"]
    );
    let with = |style| Choices::new().with("style", style).with("columns", 16);
    assert_eq!(
        listed([0, 1].map(|style| space.resolve(&with(style)).unwrap())),
        ["rows=4 style=0", "columns=16 rows=4 style=1"]
    );
    assert_eq!(
        space.resolve_with(|tunable| tunable.options.last().cloned()).unwrap().to_string(),
        "columns=16 rows=4 style=1"
    );
    assert_error(space.resolve(&Choices::new()), ErrorKind::Plan, &["`style` has no choice"]);
    assert_error(space.resolve(&with(2)), ErrorKind::Plan, &["`style` has no option 2"]);
    assert_error(wide.resolve(&with(0)), ErrorKind::Plan, &["a filter excludes"]);
}

#[test]
fn a_crash_a_hang_or_a_wrong_result_costs_one_candidate() {
    let tuning = Tuner::new(&runtime(), &sabotaged(), "mm")
        .timeout(Duration::from_secs(10))
        .run(MATMUL)
        .unwrap();
    assert_eq!(tuning.best().unwrap().to_string(), "how=0");
    let outcomes: Vec<_> = tuning
        .trials
        .iter()
        .map(|trial| format!("{} {:?}", trial.choices, trial.outcome))
        .collect();
    assert_has(&outcomes[1], &["how=1 Wrong(\"element [0, 0] of result 1 is"]);
    assert_has(&outcomes[2], &["how=2 Failed", "crashed"]);
    assert_has(&outcomes[3], &["how=3 Failed", "time ran out"]);
    assert_has(&outcomes[4], &["how=4 Failed", "transform", "an abort"]);
}

fn tiling(options: &str) -> Plan {
    let body = format!(
        "%n = transform.tune.knob<\"n\"> options = [{options}] -> !size\n%t, %l = transform.structured.tile_using_for %mm tile_sizes [%n] : (!op, !size) -> (!op, !op)"
    );
    stock::to_llvm().set_transform_schedule(on_matmul(&body)).unwrap()
}

fn measured(tuning: &Tuning) -> Vec<String> {
    let mut names = listed(
        tuning.trials.iter().filter(|trial| !trial.is_cached).map(|trial| trial.choices.clone()),
    );
    names.sort();
    names
}

#[test]
fn adding_an_option_measures_only_the_new_candidate() {
    let sandbox = Sandbox::new();
    let tune = |options| {
        measured(&Tuner::new(&sandbox.runtime(), &tiling(options), "mm").run(MATMUL).unwrap())
    };
    assert_eq!(tune("2, 4"), ["n=2", "n=4"]);
    assert_eq!(tune("2, 8, 4"), ["n=8"]);
}

#[test]
fn other_linked_code_is_measured_again() {
    extern "C" fn unused() {}
    let runtime = runtime();
    let tune = |links| {
        measured(&Tuner::new(&runtime, &tiling("4"), "mm").jit_options(links).run(MATMUL).unwrap())
    };
    let plain = beaver_runtime::jit::JitOptions::new;
    assert_eq!([tune(plain()).len(), tune(plain()).len()], [1, 0]);
    assert_eq!(tune(plain().function("unused", unused as extern "C" fn())), ["n=4"]);
}

#[test]
fn a_budget_picks_by_its_seed_and_an_evaluator_ranks() {
    let runtime = runtime();
    let plan = tiling("1, 2, 3, 4, 5, 6, 7, 8");
    let tune = |seed| {
        Tuner::new(&runtime, &plan, "mm")
            .budget(3, seed)
            .evaluator("constant/1", |jit| Ok(jit.address("mm").map(|_| 2.5)?))
            .run(MATMUL)
            .unwrap()
    };
    let tried = |seed| listed(tune(seed).trials.into_iter().map(|trial| trial.choices));
    assert!(tried(1).len() == 3 && tried(1) == tried(1) && tried(1) != tried(2));
    assert_eq!(tune(1).trials[0].outcome, Outcome::Cost(2.5));
    let failing = Tuner::new(&runtime, &plan, "mm")
        .budget(1, 0)
        .evaluator("failing/1", |_| Err("no meter".into()))
        .run(MATMUL)
        .unwrap();
    assert_error(failing.best(), ErrorKind::Tuning, &["no meter"]);
}

#[test]
fn a_search_can_be_cancelled() {
    let stop = AtomicBool::new(false);
    let tuner = Tuner::new(&runtime(), &tiling("2, 4, 8"), "mm")
        .cancel_on(&stop)
        .on_trial(|_, done, total| stop.store((done, total) == (2, 3), Ordering::Relaxed));
    let tuning = tuner.run(MATMUL).unwrap();
    assert!(tuning.is_cancelled && tuning.trials.len() == 2 && tuning.best().is_ok());
}

#[test]
fn the_program_ranks_draws_and_writes_choices_that_pin() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "s.mlir",
        std::fs::read_to_string(input("schedule-open-knobs.mlir"))
            .unwrap()
            .replace("finish", "<b>&"),
    );
    let job = [&input("matmul.mlir"), "--schedule", "s.mlir"];
    let table = sandbox
        .beaver(
            &[&["tune"], &job[..], &["-e", "mm", "-o", "best.json", "--svg", "times.svg"]].concat(),
        )
        .ok();
    let best = Choices::load(sandbox.path("best.json")).unwrap();
    assert!(
        table.lines().count() == 5
            && table.lines().nth(1).unwrap().ends_with(&format!("1.00x  {best}")),
        "{table}"
    );
    assert_has(sandbox.read("times.svg"), &["<svg", "&lt;b&gt;&amp;=1 tile=8"]);
    assert_has(
        sandbox.beaver(&[&["opt"], &job[..], &["--choices", "best.json"]].concat()).ok(),
        &["tensor.extract_slice"],
    );
    sandbox
        .beaver(&[&["tune"], &job[..], &["-e", "nn", "-o", "other.json"]].concat())
        .fails(&["no public function `nn`"]);
    sandbox
        .beaver(&["tune", &input("matmul.mlir"), "-e", "mm", "-o", "other.json"])
        .fails(&["nothing to tune"]);
    assert_eq!(pinned_by_file::IDENTITY, pinned_by_file().identity());
    assert_eq!(optimised(&pinned_by_file(), MATMUL).matches("linalg.matmul").count(), 2);
}
