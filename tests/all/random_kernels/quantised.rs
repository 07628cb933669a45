//! A product or a convolution of bytes, with zero points and scales in the places where importers put them.
//!
//! Scales are powers of two, so floats stay exact as long as their sums are small.

use super::kernel::{Indexed, Kernel, Size, Tensor, fixed, indices};
use super::parts::Random;

/// Bytes with their sign. They have all values, or only the 16 of a nibble.
fn stored(
    kernel: &mut Kernel<'_>,
    sizes: &[Size],
    is_constant: bool,
    is_narrow: bool,
) -> (Tensor, &'static str, [i64; 2]) {
    let sign = kernel.random.pick(&["si", "ui"]);
    let range = match (sign, is_narrow) {
        ("si", true) => [-8, 7],
        ("si", false) => [-128, 127],
        (_, true) => [0, 15],
        (_, false) => [0, 255],
    };
    (kernel.numbers(sizes, "i8", is_constant, range), sign, range)
}

/// A factor of `element`. Its zero point and its scale are each the same for all elements, or have the indices `along`.
fn factor(
    kernel: &mut Kernel<'_>,
    sizes: &[Size],
    (along, own): (&str, &[Size]),
    element: &'static str,
    is_weight: bool,
) -> Tensor {
    let is_constant = is_weight && !kernel.chance(5);
    // With the weights' few values, floats stay exact in a longer sum.
    let is_narrow = is_weight && (element == "f32" || kernel.chance(3));
    let (bytes, sign, range) = stored(kernel, sizes, is_constant, is_narrow);
    let [(point_indices, point_sizes), (scale_indices, scale_sizes)] =
        [(); 2].map(|()| if kernel.chance(2) { (along, own) } else { ("", &[][..]) });
    let is_fixed = is_constant || kernel.chance(2);
    let range = if kernel.chance(3) { [0, 0] } else { range };
    let point = kernel.numbers(point_sizes, "i8", is_fixed, range);
    let wide = if element == "f32" { kernel.random.pick(&["i16", "i32", "i64"]) } else { element };
    let mut body = format!(
        "%p = arith.ext{sign} %x0 : i8 to {wide}\n%q = arith.ext{sign} %x1 : i8 to {wide}\n"
    );
    if element != "f32" {
        return kernel.map(
            &bytes,
            &[(&point, point_indices)],
            element,
            &(body + &format!("%z0 = arith.subi %p, %q : {wide}")),
        );
    }
    let scale = kernel.data(scale_sizes, "f32", is_fixed, |random| random.pick(&[0.5, 1.0, -1.0]));
    body += &format!(
        "%d = arith.subi %p, %q : {wide}\n%f = arith.sitofp %d : {wide} to f32\n%z0 = arith.mulf %f, %x2 : f32"
    );
    kernel.map(&bytes, &[(&point, point_indices), (&scale, scale_indices)], element, &body)
}

fn product(
    kernel: &mut Kernel<'_>,
    loops: &str,
    factors: [Indexed<'_>; 2],
    (sizes, indices): (&[Size], &str),
) -> Tensor {
    let from = factors[0].0.element;
    let element = if from == "i32" && kernel.chance(2) { "i64" } else { from };
    // A sum that starts from a zero may end as either zero.
    let start = kernel.data(sizes, element, false, |random| {
        random.below(9) as f64 + if element == "f32" { 0.125 } else { 0.0 }
    });
    let body = match element {
        "f32" => "%p = arith.mulf %x0, %x1 : f32\n%z0 = arith.addf %y0, %p : f32",
        "i32" => "%p = arith.muli %x0, %x1 : i32\n%z0 = arith.addi %y0, %p : i32",
        _ => {
            "%l = arith.extsi %x0 : i32 to i64\n%r = arith.extsi %x1 : i32 to i64\n%p = arith.muli %l, %r : i64\n%z0 = arith.addi %p, %y0 : i64"
        }
    };
    let sums = kernel.generic(loops, &factors, &[(&start, indices)], body).remove(0);
    if element == "i64" && kernel.chance(2) {
        kernel.map(&sums, &[], "i32", "%z0 = arith.trunci %x0 : i64 to i32")
    } else {
        sums
    }
}

fn matrices(kernel: &mut Kernel<'_>, element: &'static str) -> Tensor {
    let [rows, depth, columns] = [33, 130, 130].map(|most| kernel.size(most));
    let left = match element == "f32" && kernel.chance(3) {
        true => kernel.numbers(&[rows, depth], "f32", false, [-99, 99]),
        false => factor(kernel, &[rows, depth], ("a", &[rows]), element, false),
    };
    let (sizes, along, indices) = if kernel.chance(2) {
        ([depth, columns], "b", "k, n")
    } else {
        ([columns, depth], "a", "n, k")
    };
    let right = factor(kernel, &sizes, (along, &[columns]), element, true);
    product(kernel, "mnk", [(&left, "m, k"), (&right, indices)], (&[rows, columns], "m, n"))
}

/// Each group of the depth has its own scales, which are found by a division or by a reshape.
fn groups(kernel: &mut Kernel<'_>) -> Tensor {
    let [rows, count, length, columns] =
        [&[1, 1, 3, 20][..], &[2, 3, 5], &[8, 10, 32], &[9, 32, 70]]
            .map(|sizes| fixed(kernel.random.pick(sizes)));
    let depth = fixed(count.count * length.count);
    let left = match kernel.chance(2) {
        true => kernel.numbers(&[rows, depth], "f32", false, [-99, 99]),
        false => {
            let apart =
                factor(kernel, &[rows, count, length], ("a, b", &[rows, count]), "f32", false);
            kernel.reshape(&apart, 1, &[])
        }
    };
    let right = factor(
        kernel,
        &[columns, depth],
        (&format!("a, b floordiv {}", length.count), &[columns, count]),
        "f32",
        true,
    );
    product(kernel, "mnk", [(&left, "m, k"), (&right, "n, k")], (&[rows, columns], "m, n"))
}

fn convolution(kernel: &mut Kernel<'_>, element: &'static str) -> Tensor {
    let [batch, channels, filters] = [2, 17, 48].map(|most| kernel.size(most));
    let [height, width, window] =
        [&[1, 5][..], &[4, 9, 17], &[1, 2, 3]].map(|sizes| fixed(kernel.random.pick(sizes)));
    let mut image = factor(kernel, &[batch, channels, height, width], ("", &[]), element, false);
    let (name, kind, zero) = (
        image.name.clone(),
        image.kind(),
        kernel.scalar(if element == "f32" { "0.0" } else { "0" }, element, false),
    );
    image.sizes[2..].iter_mut().for_each(|size| size.count += 2);
    image.name = kernel.op(format!(
        "tensor.pad {name} low[0, 0, 1, 1] high[0, 0, 1, 1] {{\n^bb0(%a: index, %b: index, %c: index, %d: index):\ntensor.yield {zero} : {element}\n}} : {kind} to {}",
        image.kind()
    ));
    let weights =
        factor(kernel, &[filters, channels, window, window], ("a", &[filters]), element, true);
    let [height, width] = [height, width].map(|size| fixed(size.count + 3 - window.count));
    product(
        kernel,
        "nfhwcyx",
        [(&image, "n, c, h + y, w + x"), (&weights, &indices("fcyx"))],
        (&[batch, filters, height, width], &indices("nfhw")),
    )
}

/// As `linalg.quantized_matmul` has it, with zero points so large that the sums wrap around.
fn with_any_zero_points(kernel: &mut Kernel<'_>) -> Tensor {
    let [rows, depth, columns] = [33, 130, 130].map(|most| kernel.size(most));
    let is_constant = kernel.chance(2);
    let (left, right) = (
        stored(kernel, &[rows, depth], false, false).0,
        stored(kernel, &[depth, columns], is_constant, false).0,
    );
    let [first, second] = [(); 2].map(|()| {
        let (point, is_open) =
            (kernel.random.pick(&[0, 3, -128, 127, 70_000, i32::MIN]), kernel.chance(2));
        kernel.scalar(point, "i32", is_open)
    });
    let start = kernel.filled(&[rows, columns], "i32", "5");
    let text = format!(
        "linalg.quantized_matmul ins({}, {}, {first}, {second} : {}, {}, i32, i32) outs({} : {5}) -> {5}",
        left.name,
        right.name,
        left.kind(),
        right.kind(),
        start.name,
        start.kind()
    );
    Tensor { name: kernel.op(text), ..start }
}

pub(super) fn case(number: usize, random: &mut Random) -> String {
    let element = random.pick(&["f32", "i32"]);
    let kernel = &mut Kernel::new(random);
    let result = match kernel.random.below(6) {
        0 | 1 => matrices(kernel, element),
        2 | 3 => convolution(kernel, element),
        4 => groups(kernel),
        _ => with_any_zero_points(kernel),
    };
    kernel.finish(number, &[result])
}
