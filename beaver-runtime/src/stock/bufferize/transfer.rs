//! Turns a tensor into a memref where it is sent, and back into a tensor where it is received.

use crate::dialects::bufferization::{self, ToBufferOp, ToTensorOp};
use crate::dialects::{func, memref, tensor};
use crate::ir::{Builder, Type, Value, View};
use crate::stock::dealloc::copy::copy_buffer;
use crate::stock::types::buffer_type;
use crate::support::Result;

/// How a tensor becomes a memref.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::stock) enum Transfer {
    /// The receiver only reads it, and only for now.
    Borrow,
    /// The receiver takes its buffer. Bufferization still copies one that is read again.
    Move,
    Copy,
}

/// An unranked tensor crosses as the one that it was cast from, and any other as itself.
pub(super) fn uncast(tensor: Value<'_>) -> Value<'_> {
    match tensor.defined_by::<tensor::CastOp>() {
        Some(cast) if tensor.ty().shape().is_none() => cast.source(),
        _ => tensor,
    }
}

pub(in crate::stock) fn to_buffer<'a>(
    b: &Builder<'a>,
    tensor: Value<'a>,
    ty: Type<'a>,
    transfer: Transfer,
) -> Result<Value<'a>> {
    if tensor.ty().shape().is_none() {
        return unranked_to_buffer(b, tensor, ty, transfer);
    }
    match transfer {
        Transfer::Borrow => borrow(b, tensor, ty),
        Transfer::Move => bufferization::to_buffer(b, tensor, ty),
        Transfer::Copy => bufferization::to_buffer(b, b.copy_tensor(tensor)?, ty),
    }
}

fn borrow<'a>(b: &Builder<'a>, tensor: Value<'a>, ty: Type<'a>) -> Result<Value<'a>> {
    let buffer = bufferization::to_buffer(b, tensor, ty)?;
    buffer.op_as::<ToBufferOp>()?.set_read_only(b, true)?;
    Ok(buffer)
}

/// Bufferization can neither copy an unranked tensor nor make one contiguous.
fn unranked_to_buffer<'a>(
    b: &Builder<'a>,
    tensor: Value<'a>,
    ty: Type<'a>,
    transfer: Transfer,
) -> Result<Value<'a>> {
    let source = uncast(tensor);
    if source.ty().shape().is_some() {
        return memref::cast(b, to_buffer(b, source, buffer_type(source.ty()), transfer)?, ty);
    }
    let buffer = borrow(b, tensor, ty)?;
    let is_contiguous = tensor.defining_op().is_none_or(|op| op.dialect() == func::CallOp::DIALECT);
    if transfer == Transfer::Borrow && is_contiguous { Ok(buffer) } else { copy_buffer(b, buffer) }
}

/// Turns a tensor into a memref, and gives its users a tensor that is made from that.
pub(in crate::stock) fn receive<'a>(
    b: &Builder<'a>,
    value: Value<'a>,
    ty: Type<'a>,
    is_writable: bool,
) -> Result<()> {
    let tensor_type = value.ty();
    b.set_type(value, ty)?;
    b.start_after(value)?;
    let tensor = bufferization::to_tensor(b, value, tensor_type)?.op_as::<ToTensorOp>()?;
    tensor.set_restrict(b, true)?;
    tensor.set_writable(b, is_writable)?;
    b.replace_uses(value, tensor.result())
}
