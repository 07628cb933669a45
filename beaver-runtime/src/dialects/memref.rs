//! The ops of [`memref`](https://mlir.llvm.org/docs/Dialects/MemRef/). A region is a closure that returns what it yields.

pub use super::generated::memref::*;
use super::regions::Yielded;
use crate::ir::{Builder, Type, Value};
use crate::support::Result;

/// Makes an [`AllocaScopeOp`].
#[track_caller]
pub fn alloca_scope<'a>(
    b: &Builder<'a>,
    result_types: &[Type<'a>],
    body: impl FnOnce(&Builder<'a>) -> Yielded<'a>,
) -> Result<AllocaScopeOp<'a>> {
    let op = AllocaScopeOp::with_empty_regions(b, result_types)?;
    b.fill(op.body_region(), &[], |b, _| body(b), alloca_scope_return)?;
    Ok(op)
}

/// Makes a [`GenericAtomicRmwOp`]. `update` is given the old element, and returns the new one.
#[track_caller]
pub fn generic_atomic_rmw<'a>(
    b: &Builder<'a>,
    memref: Value<'a>,
    indices: &[Value<'a>],
    update: impl FnOnce(&Builder<'a>, Value<'a>) -> Result<Value<'a>>,
) -> Result<Value<'a>> {
    let element = memref.ty().scalar();
    let op = GenericAtomicRmwOp::with_empty_regions(b, memref, indices, element)?;
    b.fill(
        op.atomic_body(),
        &[element],
        |b, old| Ok(vec![update(b, old[0])?]),
        |b, new| atomic_yield(b, new[0]),
    )?;
    Ok(op.result())
}
