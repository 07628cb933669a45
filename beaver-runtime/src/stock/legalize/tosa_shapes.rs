//! TOSA's shape ops, which MLIR neither folds nor lowers.

use super::unsupported::refuse;
use crate::dialects::tosa::{self, Op as Tosa};
use crate::ir::{Builder, DYNAMIC, DenseElements, Op, Value};
use crate::stock::shorthand::walk;
use crate::support::Result;

pub(super) fn fold<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    for op in Vec::from_iter(walk(module)) {
        let each = |apply| elementwise(op, apply);
        let sizes = match Tosa::of(op) {
            Some(Tosa::Dim(dim)) => size(dim),
            Some(Tosa::ConcatShape(_)) => operands(op).map(|shapes| shapes.concat()),
            Some(Tosa::SliceShape(op)) => slice(op),
            Some(Tosa::AddShape(_)) => each(i64::checked_add),
            Some(Tosa::SubShape(_)) => each(i64::checked_sub),
            Some(Tosa::MulShape(_)) => each(i64::checked_mul),
            Some(Tosa::DivFloorShape(_)) => each(i64::checked_div_euclid),
            Some(Tosa::DivCeilShape(_)) => each(|x, y| x.checked_add(y - 1)?.checked_div_euclid(y)),
            Some(Tosa::ModShape(_)) => each(i64::checked_rem_euclid),
            Some(Tosa::MaxShape(_)) => each(|x, y| Some(x.max(y))),
            Some(Tosa::MinShape(_)) => each(|x, y| Some(x.min(y))),
            Some(Tosa::Exp2Shape(_)) => each(|x, _| 2i64.checked_pow(x.try_into().ok()?)),
            Some(Tosa::Log2FloorShape(_)) => each(|x, _| x.checked_ilog2().map(i64::from)),
            Some(Tosa::Log2CeilShape(_)) => {
                each(|x, _| (x.checked_mul(2)? - 1).checked_ilog2().map(i64::from))
            }
            _ => continue,
        };
        let ty = |sizes: &[i64]| b.tensor(&[sizes.len() as i64], b.index());
        let values = sizes.map(|sizes| b.dense_integers(&sizes, ty(&sizes)?)).transpose()?;
        let Some(values) = values.and_then(DenseElements::of) else {
            let help = "give its operands static shapes, and values that it is defined for";
            return refuse(op, "its result is not a constant", help);
        };
        b.start_at(op)?;
        b.replace(op, &[tosa::const_shape(b, values, op.result(0)?.ty())?])?;
    }
    Ok(())
}

/// The integers of a constant shape or tensor.
pub(super) fn constant(value: Value<'_>) -> Option<Vec<i64>> {
    match Tosa::of(value.defining_op()?)? {
        Tosa::ConstShape(shape) => shape.values().integers(),
        Tosa::Const(tensor) => tensor.values().integers(),
        _ => None,
    }
}

fn operands(op: Op<'_>) -> Option<Vec<Vec<i64>>> {
    op.operands().into_iter().map(constant).collect()
}

/// An op with one operand gives `apply` each of its numbers twice.
fn elementwise(op: Op<'_>, apply: fn(i64, i64) -> Option<i64>) -> Option<Vec<i64>> {
    let shapes = operands(op)?;
    shapes.first()?.iter().zip(shapes.last()?).map(|(x, y)| apply(*x, *y)).collect()
}

fn size(op: tosa::DimOp<'_>) -> Option<Vec<i64>> {
    let size = *op.input1().ty().shape()?.get(op.axis() as usize)?;
    (size != DYNAMIC).then(|| vec![size])
}

fn slice(op: tosa::SliceShapeOp<'_>) -> Option<Vec<i64>> {
    let number = |value| usize::try_from(*constant(value)?.first()?).ok();
    Some(constant(op.input())?.get(number(op.start())?..)?.get(..number(op.size())?)?.to_vec())
}
