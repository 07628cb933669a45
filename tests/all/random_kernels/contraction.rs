//! One contraction or convolution, of any shape, layout and type.

use super::parts::{Random, checksum, tensor};

/// One axis of an operand: a sum of loops, each with a factor.
type Axis = Vec<(usize, usize)>;

/// The sizes of the loops, and the axes of both inputs and of the result.
fn loops_and_axes(random: &mut Random) -> (Vec<usize>, [Vec<Axis>; 3]) {
    let mut sizes = Vec::new();
    let mut axes = [Vec::new(), Vec::new(), Vec::new()];
    let mut add = |size: usize, users: &[usize], axes: &mut [Vec<Axis>; 3]| {
        for user in users {
            axes[*user].push(vec![(sizes.len(), 1)]);
        }
        sizes.push(size);
        sizes.len() - 1
    };
    let is_convolution = random.below(2) == 0;
    if is_convolution {
        for _ in 0..=random.below(2) {
            let place = add(1 + random.below(13), &[2], &mut axes);
            let window = add(1 + random.below(3), &[1], &mut axes);
            axes[0].push(vec![(place, 1 + random.below(2)), (window, 1 + random.below(2))]);
        }
    }
    let longest = if is_convolution { [3, 4, 40, 9] } else { [3, 40, 80, 50] };
    for (users, longest) in [&[0, 1, 2][..], &[0, 2], &[1, 2], &[0, 1]].into_iter().zip(longest) {
        let count = [0, 1, 1, 1, 1, 1, 2][random.below(7)];
        for _ in 0..count {
            add(
                1 + random.below(if count == 2 { longest.min(9) } else { longest }),
                users,
                &mut axes,
            );
        }
    }
    (sizes, axes.map(|axes| if random.below(2) == 0 { random.shuffled(axes) } else { axes }))
}

/// A kernel, and a function `caseN` that returns a checksum of its result.
pub(super) fn case(number: usize, random: &mut Random) -> String {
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
    let is_dynamic = random.below(3) == 0;
    let constant = random.below(3);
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
{checksum}
}}
",
        maps = axes.each_ref().map(map).join(", "),
        iterators = Vec::from_iter((0..sizes.len()).map(iterator)).join(", "),
        checksum = checksum(&open[2], shapes[2].len(), element),
        widen_x = widen("x"), widen_y = widen("y"),
        open0 = open[0], open1 = open[1], open2 = open[2],
        kind0 = kinds[0], kind1 = kinds[1], kind2 = kinds[2],
        literal0 = literals[0], literal1 = literals[1], literal2 = literals[2],
    )
}
