//! What `stock::fast_cpu` and `stock::parallel_cpu` promise besides their results.

use crate::support::*;
use beaver_runtime::jit::{Buffer, In, InOut, Jit, JitOptions, View};
use beaver_runtime::{PassContext, PassResult, Plan, defcompiler, pass, stock, version};
use std::sync::Mutex;
use std::sync::atomic::{AtomicIsize, Ordering};

fn loaded(plan: &Plan, source: &str, options: &JitOptions) -> Jit {
    let runtime = runtime();
    runtime.jit_with(&runtime.compile(plan, source).unwrap(), options).unwrap()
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
    let function = jit.function::<fn(In<f32, 2>) -> Buffer<f32, 2>>("f").unwrap();
    let x = Vec::from_iter((0..rows * 64).map(|at| (at % 11) as f32 - 5.0));
    // SAFETY: it stays within its buffers.
    let found = unsafe { function.try_call((View::new(&x, [rows, 64]).unwrap(),)) }.unwrap();
    assert!(
        found.len() == x.len()
            && x.iter().zip(found.iter()).all(|(x, found)| (x * 6.0).max(0.0) == *found),
        "{rows} rows"
    );
}

#[test]
fn an_activation_joins_its_contraction_and_only_new_kernels_are_compiled() {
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
    assert_eq!([3.0, 4.0].map(compiled), [[2, 0], [1, 0]]);
    let twins = format!("{}\n{}", layers(3.0), layers(4.0).replace("@f", "@g"));
    let report = loaded(&stock::fast_cpu(), &twins, &JitOptions::new()).report().clone();
    assert_eq!(report.compiled.iter().filter(|name| name.starts_with("multiply_")).count(), 3);
    let text = optimised(&stock::fast_cpu(), &layers(3.0));
    assert!(text.contains("@panels_") && !text.contains("__constant_64x64"));
}

#[test]
fn channels_stay_last_through_padding_and_pooling_and_large_kernels_get_threads() {
    let kind = |side: usize| format!("tensor<1x32x{side}x{side}xf32>");
    let layer = |op: &str,
                 [input, output]: [&str; 2],
                 (operand, own): (&str, &str),
                 side: usize| {
        let from = kind(side + 2);
        let to = kind(side);
        format!(
            "{output}_empty = tensor.empty() : {to}
            {output}_start = linalg.fill ins(%zero : f32) outs({output}_empty : {to}) -> {to}
            {output} = linalg.{op} ins({input}, {operand} : {from}, tensor<{own}xf32>) outs({output}_start : {to}) -> {to}"
        )
    };
    let source = format!(
        "func.func @f(%image: {image}, %filters: tensor<32x32x3x3xf32>, %each: tensor<32x3x3xf32>) -> {result} {{
          %zero = arith.constant 0.0 : f32
          %window = tensor.empty() : tensor<3x3xf32>
          {first}
          %padded = tensor.pad %a low[0, 0, 1, 1] high[0, 0, 1, 1] {{
          ^bb0(%n: index, %k: index, %i: index, %j: index):
            tensor.yield %zero : f32
          }} : {inner} to {image}
          {second}
          {third}
          return %c : {result}
        }}",
        image = kind(22),
        inner = kind(20),
        result = kind(18),
        first = layer("conv_2d_nchw_fchw", ["%image", "%a"], ("%filters", "32x32x3x3"), 20),
        second = layer("pooling_nchw_max", ["%padded", "%b"], ("%window", "3x3"), 20),
        third = layer("depthwise_conv_2d_nchw_chw", ["%b", "%c"], ("%each", "32x3x3"), 18),
    );
    let copies = Vec::from_iter(
        kernels(&source)
            .into_iter()
            .filter(|name| name.starts_with("copy_") || name.starts_with("transpose_")),
    );
    // They fill the padding, and transpose the depthwise filter and the result. Nothing between the layers is copied.
    assert_eq!(copies, ["copy_22x22x32", "transpose_32x18x18", "transpose_3x3x32"]);
    assert_has(optimised(&stock::parallel_cpu(), &source), &["__kmpc_fork_call"]);
}

/// The kernels that `source` becomes, without their digests.
fn kernels(source: &str) -> Vec<String> {
    let jit = loaded(&stock::fast_cpu(), source, &JitOptions::new());
    let names = jit.report().compiled.iter().filter_map(|name| Some(name.rsplit_once('_')?.0));
    let mut names = Vec::from_iter(names.map(str::to_owned));
    names.sort_unstable();
    names
}

#[test]
fn a_constant_of_equal_elements_gives_the_kernels_of_a_fill() {
    let source = |start: &str| {
        format!(
            "!map = tensor<1x32x20x20xf32>
            func.func @f(%image: !map, %filters: tensor<32x32x1x1xf32>) -> !map {{
              %half = arith.constant 0.5 : f32
              %empty = tensor.empty() : !map
              %start = {start}
              %a = linalg.conv_2d_nchw_fchw ins(%image, %filters : !map, tensor<32x32x1x1xf32>) outs(%start : !map) -> !map
              %b = arith.maximumf %a, %start : !map
              %c = linalg.conv_2d_nchw_fchw ins(%b, %filters : !map, tensor<32x32x1x1xf32>) outs(%start : !map) -> !map
              return %c : !map
            }}"
        )
    };
    let constant = source("arith.constant dense<0.5> : !map");
    let fill = source("linalg.fill ins(%half : f32) outs(%empty : !map) -> !map");
    assert_eq!(kernels(&constant), kernels(&fill));
    assert!(!optimised(&stock::fast_cpu(), &constant).contains("__constant_"));
}

#[test]
fn a_list_that_is_concatenated_anew_for_each_layer_is_copied_as_one_part() {
    let kind = |parts: usize| format!("tensor<64x{}xf32>", 32 * parts);
    let layer = |count: usize| {
        format!(
            "%all{count} = tensor.concat dim(1) {} : ({}) -> {}
            %row{count} = tensor.extract_slice %all{count}[0, 16] [64, 32] [1, 1] : {2} to {3}
            %empty{count} = tensor.empty() : {3}
            %part{count} = linalg.abs ins(%row{count} : {3}) outs(%empty{count} : {3}) -> {3}\n",
            Vec::from_iter((0..count).map(|part| format!("%part{part}"))).join(", "),
            vec![kind(1); count].join(", "),
            kind(count),
            kind(1)
        )
    };
    let source = format!(
        "func.func @f(%part0: {0}, %part1: {0}) -> {1} {{\n{2}return %all12 : {1}\n}}",
        kind(1),
        kind(12),
        String::from_iter((2..=12).map(layer))
    );
    // The 11 concatenations have 77 parts in all.
    let copies = optimised(&stock::fast_cpu(), &source).matches("llvm.call @copy_").count();
    assert!((1..=22).contains(&copies), "{copies}");
}

#[test]
fn the_same_work_on_other_slices_is_one_kernel() {
    let step = |row: usize| {
        let kind = format!("memref<2048xf32, strided<[1], offset: {}>>", row * 2048);
        format!(
            "%row{row} = memref.subview %m[{row}, 0] [1, 2048] [1, 1] : memref<5x2048xf32> to {kind}
            linalg.square ins(%row{row} : {kind}) outs(%row{row} : {kind})\n"
        )
    };
    let source = format!(
        "func.func @f(%m: memref<5x2048xf32>) {{\n{}return\n}}",
        [1, 3, 4].map(step).concat()
    );
    let jit = loaded(&stock::fast_cpu(), &source, &JitOptions::new());
    let mut numbers = vec![3.0; 5 * 2048];
    assert_eq!(jit.report().compiled.iter().filter(|name| name.starts_with("map_")).count(), 1);
    // SAFETY: it stays within its buffer.
    unsafe { jit.function::<fn(InOut<f32, 2>)>("f").unwrap().try_call((&mut numbers,)) }.unwrap();
    assert_eq!(numbers, [3.0, 9.0, 3.0, 9.0, 9.0].map(|each| [each; 2048]).concat());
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
            for thread in 0..4 {
                scope.spawn(move || {
                    for call in 0..20 {
                        check_layers(jit, (thread * 131 + call * 97) % 400);
                    }
                });
            }
        });
    }
}

#[test]
fn a_contraction_over_nothing_still_starts_and_finishes() {
    let source = "func.func @f(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %three = arith.constant 3.0 : f32
  %start = linalg.fill ins(%three : f32) outs(%c : tensor<?x?xf32>) -> tensor<?x?xf32>
  %sum = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%start : tensor<?x?xf32>) -> tensor<?x?xf32>
  %negated = arith.negf %sum : tensor<?x?xf32>
  return %negated : tensor<?x?xf32>
}";
    for plan in [stock::fast_cpu(), stock::parallel_cpu()] {
        let jit = loaded(&plan, source, &JitOptions::new());
        let function =
            jit.function::<fn(In<f32, 2>, In<f32, 2>, In<f32, 2>) -> Buffer<f32, 2>>("f").unwrap();
        let ones = vec![1.0; 1 << 20];
        let matrix = |rows: usize, columns: usize| {
            View::new(&ones[..rows * columns], [rows, columns]).unwrap()
        };
        // The last depths take several blocks.
        for [rows, depth, columns] in
            [[9, 0, 70], [0, 5, 70], [9, 5, 0], [9, 5001, 70], [1, 1500, 600]]
        {
            // SAFETY: the sizes agree.
            let found = unsafe {
                function.try_call((
                    matrix(rows, depth),
                    matrix(depth, columns),
                    matrix(rows, columns),
                ))
            }
            .unwrap();
            assert_eq!(
                Vec::from_iter(found.iter().copied()),
                vec![-3.0 - depth as f32; rows * columns]
            );
        }
    }
}

#[test]
fn a_softmax_in_each_of_several_functions_is_vector_code() {
    let function = |axis: usize| {
        format!(
            "func.func @along{axis}(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {{
  %y = linalg.softmax dimension({axis}) ins(%x : tensor<?x?xf32>) outs(%x : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}}\n"
        )
    };
    let source = function(0) + &function(1);
    assert!(!optimised(&stock::fast_cpu(), &source).contains("expf"));
    let x = Vec::from_iter(
        (0..37 * 70)
            .map(|at| if at % 11 == 0 { f32::NEG_INFINITY } else { (at % 13) as f32 + 1000.0 }),
    );
    let [plain, fast] = [stock::to_llvm(), stock::fast_cpu()]
        .map(|plan| loaded(&plan, &source, &JitOptions::new()));
    for name in ["along0", "along1"] {
        let [expected, found] = [&plain, &fast].map(|jit| {
            let function = jit.function::<fn(In<f32, 2>) -> Buffer<f32, 2>>(name).unwrap();
            // SAFETY: it stays within its buffers.
            unsafe { function.try_call((View::new(&x, [37, 70]).unwrap(),)) }.unwrap()
        });
        assert!(
            found.len() == x.len()
                && expected
                    .iter()
                    .zip(found.iter())
                    .all(|(expected, found)| (expected - found).abs() < 1e-6)
        );
    }
}

#[pass]
#[version(1)]
fn reuse_buffers(cx: &mut PassContext) -> PassResult {
    cx.op().remark("the user's own pass ran");
    Ok(())
}

defcompiler! {
    fn with_a_stages_name() {
        pass reuse_buffers;
        include stock::fast_cpu;
    }
}

#[test]
fn the_callbacks_of_the_stages_take_no_name_from_users() {
    let runtime = runtime();
    let artifact = runtime.compile(&with_a_stages_name(), layers(3.0)).unwrap();
    assert_eq!(artifact.diagnostics().len(), 1);
    assert_has(&artifact.diagnostics()[0], &["the user's own pass ran"]);
    check_layers(&runtime.jit(&artifact).unwrap(), 200);
    assert_eq!(plan("reuse-buffers"), plan(reuse_buffers));
    assert!(
        Plan::new().add_pass("write-kernels").is_err()
            && beaver_runtime::compiler("on_tensors").is_err()
    );
    let sandbox = Sandbox::new();
    beaver_runtime::update_lock(sandbox.path("beaver.lock"), &[]).unwrap();
    let lock = sandbox.read("beaver.lock");
    assert!(
        lock.contains("reuse-buffers")
            && !["write-kernels", "stock_", "on_tensors"].iter().any(|name| lock.contains(name))
    );
}

#[test]
fn the_program_shows_and_bisects_the_stages() {
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", layers(3.0));
    assert_has(
        sandbox.beaver_line("plan show parallel_cpu").ok(),
        &["transform #", "write-kernels", "fork-large-calls"],
    );
    assert_has(
        sandbox
            .shell("$beaver bisect in.mlir --plan fast_cpu --check '! grep -q multiply_ \"$1\"'"),
        &["write-kernels"],
    );
    assert_has(
        sandbox.beaver_line("run in.mlir -e f -g --plan parallel_cpu --bench").ok(),
        &["f32[64, 64]"],
    );
}

#[test]
fn an_op_that_stays_slow_is_right_and_a_remark_says_why() {
    let source = "func.func @f(%m: memref<8xi32>) {
  %from = memref.subview %m[0] [7] [1] : memref<8xi32> to memref<7xi32, strided<[1]>>
  %to = memref.subview %m[1] [7] [1] : memref<8xi32> to memref<7xi32, strided<[1], offset: 1>>
  linalg.add ins(%from, %from : memref<7xi32, strided<[1]>>, memref<7xi32, strided<[1]>>) outs(%to : memref<7xi32, strided<[1], offset: 1>>)
  return
}";
    let runtime = runtime();
    let mut numbers = [1; 8];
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

#[test]
fn memrefs_that_overlap_give_what_plain_loops_give() {
    let source = "func.func @product(%a: memref<?x?xi32, strided<[?, 1], offset: ?>>, %c: memref<?x?xi32, strided<[?, 1], offset: ?>>) {
      linalg.matmul ins(%a, %a : memref<?x?xi32, strided<[?, 1], offset: ?>>, memref<?x?xi32, strided<[?, 1], offset: ?>>)
        outs(%c : memref<?x?xi32, strided<[?, 1], offset: ?>>)
      return
    }
    func.func @shifted(%m: memref<150x70xi32>, %by: i8) {
      %byte = arith.index_castui %by : i8 to index
      %most = arith.constant 80 : index
      %row = arith.remui %byte, %most : index
      %a = memref.subview %m[0, 0] [70, 70] [1, 1] : memref<150x70xi32> to memref<70x70xi32, strided<[70, 1]>>
      %c = memref.subview %m[%row, 0] [70, 70] [1, 1] : memref<150x70xi32> to memref<70x70xi32, strided<[70, 1], offset: ?>>
      %x = memref.cast %a : memref<70x70xi32, strided<[70, 1]>> to memref<?x?xi32, strided<[?, 1], offset: ?>>
      %y = memref.cast %c : memref<70x70xi32, strided<[70, 1], offset: ?>> to memref<?x?xi32, strided<[?, 1], offset: ?>>
      call @product(%x, %y) : (memref<?x?xi32, strided<[?, 1], offset: ?>>, memref<?x?xi32, strided<[?, 1], offset: ?>>) -> ()
      return
    }";
    for plan in [stock::fast_cpu(), stock::parallel_cpu()] {
        let check =
            beaver_runtime::testing::PlanCheck::new(&plan).unwrap().function("shifted").cases(16);
        let report = check.run(source).unwrap();
        assert!(report.differences.is_empty() && report.compared >= 4, "{report:?}");
    }
}

#[test]
fn no_more_buffers_are_borrowed_at_once_than_the_pool_has_slots() {
    let each =
        |line: &str| String::from_iter((0..100).map(|at| line.replace('N', &at.to_string())));
    let source = format!(
        "func.func private @use(memref<8192xf32>)\nfunc.func @f() {{\n{}{}return\n}}",
        each("%N = memref.alloc() : memref<8192xf32>\ncall @use(%N) : (memref<8192xf32>) -> ()\n"),
        each("memref.dealloc %N : memref<8192xf32>\n"),
    );
    let lowered = optimised(&stock::fast_cpu(), &source);
    // Two thirds of the slots are for kernels.
    let slots = 3 * lowered.matches("call @beaver_take_buffer").count();
    assert_has(&lowered, &[&format!("!llvm.array<{slots} x ptr>"), &format!("({slots} : i64)")]);
}
