//! Computes the body of an op on vectors, with one iteration in each lane.

use super::super::generic::Generic;
use super::super::queries::{Result, bytes_of, shape};
use beaver_runtime::dialects::{linalg, memref, vector};
use beaver_runtime::ir::{Builder, Op, Type, Value, ValueMap, VectorType};
use rustc_hash::FxHashSet;

pub(super) fn vector<'a>(b: &Builder<'a>, lanes: i64, element: Type<'a>) -> Result<Type<'a>> {
    Ok(*VectorType::new(b, &[lanes], element)?)
}

pub(super) fn spread<'a>(b: &Builder<'a>, lanes: i64, scalar: Value<'a>) -> Result<Value<'a>> {
    vector::broadcast(b, scalar, vector(b, lanes, scalar.ty())?)
}

/// The same bits, as a vector of another element.
pub(super) fn reinterpret<'a>(
    b: &Builder<'a>,
    value: Value<'a>,
    element: Type<'a>,
) -> Result<Value<'a>> {
    let [old, new] = [value.ty().scalar(), element].map(|ty| bytes_of(ty).unwrap_or(1));
    if value.ty().scalar() == element {
        return Ok(value);
    }
    vector::bitcast(b, value, vector(b, shape(value)[0] * old / new, element)?)
}

/// One vector with the first lane of each of `parts`, then the second of each, and so on. Their count is a power of two.
pub(super) fn interleave<'a>(b: &Builder<'a>, parts: &[Value<'a>]) -> Result<Value<'a>> {
    let [_, _, ..] = parts else { return Ok(parts[0]) };
    let half =
        |first: usize| interleave(b, &Vec::from_iter(parts.iter().copied().skip(first).step_by(2)));
    let [even, odd] = [half(0)?, half(1)?];
    let lanes = shape(even)[0];
    vector::shuffle(
        b,
        even,
        odd,
        &Vec::from_iter((0..2 * lanes).map(|lane| lane / 2 + lane % 2 * lanes)),
    )
}

/// The columns of a square of `rows`, whose count is a power of two. Each round swaps blocks of half the last one's size.
pub(super) fn transpose<'a>(b: &Builder<'a>, mut rows: Vec<Value<'a>>) -> Result<Vec<Value<'a>>> {
    let count = rows.len();
    for size in (0..count.ilog2()).rev().map(|power| 1 << power) {
        let mask = |start: usize| {
            Vec::from_iter((0..count).map(|lane| {
                (start + if lane & size == 0 { lane } else { count + lane - size }) as i64
            }))
        };
        for row in (0..count).filter(|row| row & size == 0) {
            let [upper, lower] = [rows[row], rows[row + size]];
            rows[row] = vector::shuffle(b, upper, lower, &mask(0))?;
            rows[row + size] = vector::shuffle(b, upper, lower, &mask(size))?;
        }
    }
    Ok(rows)
}

fn is_arithmetic(op: Op<'_>) -> bool {
    let is_number =
        |value: &Value<'_>| value.ty().is_float() || value.ty().integer_width().is_some();
    matches!(op.dialect(), "arith" | "math")
        && op.operands().iter().chain(&op.results()).all(is_number)
}

/// Whether its operands hold plain numbers, and its body is arithmetic on such.
pub(super) fn suit(nest: &Generic<'_>) -> bool {
    let is_plain = |argument: &Value<'_>| bytes_of(argument.ty()).is_some();
    nest.body.arguments().iter().all(is_plain) && nest.arithmetic().into_iter().all(is_arithmetic)
}

/// `op`, if it reads the next element of a row in each iteration of a loop, as a gather of rows does.
fn row_read(op: Op<'_>, along: usize) -> Option<memref::LoadOp<'_>> {
    let load = memref::LoadOp::of(op).filter(|load| bytes_of(load.result().ty()).is_some())?;
    let last = load.indices().pop()?.defined_by::<linalg::IndexOp>()?;
    (last.dim() as usize == along && load.memref().ty().strides_and_offset()?.0.last() == Some(&1))
        .then_some(load)
}

/// The same for just what changes along one loop, which may also be read from rows that the body chooses.
pub(super) fn suit_along(nest: &Generic<'_>, along: usize) -> bool {
    let arguments = nest.body.arguments().into_iter().zip(&nest.operands);
    let mut moving = FxHashSet::from_iter(
        arguments.filter(|(_, operand)| operand.uses(along)).map(|(argument, _)| argument),
    );
    let mut places = FxHashSet::default();
    for op in nest.arithmetic() {
        let mut operands = op.operands();
        let is_row = row_read(op, along).and_then(|_| operands.pop()).is_some();
        let moves = operands.iter().any(|operand| moving.contains(operand));
        if !op.regions().is_empty()
            || operands.iter().any(|operand| places.contains(operand))
            || moves && !is_arithmetic(op)
        {
            return false;
        }
        places.extend(
            linalg::IndexOp::of(op)
                .filter(|index| index.dim() as usize == along)
                .map(|index| index.result()),
        );
        moving.extend(op.results().into_iter().filter(|_| moves || is_row));
    }
    let arguments = nest.body.arguments().into_iter().filter(|argument| moving.contains(argument));
    arguments.chain(nest.yielded()).all(|value| bytes_of(value.ty()).is_some())
}

/// The size of the widest elements among the operands that move with a loop.
pub(super) fn widest(nest: &Generic<'_>, along: usize) -> i64 {
    let moving = nest.operands.iter().filter(|operand| operand.uses(along));
    moving.filter_map(|operand| bytes_of(operand.value.ty().scalar())).max().unwrap_or(1)
}

/// Computes `wanted` for so many iterations of a loop. `map` has a scalar or a vector for what the body uses, and
/// `position` gives the index of a loop in the first lane. What is the same in each lane is computed once.
pub(super) fn compute<'a>(
    b: &Builder<'a>,
    (nest, wanted): (&Generic<'a>, &[Value<'a>]),
    (lanes, along): (i64, usize),
    mut map: ValueMap<'a>,
    position: &dyn Fn(usize) -> Result<Value<'a>>,
) -> Result<Vec<Value<'a>>> {
    let is_moving = |old: Value<'a>, map: &ValueMap<'a>| {
        map.get(old).is_some_and(|new| new.ty() != old.ty() && new.ty().is_vector())
    };
    let widened = |old: Value<'a>, map: &ValueMap<'a>| {
        let new = map.get(old).unwrap_or(old);
        if is_moving(old, map) { Ok(new) } else { spread(b, lanes, new) }
    };
    for op in nest.needed_for(wanted).1 {
        if let Some(index) = linalg::IndexOp::of(op) {
            map.insert(index.result(), position(index.dim() as usize)?);
        } else if let Some(load) = row_read(op, along) {
            let operands =
                Vec::from_iter(op.operands().into_iter().map(|old| map.get(old).unwrap_or(old)));
            map.insert(
                load.result(),
                vector::load(
                    b,
                    operands[0],
                    &operands[1..],
                    vector(b, lanes, load.result().ty())?,
                )?,
            );
        } else if op.operands().into_iter().any(|operand| is_moving(operand, &map)) {
            let vectors = op.operands().into_iter().map(|old| Ok((old, widened(old, &map)?)));
            let made = b.clone_op(op, &mut vectors.collect::<Result<_>>()?)?;
            for (old, new) in op.results().into_iter().zip(made.results()) {
                b.set_type(new, vector(b, lanes, old.ty())?)?;
                map.insert(old, new);
            }
        } else {
            b.clone_op(op, &mut map)?;
        }
    }
    wanted.iter().map(|value| widened(*value, &map)).collect()
}
