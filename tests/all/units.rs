//! Debug information and unusual linkage leave a module incremental, and cutting it never changes whether it works.

use crate::support::*;
use beaver_runtime::{CodeReport, ErrorKind, Plan, Runtime, stock};

#[track_caller]
fn emit(runtime: &Runtime, sandbox: &Sandbox, source: &str, name: &str) -> CodeReport {
    runtime
        .emit_object(&runtime.compile(&Plan::new(), source).unwrap(), sandbox.path(name))
        .unwrap()
}

#[track_caller]
fn run(source: &str) -> (i32, Option<String>) {
    let jit = jit(source);
    // SAFETY: these programs only compute.
    (
        unsafe { jit.function::<fn() -> i32>("main").unwrap().call(()) },
        jit.report().whole_module.clone(),
    )
}

fn returning(head: &str, attributes: &str, value: i32) -> String {
    format!(
        "llvm.func {head}() -> i32 {attributes} {{\n%v = llvm.mlir.constant({value} : i32) : i32\nllvm.return %v : i32\n}}\n"
    )
}

fn main_calling(callee: &str) -> String {
    format!(
        "llvm.func @main() -> i32 {{\n%v = llvm.call @{callee}() : () -> i32\nllvm.return %v : i32\n}}\n"
    )
}

/// Functions of one compile unit, each of which has its `lines` entry and calls the one before.
fn described(lines: &[u32]) -> String {
    let mut text = r#"#file = #llvm.di_file<"kernel.c" in "src">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #file, isOptimized = true, emissionKind = Full>
#int = #llvm.di_basic_type<tag = DW_TAG_base_type, name = "int", sizeInBits = 32, encoding = DW_ATE_signed>
#counter = #llvm.di_global_variable<scope = #unit, name = "counter", file = #file, line = 1, type = #int, isDefined = true>
llvm.mlir.global internal @counter(0 : i32) {dbg_exprs = [#llvm.di_global_variable_expression<var = #counter, expr = <>>]} : i32
"#.to_owned();
    for (number, line) in (1..).zip(lines) {
        let (name, rest) = if number == lines.len() {
            ("main".to_owned(), "")
        } else {
            (format!("f{number}"), if number > 1 { "attributes {no_inline}" } else { "" })
        };
        let call = if number > 1 {
            format!("llvm.call @f{}() : () -> i32", number - 1)
        } else {
            "llvm.mlir.constant(0 : i32) : i32".to_owned()
        };
        text += &format!(
            r#"#p{number} = #llvm.di_subprogram<id = distinct[{number}]<>, compileUnit = #unit, scope = #file, name = "{name}", file = #file,
  line = {number}, scopeLine = {number}, subprogramFlags = Definition, type = #llvm.di_subroutine_type<types = #int>>
llvm.func @{name}() -> i32 {rest} {{
  %v = {call} loc("kernel.c":{line}:3)
  %at = llvm.mlir.addressof @counter : !llvm.ptr loc("kernel.c":{line}:5)
  llvm.store volatile %v, %at : i32, !llvm.ptr loc("kernel.c":{line}:7)
  llvm.return %v : i32 loc("kernel.c":{line}:9)
}} loc(fused<#p{number}>["kernel.c":{number}:1])
"#
        );
    }
    text
}

#[test]
fn a_line_that_moves_in_debug_information_compiles_only_its_function() {
    let runtime = runtime();
    let sandbox = Sandbox::new();
    assert_eq!(emit(&runtime, &sandbox, &described(&[10, 20, 30, 40]), "out.o").compiled.len(), 4);
    let report = emit(
        &runtime,
        &sandbox,
        &format!("// A comment.\n{}", described(&[10, 20, 33, 40])),
        "out.o",
    );
    assert_eq!((report.compiled, report.whole_module), (vec!["f3".to_owned()], None));
    sandbox.run(&["cc", "out.o", "-o", "program"]).ok();
    for file in ["out.o", "program"] {
        assert_has(
            sandbox.run(&[&mlir_tool("llvm-dwarfdump"), "--verify", file]).ok(),
            &["No errors."],
        );
    }
    let commands =
        ["break kernel.c:33", "run", "break f2", "continue", "backtrace", "print counter"]
            .map(|command| ["-ex", command]);
    let session = sandbox
        .run(&[&["gdb", "-batch", "-nx", "./program"], commands.as_flattened()].concat())
        .ok();
    assert_has(
        session,
        &["f3 () at kernel.c:33", "f2 () at kernel.c:", "main () at kernel.c:40", "$1 = 0"],
    );
}

#[test]
fn weak_and_comdat_symbols_are_units_that_a_linker_may_replace() {
    let runtime = runtime();
    let sandbox = Sandbox::new();
    let source = |caller: &str, extra| {
        format!(
            "llvm.comdat @groups {{ llvm.comdat_selector @shared any }}
llvm.mlir.global linkonce_odr @count(0 : i32) comdat(@groups::@shared) : i32
llvm.mlir.global weak thread_local @local(1 : i32) : i32
llvm.func extern_weak @absent()
llvm.func @never_defined()
llvm.func linkonce_odr @unused() {{\nllvm.call @never_defined() : () -> ()\nllvm.return\n}}
{}llvm.func linkonce_odr @shared() -> i32 comdat(@groups::@shared) attributes {{no_inline}} {{
  %at = llvm.mlir.addressof @count : !llvm.ptr
  %one = llvm.mlir.constant(1 : i32) : i32
  %old = llvm.atomicrmw add %at, %one monotonic : !llvm.ptr, i32
  llvm.return %old : i32
}}
llvm.func @{caller}() -> i32 {{
  %a = llvm.call @shared() : () -> i32
  %b = llvm.call @setting() : () -> i32
  %absent = llvm.mlir.addressof @absent : !llvm.ptr
  %c = llvm.ptrtoint %absent : !llvm.ptr to i32
  %local = llvm.mlir.addressof @local : !llvm.ptr
  %d = llvm.load %local : !llvm.ptr -> i32
  %e = llvm.mlir.constant({extra} : i32) : i32
  %0 = llvm.add %a, %b : i32
  %1 = llvm.add %0, %c : i32
  %2 = llvm.add %1, %d : i32
  %3 = llvm.add %2, %e : i32
  llvm.return %3 : i32
}}",
            returning("weak @setting", "", 1000)
        )
    };
    assert_eq!(emit(&runtime, &sandbox, &source("first", 0), "first.o").whole_module, None);
    assert_eq!(emit(&runtime, &sandbox, &source("second", 2), "second.o").compiled, ["second"]);
    let groups = sandbox.run(&["readelf", "-gW", "first.o"]).ok();
    assert_eq!(
        (
            groups.matches("COMDAT group").count(),
            groups.contains(".bss.count"),
            groups.contains(".text.shared")
        ),
        (1, true, true),
        "{groups}"
    );
    sandbox.write("main.c", "#include <stdio.h>\nint first(void), second(void); int setting(void) { return 20; }\nint main(void) { int a = first(); printf(\"%d %d\", a, second()); }");
    sandbox.run(&["cc", "main.c", "first.o", "second.o", "-o", "program"]).ok();
    assert_eq!(sandbox.run(&["./program"]).ok(), "21 24");
}

#[test]
fn the_jit_runs_comdat_and_weak_definitions() {
    let comdat = "llvm.comdat @groups { llvm.comdat_selector @f any }\n".to_owned()
        + &returning("linkonce_odr @f", "comdat(@groups::@f) attributes {no_inline}", 42);
    for definition in [comdat, returning("weak @f", "", 42), returning("linkonce @f", "", 42)] {
        assert_eq!(run(&(definition + &main_calling("f"))), (42, None));
    }
}

#[test]
fn what_works_as_a_whole_module_works_when_it_is_cut() {
    let guarded = |attribute, body| {
        format!(
            "llvm.func @never_defined()
llvm.func internal @inner(%number: i32, %is_wrong: i1) attributes {{{attribute}}} {{
  llvm.cond_br %is_wrong, ^wrong, ^done
^wrong:
  llvm.call @never_defined() : () -> ()
  llvm.br ^done
^done:
  {body}
  llvm.return
}}
llvm.func @main() -> i32 {{
  %value = llvm.mlir.constant(42 : i32) : i32
  %false = llvm.mlir.constant(false) : i1
  llvm.call @inner(%value, %false) : (i32, i1) -> ()
  llvm.return %value : i32
}}"
        )
    };
    let needs_a_constant =
        r#"llvm.inline_asm has_side_effects "/* $0 */", "i" %number : (i32) -> ()"#;
    assert_eq!(run(&guarded("always_inline", "")), (42, None));
    assert_eq!(
        run(&(returning("@f", "attributes {function_entry_count = 100 : i64, no_inline}", 42)
            + &main_calling("f"))),
        (42, None)
    );
    for (source, reason) in [
        (guarded("always_inline", needs_a_constant), "LLVM cannot compile `inner`"),
        (guarded("no_inline", ""), "`never_defined`"),
    ] {
        let (value, whole_module) = run(&source);
        assert_eq!(value, 42);
        assert_has(whole_module.unwrap(), &[reason]);
    }
    let runtime = runtime();
    let missing = format!("llvm.func @absent() -> i32\n{}", main_calling("absent"));
    assert_error(
        runtime.jit(&runtime.compile(&stock::to_llvm(), missing).unwrap()),
        ErrorKind::Link,
        &["`absent`"],
    );
}

#[test]
fn explain_names_what_keeps_a_module_in_one_piece() {
    let sandbox = Sandbox::new();
    let alias = "llvm.mlir.alias external @other : !llvm.func<i32 ()> {\n%f = llvm.mlir.addressof @f : !llvm.ptr\nllvm.return %f : !llvm.ptr\n}";
    for (extra, reason) in [
        (alias, "the module has an `llvm.mlir.alias`"),
        ("llvm.mlir.global common @c(0 : i32) : i32", "`c` has `common` linkage"),
    ] {
        sandbox.write("in.mlir", format!("{}{}{extra}", returning("@f", "", 7), main_calling("f")));
        for _ in ["cold", "warm"] {
            let ran = sandbox.beaver(&["run", "in.mlir", "--explain", "--report", "report.json"]);
            assert_has(&ran.stderr, &[&format!("in one piece, because {reason}")]);
            assert_eq!(
                (ran.ok().as_str(), sandbox.json("report.json")["whole_module"].as_str()),
                ("7\n", Some(reason))
            );
        }
    }
}

#[test]
fn an_edit_at_the_end_of_a_chain_of_calls_reaches_only_the_nearest_callers() {
    let runtime = runtime();
    let sandbox = Sandbox::new();
    let link = |number: usize| {
        let steps: String =
            (0..9).map(|step| format!("%x{} = llvm.mul %x{step}, %x0 : i32\n", step + 1)).collect();
        format!(
            "llvm.func @link{number}() -> i32 {{\n%x0 = llvm.call @link{}() : () -> i32\n{steps}llvm.return %x9 : i32\n}}\n",
            number + 1
        )
    };
    let source = |value| (0..30).map(link).collect::<String>() + &returning("@link30", "", value);
    emit(&runtime, &sandbox, &source(3), "out.o");
    assert_eq!(emit(&runtime, &sandbox, &source(5), "out.o").compiled.len(), 8);
}

#[test]
fn small_globals_share_units_and_an_edit_compiles_one_of_those() {
    let sandbox = Sandbox::new();
    let source = |edited: i32| {
        let global = |number| {
            format!(
                "llvm.mlir.global external @g{number}({} : i32) : i32\n",
                if number == 500 { edited } else { number }
            )
        };
        (0..1000).map(global).collect::<String>()
            + "llvm.func @main() -> i32 {\n%at = llvm.mlir.addressof @g500 : !llvm.ptr\n%v = llvm.load %at : !llvm.ptr -> i32\nllvm.return %v : i32\n}"
    };
    let [first, second] = [1, 2].map(|edited| {
        sandbox.write("in.mlir", source(edited));
        assert_eq!(sandbox.beaver(&["run", "in.mlir"]).ok(), format!("{edited}\n"));
        sandbox.entries().len()
    });
    assert!(first < 30 && second - first <= 4, "{first}, {second}");
}

#[test]
fn a_library_links_with_symbols_that_are_local_to_it() {
    let runtime = runtime();
    let sandbox = Sandbox::new();
    let source = "llvm.mlir.global external @counter(42 : i32) {dso_local} : i32
llvm.func @get() -> i32 attributes {dso_local, no_inline} {
  %at = llvm.mlir.addressof @counter : !llvm.ptr
  %v = llvm.load %at : !llvm.ptr -> i32
  llvm.return %v : i32
}
llvm.func @getter() -> !llvm.ptr {
  %f = llvm.mlir.addressof @get : !llvm.ptr
  llvm.return %f : !llvm.ptr
}";
    let report = runtime
        .emit_shared_library(
            &runtime.compile(&Plan::new(), source).unwrap(),
            sandbox.path("libget.so"),
        )
        .unwrap();
    sandbox.write("main.c", "int (*getter(void))(void); int main(void) { return getter()(); }");
    sandbox.run(&["cc", "main.c", "./libget.so", "-o", "program"]).ok();
    assert_eq!((sandbox.run(&["./program"]).code, report.whole_module), (Some(42), None));
}
