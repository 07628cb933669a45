//! MLIR's passes on a language's own functions, loops and variables, beside the same program in `func`, `scf` and `memref`.

use crate::imp::{dialect::imp, lower, parity, read};
use crate::{Goal, in_turns, report, time};
use beaver_runtime::{Phase, Plan, Runtime, Step, stock};
use std::time::Duration;

const PASSES: [&str; 7] = [
    "inline",
    "sccp",
    "mem2reg",
    "loop-invariant-code-motion",
    "cse",
    "remove-dead-values",
    "int-range-optimizations",
];

fn program(functions: usize, edited: usize) -> String {
    let function = |index: usize| {
        let number = if index == 7 { edited } else { index };
        format!(
            "fn step{index}(x, y) {{ var z = x * {number}; z = z + y; if z < 9 {{ z + 1 }} else {{ y * 2 }} }}
            pub fn f{index}(n, m) {{
                var a = 3; var b = a + 4; var total = 0;
                var r = for i in n with s = b {{ total = total + (m * m) + (m * m); step{index}(s, i & 7) + (if i < 0 {{ 1 }} else {{ 2 }}) }};
                r + total + step{index}(b, b)
            }}\n"
        )
    };
    (0..functions).map(function).collect()
}

fn runtime() -> Runtime {
    Runtime::builder().no_cache().build().unwrap()
}

/// The program in its own dialect, and lowered.
fn both_texts(source: &str) -> [String; 2] {
    let plan = Plan::new().add_dialect(imp::dialect()).unwrap();
    let runtime = runtime();
    [plan.clone(), plan.add_pass(lower::lower_imp).unwrap()].map(|plan| {
        let built = runtime.with_context(&plan, |context| {
            runtime.compile(&plan, &context.module(|b| read::program(b, "bench.imp", source))?)
        });
        built.unwrap().text().unwrap()
    })
}

fn pass_time(step: impl Into<Step>, text: &str) -> Duration {
    let plan = Plan::new().add_dialect(imp::dialect()).unwrap().add_pass(step).unwrap();
    let artifact = runtime().compile(&plan, text).unwrap();
    artifact
        .timings()
        .iter()
        .filter(|timing| timing.phase == Phase::Step)
        .map(|timing| timing.duration)
        .sum()
}

fn compare(case: &str, (ours, theirs): (Duration, Duration), most: f64) {
    report(
        case,
        format!("{ours:.1?} against {theirs:.1?}"),
        ours.div_duration_f64(theirs),
        Goal::AtMost(most),
    );
}

pub(crate) fn against_upstream() {
    let [own, upstream] = both_texts(&program(500, 7));
    for pass in PASSES {
        compare(
            &format!("{pass}: times func, scf and memref"),
            in_turns(7, || pass_time(pass, &own), || pass_time(pass, &upstream)),
            1.5,
        );
    }
    compare(
        "an analysis in Rust: times sccp",
        in_turns(7, || pass_time(parity::fold_parity, &own), || pass_time("sccp", &own)),
        2.0,
    );

    let plan = Plan::new().add_dialect(imp::dialect()).unwrap();
    let plan = plan
        .add_pass(Step::separately(["canonicalize".into(), Step::from(lower::lower_imp)]))
        .unwrap()
        .include(&stock::to_llvm())
        .unwrap();
    let edit = |side: usize| {
        let runtime = Runtime::builder().no_disk_cache().build().unwrap();
        runtime.compile(&plan, &both_texts(&program(100, 7))[side]).unwrap();
        let edited = &both_texts(&program(100, 1007))[side];
        time(|| assert_eq!(runtime.compile(&plan, edited).unwrap().pieces().compiled, ["step7"; 2]))
    };
    compare("an edit of 1 of 200 functions: times func", in_turns(7, || edit(0), || edit(1)), 1.2);
}
