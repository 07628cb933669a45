//! Spans, timings, dumps, actions, reproducers and isolation.

use crate::support::*;
use beaver_runtime::actions::{Action, Actions};
use beaver_runtime::{
    CompileOptions, ErrorKind, Phase, Plan, PrintAfter, Runtime, Schedule, Source, callback, stock,
    versioned,
};
use std::fmt::Write;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tracing::span::{Attributes, Id, Record};

/// Keeps each span and event as one line.
struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    fn add(&self, mut line: String, record: impl FnOnce(&mut dyn tracing::field::Visit)) {
        record(&mut |field: &tracing::field::Field, value: &dyn std::fmt::Debug| {
            write!(line, " {field}={value:?}").unwrap()
        });
        if line.contains("traced") {
            self.0.lock().unwrap().push(line);
        }
    }
}

impl tracing::Subscriber for Log {
    fn enabled(&self, metadata: &tracing::Metadata<'_>) -> bool {
        metadata.target() == "beaver"
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        self.add(format!("span {}", span.metadata().name()), |visitor| span.record(visitor));
        Id::from_u64(1)
    }

    fn event(&self, event: &tracing::Event<'_>) {
        self.add("event".to_owned(), |visitor| event.record(visitor));
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}

#[test]
fn every_phase_has_a_span_with_the_identity_and_the_metadata() {
    let lines = Arc::<Mutex<Vec<String>>>::default();
    tracing::subscriber::set_global_default(Log(lines.clone())).unwrap();
    let plan = stock::to_llvm().set_telemetry_metadata([("team", "traced")]).unwrap();
    for is_isolated in [false, true] {
        let sandbox = Sandbox::new();
        let runtime = Runtime::builder().no_disk_cache().isolated(is_isolated).build().unwrap();
        let [first, second] = [(); 2].map(|()| runtime.compile(&plan, ADD).unwrap());
        runtime
            .jit(&second)
            .and_then(|_| runtime.emit_object(&second, sandbox.path("add.o")))
            .unwrap();
        runtime.compile(&plan, "nonsense").unwrap_err();
        let lines = std::mem::take(&mut *lines.lock().unwrap());
        assert!(lines.iter().all(|line| line.contains(&plan.identity().to_string())));
        let spans = [
            "span lookup",
            "span parse",
            "span step",
            "to_llvm > stock::to_llvm > convert-to-llvm",
            "span serialise",
            "span codegen",
            "span load",
            "span emit",
        ];
        assert_has(
            lines.join("\n"),
            &[&spans[..], &["message=cache miss", "message=cache hit", "message=compile failed"]]
                .concat(),
        );
        let steps = |artifact: &beaver_runtime::Artifact| {
            artifact.timings().iter().filter(|timing| timing.phase == Phase::Step).count()
        };
        assert_eq!((steps(&first) > 1, steps(&second)), (true, 0));
    }
}

#[test]
fn the_program_prints_timings_dumps_and_a_timeline() {
    let sandbox = Sandbox::new();
    let opt = |flags: &[&str]| {
        sandbox.beaver(
            &[
                &[
                    "opt",
                    &input("add.mlir"),
                    "--pass-pipeline",
                    "cse, func.func(canonicalize), symbol-dce",
                ],
                flags,
            ]
            .concat(),
        )
    };
    assert_has(opt(&["--timing"]).stderr, &[" ms ", "%  func.func > canonicalize", "total"]);
    assert_eq!(opt(&["--print-ir-after", "all"]).stderr.matches("// After").count(), 3);
    let one = opt(&["--print-ir-after", "canonicalize"]).stderr;
    assert!(
        one.starts_with("// After func.func > canonicalize\nmodule")
            && one.matches("// After").count() == 1,
        "{one}"
    );
    let changed = opt(&["--print-ir-after", "changed"]).stderr;
    assert!(
        changed.matches("// Changed by").count() == 1
            && changed.contains("\n-    %c0_i32 = arith.constant"),
        "{changed}"
    );
    opt(&["--print-ir-after", "canonicalise"]).fails(&["did you mean `canonicalize`?"]);

    sandbox.beaver(&["run", &input("loop.mlir"), "--trace", "trace.json"]).ok();
    let events = sandbox.json("trace.json")["traceEvents"].as_array().unwrap().clone();
    assert!(
        events
            .iter()
            .all(|event| event["ph"] == "X" && event["ts"].is_u64() && event["dur"].is_u64())
    );
    assert!(
        ["main", "to_llvm > stock::to_llvm > convert-to-llvm", "load machine code"]
            .iter()
            .all(|name| events.iter().any(|event| event["name"] == *name))
    );
}

#[test]
fn progress_shows_only_on_a_terminal() {
    let sandbox = Sandbox::new();
    let line = format!(
        "'{}' run '{}' --no-cache",
        env!("CARGO_BIN_EXE_beaver-under-test"),
        input("loop.mlir")
    );
    assert_has(
        Ran::of(sandbox.command("script").args(["-qec", &line, "/dev/null"]).env("TERM", "xterm"))
            .ok(),
        &["parse the source", "45"],
    );
    assert_eq!(sandbox.run(&["sh", "-c", &line]).stderr, "");
}

const TWO_FOLDS: &str = "func.func @f(%a: i32) -> (i32, i32) {
  %c1 = arith.constant 1 : i32
  %x = arith.addi %a, %c1 : i32
  %y = arith.addi %x, %c1 : i32
  %p = arith.muli %a, %a : i32
  %c3 = arith.constant 3 : i32
  %q = arith.muli %p, %c3 : i32
  %r = arith.muli %q, %c3 : i32
  return %y, %r : i32, i32
}";

#[test]
fn actions_are_observed_filtered_skipped_and_limited_without_the_cache() {
    for is_isolated in [false, true] {
        let runtime = Runtime::builder().no_disk_cache().isolated(is_isolated).build().unwrap();
        let plan = plan("cse, canonicalize");
        let run = |actions: Actions| {
            let (sender, receiver) = std::sync::mpsc::channel();
            let options = CompileOptions::new()
                .actions(actions.observe(move |action| sender.send(action.clone()).unwrap()));
            let text = runtime
                .compile_with(&plan, Source::from(TWO_FOLDS).with_name("in.mlir"), &options)
                .unwrap()
                .text()
                .unwrap();
            (
                receiver.try_iter().collect::<Vec<_>>(),
                [text.contains("constant 2"), text.contains("constant 9")],
            )
        };
        let (passes, folds) = run(Actions::new().tag(Action::PASS));
        assert!(
            passes.iter().map(|action| &action.step[..]).eq(["cse", "canonicalize"])
                && folds == [true; 2],
            "{passes:?}"
        );
        assert_eq!(run(Actions::new().tag(Action::PASS).limit(1)).1, [false; 2]);
        let (patterns, folds) =
            run(Actions::new().tag(Action::PATTERN).at("in.mlir", 4..=4).skip(|_| true));
        assert!(
            !patterns.is_empty()
                && patterns
                    .iter()
                    .all(|action| action.skipped && action.location.as_ref().unwrap().line == 4)
                && folds == [false, true]
        );
        assert_eq!(runtime.cache().stats().unwrap().memory_bytes, 0);
        runtime.compile(&plan, Source::from(TWO_FOLDS).with_name("in.mlir")).unwrap();
        assert_eq!(run(Actions::new().limit(0)).1, [false; 2]);
    }
}

#[test]
fn the_program_logs_filters_and_limits_actions() {
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", TWO_FOLDS);
    let flags = [
        "--log-actions",
        "--action-tag",
        "apply-pattern",
        "--action-location",
        "in.mlir:4",
        "--action-limit",
        "0",
    ];
    let ran = sandbox
        .beaver(&[&["opt", "in.mlir", "--pass-pipeline", "canonicalize"], &flags[..]].concat());
    assert_has(&ran.stderr, &["action 0: "]);
    assert!(
        ran.stderr.lines().all(|line| line.contains("in.mlir:4:") && line.ends_with("(skipped)")),
        "{ran:?}"
    );
    let text = ran.ok();
    assert!(!text.contains("constant 2") && text.contains("constant 9"), "{text}");
    assert_eq!(sandbox.entries().len(), 0);
}

#[test]
fn the_library_is_shown_the_ir_after_a_step() {
    let (sender, receiver) = std::sync::mpsc::channel();
    let options = CompileOptions::new().print_ir_after(PrintAfter::Changed, move |dump| {
        sender.send((dump.step.path.clone(), dump.diff())).unwrap()
    });
    runtime().compile_with(&plan("cse, canonicalize"), TWO_FOLDS, &options).unwrap();
    let dumps: Vec<_> = receiver.try_iter().collect();
    assert!(
        dumps.len() == 1 && dumps[0].0 == "canonicalize" && dumps[0].1.contains("+    %c9_i32"),
        "{dumps:?}"
    );
}

#[test]
fn bisect_finds_the_action_that_breaks_a_check() {
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", TWO_FOLDS);
    let bisect = |pipeline, check| {
        sandbox.beaver(&["bisect", "in.mlir", "--pass-pipeline", pipeline, "--check", check])
    };
    snapshot!(bisect("cse, canonicalize, convert-to-llvm", "! grep -q 'constant.9' \"$1\"").ok());
    snapshot!(bisect("cse, canonicalize, convert-to-llvm, cse", "! grep -q llvm.func").ok());
    bisect("cse", "true").fails(&["the check passes"]);
    bisect("cse", "false").fails(&["even with every action skipped"]);
    bisect("cse", "no-such-check").fails(&["cannot run `no-such-check`"]);
    assert_eq!(sandbox.entries().len(), 0);
}

#[test]
fn a_reproducer_repeats_the_failure_with_mlir_opt() {
    let sandbox = Sandbox::new();
    sandbox.write("copy.mlir", "func.func @f() {\n %m = memref.alloc() : memref<f32>\n memref.dealloc %m : memref<f32>\n %unused = arith.constant 1 : i32\n return\n}");
    let cases: [(&[&str], &str); 2] = [
        (
            &[
                "copy.mlir",
                "--pass-pipeline",
                "cse, func.func(ownership-based-buffer-deallocation)",
            ],
            "memory free side-effect",
        ),
        (
            &[&input("matmul.mlir"), "--schedule", &input("schedule-consumed-handle.mlir")],
            "invalidated",
        ),
    ];
    for (job, message) in cases {
        sandbox
            .beaver(&[&["opt", "--reproducer", "saved"], job].concat())
            .fails(&[message, "a reproducer is in `saved`"]);
        assert!(!sandbox.read("saved/input.mlir").contains("arith.constant"));
        sandbox.run(&["sh", "saved/run.sh"]).fails(&[message]);
    }
    let failing = plan(Schedule::file(input("schedule-tile.mlir")).unwrap())
        .add_pass(versioned(callback("refuse", "any", |_| Err("no".into())), 1))
        .unwrap();
    let reproducer = runtime()
        .reproduce(&failing, MATMUL, &runtime().compile(&failing, MATMUL).unwrap_err())
        .unwrap();
    assert!(reproducer.ir.contains("scf.for") && reproducer.command.is_none());
}

#[test]
fn a_crash_or_a_hang_names_its_step() {
    let sandbox = Sandbox::new();
    let opt = |flags: &[&str]| {
        sandbox.beaver(&[&["opt", &input("add.mlir"), "--pass-pipeline"], flags].concat())
    };
    opt(&["cse, test-crash"]).fails(&["`test-crash` crashed with an abort", "a reproducer is in"]);
    opt(&["cse, test-hang", "--timeout", "3"]).fails(&["time ran out after 3s, in `test-hang`"]);
    assert_eq!(opt(&["test-panic"]).stderr.matches("out of ideas").count(), 1);

    let runtime =
        Runtime::builder().no_disk_cache().timeout(Duration::from_secs(600)).build().unwrap();
    let crashing = plan("cse")
        .nested(
            "func.func",
            [versioned(callback("crash", "func.func", |_| std::process::abort()), 1)],
        )
        .unwrap();
    assert_eq!(
        assert_error(runtime.compile(&crashing, ADD), ErrorKind::Crash, &[file!()])
            .step()
            .unwrap()
            .path,
        "func.func > crash"
    );
    assert_has(runtime.compile(&Plan::new(), ADD).unwrap().text().unwrap(), &["@add"]);
}
