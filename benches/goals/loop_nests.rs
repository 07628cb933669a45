//! How fast the default plan's code runs, against that of `mlir-opt | mlir-runner -O2`. Each program times itself.

use crate::program::{BEAVER, run};
use crate::workload::{PIPELINE, kernels};
use crate::{Goal, report};

/// A `main` that gives the seconds of the fastest of 30 calls of `@work`, which takes and gives an `f32`.
const TIMER: &str = "func.func private @rtclock() -> f64
memref.global @state : memref<f32> = dense<0.5>
func.func @main() -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rounds = arith.constant 30 : index
  %long = arith.constant 1.0e9 : f64
  %state = memref.get_global @state : memref<f32>
  %best = scf.for %round = %c0 to %rounds step %c1 iter_args(%so_far = %long) -> f64 {
    %start = func.call @rtclock() : () -> f64
    %x = memref.load %state[] : memref<f32>
    %y = func.call @work(%x) : (f32) -> f32
    %kept = arith.minnumf %x, %y : f32
    memref.store %kept, %state[] : memref<f32>
    %end = func.call @rtclock() : () -> f64
    %taken = arith.subf %end, %start : f64
    %least = arith.minnumf %so_far, %taken : f64
    scf.yield %least : f64
  }
  %seconds = arith.truncf %best : f64 to f32
  return %seconds : f32
}\n";

/// `@work` runs `op` on two tensors that are filled with its argument, and reads an element of the result.
fn on_tensors([a, b, result]: [&str; 3], op: &str) -> String {
    let [a, b, result] = [a, b, result].map(|shape| format!("tensor<{shape}xf32>"));
    let op = op.replace("OPERANDS", &format!("ins(%a, %b : {a}, {b}) outs(%c : {result})"));
    format!(
        "func.func @op(%a: {a}, %b: {b}, %x: f32) -> {result} attributes {{passthrough = [\"noinline\"]}} {{
  %empty = tensor.empty() : {result}
  %c = linalg.fill ins(%x : f32) outs(%empty : {result}) -> {result}
  %r = {op} -> {result}
  return %r : {result}
}}
func.func @work(%x: f32) -> f32 {{
  %a = tensor.splat %x : {a}
  %b = tensor.splat %x : {b}
  %r = call @op(%a, %b, %x) : ({a}, {b}, f32) -> {result}
  %c0 = arith.constant 0 : index
  %e = tensor.extract %r[{}] : {result}
  return %e : f32
}}\n",
        vec!["%c0"; result.matches('x').count()].join(", ")
    )
}

/// `@work` runs `body` in `affine` loops over 1..255, on three matrices that are globals.
fn affine(loops: &[&str], body: &str) -> String {
    let ty = "memref<256x256xf32>";
    let [globals, uses] = [true, false].map(|declares| {
        String::from_iter(["a", "b", "c"].map(|name| match declares {
            true => format!("memref.global @{name} : {ty} = uninitialized\n"),
            false => format!("%{name} = memref.get_global @{name} : {ty}\n"),
        }))
    });
    let open =
        String::from_iter(loops.iter().map(|index| format!("affine.for %{index} = 1 to 255 {{\n")));
    let (body, close) = (body.replace("]\n", &format!("] : {ty}\n")), "}\n".repeat(loops.len()));
    format!(
        "{globals}func.func @work(%x: f32) -> f32 {{\n{uses}{open}{body}{close}return %x : f32\n}}\n"
    )
}

pub(crate) fn against_the_runner() {
    let scratch = tempfile::tempdir().unwrap();
    let directory = scratch.path();
    let product =
        "%p = affine.load %a[%i, %k]\n%q = affine.load %b[%k, %j]\n%r = affine.load %c[%i, %j]
%m = arith.mulf %p, %q : f32\n%s = arith.addf %r, %m : f32\naffine.store %s, %c[%i, %j]\n";
    let stencil = "%p = affine.load %a[%i - 1, %j]\n%q = affine.load %a[%i, %j + 1]
%s = arith.addf %p, %q : f32\naffine.store %s, %b[%i, %j]\n";
    let small = kernels(200, None)
        .replace("@main() -> f32 {\n  %x = arith.constant 0.5 : f32", "@work(%x: f32) -> f32 {");
    let cases = [
        ("the 200 kernels", small),
        ("matmul", on_tensors(["129x200", "200x150", "129x150"], "linalg.matmul OPERANDS")),
        (
            "small matmuls",
            on_tensors(["2000x4x4", "2000x4x4", "2000x4x4"], "linalg.batch_matmul OPERANDS"),
        ),
        ("matvec", on_tensors(["700x700", "700", "700"], "linalg.matvec OPERANDS")),
        ("add", on_tensors(["300x301"; 3], "linalg.add OPERANDS")),
        ("3x3 convolution", on_tensors(["202x202", "3x3", "200x200"], "linalg.conv_2d OPERANDS")),
        (
            "convolution of channels",
            on_tensors(
                ["1x18x18x16", "3x3x16x24", "1x16x16x24"],
                "linalg.conv_2d_nhwc_hwcf OPERANDS",
            ),
        ),
        (
            "pooling",
            on_tensors(["1x16x66x66", "3x3", "1x16x64x64"], "linalg.pooling_nchw_max OPERANDS"),
        ),
        ("affine gemm", affine(&["i", "k", "j"], product)),
        ("affine stencil", affine(&["i", "j"], stencil)),
    ];
    let pipeline = PIPELINE.replacen("canonicalize", "lower-affine,canonicalize", 1);
    // The peer gets the allocator's settings that `beaver run` has, so that page faults do not decide the ratio.
    let pipe = "export MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=67108864; mlir-opt-22 in.mlir --pass-pipeline=\"$0\" --emit-bytecode \
        | mlir-runner-22 -O2 --shared-libs=\"$(llvm-config-22 --libdir)/libmlir_c_runner_utils.so\"";
    for (name, source) in cases {
        std::fs::write(directory.join("in.mlir"), source + TIMER).unwrap();
        let seconds = |command: &[&str]| run(directory, command).1.trim().parse::<f64>().unwrap();
        let peer = seconds(&["sh", "-c", pipe, &pipeline]);
        for level in ["-O2", "-O3"] {
            let ours = seconds(&[BEAVER, "run", "in.mlir", level]);
            let figures = format!("{:.0} µs against {:.0} µs", 1e6 * ours, 1e6 * peer);
            report(
                &format!("{name}, {level}: times the peer's time"),
                figures,
                ours / peer,
                Goal::AtMost(1.05),
            );
        }
    }
}
