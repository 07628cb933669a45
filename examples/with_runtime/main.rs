//! Links a runtime that is written in Rust into compiled code, where LLVM inlines it.
//!
//! A real compiler makes the bitcode in its `build.rs`, and holds it with `include_bytes!`.

mod runtime;

use beaver_runtime::{Runtime, stock};
use std::process::Command;

const PROGRAM: &str = "func.func private @next_random() -> i64
func.func @sum(%count: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %total = scf.for %i = %zero to %count step %one iter_args(%sum = %zero) -> i64 : i64 {
    %random = func.call @next_random() : () -> i64
    %next = arith.addi %sum, %random : i64
    scf.yield %next : i64
  }
  return %total : i64
}";

fn main() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let directory = tempfile::tempdir()?;
    let [source, bitcode, ir] =
        ["runtime.rs", "runtime.bc", "linked.ll"].map(|name| directory.path().join(name));
    std::fs::write(&source, include_str!("runtime.rs"))?;
    let flags =
        ["--edition=2024", "--crate-type=lib", "--emit=llvm-bc", "-O", "-Cpanic=abort", "-o"];
    if !Command::new("rustc").arg(&source).args(flags).arg(&bitcode).status()?.success() {
        return Err("rustc cannot compile the runtime".into());
    }

    let beaver = Runtime::new()?;
    let artifact = beaver
        .compile(&stock::to_llvm(), PROGRAM)?
        .with_linked("runtime.bc", std::fs::read(bitcode)?);
    // SAFETY: it only adds what the runtime gives it.
    let sum = unsafe { beaver.jit(&artifact)?.function::<fn(u64) -> u64>("sum")?.call((1000,)) };
    println!("the same sum as in Rust: {}", sum == runtime::sum(1000));

    beaver.emit_llvm_ir(&artifact, &ir)?;
    let calls = std::fs::read_to_string(ir)?
        .lines()
        .filter(|line| line.contains("call") && line.contains("@next_random"))
        .count();
    println!("calls of the runtime that are left: {calls}");
    Ok(())
}
