//! Splits a convolution over an image that has zeros between its elements, which is how a transposed one is written.
//!
//! The results whose positions leave one remainder by the stride meet the image with just some taps of the filter. Each
//! such phase is a small convolution of the image itself.

use super::super::generic::{Axis, Generic, Operand, loop_index};
use super::super::queries::{Result, shape, zero};
use super::constants::{Elements, decoder};
use super::quantised::is_zero;
use super::shapes::{Slice, empty, replace, sizes};
use super::views::{gathered, origin};
use MixedSize::Static;
use beaver_runtime::dialects::tensor;
use beaver_runtime::ir::{Builder, MixedSize, Value};

const MOST_PHASES: i64 = 64;

/// An axis of the image whose elements are `stride` apart, from `start` on.
struct Spread {
    /// Its position in the image, the filter and the output.
    axes: [usize; 3],
    start: i64,
    stride: i64,
}

impl Spread {
    /// The zeros that come before the image, once those between its elements are gone.
    fn margin(&self) -> i64 {
        (self.start + self.stride - 1) / self.stride
    }
}

/// Whether leaving out its products with zeros changes nothing.
fn is_finite<'a>(filter: &Operand<'a>) -> bool {
    let value = origin(filter.clone()).value;
    let known = Elements::of(value).zip(decoder(value.ty().scalar()));
    value.ty().scalar().integer_width().is_some()
        || known
            .is_some_and(|(elements, decode)| elements.all().all(|bits| decode(bits).is_finite()))
}

fn spreads<'a>(
    generic: &Generic<'a>,
    [image, filter, output]: [&Operand<'a>; 3],
    slice: &Slice<'a>,
) -> Option<Vec<Spread>> {
    let [starts, _, strides] = &slice.0;
    let spread = |axis: usize| {
        let ([(first, 1), (second, 1)], 0) = (&image.axes[axis].terms[..], image.axes[axis].offset)
        else {
            return None;
        };
        let [place, tap] = if output.uses(*first) { [*first, *second] } else { [*second, *first] };
        let uses = |operand: &Operand<'a>, index| {
            operand.axes.iter().filter(|axis| axis.factor(index) != 0).count()
        };
        let counts =
            [place, tap].map(|index| [image, filter, output].map(|operand| uses(operand, index)));
        let axes = [axis, filter.axis_of(tap)?, output.axis_of(place)?];
        let is_known = [image, filter, output]
            .iter()
            .zip(axes)
            .all(|(operand, axis)| shape(operand.value)[axis] > 0);
        let (start, stride) =
            (starts[axis].constant()?, strides[axis].constant().filter(|stride| *stride > 1)?);
        (counts == [[1, 0, 1], [1, 1, 0]] && is_known && generic.size(place).is_some())
            .then_some(Spread { axes, start, stride })
    };
    let all = (0..strides.len())
        .filter(|axis| strides[*axis] != Static(1))
        .map(spread)
        .collect::<Option<Vec<_>>>()?;
    let count = all.iter().fold(1, |count, spread| spread.stride.saturating_mul(count));
    (2..=MOST_PHASES).contains(&count).then_some(all)
}

/// The elements of `value` that `slice` picks, where its offsets and strides are known.
fn picked<'a>(b: &'a Builder<'a>, value: Value<'a>, slice: &Slice<'a>) -> Result<Value<'a>> {
    let [offsets, _, strides] = slice.0.each_ref().map(|list| MixedSize::split(list).0);
    let axis = |at: usize| Axis { terms: vec![(at, strides[at])], offset: offsets[at] };
    gathered(b, Operand { value, axes: (0..offsets.len()).map(axis).collect() }, slice.sizes())
}

pub(super) fn split<'a>(b: &'a Builder<'a>, generic: &Generic<'a>) -> Result {
    let (Some(output), [first, second]) = (generic.sole_output(), generic.inputs()) else {
        return Ok(());
    };
    let at = usize::from(!first.has_window());
    let [image, filter] = if at == 0 { [first, second] } else { [second, first] };
    let insertion = image
        .value
        .defined_by::<tensor::InsertSliceOp>()
        .filter(|insertion| is_zero(insertion.dest()));
    let Some((insertion, mut inside)) =
        insertion.and_then(|insertion| Some((insertion, Slice::of(*insertion)?)))
    else {
        return Ok(());
    };
    let is_plain = generic.plain_factors().is_some() && is_finite(filter);
    let Some(spreads) = spreads(generic, [image, filter, output], &inside).filter(|_| is_plain)
    else {
        return Ok(());
    };

    let mut dense_sizes = sizes(b, image.value)?;
    for spread in &spreads {
        let axis = spread.axes[0];
        dense_sizes[axis] = Static(
            spread.margin() + (shape(image.value)[axis] - 1 - spread.start) / spread.stride + 1,
        );
        (inside.0[0][axis], inside.0[2][axis]) = (Static(spread.margin()), Static(1));
    }
    let zeros = gathered(
        b,
        Operand { value: zero(b, image.value.ty().scalar())?, axes: Vec::new() },
        &dense_sizes,
    )?;
    let dense = inside.insert(b, insertion.source(), zeros)?;

    let mut result = empty(b, &sizes(b, output.value)?, output.value)?;
    for mut number in 0..spreads.iter().map(|spread| spread.stride).product() {
        let [mut taps, mut places] =
            [Slice::whole(sizes(b, filter.value)?), Slice::whole(sizes(b, output.value)?)];
        let mut image = Operand { value: dense, axes: image.axes.clone() };
        for spread @ Spread { axes: [own, of_filter, of_output], start, stride } in &spreads {
            let phase = number % stride;
            let first_tap = (start - phase).rem_euclid(*stride);
            number /= stride;
            image.axes[*own].offset = (phase + first_tap - start) / stride + spread.margin();
            for (slice, axis, first) in
                [(&mut taps, *of_filter, first_tap), (&mut places, *of_output, phase)]
            {
                let count =
                    (slice.sizes()[axis].constant().unwrap_or(0) - first + stride - 1) / stride;
                (slice.0[0][axis], slice.0[1][axis], slice.0[2][axis]) =
                    (Static(first), Static(count), Static(*stride));
            }
        }
        if places.sizes().contains(&Static(0)) {
            continue;
        }
        let mut sums = picked(b, output.value, &places)?;
        if !taps.sizes().contains(&Static(0)) {
            let mut inputs = [
                image,
                Operand { value: picked(b, filter.value, &taps)?, axes: filter.axes.clone() },
            ];
            inputs.rotate_left(at);
            let outputs = [Operand { value: sums, axes: output.axes.clone() }];
            let phase = Generic::build(b, (&inputs, &outputs), generic.loop_count, |elements| {
                let map =
                    generic.body.arguments().into_iter().zip(elements.iter().copied()).collect();
                generic.compute(b, &generic.yielded(), map, &|index| loop_index(b, index))
            })?;
            sums = phase.op.result(0)?;
        }
        result = places.insert(b, sums, result)?;
    }
    replace(b, *generic.op, &[result])
}
