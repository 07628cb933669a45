//! `stock::to_llvm` as a plan: its name, its steps, its boundaries and its messages.

use crate::support::*;
use beaver_runtime::jit::{Buffer, In, InOut, JitOptions};
use beaver_runtime::{ErrorKind, PassContext, PassResult, Plan, Schedule, pass, stock, version};

mod own {
    beaver_runtime::defcompiler! {
        pub(super) fn to_llvm() { pass super::own_lowering; }
    }
}

#[pass(name = "to-llvm")]
#[version(1)]
fn own_lowering(_: &mut PassContext) -> PassResult {
    Ok(())
}

#[test]
fn its_identity_covers_only_its_name() {
    assert_eq!(
        stock::to_llvm().declaration(),
        r#"{"format":1,"steps":[{"pass":"stock::to_llvm"}]}"#
    );
    assert_eq!(stock::to_llvm::IDENTITY, stock::to_llvm().identity());
    assert_eq!(Plan::from_json(stock::to_llvm().to_json()).unwrap(), stock::to_llvm());
    assert_eq!(
        Plan::new().add_pipeline(&stock::to_llvm().pipeline().unwrap()).unwrap(),
        stock::to_llvm()
    );
    for text in ["any(stock::to_llvm)", "composite-fixed-point-pass{pipeline=stock::to_llvm}"] {
        assert_has(
            Plan::new().add_pass(text).unwrap_err(),
            &["cannot run inside", "move it to the top level"],
        );
    }
    snapshot!(Plan::new().add_pass("beaver::legalize-ops").unwrap_err());
}

#[test]
fn a_users_compiler_and_pass_may_have_its_name() {
    let found = |name| beaver_runtime::compiler(name).unwrap().plan().unwrap();
    assert_eq!((found("to_llvm"), found("stock::to_llvm")), (own::to_llvm(), stock::to_llvm()));
    assert_eq!(plan("to-llvm"), own::to_llvm());
    assert_has(optimised(&own::to_llvm(), ADD), &["arith.addi"]);
}

#[test]
fn the_program_shows_times_reproduces_and_bisects_its_steps() {
    let sandbox = Sandbox::new();
    let matmul = input("matmul.mlir");
    assert_has(
        sandbox.beaver(&["plan", "show", "to_llvm"]).ok(),
        &["└─ stock::to_llvm\n", "   ├─ beaver::bufferize\n"],
    );
    let scheduled =
        sandbox.beaver(&["plan", "show", "--schedule", &input("schedule-tile.mlir")]).ok();
    assert_has(scheduled, &["├─ transform", "└─ stock::to_llvm\n"]);
    let timed = sandbox.beaver(&["build", &matmul, "--emit", "obj", "-o", "out.o", "--timing"]);
    assert_has(
        &timed.stderr,
        &["to_llvm > stock::to_llvm > func.func > linalg-generalize-named-ops"],
    );
    assert!(!timed.stderr.contains("tosa"), "{timed:?}");
    let found = sandbox
        .beaver(&[
            "bisect",
            &matmul,
            "--plan",
            "to_llvm",
            "--check",
            "! grep -qE 'scf.for|llvm.br' \"$1\"",
        ])
        .ok();
    snapshot!(found);
    sandbox.write("foreign.mlir", "func.func @f(%t: tensor<2xindex>) -> tensor<?xindex> {\n%r = shape.shape_of %t : tensor<2xindex> -> tensor<?xindex>\nreturn %r : tensor<?xindex>\n}");
    sandbox.beaver(&["run", "foreign.mlir", "--reproducer", "saved"]).fails(&["foreign.mlir:2:6"]);
    // `mlir-opt` has no such step.
    assert!(!sandbox.path("saved/run.sh").exists());
    sandbox.write("rank.mlir", "func.func @f(%t: tensor<*xf32>) -> tensor<*xf32> {\n%r = tosa.abs %t : (tensor<*xf32>) -> tensor<*xf32>\nreturn %r : tensor<*xf32>\n}");
    sandbox.beaver(&["run", "rank.mlir", "--reproducer", "again"]).fails(&["rank.mlir:2:6"]);
    assert_has(sandbox.read("again/run.sh"), &["tosa-to-linalg"]);
}

#[test]
fn no_help_recommends_the_plan_that_failed() {
    let runtime = runtime();
    let source = "func.func @f() -> index {\n%r = gpu.thread_id x\nreturn %r : index\n}";
    let failure = |plan| {
        let outcome = runtime.jit(&runtime.compile(&plan, source).unwrap());
        assert_error(outcome, ErrorKind::NotLowered, &["`gpu.thread_id`", "<source>:2:6"])
            .help()
            .unwrap()
            .to_owned()
    };
    assert!(failure(plan("convert-to-llvm")).starts_with("`stock::to_llvm`"));
    assert_eq!(
        failure(stock::to_llvm()),
        "lower them in a step of your own, before the stock plan"
    );
}

#[test]
fn an_embedded_schedule_that_nothing_runs_gets_a_warning_whose_advice_works() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "both.mlir",
        format!("{MATMUL}{}", std::fs::read_to_string(input("schedule-tile.mlir")).unwrap()),
    );
    let lower = |flags: &[&str]| {
        let ran = sandbox.beaver(&[&["opt", "both.mlir"], flags].concat());
        (ran.stderr.clone(), ran.ok())
    };
    let (warning, plain) = lower(&["--plan", "to_llvm"]);
    assert_has(warning, &["warning: this schedule is erased without being run", "`--schedule`"]);
    let (warning, tiled) = lower(&["--plan", "to_llvm", "--schedule", "both.mlir"]);
    assert!(warning.is_empty() && tiled != plain, "{warning} {tiled}");
    assert_eq!(lower(&["--pass-pipeline", "transform-interpreter,stock::to_llvm"]).0, "");
    assert_eq!(lower(&["--pass-pipeline", "test-transform-dialect-erase-schedule"]).0, "");
}

const BOUNDARIES: &str = "
func.func private @peek(tensor<?xi32>) -> i32
func.func @twice(%t: tensor<?xi32>) -> (tensor<?xi32>, tensor<?xi32>, tensor<?xi32>) {
  %first = arith.constant 0 : index
  %x = func.call @peek(%t) : (tensor<?xi32>) -> i32
  %u = tensor.insert %x into %t[%first] : tensor<?xi32>
  return %u, %u, %t : tensor<?xi32>, tensor<?xi32>, tensor<?xi32>
}
func.func @in_place(%t: tensor<?xi32> {bufferization.writable = true}) -> tensor<?xi32> {
  %u = linalg.add ins(%t, %t : tensor<?xi32>, tensor<?xi32>) outs(%t : tensor<?xi32>) -> tensor<?xi32>
  %v = bufferization.materialize_in_destination %u in %t : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  return %v : tensor<?xi32>
}";

const BUFFERIZE: &str = "module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.consumed}) {
    %new = transform.bufferization.one_shot_bufferize layout{IdentityLayoutMap} %root {bufferize_function_boundaries = true}
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}";

#[test]
fn tensors_are_borrowed_and_results_are_new() {
    extern "C" fn peek(_: *const i32, _: *const i32, _: isize, size: isize, _: isize) -> i32 {
        10 * size as i32
    }
    type Three = (Buffer<i32, 1>, Buffer<i32, 1>, Buffer<i32, 1>);
    let runtime = runtime();
    let options = JitOptions::new().symbol("peek", peek as *const ());
    let scheduled = stock::to_llvm().set_transform_schedule(Schedule::text(BUFFERIZE)).unwrap();
    for plan in [stock::to_llvm(), scheduled] {
        let jit = runtime.jit_with(&runtime.compile(&plan, BOUNDARIES).unwrap(), &options).unwrap();
        let twice = jit.function::<fn(In<i32, 1>) -> Three>("twice").unwrap();
        let mut argument = vec![1, 2];
        // SAFETY: it stays within its buffers.
        let (first, second, third) = unsafe { twice.try_call((&argument,)) }.unwrap();
        assert_eq!([&first[..], &second, &third, &argument], [[20, 2], [20, 2], [1, 2], [1, 2]]);
        assert_ne!(first.as_ptr(), second.as_ptr());
        assert_error(
            jit.function::<fn(In<i32, 1>) -> Buffer<i32, 1>>("in_place"),
            ErrorKind::Signature,
            &["`InOut`"],
        );
        let in_place = jit.function::<fn(InOut<i32, 1>) -> Buffer<i32, 1>>("in_place").unwrap();
        // SAFETY: as above.
        let doubled = unsafe { in_place.try_call((&mut argument,)) }.unwrap();
        assert_eq!([&doubled[..], &argument], [[2, 4], [2, 4]]);
    }
}

#[test]
fn nothing_leaks_after_a_step_that_bufferizes() {
    let sandbox = Sandbox::new();
    let programs = [
        "own-alloc-size-folds-late",
        "realloc-to-constant-size",
        "same-tensor-returned-twice",
        "same-tensor-as-two-arguments",
    ];
    let files: Vec<_> = programs_in("miscompiled")
        .into_iter()
        .filter(|path| programs.iter().any(|name| path.contains(name)))
        .collect();
    let bufferize = "one-shot-bufferize{bufferize-function-boundaries}";
    for first in [
        plan("lower-affine").add_pass(Schedule::text(BUFFERIZE)).unwrap(),
        plan(format!("lower-affine, {bufferize}, canonicalize")),
        plan("lower-affine, one-shot-bufferize"),
    ] {
        sandbox.write("plan.json", first.include(&stock::to_llvm()).unwrap().to_json());
        let arguments: Vec<_> =
            ["--plan", "plan.json"].into_iter().chain(files.iter().map(String::as_str)).collect();
        assert_has(sandbox.differential(&arguments), &["4 right"]);
    }
}

const CALLER: &str = r#"
#include "kernel.h"
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  float data[2] = {2, 3};
  beaver_memref_f32_1d in = {data, data, 0, {2}, {1}}, out;
  _mlir_ciface_square(&out, &in);
  printf("%g %g\n", out.aligned[out.offset], out.aligned[out.offset + out.strides[0]]);
  free(out.allocated);
}
"#;

#[test]
fn a_c_program_lends_its_tensor_and_owns_the_result() {
    let sandbox = Sandbox::new();
    sandbox.write("kernel.mlir", "func.func @square(%x: tensor<?xf32>) -> tensor<?xf32> {\n%y = arith.mulf %x, %x : tensor<?xf32>\nreturn %y : tensor<?xf32>\n}");
    sandbox.write("main.c", CALLER);
    sandbox.beaver_line("build kernel.mlir --emit obj -o kernel.o --header kernel.h").ok();
    assert_has(sandbox.read("kernel.h"), &["const beaver_memref_f32_1d *argument0"]);
    sandbox.run(&["cc", "-Wall", "-Werror", "main.c", "kernel.o", "-o", "main"]).ok();
    assert_eq!(sandbox.run(&["./main"]).ok(), "4 9\n");
}

#[test]
fn programs_and_libraries_link_the_runtime_libraries_that_they_need() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "tasks.mlir",
        "func.func @main() -> i32 {
          %token, %value = async.execute -> !async.value<i32> {
            %seven = arith.constant 7 : i32
            async.yield %seven : i32
          }
          %r = async.await %value : !async.value<i32>
          vector.print %r : i32
          %status = arith.subi %r, %r : i32
          return %status : i32
        }",
    );
    sandbox.beaver(&["build", "tasks.mlir", "--emit", "exe", "-o", "tasks"]).ok();
    assert_eq!(sandbox.run(&["./tasks"]).ok(), "7\n");
    sandbox.beaver(&["build", "tasks.mlir", "--emit", "shared", "-o", "libtasks.so"]).ok();
    sandbox.run(&["cc", "./libtasks.so", "-o", "linked"]).ok();
    assert_eq!(sandbox.run(&["./linked"]).ok(), "7\n");
    sandbox.beaver(&["build", &input("add.mlir"), "--emit", "shared", "-o", "libadd.so"]).ok();
    assert!(!sandbox.run(&["readelf", "--dynamic", "libadd.so"]).ok().contains("mlir"));
}
