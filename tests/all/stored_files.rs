//! Files that users commit. Those in `tests/fixtures` must open in every later release.

use crate::support::*;
use beaver_runtime::{Choices, Plan, Target, check_lock, defcompiler, stock, update_lock};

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
        stock::fast_cpu::IDENTITY.to_string(),
        "c2b4644542a3c0ed9610c5061e924018b92a03c56268d8e812a9cdcf1e12d08e"
    );
    assert_eq!(
        stock::parallel_cpu::IDENTITY.to_string(),
        "d0a338ccf4fe2a5d931f2900da3dab65ce60cb7fc96149ae08dd605b1d489abc"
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
    let old = serde_json::from_slice::<serde_json::Value>(
        &std::fs::read(fixture("format-1.lock")).unwrap(),
    )
    .unwrap();
    let mut lock = sandbox.json("beaver.lock");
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

// The lock file has a fingerprint of the tokens below, with this name among them.
use test_support as beaver_workspace;

defcompiler! {
    /// The fixtures of format 2 were saved from this.
    fn levelled(#[default(2)] level: u8) {
        dialect beaver_workspace::units;
        separately { nested "func.func" { pass beaver_workspace::stamp { label: "fixture" }; } }
        include stock::to_llvm;
        target { opt_level: level, llvm_passes: "default<O1>" };
    }
}

#[test]
fn a_format_2_plan_opens_whole() {
    let plan = Plan::load(fixture("format-2.plan.json")).unwrap();
    assert_eq!(
        plan.identity().to_string(),
        "b2e058ca4e678f3cd79fcf77aeb5d6505e7a30575970bc2a43883193c466973c"
    );
    assert_eq!(plan, levelled(1).unwrap());
    assert_has(optimised(&plan, ADD), &["llvm.func", "test.stamp = \"fixture\""]);
}

#[test]
fn a_format_2_lock_opens_whole_and_catches_a_changed_parameter() {
    let sandbox = Sandbox::new();
    let stored = std::fs::read(fixture("format-2.lock")).unwrap();
    let path = sandbox.write("beaver.lock", &stored);
    // It lacks this program's other compilers, and is right about all that it has.
    let complaints = check_lock(&path).unwrap_err().to_string();
    assert!(!complaints.contains("levelled") && !complaints.contains("changed"), "{complaints}");
    update_lock(&path, &[]).unwrap();
    let old: serde_json::Value = serde_json::from_slice(&stored).unwrap();
    let mut lock = sandbox.json("beaver.lock");
    assert_eq!(lock["parameters"]["levelled"], old["parameters"]["levelled"]);
    assert_eq!(lock["compilers"]["levelled"], old["compilers"]["levelled"]);
    lock["parameters"]["levelled"]["parameters"][0] = "level: u8 = 3".into();
    sandbox.write("beaver.lock", lock.to_string());
    assert_has(check_lock(&path).unwrap_err(), &["the parameters of `levelled` changed"]);
}

#[test]
fn the_steps_of_a_removed_stock_plan_become_to_llvm() {
    let alone = fixture("tensors-to-llvm.plan.json");
    assert_eq!(Plan::load(&alone).unwrap().identity(), stock::to_llvm::IDENTITY);
    let mut arguments = vec!["--plan".to_owned(), alone];
    arguments.extend(programs_in("miscompiled"));
    let printed =
        Sandbox::new().differential(&Vec::from_iter(arguments.iter().map(String::as_str)));
    assert_has(printed, &[&format!("{} right, 0 wrong", arguments.len() - 2)]);

    let own = plan("cse").nested("func.func", ["stamp{label=own}"]).unwrap();
    let own = own.include(&stock::to_llvm()).unwrap();
    assert_eq!(
        Plan::load(fixture("own-then-scalars-to-llvm.plan.json")).unwrap().identity(),
        own.set_target(Target::new().with_opt_level(1)).unwrap().identity()
    );
}

#[test]
fn steps_that_only_resemble_a_removed_plan_are_kept() {
    let stored = std::fs::read_to_string(fixture("own-then-scalars-to-llvm.plan.json")).unwrap();
    let other = Plan::from_json(stored.replace("convert-math-to-libm", "cse")).unwrap().to_json();
    assert!(other.contains("arith-expand") && !other.contains("stock::to_llvm"), "{other}");
}
