//! Random contractions, networks, quantised layers, attentions and loop nests give under the fast plans just what plain loops give.
//!
//! Their elements are small whole numbers, whose sums are exact in any order.

mod attention;
mod contraction;
mod kernel;
mod nests;
mod network;
mod others;
mod parts;
mod quantised;

use crate::support::*;
use parts::Random;

type Case = fn(usize, &mut Random) -> String;

const FLOATS: &[Case] = &[contraction::case, contraction::case, network::case];
const NARROW: &[Case] = &[quantised::case, others::case];
const ALL: &[Case] = &[
    contraction::case,
    network::case,
    quantised::case,
    others::case,
    quantised::case,
    others::case,
    attention::case,
    nests::case,
];

/// A sandbox with a program that prints a line for each case, and what plain loops print.
fn program(seed: u8, (cases, count): (&[Case], usize)) -> (Sandbox, String) {
    let seed = std::env::var("KERNELS_SEED").map_or(seed, |given| given.parse().unwrap());
    let sandbox = Sandbox::new();
    let mut random = Random::new(seed);
    let call = |number| {
        format!(
            "%v{number} = func.call @case{number}() : () -> i32\n%n{number} = llvm.call @printf(%format, %v{number}) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32) -> i32\n"
        )
    };
    let case = |number: usize| cases[number % cases.len()];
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

/// Each of `made` is in the names of the kernels, so that the cases are known to reach them.
fn check_here(seed: u8, cases: (&[Case], usize), made: &[&str]) {
    let (sandbox, expected) = program(seed, cases);
    assert_has(sandbox.shell("$beaver opt in.mlir --plan fast_cpu | grep -o 'func @[a-z_]*\\|@panels_[a-z0-9]*\\|intr.umin' | sort -u"), made);
    assert_same(
        &sandbox.shell("$beaver build in.mlir --plan fast_cpu --emit exe -o fast && ./fast"),
        &expected,
        &sandbox,
        "one thread",
    );
    let threads = sandbox.shell("$beaver build in.mlir --plan parallel_cpu -O1 --emit exe -o threads && OMP_NUM_THREADS=3 ./threads");
    assert_same(&threads, &expected, &sandbox, "three threads");
}

/// Keeps the program of a failure where `KERNELS_KEEP` says.
fn assert_same(printed: &str, expected: &str, sandbox: &Sandbox, how: &str) {
    let differ = printed
        .lines()
        .zip(expected.lines())
        .enumerate()
        .filter(|(_, (left, right))| left != right);
    if let Some(path) = std::env::var_os("KERNELS_KEEP").filter(|_| printed != expected) {
        std::fs::copy(sandbox.path("in.mlir"), path).unwrap();
    }
    assert!(
        printed == expected,
        "with {how}, these cases differ: {:?}",
        Vec::from_iter(differ.map(|(number, _)| number))
    );
}

#[test]
fn contractions_and_networks() {
    check_here(1, (FLOATS, 90), &["func @multiply_", "func @convolve_", "@panels_"]);
}

#[test]
fn quantised_and_narrow_products_searches_and_transposes() {
    check_here(
        4,
        (NARROW, 120),
        &["func @multiply_", "func @convolve_", "@panels_i8", "func @transpose_", "intr.umin"],
    );
}

#[test]
fn attentions() {
    check_here(5, (&[attention::case], 24), &["func @reduce_absf_", "func @map_exp_"]);
}

#[test]
fn loop_nests() {
    check_here(6, (&[nests::case], 120), &["func @multiply_", "func @reduce_", "func @map_"]);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn with_the_tiles_of_each_kind_of_x86() {
    let (sandbox, expected) = program(2, (ALL, 48));
    let cpus = [
        ("cascadelake", "vpdpbusd.512", is_x86_feature_detected!("avx512vnni")),
        ("skylake-avx512", "pmaddw.d.512", is_x86_feature_detected!("avx512bw")),
        ("alderlake", "vpdpbusd.256", is_x86_feature_detected!("avxvnni")),
        ("haswell", "avx2.pmadd.wd", is_x86_feature_detected!("avx2")),
        ("x86-64", "sse2.pmadd.wd", true),
    ];
    for (cpu, instruction, runs_here) in cpus {
        sandbox.shell(&format!("$beaver opt in.mlir --plan fast_cpu --cpu {cpu} -o tiled.mlir && grep -q {instruction} tiled.mlir && $beaver build tiled.mlir --cpu {cpu} -O1 --emit exe -o fast"));
        if runs_here {
            assert_same(&sandbox.shell("./fast"), &expected, &sandbox, cpu);
        }
    }
}

#[test]
#[ignore = "needs gcc-aarch64-linux-gnu and qemu-user, which .ci/run installs"]
fn on_aarch64() {
    let (sandbox, expected) = program(3, (ALL, 64));
    for cpu in ["generic", "neoverse-n1"] {
        let build = format!(
            "$beaver build in.mlir --plan fast_cpu --target aarch64-linux-gnu --cpu {cpu} --emit exe -o fast"
        );
        assert_same(
            &sandbox.shell(&format!("{build} && qemu-aarch64 -L /usr/aarch64-linux-gnu fast")),
            &expected,
            &sandbox,
            cpu,
        );
    }
    assert_has(
        sandbox.shell(
            "$beaver opt in.mlir --plan fast_cpu --target aarch64-linux-gnu --cpu neoverse-n1",
        ),
        &["neon.sdot"],
    );
}
