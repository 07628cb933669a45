//! The ops of [`vector`](https://mlir.llvm.org/docs/Dialects/Vector/).

pub use super::generated::vector::*;
use super::regions::Yielded;
use crate::ir::{Builder, Type, Value};
use crate::support::Result;

/// Makes a [`MaskOp`]. `body` makes the one op to mask, and returns its results.
#[track_caller]
pub fn mask<'a>(
    b: &Builder<'a>,
    mask: Value<'a>,
    result_types: &[Type<'a>],
    body: impl FnOnce(&Builder<'a>) -> Yielded<'a>,
) -> Result<MaskOp<'a>> {
    let op = MaskOp::with_empty_regions(b, mask, result_types)?;
    b.fill(op.mask_region(), &[], |b, _| body(b), r#yield)?;
    Ok(op)
}
