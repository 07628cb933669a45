//! Files that users commit. Those in `tests/fixtures` must open in every later release.

use crate::support::*;
use beaver_runtime::{Choices, Plan, check_lock, stock, update_lock};

fn fixture(name: &str) -> String {
    format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn the_stock_plans_keep_their_identities() {
    assert_eq!(
        stock::to_llvm::IDENTITY.to_string(),
        "ce7324e4e006cb46c8f447056b66271ea2e853480d092515357de531af7501dd"
    );
    assert_eq!(
        stock::scalars_to_llvm::IDENTITY.to_string(),
        "9f57c4443a079a281cc0265d9d967c7f17dbafa28b28030a6dd9c39a47a71d58"
    );
    assert_eq!(
        stock::tensors_to_llvm::IDENTITY.to_string(),
        "aed3548dce10cfe0b9b216571b0af5e7f012ee6ddf9899297df302ffd01bc1da"
    );
}

#[test]
fn format_1_plans_and_choices_open() {
    let plan = Plan::load(fixture("format-1.plan.json")).unwrap();
    assert_eq!(
        plan.identity().to_string(),
        "81ac430b478c5c40d3a5d79ea5133f1208b0dfb18b1cbbca3a55a2befa5ed6ca"
    );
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
    snapshot!(Plan::from_json(newer).unwrap_err());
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
    lock["callbacks"]["kit"]["1"] = "what its folders were".into();
    lock["compilers"]["kernel"] = "0".repeat(64).into();
    sandbox.write("beaver.lock", lock.to_string());
    assert_has(
        check_lock(&path).unwrap_err(),
        &[
            "`fold-doubles` changed but is still version 3",
            "`kit` changed but is still version 1",
            "the identity of `kernel` changed",
        ],
    );
    assert_has(update_lock(&path, &[]).unwrap_err(), &["BEAVER_LOCK=unchanged:fold-doubles"]);
    assert_eq!(sandbox.json("beaver.lock"), lock);
    update_lock(&path, &["fold-doubles", "kit"]).unwrap();
    check_lock(&path).unwrap();
}
