//! What `Build` tells Cargo. `examples/prebuilt` tests the functions that it gives.

use crate::support::*;
use beaver_runtime::{Build, Target, stock};

const KERNEL: &str = r#"module attributes {llvm.module_asm = [".include \22outer.s\22"]} {
  func.func private @from_c() -> i32
  func.func private @printI64(i64)
  func.func @answer() -> i32 {
    %n = call @from_c() : () -> i32
    %wide = arith.extsi %n : i32 to i64
    call @printI64(%wide) : (i64) -> ()
    return %n : i32
  }
}"#;

/// This test stands in for the script, and the crate's own script repeats what it said, so that Cargo need not build Beaver.
#[test]
fn link_arguments_reach_a_dependent_crate_and_included_files_are_watched() {
    if let Ok(libraries) = std::env::var("TEST_LIBRARIES") {
        let target =
            Target::default().with_link_arg(format!("-L{libraries}")).with_link_arg("-lextra");
        println!();
        return Build::new(&stock::to_llvm().set_target(target).unwrap())
            .file("kernel.mlir")
            .compile("kernels")
            .unwrap();
    }
    let sandbox = Sandbox::new();
    sandbox.shell("mkdir -p out libraries kernels/src user/src");
    sandbox.write("kernel.mlir", KERNEL);
    sandbox.write("outer.s", ".pushsection .rodata\n.incbin \"table.bin\"\n.popsection\n");
    sandbox.write("table.bin", "table");
    sandbox.shell("echo 'int from_c(void) { return 42; }' | cc -x c -c - -o extra.o && ar rcs libraries/libextra.a extra.o");
    let triple = format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
    let mut script = sandbox.command(std::env::current_exe().unwrap());
    script
        .args(["build_scripts::link_arguments_reach", "--nocapture"])
        .envs([("TARGET", &triple), ("HOST", &triple)]);
    script
        .env("OUT_DIR", sandbox.path("out"))
        .env("TEST_LIBRARIES", sandbox.path("libraries"))
        .env("OPT_LEVEL", "0");
    let said = Ran::of(&mut script).ok();
    assert_has(&said, &["rerun-if-changed=outer.s\n", "rerun-if-changed=table.bin\n"]);
    sandbox.write("kernels/build.rs", format!("fn main() {{ print!(\"{{}}\", {said:?}); }}"));
    sandbox.write("kernels/src/lib.rs", sandbox.read("out/kernels.rs"));
    sandbox.write("kernels/Cargo.toml", "[package]\nname = 'kernels'\nedition = '2024'");
    sandbox.write(
        "user/Cargo.toml",
        "[package]\nname = 'user'\nedition = '2024'\n[dependencies]\nkernels.path = '../kernels'",
    );
    sandbox
        .write("user/src/main.rs", "fn main() { assert_eq!(unsafe { kernels::answer() }, 42); }");
    sandbox
        .run(&[
            env!("CARGO"),
            "build",
            "--offline",
            "--manifest-path",
            "user/Cargo.toml",
            "--target-dir",
            "target",
        ])
        .ok();
    assert_eq!(
        Ran::of(sandbox.command(sandbox.path("target/debug/user")).env_remove("LD_LIBRARY_PATH"))
            .ok(),
        "42"
    );
}
