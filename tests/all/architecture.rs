//! The invariants of `docs/architecture.md` that no other test holds.

use crate::support::*;
use std::path::{Path, PathBuf};

fn rust_files(directory: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(directory).unwrap().map(|file| file.unwrap().path());
    paths
        .flat_map(|path| if path.is_dir() { rust_files(&path) } else { vec![path] })
        .filter(|path| path.extension().is_some_and(|kind| kind == "rs"))
        .collect()
}

#[test]
fn plans_and_macros_depend_on_no_llvm() {
    for package in ["beaver-plan", "beaver-macros"] {
        let tree = Ran::of(std::process::Command::new(env!("CARGO")).args([
            "tree",
            "--offline",
            "--edges",
            "normal,build",
            "--package",
            package,
        ]))
        .ok();
        assert!(
            tree.contains("sha2")
                && !["melior", "mlir-sys", "llvm-sys"].iter().any(|name| tree.contains(name)),
            "{tree}"
        );
    }
    assert_has(include_str!("../../beaver-plan/src/lib.rs"), &["#![forbid(unsafe_code)]"]);
}

#[test]
fn raw_calls_stay_in_one_module_tree() {
    let is_raw = |path: &PathBuf| {
        ["mlir_sys", "llvm_sys", "shim::"]
            .iter()
            .any(|name| std::fs::read_to_string(path).unwrap().contains(name))
    };
    let raw: Vec<_> =
        rust_files(Path::new("beaver-runtime/src")).into_iter().filter(is_raw).collect();
    assert!(
        !raw.is_empty() && raw.iter().all(|path| path.starts_with("beaver-runtime/src/native")),
        "{raw:?}"
    );
}

const _: () = {
    const fn is_shareable<T: Send + Sync + Clone>() {}
    is_shareable::<beaver_runtime::Plan>();
    is_shareable::<beaver_runtime::Runtime>();
    is_shareable::<beaver_runtime::Artifact>();
    is_shareable::<beaver_runtime::Error>();
    is_shareable::<beaver_runtime::jit::Jit>();
    is_shareable::<beaver_runtime::jit::Function<fn(*const u8) -> i32>>();
    is_shareable::<beaver_runtime::jit::Buffer<f32, 2>>();
};
