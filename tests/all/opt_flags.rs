//! `beaver opt` on mlir-opt's command lines, held against mlir-opt itself.

use crate::support::*;

const PARTS: &str = r#"#map = affine_map<(i) -> (i + 1)>
func.func @first(%m: memref<8xi32>) -> tensor<4xi32> {
  %c = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32> loc("table")
  affine.for %i = 0 to 4 {
    %j = affine.apply #map(%i)
    %a = affine.load %m[%j] : memref<8xi32>
    %b = affine.load %m[%j] : memref<8xi32>
    %s = arith.addi %a, %b : i32
    affine.store %s, %m[%i] : memref<8xi32>
  }
  return %c : tensor<4xi32>
}
func.func @second() { return }
// -----
// -----
module attributes {test.blob = dense_resource<blob> : tensor<1xi32>} {}
{-# dialect_resources: {builtin: {blob: "0x0400000001000000"}}, external_resources: {other: {kept: true}} #-}
"#;

const EXPECTING: &str = r#"func.func @returns_nothing() -> i32 {
  // expected-error @below {{has 0 operands}}
  return
}
// -----
// expected-remark @below {{seen}}
func.func private @f()
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.debug.emit_remark_at %f, "seen" : !transform.any_op
    transform.yield
  }
}
"#;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("parts.mlir", PARTS);
    sandbox.write("expecting.mlir", EXPECTING);
    sandbox.write("unmet.mlir", EXPECTING.replace("{{seen}}", "{{unseen}}"));
    sandbox.write("add.mlir", ADD);
    sandbox.write("marked.mlir", format!("{ADD}#### next\n{LOOP}"));
    sandbox
}

/// Words are separated by two spaces, since one can be part of a pass's options.
fn words(line: &str) -> Vec<&str> {
    line.split("  ").collect()
}

fn both(sandbox: &Sandbox, line: &str) -> (Ran, Ran) {
    let mlir_opt = mlir_tool("mlir-opt");
    let flags = words(line);
    (
        sandbox.beaver(&[&["opt"], &flags[..]].concat()),
        sandbox.run(&[&[mlir_opt.as_str()], &flags[..]].concat()),
    )
}

#[test]
fn output_and_status_are_those_of_mlir_opt_also_from_the_cache() {
    let on_parts = [
        "-cse",
        "--affine-loop-tile=tile-size=2 separate  -canonicalize  -affine-loop-unroll  --lower-affine",
        "-one-shot-bufferize=bufferize-function-boundaries  -buffer-deallocation-pipeline",
        "-tosa-to-linalg-pipeline  -convert-gpu-to-nvvm",
        "-tosa-to-linalg",
        "-p  builtin.module(func.func(cse))  -verify-each=false",
        "-pass-pipeline=builtin.module(cse)  -cse",
        "-mlir-print-op-generic  -mlir-print-debuginfo",
        "--mlir-print-debuginfo  --mlir-pretty-debuginfo  --mlir-print-local-scope",
        "-mlir-elide-elementsattrs-if-larger=2  -mlir-elide-resource-strings-if-larger  4",
        "-mlir-print-elementsattrs-with-hex-if-larger=1  -mlir-print-value-users",
        "-mlir-print-unique-ssa-ids  -mlir-use-nameloc-as-prefix  -mlir-print-assume-verified",
        "-mlir-print-skip-regions  -mlir-print-op-generic=false",
        "-verify-roundtrip  -mlir-disable-threading  -output-split-marker=//next",
    ];
    let others = [
        "expecting.mlir  -split-input-file  -verify-diagnostics  -transform-interpreter",
        "expecting.mlir  -split-input-file  -verify-diagnostics",
        "expecting.mlir  -split-input-file",
        "expecting.mlir  -split-input-file  -mlir-very-unsafe-disable-verifier-on-parsing",
        "unmet.mlir  -split-input-file  -verify-diagnostics  -transform-interpreter",
        "add.mlir  -verify-diagnostics=only-expected  -transform-interpreter",
        "add.mlir  -verify-diagnostics  -transform-interpreter",
        "add.mlir  -no-implicit-module  -canonicalize  -affine-loop-tile  -tosa-to-linalg",
        "add.mlir  -no-implicit-module  -pass-pipeline=func.func(canonicalize)",
        "parts.mlir  -no-implicit-module",
        "marked.mlir  --split-input-file=#### next",
        "add.mlir  -emit-bytecode-version=1",
    ];
    let lines = on_parts.map(|flags| format!("parts.mlir  -split-input-file  {flags}"));
    let sandbox = sandbox();
    for line in lines.iter().map(String::as_str).chain(others) {
        for _ in ["first", "cached"] {
            let (ours, theirs) = both(&sandbox, line);
            assert_eq!(ours.code, theirs.code, "{line}\n{}", ours.stderr);
            // Beaver refuses a pipeline before it writes any marker.
            assert!(
                ours.stdout == theirs.stdout
                    || !theirs.stdout.contains("module") && ours.stdout.is_empty(),
                "{line}\n{}\n{}",
                ours.stdout,
                theirs.stdout
            );
        }
    }
}

#[test]
fn dumps_are_those_of_mlir_opt() {
    let sandbox = sandbox();
    for flags in [
        "-mlir-print-ir-before-all  -mlir-print-ir-after=cse,canonicalize",
        "-mlir-print-ir-after-all  -mlir-print-ir-after-change  -mlir-print-ir-module-scope  -mlir-print-op-generic",
        "-dump-pass-pipeline",
    ] {
        let line = format!(
            "parts.mlir  -split-input-file  -mlir-disable-threading  -pass-pipeline=builtin.module(func.func(cse,canonicalize),symbol-dce)  {flags}"
        );
        let (ours, theirs) = both(&sandbox, &line);
        assert!(!theirs.stderr.is_empty());
        assert_eq!((ours.stderr, ours.stdout), (theirs.stderr, theirs.stdout), "{flags}");
    }
    for _ in ["first", "again"] {
        assert_has(
            both(&sandbox, "add.mlir  -cse  -mlir-timing").0.stderr,
            &["Execution time report", "Parser", "CSE", "Output"],
        );
    }
}

#[test]
fn a_hit_runs_no_pass_and_replays_its_remarks() {
    let sandbox = sandbox();
    sandbox.write("remark.mlir", EXPECTING.split_once("// -----").unwrap().1);
    let run = |flags: &str| {
        sandbox
            .beaver(&words(&format!("opt  remark.mlir  -transform-interpreter  --timing{flags}")))
            .stderr
    };
    let first = run("");
    let second = run("");
    assert_has(&first, &["remark: seen", "%  transform-interpreter"]);
    assert!(
        second.contains("remark: seen") && !second.contains("%  transform-interpreter"),
        "{second}"
    );
    assert!(!run("  -mlir-diagnostic-verbosity-level=warnings").contains("remark"));
}

#[test]
fn every_general_flag_of_mlir_opt_is_taken_or_refused_by_name() {
    let sandbox = sandbox();
    let theirs = sandbox.run(&[&mlir_tool("mlir-opt"), "--help"]).ok();
    let ours = sandbox.beaver(&["opt", "--help"]).ok();
    let name =
        |line: &'_ str| Some(line.strip_prefix("  --")?.split([' ', '=', '[']).next()?.to_owned());
    let ours: Vec<_> =
        ours.split([' ', '[', ']', '\n']).filter_map(|word| word.strip_prefix("--")).collect();
    let lacking: Vec<_> = theirs
        .lines()
        .filter_map(name)
        .filter(|name| !ours.contains(&name.as_str()) && name != "help-list")
        .collect();
    assert!(lacking.len() > 100);
    for flag in lacking {
        let ran = sandbox.beaver(&["opt", "add.mlir", &format!("--{flag}")]);
        assert_eq!(ran.code, Some(2), "{flag}");
        assert_has(&ran.stderr, &[&format!("`--{flag}`"), "tip: "]);
        let is_mlirs = ["mlir-", "load-", "log-", "remark", "run-"]
            .iter()
            .any(|start| flag.starts_with(start));
        assert!(!is_mlirs || !ran.stderr.contains("LLVM's own flags"), "{}", ran.stderr);
    }
}

#[test]
fn a_word_with_one_dash_is_never_taken_for_a_short_flag_and_its_value() {
    let sandbox = sandbox();
    for (flag, file, tip) in [
        ("-oout.mlir", "out.mlir", "after a space or `=`"),
        ("-one-shot-buferize", "ne-shot-buferize", "did you mean `--one-shot-bufferize`?"),
    ] {
        let ran = sandbox.beaver(&["opt", "add.mlir", flag]);
        assert_has(&ran.stderr, &["is no flag or pass", tip]);
        assert!(!sandbox.path(file).exists());
    }
    sandbox.beaver(&["opt", "add.mlir", "-o=first"]).ok();
    sandbox.beaver(&["opt", "add.mlir", "-output", "second"]).ok();
    assert_has(sandbox.read("first"), &["@add"]);
    assert_eq!(sandbox.read("first"), sandbox.read("second"));
    sandbox.write("-cse", LOOP);
    assert_eq!(
        sandbox.beaver(&["run", "-e", "main", "-O1", "--features", "-avx2", "--", "-cse"]).ok(),
        "45\n"
    );
}

#[test]
fn a_failure_in_one_part_leaves_the_output_file_alone() {
    let sandbox = sandbox();
    sandbox.write("out.mlir", "old");
    for flags in ["expecting.mlir", "unmet.mlir  -verify-diagnostics  -transform-interpreter"] {
        let ran = sandbox.beaver(&words(&format!("opt  -split-input-file  -o  out.mlir  {flags}")));
        assert_eq!((ran.code, sandbox.read("out.mlir").as_str()), (Some(1), "old"));
        snapshot!(ran.stderr);
    }
}

#[test]
fn run_and_build_take_passes_as_flags() {
    let sandbox = sandbox();
    sandbox.write("loop.mlir", LOOP);
    let flags = "loop.mlir  -convert-scf-to-cf  --convert-to-llvm";
    assert_eq!(
        sandbox.beaver(&words(&format!("run  {flags}  -entry-point-result=i32"))).ok(),
        "45\n"
    );
    assert_has(
        sandbox.beaver(&words(&format!("build  {flags}  --emit  llvm-ir  -o  -"))).ok(),
        &["ret i32 45"],
    );
}

#[test]
fn a_rust_pass_is_a_flag_and_a_plan_lends_its_dialects_and_settings() {
    let sandbox = sandbox();
    sandbox.write("meter.mlir", "func.func @f() {\n  \"meter.reset\"() : () -> ()\n  return\n}");
    let opt = |flags: &str| sandbox.beaver(&words(&format!("opt  meter.mlir  {flags}")));
    opt("-stamp").fails(&["unregistered dialect"]);
    for passes in ["-stamp=label=mine", "--pass-pipeline=func.func(stamp{label=mine})"] {
        let printed = opt(&format!("--plan  metered  {passes}")).ok();
        assert!(
            printed.contains("test.stamp = \"mine\"") && printed.contains("meter.reset"),
            "{printed}"
        );
    }
    assert_has(opt("--plan  metered{label='a b' level=1}").ok(), &["test.stamp = \"a b\""]);
    opt("--plan  metered{level=9}").fails(&["there is no optimisation level 9"]);
    opt("--plan  metered{level=1").fails(&["is never closed"]);
    assert_has(
        sandbox.beaver(&["plan", "list"]).stdout,
        &["  label: &str = \"own\", level: u8 = 2\n"],
    );
}

#[test]
fn a_compiler_is_a_flag_with_its_parameters_as_options() {
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", "func.func @f() { \"meter.reset\"() : () -> ()\n return }");
    let opt = |flags: &[&str]| sandbox.beaver(&[&["opt", "in.mlir"], flags].concat());
    assert_has(opt(&["--metered"]).ok(), &["test.stamp = \"own\""]);
    assert_has(
        opt(&["-cse", "-metered=label=given level=1", "--canonicalize"]).ok(),
        &["test.stamp = \"given\""],
    );
    assert_has(opt(&["--stamping", "--metered"]).ok(), &["test.stamp = \"own\"", "test.level = 2"]);
    opt(&["--metered=lable=x"]).fails(&["`lable`", "`label`"]);
    assert_has(opt(&["--meterd"]).stderr, &["did you mean `--metered`?"]);
    sandbox.write("in.mlir", ADD);
    assert_has(opt(&["--to-llvm"]).ok(), &["llvm.func"]);
}
