//! The examples, which `cargo test` builds beside this binary.

use crate::support::*;

pub(crate) fn built(name: &str) -> std::path::PathBuf {
    let program = std::path::Path::new(env!("CARGO_BIN_EXE_beaver-under-test"))
        .with_file_name("examples")
        .join(name);
    assert!(
        program.exists(),
        "run `cargo build --examples` first, or `cargo test` without `--test`"
    );
    program
}

fn example(sandbox: &Sandbox, name: &str, arguments: &[&str]) -> Ran {
    Ran::of(sandbox.command(built(name)).args(arguments))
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
fn rules() {
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", "func.func @f(%x: f32) -> f32 {\n %c = arith.constant 4.0 : f32\n %r = arith.divf %x, %c : f32\n return %r : f32\n}");
    let line = ["opt", "in.mlir", "--pass-pipeline", "cheapen", "--log-actions"];
    let ran = example(&sandbox, "rules", &line);
    assert_has(&ran.stderr, &["cheapen::reciprocal"]);
    assert_has(ran.ok(), &["arith.constant 2.500000e-01", "arith.mulf"]);
}

#[test]
fn tuned_matmul_agrees_with_openblas_on_a_size_that_no_tile_divides() {
    let printed =
        example(&Sandbox::new(), "tuned_matmul", &["--budget", "2", "--seconds", "0", "37"]).ok();
    assert_has(printed, &["37 x 37: tuned 2 candidates", "GFLOP/s against OpenBLAS's"]);
}

#[test]
fn toy_runs_and_builds_a_program_with_line_tables() {
    let sandbox = Sandbox::new();
    sandbox.write("sample.toy", include_str!("../../examples/toy/sample.toy"));
    let expected = "2 2\n3 8\n15 9\n1 2 3 7 13 8.5\n42\n";
    assert_eq!(example(&sandbox, "toy", &["run", "sample.toy"]).ok(), expected);
    snapshot!(example(&sandbox, "toy", &["ir", "sample.toy", "shaped"]).ok());
    example(&sandbox, "toy", &["build", "sample.toy", "sample"]).ok();
    assert_eq!(sandbox.run(&["./sample"]).ok(), expected);
    let table = sandbox.run(&[&mlir_tool("llvm-dwarfdump"), "--debug-line", "sample"]).ok();
    let has_line = |line: &str| {
        table
            .lines()
            .any(|row| row.starts_with("0x") && row.split_whitespace().nth(1) == Some(line))
    };
    assert!(table.contains("\"sample.toy\"") && has_line("12"), "{table}");
}

#[test]
fn toy_reports_errors_at_its_own_lines() {
    let sandbox = Sandbox::new();
    let cases = [
        ("print(1 +);", "expected a value", "bad.toy:3:14"),
        ("print(y);", "there is no variable `y`", "bad.toy:3:11"),
        ("print(twice(x));", "no function `twice`", "bad.toy:3:11"),
        ("print(x.size);", "a tensor has no field `size`", "bad.toy:3:13"),
        ("print([[1], [2, 3]]);", "all of one shape", "bad.toy:3:11"),
        ("print(x * [1, 2, 3]);", "the shapes [2] and [3] differ", "bad.toy:3:13"),
        ("var y<3> = x; print(y);", "cannot fill the shape [3]", "bad.toy:3:9"),
    ];
    for (line, message, place) in cases {
        sandbox.write("bad.toy", format!("def main() {{\n    var x = [1, 2];\n    {line}\n}}"));
        example(&sandbox, "toy", &["run", "bad.toy"]).fails(&[message, place, line]);
    }
}

const TOY_SUITE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/toy/test");

#[test]
fn toys_suite_passes_as_a_cargo_test() {
    beaver_runtime::testing::Suite::new(TOY_SUITE).tool("toy", built("toy")).run();
}

#[test]
fn toys_suite_passes_under_lit() {
    let sandbox = Sandbox::new();
    let toy = format!("toy={}", built("toy").display());
    let printed = sandbox.run(&[
        &mlir_tool("lit"),
        "-v",
        TOY_SUITE,
        "--param",
        &toy,
        "--param",
        "out=out",
        "--path",
        &mlir_tool(""),
    ]);
    assert_has(printed.stdout + &printed.stderr, &["Passed: 3 (100.00%)"]);
}

#[test]
fn a_program_prints_its_dialects_reference() {
    let sandbox = Sandbox::new();
    snapshot!(example(&sandbox, "toy", &["plan", "dialects", "toy"]).ok());
    example(&sandbox, "toy", &["plan", "dialects", "tyo"]).fails(&["no dialect `tyo`", "`toy`"]);
}

#[test]
fn a_runtime_in_rust_is_inlined() {
    let printed = example(&Sandbox::new(), "with_runtime", &[]).ok();
    assert_eq!(printed, "the same sum as in Rust: true\ncalls of the runtime that are left: 0\n");
}

#[test]
fn imp_is_optimised_by_mlirs_passes_and_runs() {
    let sandbox = Sandbox::new();
    sandbox.write("sample.imp", include_str!("../../examples/imp/sample.imp"));
    assert_eq!(example(&sandbox, "imp", &["run", "sample.imp", "10"]).ok(), "545\n");
    snapshot!(example(&sandbox, "imp", &["tidy", "sample.imp"]).ok());
    sandbox.write("bad.imp", "pub fn main(n) {\n  n + m\n}");
    example(&sandbox, "imp", &["ir", "bad.imp"]).fails(&["there is no `m`", "bad.imp:2:7"]);
    sandbox.write("bad.imp", "fn f(a) { a }\npub fn main(n) { f(n, n) }");
    example(&sandbox, "imp", &["ir", "bad.imp"])
        .fails(&["passes (i64, i64), but its callee takes (i64)", "bad.imp:2:"]);
}
