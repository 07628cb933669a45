//! An attention as an importer writes it, with any of several masks, and now and then a NaN or an infinity.
//!
//! Its scores are equal or far apart, so each result is a mean of at most 200 whole numbers. Its multiple of 64 is then
//! whole or well away from whole, and so can be rounded to the same number under any plan.

use super::kernel::{Kernel, Size, Tensor, fixed};
use super::parts::Random;

const PRODUCT: &str = "%p = arith.mulf %x0, %x1 : f32\n%z0 = arith.addf %y0, %p : f32";

fn operand(kernel: &mut Kernel<'_>, sizes: &[Size]) -> Tensor {
    let odd =
        kernel.chance(6).then(|| kernel.random.pick(&[f64::NAN, f64::INFINITY, f64::NEG_INFINITY]));
    let count = sizes.iter().map(|size| size.count).product::<usize>();
    kernel.data(sizes, "f32", false, |random| {
        odd.filter(|_| random.below(count) == 0).unwrap_or(random.below(3) as f64 - 1.0)
    })
}

fn masked(kernel: &mut Kernel<'_>, scores: &Tensor) -> Tensor {
    let [.., rows, keys] = scores.sizes[..] else { unreachable!() };
    let (removed, band) = (
        kernel.random.pick(&[f64::NEG_INFINITY, f32::MIN.into(), -8192.0]),
        kernel.random.pick(&[0, 20, 1000, 1000]),
    );
    let mut places = (0..rows.count)
        .flat_map(|row| (0..keys.count).map(move |key| key > row || key + band <= row));
    if kernel.chance(2) {
        let mask = kernel.data(&[rows, keys], "f32", true, |_| {
            if places.next().unwrap() { removed } else { 0.0 }
        });
        return kernel.map(scores, &[(&mask, "c, d")], "f32", "%z0 = arith.addf %x0, %x1 : f32");
    }
    let mut mask = kernel.empty(&[rows, keys], "i1");
    let lines =
        Vec::from_iter((0..rows.count).map(|_| Vec::from_iter(places.by_ref().take(keys.count))));
    mask.name = kernel.op(format!("arith.constant dense<{lines:?}> : {}", mask.kind()));
    let removed = kernel.scalar(format!("{:#010x}", (removed as f32).to_bits()), "f32", false);
    kernel.map(
        scores,
        &[(&mask, "c, d")],
        "f32",
        &format!("%z0 = arith.select %x1, {removed}, %x0 : f32"),
    )
}

pub(super) fn case(number: usize, random: &mut Random) -> String {
    let kernel = &mut Kernel::new(random);
    let has_mask = kernel.chance(2);
    let [rows, keys] = [(); 2].map(|()| Size {
        count: kernel.random.pick(&[70, 128, 150, 192, 200]),
        is_open: !has_mask && kernel.chance(2),
    });
    let (batch, heads) = (kernel.size(2), fixed(1 + kernel.random.below(3)));
    let [depth, width] = [(); 2].map(|()| fixed(kernel.random.pick(&[3, 16, 20])));
    let [queries, all_keys, values] = [[rows, depth], [keys, depth], [keys, width]].map(|sizes| {
        let apart = operand(kernel, &[[batch, heads], sizes].concat());
        kernel.reshape(&apart, 0, &[])
    });
    let matrices = queries.sizes[0];
    let start = kernel.filled(&[matrices, rows, keys], "f32", "0.0");
    let joined = kernel
        .generic(
            "bmnk",
            &[(&queries, "b, m, k"), (&all_keys, "b, n, k")],
            &[(&start, "b, m, n")],
            PRODUCT,
        )
        .remove(0);
    let (apart, scale) =
        (kernel.reshape(&joined, 0, &[batch, heads]), kernel.scalar("128.0", "f32", false));
    let mut scores =
        kernel.map(&apart, &[], "f32", &format!("%z0 = arith.mulf %x0, {scale} : f32"));
    if has_mask {
        scores = masked(kernel, &scores);
    }
    let reduce = |kernel: &mut Kernel<'_>, input: &Tensor, start: &str, op: &str| {
        let start = kernel.filled(&[batch, heads, rows], "f32", start);
        kernel
            .generic(
                "abcd",
                &[(input, "a, b, c, d")],
                &[(&start, "a, b, c")],
                &format!("%z0 = arith.{op} %x0, %y0 : f32"),
            )
            .remove(0)
    };
    let largest = reduce(kernel, &scores, "0xFF800000", "maximumf");
    let powers = kernel.map(
        &scores,
        &[(&largest, "a, b, c")],
        "f32",
        "%d = arith.subf %x0, %x1 : f32\n%z0 = math.exp %d : f32",
    );
    let sums = reduce(kernel, &powers, "0.0", "addf");
    let mut result =
        kernel.map(&powers, &[(&sums, "a, b, c")], "f32", "%z0 = arith.divf %x0, %x1 : f32");
    if !kernel.chance(5) {
        let (weights, start) = (
            kernel.reshape(&result, 0, &[]),
            kernel.filled(&[matrices, rows, width], "f32", "0.0"),
        );
        result = kernel
            .generic(
                "bmnk",
                &[(&weights, "b, m, k"), (&values, "b, k, n")],
                &[(&start, "b, m, n")],
                PRODUCT,
            )
            .remove(0);
    }
    let [factor, nudge] = ["64.0", "0.002"].map(|number| kernel.scalar(number, "f32", false));
    let rounded = kernel.map(&result, &[], "f32", &format!("%m = arith.mulf %x0, {factor} : f32\n%n = arith.addf %m, {nudge} : f32\n%z0 = math.floor %n : f32"));
    kernel.finish(number, &[rounded])
}
