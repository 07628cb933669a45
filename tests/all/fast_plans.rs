//! What `stock::fast_cpu` and `stock::parallel_cpu` promise besides their results.

use crate::support::*;
use beaver_runtime::jit::{Buffer, In, InOut, Jit, JitOptions, View};
use beaver_runtime::{Plan, defcompiler, stock};
use std::sync::Mutex;
use std::sync::atomic::{AtomicIsize, Ordering};

fn loaded(plan: &Plan, source: &str, options: &JitOptions) -> Jit {
    let runtime = runtime();
    runtime.jit_with(&runtime.compile(plan, source).unwrap(), options).unwrap()
}

unsafe extern "C" {
    safe fn erf(x: f64) -> f64;
}

#[test]
fn vector_functions_stay_within_their_bounds_and_are_right_at_the_ends() {
    let ends = [
        0.0,
        -0.0,
        f32::INFINITY,
        f32::NEG_INFINITY,
        f32::NAN,
        f32::MAX,
        f32::MIN,
        f32::MIN_POSITIVE,
        1e-45,
        1.0,
        -1.0,
        88.72283,
        88.72284,
    ];
    let stride = std::env::var("MATH_STRIDE").map_or(4099, |given| given.parse().unwrap());
    let inputs: Vec<_> = (0..=u32::MAX).step_by(stride).map(f32::from_bits).chain(ends).collect();
    for (name, exact, bound) in [
        ("exp", f64::exp as fn(f64) -> f64, 2.0),
        ("log", f64::ln, 3.0),
        ("tanh", f64::tanh, 2.0),
        ("erf", |x| erf(x), 3.0),
    ] {
        let source = format!(
            "func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {{\n%y = math.{name} %x : tensor<?xf32>\nreturn %y : tensor<?xf32>\n}}"
        );
        assert!(!optimised(&stock::fast_cpu(), &source).contains(&format!("{name}f")));
        let function = loaded(&stock::fast_cpu(), &source, &JitOptions::new())
            .function::<fn(In<f32, 1>) -> Buffer<f32, 1>>("f")
            .unwrap();
        // SAFETY: it stays within its buffers.
        let results = unsafe { function.try_call((&inputs,)) }.unwrap();
        for (x, found) in inputs.iter().zip(results.iter()) {
            let (exact, rounded) = (exact(f64::from(*x)), exact(f64::from(*x)) as f32);
            let unit = f64::from(
                rounded.abs().next_up().min(f32::MAX) - rounded.abs().min(f32::MAX.next_down()),
            );
            let is_right = match rounded {
                _ if rounded.is_nan() => found.is_nan(),
                _ if rounded.is_infinite() || exact == 0.0 => found.to_bits() == rounded.to_bits(),
                _ => (f64::from(*found) - exact).abs() <= bound * unit,
            };
            assert!(is_right, "{name}({x:e}) is {rounded:e}, not {found:e}");
        }
    }
}

/// Two layers with a bias and an activation, on any number of rows.
fn layers(slope: f32) -> String {
    let weights = Vec::from_iter((0..64).map(|row| {
        format!("{:?}", Vec::from_iter((0..64).map(|column| f32::from(row == column))))
    }));
    format!(
        "func.func @f(%x: tensor<?x64xf32>) -> tensor<?x64xf32> {{
  %weights = arith.constant dense<[{}]> : tensor<64x64xf32>
  %zero = arith.constant 0.0 : f32
  %slope = arith.constant {slope:?} : f32
  %start = linalg.fill ins(%zero : f32) outs(%x : tensor<?x64xf32>) -> tensor<?x64xf32>
  %slopes = linalg.fill ins(%slope : f32) outs(%x : tensor<?x64xf32>) -> tensor<?x64xf32>
  %first = linalg.matmul ins(%x, %weights : tensor<?x64xf32>, tensor<64x64xf32>) outs(%start : tensor<?x64xf32>) -> tensor<?x64xf32>
  %biased = arith.addf %first, %x : tensor<?x64xf32>
  %scaled = arith.mulf %biased, %slopes : tensor<?x64xf32>
  %active = arith.maximumf %scaled, %start : tensor<?x64xf32>
  %second = linalg.matmul ins(%active, %weights : tensor<?x64xf32>, tensor<64x64xf32>) outs(%start : tensor<?x64xf32>) -> tensor<?x64xf32>
  return %second : tensor<?x64xf32>
}}",
        weights.join(", ")
    )
}

#[track_caller]
fn check_layers(jit: &Jit, rows: usize) {
    let (function, x) = (
        jit.function::<fn(In<f32, 2>) -> Buffer<f32, 2>>("f").unwrap(),
        Vec::from_iter((0..rows * 64).map(|at| (at % 11) as f32 - 5.0)),
    );
    // SAFETY: it stays within its buffers.
    let found = unsafe { function.try_call((View::new(&x, [rows, 64]).unwrap(),)) }.unwrap();
    assert!(
        found.len() == x.len()
            && x.iter().zip(found.iter()).all(|(x, found)| (x * 6.0).max(0.0) == *found),
        "{rows} rows"
    );
}

#[test]
fn equal_kernels_are_compiled_once_and_an_edit_recompiles_one() {
    let runtime = runtime();
    let compiled = |slope| {
        let report = runtime
            .jit(&runtime.compile(&stock::fast_cpu(), layers(slope)).unwrap())
            .unwrap()
            .report()
            .clone();
        ["multiply_", "map_"]
            .map(|kind| report.compiled.iter().filter(|name| name.starts_with(kind)).count())
    };
    assert_eq!([3.0, 4.0].map(compiled), [[1, 1], [0, 1]]);
    let text = optimised(&stock::fast_cpu(), &layers(3.0));
    assert!(text.contains("@panels_") && !text.contains("__constant_64x64"));
}

#[test]
fn a_second_call_allocates_only_its_result_and_unloading_frees_the_rest() {
    static LARGE_BLOCKS: AtomicIsize = AtomicIsize::new(0);
    static LIVE: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    extern "C" fn malloc(size: usize) -> *mut u8 {
        // SAFETY: any size will do.
        let block = unsafe { libc::malloc(size) };
        LARGE_BLOCKS.fetch_add((size > 100_000).into(), Ordering::SeqCst);
        LIVE.lock().unwrap().push(block.addr());
        block.cast()
    }
    extern "C" fn free(block: *mut u8) {
        LIVE.lock().unwrap().retain(|live| *live != block.addr());
        // SAFETY: the code frees only what it has allocated.
        unsafe { libc::free(block.cast()) };
    }
    let options = JitOptions::new()
        .function("malloc", malloc as extern "C" fn(usize) -> *mut u8)
        .function("free", free as extern "C" fn(*mut u8));
    let jit = loaded(&stock::fast_cpu(), &layers(3.0), &options);
    let counts = [1000, 1000, 900].map(|rows| {
        check_layers(&jit, rows);
        LARGE_BLOCKS.swap(0, Ordering::SeqCst)
    });
    assert!(counts[0] > 1 && counts[1..] == [1, 1], "{counts:?}");
    drop(jit);
    let results = counts.len();
    assert!(LIVE.lock().unwrap().len() <= results);
}

#[test]
fn any_thread_may_call_with_any_size() {
    for plan in [stock::fast_cpu(), stock::parallel_cpu()] {
        let jit = &loaded(&plan, &layers(3.0), &JitOptions::new());
        std::thread::scope(|scope| {
            (0..4).for_each(|thread| {
                _ = scope.spawn(move || {
                    (0..20).for_each(|call| check_layers(jit, (thread * 131 + call * 97) % 400))
                })
            })
        });
    }
}

#[test]
fn a_programs_own_parallel_loops_run_on_as_many_threads_as_are_allowed() {
    let sandbox = Sandbox::new();
    for opening in ["scf.forall (%i) in (64)", "scf.parallel (%i) = (%c0) to (%c64) step (%c1)"] {
        sandbox.write("in.mlir", format!(
            "func.func private @omp_get_thread_num() -> i32
            func.func @main() -> i32 {{
              %c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n%c64 = arith.constant 64 : index\n%c63 = arith.constant 63 : index
              %threads = memref.alloca() : memref<64xi32>
              {opening} {{
                %thread = func.call @omp_get_thread_num() : () -> i32
                memref.store %thread, %threads[%i] : memref<64xi32>
              }}
              %last = memref.load %threads[%c63] : memref<64xi32>
              return %last : i32
            }}"
        ));
        let last_thread = |threads, plan| {
            sandbox.shell(&format!("OMP_NUM_THREADS={threads} $beaver run in.mlir --plan {plan}"))
        };
        assert_eq!(
            [
                last_thread(3, "parallel_cpu"),
                last_thread(1, "parallel_cpu"),
                last_thread(3, "fast_cpu")
            ],
            ["2\n", "0\n", "0\n"]
        );
    }
    assert_has(
        sandbox.shell(
            "$beaver build in.mlir --plan parallel_cpu --emit shared -o out.so && ldd -r out.so",
        ),
        &["libomp.so"],
    );
    assert!(!optimised(&stock::parallel_cpu(), MATMUL).contains("__kmpc_fork_call"));
}

#[test]
fn an_op_that_stays_slow_is_right_and_a_remark_says_why() {
    let source = "func.func @f(%m: memref<8xi32>) {
  %from = memref.subview %m[0] [7] [1] : memref<8xi32> to memref<7xi32, strided<[1]>>
  %to = memref.subview %m[1] [7] [1] : memref<8xi32> to memref<7xi32, strided<[1], offset: 1>>
  linalg.add ins(%from, %from : memref<7xi32, strided<[1]>>, memref<7xi32, strided<[1]>>) outs(%to : memref<7xi32, strided<[1], offset: 1>>)
  return
}";
    let (runtime, mut numbers) = (runtime(), [1; 8]);
    let artifact = runtime.compile(&stock::fast_cpu(), source).unwrap();
    assert_has(
        &artifact.diagnostics()[0],
        &["stays as plain loops", "may read what it writes", ":4:3"],
    );
    // SAFETY: it stays within its buffer.
    unsafe {
        runtime
            .jit(&artifact)
            .unwrap()
            .function::<fn(InOut<i32, 1>)>("f")
            .unwrap()
            .try_call((&mut numbers,))
    }
    .unwrap();
    assert_eq!(numbers[7], 128);
}

defcompiler! {
    fn from_stages() {
        pass "convert-elementwise-to-linalg";
        include stock::fuse_elementwise;
        pass "one-shot-bufferize" { allow_unknown_ops: true };
        include stock::make_kernels;
        include stock::to_llvm;
    }
}

#[test]
fn a_users_own_plan_includes_the_stages() {
    let jit = loaded(&from_stages(), &layers(3.0), &JitOptions::new());
    assert!(jit.report().compiled.iter().any(|name| name.starts_with("multiply_")));
    check_layers(&jit, 13);
}
