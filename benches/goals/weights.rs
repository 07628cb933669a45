//! A module with 100 MB of constants, against `mlir-opt | mlir-runner`.

use crate::program::{BEAVER, Cost, run, typical};
use crate::workload::weights;
use crate::{Goal, report};
use beaver_runtime::Runtime;

pub(crate) fn large_constants() {
    const BYTES: usize = 100_000_000;
    let scratch = tempfile::tempdir().unwrap();
    let directory = scratch.path();
    let cache = scratch.path().join("cache");
    let write = |bytes: usize, first| {
        std::fs::write(directory.join("weights.mlir"), weights(bytes / 40, first)).unwrap()
    };
    let beaver = || run(directory, &[BEAVER, "run", "weights.mlir", "-O2"]);
    let cold = || {
        let _ = std::fs::remove_dir_all(&cache);
        beaver()
    };
    let stored = || {
        Runtime::builder().cache_dir(&cache).build().unwrap().cache().stats().unwrap().disk_bytes
            as f64
    };
    let pipe = "mlir-opt-22 weights.mlir --one-shot-bufferize --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts --emit-bytecode \
        | mlir-runner-22 -O2 --entry-point-result=i32";

    write(BYTES, 0);
    let [mut ours, mut peer, mut warm] = [(); 3].map(|()| Vec::new());
    for _ in 0..3 {
        let (cost, printed) = cold();
        let (other, expected) = run(directory, &["sh", "-c", pipe]);
        assert_eq!(printed, expected);
        ours.push(cost);
        peer.push(other);
        warm.extend((0..3).map(|_| beaver().0));
    }
    let [ours, peer, warm] = [ours, peer, warm].map(|costs| typical(&costs));
    let before = stored();
    write(BYTES, 1);
    let edited = beaver().0;
    let after = stored();
    write(5 * BYTES, 0);
    let large = cold().0;

    let time = |case, first: Cost, second: Cost, goal| {
        report(
            case,
            format!("{:.1?} against {:.1?}", first.time, second.time),
            first.time.div_duration_f64(second.time),
            goal,
        );
    };
    let memory = |case, first: Cost, second: Cost, goal| {
        report(
            case,
            format!("{} MiB against {} MiB", first.memory, second.memory),
            first.memory as f64 / second.memory as f64,
            goal,
        );
    };
    time("weights 100: times the peer's time", ours, peer, Goal::AtMost(1.2));
    memory("weights 100: times the peer's memory", ours, peer, Goal::AtMost(1.0));
    time("weights 100, warm: times faster", peer, warm, Goal::AtLeast(8.0));
    report(
        "weights 100: times the data in the cache",
        format!("{before} bytes"),
        before / BYTES as f64,
        Goal::AtMost(1.1),
    );
    report(
        "weights 100: percent that an edit adds",
        format!("in {:.1?}", edited.time),
        100.0 * (after / before - 1.0),
        Goal::AtMost(2.0),
    );
    time("weights 500: times the time of 100", large, ours, Goal::AtMost(6.0));
    memory("weights 500: times the memory of 100", large, ours, Goal::AtMost(6.0));
}
