//! Running Transform schedules.

use crate::support::*;
use beaver_runtime::schedule::{Binding, Call};
use beaver_runtime::{Choices, ErrorKind, Plan, Schedule, Severity, Step, defcompiler};

/// A module of named sequences. `!op` is any op, and `!size` an integer.
pub(crate) fn module(sequences: &str) -> Schedule {
    Schedule::text(format!(
        "!op = !transform.any_op\n!size = !transform.param<i64>\nmodule attributes {{transform.with_named_sequence}} {{\n{sequences}\n}}"
    ))
}

/// An entry point in which `%mm` is every matmul.
pub(crate) fn on_matmul(body: &str) -> Schedule {
    module(&format!(
        "transform.named_sequence @__transform_main(%root: !op {{transform.readonly}}) {{
          %mm = transform.structured.match ops{{[\"linalg.matmul\"]}} in %root : (!op) -> !op
          {body}
          transform.yield
        }}"
    ))
}

fn run(schedule: Schedule) -> Result<beaver_runtime::Artifact, beaver_runtime::Error> {
    runtime().compile(&plan(schedule), MATMUL)
}

const TILE: &str =
    "%t, %l = transform.structured.tile_using_for %mm tile_sizes [4] : (!op) -> (!op, !op)";

#[test]
fn a_schedule_is_text_or_bytecode_and_runs_in_its_place() {
    let text = on_matmul(TILE);
    let bytecode =
        runtime().compile(&Plan::new(), text.to_text().unwrap()).unwrap().bytecode().to_vec();
    assert_eq!(
        optimised(&plan(Schedule::bytecode(&bytecode)), MATMUL),
        optimised(&plan(text.clone()), MATMUL)
    );
    let generalise = plan("linalg-generalize-named-ops");
    assert!(!optimised(&generalise.add_pass(text.clone()).unwrap(), MATMUL).contains("scf.for"));
    assert!(
        optimised(&generalise.set_transform_schedule(text.clone()).unwrap(), MATMUL)
            .contains("scf.for")
    );
    let two = format!("{MATMUL}{}", MATMUL.replace("@mm", "@other"));
    assert_eq!(
        optimised(&plan(Step::nested("func.func", [text])), &two).matches("scf.for").count(),
        2
    );
    assert_error(
        run(Schedule::bytecode(bytecode).with_entry("other")),
        ErrorKind::InvalidSchedule,
        &["no entry point `other`", "__transform_main"],
    );
}

#[test]
fn libraries_resolve_named_sequences_declared_or_not() {
    let library = module(&format!(
        "transform.named_sequence @tile(%mm: !op {{transform.consumed}}) {{\n{TILE}\ntransform.yield\n}}"
    ));
    let unused =
        module("transform.named_sequence @other(%x: !op {transform.readonly}) { transform.yield }");
    let call = on_matmul("transform.include @tile failures(propagate) (%mm) : (!op) -> ()");
    let declaring = Schedule::text(call.to_text().unwrap().replace("transform.named_sequence @__", "transform.named_sequence private @tile(!op {transform.consumed})\ntransform.named_sequence @__"));
    for schedule in [call.clone(), declaring] {
        let twice = plan(schedule.with_library(unused.clone()).with_library(library.clone()));
        assert_eq!(
            optimised(&twice.include(&twice).unwrap(), MATMUL).matches("scf.for").count(),
            2
        );
    }
    assert_error(
        run(call.clone()),
        ErrorKind::InvalidSchedule,
        &["does not reference a named transform sequence"],
    );
    assert_error(
        run(call.with_library(library.clone()).with_library(library)),
        ErrorKind::InvalidSchedule,
        &["cannot be linked"],
    );
}

#[test]
fn arguments_are_bound_to_handles_and_parameters() {
    let schedule = module(
        "transform.named_sequence @tile(%root: !op {transform.readonly}, %mm: !op {transform.consumed}, %n: !size {transform.readonly}, %tag: !transform.any_param {transform.readonly}) {
          %t, %l = transform.structured.tile_using_for %mm tile_sizes [%n] : (!op, !size) -> (!op, !op)
          transform.annotate %l \"tag\" = %tag : !op, !transform.any_param
          transform.yield
        }",
    )
    .with_entry("tile");
    let bindings = [
        Binding::Ops("linalg.matmul".into()),
        Binding::Integers(vec![2]),
        Binding::Attributes(vec!["\"hot\"".into()]),
    ];
    assert_has(
        run(bindings.into_iter().fold(schedule.clone(), Schedule::with_argument))
            .unwrap()
            .text()
            .unwrap(),
        &["step %c2", "tag = \"hot\""],
    );
    assert_error(run(schedule), ErrorKind::InvalidSchedule, &["4 arguments"]);
}

#[test]
fn the_three_kinds_of_failure_are_told_apart() {
    assert_error(
        run(on_matmul("transform.no_such_op")),
        ErrorKind::InvalidSchedule,
        &["no_such_op", "<schedule>:6:"],
    );
    assert_error(
        run(on_matmul("transform.match.operation_name %mm [\"scf.for\"] : !op")),
        ErrorKind::SilenceableFailure,
        &["wrong operation name"],
    );
    assert_error(
        run(on_matmul("transform.apply_registered_pass \"nothing\" to %mm : (!op) -> !op")),
        ErrorKind::DefiniteFailure,
        &["unknown pass"],
    );
}

#[test]
fn what_would_crash_the_interpreter_is_refused() {
    let consumed = on_matmul(&format!("{TILE}\ntransform.annotate %mm \"seen\" : !op"));
    assert_error(
        run(consumed.with_expensive_checks(false)),
        ErrorKind::InvalidSchedule,
        &["after it is consumed", "<schedule>:7:"],
    );
    run(on_matmul(TILE).with_expensive_checks(false)).unwrap();
    let knob = |value: &str, kind: &str| {
        format!("%n = transform.tune.knob<\"n\"> = {value} from options = [{value}] -> {kind}\n")
    };
    let text_size = knob("\"big\"", "!transform.any_param")
        + "%t, %l = transform.structured.tile_using_for %mm tile_sizes [%n] : (!op, !transform.any_param) -> (!op, !op)";
    assert_error(run(on_matmul(&text_size)), ErrorKind::InvalidSchedule, &["not an integer"]);
    let zero = knob("0", "!size")
        + "%t, %l = transform.structured.tile_using_forall %mm tile_sizes [%n, 0] : (!op, !size) -> (!op, !op)";
    assert_error(run(on_matmul(&zero)), ErrorKind::InvalidSchedule, &["no size but zero"]);
    let constraint = knob("4", "!size")
        + "transform.smt.constrain_params(%n) : (!size) -> () {\n^bb0(%x: !smt.int):\n}";
    assert_error(
        run(on_matmul(&constraint)),
        ErrorKind::InvalidSchedule,
        &["`transform.smt.constrain_params`"],
    );
}

#[test]
fn choices_must_name_a_knob_and_one_of_its_options() {
    let open = plan(Schedule::file(input("schedule-open-knobs.mlir")).unwrap());
    let with = |choices: &[(&str, i64)]| {
        runtime().compile(&open.set_choices(&choices.iter().copied().collect()).unwrap(), MATMUL)
    };
    assert_eq!(
        with(&[("tile", 4), ("finish", 1)])
            .unwrap()
            .text()
            .unwrap()
            .matches("linalg.matmul")
            .count(),
        2
    );
    assert_error(
        with(&[("tile", 5), ("finish", 0)]),
        ErrorKind::InvalidSchedule,
        &["no option 5 for `tile`", "choose from 4, 8"],
    );
    assert_error(
        with(&[("tile", 4), ("finish", 2)]),
        ErrorKind::InvalidSchedule,
        &["no option 2 for `finish`"],
    );
    assert_error(
        with(&[("tile", 4), ("finish", 0), ("tiles", 4)]),
        ErrorKind::Plan,
        &["`tiles`", "did you mean `tile`?"],
    );
    let outside = on_matmul("%n = transform.tune.knob<\"n\"> = 3 from options = [4, 8] -> !size");
    assert_error(run(outside), ErrorKind::InvalidSchedule, &[]);
}

#[test]
fn several_top_level_ops_need_permission() {
    let sequence = |name| {
        format!(
            "transform.sequence failures(propagate) {{\n^bb0(%root: !transform.any_op):\n transform.annotate %root \"test.{name}\" : !transform.any_op\n}}\n"
        )
    };
    let both = Schedule::text(sequence("first") + &sequence("second"));
    assert_error(run(both.clone()), ErrorKind::InvalidSchedule, &["more than one top-level op"]);
    assert_has(
        run(both.with_enforce_single_top_level_op(false)).unwrap().text().unwrap(),
        &["attributes {test.first}"],
    );
}

#[test]
fn prints_and_remarks_arrive_as_diagnostics_also_from_the_cache() {
    let sandbox = Sandbox::new();
    let body = "transform.print %mm {name = \"found\"} : !op\ntransform.debug.emit_remark_at %mm, \"here\" : !op";
    let schedule =
        on_matmul(&format!("{body}\n{TILE}\ntransform.loop.unroll %l {{factor = 2}} : !op"));
    let artifact = run(schedule.clone()).unwrap();
    assert!(
        artifact
            .diagnostics()
            .iter()
            .map(|diagnostic| diagnostic.severity)
            .eq([Severity::Remark; 2])
    );
    sandbox.write("s.mlir", schedule.to_text().unwrap());
    for _ in 0..2 {
        let ran = sandbox.beaver(&["opt", &input("matmul.mlir"), "--schedule", "s.mlir"]);
        assert_has(&ran.stderr, &["remark: found:", "linalg.matmul ins", "remark: here"]);
        assert!(ran.ok().starts_with("module {"));
    }
}

defcompiler! {
    fn tiled_in_rust() {
        transform |root| {
            let rows = knob("rows", [2, 4, 8], default: 4);
            let matmul = match_ops(root, ["linalg.matmul"]);
            let (tiled, [i, j]) = tile_using_for(matmul, tile_sizes: [rows, 8]);
        };
    }

    fn tiled_and_moved() {
        transform |payload| {

            // Other names, other lines, and nothing bound.
            let size = knob("rows", [2, 4, 8], default: 4);
            tile_using_for(match_ops(payload, ["linalg.matmul"]), tile_sizes: [size, 8]);
        };
    }

    fn failing_in_rust() {
        transform |root| {
            let matmul = match_ops(root, ["linalg.matmul"]);
            match_operation_name(matmul, ["scf.for"]);
        };
    }
}

#[test]
fn a_rust_schedule_is_the_same_from_the_macro_and_the_builder() {
    let built =
        plan(Schedule::build(|builder, root| {
            let [rows] = builder
                .add(Call::new("knob").argument("rows").argument([2, 4, 8]).option("default", 4));
            let [matmul] =
                builder.add(Call::new("match_ops").argument(root).argument(["linalg.matmul"]));
            builder.run(Call::new("tile_using_for").argument(matmul).option(
                "tile_sizes",
                vec![beaver_runtime::schedule::Argument::from(rows), 8.into()],
            ));
        }));
    assert_eq!([tiled_in_rust::IDENTITY, tiled_and_moved::IDENTITY], [built.identity(); 2]);
    assert_has(optimised(&built, MATMUL), &["tensor<4x8xf32>"]);
    assert_has(
        optimised(&tiled_in_rust().set_choices(&Choices::new().with("rows", 2)).unwrap(), MATMUL),
        &["tensor<2x8xf32>"],
    );
}

#[test]
fn a_rust_schedule_fails_at_its_rust_line() {
    assert_error(
        runtime().compile(&failing_in_rust(), MATMUL),
        ErrorKind::SilenceableFailure,
        &[file!(), "match_operation_name(matmul, [\"scf.for\"]);", "^^^"],
    );
    let twice = Schedule::build(|builder, root| {
        let [matmul] =
            builder.add(Call::new("match_ops").argument(root).argument(["linalg.matmul"]));
        builder.run(Call::new("generalize").argument(matmul));
        builder.run(Call::new("generalize").argument(matmul));
    });
    let line = line!() - 1;
    assert_has(
        Plan::new().add_pass(twice).unwrap_err(),
        &[&format!("{}:{}", file!(), line - 1), &format!("consumed at {}:{}", file!(), line - 2)],
    );
}
