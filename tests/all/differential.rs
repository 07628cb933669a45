//! Programs whose value is known, through the stock plans. The longer run is in `docs/stock-plans.md`.

use crate::support::*;
use beaver_runtime::stock;

fn assert_all_right(flags: &[&str], folder: &str) {
    let files = programs_in(folder);
    let arguments: Vec<_> = flags.iter().copied().chain(files.iter().map(String::as_str)).collect();
    assert_has(
        Sandbox::new().differential(&arguments),
        &[&format!("{} right, 0 wrong", files.len())],
    );
}

#[test]
fn what_mlir_miscompiles_is_right() {
    assert_all_right(&[], "miscompiled");
}

#[test]
fn a_users_own_canonicalisation_before_a_stock_plan_is_right_too() {
    let sandbox = Sandbox::new();
    for first in ["canonicalize{disable-patterns=other}", "inline", "any(canonicalize)"] {
        let saved =
            sandbox.write("plan.json", plan(first).include(&stock::to_llvm()).unwrap().to_json());
        assert_all_right(&["--plan", saved.to_str().unwrap()], "miscompiled");
    }
}

#[test]
fn what_mlirs_usual_passes_refuse_is_right() {
    assert_all_right(&[], "unlowered");
}

#[test]
fn random_programs_are_right() {
    assert_has(Sandbox::new().differential(&["--count", "150"]), &["150 right, 0 wrong"]);
}

#[test]
fn the_fast_plans_are_right_too() {
    for (plan, seed) in [("fast_cpu", "10000"), ("parallel_cpu", "20000")] {
        assert_has(
            Sandbox::new().differential(&["--plan", plan, "--seed", seed, "--count", "50"]),
            &["50 right, 0 wrong"],
        );
    }
    assert_all_right(&["--plan", "parallel_cpu"], "miscompiled");
}

#[test]
fn a_plan_that_leaks_is_caught_and_its_program_is_shrunk() {
    let sandbox = Sandbox::new();
    // None of these steps frees what bufferization allocates.
    let leaky = plan(
        "lower-affine, convert-elementwise-to-linalg, convert-tensor-to-linalg, expand-realloc,
        one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops},
        convert-bufferization-to-memref, convert-linalg-to-loops, func.func(lower-vector-multi-reduction),
        convert-vector-to-scf, lower-vectors,
        expand-strided-metadata, lower-affine, convert-scf-to-cf, convert-to-llvm, reconcile-unrealized-casts",
    );
    sandbox.write("leaky.json", leaky.to_json());
    let run = |arguments: &[&str]| {
        Ran::of(sandbox.command(env!("CARGO_BIN_EXE_differential")).args(arguments))
    };
    let ran = run(&["--plan", "leaky.json", "--seed", "1", "--count", "1"]);
    assert_eq!(ran.code, Some(1), "{ran:?}");
    assert_has(&ran.stdout, &["leaks a buffer", "shrunk to ./failure-1.mlir"]);
    let whole = run(&["--print", "--seed", "1", "--count", "1"]).ok();
    assert!(3 * sandbox.read("failure-1.mlir").lines().count() < whole.lines().count());
    assert_has(run(&["--plan", "leaky.json", "failure-1.mlir"]).stdout, &["leaks a buffer"]);
    assert_has(sandbox.differential(&["failure-1.mlir"]), &["1 right"]);
}

#[test]
fn each_kind_of_fault_is_noticed() {
    let sandbox = Sandbox::new();
    let free = "memref.dealloc %m : memref<1xi32>";
    for (ops, complaint) in [
        (format!("{free}\n{free}"), "frees a buffer twice"),
        (String::new(), "leaks a buffer"),
        (format!("memref.store %r, %m[%one] : memref<1xi32>\n{free}"), "writes outside a buffer"),
        (format!("{free}\nreturn %r : i32\n^unreached:"), "returns 1 instead of 2 at -O0"),
        ("cf.br ^again\n^again:\ncf.br ^again\n^unreached:".to_owned(), "hangs"),
        ("llvm.intr.trap".to_owned(), "crashes"),
    ] {
        let value = 1 + usize::from(complaint.starts_with("returns"));
        sandbox.write("case.mlir", format!(
            "// Returns {value}.\nfunc.func @main() -> i32 {{\n%r = arith.constant 1 : i32\n%one = arith.constant 1 : index
            %m = memref.alloc() : memref<1xi32>\n{ops}\nreturn %r : i32\n}}"
        ));
        let ran = Ran::of(sandbox.command(env!("CARGO_BIN_EXE_differential")).arg("case.mlir"));
        assert_eq!(ran.code, Some(1));
        assert_has(ran.stdout, &[complaint]);
    }
}
