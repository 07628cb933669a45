//! What must miss, and what must hit.

use crate::support::*;
use beaver_runtime::cache::{CacheStatus, MissReason, Tier};
use beaver_runtime::{
    ContextOptions, ErrorKind, PassContext, PassResult, Plan, Runtime, Schedule, Source, Target,
    callback, pass, stock, version, versioned,
};
use std::path::PathBuf;
use std::sync::atomic::{AtomicI64, Ordering};

fn changed(inputs: &[&str]) -> CacheStatus {
    CacheStatus::Miss(MissReason::Changed(inputs.iter().map(ToString::to_string).collect()))
}

#[test]
fn a_hit_runs_nothing_and_replays_the_warnings() {
    let sandbox = Sandbox::new();
    let plan = counting("hit").include(&stock::to_llvm()).unwrap();
    let runtime = sandbox.runtime();
    let [first, second, third] = [&runtime, &runtime, &sandbox.runtime()].map(|runtime| {
        let artifact = runtime.compile(&plan, ADD).unwrap();
        let report = runtime.jit(&artifact).unwrap().report().clone();
        (artifact, report.compiled, report.reused)
    });
    assert_eq!(runs("hit"), 1);
    assert_eq!(
        (first.0.cache_status(), &first.1[..], first.2),
        (&CacheStatus::Miss(MissReason::FirstCompile), &["add".to_owned()][..], 0)
    );
    for ((artifact, compiled, reused), tier) in [(second, Tier::Memory), (third, Tier::Disk)] {
        assert_eq!(
            (artifact.cache_status(), compiled.len(), reused),
            (&CacheStatus::Hit(tier), 0, 1)
        );
        assert_eq!(
            (artifact.bytecode(), artifact.diagnostics()),
            (first.0.bytecode(), first.0.diagnostics())
        );
        assert_eq!(artifact.diagnostics()[0].message, "counted");
    }
}

#[test]
fn each_part_of_the_plan_is_in_the_key_except_telemetry() {
    let runtime = runtime();
    let base = plan("cse");
    let status = |plan: &Plan| runtime.compile(plan, MATMUL).unwrap().cache_status().clone();
    status(&base);
    let different = [
        plan("canonicalize"),
        plan("canonicalize{top-down=false}"),
        base.add_pass(Schedule::file(input("schedule-tile.mlir")).unwrap()).unwrap(),
        base.set_schema_version("v2").unwrap(),
        base.set_bytecode_version(5).unwrap(),
        base.set_context_options(ContextOptions::new().with_allow_unregistered(true)).unwrap(),
    ];
    for plan in &different {
        assert_eq!(status(plan), changed(&["the plan"]), "{plan}");
    }
    assert!(status(&base.set_telemetry_metadata([("team", "a")]).unwrap()).is_hit());
    assert!(status(&plan("  cse ,")).is_hit());
}

#[test]
fn the_source_and_its_name_are_in_the_key() {
    let runtime = runtime();
    let status = |text: &str, name: &str| {
        runtime
            .compile(&Plan::new(), Source::from(text).with_name(name))
            .unwrap()
            .cache_status()
            .clone()
    };
    status(ADD, "a.mlir");
    assert_eq!(status(LOOP, "a.mlir"), changed(&["the source"]));
    assert_eq!(status(ADD, "b.mlir"), CacheStatus::Miss(MissReason::FirstCompile));
    assert!(status(&ADD.replace('\n', "\r\n"), "a.mlir").is_hit());
}

#[test]
fn the_target_is_in_the_ir_key_only_if_a_step_can_read_it() {
    let runtime = runtime();
    let compile = |plan: &Plan, target: Target| {
        let artifact = runtime.compile(&plan.set_target(target).unwrap(), ADD).unwrap();
        (
            artifact.cache_status().is_hit(),
            runtime.jit(&artifact).unwrap().report().compiled.is_empty(),
        )
    };
    let upstream = stock::to_llvm();
    let feature = if cfg!(target_arch = "x86_64") { "-sse4.2" } else { "-lse" };
    assert_eq!(compile(&upstream, Target::new()), (false, false));
    assert_eq!(compile(&upstream, Target::new().with_opt_level(1)), (true, false));
    assert_eq!(compile(&upstream, Target::new().with_features(feature)), (true, false));
    assert_eq!(compile(&upstream, Target::new().with_cpu("native")), (true, true));
    let with_callback = counting("target").include(&upstream).unwrap();
    assert_eq!(compile(&with_callback, Target::new()), (false, true));
    assert_eq!(compile(&with_callback, Target::new().with_features(feature)), (false, true));
    assert_eq!(compile(&with_callback, Target::new().with_opt_level(1)), (true, true));
}

#[pass]
#[version(1)]
fn read_label(cx: &mut PassContext, path: PathBuf) -> PassResult {
    Ok(cx.builder().set_attribute(cx.op(), "test.label", &std::fs::read_to_string(path)?)?)
}

#[test]
fn files_that_options_name_are_in_the_key() {
    let sandbox = Sandbox::new();
    let runtime = runtime();
    let tile = std::fs::read_to_string(input("schedule-tile.mlir")).unwrap();
    std::fs::create_dir(sandbox.path("library")).unwrap();
    let file = sandbox.path("library/tile.mlir").display().to_string();
    let preload = |path: &str| {
        plan(format!(
            "transform-preload-library{{transform-library-paths={path}}}, transform-interpreter"
        ))
    };
    for plan in [
        preload(&file),
        preload(&sandbox.path("library").display().to_string()),
        plan(read_label.option("path", file.as_str())),
    ] {
        sandbox.write(&file, &tile);
        let before = runtime.compile(&plan, MATMUL).unwrap();
        assert!(runtime.compile(&plan, MATMUL).unwrap().cache_status().is_hit());
        sandbox.write(&file, tile.replace("[4]", "[8]"));
        let after = runtime.compile(&plan, MATMUL).unwrap();
        assert_eq!(*after.cache_status(), changed(&[&format!("the file `{file}`")]));
        assert_ne!(before.text().unwrap(), after.text().unwrap());
    }
}

#[test]
fn an_edited_callback_misses_under_an_unchanged_version() {
    let runtime = runtime();
    let first = plan(versioned(
        callback("edited", "any", |cx| Ok(cx.builder().set_attribute(cx.op(), "test.value", 1)?)),
        1,
    ));
    let second = plan(versioned(
        callback("edited", "any", |cx| Ok(cx.builder().set_attribute(cx.op(), "test.value", 2)?)),
        1,
    ));
    assert_eq!(first, second);
    runtime.compile(&first, ADD).unwrap();
    assert_eq!(
        *runtime.compile(&second, ADD).unwrap().cache_status(),
        changed(&["the code of `edited`"])
    );
}

/// A copy of the program in which `from` is `to`, as if it had been built from other sources.
fn rebuilt(sandbox: &Sandbox, name: &str, from: &[u8], to: &[u8]) -> PathBuf {
    let mut program = std::fs::read(env!("CARGO_BIN_EXE_beaver-under-test")).unwrap();
    let places: Vec<_> = memchr::memmem::find_iter(&program, from).collect();
    assert!(!places.is_empty());
    for &place in &places {
        program[place..place + to.len()].copy_from_slice(to);
    }
    // A child of another test's thread could inherit our handle, and keep the copy from running.
    sandbox.write("bytes", program);
    sandbox.run(&["install", "bytes", name]).ok();
    sandbox.path(name)
}

#[test]
fn another_build_of_the_program_or_of_llvm_misses() {
    let sandbox = Sandbox::new();
    let original = PathBuf::from(env!("CARGO_BIN_EXE_beaver-under-test"));
    let explain = |program: &PathBuf, pipeline: &str, flags: &[&str]| {
        let arguments = [
            "run",
            &input("loop.mlir"),
            "--explain",
            "--pass-pipeline",
            &format!("{pipeline} convert-scf-to-cf, convert-to-llvm"),
        ];
        Ran::of(sandbox.command(program).args(arguments).args(flags)).stderr
    };
    let notes = sandbox.run(&[&mlir_tool("llvm-readelf"), "-n", original.to_str().unwrap()]).ok();
    let hex = notes.split("Build ID: ").nth(1).unwrap().lines().next().unwrap().trim();
    let build_id: Vec<_> = (0..hex.len() / 2)
        .map(|index| u8::from_str_radix(&hex[2 * index..][..2], 16).unwrap())
        .collect();
    let edited = rebuilt(&sandbox, "edited", &build_id, b"edit");
    explain(&original, "test-nothing,", &[]);
    snapshot!(explain(&edited, "test-nothing,", &[]));
    explain(&original, "test-nothing,", &["--trust-versions"]);
    snapshot!(explain(&edited, "test-nothing,", &["--trust-versions"]));
    explain(&original, "", &[]);
    snapshot!(explain(&edited, "", &[]));

    let doctor = sandbox.beaver(&["doctor"]).stdout;
    let cases =
        [("LLVM: ", "the build of LLVM changed"), ("beaver: ", "the version of Beaver changed")];
    for (label, explanation) in cases {
        let build = doctor.split(label).nth(1).unwrap().split([',', '\n']).next().unwrap();
        explain(&original, "", &[]);
        assert_has(
            explain(&rebuilt(&sandbox, "other", build.as_bytes(), b"9"), "", &[]),
            &[explanation, "0 functions reused, 1 compiled"],
        );
    }
    explain(&original, "test-nothing,", &["--trust-versions"]);
    let retyped = rebuilt(&sandbox, "retyped", fingerprint(&sandbox).as_bytes(), b"~");
    snapshot!(explain(&retyped, "test-nothing,", &["--trust-versions"]));
}

/// `test-nothing` reports its own fingerprint.
fn fingerprint(sandbox: &Sandbox) -> String {
    let remarks = sandbox
        .beaver(&[
            "opt",
            &input("add.mlir"),
            "--pass-pipeline",
            "test-nothing",
            "--message-format",
            "json",
        ])
        .stderr;
    serde_json::from_str::<serde_json::Value>(&remarks).unwrap()["message"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn what_was_compiled_earlier_changes_no_result() {
    let sources = [
        std::fs::read_to_string(input("resource.mlir")).unwrap(),
        std::fs::read_to_string(input("resource.mlir")).unwrap().replace("02000", "03000"),
        "llvm.func @f(!llvm.struct<\"S\", (i32)>)".to_owned(),
        "llvm.func @f(!llvm.struct<\"S\", (f32)>)".to_owned(),
    ];
    let used = runtime();
    let preload = format!(
        "transform-preload-library{{transform-library-paths={}}}, transform-interpreter",
        input("schedule-tile.mlir")
    );
    used.compile(&plan(preload), MATMUL).unwrap();
    assert!(used.compile(&plan("transform-interpreter"), MATMUL).is_err());
    for source in &sources {
        assert_eq!(
            used.compile(&plan("cse"), source).unwrap().bytecode(),
            runtime().compile(&plan("cse"), source).unwrap().bytecode()
        );
    }
}

#[test]
fn a_hit_points_at_the_plan_in_hand() {
    let sandbox = Sandbox::new();
    let runtime = runtime();
    for (name, is_hit) in [("one.mlir", false), ("two.mlir", true)] {
        let schedule = Schedule::file(
            sandbox.write(name, std::fs::read(input("schedule-matches-nothing.mlir")).unwrap()),
        )
        .unwrap();
        let artifact = runtime.compile(&plan(schedule), MATMUL).unwrap();
        assert_eq!(artifact.cache_status().is_hit(), is_hit);
        assert_has(&artifact.diagnostics()[0], &[&format!("{name}:2:3"), &format!("{name}`")]);
    }
}

#[test]
fn a_pass_that_prints_is_never_cached() {
    let sandbox = Sandbox::new();
    for _ in 0..2 {
        assert_has(
            sandbox
                .beaver(&["opt", &input("add.mlir"), "--pass-pipeline", "print-ir", "--explain"])
                .stderr,
            &["IR Dump", "not cached, because `print-ir`"],
        );
    }
}

#[test]
fn verify_mode_catches_a_callback_that_reads_what_no_key_covers() {
    static CLOCK: AtomicI64 = AtomicI64::new(0);
    let runtime = Runtime::builder().no_disk_cache().verify_hits(true).build().unwrap();
    let honest = counting("verify").include(&stock::to_llvm()).unwrap();
    for _ in 0..2 {
        assert_eq!(
            runtime.jit(&runtime.compile(&honest, ADD).unwrap()).unwrap().report().compiled,
            ["add"]
        );
    }
    assert_eq!(runs("verify"), 2);
    let timed = plan(versioned(
        callback("timed", "any", |cx| {
            Ok(cx.builder().set_attribute(
                cx.op(),
                "test.time",
                CLOCK.fetch_add(1, Ordering::Relaxed),
            )?)
        }),
        1,
    ));
    runtime.compile(&timed, ADD).unwrap();
    assert_error(runtime.compile(&timed, ADD), ErrorKind::Cache, &["differs from a fresh compile"]);
    assert_eq!(
        *runtime.compile(&timed, ADD).unwrap().cache_status(),
        CacheStatus::Miss(MissReason::Evicted)
    );
}

#[test]
fn an_entry_can_be_invalidated_by_its_key() {
    let sandbox = Sandbox::new();
    let runtime = sandbox.runtime();
    let key = runtime.compile(&counting("invalidate"), ADD).unwrap().key();
    assert!(runtime.cache().invalidate(key.to_string().parse().unwrap()).unwrap());
    assert!(!runtime.cache().invalidate(key).unwrap());
    runtime.compile(&counting("invalidate"), ADD).unwrap();
    assert_eq!(runs("invalidate"), 2);
}
