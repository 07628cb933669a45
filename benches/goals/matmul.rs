//! A plain `linalg.matmul` under `stock::fast_cpu`, against OpenBLAS on one thread.

use crate::{Goal, report, time};
use beaver_runtime::jit::{In, InOut};
use beaver_runtime::{Runtime, stock};
use std::time::{Duration, Instant};

type Sgemm = unsafe extern "C" fn(
    i32,
    i32,
    i32,
    i32,
    i32,
    i32,
    f32,
    *const f32,
    i32,
    *const f32,
    i32,
    f32,
    *mut f32,
    i32,
);
const ROW_MAJOR: i32 = 101;
const AS_IT_IS: i32 = 111;

pub(crate) fn against_openblas() {
    // SAFETY: OpenBLAS has these functions with these types, and stays loaded.
    let (_library, sgemm) = unsafe {
        let library =
            libloading::Library::new("libopenblas.so").expect("libopenblas-dev is installed");
        library.get::<unsafe extern "C" fn(i32)>("openblas_set_num_threads").unwrap()(1);
        let sgemm = *library.get::<Sgemm>("cblas_sgemm").unwrap();
        (library, sgemm)
    };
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
        let (mut ours, mut theirs, n) =
            (vec![0.0; size * size], vec![0.0; size * size], size as i32);
        let (start, mut fastest) = (Instant::now(), [Duration::MAX; 2]);
        while start.elapsed() < Duration::from_secs(3) {
            [&mut ours, &mut theirs].into_iter().for_each(|sums| sums.fill(1.0));
            // SAFETY: every matrix has `size` rows and columns.
            let times = unsafe {
                [
                    time(|| function.try_call((&a, &b, &mut ours)).unwrap()),
                    time(|| {
                        sgemm(
                            ROW_MAJOR,
                            AS_IT_IS,
                            AS_IT_IS,
                            n,
                            n,
                            n,
                            1.0,
                            a.as_ptr(),
                            n,
                            b.as_ptr(),
                            n,
                            1.0,
                            theirs.as_mut_ptr(),
                            n,
                        )
                    }),
                ]
            };
            fastest = [0, 1].map(|side| fastest[side].min(times[side]));
        }
        assert!(ours == theirs);
        let [ours, theirs] = fastest.map(|time| 2e-9 * size.pow(3) as f64 / time.as_secs_f64());
        report(
            &format!("matmul {size}: times OpenBLAS's speed"),
            format!("{ours:.1} against {theirs:.1} GFLOP/s"),
            ours / theirs,
            Goal::AtLeast(0.9),
        );
    }
}
