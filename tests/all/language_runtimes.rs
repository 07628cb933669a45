//! What a language links with its code: bitcode, objects and libraries; and its own LLVM passes and line tables.

use crate::support::*;
use beaver_runtime::jit::JitOptions;
use beaver_runtime::{Plan, Target, defcompiler, stock};

/// `tick` is small, and `tock` is never inlined. Both count in one variable, which a constructor sets.
fn counter(step: i32) -> String {
    format!(
        "@count = internal global i32 0
@llvm.global_ctors = appending global [1 x {{i32, ptr, ptr}}] [{{i32, ptr, ptr}} {{i32 65535, ptr @start, ptr null}}]
define internal void @start() {{\nstore volatile i32 100, ptr @count\nret void\n}}
define i32 @tick() {{\n%old = load i32, ptr @count\n%new = add i32 %old, {step}\nstore i32 %new, ptr @count\nret i32 %new\n}}
define i32 @tock() noinline {{\n%new = call i32 @tick()\nret i32 %new\n}}"
    )
}

const TICKS: &str = "func.func private @tick() -> i32
func.func private @tock() -> i32
func.func @first() -> i32 attributes {no_inline} {\n%a = func.call @tick() : () -> i32\nreturn %a : i32\n}
func.func @apart(%x: i32) -> i32 {\nreturn %x : i32\n}
func.func @main() -> i32 {
  %a = func.call @first() : () -> i32
  %b = func.call @tock() : () -> i32
  %c = func.call @tick() : () -> i32
  return %c : i32
}";

fn with_counter() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", TICKS);
    sandbox.write("counter.ll", counter(1));
    sandbox
}

#[test]
fn bitcode_is_inlined_into_each_function_and_keeps_one_state() {
    let sandbox = with_counter();
    sandbox.run(&[&mlir_tool("llvm-as"), "counter.ll"]).ok();
    for flags in ["-O0", "-O2", "-O2 --whole-module"] {
        assert_eq!(
            sandbox.beaver_line(&format!("run in.mlir --link counter.bc {flags}")).ok(),
            "103\n"
        );
        assert_eq!(sandbox.shell(&format!("$beaver build in.mlir --link counter.bc {flags} --emit exe -o program; ./program; echo $?")), "103\n");
    }
    let relocations = sandbox.shell("$beaver build in.mlir --link counter.bc -o out.o --report report.json && readelf -rW out.o");
    assert!(relocations.contains(" tock") && !relocations.contains(" tick"), "{relocations}");
    assert!(sandbox.json("report.json")["whole_module"].is_null());
}

#[test]
fn a_changed_runtime_or_pipeline_recompiles_what_it_affects() {
    let sandbox = with_counter();
    let run = |flags: &str| {
        let printed = sandbox
            .beaver_line(&format!("run in.mlir --link counter.ll --report report.json{flags}"))
            .ok();
        (printed, sandbox.json("report.json")["functions_compiled"].as_u64().unwrap())
    };
    assert_eq!([run(""), run("")], [("103\n".to_owned(), 3), ("103\n".to_owned(), 0)]);
    sandbox.write("counter.ll", counter(2).replace('\n', "\r\n"));
    assert_eq!(run(""), ("106\n".to_owned(), 2));
    assert_eq!(run(" --llvm-passes function(dce)"), ("106\n".to_owned(), 3));
    assert_has(
        sandbox
            .beaver_line(
                "build in.mlir --link counter.ll --llvm-passes function(dce) --emit llvm-ir -o -",
            )
            .ok(),
        &["call i32 @tick"],
    );
    sandbox
        .beaver_line("run in.mlir --llvm-passes function(dec)")
        .fails(&["cannot run the passes", "dec"]);
}

#[test]
fn a_file_that_cannot_be_linked_is_named() {
    let sandbox = with_counter();
    sandbox.shell("echo 'int x;' | cc -shared -x c - -o library.so");
    sandbox.beaver_line("run in.mlir --link library.so").fails(&["`library.so`", "already linked"]);
    sandbox.beaver_line("run in.mlir --link absent.bc").fails(&["absent.bc"]);
    for (name, contents, reason) in [
        ("empty.a", &b""[..], "no kind of file"),
        ("cut.bc", b"BC\xc0\xde\x35\x14", "cannot link `cut.bc`"),
        ("typo.ll", b"define i32 @tick() {\nreturn\n}", "2:1"),
        ("far.ll", b"target triple = \"s390x-unknown-linux-gnu\"", "it is for `s390x"),
        ("type.ll", b"define i64 @tick() noinline {\nret i64 1\n}", "declares `tick` as `i32 ()`"),
        ("twice.ll", b"define i32 @apart(i32 %x) {\nret i32 1\n}", "apart"),
    ] {
        sandbox.write(name, contents);
        sandbox.beaver(&["build", "in.mlir", "--link", name, "-o", "out.o"]).fails(&[reason]);
    }
}

const IN_C: &str = "static __thread int count; int apart(int); int scale(void);
__attribute__((constructor)) static void start(void) { count = 100; }
int tick(void) { return count += apart(STEP); }
int tock(void) { return count += scale(); }";

#[test]
fn objects_and_libraries_are_linked_into_every_output_and_the_jit() {
    let sandbox = with_counter();
    sandbox.write("counter.c", IN_C);
    sandbox.write("scale.c", "int scale(void) { return 10; }");
    for step in [1, 2] {
        sandbox.shell(&format!("cc -c -fPIC -O2 -DSTEP={step} counter.c scale.c && ar rcs libboth.a counter.o scale.o && ar rcs libscale.a scale.o"));
        let expected = format!("{}\n", 110 + 2 * step);
        for files in [
            "--link libboth.a",
            "--link counter.o --link scale.o",
            "--link counter.o --link-arg -L. --link-arg -lscale",
        ] {
            assert_eq!(sandbox.beaver_line(&format!("run in.mlir {files}")).ok(), expected);
            assert_eq!(
                sandbox.shell(&format!(
                    "$beaver build in.mlir {files} --emit exe -o program; ./program; echo $?"
                )),
                expected
            );
        }
        assert_eq!(sandbox.shell("$beaver build in.mlir --link libboth.a --emit static -o all.a && cc all.a -o program; ./program; echo $?"), expected);
    }
    sandbox.beaver_line("run in.mlir --link counter.o").fails(&["scale"]);
    sandbox.beaver_line("run in.mlir --link scale.o").fails(&["`tick`", "`tock`"]);

    extern "C" fn scale() -> i32 {
        1000
    }
    let runtime = runtime();
    let artifact = runtime
        .compile(&stock::to_llvm(), TICKS)
        .unwrap()
        .with_linked("counter.o", std::fs::read(sandbox.path("counter.o")).unwrap());
    let jit = runtime
        .jit_with(&artifact, &JitOptions::new().function("scale", scale as extern "C" fn() -> i32))
        .unwrap();
    // SAFETY: it only counts.
    assert_eq!(unsafe { jit.function::<fn() -> i32>("main").unwrap().call(()) }, 1104);
}

defcompiler! {
    fn linking() {
        target { link: ["runtime.bc"], link_args: ["-lz"], llvm_passes: "default<O1>" };
    }
}

#[test]
fn a_plan_says_what_it_links() {
    let target =
        Target::new().with_link("runtime.bc").with_link_arg("-lz").with_llvm_passes("default<O1>");
    for other in
        [Plan::new().set_target(target).unwrap(), Plan::from_json(linking().to_json()).unwrap()]
    {
        assert_eq!(other.identity(), linking::IDENTITY);
    }
    assert_has(linking().to_json(), &["\"format\": 2"]);
}

#[test]
fn bitcode_and_line_tables_are_what_llvms_tools_read() {
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", crate::workload::kernels(2, None));
    let [disassemble, dump] = ["llvm-dis", "llvm-dwarfdump"].map(mlir_tool);
    assert_has(
        sandbox.shell(&format!("$beaver build in.mlir --emit llvm-bc -o - | {disassemble}")),
        &["define", "@layer1("],
    );
    let lines = sandbox.shell(&format!("$beaver build in.mlir -g -O1 -o out.o && {dump} --verify --quiet out.o && {dump} --debug-line out.o"));
    assert!(
        lines.contains("\"in.mlir\"")
            && lines.lines().any(|row| row.split_whitespace().nth(1) == Some("11")),
        "{lines}"
    );
}

#[test]
fn line_tables_allow_calls_that_have_no_location() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "in.mlir",
        TICKS.replace("@first() : () -> i32", "@first() : () -> i32 loc(unknown)"),
    );
    sandbox.write("large.mlir", MATMUL.replace("16", "200"));
    for job in ["in.mlir", "large.mlir --plan parallel_cpu"] {
        sandbox.shell(&format!(
            "$beaver build {job} -g -o out.o && {} --verify out.o",
            mlir_tool("llvm-dwarfdump")
        ));
        // An object with no debug information at all would verify too.
        let lines = sandbox.run(&[&mlir_tool("llvm-dwarfdump"), "--debug-line", "out.o"]).ok();
        assert_has(lines, &[job.split(' ').next().unwrap(), "is_stmt"]);
    }
}
