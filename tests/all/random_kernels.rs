//! Contractions and convolutions of random shapes give under the fast plans just what plain loops give.
//!
//! Their elements are small whole numbers, whose sums are exact in any order.

use crate::support::*;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

struct Random(TestRng);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    fn shuffled<T>(&mut self, mut items: Vec<T>) -> Vec<T> {
        (1..items.len()).for_each(|last| items.swap(last, self.below(last + 1)));
        items
    }
}

/// One axis of an operand: a sum of loops, each with a factor.
type Axis = Vec<(usize, usize)>;

/// The sizes of the loops, and the axes of both inputs and of the result.
fn loops_and_axes(random: &mut Random) -> (Vec<usize>, [Vec<Axis>; 3]) {
    let (mut sizes, mut axes) = (Vec::new(), [Vec::new(), Vec::new(), Vec::new()]);
    let mut add = |size: usize, users: &[usize], axes: &mut [Vec<Axis>; 3]| {
        users.iter().for_each(|user| axes[*user].push(vec![(sizes.len(), 1)]));
        sizes.push(size);
        sizes.len() - 1
    };
    let is_convolution = random.below(2) == 0;
    if is_convolution {
        for _ in 0..=random.below(2) {
            let (place, window) = (
                add(1 + random.below(13), &[2], &mut axes),
                add(1 + random.below(3), &[1], &mut axes),
            );
            axes[0].push(vec![(place, 1 + random.below(2)), (window, 1 + random.below(2))]);
        }
    }
    let longest = if is_convolution { [3, 4, 40, 9] } else { [3, 40, 80, 50] };
    for (users, longest) in [&[0, 1, 2][..], &[0, 2], &[1, 2], &[0, 1]].into_iter().zip(longest) {
        let count = [0, 1, 1, 1, 1, 1, 2][random.below(7)];
        (0..count).for_each(|_| {
            _ = add(
                1 + random.below(if count == 2 { longest.min(9) } else { longest }),
                users,
                &mut axes,
            )
        });
    }
    (sizes, axes.map(|axes| if random.below(2) == 0 { random.shuffled(axes) } else { axes }))
}

fn tensor(shape: &[String], element: &str) -> String {
    format!("tensor<{}{element}>", shape.iter().map(|size| format!("{size}x")).collect::<String>())
}

/// A kernel, and a function `caseN` that returns a checksum of its result.
fn case(number: usize, random: &mut Random) -> String {
    let (sizes, axes) = loops_and_axes(random);
    let (input, element) = [
        ("f32", "f32"),
        ("f32", "f32"),
        ("f64", "f64"),
        ("i32", "i32"),
        ("i8", "i32"),
        ("f16", "f32"),
    ][random.below(6)];
    let (class, point) = if element.starts_with('f') { ("f", ".0") } else { ("i", "") };
    let (is_dynamic, constant) = (random.below(3) == 0, random.below(3));
    let shapes = axes.clone().map(|axes| {
        Vec::from_iter(axes.iter().map(|axis| {
            1 + axis.iter().map(|(at, factor)| (sizes[*at] - 1) * factor).sum::<usize>()
        }))
    });
    let kinds = [0, 1, 2].map(|at| {
        tensor(
            &Vec::from_iter(shapes[at].iter().map(usize::to_string)),
            [input, input, element][at],
        )
    });
    let open = [0, 1, 2].map(|at| {
        if is_dynamic && at != constant {
            tensor(&vec!["?".to_owned(); shapes[at].len()], [input, input, element][at])
        } else {
            kinds[at].clone()
        }
    });
    let mut literal = |at: usize| {
        fn nested(shape: &[usize], next: &mut dyn FnMut() -> String) -> String {
            let Some((size, rest)) = shape.split_first() else { return next() };
            format!("[{}]", Vec::from_iter((0..*size).map(|_| nested(rest, next))).join(","))
        }
        format!(
            "arith.constant dense<{}> : {}",
            nested(&shapes[at], &mut || format!("{}{point}", random.below(7) as i32 - 3)),
            kinds[at]
        )
    };
    let literals = [0, 1, 2].map(&mut literal);
    let loops = Vec::from_iter((0..sizes.len()).map(|at| format!("d{at}"))).join(", ");
    let map = |axes: &Vec<Axis>| {
        let axis = |axis: &Axis| {
            Vec::from_iter(axis.iter().map(|(at, factor)| format!("d{at} * {factor}"))).join(" + ")
        };
        format!("affine_map<({loops}) -> ({})>", Vec::from_iter(axes.iter().map(axis)).join(", "))
    };
    let iterator = |at: usize| {
        if axes[2].iter().any(|axis| axis[0].0 == at) { "\"parallel\"" } else { "\"reduction\"" }
    };
    let widen = |name: &str| match (input == element, class) {
        (true, _) => format!("%{name}w = arith.bitcast %{name} : {input} to {element}"),
        (_, class) => format!(
            "%{name}w = arith.ext{} %{name} : {input} to {element}",
            class.replace('i', "si")
        ),
    };
    let [a, b] =
        [0, 1].map(|at| if at == constant { format!("%own{at}") } else { format!("%in{at}") });
    let indices = Vec::from_iter((0..shapes[2].len()).map(|at| format!("d{at}"))).join(", ");
    format!(
        "func.func @kernel{number}(%in0: {open0}, %in1: {open1}, %in2: {open2}) -> {open2} {{
  %own0 = {literal0}\n  %own1 = {literal1}
  %out = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{iterators}]}} ins({a}, {b} : {open0}, {open1}) outs(%in2 : {open2}) {{
  ^bb0(%x: {input}, %y: {input}, %sum: {element}):
    {widen_x}\n    {widen_y}
    %product = arith.mul{class} %xw, %yw : {element}
    %next = arith.add{class} %sum, %product : {element}
    linalg.yield %next : {element}
  }} -> {open2}
  return %out : {open2}
}}
func.func @case{number}() -> i32 {{
  %given0 = {literal0}\n  %given1 = {literal1}\n  %given2 = {literal2}
  %in0 = tensor.cast %given0 : {kind0} to {open0}\n  %in1 = tensor.cast %given1 : {kind1} to {open1}\n  %in2 = tensor.cast %given2 : {kind2} to {open2}
  %out = func.call @kernel{number}(%in0, %in1, %in2) : ({open0}, {open1}, {open2}) -> {open2}
  %zero = arith.constant dense<0> : tensor<i32>
  %prime = arith.constant 31 : i32
  %hash = linalg.generic {{indexing_maps = [affine_map<({indices}) -> ({indices})>, affine_map<({indices}) -> ()>], iterator_types = [{reductions}]}} ins(%out : {open2}) outs(%zero : tensor<i32>) {{
  ^bb0(%x: {element}, %so_far: i32):
    %whole = arith.{to_integer} %x : {element} to i32
    %scaled = arith.muli %so_far, %prime : i32
    %next = arith.addi %scaled, %whole : i32
    linalg.yield %next : i32
  }} -> tensor<i32>
  %result = tensor.extract %hash[] : tensor<i32>
  return %result : i32
}}
",
        maps = axes.each_ref().map(map).join(", "),
        iterators = Vec::from_iter((0..sizes.len()).map(iterator)).join(", "),
        reductions = vec!["\"reduction\""; shapes[2].len()].join(", "),
        to_integer = if class == "f" { "fptosi" } else { "bitcast" },
        widen_x = widen("x"), widen_y = widen("y"),
        open0 = open[0], open1 = open[1], open2 = open[2],
        kind0 = kinds[0], kind1 = kinds[1], kind2 = kinds[2],
        literal0 = literals[0], literal1 = literals[1], literal2 = literals[2],
    )
}

/// A sandbox with a program that prints a line for each case, and what plain loops print.
fn program(seed: u8, count: usize) -> (Sandbox, String) {
    let seed = std::env::var("KERNELS_SEED").map_or(seed, |given| given.parse().unwrap());
    let (sandbox, mut random) =
        (Sandbox::new(), Random(TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32])));
    let call = |number| {
        format!(
            "%v{number} = func.call @case{number}() : () -> i32\n%n{number} = llvm.call @printf(%format, %v{number}) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32) -> i32\n"
        )
    };
    let (cases, calls): (String, String) =
        (0..count).map(|number| (case(number, &mut random), call(number))).collect();
    let main = format!(
        "func.func @main() -> i32 {{\n%format = llvm.mlir.addressof @format : !llvm.ptr\n{calls}%zero = arith.constant 0 : i32\nreturn %zero : i32\n}}"
    );
    sandbox.write("in.mlir", format!("llvm.mlir.global internal constant @format(\"%d\\0A\\00\")\nllvm.func @printf(!llvm.ptr, ...) -> i32\n{cases}{main}"));
    let expected = sandbox.shell("$beaver build in.mlir -O0 --emit exe -o plain && ./plain");
    assert_eq!(expected.lines().count(), count);
    (sandbox, expected)
}

#[test]
fn on_this_machine_on_one_thread_and_on_three() {
    let (sandbox, expected) = program(1, 60);
    let kernels = sandbox.shell("$beaver opt in.mlir --plan fast_cpu");
    assert_has(kernels, &["func @multiply_", "func @convolve_", "@panels_"]);
    assert_eq!(
        sandbox.shell("$beaver build in.mlir --plan fast_cpu --emit exe -o fast && ./fast"),
        expected
    );
    assert_eq!(sandbox.shell("$beaver build in.mlir --plan parallel_cpu -O1 --emit exe -o threads && OMP_NUM_THREADS=3 ./threads"), expected);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn with_the_tiles_of_avx512_and_of_sse() {
    let (sandbox, expected) = program(2, 30);
    for (cpu, vector) in [("skylake-avx512", "vector<16xf32>"), ("x86-64", "vector<4xf32>")] {
        // LLVM splits vectors that are too wide for this machine.
        let line = format!(
            "$beaver opt in.mlir --plan fast_cpu --cpu {cpu} -o tiled.mlir && grep -q '{vector}' tiled.mlir && $beaver build tiled.mlir -O1 --emit exe -o fast && ./fast"
        );
        assert_eq!(sandbox.shell(&line), expected, "{cpu}");
    }
}

#[test]
#[ignore = "needs gcc-aarch64-linux-gnu and qemu-user, which .ci/run installs"]
fn on_aarch64() {
    let (sandbox, expected) = program(3, 40);
    let line = "$beaver build in.mlir --plan fast_cpu --target aarch64-linux-gnu --emit exe -o fast && qemu-aarch64 -L /usr/aarch64-linux-gnu fast";
    assert_eq!(sandbox.shell(line), expected);
}
