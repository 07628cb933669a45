//! What changes an identity, and what does not.

use beaver_plan::schedule::{Binding, Call};
use beaver_plan::{
    Choices, ContextOptions, Dialect, Plan, PlanError, Relocation, Schedule, Step, Target,
    extern_pass, versioned,
};
use std::collections::BTreeSet;

const SCHEDULE: &str =
    "transform.named_sequence @__transform_main() {}\ntransform.named_sequence @other() {}\n";

fn plan(step: impl Into<Step>) -> Plan {
    Plan::new().add_pass(step).unwrap()
}

fn in_rust(size: i64) -> Schedule {
    Schedule::build(|builder, root| {
        builder.run(Call::new("tile_using_for").argument(root).option("tile_sizes", [size]))
    })
}

/// The digests were computed from these texts by another implementation of SHA-256.
#[test]
fn golden_declarations_and_digests() {
    let cases = [
        (
            Plan::new(),
            r#"{"format":1,"steps":[]}"#,
            "92363eea0d13cbd7463f98db805c39c4739ec98a56adfc0d260cb8eea1a67a7b",
        ),
        (
            plan("func.func(canonicalize{top-down max-iterations=4})")
                .set_schema_version("v1")
                .unwrap(),
            r#"{"format":1,"schema_version":"v1","steps":[{"nested":"func.func","steps":[{"options":{"max-iterations":4,"top-down":true},"pass":"canonicalize"}]}]}"#,
            "86b765390b6e9762db78a3b81d8a6028e7d65c8dc11436588ebdf14c91757e6c",
        ),
        (
            plan(Schedule::text(SCHEDULE)),
            r#"{"format":1,"steps":[{"transform":"a6bcba48247390addb47e0477b0cefdbcde93502f0d0e5d95822c08e3b6e8a5a"}]}"#,
            "2a2a619e6597bc8d13e02dbde87849ba79d38a9f196d73702ea252eea5db2566",
        ),
        (
            plan(in_rust(4)),
            r#"{"format":1,"steps":[{"transform":"b2365b7f067044372b7065a76661aec9b8171e74dad3153c8a813d5bec005e2c"}]}"#,
            "b3500d6b4309bc61ea51ab03e73feaf2e6d795d82d97685a9fc408dc1bffffec",
        ),
    ];
    for (plan, declaration, digest) in cases {
        assert_eq!(
            (&plan.declaration()[..], &plan.identity().to_string()[..]),
            (declaration, digest)
        );
    }
}

#[test]
fn each_field_changes_it_and_survives_a_plan_file() -> Result<(), PlanError> {
    let base = plan("cse");
    let target = Target::new;
    let context = ContextOptions::new;
    let schedule = || Schedule::text(SCHEDULE);
    let plans = [
        base.clone(),
        plan("canonicalize"),
        plan("canonicalize{max-iterations=10}"),
        plan("canonicalize{max-iterations=9007199254740992}"),
        plan("canonicalize{max-iterations=9007199254740993}"),
        plan("cse, canonicalize"),
        plan("canonicalize, cse"),
        plan("builtin.module(cse)"),
        plan("func.func(cse, cse)"),
        plan("func.func(cse), func.func(cse)"),
        plan("inline{default-pipeline=cse}"),
        plan(versioned(extern_pass("mine"), 1)),
        plan(versioned(extern_pass("mine"), 2)),
        plan(versioned(extern_pass("mine"), "1")),
        plan(versioned(extern_pass("mine{width=8}"), 1)),
        plan(schedule()),
        plan(Schedule::text(format!("{SCHEDULE} "))),
        plan(Schedule::bytecode(b"ML\xefR\x0d")),
        plan(schedule().with_entry("other")),
        plan(schedule().with_library(schedule())),
        plan(schedule().with_argument(Binding::Integers(vec![1]))),
        plan(schedule().with_expensive_checks(false)),
        plan(schedule().with_enforce_single_top_level_op(false)),
        plan(in_rust(4)),
        plan(in_rust(8)),
        base.set_choices(&Choices::new().with("rows", 4))?,
        base.add_dialect(Dialect::text("irdl.dialect @mine {}")?)?,
        base.set_target(target().with_triple("aarch64-linux-gnu"))?,
        base.set_target(target().with_cpu("znver3"))?,
        base.set_target(target().with_features("+avx2"))?,
        base.set_target(target().with_opt_level(2))?,
        base.set_target(target().with_relocation(Relocation::Static))?,
        base.set_schema_version("v1")?,
        base.set_bytecode_version(5)?,
        base.set_context_options(context().with_threading(false))?,
        base.set_context_options(context().with_allow_unregistered(true))?,
        base.set_context_options(context().with_preload(["math"]))?,
        base.set_context_options(context().with_attach_op(true))?,
        base.set_context_options(context().with_attach_stack_trace(true))?,
        base.set_telemetry_metadata([("team", "a")])?,
    ];
    assert_eq!(plans.iter().map(Plan::identity).collect::<BTreeSet<_>>().len(), plans.len());
    for plan in &plans {
        plan.validate()?;
        assert_eq!(Plan::from_json(plan.to_json())?, *plan);
        assert_eq!(plan.diff(&base).is_empty(), *plan == base, "{plan}");
    }
    Ok(())
}

#[test]
fn spelling_and_defaults_do_not_change_it() -> Result<(), PlanError> {
    let base = plan("cse");
    let pairs = [
        (plan(" cse ,\r\n canonicalize , "), base.add_pass("canonicalize")?),
        (
            plan("canonicalize{top-down=true max-iterations=9}"),
            plan("canonicalize{ max-iterations=1 max-iterations=011 top-down }"),
        ),
        (
            plan("func.func(affine-loop-tile{tile-sizes=2,4})"),
            plan("func.func(affine-loop-tile{tile-sizes=2 tile-sizes=4})"),
        ),
        (
            plan(Step::from("canonicalize").option("max_iterations", 9)),
            plan("canonicalize{max-iterations=0x9}"),
        ),
        (
            plan("inline{default-pipeline={cse,canonicalize}}"),
            plan("inline{default-pipeline=' cse , canonicalize'}"),
        ),
        (Plan::new().add_pipeline("builtin.module(cse)")?, base.clone()),
        (Plan::new().include(&base.set_schema_version("v1")?)?, base.clone()),
        (base.set_target(Target::new().with_cpu("native").with_opt_level(3))?, base.clone()),
        (base.set_bytecode_version(6)?.set_context_options(ContextOptions::new())?, base.clone()),
        (
            plan(Schedule::text(SCHEDULE.replace('\n', "\r\n")).with_expensive_checks(true)),
            plan(Schedule::text(SCHEDULE)),
        ),
        (
            base.set_transform_schedule(in_rust(4))?.set_transform_schedule(in_rust(8))?,
            plan(in_rust(8)).include(&base)?,
        ),
    ];
    for (one, other) in &pairs {
        assert_eq!(one.declaration(), other.declaration());
    }
    Ok(())
}

#[test]
fn a_plan_file_goes_through_the_validator() {
    let cases = [
        (r#"{"format":1,"steps":[{"pass":"csee"}]}"#, "did you mean `cse`?"),
        (
            r#"{"format":1,"steps":[{"nested":"func.func","steps":[{"pass":"convert-to-llvm"}]}]}"#,
            "crashes",
        ),
        (r#"{"format":1,"steps":[{"extern":"mine"}]}"#, "version"),
        (r#"{"format":1,"steps":[{"callback":"absent","anchor":"any","version":1}]}"#, "`absent`"),
        (r#"{"format":1,"steps":[],"bytecode_version":7}"#, "0 to 6"),
        (r#"{"format":1,"steps":[],"taget":{}}"#, "taget"),
        (r#"{"steps":[]}"#, "format"),
    ];
    for (json, part) in cases {
        let error = Plan::from_json(json).unwrap_err().to_string();
        assert!(error.contains(part), "{error}");
    }
}
