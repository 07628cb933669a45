//! After an edit, the functions that are known from the last compile are not parsed again. That changes no result.

use crate::support::*;
use crate::workload::kernels;
use beaver_runtime::{Artifact, Plan, Runtime, Source, stock};

/// Enough functions for a record to be kept, of which each but the first calls the one before.
fn chain() -> String {
    let function = |number: usize| {
        match number {
        0 => "func.func @f0(%x: i32) -> i32 {\n  %k = arith.constant #factor\n  %y = arith.muli %x, %k : i32\n  return %y : i32\n}\n".to_owned(),
        _ => format!(
            "func.func @f{number}(%x: i32) -> i32 {{\n  %k = arith.constant 1{number:02}0 : i32\n  %y = func.call @f{}(%k) : (i32) -> i32\n  return %y : i32\n}}\n",
            number - 1
        ),
    }
    };
    format!("#factor = 3 : i32\n{}", String::from_iter((0..40).map(function)))
}

/// The names of the spans in which some of the source was parsed.
pub(crate) fn parses(artifact: &Artifact) -> Vec<&str> {
    let names = artifact.timings().iter().map(|timing| timing.name.as_str());
    names.filter(|name| name.starts_with("parse")).collect()
}

/// Compiles `source` with the sandbox's cache and without any, checks that both agree, and returns what the first parsed.
fn compile(sandbox: &Sandbox, plan: &Plan, source: &str) -> Result<String, String> {
    let fresh = Runtime::builder().no_cache().build().unwrap();
    let [cached, expected] = [sandbox.runtime(), fresh].map(|runtime| {
        let artifact = runtime.compile(plan, Source::from(source).with_name("in.mlir"));
        artifact.map_err(|error| error.to_string())
    });
    // The bytecode has the locations too.
    let contents = |outcome: &Result<Artifact, String>| {
        outcome
            .clone()
            .map(|artifact| (artifact.bytecode().to_vec(), artifact.diagnostics().to_vec()))
    };
    assert!(contents(&cached) == contents(&expected), "{cached:?}\n{expected:?}\n{source}");
    cached.map(|artifact| parses(&artifact).join(", "))
}

fn after(first: &str, second: &str) -> Result<String, String> {
    assert_ne!(first, second);
    let sandbox = Sandbox::new();
    assert_eq!(compile(&sandbox, &stock::to_llvm(), first).unwrap(), "parse the source");
    compile(&sandbox, &stock::to_llvm(), second)
}

#[test]
fn only_what_an_edit_can_have_changed_is_parsed() {
    let cases = [
        ("1070 :", "1071 :", "parse 1 of 40 functions"),
        ("func.func @f7(", "// A remark.\n\nfunc.func @f7(", "parse 0 of 40 functions"),
        ("func.func @f7(", "  func.func @f7(", "parse 1 of 40 functions"),
        ("func.func @f7(", "func.func private @f7(", "parse 2 of 40 functions"),
        (
            "func.func @f7(",
            "func.func @new() {\nreturn\n}\nfunc.func @f7(",
            "parse 1 of 41 functions",
        ),
        ("= 3 : i32", "= 4 : i32", "parse the source"),
        ("func.func @f7(", "memref.global @g : memref<i8>\nfunc.func @f7(", "parse the source"),
    ];
    for (old, new, parsed) in cases {
        assert_eq!(after(&chain(), &chain().replace(old, new)).unwrap(), parsed, "{new}");
    }
}

#[test]
fn a_mistake_is_reported_also_where_a_known_function_has_it() {
    let narrow = "@f7(%x: i8) -> i32 {";
    let late_alias = chain().replace("#factor = 3 : i32\n", "") + "#factor = 3 : i32\n";
    let cases = [
        (chain().replace("@f7(%x: i32) -> i32 {", narrow), "operand type mismatch"),
        (
            chain().replace("func.func @f7(", "func.func @gone("),
            "does not reference a valid function",
        ),
        (chain().replace("func.func @f39(", "func.func @f38("), "redefinition of symbol"),
        (chain().replace("1070 : i32", "1070 : i33"), "in.mlir:39"),
        (chain().replace("1070 : i32", "1070 : i32 }"), "in.mlir:40"),
        (late_alias, "undefined symbol alias"),
    ];
    for (source, cause) in cases {
        assert_has(after(&chain(), &source).unwrap_err(), &[cause]);
    }
}

#[test]
fn each_way_to_write_a_function_is_followed_or_left_to_the_parser() {
    let extra = |text: &str| format!("{}{text}\n", chain());
    let wrapped = chain()
        .replace("func.func @f0", "module attributes {a.b = \"{\"} {\nfunc.func @f0")
        + "}\n";
    let cases = [
        (wrapped, "parse 1 of 40 functions"),
        (extra("// func.func @hidden() {"), "parse 1 of 40 functions"),
        (extra("func.func @line() { return }"), "parse 2 of 41 functions"),
        (extra("func.func private @declared() attributes {a.b}"), "parse 1 of 40 functions"),
        (extra("func.func @\"a b\"() {\nreturn\n}"), "parse 1 of 40 functions"),
        (
            extra(
                "func.func @g(%t: tensor<2xf32> {a.b = \"}\"}) -> tensor<2xf32> attributes {a.c} {\nreturn %t : tensor<2xf32> // }\n}",
            ),
            "parse 1 of 41 functions",
        ),
        // These locations stay where they are when the function moves.
        (extra("func.func @g() {\nreturn loc(\"in.mlir\":203:1)\n}"), "parse 2 of 41 functions"),
        (extra("func.func @g() {\nreturn\n} loc(\"in.mlir\":202:1)"), "parse 2 of 41 functions"),
        (extra("module @inner {\nfunc.func @g() {\nreturn\n}\n}"), "parse the source"),
    ];
    for (source, parsed) in cases {
        assert_eq!(
            after(&source, &source.replace("1070 : i32", "1071 : i32\n")).unwrap(),
            parsed,
            "{source}"
        );
    }
}

/// Removes the entries that have these bytes.
fn evict(sandbox: &Sandbox, mark: &[u8]) {
    let has_mark = |path: &_| memchr::memmem::find(&std::fs::read(path).unwrap(), mark).is_some();
    let entries = Vec::from_iter(sandbox.entries().into_iter().filter(has_mark));
    assert!(!entries.is_empty());
    for path in entries {
        std::fs::remove_file(path).unwrap();
    }
}

#[test]
fn the_whole_source_is_parsed_after_all_if_its_bodies_are_needed() {
    const BOTH: &str = "parse 1 of 40 functions, parse the source";
    let task =
        "1070 : i32\n%token = async.execute {\nasync.yield\n}\nasync.await %token : !async.token";
    assert_eq!(after(&chain(), &chain().replace("1070 : i32", task)).unwrap(), BOTH);

    let sandbox = Sandbox::new();
    let edited = |value: &str| {
        compile(&sandbox, &stock::to_llvm(), &chain().replace("1070 :", value)).unwrap()
    };
    edited("1070 :");
    evict(&sandbox, b"ML\xefR");
    assert_eq!(edited("1071 :"), BOTH);
    assert_eq!(edited("1072 :"), "parse 1 of 40 functions");
}

#[test]
fn a_step_before_the_pieces_sees_every_body() {
    for (steps, parsed) in [
        ("inline,separately(cse)", "parse the source"),
        ("separately(cse),inline", "parse 1 of 40 functions"),
    ] {
        let (sandbox, plan) = (Sandbox::new(), Plan::new().add_pipeline(steps).unwrap());
        compile(&sandbox, &plan, &chain()).unwrap();
        assert_eq!(compile(&sandbox, &plan, &chain().replace("1070 :", "1071 :")).unwrap(), parsed);
    }
}

/// With two threads, the program has LLVM ready in a process of its own, and expects the last compile's machine code.
#[test]
fn the_program_gives_the_same_code_whatever_it_has_got_ready() {
    let sandbox = Sandbox::new();
    let compiled = |edited| {
        sandbox.write("in.mlir", kernels(40, edited));
        sandbox.beaver_line("build in.mlir -O1 --threads 2 -o early.o --report report.json").ok();
        sandbox.beaver_line("build in.mlir -O1 --threads 1 -o plain.o --no-cache").ok();
        let [early, plain] =
            ["early.o", "plain.o"].map(|name| std::fs::read(sandbox.path(name)).unwrap());
        assert!(early == plain);
        let report = sandbox.json("report.json");
        ["pieces_compiled", "functions_compiled"].map(|count| report[count].as_u64().unwrap())
    };
    assert_eq!(compiled(None), [41, 41]);
    assert_eq!(compiled(Some(3)), [1, 1]);
    assert_eq!(compiled(Some(3)), [0, 0]);
    evict(&sandbox, b"\x7fELF");
    assert_eq!(compiled(Some(4)), [1, 41]);
}
