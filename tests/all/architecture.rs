//! The invariants of `docs/architecture.md` that no other test holds.

use crate::layers::Imports;
use crate::support::*;
use std::path::{Path, PathBuf};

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

/// A feature that only a test library turns on would have Cargo build the dependencies once more for `beaver`.
#[test]
fn the_examples_and_the_program_share_one_build() {
    let tree = |selection: &[&str]| {
        let mut command = std::process::Command::new(env!("CARGO"));
        command.args(["tree", "--offline", "--no-dedupe", "--format", "{p} {f}"]).args(selection);
        Ran::of(&mut command).ok()
    };
    let alone = tree(&["--package", "beaver-runtime", "--edges", "normal,build"]);
    let with_examples = tree(&[]);

    let start = with_examples.find("\nbeaver-runtime ").unwrap() + 1;
    let mut shared = with_examples[start..].lines().take_while(|line| !line.is_empty());
    let package = |line: &str| line.trim_start_matches(['│', '├', '└', '─', ' ']).to_owned();
    for line in alone.lines() {
        let is_shared = shared.any(|other| package(other) == package(line));
        assert!(is_shared, "a test library changes the features of `{}`", package(line));
    }
}

#[test]
fn imports_go_one_way() {
    for source in ["beaver-plan/src", "beaver-runtime/src"] {
        assert_eq!(Imports::of(Path::new(source)).upward(), [""; 0], "in {source}");
    }
    for source in
        ["beaver-plan/src", "beaver-macros/src", "beaver-runtime/src", "test-support/differential"]
    {
        assert_eq!(Imports::of(Path::new(source)).circular(), [""; 0], "in {source}");
    }
}

#[test]
fn the_fast_stages_use_only_the_public_api() {
    let files = rust_files(Path::new("beaver-runtime/src/stock/fast"));
    let reaches_inside = |path: &&PathBuf| {
        let text = std::fs::read_to_string(path).unwrap();
        ["crate::", "beaver_plan", "__private", "unsafe"].iter().any(|word| text.contains(word))
    };
    assert!(!files.is_empty());
    assert_eq!(files.iter().find(reaches_inside), None);
}

#[test]
fn an_import_that_points_up_or_closes_a_circle_is_found() {
    let check = |first: &str, second: &str| {
        let sandbox = Sandbox::new();
        std::fs::create_dir(sandbox.path("low")).unwrap();
        sandbox.write("lib.rs", "mod low; mod high; pub use high::Top;");
        sandbox.write("high.rs", "use crate::low::{a::A, b::B};");
        sandbox.write("low/mod.rs", "pub(crate) mod a; pub(crate) mod b;");
        sandbox.write("low/a.rs", first);
        sandbox.write("low/b.rs", second);
        let imports = Imports::of(&sandbox.path(""));
        (imports.upward(), imports.circular())
    };
    let harmless = "/// [`crate::Top`]\npub(in crate::low) struct B; mod tests { use super::B; }";
    assert_eq!(check("use super::b::B;", harmless), (vec![], vec![]));
    let re_export = "pub use crate::high::Top;";
    assert_eq!(check("", re_export), (vec![], vec![]));
    assert_eq!(check("use super::b::Top;", re_export).0, ["low::a -> high"]);
    assert_eq!(check("use crate::{low::b, high::Top};", "").0, ["low::a -> high"]);
    assert_eq!(check("fn f() { println!(\"{}\", crate::Top::NAME) }", "").0, ["low::a -> crate"]);
    assert_eq!(
        check("use super::b::B;", "type B = crate::low::a::A;").1,
        ["low::a -> low::b", "low::b -> low::a"]
    );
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
        !raw.is_empty() && raw.iter().all(|path| path.starts_with("beaver-runtime/src/ffi")),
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
