//! Atomic updates that LLVM lacks, as ones that compare and exchange integers.

use crate::dialects::arith::{self, AtomicRMWKind as Kind};
use crate::dialects::memref::{self, AtomicRmwOp, GenericAtomicRmwOp};
use crate::ir::{Builder, Op, Value};
use crate::stock::shorthand::{Binary, unrealized_cast};
use crate::stock::types::bits;
use crate::support::Result;

/// LLVM has no atomic multiplication and no narrow atomics, so those are tried until no other thread
/// came between.
pub(super) fn retry<'a>(b: &Builder<'a>, op: AtomicRmwOp<'a>) -> Result<()> {
    let ty = op.result().ty();
    let is_narrow = ty.raw.has_padding() || ty.float_width() == Some(8);
    let update: Binary = match op.kind() {
        Kind::Mulf => arith::mulf,
        Kind::Muli => arith::muli,
        _ if !is_narrow => return Ok(()),
        Kind::Assign => |_, _, given| Ok(given),
        Kind::Addf => arith::addf,
        Kind::Addi => arith::addi,
        Kind::Andi => arith::andi,
        Kind::Maximumf => arith::maximumf,
        Kind::Maxnumf => arith::maxnumf,
        Kind::Maxs => arith::maxsi,
        Kind::Maxu => arith::maxui,
        Kind::Minimumf => arith::minimumf,
        Kind::Minnumf => arith::minnumf,
        Kind::Mins => arith::minsi,
        Kind::Minu => arith::minui,
        Kind::Ori => arith::ori,
        Kind::Xori => arith::xori,
    };
    update_bits(b, *op, op.memref(), &op.indices(), |old| update(b, old, op.value()))
}

pub(super) fn compare_bits<'a>(b: &Builder<'a>, op: GenericAtomicRmwOp<'a>) -> Result<()> {
    let ty = op.result().ty();
    if !ty.is_float() && !ty.raw.has_padding() {
        return Ok(());
    }
    let body = op.atomic_body().entry()?;
    update_bits(b, *op, op.memref(), &op.indices(), |old| Ok(b.inline_block(body, &[old])?[0]))
}

/// Replaces an atomic op by a `memref.generic_atomic_rmw` on integers, the only numbers that LLVM can
/// compare and exchange.
fn update_bits<'a>(
    b: &Builder<'a>,
    op: Op<'a>,
    buffer: Value<'a>,
    index: &[Value<'a>],
    update: impl FnOnce(Value<'a>) -> Result<Value<'a>>,
) -> Result<()> {
    let ty = buffer.ty().scalar();
    let (exact, stored) = match bits(ty) {
        Some(bits) => (b.integer_type(bits)?, b.integer_type(bits.next_power_of_two().max(8))?),
        None => (ty, ty),
    };
    let decode = |value| b.convert(arith::bitcast, b.convert(arith::trunci, value, exact)?, ty);
    let buffer = b.convert(unrealized_cast, buffer, stored)?;
    let old = memref::generic_atomic_rmw(b, buffer, index, |b, old| {
        b.convert(arith::extui, b.convert(arith::bitcast, update(decode(old)?)?, exact)?, stored)
    })?;
    b.replace(op, &[decode(old)?])
}
