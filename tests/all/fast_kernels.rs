//! Which kernels the fast plans choose, and the memory that those take. `random_kernels` checks their results.

use crate::support::*;
use beaver_runtime::jit::{Buffer, In, JitOptions};
use beaver_runtime::stock;
use beaver_runtime::testing::PlanCheck;
use std::cell::RefCell;

thread_local! {
    static ALLOCATED: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

/// The sizes of the blocks that each of two calls allocates, for a function of three lists of floats.
fn allocations(source: &str, lengths: [usize; 3]) -> [Vec<usize>; 2] {
    extern "C" fn malloc(size: usize) -> *mut u8 {
        ALLOCATED.with_borrow_mut(|sizes| sizes.push(size));
        // SAFETY: any size will do.
        unsafe { libc::malloc(size) }.cast()
    }
    let (runtime, options) = (
        runtime(),
        JitOptions::new().function("malloc", malloc as extern "C" fn(usize) -> *mut u8),
    );
    let jit =
        runtime.jit_with(&runtime.compile(&stock::fast_cpu(), source).unwrap(), &options).unwrap();
    let function =
        jit.function::<fn(In<f32, 1>, In<f32, 1>, In<f32, 1>) -> Buffer<f32, 2>>("f").unwrap();
    let [a, b, c] = lengths.map(|length| vec![0.5; length]);
    [(); 2].map(|()| {
        // SAFETY: the lengths are those of its arguments.
        unsafe { function.try_call((&a, &b, &c)) }.unwrap();
        ALLOCATED.take()
    })
}

fn matrix([rows, columns]: [usize; 2]) -> String {
    format!("tensor<{rows}x{columns}xf32>")
}

/// A function that views its three lists as the matrices `%a`, `%b` and `%c`, and returns `%result`.
fn on_matrices(sizes: [[usize; 2]; 3], result: [usize; 2], body: &str) -> String {
    let list = |at: usize| format!("tensor<{}xf32>", sizes[at][0] * sizes[at][1]);
    let views = ["a", "b", "c"].into_iter().enumerate().map(|(at, name)| {
        format!(
            "%{name} = tensor.expand_shape %list{at} [[0, 1]] output_shape {:?} : {} into {}\n",
            sizes[at],
            list(at),
            matrix(sizes[at])
        )
    });
    format!(
        "func.func @f(%list0: {}, %list1: {}, %list2: {}) -> {3} {{\n%zero = arith.constant 0.0 : f32\n{4}{body}\nreturn %result : {3}\n}}",
        list(0),
        list(1),
        list(2),
        matrix(result),
        String::from_iter(views)
    )
}

fn product(name: &str, [left, right]: [&str; 2], [rows, depth, columns]: [usize; 3]) -> String {
    let [from, by, to] = [[rows, depth], [depth, columns], [rows, columns]].map(matrix);
    format!(
        "{name}_empty = tensor.empty() : {to}
        {name}_start = linalg.fill ins(%zero : f32) outs({name}_empty : {to}) -> {to}
        {name} = linalg.matmul ins({left}, {right} : {from}, {by}) outs({name}_start : {to}) -> {to}\n"
    )
}

fn attention(length: usize) -> String {
    let square = matrix([length; 2]);
    let body = [
        product("%scores", ["%a", "%b"], [length, 16, length]),
        format!(
            "%weights = linalg.softmax dimension(1) ins(%scores : {square}) outs(%scores_empty : {square}) -> {square}\n"
        ),
        product("%result", ["%weights", "%c"], [length, length, 16]),
    ];
    on_matrices([[length, 16], [16, length], [length, 16]], [length, 16], &body.concat())
}

#[test]
fn an_attention_never_holds_its_whole_matrix() {
    let [first, _] = allocations(&attention(3000), [3000 * 16; 3]);
    assert!(first.iter().sum::<usize>() < 3000 * 3000 * 4 / 8, "{first:?}");
}

#[test]
fn a_product_with_an_argument_allocates_only_its_result_on_a_second_call() {
    for rows in [1, 3, 200] {
        let body = product("%result", ["%a", "%b"], [rows, 700, 500]);
        let source = on_matrices([[rows, 700], [700, 500], [1, 1]], [rows, 500], &body);
        let [_, second] = allocations(&source, [rows * 700, 700 * 500, 1]);
        assert_eq!(second.len(), 1, "{rows} rows: {second:?}");
    }
}

/// One row times weights that are stored as `stored`, less a zero point and times a scale.
fn quantised(stored: &str) -> String {
    let bytes = String::from_iter((0..256 * 256u64).map(|at| format!("{:02X}", at * at % 251 % 8)));
    let body = format!(
        "%stored = arith.constant dense<\"0x{bytes}\"> : tensor<256x256x{stored}>
        %three = arith.constant 3 : i32
        %scale = arith.constant 0.1 : f32
        %empty = tensor.empty() : tensor<256x256xf32>
        %weights = linalg.map ins(%stored : tensor<256x256x{stored}>) outs(%empty : tensor<256x256xf32>) (%byte: {stored}, %held: f32) {{
          %wide = arith.extsi %byte : {stored} to i32
          %centred = arith.subi %wide, %three : i32
          %float = arith.sitofp %centred : i32 to f32
          %weight = arith.mulf %float, %scale : f32
          linalg.yield %weight : f32
        }}\n"
    );
    on_matrices(
        [[1, 256], [1, 1], [1, 1]],
        [1, 256],
        &(body + &product("%result", ["%a", "%weights"], [1, 256, 256])),
    )
}

#[test]
fn quantised_weights_stay_narrow_and_are_never_dequantised_in_memory() {
    for stored in ["i8", "i4"] {
        let [first, _] = allocations(&quantised(stored), [256, 1, 1]);
        assert!(first.iter().sum::<usize>() < 256 * 256 / 2, "{stored}: {first:?}");
        // These weights need four bits, and the text has two digits for each byte.
        let lowered = optimised(&stock::fast_cpu(), &quantised(stored));
        let longest = lowered.lines().map(str::len).max().unwrap();
        assert!(lowered.contains("@panels_") && longest < 256 * 256 * 5 / 4, "{stored}: {longest}");
    }
}

/// Three loops around `body`, on the matrices `%a`, `%b` and `%c`.
fn nest(last: &str, body: &str) -> String {
    format!(
        "!m = memref<96x96xf32>
        func.func @f(%a: !m, %b: !m, %c: !m) {{
          affine.for %i = 0 to 96 {{
            affine.for %j = 1 to 96 {{
              affine.for %k = 0 to {last} {{
                %x = affine.load %a[%i, %k] : !m
                %y = affine.load %b[%k, %j] : !m
                %product = arith.mulf %x, %y : f32
                %held = affine.load %c[%i, {body}] : !m
                %sum = arith.addf %held, %product : f32
                affine.store %sum, %c[%i, %j] : !m
              }}
            }}
          }}
          return
        }}"
    )
}

#[test]
fn loops_that_multiply_matrices_get_tiles_and_threads() {
    assert_has(
        optimised(&stock::parallel_cpu(), &nest("96", "%j")),
        &["@multiply_", "__kmpc_fork_call"],
    );
}

#[test]
fn loops_that_stay_get_a_remark_that_says_why() {
    for (source, reason) in [
        (nest("96", "%j - 1"), "reads what another writes"),
        (nest("affine_map<(j) -> (j)>(%j)", "%j"), "the bounds of a loop"),
    ] {
        let artifact = runtime().compile(&stock::fast_cpu(), source).unwrap();
        assert_has(&artifact.diagnostics()[0], &["this nest stays as plain loops", reason]);
        assert!(!artifact.text().unwrap().contains("@multiply_"));
    }
}

#[test]
fn a_compensated_sum_keeps_its_order() {
    let source = "func.func @f(%x: memref<?xf32>, %out: memref<1xf32>) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %zero = arith.constant 0.0 : f32
      %count = memref.dim %x, %c0 : memref<?xf32>
      %sum, %lost = scf.for %i = %c0 to %count step %c1 iter_args(%total = %zero, %error = %zero) -> (f32, f32) {
        %term = memref.load %x[%i] : memref<?xf32>
        %mended = arith.subf %term, %error : f32
        %next = arith.addf %total, %mended : f32
        %added = arith.subf %next, %total : f32
        %left = arith.subf %added, %mended : f32
        memref.store %next, %out[%c0] : memref<1xf32>
        scf.yield %next, %left : f32, f32
      }
      return
    }";
    let runtime = runtime();
    let jit = runtime.jit(&runtime.compile(&stock::fast_cpu(), source).unwrap()).unwrap();
    let (terms, mut sum) = (vec![0.1; 1_000_000], [0.0]);
    let function = jit.function::<fn(In<f32, 1>, beaver_runtime::jit::InOut<f32, 1>)>("f").unwrap();
    // SAFETY: it stays within its buffers.
    unsafe { function.try_call((&terms, &mut sum)) }.unwrap();
    assert_eq!(sum, [100_000.0]);
}

#[test]
fn the_check_allows_what_the_contract_does() {
    let narrow = |element: &str| {
        format!(
            "!m = tensor<24x24x{element}>
            func.func @f(%a: !m, %b: !m, %c: !m) -> !m {{
              %result = linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m) -> !m
              return %result : !m
            }}"
        )
    };
    let sources = [nest("8", "%j"), attention(70), quantised("i8")];
    for source in sources.into_iter().chain(["f16", "bf16", "complex<f32>"].map(narrow)) {
        let report =
            PlanCheck::new(&stock::fast_cpu()).unwrap().cases(12).run(source.as_str()).unwrap();
        assert!(report.differences.is_empty() && report.compared > 0, "{report:?}");
    }
}
