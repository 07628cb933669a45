//! Ops on vectors that MLIR folds wrongly, or lowers to invalid ones.

use super::vector_reductions::combiner;
use crate::dialects::arith::{self, CmpIPredicate};
use crate::dialects::vector::{self, DeinterleaveOp, MaskOp, MultiReductionOp};
use crate::ir::{Builder, MixedSize, Op, Position, Value};
use crate::stock::shorthand::shape;
use crate::support::Result;

pub(super) fn legalize<'a>(b: &Builder<'a>, op: vector::Op<'a>) -> Result<()> {
    match op {
        vector::Op::Extract(op)
            if let Some(at) = computed_row(op.source(), op.mixed_position()) =>
        {
            let part = at.iter().try_fold(op.source(), |part, index| extract(b, part, *index))?;
            b.replace(*op, &[part])
        }
        vector::Op::Insert(op) if let Some(at) = computed_row(op.dest(), op.mixed_position()) => {
            b.replace(*op, &[insert(b, op.value_to_store(), op.dest(), &at)?])
        }
        vector::Op::Deinterleave(op) => deinterleave_indices(b, op),
        vector::Op::MultiReduction(op) if !op.parent().is_some_and(Op::isa::<MaskOp>) => {
            accumulate(b, op, None)
        }
        vector::Op::Mask(op) => {
            pass_through(b, op)?;
            let masked = op.find_all::<MultiReductionOp>().next();
            masked.map_or(Ok(()), |reduction| accumulate(b, reduction, Some(op)))
        }
        _ => Ok(()),
    }
}

/// MLIR lowers what a mask leaves out only for a gather.
fn pass_through<'a>(b: &Builder<'a>, op: MaskOp<'a>) -> Result<()> {
    let Some(other) = op.passthru().filter(|other| shape(*other) == shape(op.mask())) else {
        return Ok(());
    };
    let result = op.result(0)?;
    b.at(Position::After(*op), |b| b.redefine(result, || b.select(op.mask(), result, other)))?;
    op.set_passthru(b, None)
}

/// Its lowering forgets to convert `index`.
fn deinterleave_indices<'a>(b: &Builder<'a>, op: DeinterleaveOp<'a>) -> Result<()> {
    if !op.source().ty().scalar().is_index() {
        return Ok(());
    }
    let word = b.integer_type(op.raw.index_width())?;
    let halves = vector::deinterleave(b, b.convert(arith::index_cast, op.source(), word)?)?;
    let back = |half| b.convert(arith::index_cast, half, b.index());
    b.replace(*op, &[back(halves.res1())?, back(halves.res2())?])
}

/// With no axis to reduce, it folds to its source and forgets the accumulator.
fn accumulate<'a>(
    b: &Builder<'a>,
    op: MultiReductionOp<'a>,
    masking: Option<MaskOp<'a>>,
) -> Result<()> {
    if !op.reduction_dims().is_empty() {
        return Ok(());
    }
    let combined = combiner(op.kind(), op.dest().ty())(b, op.acc(), op.source())?;
    match masking {
        Some(masking) => b.replace(*masking, &[b.select(masking.mask(), combined, op.acc())?]),
        None => b.replace(*op, &[combined]),
    }
}

/// The position, if it chooses a row at run time. LLVM holds a vector of several axes as an array of rows, which only a
/// constant can index.
fn computed_row<'a>(vector: Value<'a>, position: Vec<MixedSize<'a>>) -> Option<Vec<MixedSize<'a>>> {
    let first = position.iter().position(|index| matches!(index, MixedSize::Dynamic(_)))?;
    if first + 1 >= shape(vector).len() {
        return None;
    }
    // The position -1 gives poison, for which any row will do.
    let defined = |index| if index == MixedSize::Static(-1) { MixedSize::Static(0) } else { index };
    Some(position.into_iter().map(defined).collect())
}

fn extract<'a>(b: &Builder<'a>, from: Value<'a>, index: MixedSize<'a>) -> Result<Value<'a>> {
    let (MixedSize::Dynamic(index), &[rows, _, ..]) = (index, &shape(from)[..]) else {
        return vector::extract(b, from, &[index]);
    };
    (1..rows).try_fold(b.lane(from, &[0])?, |other, row| {
        b.select(b.is(index, CmpIPredicate::Eq, row)?, b.lane(from, &[row])?, other)
    })
}

fn insert<'a>(
    b: &Builder<'a>,
    mut part: Value<'a>,
    into: Value<'a>,
    position: &[MixedSize<'a>],
) -> Result<Value<'a>> {
    if position.len() > 1 {
        part = insert(b, part, extract(b, into, position[0])?, &position[1..])?;
    }
    let (MixedSize::Dynamic(index), &[rows, _, ..]) = (position[0], &shape(into)[..]) else {
        return vector::insert(b, part, into, &position[..1]);
    };
    (0..rows).try_fold(into, |so_far, row| {
        let chosen = b.select(b.is(index, CmpIPredicate::Eq, row)?, part, b.lane(into, &[row])?)?;
        b.with_lane(so_far, &[row], chosen)
    })
}
