//! `beaver check` and `testing::check_plan`.

use crate::support::*;
use beaver_runtime::CompileOptions;
use beaver_runtime::actions::{Action, Actions};
use beaver_runtime::ir::query::isa;
use beaver_runtime::ir::{Lowering, Position, Value};
use beaver_runtime::testing::{CheckReport, PlanCheck, check_plan, try_check_plan};
use beaver_runtime::{
    Error, ErrorKind, PassContext, PassResult, Plan, defcompiler, defdialect, lowering, pass,
    stock, version,
};
use std::sync::{Arc, Mutex};
use std::time::Duration;

fn checked(plan: &Plan, source: &str) -> CheckReport {
    PlanCheck::new(plan).unwrap().run(source).unwrap()
}

#[test]
fn the_step_at_fault_is_named_for_each_of_upstreams_wrong_passes() {
    for path in programs_in("passes") {
        let source = std::fs::read_to_string(&path).unwrap();
        let pipeline = header(&source, "Pipeline").unwrap();
        let pass = pipeline.trim_start_matches("func.func(").split(['{', ')', ',']).next().unwrap();
        let ran = Sandbox::new().beaver(&["check", &path, "--pass-pipeline", pipeline]);
        assert_eq!(ran.code, Some(1), "{ran:?}");
        assert_has(
            ran.stdout,
            &[&format!("{pass}` changes the result of `main`"), "reference: ", "after the step: "],
        );
    }
}

const CEIL: &str = "func.func @other(%n: i32) -> i32 {
  return %n : i32
}
func.func @up(%x: f32, %y: f32) -> (f32, f32) {
  %sum = arith.addf %y, %y : f32
  %product = arith.mulf %sum, %y : f32
  %up = math.ceil %x : f32
  return %up, %product : f32, f32
}";

#[test]
fn a_fault_is_found_with_made_up_arguments_and_its_program_is_shrunk() {
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", CEIL);
    let check = |rest: &str| {
        sandbox.beaver_line(&format!(
            "check --pass-pipeline cse,math-expand-ops,stock::to_llvm {rest}"
        ))
    };
    let ran = check("in.mlir --seed 3 --shrunk small.mlir");
    assert_eq!(ran.code, Some(1), "{ran:?}");
    assert_has(
        ran.stdout,
        &[
            "`math-expand-ops` changes the result of `up`",
            "on `math.ceil` at in.mlir:7",
            "argument 1: f32 -",
            "reference: -0",
        ],
    );
    let small = sandbox.read("small.mlir");
    assert!(
        small.contains("math.ceil")
            && !["arith.addf", "arith.mulf", "@other"].iter().any(|gone| small.contains(gone)),
        "{small}"
    );
    assert_eq!(check("small.mlir").code, Some(1));
    assert_has(check("in.mlir -e other").ok(), &["every step agrees", "functions: 1"]);
    assert_has(sandbox.beaver_line("check in.mlir fast_cpu").ok(), &["functions: 2"]);
}

#[test]
fn given_arguments_are_the_only_ones() {
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", CEIL);
    for (number, code) in [(2.5, 0), (-0.5, 1)] {
        sandbox.write("x.npy", crate::run_on_data::floats("", &[number]));
        let ran =
            sandbox.beaver_line("check in.mlir --math-expand-ops -e up --arg x.npy --arg x.npy");
        assert_eq!(ran.code, Some(code), "{ran:?}");
    }
}

#[test]
fn nothing_to_run_has_its_own_exit_code() {
    let sandbox = Sandbox::new();
    let always_outside = "func.func @f(%m: memref<2xi32>) -> i32 {\n%i = arith.constant 2 : index\n%x = memref.load %m[%i] : memref<2xi32>\nreturn %x : i32\n}";
    let too_many = "func.func @f(%t: tensor<2xi8>) -> tensor<3xi8> {\n%any = tensor.cast %t : tensor<2xi8> to tensor<*xi8>\n%shape = arith.constant dense<3> : tensor<1xi32>\n%r = tensor.reshape %any(%shape) : (tensor<*xi8>, tensor<1xi32>) -> tensor<3xi8>\nreturn %r : tensor<3xi8>\n}";
    let endless = "func.func @f() {\ncf.br ^again\n^again:\ncf.br ^again\n}";
    let crashing = "func.func @f() {\nllvm.intr.trap\nreturn\n}";
    for (source, reason) in [
        ("func.func private @f() { return }", "no public function"),
        (always_outside, "out of bounds, at line 3"),
        (endless, "does not end within"),
        (crashing, "it crashes with"),
        ("func.func @f(%m: memref<9000000x9000000xf32>) { return }", "its arguments may take over"),
        (too_many, "do not fit together, at line 4"),
        ("nonsense", "nonsense"),
    ] {
        sandbox.write("in.mlir", source);
        let ran = sandbox.beaver_line("check in.mlir --timeout 3");
        assert_eq!(ran.code, Some(2), "{ran:?}");
        assert_has(ran.stderr, &[reason]);
    }
}

#[test]
fn a_step_that_crashes_or_hangs_is_named() {
    for (pass, how) in [("test-crash", "crashed"), ("test-hang", "3s")] {
        let ran = Sandbox::new().beaver(&[
            "check",
            &input("loop.mlir"),
            "--timeout",
            "3",
            "--pass-pipeline",
            &format!("cse,{pass},stock::to_llvm"),
        ]);
        assert_eq!(ran.code, Some(1), "{ran:?}");
        assert_has(ran.stdout, &[&format!("{pass}` fails"), how]);
    }
}

defdialect! {
    mod halves {
        #[pure]
        op half<T: integer>(value: T) -> T;
    }
}

#[lowering(creates = ["arith"])]
#[version(1)]
fn lower_halves<'a>(cx: &Lowering<'a>, op: halves::Op<'a>) -> Result<Vec<Value<'a>>, Error> {
    let b = cx.builder();
    let halves::Op::Half(half) = op;
    Ok(vec![b.divsi(half.value(), b.integer(2, half.value().ty())?)?])
}

/// Puts the op `by`, with the constant `with`, in the place of each half.
#[pass(creates = ["arith"])]
#[version(1)]
fn replace_halves(cx: &mut PassContext, by: String, with: i64) -> PassResult {
    let b = cx.builder();
    for op in cx.op().find(isa("halves.half")) {
        b.move_to(Position::Before(op))?;
        let value = op.operand(0)?;
        b.replace(
            op,
            &[b.op(&by)
                .operands([value, b.integer(with, value.ty())?])
                .results([value.ty()])
                .value()?],
        )?;
    }
    Ok(())
}

defcompiler! {
    fn halving(#[default("arith.divsi")] by: &str, #[default(2)] with: i64) {
        dialect halves;
        pass "cse";
        pass replace_halves { by, with };
        pass lower_halves;
        include stock::to_llvm;
    }
}

const HALF: &str =
    "func.func @f(%x: i32) -> i32 {\n%y = halves.half %x : (i32) -> i32\nreturn %y : i32\n}";

#[test]
fn a_rust_pass_is_held_to_the_lowering_of_its_dialect() {
    check_plan(halving("arith.divsi", 2).unwrap(), HALF);
    let shifted = try_check_plan(halving("arith.shrsi", 1).unwrap(), HALF);
    assert_error(
        shifted,
        ErrorKind::Verify,
        &["replace-halves", "` changes the result of `f`", "argument 1: i32 -"],
    );
}

#[test]
fn a_step_after_which_the_program_hangs_is_named_and_progress_is_shown() {
    let count = "func.func @f(%x: i8) -> i8 {
      %zero = arith.constant 0 : i8
      %last = scf.while (%n = %x) : (i8) -> i8 {
        %more = arith.cmpi ne, %n, %zero : i8
        scf.condition(%more) %n : i8
      } do {
      ^bb0(%n: i8):
        %less = halves.half %n : (i8) -> i8
        scf.yield %less : i8
      }
      return %last : i8
    }";
    let lines = Arc::new(Mutex::new(String::new()));
    let shown = lines.clone();
    let check = PlanCheck::new(&halving("arith.ori", 1).unwrap())
        .unwrap()
        .timeout(Duration::from_secs(5))
        .names_rewrites(false);
    let report =
        check.on_progress(move |line| shown.lock().unwrap().push_str(line)).run(count).unwrap();
    assert_has(&report.differences[0], &["replace-halves", "does not end within"]);
    assert_has(lines.lock().unwrap(), &["running the reference of `f`", "step 1 of"]);
}

fn reduction(op: &str) -> String {
    format!("func.func @f(%x: tensor<200xf32>, %start: tensor<f32>) -> tensor<f32> {{
      %all = linalg.reduce {{ arith.{op} }} ins(%x : tensor<200xf32>) outs(%start : tensor<f32>) dimensions = [0]
      return %all : tensor<f32>
    }}")
}

/// Lets LLVM put the terms of each op of this name in any order.
#[pass]
#[version(1)]
fn allow_any_order(cx: &mut PassContext, of: String) -> PassResult {
    let b = cx.builder();
    for op in cx.op().find(isa(of)) {
        b.set_attribute(op, "fastmath", b.parse_attribute("#arith.fastmath<reassoc,nsz>")?)?;
    }
    Ok(())
}

#[test]
fn only_a_fast_plan_may_reorder_a_sum_and_none_a_product() {
    let differs = |op: &str, is_reordered: bool, lowering: &Plan| {
        let name = if is_reordered { format!("arith.{op}") } else { "arith.divf".to_owned() };
        let plan = plan("linalg-generalize-named-ops")
            .add_pass(allow_any_order.option("of", name))
            .unwrap();
        !checked(&plan.include(lowering).unwrap(), &reduction(op)).differences.is_empty()
    };
    assert!(!differs("addf", false, &stock::fast_cpu()));
    assert!(!differs("mulf", false, &stock::fast_cpu()));
    assert!(differs("addf", true, &stock::to_llvm()));
    assert!(differs("mulf", true, &stock::fast_cpu()));
}

#[test]
fn only_the_folds_that_succeed_count_as_effective() {
    let source = "func.func @f(%x: i32, %y: i32) -> i32 {
      %same = arith.andi %x, %x : i32
      %sum = arith.addi %same, %y : i32
      return %sum : i32
    }";
    let (sender, receiver) = std::sync::mpsc::channel();
    let actions = Actions::new()
        .tag(Action::FOLD)
        .effective()
        .observe(move |action| _ = sender.send(action.op.clone()));
    runtime()
        .compile_with(&plan("canonicalize"), source, &CompileOptions::new().actions(actions))
        .unwrap();
    assert_eq!(Vec::from_iter(receiver.try_iter()), ["arith.andi"]);
}
