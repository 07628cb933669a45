//! Has the ops that make a part of a larger tensor write it there, so that padding and concatenation copy nothing.

use super::super::generic::{Generic, Operand};
use super::super::queries::{Result, shape};
use super::shapes::{
    Slice, destination, destinations, empty, erase_unused, is_pure_generic, unshared,
};
use super::views::{copying_source, gathered, origin};
use MixedSize::Static;
use beaver_runtime::dialects::{linalg, tensor};
use beaver_runtime::ir::{Builder, DYNAMIC, MixedSize, Op, Position, Value};
use rustc_hash::FxHashMap;

/// Around fewer elements than this, filling everything costs less than kernels for the margins.
const WORTH_MARGINS: i64 = 1 << 15;

/// The ops that write `value` one after the other, starting from an empty tensor.
fn writers<'a>(value: Value<'a>, insertion: Op<'a>) -> Option<Vec<linalg::GenericOp<'a>>> {
    let mut chain = Vec::from_iter(destinations(value));
    chain.pop()?.defined_by::<tensor::EmptyOp>()?;
    let writer = |(at, value): (usize, Value<'a>)| {
        let op = value
            .defined_by::<linalg::GenericOp>()
            .filter(|op| op.results().len() == 1 && op.block() == insertion.block())?;
        (is_pure_generic(*op) && (at == 0 || value.uses().len() == 1)).then_some(op)
    };
    let ops: Option<Vec<_>> = chain.into_iter().enumerate().rev().map(writer).collect();
    ops.filter(|ops| !ops.is_empty())
}

/// A tensor of the shape of `filled` that has its elements only outside `slice`, if that is worth it.
fn margins<'a>(b: &Builder<'a>, filled: Value<'a>, slice: &Slice<'a>) -> Result<Value<'a>> {
    let [offsets, sizes, strides] = slice.0.each_ref().map(|list| MixedSize::split(list).0);
    let whole = shape(filled);
    let known = |numbers: &[i64]| Vec::from_iter(numbers.iter().copied().map(Static));
    let source = origin(Operand::whole(filled));
    let count = sizes.iter().fold(1, |count, size| size.saturating_mul(count));
    if !source.axes.is_empty() || strides.iter().any(|stride| *stride != 1) || count < WORTH_MARGINS
    {
        return gathered(b, source, &known(&whole));
    }
    let mut result = empty(b, &known(&whole), filled)?;
    for axis in 0..whole.len() {
        let end = offsets[axis] + sizes[axis];
        for (start, length) in [(0, offsets[axis]), (end, whole[axis] - end)]
            .into_iter()
            .filter(|(_, length)| *length > 0)
        {
            let starts = [&offsets[..axis], &[start], &vec![0; whole.len() - axis - 1]].concat();
            let margin = Slice(
                [&starts, &[&sizes[..axis], &[length], &whole[axis + 1..]].concat(), &strides]
                    .map(|list| known(list)),
            );
            let part =
                Generic::copy(b, source.clone(), margin.extract(b, result)?)?.op.result(0)?;
            result = margin.insert(b, part, result)?;
        }
    }
    Ok(result)
}

/// `known` has whether the result of each earlier insertion started as an empty tensor.
pub(super) fn write_into<'a>(
    b: &Builder<'a>,
    insertion: Op<'a>,
    known: &mut FxHashMap<Value<'a>, bool>,
) -> Result {
    let Some(view) = tensor::InsertSliceOp::of(insertion) else { return Ok(()) };
    let Some(slice) = Slice::of(insertion) else { return Ok(()) };
    let part = view.source();
    let old = view.dest();
    let result = view.result();
    let answer = |earlier: Value<'a>| {
        let is_empty = earlier.defined_by::<tensor::EmptyOp>().is_some();
        if is_empty { Some(true) } else { known.get(&earlier).copied() }
    };
    let is_new = destinations(old).find_map(answer).unwrap_or(false);
    known.insert(result, is_new);
    if !is_new || part == old {
        return Ok(());
    }
    let Some(writers) = writers(part, insertion) else { return Ok(()) };
    let others = Vec::from_iter(part.uses().into_iter().filter(|(user, _)| *user != insertion));
    // Whoever else reads the part will read it in the whole, which nothing may then write.
    let is_written = |value: Value<'a>| {
        value
            .users()
            .iter()
            .any(|user| user.results().iter().any(|result| destination(*result) == Some(value)))
    };
    if !others.is_empty() && (is_written(result) || is_written(part)) {
        return Ok(());
    }
    let is_fill =
        copying_source(old).is_some() && origin(Operand::whole(old)).value.constant().is_some();
    let is_movable = is_fill
        && slice.is_static()
        && !shape(old).contains(&DYNAMIC)
        && origin(Operand::whole(old)).value.dominates(*writers[0]);
    let whole = if is_movable {
        b.at(Position::After(*writers[writers.len() - 1]), |b| b.move_op(insertion))?;
        b.move_to(Position::Before(*writers[0]))?;
        margins(b, old, &slice)?
    } else if others.iter().all(|(user, _)| insertion.dominates(*user))
        && (old.uses().len() == 1 || old.defined_by::<tensor::EmptyOp>().is_some())
    {
        for writer in &writers {
            b.move_op(**writer)?;
        }
        b.move_to(Position::Before(*writers[0]))?;
        unshared(b, old)?
    } else {
        return Ok(());
    };
    let blank = writers[0].outputs()[0];
    writers[0].set_outputs(b, &[slice.extract(b, whole)?])?;
    view.set_dest(b, whole)?;
    for (user, at) in others {
        b.set_operand(user, at, b.at(Position::After(insertion), |b| slice.extract(b, result))?)?;
    }
    for value in [old, blank] {
        erase_unused(b, value)?;
    }
    Ok(())
}
