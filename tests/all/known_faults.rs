//! Programs and commands that MLIR, or a lowering made of its passes, gets wrong.

use crate::support::*;
use beaver_runtime::{ErrorKind, Plan, Schedule, callback, stock, versioned};

fn assert_returns(plan: &Plan, path: &str) {
    let runtime = runtime();
    let source = std::fs::read_to_string(path).unwrap();
    let expected =
        header(&source, "Returns").unwrap().split([' ', '.', ',', ':', ';']).next().unwrap();
    let artifact =
        runtime.compile(plan, source.as_str()).unwrap_or_else(|error| panic!("{path}: {error}"));
    for level in [0, 2] {
        let jit = runtime.jit(&artifact.with_opt_level(level)).unwrap();
        // SAFETY: each of the programs is defined, and stays within its buffers.
        let found = unsafe {
            match jit.function::<fn() -> i32>("main") {
                Ok(main) => main.call(()).into(),
                Err(_) => jit.function::<fn() -> i64>("main").unwrap().call(()),
            }
        };
        assert_eq!(found.to_string(), expected, "{path} at -O{level}, under\n{plan}");
        // A task may still be freeing its frame.
        std::mem::forget(jit);
    }
}

#[test]
fn each_program_returns_its_value() {
    for path in programs_in("rewritten") {
        let source = std::fs::read_to_string(&path).unwrap();
        let plans = match (header(&source, "Pipeline"), header(&source, "Plan")) {
            (Some(pipeline), _) => vec![plan(pipeline)],
            (_, Some(name)) => vec![beaver_runtime::compiler(name).unwrap().plan().unwrap()],
            _ => vec![stock::to_llvm(), plan("canonicalize, stock::to_llvm")],
        };
        for plan in &plans {
            assert_returns(plan, &path);
        }
    }
}

#[test]
fn each_command_does_what_its_second_line_says() {
    let scripts =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/commands")).unwrap();
    let scripts = Vec::from_iter(
        scripts
            .map(|file| file.unwrap().path().display().to_string())
            .filter(|path| path.ends_with(".sh")),
    );
    assert!(!scripts.is_empty());
    for script in scripts {
        let ran = Sandbox::new().run(&["bash", &script, env!("CARGO_BIN_EXE_beaver-under-test")]);
        assert_eq!(ran.code, Some(0), "{script}: {}", ran.stderr);
    }
}

const CANONICALISE: &str = "module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %functions = transform.structured.match ops{[\"func.func\"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %functions { transform.apply_patterns.canonicalization } : !transform.any_op
    transform.yield
  }
}";

#[test]
fn a_guard_holds_in_every_driver_with_no_stock_plan_after_it() {
    // A pattern may drop the casts of the second function, and a fold the sum of the fourth.
    let cast = |ty: &str| {
        format!(
            "func.func @f(%x: index) -> index {{\n%y = arith.index_cast %x : index to {ty}\n%z = arith.index_cast %y : {ty} to index\nreturn %z : index\n}}"
        )
    };
    let add = |zero: &str| {
        format!(
            "func.func @f(%x: complex<f32>) -> complex<f32> {{\n%zero = complex.constant [0.0 : f32, 0.0 : f32] : complex<f32>\n%y = complex.{zero} %x, %zero : complex<f32>\nreturn %y : complex<f32>\n}}"
        )
    };
    let greedy = callback("greedy", "func.func", |cx| Ok(cx.apply_patterns(&[], 1).map(drop)?));
    let drivers = [
        plan("canonicalize"),
        plan("inline"),
        plan("func.func(canonicalize{top-down=false})"),
        plan(Schedule::text(CANONICALISE)),
    ];
    for driver in drivers {
        let is_kept = |source: String, op: &str| optimised(&driver, &source).contains(op);
        let kept = [
            is_kept(cast("i8"), "index_cast"),
            is_kept(cast("i64"), "index_cast"),
            is_kept(add("add"), "complex.add"),
            is_kept(add("sub"), "complex.sub"),
        ];
        assert_eq!(kept, [true, false, true, false], "{driver}");
    }
    let greedy = plan(beaver_runtime::Step::nested("func.func", [versioned(greedy, 1)]));
    assert_eq!(
        ["add", "sub"].map(|op| optimised(&greedy, &add(op)).contains("complex.constant")),
        [true, false]
    );
}

fn canonicalised(signature: &str, body: &str) -> String {
    optimised(&plan("canonicalize"), &format!("func.func @f{signature} {{\n{body}\n}}"))
}

#[test]
fn the_cast_of_an_empty_tensor_keeps_its_encoding() {
    let cast = |encoding: &str| {
        let [open, fixed] = ["?", "4"].map(|size| format!("tensor<{size}xf32{encoding}>"));
        let body = format!(
            "%empty = tensor.empty(%n) : {open}
             %cast = tensor.cast %empty : {open} to {fixed}
             return %cast : {fixed}"
        );
        canonicalised(&format!("(%n: index) -> {fixed}"), &body)
    };
    assert_has(cast(", \"tiled\""), &["tensor.cast"]);
    assert_has(cast(""), &["tensor.empty() : tensor<4xf32>"]);
}

#[test]
fn a_negative_offset_or_size_of_a_view_stays_dynamic() {
    let view = |offset: i64, size: i64| {
        let ty = "memref<?xf32, strided<[1], offset: ?>>";
        let body = format!(
            "%offset = arith.constant {offset} : index
             %size = arith.constant {size} : index
             %view = memref.reinterpret_cast %m to offset: [%offset], sizes: [%size], strides: [1]
                 : memref<8xf32> to {ty}
             return %view : {ty}"
        );
        canonicalised(&format!("(%m: memref<8xf32>) -> {ty}"), &body)
    };
    assert_has(view(-1, 2), &["offset: [%c-1]"]);
    assert_has(view(1, -2), &["sizes: [%c-2]"]);
    assert_has(view(1, 2), &["offset: [1], sizes: [2]"]);
}

#[test]
fn a_tensor_of_constant_vectors_is_not_folded() {
    let pair = |constant: &str, ty: &str| {
        let body = format!(
            "%x = arith.constant {constant} : {ty}
             %pair = tensor.from_elements %x, %x : tensor<2x{ty}>
             return %pair : tensor<2x{ty}>"
        );
        canonicalised(&format!("() -> tensor<2x{ty}>"), &body)
    };
    assert_has(pair("dense<[1, 2]>", "vector<2xi32>"), &["tensor.from_elements"]);
    assert_has(pair("1", "i32"), &["dense<1> : tensor<2xi32>"]);
}

#[test]
fn remove_dead_values_takes_what_crashes_mlirs() {
    let source = "func.func private @seven(%x: i64) -> i64 { return %x : i64 }
    func.func private @never(%x: i64) -> i64 {
      %y = call @seven(%x) : (i64) -> i64
      return %y : i64
    }
    func.func private @carries(%unused: i64, %n: index, %m: memref<index>) {
      %r = scf.for %i = %n to %n step %n iter_args(%x = %unused) -> i64 {
        memref.store %i, %m[] : memref<index>
        scf.yield %x : i64
      }
      return
    }
    func.func private @addressed(%unused: i64, %x: i64) -> i64 { return %x : i64 }
    func.func @main(%x: i64, %c: i1) -> i64 {
      %one = arith.constant 1 : index
      %true = arith.constant true
      %m = memref.alloca() : memref<index>
      call @carries(%x, %one, %m) : (i64, index, memref<index>) -> ()
      %f = constant @addressed : (i64, i64) -> i64
      %y = call_indirect %f(%x, %x) : (i64, i64) -> i64
      %idle = arith.muli %x, %x : i64
      cf.cond_br %true, ^either, ^unreached
    ^unreached:
      %twice = arith.addi %x, %x : i64
      return %twice : i64
    ^either:
      cf.cond_br %c, ^end(%y : i64), ^end(%idle : i64)
    ^end(%dead: i64):
      %z = call @seven(%y) : (i64) -> i64
      return %z : i64
    }";
    let cleaned = optimised(&plan("remove-dead-values"), source);
    assert!(!cleaned.contains("arith.muli") && !cleaned.contains("unrealized"), "{cleaned}");
    let main = jit(&cleaned).function::<fn(i64, bool) -> i64>("main").unwrap();
    // SAFETY: it touches only its own stack.
    assert_eq!(unsafe { main.call((7, true)) }, 7);
}

#[test]
fn a_pass_that_keeps_ranges_makes_no_block_arguments() {
    let source = "func.func @pick(%c: i1, %x: i64, %y: i64) -> i64 {
      %two = arith.constant 2 : i64
      cf.br ^start(%two : i64)
    ^start(%known: i64):
      cf.cond_br %c, ^first, ^second
    ^first:
      cf.br ^end(%x : i64)
    ^second:
      cf.br ^end(%y : i64)
    ^end(%picked: i64):
      %sum = arith.addi %picked, %known : i64
      return %sum : i64
    }";
    let text = optimised(&plan("int-range-optimizations"), source);
    assert_has(&text, &["cf.cond_br %arg0, ^bb2, ^bb3\n", "arith.addi %0, %c2_i64"]);
    assert!(!text.contains("beaver."), "{text}");
}

#[test]
fn bufferizing_a_call_without_the_analysis_is_refused() {
    let source =
        "func.func private @same(%t: tensor<4xf32>) -> tensor<4xf32> { return %t : tensor<4xf32> }
    func.func @main(%t: tensor<4xf32>) -> tensor<4xf32> {
      %r = call @same(%t) : (tensor<4xf32>) -> tensor<4xf32>
      return %r : tensor<4xf32>
    }";
    let across = |options| format!("one-shot-bufferize{{bufferize-function-boundaries {options}}}");
    for (options, cause) in [
        ("copy-before-write", "`copy-before-write`"),
        ("copy-before-write dialect-filter=tensor,func", "`copy-before-write`"),
        ("no-analysis-func-filter=same,main", "`no-analysis-func-filter`"),
    ] {
        let outcome = runtime().compile(&plan(across(options)), source);
        assert_error(outcome, ErrorKind::Pass, &[cause, "call @same", "run `inline` first"]);
    }
    for (steps, argument) in [
        (across("no-analysis-func-filter=same"), "@main(%arg0: memref"),
        (format!("inline, {}", across("copy-before-write")), "@main(%arg0: memref"),
        (across("copy-before-write dialect-filter=tensor"), "@main(%arg0: tensor"),
        ("one-shot-bufferize{copy-before-write}".to_owned(), "@main(%arg0: tensor"),
    ] {
        assert_has(optimised(&plan(&steps), source), &[argument]);
    }
}
