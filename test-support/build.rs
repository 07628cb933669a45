//! Links the program under test as `beaver` itself is linked, and writes the calls of `tests/every_function.rs`.

mod calls;
#[allow(dead_code, reason = "the test shares only the names and the types of what it calls")]
#[path = "../beaver-runtime/build/enums.rs"]
mod enums;
#[path = "../beaver-runtime/build/names.rs"]
mod names;
#[path = "../beaver-runtime/build/program.rs"]
mod program;
#[allow(dead_code, reason = "the test shares only the names and the types of what it calls")]
#[path = "../beaver-runtime/build/writer.rs"]
mod writer;

use std::{env, fs, io, path::PathBuf};

fn main() -> io::Result<()> {
    for argument in program::link_arguments(env::var_os("CARGO_FEATURE_SHARED_MLIR").is_none()) {
        println!("cargo::rustc-link-arg-bin=beaver-under-test={argument}");
    }
    println!("cargo::rerun-if-changed=test-support/build.rs");
    let folder = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    fs::write(
        folder.join("calls.rs"),
        calls::calls(env::var_os("CARGO_FEATURE_ALL_DIALECTS").is_some()),
    )
}
