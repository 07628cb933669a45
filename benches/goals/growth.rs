//! One long function of each shape that a front end or an importer emits, and then one of ten times its size.

use crate::long_functions::SHAPES;
use crate::program::{BEAVER, run, typical};
use crate::{Goal, report};

pub(crate) fn tenfold() {
    let scratch = tempfile::tempdir().unwrap();
    let directory = scratch.path();
    for plan in ["to_llvm", "fast_cpu", "parallel_cpu"] {
        for (name, source, size) in SHAPES {
            let build = |size, rounds| {
                std::fs::write(directory.join("long.mlir"), source(size)).unwrap();
                let command =
                    [BEAVER, "build", "long.mlir", "--no-cache", "--plan", plan, "-o", "long.o"];
                typical(&Vec::from_iter((0..rounds).map(|_| run(directory, &command).0)))
            };
            let (small, large) = (build(size, 3), build(10 * size, 1));
            report(
                &format!("{plan}, {name}: times the time"),
                format!("{:.2?} for {size}, then {:.2?}", small.time, large.time),
                large.time.div_duration_f64(small.time),
                Goal::AtMost(12.0),
            );
            report(
                &format!("{plan}, {name}: times the memory"),
                format!("{} MiB, then {} MiB", small.memory, large.memory),
                large.memory as f64 / small.memory as f64,
                Goal::AtMost(12.0),
            );
        }
    }
}
