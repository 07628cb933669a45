//! Searches, transposes, gathers, transposed convolutions, and products of narrow and complex numbers.

use super::kernel::{Kernel, Size, Tensor, fixed, indices};
use super::parts::Random;

/// Few values, so that many are equal. Some tensors also have the floats that comparisons treat oddly.
fn with_ties(kernel: &mut Kernel<'_>, sizes: &[Size], element: &'static str) -> Tensor {
    let common = kernel.random.pick(&[
        &[-3.0, -1.0, 2.0, 7.0][..],
        &[-0.0, 0.0, -2.0],
        &[0.0, -0.0, 5.0],
        &[-9.0, -4.0],
    ]);
    let rare = if element.starts_with('i') {
        &[-128.0, 127.0][..]
    } else {
        &[f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY]
    };
    kernel.data(sizes, element, false, |random| {
        if random.below(150) == 0 { random.pick(rare) } else { random.pick(common) }
    })
}

fn search(kernel: &mut Kernel<'_>) -> Vec<Tensor> {
    let element = kernel.random.pick(&["f32", "f32", "f64", "f16", "i32", "i8"]);
    let (rows, outer, inner) = (
        kernel.size(17),
        kernel.size(3),
        Size { count: 30 + kernel.random.below(100), ..kernel.size(1) },
    );
    let (input, start) =
        (with_ties(kernel, &[rows, outer, inner], element), with_ties(kernel, &[rows], element));
    let (is_largest, wins_ties, is_swapped) =
        (kernel.chance(2), kernel.chance(2), kernel.chance(2));
    let is_float = !element.starts_with('i');
    let class =
        if is_float { kernel.random.pick(&["o", "u"]) } else { kernel.random.pick(&["s", "u"]) };
    let test = format!(
        "{class}{}{}",
        if is_largest != is_swapped { 'g' } else { 'l' },
        if wins_ties { 'e' } else { 't' }
    );
    let mut body = format!(
        "%wins = arith.cmp{} {test}, {} : {element}\n",
        if is_float { 'f' } else { 'i' },
        if is_swapped { "%y0, %x0" } else { "%x0, %y0" }
    );
    let keep = format!(
        "{}{}",
        if is_largest { "max" } else { "min" },
        if is_float { "imumf".to_owned() } else { format!("{class}i") }
    );
    body += &if kernel.chance(2) {
        format!("%z0 = arith.{keep} %x0, %y0 : {element}\n")
    } else {
        format!("%z0 = arith.select %wins, %x0, %y0 : {element}\n")
    };
    let places =
        Vec::from_iter((0..kernel.random.below(3)).map(|_| kernel.filled(&[rows], "i64", "-1")));
    for at in 1..=places.len() {
        body += &format!(
            "%i{at} = linalg.index {at} : index\n%at{at} = arith.index_cast %i{at} : index to i64\n%z{at} = arith.select %wins, %at{at}, %y{at} : i64\n"
        );
    }
    let outputs = Vec::from_iter([&start].into_iter().chain(&places).map(|output| (output, "a")));
    kernel.generic("abc", &[(&input, "a, b, c")], &outputs, &body)
}

fn transpose(kernel: &mut Kernel<'_>) -> Vec<Tensor> {
    let element = kernel.random.pick(&["f32", "f64", "bf16", "i8", "i16"]);
    let sizes = [3, 65, 65].map(|most| kernel.size(most));
    let sizes = kernel.random.shuffled(sizes.into());
    let order = kernel.random.shuffled(vec![0, 1, 2]);
    let turned = kernel.numbers(
        &Vec::from_iter(order.iter().map(|axis| sizes[*axis])),
        element,
        false,
        [-100, 100],
    );
    let turned =
        (&turned, &*indices(&String::from_iter(order.iter().map(|axis| ['a', 'b', 'c'][*axis]))));
    let other = kernel.numbers(&sizes, element, false, [-100, 100]);
    let body = format!(
        "%z0 = arith.sub{} %x0, %x1 : {element}",
        if element.starts_with('i') { 'i' } else { 'f' }
    );
    let blank = kernel.empty(&sizes, element);
    let copy = kernel.generic(
        "abc",
        &[turned],
        &[(&blank, "a, b, c")],
        &format!("%z0 = arith.bitcast %x0 : {element} to {element}"),
    );
    [copy, vec![kernel.map(&other, &[turned], element, &body)]].concat()
}

/// One result has whole rows of a table, and the other a column that is worked out from its own, as a resizing has.
fn gather(kernel: &mut Kernel<'_>) -> Vec<Tensor> {
    let (count, width, is_constant) = (kernel.size(33), kernel.size(130), kernel.chance(2));
    let table = kernel.numbers(&[fixed(7), width], "f32", is_constant, [-99, 99]);
    let rows = kernel.numbers(&[count], "i64", false, [0, 6]);
    let blank = kernel.empty(&[count, width], "f32");
    let half = kernel.scalar("0.5", "f32", false);
    let start = "%row = arith.index_cast %x0 : i64 to index\n%b = linalg.index 1 : index";
    let read = |column: &str| {
        format!("%z0 = tensor.extract {}[%row, {column}] : {}", table.name, table.kind())
    };
    let halved = format!(
        "%w = arith.index_cast %b : index to i32\n%f = arith.sitofp %w : i32 to f32\n%h = arith.mulf %f, {half} : f32\n%l = math.floor %h : f32\n%t = arith.fptosi %l : f32 to i32\n%c = arith.index_cast %t : i32 to index"
    );
    [format!("{start}\n{}", read("%b")), format!("{start}\n{halved}\n{}", read("%c"))]
        .map(|body| kernel.generic("ab", &[(&rows, "a")], &[(&blank, "a, b")], &body))
        .concat()
}

fn transposed_convolution(kernel: &mut Kernel<'_>) -> Vec<Tensor> {
    let (batch, channels, filters) = (
        kernel.size(2),
        fixed(1 + kernel.random.below(5)),
        fixed(kernel.random.pick(&[1, 7, 16, 33])),
    );
    // MLIR refuses a slice of a tensor that is known to be empty.
    let batch = Size { is_open: batch.is_open || batch.count == 0, ..batch };
    let axes = [(); 2].map(|()| [6, 3, 5, 4, 4].map(|bound| kernel.random.below(bound)));
    // Each axis has its elements, their stride, the window, and the margins before and after.
    let [[height, down, rows, top, tall], [width, across, columns, left, wide]] =
        axes.map(|[count, stride, window, before, after]| {
            [
                count + 1,
                stride + 1,
                window + 1,
                before,
                (before + count * (stride + 1) + 1 + after).max(window + 1),
            ]
        });
    let image =
        kernel.numbers(&[batch, channels, fixed(height), fixed(width)], "f32", false, [-9, 9]);
    let has_infinity = kernel.chance(5);
    let weights =
        kernel.data(&[filters, channels, fixed(rows), fixed(columns)], "f32", true, |random| {
            if has_infinity && random.below(30) == 0 {
                f64::INFINITY
            } else {
                random.below(9) as f64 - 4.0
            }
        });
    let (mut spread, count) = (
        kernel.filled(&[batch, channels, fixed(tall), fixed(wide)], "f32", "0.0"),
        kernel.mixed(batch),
    );
    spread.name = kernel.op(format!(
        "tensor.insert_slice {} into {}[0, 0, {top}, {left}] [{count}, {}, {height}, {width}] [1, 1, {down}, {across}] : {} into {}",
        image.name, spread.name, channels.count, image.kind(), spread.kind()
    ));
    let sizes = [batch, filters, fixed(tall - rows + 1), fixed(wide - columns + 1)];
    let start = if kernel.chance(2) {
        kernel.filled(&sizes, "f32", "0.5")
    } else {
        kernel.data(&sizes, "f32", false, |random| random.below(9) as f64 + 0.5)
    };
    let body = "%p = arith.mulf %x0, %x1 : f32\n%z0 = arith.addf %y0, %p : f32";
    kernel.generic(
        "nfhwcyx",
        &[(&spread, "n, c, h + y, w + x"), (&weights, &indices("fcyx"))],
        &[(&start, &indices("nfhw"))],
        body,
    )
}

/// Integers take their extreme values, and wrap around. Floats stay so small that their sums are exact.
fn narrow_product(kernel: &mut Kernel<'_>) -> Vec<Tensor> {
    let (from, element, range) = kernel.random.pick(&[
        ("i8", "i32", [-128, 127]),
        ("i8", "i32", [-128, 127]),
        ("i8", "i8", [-128, 127]),
        ("i8", "i16", [-128, 127]),
        ("i16", "i32", [-32768, 32767]),
        ("i8", "i64", [-128, 127]),
        ("i8", "f32", [-128, 127]),
        ("f16", "f16", [-2, 2]),
        ("bf16", "bf16", [-1, 1]),
        ("bf16", "f32", [-99, 99]),
        ("f32", "f32", [-99, 99]),
    ]);
    let [rows, depth, columns] =
        [if kernel.chance(2) { 3 } else { 33 }, 100, 130].map(|most| kernel.size(most));
    let mut operand = |sizes: [Size; 2], indices: [&'static str; 2]| {
        let (is_constant, is_turned) = (kernel.chance(3), usize::from(kernel.chance(3)));
        (
            kernel.numbers(&[sizes[is_turned], sizes[1 - is_turned]], from, is_constant, range),
            indices[is_turned],
        )
    };
    let [left, right] =
        [operand([rows, depth], ["m, k", "k, m"]), operand([depth, columns], ["k, n", "n, k"])];
    let is_float = !element.starts_with('i');
    let [first, second] = [(); 2].map(|()| match (from.starts_with('i'), is_float) {
        _ if from == element => "",
        (true, true) => kernel.random.pick(&["sitofp", "uitofp"]),
        (true, false) => kernel.random.pick(&["extsi", "extui"]),
        (false, _) => "extf",
    });
    let class = if is_float { 'f' } else { 'i' };
    let mut body = format!(
        "%l = arith.{first} %x0 : {from} to {element}\n%r = arith.{second} %x1 : {from} to {element}\n%p = arith.mul{class} %l, %r : {element}"
    );
    if from == element {
        body = format!("%p = arith.mul{class} %x0, %x1 : {element}");
    }
    body += &format!("\n%z0 = arith.add{class} %y0, %p : {element}");
    let start = kernel.filled(&[rows, columns], element, if is_float { "0.5" } else { "1" });
    kernel.generic("mnk", &[(&left.0, left.1), (&right.0, right.1)], &[(&start, "m, n")], &body)
}

fn complex_product(kernel: &mut Kernel<'_>) -> Vec<Tensor> {
    let [rows, depth, columns] = [17, 33, 65].map(|most| kernel.size(most));
    let [left, right, start] =
        [([rows, depth], 0.0), ([depth, columns], 0.0), ([rows, columns], 0.5)].map(
            |(sizes, added)| {
                let [real, imaginary] = [(); 2].map(|()| {
                    kernel
                        .data(&sizes, "f32", false, |random| random.below(19) as f64 - 9.0 + added)
                });
                kernel.map(
                    &real,
                    &[(&imaginary, "a, b")],
                    "complex<f32>",
                    "%z0 = complex.create %x0, %x1 : complex<f32>",
                )
            },
        );
    let body = "%p = complex.mul %x0, %x1 : complex<f32>\n%z0 = complex.add %y0, %p : complex<f32>";
    let sums = kernel
        .generic("mnk", &[(&left, "m, k"), (&right, "k, n")], &[(&start, "m, n")], body)
        .remove(0);
    ["re", "im"]
        .map(|part| {
            kernel.map(&sums, &[], "f32", &format!("%z0 = complex.{part} %x0 : complex<f32>"))
        })
        .into()
}

pub(super) fn case(number: usize, random: &mut Random) -> String {
    let write = random.pick(&[
        search,
        search,
        transpose,
        gather,
        transposed_convolution,
        narrow_product,
        narrow_product,
        narrow_product,
        complex_product,
    ]);
    let kernel = &mut Kernel::new(random);
    let results = write(kernel);
    kernel.finish(number, &results)
}
