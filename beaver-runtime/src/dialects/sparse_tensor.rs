//! The ops of [`sparse_tensor`](https://mlir.llvm.org/docs/Dialects/SparseTensorOps/).
//!
//! A region is a closure that returns what it yields. An empty region of [`unary`] or [`binary`] has a meaning of its own,
//! so those leave theirs for [`Builder::add_block`] to fill.

pub use super::generated::sparse_tensor::*;
use super::regions::{Yielded, indices, types_of};
use crate::ir::{Builder, Value};
use crate::support::Result;

/// Makes a [`ForeachOp`]. `body` is given the coordinates, the element, and the values that start as `init_args`.
#[track_caller]
pub fn foreach<'a>(
    b: &Builder<'a>,
    tensor: Value<'a>,
    init_args: &[Value<'a>],
    body: impl FnOnce(&Builder<'a>, &[Value<'a>], Value<'a>, &[Value<'a>]) -> Yielded<'a>,
) -> Result<ForeachOp<'a>> {
    let types = types_of(init_args);
    let op = ForeachOp::with_empty_regions(b, tensor, init_args, &types)?;
    let rank = tensor.raw.ty().rank().unwrap_or(0);
    let arguments = [indices(b, rank), vec![tensor.ty().scalar()], types].concat();
    b.fill(
        op.region(),
        &arguments,
        |b, given| body(b, &given[..rank], given[rank], &given[rank + 1..]),
        r#yield,
    )?;
    Ok(op)
}

/// Makes a [`ReduceOp`].
#[track_caller]
pub fn reduce<'a>(
    b: &Builder<'a>,
    x: Value<'a>,
    y: Value<'a>,
    identity: Value<'a>,
    combine: impl FnOnce(&Builder<'a>, Value<'a>, Value<'a>) -> Result<Value<'a>>,
) -> Result<Value<'a>> {
    let op = ReduceOp::with_empty_regions(b, x, y, identity)?;
    b.fill(op.region(), &[x.ty(); 2], |b, pair| Ok(vec![combine(b, pair[0], pair[1])?]), r#yield)?;
    Ok(op.output())
}

/// Makes a [`SelectOp`]. `keeps` returns an `i1`.
#[track_caller]
pub fn select<'a>(
    b: &Builder<'a>,
    x: Value<'a>,
    keeps: impl FnOnce(&Builder<'a>, Value<'a>) -> Result<Value<'a>>,
) -> Result<Value<'a>> {
    let op = SelectOp::with_empty_regions(b, x)?;
    b.fill(op.region(), &[x.ty()], |b, one| Ok(vec![keeps(b, one[0])?]), r#yield)?;
    Ok(op.output())
}
