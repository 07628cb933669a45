//! Past a limit, input is refused. Below it, it works on any stack.

use crate::schedules::on_matmul;
use crate::support::*;
use beaver_runtime::tune::Tuner;
use beaver_runtime::{ErrorKind, Limits, Plan, Runtime, stock};

fn on_a_small_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(128 << 10).spawn(work).unwrap().join().unwrap();
}

/// A function whose braces nest `depth` deep.
fn nested(depth: usize) -> String {
    format!(
        "func.func @f(%c: i1) {{\n{}{}return\n}}",
        "scf.if %c {\n".repeat(depth - 1),
        "}\n".repeat(depth - 1)
    )
}

fn limited(change: impl FnOnce(&mut Limits)) -> Runtime {
    let mut limits = Limits::default();
    change(&mut limits);
    Runtime::builder().no_disk_cache().limits(limits).build().unwrap()
}

#[test]
fn sources_nest_a_thousand_deep() {
    on_a_small_stack(|| {
        let runtime = runtime();
        let two = nested(1000) + &nested(1000).replace("@f", "@g");
        let artifact = runtime.compile(&plan("func.func(cse)"), &two).unwrap();
        assert!(artifact.text().unwrap().contains("@g"));
        runtime.jit(&runtime.compile(&stock::to_llvm(), &two).unwrap()).unwrap();
        let types =
            format!("func.func private @f({}i1{})", "tuple<".repeat(100_000), ">".repeat(100_000));
        for source in [nested(1001), nested(100_000), types] {
            assert_error(
                runtime.compile(&Plan::new(), source),
                ErrorKind::Limit,
                &["1000 levels", "--max-source-nesting"],
            );
        }
        let deep = limited(|limits| limits.source_nesting = 5000)
            .compile(&Plan::new(), nested(5000))
            .unwrap();
        assert_error(
            runtime.compile(&Plan::new(), deep.bytecode()),
            ErrorKind::Limit,
            &["1000 levels"],
        );
    });
}

#[test]
fn pipelines_nest_a_hundred_deep() {
    on_a_small_stack(|| {
        let pipeline =
            |depth| format!("{}cse{}", "builtin.module(".repeat(depth), ")".repeat(depth));
        let deepest = plan(pipeline(100));
        let source = format!("{}{}", "module {".repeat(101), "}".repeat(101));
        assert!(
            runtime()
                .compile(&Plan::from_json(deepest.to_json()).unwrap(), source)
                .unwrap()
                .diagnostics()
                .is_empty()
        );
        for depth in [101, 1_000_000] {
            assert_has(
                Plan::new().add_pass(pipeline(depth)).unwrap_err(),
                &["--max-pipeline-nesting"],
            );
        }
        let identity = ["plan", "identity", "--pass-pipeline", &pipeline(150)];
        Sandbox::new().beaver(&identity).fails(&["nest deeper"]);
        Sandbox::new().beaver(&[&identity[..], &["--max-pipeline-nesting", "200"]].concat()).ok();
    });
}

#[test]
fn input_is_at_most_two_gibibytes() {
    let sandbox = Sandbox::new();
    std::fs::File::create(sandbox.path("huge.mlir")).unwrap().set_len((2 << 30) + 1).unwrap();
    sandbox.beaver(&["opt", "huge.mlir"]).fails(&["larger than the limit of 2147483648 bytes"]);
    sandbox
        .beaver(&["opt", "/dev/zero", "--max-input-size", "1MB"])
        .fails(&["larger than the limit"]);
    assert_error(
        limited(|limits| limits.input_bytes = 10).compile(&Plan::new(), ADD),
        ErrorKind::Limit,
        &["10 bytes"],
    );
}

#[test]
fn a_space_lists_ten_thousand_candidates_and_a_budget_samples_more() {
    let knob = |index| {
        format!(
            "%k{index} = transform.tune.knob<\"k{index}\"> options = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] -> !size\n"
        )
    };
    let with_knobs = |count| {
        stock::to_llvm()
            .set_transform_schedule(on_matmul(&(0..count).map(knob).collect::<String>()))
            .unwrap()
    };
    let candidates =
        |runtime: &Runtime, count| runtime.search_space(&with_knobs(count)).unwrap().candidates();
    assert_eq!(candidates(&runtime(), 4).unwrap().len(), 10_000);
    assert_error(candidates(&runtime(), 30), ErrorKind::Limit, &["10000 candidates", "--budget"]);
    assert_error(
        candidates(&limited(|limits| limits.tuning_candidates = 9), 1),
        ErrorKind::Limit,
        &["9 candidates"],
    );
    assert_eq!(
        Tuner::new(&runtime(), &with_knobs(30), "mm")
            .budget(2, 0)
            .run(MATMUL)
            .unwrap()
            .trials
            .len(),
        2
    );
}
