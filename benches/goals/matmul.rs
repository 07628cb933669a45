//! A plain `linalg.matmul` under `stock::fast_cpu`, against OpenBLAS on one thread.

use crate::openblas::OpenBlas;
use crate::{Goal, report, time};
use beaver_runtime::jit::{In, InOut};
use beaver_runtime::{Runtime, stock};
use std::time::{Duration, Instant};

pub(crate) fn against_openblas() {
    let openblas = OpenBlas::load().unwrap();
    let runtime = Runtime::builder().no_disk_cache().build().unwrap();
    for size in [509usize, 512, 1024] {
        let kind = format!("memref<{size}x{size}xf32>");
        let source = format!(
            "func.func @f(%a: {kind}, %b: {kind}, %c: {kind}) {{\nlinalg.matmul ins(%a, %b : {kind}, {kind}) outs(%c : {kind})\nreturn\n}}"
        );
        let jit = runtime.jit(&runtime.compile(&stock::fast_cpu(), source).unwrap()).unwrap();
        let function = jit.function::<fn(In<f32, 2>, In<f32, 2>, InOut<f32, 2>)>("f").unwrap();
        let [a, b] = [7, 5]
            .map(|period| Vec::from_iter((0..size * size).map(|at| (at % period) as f32 - 2.0)));
        let mut ours = vec![0.0; size * size];
        let mut theirs = vec![0.0; size * size];
        let start = Instant::now();
        let mut fastest = [Duration::MAX; 2];
        while start.elapsed() < Duration::from_secs(3) {
            for sums in [&mut ours, &mut theirs] {
                sums.fill(1.0);
            }
            // SAFETY: every matrix has `size` rows and columns.
            let call = || unsafe { function.try_call((&a, &b, &mut ours)) }.unwrap();
            let times = [time(call), time(|| openblas.multiply(size, &a, &b, &mut theirs))];
            fastest = [0, 1].map(|side| fastest[side].min(times[side]));
        }
        assert!(ours == theirs);
        let [ours, theirs] = fastest.map(|time| 2e-9 * size.pow(3) as f64 / time.as_secs_f64());
        report(
            &format!("matmul {size}: times OpenBLAS's speed"),
            format!("{ours:.1} against {theirs:.1} GFLOP/s of its {} kernel", openblas.kernel()),
            ours / theirs,
            Goal::AtLeast(0.9),
        );
    }
}
