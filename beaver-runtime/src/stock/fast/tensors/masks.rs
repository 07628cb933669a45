//! Works out which keys a constant mask leaves to each block of an attention's rows.
//!
//! A masked score adds nothing to its row, as long as every score is far smaller than the mask and every value is finite.
//! The code checks both, and takes all keys otherwise. So NaNs and infinities spread as they did.

use super::super::generic::{Generic, Operand};
use super::super::index::{Condition, Index};
use super::super::queries::{Result, convert};
use super::super::rearrange::offsets;
use super::constants::{Elements, decoder};
use super::formula::{Formula, Space};
use super::quantised::is_zero;
use super::shapes::{loop_sizes, sizes};
use super::views::{before_reshapes, course, on_tensors, origin};
use beaver_runtime::dialects::arith::{self, CmpFPredicate};
use beaver_runtime::dialects::{math, tensor};
use beaver_runtime::ir::{Builder, Value};
use std::ops::Range;

/// A score this far below its row's largest has a power of zero, also in `f64`.
const VANISHING: f64 = 800.0;

/// Blocks of keys start and end at multiples of this, which suit any tile.
const STEP: i64 = 64;

pub(super) struct Mask<'a> {
    /// The keys that each row needs.
    keys: Vec<Range<i64>>,
    key_count: i64,
    /// The product that gives the scores, and how large one of its sums may be.
    product: Generic<'a>,
    limit: f64,
}

/// The product behind `scores`, and the most that a constant factor on the way has made of it.
fn product_behind<'a>(scores: &Formula<'a>) -> Option<(Generic<'a>, f64)> {
    if let Some((op, operands)) = scores.opened() {
        let number = |at: usize| operands.get(at)?.constant()?.as_float().map(f64::abs);
        let (at, factor) = match arith::Op::of(op)? {
            arith::Op::Mulf(_) => [0, 1].into_iter().find_map(|at| Some((at, number(1 - at)?)))?,
            arith::Op::Divf(_) => (0, number(1)?.recip()),
            _ => return None,
        };
        return product_behind(&operands[at])
            .map(|(product, scale)| (product, scale * factor.max(1.0)))
            .filter(|_| factor.is_finite());
    }
    let Formula::Read(Operand { value, .. }) = scores.resolved() else { return None };
    let product = on_tensors(before_reshapes(value).defining_op()?)?;
    let are_floats = product.inputs().iter().all(|input| input.value.ty().scalar().is_float());
    (product.plain_factors().is_some() && are_floats && is_zero(product.outputs()[0].value))
        .then_some((product, 1.0))
}

type Decode = Box<dyn Fn(u64) -> f64>;

/// The scores before the mask, the mask, and what each of its elements adds to a score.
fn split<'a>(masked: &Formula<'a>) -> Option<(Formula<'a>, Operand<'a>, Decode)> {
    let stored = |formula: &Formula<'a>| match formula.at_origin() {
        Formula::Read(operand) if Elements::of(operand.value).is_some() => Some(operand),
        _ => None,
    };
    if let Some(terms) = masked.operands::<2>(|op| op.isa::<arith::AddfOp>()) {
        let (at, mask) = [1, 0].into_iter().find_map(|at| Some((at, stored(&terms[at])?)))?;
        return Some((terms[1 - at].clone(), mask, Box::new(decoder(masked.ty())?)));
    }
    let [condition, yes, no] = masked.operands(|op| op.isa::<arith::SelectOp>())?;
    let (kept, scores, other) = if no.constant().is_some() { (1, yes, no) } else { (0, no, yes) };
    let other = other.constant()?.as_float()?;
    Some((scores, stored(&condition)?, Box::new(move |bit| if bit == kept { 0.0 } else { other })))
}

/// The largest magnitude in a tensor, or else a NaN.
fn magnitude<'a>(b: &'a Builder<'a>, operand: &Operand<'a>) -> Result<Value<'a>> {
    let value = origin(operand.clone()).value;
    let space = Space { b, sizes: sizes(b, value)? };
    let start = space.filled(&[], b.float(0.0, value.ty().scalar())?)?;
    let largest =
        space.write(&[Formula::Read(Operand::whole(value))], start, |values, so_far| {
            arith::maximumf(b, math::absf(b, values[0])?, so_far)
        })?;
    convert(b, tensor::extract(b, largest.value, &[])?, b.f64(), false)
}

impl<'a> Mask<'a> {
    /// `scores` is in loops of these sizes, of which the last two are the rows and the keys.
    pub(super) fn of(scores: &Formula<'a>, sizes: &[Option<i64>]) -> Option<Self> {
        let (unmasked, mask, decode) = split(scores)?;
        let (product, scale) = product_behind(&unmasked)?;
        let (elements, (start, steps)) = (Elements::of(mask.value)?, course(&mask, sizes.len()));
        let (&[ref batch @ .., Some(rows), Some(keys)], &[.., down, across]) = (sizes, &steps[..])
        else {
            return None;
        };
        let matrices = batch
            .iter()
            .zip(&steps)
            .filter(|(_, step)| **step != 0)
            .map(|(size, step)| Some([(*size)?, *step]));
        let matrices = offsets(matrices.collect::<Option<Vec<_>>>()?);
        let row = |matrix: i64, row: i64| {
            let (elements, decode) = (&elements, &decode);
            (0..keys).map(move |key| {
                elements.at(start + matrix + row * down + key * across).map_or(f64::NAN, decode)
            })
        };
        let all =
            || matrices.iter().flat_map(|matrix| (0..rows).map(move |number| (*matrix, number)));
        // Each row has an element of at least this, so its largest score is not much less.
        let floor = all()
            .map(|(matrix, number)| row(matrix, number).fold(f64::NEG_INFINITY, f64::max))
            .fold(0.0, f64::min);
        let bound = 2.0 * floor - 5.0 * VANISHING;
        let mut needed = vec![keys..0; rows as usize];
        let mut ceiling = f64::NEG_INFINITY;
        for (matrix, number) in all() {
            let range = &mut needed[number as usize];
            for (key, added) in (0..).zip(row(matrix, number)) {
                match added <= bound {
                    true => ceiling = ceiling.max(added),
                    false => *range = range.start.min(key)..range.end.max(key + 1),
                }
            }
        }
        let left_out: i64 = needed.iter().map(|range| keys - (range.end - range.start)).sum();
        let limit = ((floor - ceiling - VANISHING) / 4.0).min(1e37) / scale;
        (floor.is_finite() && left_out * 8 >= rows * keys && keys > STEP).then_some(Self {
            keys: needed,
            key_count: keys,
            product,
            limit,
        })
    }

    /// Whether the masked keys may be left out, given the input that has the values.
    pub(super) fn is_safe(
        &self,
        b: &'a Builder<'a>,
        values: &Operand<'a>,
    ) -> Result<Condition<'a>> {
        let sizes = loop_sizes(b, &self.product)?;
        let depth = self
            .product
            .parallel_and_reducing()
            .1
            .into_iter()
            .fold(Index::new(b, 1), |count, index| count * sizes[index]);
        let mut largest = b.sitofp(b.index_cast(depth.value(), b.i64())?, b.f64())?;
        for input in self.product.inputs() {
            largest = b.mulf(largest, magnitude(b, input)?)?;
        }
        let is_below =
            |value, bound| arith::cmpf(b, CmpFPredicate::Olt, value, b.float(bound, b.f64())?);
        Ok(Condition::computed(
            b,
            b.andi(
                is_below(largest, self.limit)?,
                is_below(magnitude(b, values)?, f64::INFINITY)?,
            )?,
        ))
    }

    /// The keys of the block with this number, where each has so many rows.
    pub(super) fn keys(
        &self,
        b: &'a Builder<'a>,
        (block, rows): (Index<'a>, i64),
        is_safe: Condition<'a>,
    ) -> Result<Range<Index<'a>>> {
        let look_up = |of_block: &dyn Fn(&[Range<i64>]) -> Option<i64>, otherwise: i64| {
            let table = Vec::from_iter(self.keys.chunks(rows as usize).filter_map(of_block));
            let table =
                b.constant(b.dense_integers(&table, b.tensor(&[table.len() as i64], b.i64())?)?)?;
            let entry = b.index_cast(tensor::extract(b, table, &[block.value()])?, b.index())?;
            Result::Ok(is_safe.choose(block.with(entry), block.with(otherwise)))
        };
        let start = look_up(&|rows| rows.iter().map(|keys| keys.start / STEP * STEP).min(), 0)?;
        let end = look_up(
            &|rows| {
                rows.iter()
                    .map(|keys| ((keys.end + STEP - 1) / STEP * STEP).min(self.key_count))
                    .max()
            },
            self.key_count,
        )?;
        Ok(start..end)
    }
}
