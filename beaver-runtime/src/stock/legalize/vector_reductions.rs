//! Vector ops that combine lanes, written out one lane at a time where MLIR has no other way.

use crate::dialects::arith;
use crate::dialects::vector::{CombiningKind as Kind, ContractOp, MaskOp, ReductionOp};
use crate::ir::{AffineMap, Builder, Op, Type, Value};
use crate::stock::shorthand::{Binary, Cast, positions, shape};
use crate::stock::types::is_scalable;
use crate::support::Result;

/// The op that combines two values of type `ty` in this way.
pub(super) fn combiner(kind: Kind, ty: Type<'_>) -> Binary {
    match kind {
        Kind::Add if ty.scalar().is_float() => arith::addf,
        Kind::Mul if ty.scalar().is_float() => arith::mulf,
        Kind::Add => arith::addi,
        Kind::Mul => arith::muli,
        Kind::And => arith::andi,
        Kind::Or => arith::ori,
        Kind::Xor => arith::xori,
        Kind::Minui => arith::minui,
        Kind::Minsi => arith::minsi,
        Kind::Maxui => arith::maxui,
        Kind::Maxsi => arith::maxsi,
        Kind::Minnumf => arith::minnumf,
        Kind::Maxnumf => arith::maxnumf,
        Kind::Minimumf => arith::minimumf,
        Kind::Maximumf => arith::maximumf,
    }
}

/// The result for no lanes. An integer is taken to have 64 bits.
fn neutral<'a>(b: &Builder<'a>, kind: Kind, ty: Type<'a>) -> Result<Value<'a>> {
    match kind {
        Kind::Add if ty.is_float() => b.real(0.0, ty),
        Kind::Mul if ty.is_float() => b.real(1.0, ty),
        Kind::Add | Kind::Or | Kind::Xor | Kind::Maxui => b.whole(0, ty),
        Kind::Mul => b.whole(1, ty),
        Kind::And | Kind::Minui => b.whole(-1, ty),
        Kind::Minsi => b.whole(i64::MAX, ty),
        Kind::Maxsi => b.whole(i64::MIN, ty),
        Kind::Minnumf | Kind::Maxnumf => b.real(f64::NAN, ty),
        Kind::Minimumf => b.real(f64::INFINITY, ty),
        Kind::Maximumf => b.real(f64::NEG_INFINITY, ty),
    }
}

/// Goes before the `vector.mask` around `op`, or else before `op`. Returns that op, which is to be replaced, and any mask.
fn start_outside_mask<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<(Op<'a>, Option<Value<'a>>)> {
    let masking = op.parent().and_then(MaskOp::of);
    let whole = masking.map_or(op, |masking| *masking);
    b.start_at(whole)?;
    Ok((whole, masking.map(MaskOp::mask)))
}

fn under_mask<'a>(
    b: &Builder<'a>,
    mask: Option<Value<'a>>,
    at: &[i64],
    new: Value<'a>,
    old: Value<'a>,
) -> Result<Value<'a>> {
    mask.map_or(Ok(new), |mask| b.select(b.lane(mask, at)?, new, old))
}

/// Under a mask, MLIR starts a maximum at the wrong float and cannot reduce indices. It starts a sum at
/// the positive zero, which loses a negative one. And each step on a narrow float must round.
pub(super) fn legalize_reduction<'a>(b: &Builder<'a>, op: ReductionOp<'a>) -> Result<()> {
    let ty = op.dest().ty();
    let source = op.vector();
    let (whole, mask) = start_outside_mask(b, *op)?;
    let is_sum = op.kind() == Kind::Add && ty.is_float();
    let is_narrow = ty.float_width().is_some_and(|width| width <= 8);
    if is_scalable(source.ty())
        || !(is_narrow || (mask.is_some() && !is_sum && ty.integer_width().is_none()))
    {
        if is_sum && mask.is_none() && op.acc().is_none() {
            op.set_acc(b, Some(b.real(-0.0, ty)?))?;
        }
        return Ok(());
    }
    let combine = combiner(op.kind(), ty);
    // A narrow float may have no number that leaves all others as they are, so the first lane is the start.
    let empty = neutral(b, op.kind(), ty).or_else(|_| b.real(0.0, ty))?;
    let mut total = op.acc().unwrap_or(empty);
    let mut has_begun = b.constant(op.acc().is_some())?;
    for at in positions(&shape(source)) {
        let lane = b.lane(source, &at)?;
        let next = b.select(has_begun, combine(b, total, lane)?, lane)?;
        total = under_mask(b, mask, &at, next, total)?;
        has_begun = under_mask(b, mask, &at, b.constant(true)?, has_begun)?;
    }
    b.replace(whole, &[total])
}

pub(super) fn unroll_contraction<'a>(b: &Builder<'a>, op: ContractOp<'a>) -> Result<()> {
    let maps = op.indexing_maps().into_iter().map(|map| AffineMap::of(map)?.projected_axes());
    let Some(maps) = maps.collect::<Option<Vec<_>>>() else { return Ok(()) };
    let (whole, mask) = start_outside_mask(b, *op)?;
    let element = op.result().ty().scalar();
    let mut bounds = vec![1; op.iterator_types().len()];
    for (axes, operand) in maps.iter().zip(op.operands()) {
        for (axis, size) in axes.iter().zip(shape(operand)) {
            bounds[*axis] = size;
        }
    }
    let widen: Cast = if element.is_float() { arith::extf } else { arith::extsi };
    let multiply = combiner(Kind::Mul, element);
    let combine = combiner(op.kind(), element);
    let mut result = op.acc();
    for point in positions(&bounds) {
        let at = |operand: usize| Vec::from_iter(maps[operand].iter().map(|axis| point[*axis]));
        let left = b.convert(widen, b.lane(op.lhs(), &at(0))?, element)?;
        let right = b.convert(widen, b.lane(op.rhs(), &at(1))?, element)?;
        let old = b.lane(result, &at(2))?;
        let new = under_mask(b, mask, &point, combine(b, old, multiply(b, left, right)?)?, old)?;
        result = if result.ty().is_vector() { b.with_lane(result, &at(2), new)? } else { new };
    }
    b.replace(whole, &[result])
}
