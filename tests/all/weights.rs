//! A large constant is stored once, and reaches the JIT and output files as it is.

use crate::support::*;
use crate::workload::{hex, weights};
use beaver_runtime::cache::{CacheStatus, MissReason};
use beaver_runtime::{Plan, Runtime, stock};

const LENGTH: usize = 100_000;
const BYTES: u64 = 40 * LENGTH as u64;

fn expected(first: i32) -> i32 {
    (0..10 * LENGTH as i32).fold(first, i32::wrapping_add)
}

#[track_caller]
fn run(runtime: &Runtime, plan: &Plan, source: &str) -> i32 {
    let jit = runtime.jit(&runtime.compile(plan, source).unwrap()).unwrap();
    // SAFETY: these programs stay within their buffers.
    unsafe { jit.function::<fn() -> i32>("main").unwrap().call(()) }
}

fn as_dense(source: &str) -> String {
    let inline = |text: String, index: usize| {
        text.replace(
            &format!("dense_resource<weights{index}>"),
            &format!("dense<\"0x{}\">", hex(index * LENGTH..(index + 1) * LENGTH)),
        )
    };
    (0..10).fold(source.split("{-#").next().unwrap().to_owned(), inline)
}

#[test]
fn the_cache_has_them_once_and_an_edit_adds_none() {
    for (plan, form) in
        [(stock::to_llvm(), str::to_owned as fn(&str) -> String), (stock::to_llvm(), as_dense)]
    {
        let sandbox = Sandbox::new();
        let size = |first| {
            assert_eq!(
                run(&sandbox.runtime(), &plan, &form(&weights(LENGTH, first))),
                expected(first)
            );
            sandbox.runtime().cache().stats().unwrap().disk_bytes
        };
        let [cold, warm, edited] = [0, 0, 1].map(size);
        assert!(
            BYTES < cold && cold < BYTES + BYTES / 10 && warm == cold && edited - cold < BYTES / 50,
            "{cold}, {warm}, {edited}"
        );
    }
}

#[test]
fn they_work_in_a_worker_and_whatever_the_cache_can_keep() {
    let sandbox = Sandbox::new();
    let in_worker = |directory| Runtime::builder().cache_dir(directory).isolated(true);
    let builders = [
        in_worker(sandbox.path("roomy")),
        in_worker(sandbox.path("too small for one")).cache_size(BYTES / 20),
        in_worker(sandbox.path("too small for all")).cache_size(BYTES / 4),
        in_worker(sandbox.write("no directory", "")),
        Runtime::builder().no_disk_cache().isolated(true),
        Runtime::builder().no_cache(),
        Runtime::builder().no_disk_cache().incremental(false),
    ];
    for runtime in builders.map(|builder| builder.build().unwrap()) {
        for first in [0, 0, 1] {
            assert_eq!(run(&runtime, &stock::to_llvm(), &weights(LENGTH, first)), expected(first));
        }
    }
}

#[test]
fn one_that_is_damaged_or_gone_is_a_miss() {
    let sandbox = Sandbox::new();
    let source = weights(LENGTH, 0);
    run(&sandbox.runtime(), &stock::to_llvm(), &source);
    let is_constant = |path: &std::path::PathBuf| path.metadata().unwrap().len() == BYTES / 10;
    let constants: Vec<_> = sandbox.entries().into_iter().filter(is_constant).collect();
    std::fs::write(&constants[0], vec![0; 4 * LENGTH]).unwrap();
    std::fs::write(&constants[1], []).unwrap();
    std::fs::remove_file(&constants[2]).unwrap();
    let runtime = sandbox.runtime();
    let artifact = runtime.compile(&stock::to_llvm(), &source).unwrap();
    assert_eq!(
        (artifact.cache_status(), artifact.pieces().compiled.len()),
        (&CacheStatus::Miss(MissReason::Evicted), 3)
    );
    assert_eq!(run(&sandbox.runtime(), &stock::to_llvm(), &source), expected(0));
    // An artifact keeps its own.
    runtime.cache().clear().unwrap();
    assert_has(artifact.text().unwrap(), &["weights9: \"0x04000000A0BB0D00"]);
    assert_eq!(run(&runtime, &Plan::new(), &artifact.text().unwrap()), expected(0));
}

/// Each call adds 1 to an element of a variable. The `i24`s and the global in a section must go through LLVM.
fn globals() -> String {
    let data = hex(0..6000);
    format!(
        r#"memref.global @counts : memref<6000xi32> = dense<"0x{data}"> {{alignment = 256}}
        memref.global "private" constant @odd : memref<8000xi24> = dense<"0x{data}">
        llvm.mlir.global internal constant @placed(dense<"0x{data}"> : tensor<6000xi32>) {{section = ".rodata.own"}} : !llvm.array<6000 x i32>
        func.func @main() -> i32 {{
          %i = arith.constant 4 : index
          %one = arith.constant 1 : i32
          %counts = memref.get_global @counts : memref<6000xi32>
          %old = memref.atomic_rmw addi %one, %counts[%i] : (i32, memref<6000xi32>) -> i32
          %odd = memref.get_global @odd : memref<8000xi24>
          %narrow = memref.load %odd[%i] : memref<8000xi24>
          %three = arith.extui %narrow : i24 to i32
          %placed = llvm.mlir.addressof @placed : !llvm.ptr
          %at = llvm.getelementptr %placed[20] : (!llvm.ptr) -> !llvm.ptr, i32
          %twenty = llvm.load %at : !llvm.ptr -> i32
          %sum = arith.addi %old, %three : i32
          %all = arith.addi %sum, %twenty : i32
          return %all : i32
        }}"#
    )
}

#[test]
fn each_load_has_its_own_copy_of_a_variable() {
    let sandbox = Sandbox::new();
    for _ in 0..2 {
        let runtime = sandbox.runtime();
        let jit = runtime.jit(&runtime.compile(&stock::to_llvm(), globals()).unwrap()).unwrap();
        let main = jit.function::<fn() -> i32>("main").unwrap();
        let counts = jit.address("counts").unwrap().cast::<i32>();
        // SAFETY: the program stays within its buffers, and `counts` has 6,000 elements.
        assert_eq!(unsafe { [main.call(()), main.call(()), *counts.add(4)] }, [27, 28, 6]);
        assert_eq!(counts.addr() % 256, 0);
    }
}

#[test]
fn every_kind_of_output_has_the_bytes() {
    let sandbox = Sandbox::new();
    for (source, status) in [(globals(), 27), (weights(LENGTH, 5), expected(5) & 255)] {
        sandbox.write("a.mlir", source);
        for (kind, file) in [("obj", "a.o"), ("shared", "a.so"), ("asm", "a.s")] {
            sandbox.beaver(&["build", "a.mlir", "--emit", kind, "-o", file]).ok();
            sandbox.run(&["cc", &format!("./{file}"), "-o", "a", "-Wl,--fatal-warnings"]).ok();
            assert_eq!(sandbox.run(&["./a"]).code, Some(status), "{kind}");
        }
        assert!(!sandbox.run(&["nm", "--extern-only", "a.o"]).ok().contains("__constant"));
    }
}

#[test]
fn a_library_has_a_build_id_of_its_own_weights_and_code() {
    let sandbox = Sandbox::new();
    let id = |source: String, flags: &str| {
        sandbox.write("a.mlir", source);
        sandbox.beaver_line(format!("build a.mlir --emit shared -o a.so {flags}").trim()).ok();
        let notes = sandbox.run(&["readelf", "--notes", "a.so"]).ok();
        notes.split_once("Build ID: ").unwrap().1.lines().next().unwrap().to_owned()
    };
    let source = as_dense(&weights(LENGTH, 0));
    let first = id(source.clone(), "");
    assert_eq!(id(source.clone(), "--no-cache"), first);
    assert_ne!(id(source.replacen("0x00000000", "0x07000000", 1), ""), first);
    assert_ne!(id(as_dense(&weights(LENGTH, 1)), ""), first);
    assert_eq!(id(source, "--link-arg=-Wl,--build-id=0x0123abcd"), "0123abcd");
}
