//! The ops of [`linalg`](https://mlir.llvm.org/docs/Dialects/Linalg/).
//!
//! Each has a result for each output that is a tensor. A named op, such as [`matmul`], fills its own region. The others take
//! a closure, which is given an element of each operand and returns one for each output.

pub use super::generated::linalg::*;
use super::regions::Yielded;
use crate::ir::{AffineMap, Builder, Op as AnyOp, Region, Type, Value, element_types};
use crate::support::Result;

fn tensor_types<'a>(outputs: &[Value<'a>]) -> Vec<Type<'a>> {
    outputs.iter().map(|output| output.ty()).filter(|ty| ty.is_tensor()).collect()
}

#[track_caller]
fn fill_body<'a>(
    b: &Builder<'a>,
    op: AnyOp<'a>,
    region: Region<'a>,
    body: impl FnOnce(&Builder<'a>, &[Value<'a>]) -> Yielded<'a>,
) -> Result<()> {
    let elements = Vec::from_iter(element_types(op.raw).into_iter().map(|ty| op.session.ty(ty)));
    b.fill(region, &elements, body, r#yield)
}

/// Makes a [`GenericOp`].
#[track_caller]
pub fn generic<'a>(
    b: &Builder<'a>,
    inputs: &[Value<'a>],
    outputs: &[Value<'a>],
    indexing_maps: &[AffineMap<'a>],
    iterator_types: &[IteratorType],
    body: impl FnOnce(&Builder<'a>, &[Value<'a>]) -> Yielded<'a>,
) -> Result<GenericOp<'a>> {
    let op = GenericOp::with_empty_regions(
        b,
        inputs,
        outputs,
        indexing_maps,
        iterator_types,
        &tensor_types(outputs),
    )?;
    fill_body(b, *op, op.region(), body)?;
    Ok(op)
}

/// Makes a [`MapOp`].
#[track_caller]
pub fn map<'a>(
    b: &Builder<'a>,
    inputs: &[Value<'a>],
    init: Value<'a>,
    body: impl FnOnce(&Builder<'a>, &[Value<'a>]) -> Result<Value<'a>>,
) -> Result<MapOp<'a>> {
    let op = MapOp::with_empty_regions(b, inputs, init, &tensor_types(&[init]))?;
    fill_body(b, *op, op.mapper(), |b, elements| Ok(vec![body(b, elements)?]))?;
    Ok(op)
}

/// Makes a [`ReduceOp`].
#[track_caller]
pub fn reduce<'a>(
    b: &Builder<'a>,
    inputs: &[Value<'a>],
    inits: &[Value<'a>],
    dimensions: &[i64],
    body: impl FnOnce(&Builder<'a>, &[Value<'a>]) -> Yielded<'a>,
) -> Result<ReduceOp<'a>> {
    let op = ReduceOp::with_empty_regions(b, inputs, inits, dimensions, &tensor_types(inits))?;
    fill_body(b, *op, op.combiner(), body)?;
    Ok(op)
}
