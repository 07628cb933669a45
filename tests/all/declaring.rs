//! `defcompiler!`, `#[pass]` and the registry.

use crate::support::*;
use beaver_runtime::{
    Choices, ContextOptions, PassContext, PassResult, Plan, Schedule, Target, Version, callback,
    defcompiler, pass, stock, version, versioned,
};
use sha2::{Digest, Sha256};

#[pass(name = "fold-doubles", on = "func.func", creates = ["arith"])]
#[version(3)]
fn fold_doubles(_: &mut PassContext) -> PassResult {
    Ok(())
}

defcompiler! {
    /// Tensors to machine code.
    pub(crate) fn kernel() {
        pass "canonicalize" { max_iterations: 4 };
        nested "func.func" {
            pass "cse, loop-invariant-code-motion";
            pass fold_doubles;
            #[version(1)]
            pass "count-ops" = |_cx| { Ok(()) };
        }
        transform file("tests/inputs/schedule-other-entry.mlir") { entry: "tile", expensive_checks: true };
        include stock::to_llvm;

        target { cpu: "native", opt_level: 3 };
        schema_version "toy/v3";
        bytecode_version 6;
        context { threading: true, allow_unregistered: false };
        telemetry { team: "kernels" };
    }

    /// Any expression that gives a plan.
    fn tidy_kernel() = kernel().add_pass("symbol-dce");

    fn across_crates() {
        nested "func.func" { pass test_support::stamp { label: "caf\u{e9} \"x\"" }; }
        include test_support::stamping;
        choices { level: 2 };
        target { cpu: "generic", opt_level: 1 };
        bytecode_version 5;
        context { threading: false, preload: ["math"] };
        telemetry { team: "a" };
    }

    fn short_pipeline() { pass "canonicalize, convert-scf-to-cf, convert-to-llvm"; }

    fn long_pipeline() {
        pass "canonicalize, convert-scf-to-cf, convert-arith-to-llvm, convert-cf-to-llvm, convert-index-to-llvm,
            finalize-memref-to-llvm, convert-func-to-llvm, reconcile-unrealized-casts,";
    }

    fn tensor_pipeline() {
        pass "convert-elementwise-to-linalg, one-shot-bufferize{bufferize-function-boundaries=true}, convert-linalg-to-loops";
        pass "convert-scf-to-cf, convert-to-llvm, reconcile-unrealized-casts";
    }
}

#[test]
fn a_compiler_with_every_kind_of_step_takes_a_source_to_running_code() {
    let runtime = runtime();
    let artifact = runtime.compile(&kernel(), format!("{ADD}{MATMUL}")).unwrap();
    assert!(artifact.diagnostics().is_empty(), "{:?}", artifact.diagnostics());
    let add = runtime.jit(&artifact).unwrap().function::<fn(i32, i32) -> i32>("add").unwrap();
    // SAFETY: it only adds.
    assert_eq!(unsafe { add.call((2, 3)) }, 5);
    assert_eq!(tidy_kernel(), kernel().add_pass("symbol-dce").unwrap());
}

#[test]
fn the_constant_identity_is_that_of_the_plan() {
    for (constant, plan) in [
        (kernel::IDENTITY, kernel()),
        (across_crates::IDENTITY, across_crates()),
        (test_support::stamping::IDENTITY, test_support::stamping()),
    ] {
        assert_eq!(constant, plan.identity());
        assert_eq!(constant.as_bytes()[..], Sha256::digest(plan.declaration())[..]);
    }
}

#[test]
fn the_builder_makes_the_same_plan_as_the_macro() {
    let built = Plan::new()
        .nested("func.func", [test_support::stamp.option("label", "caf\u{e9} \"x\"")])
        .and_then(|plan| plan.include(&test_support::stamping()))
        .and_then(|plan| plan.set_target(Target::new().with_cpu("generic").with_opt_level(1)))
        .and_then(|plan| plan.set_bytecode_version(5))
        .and_then(|plan| {
            plan.set_context_options(
                ContextOptions::new().with_threading(false).with_preload(["math"]),
            )
        })
        .and_then(|plan| plan.set_telemetry_metadata([("team", "a")]))
        .unwrap();
    assert_eq!(built.declaration(), across_crates().declaration());
}

#[pass]
#[version(1)]
fn weigh(_: &mut PassContext, scale: f64, weights: Vec<f64>) -> PassResult {
    Err(format!("{scale:?} {weights:?}").into())
}

defcompiler! {
    fn whole_numbers() { pass weigh { scale: 2, weights: 3 }; }
}

#[test]
fn the_macro_and_the_builder_convert_values_alike() {
    for step in [
        weigh.option("scale", 2).option("weights", 3),
        weigh.option("scale", 2.0).option("weights", [3.0]),
    ] {
        assert_eq!(
            [whole_numbers::IDENTITY, whole_numbers().identity()],
            [plan(step).identity(); 2]
        );
    }
    assert_has(runtime().compile(&whole_numbers(), ADD).unwrap_err(), &["2.0 [3.0]"]);
}

macro_rules! with_inline_pass {
    ($pass:path, $code:expr) => {
        defcompiler! {
            fn from_fragments() {
                pass $pass { scale: SCALE, weights: [SCALE, 1] };
                #[version(env!("CARGO_PKG_VERSION"))]
                pass "from-a-fragment" = $code;
            }
        }
    };
}

const SCALE: u8 = 2;
with_inline_pass!(self::weigh, |_| Ok(()));

#[test]
fn a_rust_pass_takes_computed_options_and_comes_from_fragments() {
    let inline = callback("from-a-fragment", "builtin.module", |_| Ok(()));
    let built = plan(weigh.option("scale", 2.0).option("weights", [2.0, 1.0]))
        .add_pass(versioned(inline, env!("CARGO_PKG_VERSION")));
    assert_eq!(Ok(from_fragments()), built);
}

#[test]
fn a_plan_that_names_no_bytecode_version_gets_version_6() {
    let version = |plan: &Plan| runtime().compile(plan, ADD).unwrap().bytecode()[4] >> 1;
    assert_eq!(
        [Plan::new(), Plan::new().set_bytecode_version(5).unwrap()].each_ref().map(version),
        [6, 5]
    );
}

#[test]
fn include_carries_steps_and_choices_but_no_settings() {
    let plan = Plan::new().include(&test_support::stamping()).unwrap();
    assert_has(optimised(&plan, ADD), &["test.level = 2", "test.stamp = \"library\""]);
    assert!(!plan.declaration().contains("library/v1"));
    let chosen = Plan::new().set_choices(&Choices::new().with("level", 3)).unwrap();
    snapshot!(chosen.include(&test_support::stamping()).unwrap_err());
}

#[test]
fn a_callback_is_in_the_identity_by_name_anchor_options_and_version() {
    let made = |name: &str, anchor: &str, version: Version| {
        plan(versioned(callback(name, anchor, |_| Ok(())), version)).identity()
    };
    let base = made("tidy", "any", 1.into());
    assert_eq!(
        base,
        plan(versioned(callback("tidy", "any", |_| Err("another body".into())), 1)).identity()
    );
    for other in [
        made("neat", "any", 1.into()),
        made("tidy", "builtin.module", 1.into()),
        made("tidy", "any", 2.into()),
        made("tidy", "any", "1".into()),
    ] {
        assert_ne!(base, other);
    }
    assert_ne!(counting("a"), counting("b"));
}

#[test]
fn compilers_and_passes_are_listed_in_order() {
    let compilers: Vec<_> =
        beaver_runtime::compilers().iter().map(|compiler| compiler.name()).collect();
    let passes: Vec<_> = beaver_runtime::passes()
        .iter()
        .map(|pass| format!("{} {}", pass.name(), pass.version()))
        .collect();
    assert!(compilers.is_sorted() && passes.is_sorted());
    assert_has(compilers.join(" "), &["kernel", "stamping", "tidy_kernel", "to_llvm"]);
    assert_has(passes.join(", "), &["count-ops 1", "fold-doubles 3", "stamp 1.0"]);
    beaver_runtime::check_names().unwrap();
}

#[test]
fn a_clash_of_names_is_reported() {
    let sandbox = Sandbox::new();
    let listing = sandbox.beaver(&["plan", "list"]);
    assert_has(&listing.stdout, &["to_llvm", &stock::to_llvm::IDENTITY.to_string()]);
    listing.fails(&["several callbacks are named `test-twin`"]);
    sandbox
        .beaver(&["opt", &input("add.mlir"), "--pass-pipeline", "test-twin"])
        .fails(&["several callbacks"]);
}

#[test]
fn a_plan_file_finds_its_callbacks_again() {
    let plan = kernel().add_pass(Schedule::file(input("schedule-tile.mlir")).unwrap()).unwrap();
    let loaded = Plan::from_json(plan.to_json()).unwrap();
    assert_eq!(loaded, plan);
    assert_eq!(optimised(&loaded, MATMUL), optimised(&plan, MATMUL));
    assert_eq!(Plan::from_json(across_crates().to_json()).unwrap(), across_crates());
    let newer = plan.to_json().replace("\"version\": 3", "\"version\": 4");
    snapshot!(Plan::from_json(newer).unwrap_err());
}

#[test]
fn pipelines_that_rust_compilers_use_today_work() {
    let runtime = runtime();
    for plan in [short_pipeline(), long_pipeline(), tensor_pipeline()] {
        let main = runtime
            .jit(&runtime.compile(&plan, LOOP).unwrap())
            .unwrap()
            .function::<fn() -> i32>("main")
            .unwrap();
        // SAFETY: it only adds.
        assert_eq!(unsafe { main.call(()) }, 45);
    }
}
