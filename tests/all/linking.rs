//! What loaded code can reach, and what runs as it comes and goes.

use crate::support::*;
use beaver_runtime::jit::JitOptions;
use beaver_runtime::{ErrorKind, Plan, Target, stock};
use std::cell::RefCell;

thread_local!(static NOTED: RefCell<Vec<i32>> = RefCell::default());

extern "C" fn note(value: i32) {
    NOTED.with_borrow_mut(|noted| noted.push(value));
}

pub(crate) fn constructors_and_destructors() -> String {
    let noting = |value| {
        format!(
            "llvm.func internal @note{value}() {{\n %v = llvm.mlir.constant({value} : i32) : i32\n llvm.call @note(%v) : (i32) -> ()\n llvm.return\n}}\n"
        )
    };
    (1..=4).map(noting).collect::<String>()
        + "llvm.func @note(i32)
        llvm.mlir.global_ctors ctors = [@note2, @note1], priorities = [300 : i32, 200 : i32], data = [#llvm.zero, #llvm.zero]
        llvm.mlir.global_dtors dtors = [@note4, @note3], priorities = [200 : i32, 300 : i32], data = [#llvm.zero, #llvm.zero]
        llvm.func @nothing() { llvm.return }"
}

#[test]
fn constructors_run_on_loading_and_destructors_after_the_last_handle() {
    for incremental in [true, false] {
        let runtime = beaver_runtime::Runtime::builder()
            .no_disk_cache()
            .incremental(incremental)
            .build()
            .unwrap();
        let artifact = runtime.compile(&Plan::new(), constructors_and_destructors()).unwrap();
        let function = runtime
            .jit_with(&artifact, &JitOptions::new().function("note", note as extern "C" fn(i32)))
            .unwrap()
            .function::<fn()>("nothing")
            .unwrap();
        assert_eq!(NOTED.take(), [1, 2]);
        drop(function);
        assert_eq!(NOTED.take(), [3, 4]);
    }
}

#[test]
fn missing_symbols_are_all_named_before_anything_runs() {
    let runtime = runtime();
    let source = constructors_and_destructors()
        + "\nllvm.func @left()\nllvm.func @right()\nllvm.func @unused()\nllvm.func @f() {\n llvm.call @right() : () -> ()\n llvm.call @left() : () -> ()\n llvm.return\n}";
    let artifact = runtime.compile(&Plan::new(), source).unwrap();
    let options = JitOptions::new().function("note", note as extern "C" fn(i32));
    let error =
        assert_error(runtime.jit_with(&artifact, &options), ErrorKind::Link, &["`left`, `right`"]);
    assert!(NOTED.take().is_empty() && !error.message().contains("unused"));
    assert_error(
        runtime.jit_with(&artifact, &options.clone().function("left", note as extern "C" fn(i32))),
        ErrorKind::Signature,
        &["`void ()`", "`void (i32)`"],
    );
    assert_error(
        runtime.jit_with(&artifact, &options.library("no/such.so")),
        ErrorKind::Link,
        &["no/such.so"],
    );
}

#[test]
fn a_host_function_gets_a_clean_bool_and_no_other_narrow_integer() {
    extern "C" fn widen(flag: bool) -> i32 {
        flag.into()
    }
    let runtime = runtime();
    let source = "func.func private @widen(i1) -> i32
        func.func @f(%x: i32) -> i32 {\n %b = arith.trunci %x : i32 to i1\n %r = call @widen(%b) : (i1) -> i32\n return %r : i32\n}";
    let artifact = runtime.compile(&stock::to_llvm(), source).unwrap();
    let options = JitOptions::new().function("widen", widen as extern "C" fn(bool) -> i32);
    let function =
        runtime.jit_with(&artifact, &options).unwrap().function::<fn(i32) -> i32>("f").unwrap();
    // SAFETY: it only calls `widen`.
    assert_eq!([0x7e, 0x7f].map(|x| unsafe { function.call((x,)) }), [0, 1]);
}

#[test]
fn a_section_may_hold_constants_and_variables() {
    let main = "llvm.func @main() -> i32 {
          %g = llvm.mlir.addressof @g : !llvm.ptr
          %old = llvm.load volatile %g : !llvm.ptr -> i32
          llvm.store volatile %old, %g : i32, !llvm.ptr
          llvm.return %old : i32
        }";
    let globals = "llvm.mlir.global constant @k(1 : i32) {section = \"mine\"} : i32\nllvm.mlir.global @g(2 : i32) {section = \"mine\"} : i32";
    let sandbox = Sandbox::new();
    sandbox.write("g.mlir", format!("{globals}\n{main}"));
    assert_eq!(sandbox.beaver(&["run", "g.mlir"]).ok(), "2\n");
    sandbox.beaver(&["build", "g.mlir", "--emit", "exe", "-o", "g"]).ok();
    assert_eq!(sandbox.run(&["./g"]).code, Some(2));
}

#[test]
fn shared_libraries_supply_symbols() {
    let sandbox = Sandbox::new();
    sandbox.write("sensor.c", "int read_sensor(void) { return 23; }");
    sandbox.run(&["cc", "-shared", "-fPIC", "sensor.c", "-o", "libsensor.so"]).ok();
    assert_eq!(
        sandbox.beaver(&["run", &input("missing-symbol.mlir"), "--shared-libs=libsensor.so"]).ok(),
        "23\n"
    );
}

#[test]
fn the_runner_libraries_are_found_without_flags() {
    let sandbox = Sandbox::new();
    let source = "func.func private @printMemrefI32(tensor<*xi32>)
        func.func @main() {
          %t = arith.constant dense<[4, 5]> : tensor<2xi32>
          %u = tensor.cast %t : tensor<2xi32> to tensor<*xi32>
          func.call @printMemrefI32(%u) : (tensor<*xi32>) -> ()
          %v = arith.constant dense<1.5> : vector<2xf32>
          vector.print %v : vector<2xf32>
          return
        }";
    sandbox.write("print.mlir", source);
    assert_has(sandbox.beaver(&["run", "print.mlir"]).ok(), &["[4,  5]", "( 1.5, 1.5 )"]);
}

#[test]
fn ir_that_is_not_lowered_lists_its_ops() {
    let runtime = runtime();
    let artifact =
        runtime.compile(&Plan::new(), std::path::PathBuf::from(input("loop.mlir"))).unwrap();
    assert_error(
        runtime.jit(&artifact),
        ErrorKind::NotLowered,
        &["`arith.constant` (3)", "`scf.for` (1)", "loop.mlir:1:1"],
    );
}

#[test]
fn code_for_another_machine_is_not_loaded() {
    let runtime = runtime();
    let plan = stock::to_llvm()
        .set_target(Target::new().with_triple("riscv64-unknown-linux-gnu"))
        .unwrap();
    assert_error(
        runtime.jit(&runtime.compile(&plan, ADD).unwrap()),
        ErrorKind::Target,
        &["cannot run on this machine"],
    );
}

#[test]
#[cfg(target_arch = "x86_64")]
fn what_llvm_cannot_compile_is_an_error_and_the_process_lives() {
    let runtime = runtime();
    let compile = |target: Target, body: &str| {
        runtime.jit(
            &runtime
                .compile(
                    &Plan::new().set_target(target).unwrap(),
                    format!("llvm.func @f(%x: i32) -> i32 {{\n{body}\n}}"),
                )
                .unwrap(),
        )
    };
    let assembly = "llvm.inline_asm has_side_effects \"no such instruction\", \"\" : () -> ()\nllvm.return %x : i32";
    assert_error(compile(Target::new(), assembly), ErrorKind::Codegen, &["`f`"]);
    let checksum = "%r = llvm.call_intrinsic \"llvm.x86.sse42.crc32.32.32\"(%x, %x) : (i32, i32) -> i32\nllvm.return %r : i32";
    assert_error(
        compile(Target::new().with_cpu("x86-64"), checksum),
        ErrorKind::Codegen,
        &["`f`", "crc32"],
    );
    compile(Target::new(), "llvm.return %x : i32").unwrap();
}
