//! The ops of [`tensor`](https://mlir.llvm.org/docs/Dialects/TensorOps/). A region is a closure that is given an index, and
//! returns the element there.

pub use super::generated::tensor::*;
use super::regions::indices;
use crate::ir::{Builder, MixedSize, Region, Type, Value};
use crate::support::Result;

#[track_caller]
fn fill_body<'a>(
    b: &Builder<'a>,
    region: Region<'a>,
    ty: Type<'a>,
    element: impl FnOnce(&Builder<'a>, &[Value<'a>]) -> Result<Value<'a>>,
) -> Result<()> {
    let index = indices(b, ty.raw.rank().unwrap_or(0));
    b.fill(region, &index, |b, index| Ok(vec![element(b, index)?]), |b, one| r#yield(b, one[0]))
}

/// Makes a [`GenerateOp`].
#[track_caller]
pub fn generate<'a>(
    b: &Builder<'a>,
    dynamic_extents: &[Value<'a>],
    result_type: Type<'a>,
    element: impl FnOnce(&Builder<'a>, &[Value<'a>]) -> Result<Value<'a>>,
) -> Result<Value<'a>> {
    let op = GenerateOp::with_empty_regions(b, dynamic_extents, result_type)?;
    fill_body(b, op.body(), result_type, element)?;
    Ok(op.result())
}

/// Makes a [`PadOp`].
#[track_caller]
pub fn pad<'a>(
    b: &Builder<'a>,
    source: Value<'a>,
    low: &[MixedSize<'a>],
    high: &[MixedSize<'a>],
    result_type: Type<'a>,
    element: impl FnOnce(&Builder<'a>, &[Value<'a>]) -> Result<Value<'a>>,
) -> Result<Value<'a>> {
    let op = PadOp::with_empty_regions(b, source, low, high, result_type)?;
    fill_body(b, op.region(), result_type, element)?;
    Ok(op.result())
}
