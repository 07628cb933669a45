//! What `defcompiler!` adds to `cargo check`, in a crate that has no LLVM.

use crate::{Goal, in_turns, report, time};
use std::path::Path;
use std::process::Command;

fn compilers(count: usize, edit: usize) -> String {
    let compiler = |number: usize| {
        let steps = |step| {
            format!(
                r#"pass "canonicalize" {{ max_iterations: {} }}; pass "cse"; nested "func.func" {{ pass "affine-loop-tile{{tile-size={step}}}"; }}"#,
                number + edit
            )
        };
        // The `include` makes its identity a constant expression, which is the costlier kind.
        let included = if number % 2 == 1 {
            format!("include compiler{};", number - 1)
        } else {
            String::new()
        };
        format!(
            "beaver_macros::defcompiler! {{ pub fn compiler{number}() {{ {} {included} }} }}\n",
            (1..=10).map(steps).collect::<String>()
        )
    };
    (0..count).map(compiler).chain([format!("pub const EDIT: usize = {edit};")]).collect()
}

pub(crate) fn cargo_check() {
    let (root, directory) =
        (env!("CARGO_MANIFEST_DIR"), Path::new(env!("CARGO_TARGET_TMPDIR")).join("many-compilers"));
    std::fs::create_dir_all(directory.join("src")).unwrap();
    let dependency = |name: &str| format!("{name} = {{ path = {:?} }}\n", format!("{root}/{name}"));
    let manifest = format!(
        "[package]\nname = \"many\"\nedition = \"2024\"\n[workspace]\n[dependencies]\n{}{}",
        dependency("beaver-plan"),
        dependency("beaver-macros")
    );
    std::fs::write(directory.join("Cargo.toml"), manifest).unwrap();
    std::fs::copy(Path::new(root).join("Cargo.lock"), directory.join("Cargo.lock")).unwrap();
    let edits = std::cell::Cell::new(0);
    let check = |count| {
        std::fs::write(
            directory.join("src/lib.rs"),
            compilers(count, edits.replace(edits.get() + 1)),
        )
        .unwrap();
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(["check", "--quiet"])
            .current_dir(&directory)
            .env("CARGO_INCREMENTAL", "0")
            .env_remove("CARGO_TARGET_DIR");
        time(|| assert!(cargo.status().unwrap().success()))
    };
    check(0);
    let (many, none) = in_turns(5, || check(100), || check(0));
    report(
        "100 compilers of 30 steps: seconds added to check",
        format!("{many:.2?} against {none:.2?}"),
        many.saturating_sub(none).as_secs_f64(),
        Goal::AtMost(2.0),
    );
}
