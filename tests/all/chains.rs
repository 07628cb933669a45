//! Generated chains of ops, held to the literal reference. The longer run is in `docs/guards.md`.

use crate::support::*;
use std::collections::BTreeSet;

fn chains(sandbox: &Sandbox, arguments: &[&str]) -> Ran {
    Ran::of(sandbox.command(env!("CARGO_BIN_EXE_chains")).args(arguments))
}

#[track_caller]
fn assert_all_agree(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let ran = chains(sandbox, arguments);
    assert_eq!(ran.code, Some(0), "{}{}", ran.stdout, ran.stderr);
    ran.stdout
}

#[test]
fn no_stock_plan_changes_a_chain_of_any_theme() {
    const THEMES: usize = 26;
    let sandbox = Sandbox::new();
    for theme in 0..THEMES {
        let printed =
            assert_all_agree(&sandbox, &["--seed", &(50 * theme).to_string(), "--count", "12"]);
        assert!(!printed.starts_with("0 right"), "{printed}");
    }
}

#[test]
fn what_the_chains_have_found_is_right() {
    assert_has(
        assert_all_agree(&Sandbox::new(), &["--together", &input("hard-chains.mlir")]),
        &["0 wrong, 0 with nothing"],
    );
}

#[test]
fn a_stock_plan_runs_just_the_patterns_that_fire_in_a_checked_program() {
    let plans = ["--plan", "fast_cpu", "--plan", "canonicalize,to_llvm"];
    let printed = assert_all_agree(
        &Sandbox::new(),
        &[
            &plans[..],
            &["--together", "--cases", "8", "--patterns", "again.mlir", &input("patterns.mlir")],
        ]
        .concat(),
    );
    let fired = printed
        .lines()
        .filter_map(|line| Some(line.strip_prefix("fired ")?.trim_start().split_once(' ')?.1));
    let listed = BTreeSet::from_iter(
        include_str!("../../beaver-runtime/src/dialects/guards/tested.txt").lines(),
    );
    assert_eq!(Vec::from_iter(listed.symmetric_difference(&fired.collect())), [&""; 0]);
}

#[test]
fn a_wrong_pass_is_caught_in_a_mutant() {
    let sandbox = Sandbox::new();
    sandbox.write("seeds.mlir", "func.func @up() -> f32 {\n  %x = arith.constant 0.5 : f32\n  %y = arith.negf %x : f32\n  %z = arith.constant 1.0 : f32\n  %w = arith.subf %y, %z : f32\n  %up = math.ceil %w : f32\n  return %up : f32\n}\n");
    let arguments = ["--plan", "math-expand-ops{ops=ceil},to_llvm", "seeds.mlir"];
    assert_has(assert_all_agree(&sandbox, &arguments), &["1 right"]);
    let ran = chains(&sandbox, &[&arguments[..], &["--mutants", "60"]].concat());
    assert_eq!(ran.code, Some(1), "{ran:?}");
    assert_has(ran.stdout, &["failure-up-", "`math-expand-ops"]);
}
