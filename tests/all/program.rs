//! The `beaver` program's commands, streams and exit codes.

use crate::support::*;
use crate::workload::{PIPELINE, kernels};
use beaver_runtime::stock;
use sha2::{Digest, Sha256};
use std::process::Stdio;

#[test]
fn opt_and_run_print_what_upstream_prints_and_a_second_run_compiles_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("k.mlir", kernels(3, None));
    let lowered =
        sandbox.run(&[&mlir_tool("mlir-opt"), "k.mlir", "--pass-pipeline", PIPELINE]).ok();
    sandbox.write("lowered.mlir", &lowered);
    let printed = Ran::of(
        sandbox
            .command(mlir_tool("mlir-runner"))
            .arg("lowered.mlir")
            .env("JITDUMPDIR", sandbox.path(".")),
    )
    .ok();
    for (status, compiled, reused) in [("miss", 4, 0), ("hit", 0, 4)] {
        assert_eq!(
            sandbox
                .beaver(&[
                    "run",
                    "k.mlir",
                    "--pass-pipeline",
                    PIPELINE,
                    "-O2",
                    "--report",
                    "report"
                ])
                .ok(),
            printed
        );
        let report = sandbox.json("report");
        assert_eq!(
            (&report["ir_cache"], &report["functions_compiled"], &report["functions_reused"]),
            (&status.into(), &compiled.into(), &reused.into())
        );
        assert_eq!(
            format!("{}\n", report["plan"].as_str().unwrap()),
            sandbox.beaver(&["plan", "identity", "--pass-pipeline", PIPELINE]).ok()
        );
    }
    for flags in [&[][..], &["--no-cache"], &["--verify-cache"]] {
        assert_eq!(
            sandbox.beaver(&[&["opt", "k.mlir", "--pass-pipeline", PIPELINE], flags].concat()).ok(),
            lowered
        );
    }
}

#[test]
fn standard_input_and_bytecode() {
    let sandbox = Sandbox::new();
    sandbox.beaver(&["opt", &input("loop.mlir"), "--emit-bytecode", "-o", "loop.mlirbc"]).ok();
    assert_eq!(
        Ran::of(
            sandbox
                .beaver_command(&["run"])
                .stdin(std::fs::File::open(sandbox.path("loop.mlirbc")).unwrap())
        )
        .ok(),
        "45\n"
    );
    sandbox.beaver(&["opt"]).fails(&["`<stdin>` is empty"]);
    assert_has(
        sandbox.beaver(&["build", "loop.mlirbc", "--emit", "llvm-ir", "-o", "-"]).ok(),
        &["ret i32 45"],
    );
}

#[test]
fn run_checks_its_entry_point_and_names_a_crash() {
    let sandbox = Sandbox::new();
    let returning = |kind: &str, value: &str| {
        sandbox.write("f.mlir", format!("func.func @start() -> {kind} {{\n %v = arith.constant {value} : {kind}\n return %v : {kind}\n}}"));
        sandbox.beaver(&["run", "f.mlir", "-e", "start"]).ok()
    };
    assert_eq!(
        [("f32", "-0.015625"), ("f32", "0xFF800000"), ("i64", "-5000000000")]
            .map(|(kind, value)| returning(kind, value)),
        ["-1.562500e-02\n", "-INF\n", "-5000000000\n"]
    );
    sandbox.beaver(&["run", "f.mlir"]).fails(&["no public function `main`", "`start`"]);
    sandbox
        .beaver(&["run", "f.mlir", "-e", "start", "--entry-point-result", "f32"])
        .fails(&["`() -> i64`"]);
    sandbox.beaver(&["run", &input("add.mlir"), "-e", "add"]).fails(&["no arguments"]);
    sandbox.write("trap.mlir", "func.func @main() {\n llvm.intr.trap\n return\n}");
    sandbox.beaver(&["run", "trap.mlir"]).fails(&["the compiled program crashed"]);
}

#[test]
fn plans_are_shown_hashed_saved_and_compared() {
    let sandbox = Sandbox::new();
    let declaration = sandbox.beaver(&["plan", "declaration", "--plan", "to_llvm"]).ok();
    assert_eq!(Sha256::digest(declaration)[..], stock::to_llvm::IDENTITY.as_bytes()[..]);
    assert_has(
        sandbox.beaver(&["plan", "show", "stock::to_llvm"]).ok(),
        &["├─ func.func", "─ tosa-to-linalg-named"],
    );
    stock::to_llvm()
        .add_pass("cse")
        .and_then(|plan| plan.set_schema_version("v2"))
        .unwrap()
        .save(sandbox.path("mine.json"))
        .unwrap();
    assert_eq!(
        sandbox.beaver(&["plan", "show", "mine.json", "--json"]).ok(),
        sandbox.read("mine.json")
    );
    assert_eq!(sandbox.beaver(&["run", &input("loop.mlir"), "--plan", "mine.json"]).ok(), "45\n");
    let diff = sandbox.beaver(&["plan", "diff", "to_llvm", "mine.json"]).ok();
    assert_eq!(
        diff.lines().filter(|line| line.starts_with(['+', '-'])).collect::<Vec<_>>(),
        ["+ cse", "+ schema_version = \"v2\""],
        "{diff}"
    );
    sandbox.beaver(&["plan", "show", "to_lvm"]).fails(&["did you mean `to_llvm`?"]);
    sandbox.beaver(&["plan", "show", &input("add.mlir")]).fails(&["add.mlir"]);
}

#[test]
fn a_mistake_in_usage_exits_with_two() {
    for arguments in [
        &[][..],
        &["opt", "--plann"],
        &["run", "-O7"],
        &["opt", "--schedule-entry", "main"],
        &["opt", "--timeout", "-1"],
        &["plan", "show"],
    ] {
        let ran = Sandbox::new().beaver(arguments);
        assert_eq!((ran.code, &ran.stdout[..]), (Some(2), ""), "{arguments:?}");
    }
}

#[test]
fn a_failed_run_leaves_its_output_file_as_it_was() {
    let sandbox = Sandbox::new();
    sandbox.write("out", "precious");
    for command in ["opt", "build"] {
        sandbox
            .beaver(&[command, &input("add.mlir"), "--pass-pipeline", "test-crash", "-o", "out"])
            .fails(&["crashed"]);
    }
    assert_eq!(sandbox.read("out"), "precious");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    for arguments in [
        &["opt", &input("add.mlir")][..],
        &["run", &input("loop.mlir")],
        &["plan", "passes"],
        &["completions", "bash"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = Ran::of(
            Sandbox::new()
                .beaver_command(arguments)
                .current_dir(".")
                .arg("--no-cache")
                .stdout(Stdio::from(writer)),
        );
        assert_eq!((ran.code, &ran.stderr[..]), (Some(0), ""), "{arguments:?}");
    }
}

#[test]
fn messages_come_as_json() {
    let sandbox = Sandbox::new();
    let message = |schedule| {
        let ran = sandbox.beaver(&[
            "opt",
            &input("matmul.mlir"),
            "--schedule",
            &input(schedule),
            "--message-format",
            "json",
        ]);
        serde_json::from_str::<serde_json::Value>(&ran.stderr).unwrap()
    };
    let (error, warning) =
        (message("schedule-consumed-handle.mlir"), message("schedule-matches-nothing.mlir"));
    assert_eq!(
        (&error["type"], &error["kind"], &error["diagnostics"][0]["location"]["line"]),
        (&"error".into(), &"definite-failure".into(), &5.into())
    );
    assert_has(error["step"]["path"].as_str().unwrap(), &["transform "]);
    assert_eq!((&warning["type"], &warning["severity"]), (&"diagnostic".into(), &"warning".into()));
}

#[test]
fn the_doctor_has_a_fix_for_what_is_missing() {
    let sandbox = Sandbox::new();
    assert_has(
        sandbox.beaver(&["doctor"]).ok(),
        &["LLVM: 22.", "host: ", "cache: ", "libmlir_runner_utils.so", "libomp.so"],
    );
    let unwell = Ran::of(
        sandbox
            .beaver_command(&["doctor", "--cache-dir", &input("add.mlir")])
            .env("BEAVER_RUNNER_DIR", "nowhere")
            .env("CC", "no-such-cc"),
    );
    assert_has(
        &unwell.stdout,
        &[
            "problem  cache",
            "fix: set `BEAVER_CACHE_DIR`",
            "problem  linker",
            "fix: install `libmlir-22-dev`",
        ],
    );
    unwell.fails(&["6 of 10 checks"]);
    assert_has(sandbox.beaver(&["completions", "zsh"]).ok(), &["--pass-pipeline"]);
}
