//! The ops of [`scf`](https://mlir.llvm.org/docs/Dialects/SCFDialect/). A region is a closure that returns what it yields.

pub use super::generated::scf::*;
use super::regions::{Yielded, indices, types_of};
use crate::ir::{Builder, MixedSize, Position, Type, Value};
use crate::support::Result;

/// Makes a [`ForOp`]. `body` is given the counter, and the values that start as `init_args`.
#[track_caller]
pub fn r#for<'a>(
    b: &Builder<'a>,
    lower_bound: Value<'a>,
    upper_bound: Value<'a>,
    step: Value<'a>,
    init_args: &[Value<'a>],
    body: impl FnOnce(&Builder<'a>, Value<'a>, &[Value<'a>]) -> Yielded<'a>,
) -> Result<ForOp<'a>> {
    let types = types_of(init_args);
    let op = ForOp::with_empty_regions(b, lower_bound, upper_bound, step, init_args, &types)?;
    let arguments = [&[lower_bound.ty()], &types[..]].concat();
    b.fill(op.region(), &arguments, |b, given| body(b, given[0], &given[1..]), r#yield)?;
    Ok(op)
}

/// Makes an [`IfOp`].
#[track_caller]
pub fn r#if<'a>(
    b: &Builder<'a>,
    condition: Value<'a>,
    result_types: &[Type<'a>],
    then: impl FnOnce(&Builder<'a>) -> Yielded<'a>,
    otherwise: impl FnOnce(&Builder<'a>) -> Yielded<'a>,
) -> Result<IfOp<'a>> {
    let op = IfOp::with_empty_regions(b, condition, result_types)?;
    b.fill(op.then_region(), &[], |b, _| then(b), r#yield)?;
    b.fill(op.else_region(), &[], |b, _| otherwise(b), r#yield)?;
    Ok(op)
}

/// Makes an [`IfOp`] with no results and no `else`.
#[track_caller]
pub fn if_then<'a>(
    b: &Builder<'a>,
    condition: Value<'a>,
    then: impl FnOnce(&Builder<'a>) -> Result<()>,
) -> Result<IfOp<'a>> {
    let op = IfOp::with_empty_regions(b, condition, &[])?;
    b.fill(op.then_region(), &[], |b, _| then(b).map(|()| Vec::new()), r#yield)?;
    Ok(op)
}

/// Makes a [`WhileOp`]. `before` is given the values that start as `inits`. It returns whether to go on, and the values for
/// `after`, or else for the results. `after` returns the next values for `before`.
#[track_caller]
pub fn r#while<'a>(
    b: &Builder<'a>,
    inits: &[Value<'a>],
    result_types: &[Type<'a>],
    before: impl FnOnce(&Builder<'a>, &[Value<'a>]) -> Result<(Value<'a>, Vec<Value<'a>>)>,
    after: impl FnOnce(&Builder<'a>, &[Value<'a>]) -> Yielded<'a>,
) -> Result<WhileOp<'a>> {
    let op = WhileOp::with_empty_regions(b, inits, result_types)?;
    let test = |b: &Builder<'a>, given: &[Value<'a>]| {
        before(b, given).map(|(goes_on, values)| [vec![goes_on], values].concat())
    };
    b.fill(op.before(), &types_of(inits), test, |b, all| condition(b, all[0], &all[1..]))?;
    b.fill(op.after(), result_types, after, r#yield)?;
    Ok(op)
}

/// Makes an [`ExecuteRegionOp`].
#[track_caller]
pub fn execute_region<'a>(
    b: &Builder<'a>,
    result_types: &[Type<'a>],
    body: impl FnOnce(&Builder<'a>) -> Yielded<'a>,
) -> Result<ExecuteRegionOp<'a>> {
    let op = ExecuteRegionOp::with_empty_regions(b, result_types)?;
    b.fill(op.region(), &[], |b, _| body(b), r#yield)?;
    Ok(op)
}

/// Makes an [`IndexSwitchOp`]. `body` is called with `None` for the default, and then with each of `cases`.
#[track_caller]
pub fn index_switch<'a>(
    b: &Builder<'a>,
    arg: Value<'a>,
    cases: &[i64],
    result_types: &[Type<'a>],
    mut body: impl FnMut(&Builder<'a>, Option<i64>) -> Yielded<'a>,
) -> Result<IndexSwitchOp<'a>> {
    let op = IndexSwitchOp::with_empty_regions(b, arg, cases, result_types, cases.len())?;
    b.fill(op.default_region(), &[], |b, _| body(b, None), r#yield)?;
    for (region, case) in op.case_regions().into_iter().zip(cases) {
        b.fill(region, &[], |b, _| body(b, Some(*case)), r#yield)?;
    }
    Ok(op)
}

/// Makes a [`ParallelOp`]. `body` is given the counters, and returns a value for each of `init_vals`. `combine` is as for
/// [`reduce`].
#[track_caller]
pub fn parallel<'a>(
    b: &Builder<'a>,
    lower_bound: &[Value<'a>],
    upper_bound: &[Value<'a>],
    step: &[Value<'a>],
    init_vals: &[Value<'a>],
    body: impl FnOnce(&Builder<'a>, &[Value<'a>]) -> Yielded<'a>,
    combine: impl FnMut(&Builder<'a>, usize, Value<'a>, Value<'a>) -> Result<Value<'a>>,
) -> Result<ParallelOp<'a>> {
    let op = ParallelOp::with_empty_regions(
        b,
        lower_bound,
        upper_bound,
        step,
        init_vals,
        &types_of(init_vals),
    )?;
    b.fill(op.region(), &indices(b, step.len()), body, |b, values| reduce(b, values, combine))?;
    Ok(op)
}

/// Makes a [`ReduceOp`]. `combine` is given the position of each operand, and two values to make one of.
#[track_caller]
pub fn reduce<'a>(
    b: &Builder<'a>,
    operands: &[Value<'a>],
    mut combine: impl FnMut(&Builder<'a>, usize, Value<'a>, Value<'a>) -> Result<Value<'a>>,
) -> Result<ReduceOp<'a>> {
    let op = ReduceOp::with_empty_regions(b, operands, operands.len())?;
    for (position, region) in op.reductions().into_iter().enumerate() {
        let body =
            |b: &Builder<'a>, pair: &[Value<'a>]| Ok(vec![combine(b, position, pair[0], pair[1])?]);
        b.fill(region, &[operands[position].ty(); 2], body, |b, one| reduce_return(b, one[0]))?;
    }
    Ok(op)
}

/// Makes a [`ForallOp`]. `body` is given the counters and the shared outputs. To write those, it ends with
/// [`forall_in_parallel`].
#[track_caller]
pub fn forall<'a>(
    b: &Builder<'a>,
    lower_bound: &[MixedSize<'a>],
    upper_bound: &[MixedSize<'a>],
    step: &[MixedSize<'a>],
    outputs: &[Value<'a>],
    body: impl FnOnce(&Builder<'a>, &[Value<'a>], &[Value<'a>]) -> Result<()>,
) -> Result<ForallOp<'a>> {
    let types = types_of(outputs);
    let op = ForallOp::with_empty_regions(b, lower_bound, upper_bound, step, outputs, &types)?;
    let rank = step.len();
    let run = |b: &Builder<'a>, given: &[Value<'a>]| {
        body(b, &given[..rank], &given[rank..]).map(|()| Vec::new())
    };
    b.fill(op.region(), &[indices(b, rank), types].concat(), run, |b, _| {
        forall_in_parallel(b, |_| Ok(()))
    })?;
    Ok(op)
}

/// Makes a [`ForallInParallelOp`], with the insertions that `body` makes.
#[track_caller]
pub fn forall_in_parallel<'a>(
    b: &Builder<'a>,
    body: impl FnOnce(&Builder<'a>) -> Result<()>,
) -> Result<ForallInParallelOp<'a>> {
    let op = ForallInParallelOp::with_empty_regions(b)?;
    b.at(Position::Entry(b.add_block(*op, 0, &[])?), body)?;
    Ok(op)
}
