//! What a newcomer meets first: the runtime's build script, and `tools/with-mlir`.

use crate::support::*;
use std::path::PathBuf;
use std::process::Command;

/// The newest of the programs that Cargo has made from `beaver-runtime/build.rs`.
fn build_script() -> PathBuf {
    let built = PathBuf::from(env!("CARGO_BIN_EXE_beaver-under-test")).with_file_name("build");
    let folders = std::fs::read_dir(built).unwrap().map(|entry| entry.unwrap());
    let folders =
        folders.filter(|entry| entry.file_name().to_string_lossy().starts_with("beaver-runtime-"));
    let scripts =
        folders.map(|entry| entry.path().join("build-script-build")).filter(|path| path.exists());
    scripts.max_by_key(|path| path.metadata().unwrap().modified().unwrap()).unwrap()
}

#[test]
fn an_mlir_without_rtti_or_with_assertions_is_refused() {
    let cases = [
        ("--has-rtti", "NO", "-DLLVM_ENABLE_RTTI=ON"),
        ("--assertion-mode", "ON", "-DLLVM_ENABLE_ASSERTIONS=OFF"),
    ];
    for (question, answer, remedy) in cases {
        let sandbox = Sandbox::new();
        let real = mlir_tool("llvm-config");
        sandbox.write(
            "script",
            format!("#!/bin/sh\n[ $1 = {question} ] && echo {answer} || {real} $1\n"),
        );
        sandbox.shell("install -D script bin/llvm-config");
        Ran::of(Command::new(build_script()).env("MLIR_SYS_220_PREFIX", sandbox.path("")))
            .fails(&[remedy]);
    }
}

#[test]
fn the_build_script_needs_no_mlir_for_documentation() {
    let mut script = Command::new(build_script());
    script.env("MLIR_SYS_220_PREFIX", "/nowhere");
    Ran::of(&mut script).fails(&["install MLIR 22"]);
    assert_has(Ran::of(script.env("DOCS_RS", "1")).ok(), &["cargo::rustc-env=BEAVER_BUILD="]);
}

#[test]
fn shared_libraries_need_both_the_feature_and_the_variable() {
    let halves = [
        ("CARGO_FEATURE_SHARED_MLIR", "MLIR_SYS_LINK_SHARED", "`.cargo/config.toml`"),
        ("MLIR_SYS_LINK_SHARED", "CARGO_FEATURE_SHARED_MLIR", "needs the feature `shared-mlir`"),
    ];
    for (given, missing, remedy) in halves {
        let sandbox = Sandbox::new();
        let mut script = Command::new(build_script());
        script.current_dir("beaver-runtime").env("OUT_DIR", sandbox.path(""));
        Ran::of(script.env("CARGO_PKG_VERSION", "0").env(given, "1").env_remove(missing))
            .fails(&[remedy]);
    }
}

#[test]
fn without_apt_the_script_says_what_to_install() {
    let sandbox = Sandbox::new();
    let mut script = Command::new("/bin/bash");
    script.args([concat!(env!("CARGO_MANIFEST_DIR"), "/tools/with-mlir"), "true"]).env_clear();
    script.env("PATH", sandbox.path("")).env("HOME", sandbox.path(""));
    Ran::of(script.env("MLIR_SYS_220_PREFIX", "/nowhere"))
        .fails(&["/nowhere", "Install LLVM and MLIR 22"]);
}
