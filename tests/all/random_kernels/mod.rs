//! Random contractions, convolutions and small networks give under the fast plans just what plain loops give.
//!
//! Their elements are small whole numbers, whose sums are exact in any order.

mod contraction;
mod network;
mod parts;

use crate::support::*;
use parts::Random;

/// A sandbox with a program that prints a line for each case, and what plain loops print.
fn program(seed: u8, count: usize) -> (Sandbox, String) {
    let seed = std::env::var("KERNELS_SEED").map_or(seed, |given| given.parse().unwrap());
    let sandbox = Sandbox::new();
    let mut random = Random::new(seed);
    let call = |number| {
        format!(
            "%v{number} = func.call @case{number}() : () -> i32\n%n{number} = llvm.call @printf(%format, %v{number}) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32) -> i32\n"
        )
    };
    let case = |number: usize| [contraction::case, contraction::case, network::case][number % 3];
    let (cases, calls): (String, String) =
        (0..count).map(|number| (case(number)(number, &mut random), call(number))).collect();
    let main = format!(
        "func.func @main() -> i32 {{\n%format = llvm.mlir.addressof @format : !llvm.ptr\n{calls}%zero = arith.constant 0 : i32\nreturn %zero : i32\n}}"
    );
    sandbox.write("in.mlir", format!("llvm.mlir.global internal constant @format(\"%d\\0A\\00\")\nllvm.func @printf(!llvm.ptr, ...) -> i32\n{cases}{main}"));
    let expected = sandbox.shell("$beaver build in.mlir -O0 --emit exe -o plain && ./plain");
    assert_eq!(expected.lines().count(), count);
    (sandbox, expected)
}

#[test]
fn on_this_machine_on_one_thread_and_on_three() {
    let (sandbox, expected) = program(1, 90);
    let kernels = sandbox.shell("$beaver opt in.mlir --plan fast_cpu");
    assert_has(kernels, &["func @multiply_", "func @convolve_", "@panels_"]);
    assert_eq!(
        sandbox.shell("$beaver build in.mlir --plan fast_cpu --emit exe -o fast && ./fast"),
        expected
    );
    assert_eq!(sandbox.shell("$beaver build in.mlir --plan parallel_cpu -O1 --emit exe -o threads && OMP_NUM_THREADS=3 ./threads"), expected);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn with_the_tiles_of_avx512_avx2_and_sse() {
    let (sandbox, expected) = program(2, 45);
    for (cpu, vector) in [
        ("skylake-avx512", "vector<16xf32>"),
        ("haswell", "vector<8xf32>"),
        ("x86-64", "vector<4xf32>"),
    ] {
        // LLVM splits vectors that are too wide for this machine.
        let line = format!(
            "$beaver opt in.mlir --plan fast_cpu --cpu {cpu} -o tiled.mlir && grep -q '{vector}' tiled.mlir && $beaver build tiled.mlir -O1 --emit exe -o fast && ./fast"
        );
        assert_eq!(sandbox.shell(&line), expected, "{cpu}");
    }
}

#[test]
#[ignore = "needs gcc-aarch64-linux-gnu and qemu-user, which .ci/run installs"]
fn on_aarch64() {
    let (sandbox, expected) = program(3, 60);
    let line = "$beaver build in.mlir --plan fast_cpu --target aarch64-linux-gnu --emit exe -o fast && qemu-aarch64 -L /usr/aarch64-linux-gnu fast";
    assert_eq!(sandbox.shell(line), expected);
}
