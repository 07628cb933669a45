//! Measures each goal in `docs/performance.md`, as a ratio to a peer in the same run.
//!
//! `cargo bench --bench goals [-- GROUP..]`, where a group is one of those below.

mod compile_time;
mod crates;
mod dialect;
#[path = "../../examples/imp"]
mod imp {
    pub(crate) mod dialect;
    pub(crate) mod lower;
    pub(crate) mod parity;
    pub(crate) mod read;
}
mod growth;
mod language;
mod library;
mod literals;
#[path = "../../tests/all/long_functions.rs"]
mod long_functions;
mod loop_nests;
mod matmul;
#[path = "../../examples/tuned_matmul/openblas.rs"]
mod openblas;
mod program;
mod rebuilds;
mod rules;
mod scaling;
mod shapes;
mod text;
mod typed_ops;
mod weights;
#[path = "../../tests/all/workload.rs"]
mod workload;

use std::time::{Duration, Instant};

enum Goal {
    AtLeast(f64),
    AtMost(f64),
}

fn report(case: &str, figures: String, value: f64, goal: Goal) {
    let (holds, goal) = match goal {
        Goal::AtLeast(bound) => (value >= bound, format!(">= {bound}")),
        Goal::AtMost(bound) => (value <= bound, format!("<= {bound}")),
    };
    println!(
        "{} {case:<52} {value:>8.2} (goal {goal:<7}) {figures}",
        if holds { "ok  " } else { "MISS" }
    );
}

fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn median<T: Ord + Copy>(values: impl IntoIterator<Item = T>) -> T {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort();
    values[values.len() / 2]
}

/// The median of each, over rounds in which they take turns.
fn in_turns(
    rounds: usize,
    mut first: impl FnMut() -> Duration,
    mut second: impl FnMut() -> Duration,
) -> (Duration, Duration) {
    let (firsts, seconds): (Vec<_>, Vec<_>) = (0..rounds).map(|_| (first(), second())).unzip();
    (median(firsts), median(seconds))
}

fn main() {
    let groups: [(&str, fn()); 24] = [
        // OpenBLAS must be loaded before any thread starts.
        ("matmul", matmul::against_openblas),
        ("startup", program::source_to_running_code),
        ("shapes", shapes::cold_builds),
        ("growth", growth::tenfold),
        ("nests", loop_nests::against_the_runner),
        ("weights", weights::large_constants),
        ("literals", literals::against_mlir_opt),
        ("opt", program::opt),
        ("hit", library::memory_hit),
        ("code", library::generated_code),
        ("call", library::scalar_call),
        ("builder", library::builder),
        ("typed", typed_ops::against_melior),
        ("scaling", scaling::queries_and_edits),
        ("dialect", dialect::passes),
        ("text", text::against_arith),
        ("language", language::against_upstream),
        ("lowering", dialect::lowering_time),
        ("rules", rules::against_patterns),
        ("memory", library::steady_memory),
        ("check", compile_time::cargo_check),
        ("rebuild", rebuilds::compiler),
        ("build-script", rebuilds::build_script),
        ("first-build", compile_time::first_build),
    ];
    let wanted: Vec<_> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    if let Some(unknown) = wanted.iter().find(|name| groups.iter().all(|(known, _)| known != name))
    {
        eprintln!("there is no group `{unknown}`; choose from {:?}", groups.map(|(name, _)| name));
        std::process::exit(2);
    }
    for (_, run) in groups
        .iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name))
    {
        run();
    }
}
