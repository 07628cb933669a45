//! One long function of each shape that a front end or an importer emits, and then one of ten times its size.

use crate::long_functions::SHAPES;
use crate::program::{BEAVER, run, typical};
use crate::{Goal, report};

/// Each fill is short enough that LLVM would unroll all of it.
fn fills(count: usize) -> String {
    let ty = "memref<32x1024xf32>";
    let buffers = String::from_iter((0..count).map(|at| format!(", %m{at}: {ty}")));
    let fill = |at| format!("  linalg.fill ins(%x : f32) outs(%m{at} : {ty})\n");
    let fills = String::from_iter((0..count).map(fill));
    format!("func.func @clear(%x: f32{buffers}) {{\n{fills}  return\n}}")
}

pub(crate) fn tenfold() {
    let scratch = tempfile::tempdir().unwrap();
    let directory = scratch.path();
    for plan in ["to_llvm", "fast_cpu", "parallel_cpu"] {
        for (name, source, size) in SHAPES.into_iter().chain([("fills", fills as _, 2)]) {
            let build = |size| {
                std::fs::write(directory.join("long.mlir"), source(size)).unwrap();
                let command =
                    [BEAVER, "build", "long.mlir", "--no-cache", "--plan", plan, "-o", "long.o"];
                run(directory, &command).0
            };
            // The sizes take turns, so that a slow spell of the machine falls on both.
            let (small, large): (Vec<_>, Vec<_>) =
                (0..3).map(|_| (build(size), build(10 * size))).unzip();
            let (small, large) = (typical(&small), typical(&large));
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
