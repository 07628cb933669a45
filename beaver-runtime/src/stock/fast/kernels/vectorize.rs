//! Computes the body of an op on vectors, with one iteration in each lane.

use super::super::generic::Generic;
use super::super::queries::{Result, bytes_of, shape};
use beaver_runtime::dialects::vector;
use beaver_runtime::ir::{Builder, Op, Type, Value, ValueMap, VectorType};

pub(super) fn vector<'a>(b: &Builder<'a>, lanes: i64, element: Type<'a>) -> Result<Type<'a>> {
    Ok(*VectorType::new(b, &[lanes], element)?)
}

pub(super) fn spread<'a>(b: &Builder<'a>, lanes: i64, scalar: Value<'a>) -> Result<Value<'a>> {
    vector::broadcast(b, scalar, vector(b, lanes, scalar.ty())?)
}

/// The same bits, as a vector of another element.
pub(super) fn reinterpret<'a>(b: &Builder<'a>, value: Value<'a>, element: Type<'a>) -> Result<Value<'a>> {
    let [old, new] = [value.ty().scalar(), element].map(|ty| bytes_of(ty).unwrap_or(1));
    if value.ty().scalar() == element {
        return Ok(value);
    }
    vector::bitcast(b, value, vector(b, shape(value)[0] * old / new, element)?)
}

/// One vector with the first lane of each of `parts`, then the second of each, and so on. Their count is a power of two.
pub(super) fn interleave<'a>(b: &Builder<'a>, parts: &[Value<'a>]) -> Result<Value<'a>> {
    let [_, _, ..] = parts else { return Ok(parts[0]) };
    let half = |first: usize| interleave(b, &Vec::from_iter(parts.iter().copied().skip(first).step_by(2)));
    let [even, odd] = [half(0)?, half(1)?];
    let lanes = shape(even)[0];
    vector::shuffle(b, even, odd, &Vec::from_iter((0..2 * lanes).map(|lane| lane / 2 + lane % 2 * lanes)))
}

/// The columns of a square of `rows`, whose count is a power of two. Each round swaps blocks of half the last one's size.
pub(super) fn transpose<'a>(b: &Builder<'a>, mut rows: Vec<Value<'a>>) -> Result<Vec<Value<'a>>> {
    let count = rows.len();
    for size in (0..count.ilog2()).rev().map(|power| 1 << power) {
        let mask = |start: usize| {
            Vec::from_iter((0..count).map(|lane| (start + if lane & size == 0 { lane } else { count + lane - size }) as i64))
        };
        for row in (0..count).filter(|row| row & size == 0) {
            let [upper, lower] = [rows[row], rows[row + size]];
            rows[row] = vector::shuffle(b, upper, lower, &mask(0))?;
            rows[row + size] = vector::shuffle(b, upper, lower, &mask(size))?;
        }
    }
    Ok(rows)
}

/// Whether its operands hold plain numbers, and its body is arithmetic on such.
pub(super) fn suit(nest: &Generic<'_>) -> bool {
    let is_number =
        |value: &Value<'_>| value.ty().is_float() || value.ty().integer_width().is_some();
    let is_arithmetic = |op: &Op<'_>| {
        matches!(op.dialect(), "arith" | "math")
            && op.operands().iter().chain(&op.results()).all(is_number)
    };
    let is_plain = |argument: &Value<'_>| bytes_of(argument.ty()).is_some();
    nest.body.arguments().iter().all(is_plain) && nest.arithmetic().iter().all(is_arithmetic)
}

/// The size of its widest operand's elements.
pub(super) fn widest(nest: &Generic<'_>) -> i64 {
    nest.operands
        .iter()
        .filter_map(|operand| bytes_of(operand.value.ty().scalar()))
        .max()
        .unwrap_or(1)
}

/// `vectors` has what stands for the body's arguments, and `scalars` for what it uses from outside.
pub(super) fn compute<'a>(
    b: &Builder<'a>,
        (nest, wanted): (&Generic<'a>, &[Value<'a>]),
    lanes: i64,
    mut vectors: ValueMap<'a>,
    mut scalars: ValueMap<'a>,
) -> Result<Vec<Value<'a>>> {
    let widened = |value: Value<'a>, vectors: &mut ValueMap<'a>, scalars: &ValueMap<'a>| {
        let vector = vectors
            .get(value)
            .map_or_else(|| spread(b, lanes, scalars.get(value).unwrap_or(value)), Ok)?;
        vectors.insert(value, vector);
        Ok(vector)
    };
    for op in nest.needed_for(wanted).1 {
        if op.operands().is_empty() {
            b.clone_op(op, &mut scalars)?;
            continue;
        }
        for operand in op.operands() {
            widened(operand, &mut vectors, &scalars).map(drop)?;
        }
        for result in b.clone_op(op, &mut vectors)?.results() {
            b.set_type(result, vector(b, lanes, result.ty())?)?;
        }
    }
    wanted.iter().map(|value| widened(*value, &mut vectors, &scalars)).collect()
}
