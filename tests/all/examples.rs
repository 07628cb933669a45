//! The examples, which `cargo test` builds beside this binary.

use crate::support::*;

fn example(sandbox: &Sandbox, name: &str, arguments: &[&str]) -> Ran {
    let program = std::path::Path::new(env!("CARGO_BIN_EXE_beaver-under-test"))
        .with_file_name("examples")
        .join(name);
    assert!(
        program.exists(),
        "run `cargo build --examples` first, or `cargo test` without `--test`"
    );
    Ran::of(sandbox.command(program).args(arguments))
}

#[test]
fn quickstart() {
    let printed = example(&Sandbox::new(), "quickstart", &[]).ok();
    assert_has(
        printed,
        &[
            "first compile: miss",
            "second compile: hit",
            "[2.0, 4.0, 6.0, 8.0, 10.0, 12.0, 14.0, 16.0]",
        ],
    );
}

#[test]
fn custom_opt() {
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", "func.func @f(%x: i32) -> i32 {\n %c8 = arith.constant 8 : i32\n %r = arith.muli %x, %c8 : i32\n return %r : i32\n}");
    snapshot!(
        example(
            &sandbox,
            "custom_opt",
            &["opt", "in.mlir", "--pass-pipeline", "func.func(multiply-to-shift)"],
        )
        .ok()
    );
}

#[test]
fn tuned_matmul_agrees_with_openblas_on_a_size_that_no_tile_divides() {
    let printed =
        example(&Sandbox::new(), "tuned_matmul", &["--budget", "2", "--seconds", "0", "37"]).ok();
    assert_has(printed, &["37 x 37: tuned 2 candidates", "GFLOP/s against OpenBLAS's"]);
}

#[test]
fn toy_runs_and_builds_a_program() {
    let sandbox = Sandbox::new();
    sandbox.write("sample.toy", include_str!("../../examples/toy/sample.toy"));
    let expected = "2.5 5 7.5\n5 10 15\n7.5 15 22.5\n30\n";
    assert_eq!(example(&sandbox, "toy", &["run", "sample.toy"]).ok(), expected);
    assert_has(
        example(&sandbox, "toy", &["ir", "sample.toy"]).ok(),
        &["\"toy.binary\"", "scf.for"],
    );
    example(&sandbox, "toy", &["build", "sample.toy", "sample"]).ok();
    assert_eq!(sandbox.run(&["./sample"]).ok(), expected);
}

#[test]
fn toy_reports_errors_at_its_own_lines() {
    let sandbox = Sandbox::new();
    let cases = [
        ("print(1 +);", "expected a value", "bad.toy:3:14"),
        ("print(y);", "there is no variable `y`", "bad.toy:3:11"),
        ("print(twice(x));", "no function `twice`", "bad.toy:3:11"),
        ("for i in 0..3 { print(i / (2 - 2)); }", "this divides by zero", "bad.toy:3:29"),
    ];
    for (line, message, place) in cases {
        sandbox.write("bad.toy", format!("fn main() {{\n    let x = [1, 2];\n    {line}\n}}"));
        example(&sandbox, "toy", &["run", "bad.toy"]).fails(&[message, place, line]);
    }
}
