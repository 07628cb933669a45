//! What each macro adds to `cargo check`, and the typed ops to a first build.

use crate::crates::{Crate, dependency};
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

/// One item for each number, after a constant that the edit changes.
fn items(count: usize, edit: usize, item: impl Fn(usize) -> String) -> (String, String) {
    let head = format!(
        "#![allow(unused)] use beaver_runtime::{{*, dialects::*, ir::*}}; pub const EDIT: usize = {edit};"
    );
    (head, (0..count).map(item).collect())
}

fn rules(count: usize, edit: usize) -> String {
    let rule = |number: usize| {
        let op = ["addi", "muli", "xori", "andi", "subi"][number % 5];
        format!(
            "rule r{number}: arith::{op}(math::absi(x), arith::shli(y, constant({number}))) => arith::{op}(math::ctpop(x), y);"
        )
    };
    let (head, rules) = items(count, edit, rule);
    if count == 0 { head } else { format!("{head} defrules! {{ pub mod many {{ {rules} }} }}") }
}

fn passes(count: usize, edit: usize) -> String {
    let pass = |number| {
        format!(
            "#[pass(on = \"func.func\")] #[version(1)] fn pass{number}(cx: &mut PassContext, size: i64) -> PassResult {{ Ok(()) }}"
        )
    };
    let (head, passes) = items(count, edit, pass);
    head + &passes
}

fn schedule(count: usize, edit: usize) -> String {
    let tile = |number| {
        format!(
            "let (_tiled, _outer, _inner) = tile_using_for(match_ops(root, [\"linalg.matmul\"]), tile_sizes: [{}, 8]);",
            number + 1
        )
    };
    let (head, lines) = items(count, edit, tile);
    if count == 0 {
        head
    } else {
        format!("{head} defcompiler! {{ pub fn long() {{ transform |root| {{ {lines} }}; }} }}")
    }
}

fn lowering(count: usize, edit: usize) -> String {
    let (head, ops) = items(count, edit, |number| format!("#[pure] op op{number}(x: i32) -> i32;"));
    let (_, arms) =
        items(count, edit, |number| format!("own::Op::Op{number}(op) => vec![op.x()],"));
    let lower = format!("defdialect! {{ pub mod own {{ {ops} }} }} #[lowering] #[version(1)]
fn lower<'a>(cx: &Lowering<'a>, op: own::Op<'a>) -> Result<Vec<Value<'a>>, Error> {{ Ok(match op {{ {arms} }}) }}");
    if count == 0 { head } else { head + &lower }
}

/// Checks a crate whose source has few and then many of something, and the same with none. Each check follows an edit.
fn compare(
    user: &Crate,
    case: &str,
    source: fn(usize, usize) -> String,
    many: usize,
    most_seconds: f64,
) {
    let edits = std::cell::Cell::new(0);
    let check = |count| {
        user.write("src/lib.rs", &source(count, edits.replace(edits.get() + 1)));
        user.cargo("check")
    };
    check(0);
    for count in [many / 10, many] {
        let (some, none) = in_turns(5, || check(count), || check(0));
        report(
            &format!("{count} {case}: seconds added to check"),
            format!("{some:.2?} against {none:.2?}"),
            some.saturating_sub(none).as_secs_f64(),
            Goal::AtMost(most_seconds),
        );
    }
}

pub(crate) fn cargo_check() {
    let with = |names: &[&str]| {
        let lines = String::from_iter(names.iter().map(|name| dependency(name, &[])));
        Crate::new("checked", &format!("[dependencies]\n{lines}"))
            .with_variable("CARGO_INCREMENTAL", "0")
    };
    compare(&with(&["beaver-plan", "beaver-macros"]), "compilers of 30 steps", compilers, 100, 2.0);
    let user = with(&["beaver-runtime"]);
    compare(&user, "ops of a dialect", dialect, 300, 4.0);
    compare(&user, "ops with their lowering", lowering, 300, 4.0);
    compare(&user, "rules", rules, 500, 4.0);
    compare(&user, "Rust passes", passes, 300, 2.0);
    compare(&user, "lines of a schedule", schedule, 500, 2.0);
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
