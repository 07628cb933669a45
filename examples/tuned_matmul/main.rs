//! Tunes a matrix multiplication whose schedule is written in Rust, and races it against OpenBLAS.

mod openblas;

use beaver_runtime::jit::{In, InOut};
use beaver_runtime::tune::Tuner;
use beaver_runtime::{Choices, PassResult, Runtime, defcompiler, stock};
use clap::Parser;
use openblas::OpenBlas;
use std::time::{Duration, Instant};

#[derive(Parser)]
struct Arguments {
    /// The sizes of the square matrices
    #[arg(default_value = "512")]
    sizes: Vec<usize>,
    /// Try only this many candidates
    #[arg(long)]
    budget: Option<usize>,
    /// How long to race for
    #[arg(long, default_value_t = 3)]
    seconds: u64,
}

defcompiler! {
    fn matmul() {
        transform |root| {
            let rows = knob("rows", [4, 6, 8, 12], default: 6);
            let columns = knob("columns", [8, 16, 32, 64], default: 16);
            let depth = knob("depth", [64, 128, 256, 512], default: 256);
            // Peeling gives a last, smaller tile static sizes too. It fails if there is none.
            let peel_rest = |tile_loop| { peel(tile_loop); };
            let function = match_ops(root, ["func.func"]);

            let (_, depth_loop) = tile_using_for(match_ops(function, ["linalg.matmul"]), tile_sizes: [0, 0, depth]);
            peel_rest(depth_loop, suppress_failures: true);
            apply_patterns(function, [canonicalization]);
            foreach(match_ops(function, ["linalg.matmul"]), |slab| {
                let (_, column_loop) = tile_using_for(slab, tile_sizes: [0, columns]);
                peel_rest(column_loop, suppress_failures: true);
            });
            apply_patterns(function, [canonicalization]);

            // Padding by nothing copies a panel of B into one block, which then stays in the cache.
            foreach(match_ops(function, ["linalg.matmul"]), |panel| {
                let zero = attribute("0.0 : f32");
                let (packed, _, _) = pad(
                    panel,
                    padding_values: [zero, zero, zero],
                    padding_dimensions: [1, 2],
                    nofold_flags: [0, 1, 0],
                    copy_back_op: "none",
                );
                let (_, row_loop) = tile_using_for(packed, tile_sizes: [rows]);
                peel_rest(row_loop, suppress_failures: true);
            });
            apply_patterns(function, [canonicalization]);
            let copies = rewrite_in_destination_passing_style(match_ops(function, ["tensor.pad"]));
            let (row_copies, _) = tile_using_for(copies, tile_sizes: [1]);
            vectorize(row_copies);

            // One step of the innermost loop is an outer product, whose sum stays in registers.
            let (steps, _) = tile_using_for(match_ops(function, ["linalg.matmul"]), tile_sizes: [0, 0, 1]);
            vectorize(steps, create_named_contraction: true);
            apply_patterns(function, [tensor::fold_tensor_subset_ops_into_vector_transfers, canonicalization]);
            apply_cse(function);
            let loops = match_ops(function, ["scf.for"]);
            apply_licm(loops);
            hoist_loop_invariant_subsets(loops);
        };
        include stock::to_llvm;
    }
}

/// `c += a * b`.
fn source(size: usize) -> String {
    format!(
        "!buffer = memref<{size}x{size}xf32>
        !matrix = tensor<{size}x{size}xf32>
        func.func @matmul(%a: !buffer, %b: !buffer, %c: !buffer) {{
          %x = bufferization.to_tensor %a restrict : !buffer to !matrix
          %y = bufferization.to_tensor %b restrict : !buffer to !matrix
          %z = bufferization.to_tensor %c restrict writable : !buffer to !matrix
          %sum = linalg.matmul ins(%x, %y : !matrix, !matrix) outs(%z : !matrix) -> !matrix
          bufferization.materialize_in_destination %sum in writable %c : (!matrix, !buffer) -> ()
          return
        }}"
    )
}

/// Whether a tile of sums, and one row of the panel, fit in this CPU's vector registers and fill a third of them.
fn suits_registers(choices: &Choices) -> bool {
    #[cfg(target_arch = "x86_64")]
    let (lanes, registers) = if is_x86_feature_detected!("avx512f") { (16, 32) } else { (8, 16) };
    #[cfg(not(target_arch = "x86_64"))]
    let (lanes, registers) = (4, 32);
    let [rows, columns] = ["rows", "columns"].map(|knob| choices.integer(knob).unwrap_or(1));
    columns >= lanes && (registers / 3..registers).contains(&((rows + 1) * columns / lanes))
}

fn race(runtime: &Runtime, blas: &OpenBlas, size: usize, arguments: &Arguments) -> PassResult {
    let source = source(size);
    let start = Instant::now();
    let space = runtime.search_space(&matmul())?.filter(suits_registers);
    let mut tuner = Tuner::new(runtime, &matmul(), "matmul").space(space);
    if let Some(count) = arguments.budget {
        tuner = tuner.budget(count, 0);
    }
    let tuning = tuner.run(&source)?;
    let best = tuning.best()?;
    println!(
        "{size} x {size}: tuned {} candidates in {:.1?}; the best is {best}",
        tuning.trials.len(),
        start.elapsed()
    );

    let artifact = runtime.compile(&matmul().set_choices(best)?, &source)?;
    let tuned =
        runtime.jit(&artifact)?.function::<fn(In<f32, 2>, In<f32, 2>, InOut<f32, 2>)>("matmul")?;
    // Four matrices, each starting on a cache line.
    let stride = (size * size).next_multiple_of(16);
    let mut memory: Vec<_> = (0..4 * stride + 16).map(|index| (index % 13) as f32 - 6.0).collect();
    let skipped = memory.as_ptr().align_offset(64);
    let mut matrices =
        memory[skipped..].chunks_mut(stride).map(|matrix| &mut matrix[..size * size]);
    let [a, b, ours, theirs] = [(); 4].map(|()| matrices.next().unwrap_or_default());

    // They take turns, so that a slow moment of the machine hits both.
    let mut our_time = Duration::MAX;
    let mut their_time = Duration::MAX;
    let start = Instant::now();
    while our_time == Duration::MAX || start.elapsed().as_secs() < arguments.seconds {
        ours.fill(0.0);
        let turn = Instant::now();
        // SAFETY: the kernel stays within its three matrices.
        unsafe { tuned.try_call((&*a, &*b, &mut *ours)) }?;
        our_time = our_time.min(turn.elapsed());
        theirs.fill(0.0);
        let turn = Instant::now();
        blas.multiply(size, a, b, theirs);
        their_time = their_time.min(turn.elapsed());
    }
    // Sums of small integers are exact in any order.
    if ours != theirs {
        return Err("the results differ from OpenBLAS's".into());
    }
    let rate = |time: Duration| 2.0 * (size as f64).powi(3) / time.as_secs_f64() / 1e9;
    let (ours, theirs) = (rate(our_time), rate(their_time));
    println!(
        "  {ours:.1} GFLOP/s against OpenBLAS's {theirs:.1} ({}): {:.2} of its speed",
        blas.kernel(),
        ours / theirs
    );
    Ok(())
}

fn main() -> PassResult {
    let arguments = Arguments::parse();
    let blas = OpenBlas::load()?;
    let runtime = Runtime::new()?;
    for size in &arguments.sizes {
        race(&runtime, &blas, *size, &arguments)?;
    }
    Ok(())
}
