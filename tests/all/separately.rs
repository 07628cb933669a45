//! Steps that see one function at a time: what runs, what is reused, and how the results are linked.

use crate::support::*;
use crate::workload::{PIPELINE, kernels, separate_pipeline};
use beaver_runtime::ir::Op;
use beaver_runtime::jit::{In, InOut};
use beaver_runtime::{
    Artifact, CompileOptions, ErrorKind, PassContext, PassResult, Plan, PrintAfter, Runtime,
    Schedule, Step, defcompiler, pass, stock, version,
};
use std::collections::HashSet;
use std::sync::Mutex;
use std::thread::ThreadId;

/// The function that a piece defines.
fn defined(piece: Op<'_>) -> Option<Op<'_>> {
    piece.body().ok()?.ops().into_iter().find(|op| op.is("func.func") && !op.blocks().is_empty())
}

fn function(name: &str, value: i32) -> String {
    format!(
        "func.func @{name}() -> i32 {{\n  %v = arith.constant {value} : i32\n  return %v : i32\n}}\n"
    )
}

const CALLS_A: &str =
    "func.func @main() -> i32 {\n  %v = func.call @a() : () -> i32\n  return %v : i32\n}\n";

fn pipeline(text: &str) -> Plan {
    Plan::new().add_pipeline(text).unwrap()
}

#[track_caller]
fn main_of(runtime: &Runtime, artifact: &Artifact) -> i32 {
    // SAFETY: these programs stay within their buffers.
    unsafe { runtime.jit(artifact).unwrap().function::<fn() -> i32>("main").unwrap().call(()) }
}

defcompiler! {
    fn cleaned() {
        pass "symbol-dce";
        separately { pass "canonicalize"; nested "func.func" { pass "cse"; } }
    }

    fn lowered_twice_over() {
        separately { separately { pass "cse"; } include stock::to_llvm; }
    }
}

#[test]
fn the_macro_the_builder_text_and_files_agree() {
    let text = "builtin.module(symbol-dce,separately(canonicalize,func.func(cse)))";
    let inner = [Step::from("canonicalize"), Step::nested("func.func", ["cse"])];
    let built = plan("symbol-dce").add_pass(Step::separately(inner)).unwrap();
    assert_eq!(cleaned().pipeline().unwrap(), text);
    for other in [built, pipeline(text), Plan::from_json(cleaned().to_json()).unwrap()] {
        assert_eq!(other.identity(), cleaned().identity());
    }
    assert_has(cleaned().to_json(), &["\"format\": 2"]);
    assert_has(plan("cse").to_json(), &["\"format\": 1"]);
    let misplaced = Plan::new().add_pipeline("func.func(separately(cse))").unwrap_err();
    assert_has(misplaced, &["`separately` cannot stand inside `nested`", "top level"]);
}

#[test]
fn only_an_edited_function_goes_through_the_steps_again() {
    let sandbox = Sandbox::new();
    let plan = plan(Step::separately([count_runs.option("key", "edited piece")]));
    let compile = |source: String| {
        let before = runs("edited piece");
        let artifact = sandbox.runtime().compile(&plan, source).unwrap();
        assert_eq!(runs("edited piece") - before, artifact.pieces().compiled.len());
        artifact.pieces().compiled.join(" ")
    };
    let a = function("a", 1);
    let b = function("b", 2);
    assert_eq!(compile(format!("{a}{b}{CALLS_A}")), "a b main");
    assert_eq!(compile(format!("// Moved.\n{CALLS_A}\n{b}  {a}")), "");
    assert_eq!(compile(format!("{}{b}{CALLS_A}", function("a", 3))), "a");
    assert_eq!(compile(format!("{a}{}{CALLS_A}", function("c", 2))), "c");
    // A caller has its callee's declaration.
    assert_eq!(
        compile(format!("{}{b}{CALLS_A}", a.replace("-> i32", "-> (i32 {llvm.noundef})"))),
        "a main"
    );
}

#[test]
fn a_pass_does_not_remember_the_piece_before() {
    let power = |name: &str| {
        format!(
            "func.func @{name}(%x: i32) -> i32 {{\n%p = math.ipowi %x, %x : i32\nreturn %p : i32\n}}\n"
        )
    };
    let plan = pipeline("separately(convert-math-to-funcs)");
    let source = power("a") + &power("b");
    let one_thread = Runtime::builder().no_disk_cache().threads(1).build().unwrap();
    let text = one_thread.compile(&plan, source).unwrap().text().unwrap();
    assert_eq!(text.matches("call @__mlir_math_ipowi_i32(").count(), 2, "{text}");
}

#[test]
fn a_step_outside_the_scope_is_not_in_a_pieces_key() {
    let runtime = runtime();
    runtime.compile(&pipeline("separately(cse)"), kernels(2, None)).unwrap();
    let compiled =
        |text| runtime.compile(&pipeline(text), kernels(2, None)).unwrap().pieces().compiled.len();
    assert_eq!(compiled("symbol-dce,separately(cse),canonicalize"), 0);
    assert_eq!(compiled("separately(cse,cse)"), 3);
}

#[pass]
#[version(1)]
fn warn_at_return(cx: &mut PassContext) -> PassResult {
    if let Some(end) = defined(cx.op()).and_then(|function| function.body().ok()?.terminator()) {
        end.warn("it ends");
    }
    Ok(())
}

#[pass]
#[version(1)]
fn tell_line(cx: &mut PassContext) -> PassResult {
    let line = defined(cx.op()).and_then(|function| function.location()).map(|at| at.line);
    cx.op().warn(&format!("at {line:?}"));
    Ok(())
}

#[test]
fn a_reused_piece_has_todays_lines() {
    let runtime = runtime();
    let plan = plan(Step::separately([warn_at_return]));
    runtime.compile(&plan, function("a", 1)).unwrap();
    let moved = runtime.compile(&plan, format!("\n\n{}", function("a", 1))).unwrap();
    assert_eq!(moved.pieces().reused, 1);
    assert_has(
        &moved.diagnostics()[0],
        &["it ends", "<source>:5:3", "return %v", "separately > warn-at-return"],
    );
    assert_has(runtime.jit(&moved).unwrap_err(), &["not lowered", "<source>:3:1"]);
}

#[test]
fn a_piece_whose_steps_read_its_lines_is_reused_only_where_it_is() {
    let runtime = runtime();
    let plan = plan(Step::separately([tell_line]));
    let told = |source: String| {
        let artifact = runtime.compile(&plan, source).unwrap();
        (artifact.diagnostics()[0].message.clone(), artifact.pieces().reused)
    };
    assert_eq!(told(function("a", 1)), ("at Some(1)".to_owned(), 0));
    assert_eq!(told(format!("\n{}", function("a", 1))), ("at Some(2)".to_owned(), 0));
    assert_eq!(told(format!("\n{}// More.", function("a", 1))), ("at Some(2)".to_owned(), 1));

    let checked = pipeline("separately(generate-runtime-verification)");
    let load = "func.func @f(%m: memref<?xi32>, %i: index) -> i32 {\n%v = memref.load %m[%i] : memref<?xi32>\nreturn %v : i32\n}";
    assert_has(runtime.compile(&checked, load).unwrap().text().unwrap(), &[":2:6"]);
    assert_has(runtime.compile(&checked, format!("\n{load}")).unwrap().text().unwrap(), &[":3:6"]);
}

static THREADS: Mutex<Vec<ThreadId>> = Mutex::new(Vec::new());

#[pass]
#[version(1)]
fn note_thread(_: &mut PassContext) -> PassResult {
    THREADS.lock().unwrap().push(std::thread::current().id());
    Ok(())
}

#[test]
fn pieces_run_on_every_thread_and_give_what_one_thread_does() {
    let plan = plan(Step::separately([note_thread])).add_pipeline(&separate_pipeline()).unwrap();
    let bytecode = |threads, isolated| {
        let runtime =
            Runtime::builder().no_cache().threads(threads).isolated(isolated).build().unwrap();
        runtime.compile(&plan, kernels(8, None)).unwrap().bytecode().to_vec()
    };
    let parallel = bytecode(3, false);
    assert_eq!(THREADS.lock().unwrap().iter().collect::<HashSet<_>>().len(), 3);
    assert!(parallel == bytecode(1, false) && parallel == bytecode(4, true));
}

#[test]
fn the_result_is_that_of_the_whole_module() {
    let runtime = runtime();
    let result = |plan: &Plan| {
        let artifact = runtime.compile(plan, kernels(3, None)).unwrap();
        // SAFETY: the kernels stay within their buffers.
        (
            unsafe {
                runtime.jit(&artifact).unwrap().function::<fn() -> f32>("main").unwrap().call(())
            },
            artifact.pieces().compiled.len(),
        )
    };
    let (expected, _) = result(&pipeline(PIPELINE));
    for plan in [pipeline(&separate_pipeline()), stock::to_llvm(), lowered_twice_over()] {
        assert_eq!(result(&plan), (expected, 4));
    }
    let source = format!(
        "module @m attributes {{a.b = 1}} {{\n{CALLS_A}{}func.func private @unused()\nmemref.global \"private\" @g : memref<2xi32> = dense<[1, 2]>\n}}",
        function("a", 1).replace("func @", "func private @")
    );
    assert_eq!(
        optimised(&pipeline("separately(cse)"), &source),
        optimised(&pipeline("cse"), &source)
    );
    // Its caller is in another piece.
    assert_has(
        optimised(&pipeline("separately(symbol-dce)"), &source),
        &["func.func private @a() -> i32 {"],
    );
}

#[test]
fn added_private_symbols_are_merged_if_equal_and_renamed_if_not() {
    let table = |name: &str, first: i32| {
        format!(
            "func.func private @{name}(%i: index) -> i32 {{
        %t = arith.constant dense<[{first}, 5]> : tensor<2xi32>
        %v = tensor.extract %t[%i] : tensor<2xi32>
        return %v : i32
      }}\n"
        )
    };
    let main = "memref.global @__constant_2xi32_0 : memref<i32> = dense<9>
      func.func @main() -> i32 {
        %i = arith.constant 0 : index
        %a = func.call @a(%i) : (index) -> i32
        %b = func.call @b(%i) : (index) -> i32
        %c = func.call @c(%i) : (index) -> i32
        %ab = arith.addi %a, %b : i32
        %abc = arith.addi %ab, %c : i32
        return %abc : i32
      }";
    let runtime = runtime();
    let source = format!("{}{}{}{main}", table("a", 1), table("b", 20), table("c", 1));
    let artifact = runtime.compile(&stock::to_llvm(), &source).unwrap();
    assert_eq!(artifact.text().unwrap().matches("llvm.mlir.global private constant").count(), 2);
    assert_eq!((main_of(&runtime, &artifact), artifact.pieces().whole_module.as_ref()), (22, None));
    assert_eq!(main_of(&runtime, &runtime.compile(&Plan::new(), artifact.bytecode()).unwrap()), 22);
}

#[test]
fn a_type_that_changes_on_one_side_only_is_an_error_that_names_the_function() {
    let source = "func.func @make(%t: tensor<4xf32>) -> tensor<4xf32> {
        %e = bufferization.alloc_tensor() copy(%t) : tensor<4xf32>
        return %e : tensor<4xf32>
      }
      func.func @user(%t: tensor<4xf32>) -> f32 {
        %r = func.call @make(%t) : (tensor<4xf32>) -> tensor<4xf32>
        %i = arith.constant 0 : index
        %v = tensor.extract %r[%i] : tensor<4xf32>
        return %v : f32
      }";
    let plan = pipeline("separately(one-shot-bufferize{bufferize-function-boundaries})");
    assert_error(
        runtime().compile(&plan, source),
        ErrorKind::Link,
        &["`make` is `", "in the piece of `make`", "in that of `user`"],
    );
}

#[test]
fn a_step_that_has_work_in_any_piece_is_not_idle() {
    let source = format!("memref.global @g : memref<i32> = dense<9>\n{}", function("a", 1));
    let warnings = |plan: Plan| {
        Vec::from_iter(
            runtime()
                .compile(&plan, &source)
                .unwrap()
                .diagnostics()
                .iter()
                .map(|it| it.message.clone()),
        )
    };
    assert_eq!(warnings(pipeline("separately(func.func(cse))")), [""; 0]);
    assert_eq!(
        warnings(pipeline("separately(llvm.func(cse))")),
        ["the scope `llvm.func` matched no op"]
    );
}

#[test]
fn a_schedule_runs_on_each_piece() {
    let schedule = Schedule::text(
        r#"module attributes {transform.with_named_sequence} {
      transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
        %all = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
        %generic = transform.structured.generalize %all : (!transform.any_op) -> !transform.any_op
        transform.yield
      }
    }"#,
    );
    let artifact =
        runtime().compile(&plan(Step::separately([schedule.clone()])), kernels(3, None)).unwrap();
    assert_eq!(artifact.diagnostics(), []);
    assert_eq!(artifact.text().unwrap(), optimised(&plan(schedule), &kernels(3, None)));
}

#[test]
fn a_buffer_is_written_only_if_a_function_of_some_piece_writes_it() {
    let source = |inner: &str| {
        format!(
            "func.func private @inner(%m: memref<?xi32>) -> memref<?xi32> {{
        %i = arith.constant 0 : index
        %v = memref.load %m[%i] : memref<?xi32>
        %new = memref.alloc(%i) : memref<?xi32>
        {inner} : memref<?xi32>
      }}
      func.func @outer(%m: memref<?xi32>) {{
        %r = func.call @inner(%m) : (memref<?xi32>) -> memref<?xi32>
        %i = arith.constant 0 : index
        %v = arith.constant 0 : i32
        memref.store %v, %r[%i] : memref<?xi32>
        return
      }}"
        )
    };
    for (inner, is_written) in [
        ("return %new", false),
        ("return %m", true),
        ("memref.store %v, %m[%i] : memref<?xi32>\nreturn %new", true),
    ] {
        let jit = jit(&source(inner));
        assert_eq!(jit.function::<fn(In<i32, 1>)>("outer").is_err(), is_written, "{inner}");
        assert!(jit.function::<fn(InOut<i32, 1>)>("outer").is_ok());
    }
}

#[test]
fn a_stock_plan_takes_the_whole_module_where_it_must_and_says_why() {
    let source = "func.func private @free_it(%m: memref<2xi32>) -> i32 {
        %i = arith.constant 1 : index
        %v = memref.load %m[%i] : memref<2xi32>
        memref.dealloc %m : memref<2xi32>
        return %v : i32
      }
      func.func @main() -> i32 {
        %x = arith.constant 7 : i32
        %e = bufferization.alloc_tensor() : tensor<2xi32>
        %t = linalg.fill ins(%x : i32) outs(%e : tensor<2xi32>) -> tensor<2xi32>
        %m = bufferization.to_buffer %t : tensor<2xi32> to memref<2xi32>
        %v = func.call @free_it(%m) : (memref<2xi32>) -> i32
        return %v : i32
      }";
    for (plan, pieces) in [(stock::to_llvm(), 0), (lowered_twice_over(), 2)] {
        let runtime = runtime();
        let sandbox = Sandbox::new();
        let artifact = runtime.compile(&plan, source).unwrap();
        assert_eq!((main_of(&runtime, &artifact), artifact.pieces().compiled.len()), (7, pieces));
        assert_eq!(artifact.text().unwrap().matches("llvm.call @free(").count(), 1);
        sandbox.write("a.mlir", source);
        assert_has(
            sandbox.beaver(&["run", "a.mlir", "--explain"]).stderr,
            &["runs on the whole module, because `main` may share a tensor's buffer"],
        );
    }
}

#[test]
fn the_program_shows_the_pieces() {
    let sandbox = Sandbox::new();
    let run = |edited| {
        sandbox.write("k.mlir", kernels(3, edited));
        sandbox.beaver(&["run", "k.mlir", "--explain", "--timing", "--report", "report"]).stderr
    };
    assert_has(run(None), &["pieces: 0 reused, 4 compiled"]);
    assert_has(
        run(Some(1)),
        &[
            "pieces: 3 reused, 1 compiled (`layer1`)",
            "the steps on the piece of `layer1`",
            "link the pieces",
        ],
    );
    let report = sandbox.json("report");
    assert_eq!(
        [&report["pieces_compiled"], &report["pieces_reused"], &report["functions_compiled"]],
        [1, 3, 1]
    );

    sandbox.write("b.mlir", function("a", 1) + "func.func @b() -> i32 {\n%v = arith.constant 2 : i32\n%s = arith.addi %v, %v : i32\nreturn %s : i32\n}\n" + CALLS_A);
    let check = "! grep -Eq 'constant[ (]4 '";
    let found = sandbox
        .beaver(&[
            "bisect",
            "b.mlir",
            "--pass-pipeline",
            "separately(cse,canonicalize,convert-to-llvm)",
            "--action-tag",
            "pass-execution",
            "--check",
            check,
        ])
        .ok();
    assert_has(found, &["Canonicalizer", "separately > canonicalize"]);
}

#[pass]
#[version(1)]
fn refuse_b(cx: &mut PassContext) -> PassResult {
    match defined(cx.op())
        .and_then(|function| function.attribute("sym_name")?.as_string())
        .as_deref()
    {
        Some("b" | "c") => Err("not this one".into()),
        _ => Ok(()),
    }
}

#[test]
fn a_failure_a_reproducer_and_a_dump_are_of_one_piece() {
    let runtime = runtime();
    let source = ["a", "b", "c"].map(|name| function(name, 1)).concat();
    let plan = plan(Step::separately([Step::from("cse"), refuse_b.into()]));
    let error = assert_error(
        runtime.compile(&plan, &source),
        ErrorKind::Callback,
        &["not this one", "in the piece of `b`", "separately > refuse-b"],
    );
    let ir = runtime.reproduce(&plan, &source, &error).unwrap().ir;
    assert!(ir.contains("@b(") && !ir.contains("@a(") && !ir.contains("@c("), "{ir}");

    let (sender, dumps) = std::sync::mpsc::channel();
    let options = CompileOptions::new().print_ir_after(PrintAfter::All, move |dump| {
        sender.send(dump.after.matches("func.func").count()).unwrap()
    });
    runtime.compile_with(&pipeline("separately(cse)"), &source, &options).unwrap();
    assert!(dumps.try_iter().eq([1, 1, 1]));
}
