//! Object files, libraries and headers, linked and run.

use crate::support::*;
use crate::workload::kernels;
use beaver_runtime::{ErrorKind, Relocation, Runtime, Target, stock};

const KERNELS: &str = "
func.func private @helper(%x: i32) -> i32 attributes {passthrough = [\"noinline\"]} {
  %r = arith.muli %x, %x : i32
  return %r : i32
}
func.func @square(%x: i32) -> i32 {
  %r = func.call @helper(%x) : (i32) -> i32
  return %r : i32
}
func.func @is_odd(%x: i32) -> i1 {
  %r = arith.trunci %x : i32 to i1
  return %r : i1
}
func.func @\"odd name */\"(%x: index) -> (index, f64) {
  %half = arith.constant 0.5 : f64
  return %x, %half : index, f64
}
func.func @int() { return }
func.func @wrapped(%m: memref<f32>) attributes {llvm.emit_c_interface} { return }
func.func @every_other(%t: tensor<2x4xf32>) -> tensor<2x2xf32> {
  %k = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %s = tensor.extract_slice %t[0, 1] [2, 2] [1, 2] : tensor<2x4xf32> to tensor<2x2xf32>
  %e = bufferization.alloc_tensor() copy(%s) : tensor<2x2xf32>
  %r = arith.addf %e, %k : tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}
";

const CALLER: &str = r#"
#include "kernels.h"
#include "kernels.h"
#include <stdio.h>
#include <stdlib.h>
#ifdef __cplusplus
extern "C"
#endif
void note(int value) { printf("%d ", value); }
int helper(void) { return 0; }
int main(void) {
  float data[8] = {0, 10, 20, 30, 40, 50, 60, 70};
  beaver_memref_f32_2d in = {data, data, 0, {2, 4}, {4, 1}}, out;
  odd_name____results pair;
  _mlir_ciface_every_other(&out, &in);
  _mlir_ciface_odd_name___(&pair, 9);
  int_();
  printf("%d %d %d %g %g ", square(7), (int)is_odd(6), (int)pair.result0, pair.result1, out.aligned[3]);
  free(out.allocated);
  return helper();
}
"#;

const PRINTED: &str = "1 2 49 0 9 0.5 74 3 4 ";

fn sandbox_with(build: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "kernels.mlir",
        KERNELS.to_owned() + &crate::linking::constructors_and_destructors(),
    );
    sandbox.write("caller.c", CALLER);
    sandbox.beaver(&[&["build", "kernels.mlir", "--header", "kernels.h"], build].concat()).ok();
    sandbox
}

#[test]
fn each_kind_of_output_links_and_runs() {
    let cases: [(&[&str], &[&str]); 7] = [
        (&["--emit", "obj", "-o", "k.o"], &["cc", "-std=c11", "caller.c", "k.o"]),
        (&["--emit", "obj", "-o", "k.o"], &["c++", "-x", "c++", "caller.c", "-x", "none", "k.o"]),
        (&["--emit", "obj", "-o", "k.o", "--whole-module", "-O1"], &["cc", "caller.c", "k.o"]),
        (
            &["--emit", "obj", "-o", "k.o", "--relocation", "static", "-O0"],
            &["cc", "-no-pie", "caller.c", "k.o"],
        ),
        (&["--emit", "static", "-o", "libk.a"], &["cc", "caller.c", "libk.a"]),
        (&["--emit", "shared", "-o", "libk.so"], &["cc", "caller.c", "./libk.so"]),
        (&["--emit", "asm", "-o", "k.s"], &["cc", "caller.c", "k.s"]),
    ];
    for (build, link) in cases {
        let sandbox = sandbox_with(build);
        sandbox
            .run(&[link, &["-Wall", "-Werror", "-Wl,--fatal-warnings", "-o", "program"]].concat())
            .ok();
        assert_eq!(sandbox.run(&["./program"]).ok(), PRINTED, "{build:?}");
    }
}

#[test]
#[ignore = "needs gcc-aarch64-linux-gnu and qemu-user, which .ci/run installs"]
fn aarch64_code_links_and_runs() {
    for (emit, output) in [("obj", "k.o"), ("shared", "./libk.so")] {
        let sandbox = sandbox_with(&[
            "--target",
            "aarch64-linux-gnu",
            "--cpu",
            "cortex-a72",
            "--emit",
            emit,
            "-o",
            output,
        ]);
        sandbox.run(&["aarch64-linux-gnu-gcc", "caller.c", output, "-o", "program"]).ok();
        assert_eq!(
            sandbox.run(&["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "program"]).ok(),
            PRINTED
        );
    }
}

#[test]
fn output_is_the_same_whatever_the_directory_the_threads_and_the_cache() {
    for emit in ["obj", "shared", "asm", "llvm-ir", "static"] {
        let build = |threads: &str, is_warm: bool| {
            let sandbox = Sandbox::new();
            let source = sandbox.path("k.mlir").display().to_string();
            for edited in [Some(1), None].into_iter().skip(usize::from(!is_warm)) {
                sandbox.write(&source, kernels(3, edited) + KERNELS);
                sandbox
                    .beaver(&[
                        "build",
                        &source,
                        "--emit",
                        emit,
                        "--threads",
                        threads,
                        "-O1",
                        "-o",
                        &format!("out{threads}"),
                    ])
                    .ok();
            }
            std::fs::read(sandbox.path(format!("out{threads}"))).unwrap()
        };
        assert!(build("1", false) == build("4", true), "{emit}");
    }
}

#[test]
fn objects_and_the_jit_share_their_machine_code() {
    let sandbox = Sandbox::new();
    let runtime = runtime();
    let artifact = runtime.compile(&stock::to_llvm(), LOOP).unwrap();
    runtime.jit(&artifact).unwrap();
    let report = runtime.emit_object(&artifact, sandbox.path("loop.o")).unwrap();
    assert_eq!((report.compiled.len(), report.reused), (0, 1));
    runtime.emit_executable(&artifact, sandbox.path("loop")).unwrap();
    assert_eq!(sandbox.run(&["sh", "-c", "cp loop copy && ./copy"]).code, Some(45));
}

fn emit(
    target: Target,
    source: &str,
    emit: fn(
        &Runtime,
        &beaver_runtime::Artifact,
        std::path::PathBuf,
    ) -> Result<beaver_runtime::CodeReport, beaver_runtime::Error>,
) -> String {
    let sandbox = Sandbox::new();
    let runtime = runtime();
    emit(
        &runtime,
        &runtime.compile(&stock::to_llvm().set_target(target).unwrap(), source).unwrap(),
        sandbox.path("out"),
    )
    .unwrap();
    sandbox.read("out")
}

#[test]
fn the_cpu_features_level_and_relocation_are_honoured() {
    let source = "memref.global @g : memref<8xf32> = uninitialized
        func.func @f() {
          %c0 = arith.constant 0 : index
          %g = memref.get_global @g : memref<8xf32>
          %v = vector.load %g[%c0] : memref<8xf32>, vector<8xf32>
          %r = arith.addf %v, %v : vector<8xf32>
          vector.store %r, %g[%c0] : memref<8xf32>, vector<8xf32>
          return
        }";
    let x86 = || Target::new().with_triple("x86_64-unknown-linux-gnu");
    let assembly = |target| emit(target, source, Runtime::emit_assembly);
    assert!(!assembly(x86()).contains("ymm"));
    assert!(
        assembly(x86().with_cpu("haswell")).contains("ymm")
            && assembly(x86().with_features("+avx")).contains("ymm")
    );
    assert!(!assembly(x86().with_cpu("haswell").with_features("-avx")).contains("ymm"));
    let address = "llvm.mlir.global internal @g(0 : i32) : i32\nllvm.func @f() -> !llvm.ptr {\n %g = llvm.mlir.addressof @g : !llvm.ptr\n llvm.return %g : !llvm.ptr\n}";
    let private = |target| emit(target, address, Runtime::emit_assembly);
    assert!(
        !private(x86()).contains("$g")
            && private(x86().with_relocation(Relocation::Static)).contains("$g")
    );
    let has_loop = |level| {
        emit(Target::new().with_opt_level(level), LOOP, Runtime::emit_llvm_ir).contains("phi")
    };
    assert!(has_loop(0) && !has_loop(2));
}

#[test]
fn index_has_the_width_of_an_explicit_triple() {
    let source = "func.func @f(%t: tensor<?xf32>, %i: index) -> (index, f32) {
          %zero = arith.constant 0.0 : f32
          %v = vector.transfer_read %t[%i], %zero : tensor<?xf32>, vector<4xf32>
          %s = vector.reduction <add>, %v : vector<4xf32> into f32
          %j = arith.addi %i, %i : index
          return %j, %s : index, f32
        }
        func.func @copy(%from: memref<*xf32>, %to: memref<*xf32>) {
          memref.copy %from, %to : memref<*xf32> to memref<*xf32>
          return
        }";
    let arm = Target::new().with_triple("armv7-unknown-linux-gnueabihf");
    let ir =
        emit(arm.clone().with_opt_level(0), &format!("{source}{KERNELS}"), Runtime::emit_llvm_ir);
    assert_has(
        &ir,
        &[
            "target triple = \"armv7",
            "{ i32, float } @f(ptr %0, ptr %1, i32 %2, i32 %3, i32 %4, i32 %5)",
            "@memrefCopy(i32",
        ],
    );
    assert!(!optimised(&stock::to_llvm(), ADD).contains("data_layout"));
    let refused = [
        ("convert-to-llvm", arm.clone(), "64 bits"),
        ("convert-arith-to-llvm, convert-func-to-llvm", arm, "64 bits"),
        (
            "convert-func-to-llvm{index-bitwidth=32}",
            Target::new().with_triple("aarch64-linux-gnu"),
            "32 bits",
        ),
    ];
    for (pipeline, target, width) in refused {
        assert_error(
            runtime().compile(&plan(pipeline).set_target(target).unwrap(), ADD),
            ErrorKind::Target,
            &["lowers `index` to", width],
        );
    }
}

#[test]
fn an_unknown_triple_cpu_or_feature_is_an_error() {
    let x86 = || Target::new().with_triple("x86_64-linux-gnu");
    let cases = [
        (Target::new().with_triple("arch64-linux-gnu"), "unknown architecture `arch64`"),
        (Target::new().with_triple("x86_64-pc-linus-gnu"), "`linus`"),
        (x86().with_cpu("haswel"), "did you mean `haswell`?"),
        (x86().with_features("+avx3"), "has no feature `avx3`"),
        (
            Target::new().with_triple("riscv64-linux-gnu").with_cpu("native"),
            "`native` means nothing",
        ),
    ];
    for (target, message) in cases {
        assert_error(
            runtime().compile(&stock::to_llvm().set_target(target).unwrap(), ADD),
            ErrorKind::Target,
            &[message],
        );
    }
}

#[test]
fn a_failure_to_write_is_an_error_and_leaves_the_old_file() {
    let sandbox = Sandbox::new();
    sandbox
        .beaver(&["build", &input("add.mlir"), "-o", "absent/add.o"])
        .fails(&["cannot write `absent/add.o`"]);
    sandbox.write("void.mlir", "func.func @main() { return }");
    sandbox
        .beaver(&["build", "void.mlir", "--emit", "exe", "-o", "void"])
        .fails(&["return its exit status"]);
    sandbox.write("libadd.so", "old");
    Ran::of(
        sandbox
            .beaver_command(&["build", &input("add.mlir"), "--emit", "shared", "-o", "libadd.so"])
            .env("CC", "no-such-cc"),
    )
    .fails(&["`no-such-cc`", "`CC`"]);
    assert_eq!(sandbox.read("libadd.so"), "old");
}
