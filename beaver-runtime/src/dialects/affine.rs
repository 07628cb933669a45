//! The ops of [`affine`](https://mlir.llvm.org/docs/Dialects/Affine/). A region is a closure that returns what it yields.

pub use super::generated::affine::*;
use super::regions::{Yielded, indices, types_of};
use crate::ir::{AffineMap, Attribute, Builder, DenseElements, Type, Value};
use crate::support::Result;

/// Makes a [`ForOp`]. Each bound is a map with its operands. `body` is given the counter, and the values that start as `inits`.
#[track_caller]
pub fn r#for<'a>(
    b: &Builder<'a>,
    lower_bound: (AffineMap<'a>, &[Value<'a>]),
    upper_bound: (AffineMap<'a>, &[Value<'a>]),
    step: i64,
    inits: &[Value<'a>],
    body: impl FnOnce(&Builder<'a>, Value<'a>, &[Value<'a>]) -> Yielded<'a>,
) -> Result<ForOp<'a>> {
    let types = types_of(inits);
    let op = ForOp::with_empty_regions(
        b,
        lower_bound.1,
        upper_bound.1,
        inits,
        lower_bound.0,
        upper_bound.0,
        step,
        &types,
    )?;
    b.fill(
        op.region(),
        &[indices(b, 1), types].concat(),
        |b, given| body(b, given[0], &given[1..]),
        r#yield,
    )?;
    Ok(op)
}

/// Makes an [`IfOp`], whose `condition` is an integer set over `operands`.
#[track_caller]
pub fn r#if<'a>(
    b: &Builder<'a>,
    operands: &[Value<'a>],
    condition: Attribute<'a>,
    result_types: &[Type<'a>],
    then: impl FnOnce(&Builder<'a>) -> Yielded<'a>,
    otherwise: impl FnOnce(&Builder<'a>) -> Yielded<'a>,
) -> Result<IfOp<'a>> {
    let op = IfOp::with_empty_regions(b, operands, condition, result_types)?;
    b.fill(op.then_region(), &[], |b, _| then(b), r#yield)?;
    b.fill(op.else_region(), &[], |b, _| otherwise(b), r#yield)?;
    Ok(op)
}

/// Makes a [`ParallelOp`] with no reductions. Each bound is a map with one result for each step, and its operands. `body`
/// is given the counters.
#[track_caller]
pub fn parallel<'a>(
    b: &Builder<'a>,
    lower_bounds: (AffineMap<'a>, &[Value<'a>]),
    upper_bounds: (AffineMap<'a>, &[Value<'a>]),
    steps: &[i64],
    body: impl FnOnce(&Builder<'a>, &[Value<'a>]) -> Result<()>,
) -> Result<ParallelOp<'a>> {
    let ones =
        b.dense_integers(&vec![1; steps.len()], b.tensor(&[steps.len() as i64], b.i32())?)?;
    let ones = DenseElements::of(ones).ok_or_else(|| ones.error("it is not dense"))?;
    let operands = [lower_bounds.1, upper_bounds.1].concat();
    let op = ParallelOp::with_empty_regions(
        b,
        &[],
        lower_bounds.0,
        ones,
        upper_bounds.0,
        ones,
        steps,
        &operands,
        &[],
    )?;
    b.fill(
        op.region(),
        &indices(b, steps.len()),
        |b, given| body(b, given).map(|()| Vec::new()),
        r#yield,
    )?;
    Ok(op)
}
