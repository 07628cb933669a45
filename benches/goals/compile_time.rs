//! What `defcompiler!` and `defdialect!` add to `cargo check`, and the typed ops to a first build.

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

fn dialect(ops: usize, edit: usize) -> String {
    let op = |number: usize| match number % 4 {
        0 => format!(
            "#[pure, commutative, fold = |_| None] #[syntax = \"$left `,` $right attr-dict `:` type($result)\"] op op{number}<T: Num>(left: T, right: T) -> T;"
        ),
        1 => format!(
            "#[effects(write)] op op{number}(values: [Num], limit: Option<index>, #[attribute] mode: Mode);"
        ),
        2 => format!(
            "#[pure, verify = |op| Err(op.error(\"no\"))] op op{number}(input: any, #[attribute] sizes: [i64]) -> (low: Num, high: Num);"
        ),
        _ => format!("op op{number}<T>(count: index, start: T) -> T {{ body(so_far: T) }}"),
    };
    let declared = format!(
        "use beaver_runtime::version; beaver_runtime::defdialect! {{ #[version(1)] pub mod large {{ type Num {{ scale: i64 }} enum Mode {{ Up, Down }} {} }} }}",
        (0..ops).map(op).collect::<String>()
    );
    format!("pub const EDIT: usize = {edit}; {}", if ops > 0 { &declared } else { "" })
}

/// Checks a crate whose source has `count` of something, and the same with none. Each check follows an edit.
fn compare(
    case: &str,
    dependencies: &[&str],
    source: fn(usize, usize) -> String,
    count: usize,
    most_seconds: f64,
) {
    let root = env!("CARGO_MANIFEST_DIR");
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("checked");
    std::fs::create_dir_all(directory.join("src")).unwrap();
    let dependency =
        |name: &&str| format!("{name} = {{ path = {:?} }}\n", format!("{root}/{name}"));
    let manifest = format!(
        "[package]\nname = \"many\"\nedition = \"2024\"\n[workspace]\n[dependencies]\n{}",
        dependencies.iter().map(dependency).collect::<String>()
    );
    std::fs::write(directory.join("Cargo.toml"), manifest).unwrap();
    std::fs::copy(Path::new(root).join("Cargo.lock"), directory.join("Cargo.lock")).unwrap();
    let edits = std::cell::Cell::new(0);
    let check = |count| {
        std::fs::write(directory.join("src/lib.rs"), source(count, edits.replace(edits.get() + 1)))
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
    let (many, none) = in_turns(5, || check(count), || check(0));
    report(
        &format!("{case}: seconds added to check"),
        format!("{many:.2?} against {none:.2?}"),
        many.saturating_sub(none).as_secs_f64(),
        Goal::AtMost(most_seconds),
    );
}

pub(crate) fn cargo_check() {
    compare("100 compilers of 30 steps", &["beaver-plan", "beaver-macros"], compilers, 100, 2.0);
    compare("a dialect of 300 ops", &["beaver-runtime"], dialect, 300, 4.0);
}

/// Beaver needs its typed ops, so a copy of it is built with them once and twice.
pub(crate) fn first_build() {
    const CRATES: [&str; 3] = ["beaver-plan", "beaver-macros", "beaver-runtime"];
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let copy = Path::new(env!("CARGO_TARGET_TMPDIR")).join("first-build");
    std::fs::create_dir_all(&copy).unwrap();
    let copied = Command::new("cp")
        .current_dir(root)
        .arg("-Rp")
        .args(CRATES)
        .args(["Cargo.lock", "README.md", "docs"])
        .arg(&copy)
        .status();
    assert!(copied.unwrap().success());
    let manifest = std::fs::read_to_string(root.join("Cargo.toml")).unwrap();
    let shared = &manifest
        [manifest.find("[workspace.package]").unwrap()..manifest.find("[package]").unwrap()];
    let manifest = format!("[workspace]\nresolver = \"3\"\nmembers = {CRATES:?}\n{shared}");
    std::fs::write(copy.join("Cargo.toml"), manifest).unwrap();

    let modules = "beaver-runtime/src/dialects/mod.rs";
    let once = std::fs::read_to_string(root.join(modules)).unwrap();
    let twice = format!("{once}#[path = \"generated.rs\"]\npub mod again;\n");
    let build = |text: &str| {
        std::fs::write(copy.join(modules), text).unwrap();
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--quiet", "--lib", "--package", "beaver-runtime"]).current_dir(&copy);
        cargo.env("CARGO_INCREMENTAL", "0").env_remove("CARGO_TARGET_DIR");
        time(|| assert!(cargo.status().unwrap().success()))
    };
    build(&once);
    let (with_copy, without) = in_turns(3, || build(&twice), || build(&once));
    report(
        "the typed ops: seconds added to a first build",
        format!("{with_copy:.1?} against {without:.1?}"),
        with_copy.saturating_sub(without).as_secs_f64(),
        Goal::AtMost(15.0),
    );
}
