//! The `testing` module passes what it should, and fails what it should.

use crate::support::*;
use beaver_runtime::testing::{Suite, check, try_check};
use beaver_runtime::{ErrorKind, Plan, stock};

#[test]
fn a_plan_or_a_step_is_held_against_its_directives() {
    let text = |directive| format!("// CHECK: {directive}\n{ADD}");
    check(stock::to_llvm(), &text("llvm.add"));
    check(Plan::new().add_pass("cse"), &text("arith.addi"));
    check("affine-loop-tile", &text("arith.addi"));
    assert_error(
        try_check("cse", &text("llvm.add")),
        ErrorKind::Verify,
        &["test.mlir:1:11", "expected string not found"],
    );
    assert_error(try_check("cse", ADD), ErrorKind::Verify, &["no check strings found"]);
    assert_error(try_check("cse", "// CHECK: x\nnonsense"), ErrorKind::Parse, &["test.mlir:2:1"]);
}

#[test]
fn diagnostics_are_held_against_each_part() {
    let text = |words| {
        format!(
            "// CHECK: @add\n{ADD}\n// -----\nfunc.func @f() -> i32 {{\n  return // expected-error {{{{{words}}}}}\n}}\n// -----\n"
        )
    };
    check("cse", &text("has 0 operands"));
    assert_error(
        try_check("cse", &text("other words")),
        ErrorKind::Verify,
        &["unexpected error", "was not produced"],
    );
    check(counting("testing"), "module {} // expected-warning {{counted}}");
}

#[test]
fn a_suite_runs_each_files_lines_and_lists_those_that_fail() {
    let sandbox = Sandbox::new();
    let folder = sandbox.path("it's a $folder; really");
    let suite = Suite::new(&folder).tool("my-opt", env!("CARGO_BIN_EXE_beaver-under-test"));
    std::fs::create_dir_all(folder.join("deeper")).unwrap();
    assert_error(suite.try_run(), ErrorKind::Input, &["has no `.mlir` file"]);
    let good = format!(
        "\u{feff}// RUN: my-opt opt %s \\\n// RUN: -o %t\n// RUN: FileCheck %s < %t\n// RUN: test 5%% = '5%' && not false\n// CHECK: arith.addi\n{ADD}"
    );
    std::fs::write(folder.join("deeper/good.mlir"), good.replace('\n', "\r\n")).unwrap();
    assert_eq!(suite.try_run().unwrap(), 1);
    std::fs::write(folder.join("piped.mlir"), "// RUN: false | true").unwrap();
    std::fs::write(folder.join("silent.mlir"), ADD).unwrap();
    assert_error(
        suite.try_run(),
        ErrorKind::Verify,
        &[
            "2 of 3 tests failed",
            "piped.mlir: FAIL",
            "false | true",
            "silent.mlir: UNRESOLVED",
            "Test has no 'RUN:' line",
        ],
    );
}

#[test]
fn a_suite_keeps_lits_conventions() {
    let outcome = |text: &str| {
        let sandbox = Sandbox::new();
        sandbox.write("test.mlir", text);
        Suite::new(sandbox.path("")).try_run().map_err(|error| error.to_string())
    };
    for passing in [
        "// RUN: export WORD=yes\n// RUN: test \"$WORD\" = yes",
        "// RUN: mkdir -p %t.dir && cd %t.dir\n// RUN: touch made\n// RUN: test -f %t.dir/made",
        "// XFAIL: *\n// RUN: false",
        "// UNSUPPORTED: true\n// RUN: false",
        "// RUN: true\n// END.\n// RUN: false",
        "// DEFINE: %{tool} = test\n// RUN: %{tool} -f %p/test.mlir",
    ] {
        assert_eq!(outcome(passing), Ok(1), "{passing}");
    }
    for (failing, code) in
        [("// XFAIL: *\n// RUN: true", "XPASS"), ("// RUN: true \\", "UNRESOLVED")]
    {
        assert_has(outcome(failing).unwrap_err(), &[code]);
    }
}
