//! Files that users commit. Those in `tests/fixtures` must open in every later release.

use crate::support::*;
use beaver_runtime::{Choices, Plan, check_lock, stock, update_lock};

fn fixture(name: &str) -> String {
    format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn the_stock_plans_keep_their_identities() {
    assert_eq!(stock::scalars_to_llvm::IDENTITY.to_string(), "SCALARS");
    assert_eq!(stock::tensors_to_llvm::IDENTITY.to_string(), "TENSORS");
}

#[test]
fn format_1_plans_and_choices_open() {
    let plan = Plan::load(fixture("format-1.plan.json")).unwrap();
    assert_eq!(plan.identity().to_string(), "FIXTURE");
    assert_has(
        optimised(&plan, MATMUL),
        &["test.stamp = \"fixture\"", "test.level = 2", "tensor<4x16xf32>"],
    );
    assert_eq!(
        Choices::load(fixture("format-1.choices.json")).unwrap().to_string(),
        "finish=1 tile=4"
    );
    let newer = std::fs::read_to_string(fixture("format-1.plan.json"))
        .unwrap()
        .replace("\"format\": 1", "\"format\": 99");
    assert_has(Plan::from_json(newer).unwrap_err(), &["99"]);
}

#[test]
fn a_format_1_lock_opens_whole_and_catches_a_forgotten_version() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("beaver.lock", std::fs::read(fixture("format-1.lock")).unwrap());
    assert_has(
        check_lock(&path).unwrap_err(),
        &["version 3 of `fold-doubles` is not in the lock file", "BEAVER_LOCK=update"],
    );
    update_lock(&path, &[]).unwrap();
    check_lock(&path).unwrap();
    let (old, mut lock) = (
        serde_json::from_slice::<serde_json::Value>(
            &std::fs::read(fixture("format-1.lock")).unwrap(),
        )
        .unwrap(),
        sandbox.json("beaver.lock"),
    );
    assert_eq!(
        (&lock["callbacks"]["stamp"], &lock["compilers"]["stamping"]),
        (&old["callbacks"]["stamp"], &old["compilers"]["stamping"])
    );
    for saved in crate::inputs::as_saved(&sandbox.read("beaver.lock")) {
        check_lock(sandbox.write("saved.lock", saved)).unwrap();
    }

    lock["callbacks"]["fold-doubles"]["3"] = "what it was before the edit".into();
    lock["compilers"]["kernel"] = "0".repeat(64).into();
    sandbox.write("beaver.lock", lock.to_string());
    assert_has(
        check_lock(&path).unwrap_err(),
        &["`fold-doubles` changed but is still version 3", "the identity of `kernel` changed"],
    );
    assert_has(update_lock(&path, &[]).unwrap_err(), &["BEAVER_LOCK=unchanged:fold-doubles"]);
    assert_eq!(sandbox.json("beaver.lock"), lock);
    update_lock(&path, &["fold-doubles"]).unwrap();
    check_lock(&path).unwrap();
}

#[test]
fn generate() {
    use beaver_runtime::*;
    let plan = Plan::new()
        .add_pass(
            "canonicalize{max-iterations=3 disable-patterns=a,b}, inline{default-pipeline=cse}",
        )
        .unwrap()
        .include(&beaver_workspace::stamping())
        .unwrap()
        .nested("func.func", [beaver_workspace::stamp.option("label", "fixture")])
        .unwrap()
        .add_pass(
            Schedule::file("tests/inputs/schedule-other-entry.mlir")
                .unwrap()
                .with_entry("tile")
                .with_expensive_checks(false),
        )
        .unwrap()
        .add_dialect(Dialect::text("irdl.dialect @fixture {}").unwrap())
        .unwrap()
        .set_target(Target::new().with_cpu("generic").with_opt_level(2))
        .unwrap()
        .set_schema_version("fixture/v1")
        .unwrap()
        .set_bytecode_version(5)
        .unwrap()
        .set_context_options(ContextOptions::new().with_threading(false))
        .unwrap()
        .set_telemetry_metadata([("team", "a")])
        .unwrap();
    plan.save(fixture("format-1.plan.json")).unwrap();
    update_lock("/tmp/full.lock", &[]).unwrap();
    std::fs::write(
        "/tmp/ids",
        format!(
            "{} {} {}",
            stock::scalars_to_llvm::IDENTITY,
            stock::tensors_to_llvm::IDENTITY,
            plan.identity()
        ),
    )
    .unwrap();
}
