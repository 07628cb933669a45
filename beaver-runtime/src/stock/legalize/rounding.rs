//! Conversions and sums that would round twice, or in the wrong direction.
//!
//! Small floats are computed in `f64` and then rounded to their own type. Where the `f64` is not exact, it is rounded to
//! odd here: to the neighbour whose last bit is set. Rounding that again gives what one rounding would have.

use super::unsupported::refuse;
use crate::dialects::arith::CmpFPredicate::{Oeq, Ogt, Olt};
use crate::dialects::arith::CmpIPredicate::{Eq, Ne, Slt};
use crate::dialects::arith::{self, RoundingMode};
use crate::dialects::math;
use crate::ir::{Builder, Op, Value};
use crate::stock::types::bits;
use crate::support::Result;

pub(super) fn round_once<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    b.rewrite_each(module, |op| match arith::Op::of(op) {
        Some(arith::Op::Sitofp(op)) if is_too_wide(op.r#in(), op.out()) => {
            op.set_in(b, round_to_odd(b, op.r#in(), true)?)
        }
        Some(arith::Op::Uitofp(op)) if is_too_wide(op.r#in(), op.out()) => {
            op.set_in(b, round_to_odd(b, op.r#in(), false)?)
        }
        Some(arith::Op::Truncf(op)) => from_wide_float(b, op),
        None if let Some(op) = math::FmaOp::of(op) => fuse_halves(b, op),
        _ => Ok(()),
    })
}

fn bits_of(value: Value<'_>) -> u32 {
    bits(value.ty()).unwrap_or(64)
}

/// The bits of an integer that an `f64` holds.
const PRECISION: u32 = 53;

fn is_too_wide(integer: Value<'_>, float: Value<'_>) -> bool {
    bits_of(float) <= 16 && bits_of(integer) > PRECISION
}

/// An integer that an `f64` holds exactly, in which one bit stands for all the lower ones.
fn round_to_odd<'a>(b: &Builder<'a>, integer: Value<'a>, is_signed: bool) -> Result<Value<'a>> {
    let zero = b.whole(0, integer.ty())?;
    let is_negative = match is_signed {
        true => arith::cmpi(b, Slt, integer, zero)?,
        false => arith::cmpi(b, Ne, zero, zero)?,
    };
    let magnitude = b.select(is_negative, b.subi(zero, integer)?, integer)?;
    // It has each bit below the highest 53 of the magnitude, and no other.
    let mut low_bits = b.by(arith::shrui, magnitude, PRECISION)?;
    for power in 0..bits_of(integer).next_power_of_two().ilog2() {
        low_bits = b.ori(low_bits, b.by(arith::shrui, low_bits, 1 << power)?)?;
    }
    let is_inexact = arith::cmpi(b, Ne, b.andi(magnitude, low_bits)?, zero)?;
    let odd = b.ori(
        b.andi(magnitude, b.by(arith::xori, low_bits, -1)?)?,
        b.by(arith::addi, low_bits, 1)?,
    )?;
    let magnitude = b.select(is_inexact, odd, magnitude)?;
    b.select(is_negative, b.subi(zero, magnitude)?, magnitude)
}

/// The two `f64`s around an exact result.
struct Neighbours<'a> {
    nearest: Value<'a>,
    /// The one on the other side, or `nearest` again if that is exact.
    other: Value<'a>,
    is_nearest_odd: Value<'a>,
}

impl<'a> Neighbours<'a> {
    /// The conditions say on which side of `nearest` the exact result is. Neither holds if it is `nearest` or a NaN.
    fn new(
        b: &Builder<'a>,
        nearest: Value<'a>,
        is_above: Value<'a>,
        is_below: Value<'a>,
    ) -> Result<Self> {
        let bits = b.convert(arith::bitcast, nearest, b.i64())?;
        let is_negative = b.is(bits, Slt, 0)?;
        let is_larger = b.select(is_negative, is_below, is_above)?;
        let moved =
            b.select(is_larger, b.by(arith::addi, bits, 1)?, b.by(arith::subi, bits, 1)?)?;
        let other = b.select(b.ori(is_above, is_below)?, moved, bits)?;
        Ok(Self {
            nearest,
            other: b.convert(arith::bitcast, other, b.f64())?,
            is_nearest_odd: b.is(b.by(arith::andi, bits, 1)?, Eq, 1)?,
        })
    }

    fn odd(&self, b: &Builder<'a>) -> Result<Value<'a>> {
        b.select(self.is_nearest_odd, self.nearest, self.other)
    }
}

/// LLVM ignores a rounding mode.
fn from_wide_float<'a>(b: &Builder<'a>, op: arith::TruncfOp<'a>) -> Result<()> {
    let exact = op.r#in();
    let mode = op.roundingmode().unwrap_or(RoundingMode::ToNearestEven);
    let bits = bits_of(op.out());
    if bits_of(exact) <= 64 || (mode == RoundingMode::ToNearestEven && bits >= 32) {
        return Ok(());
    } else if bits > 64 {
        let message = "LLVM rounds to `f80` only to the nearest";
        return refuse(*op, message, "leave out the rounding mode");
    }
    let widen = |value| b.convert(arith::extf, value, exact.ty().scalar());
    let nearest = b.convert(arith::truncf, exact, b.f64())?;
    let is_above = arith::cmpf(b, Ogt, exact, widen(nearest)?)?;
    let is_below = arith::cmpf(b, Olt, exact, widen(nearest)?)?;
    let neighbours = Neighbours::new(b, nearest, is_above, is_below)?;
    if bits < 64 {
        return op.set_in(b, neighbours.odd(b)?);
    }
    let other = neighbours.other;
    let size = |value| math::absf(b, value);
    let is_other_smaller = arith::cmpf(b, Olt, size(other)?, size(nearest)?)?;
    let takes_other = match mode {
        RoundingMode::Downward => is_below,
        RoundingMode::Upward => is_above,
        RoundingMode::TowardZero => is_other_smaller,
        // Ties go away from zero.
        _ => {
            let distance = |value| size(b.subf(exact, widen(value)?)?);
            let is_tie = arith::cmpf(b, Oeq, distance(other)?, distance(nearest)?)?;
            b.andi(is_tie, b.by(arith::xori, is_other_smaller, 1)?)?
        }
    };
    b.replace(*op, &[b.select(takes_other, other, nearest)?])
}

/// LLVM does it in a wider type, and then rounds again. In `f64` the product is exact, and so is the error of the sum.
fn fuse_halves<'a>(b: &Builder<'a>, op: math::FmaOp<'a>) -> Result<()> {
    let result = op.result();
    if bits_of(result) != 16 {
        return Ok(());
    }
    let wide = |operand| b.convert(arith::extf, operand, b.f64());
    let product = b.mulf(wide(op.a())?, wide(op.b())?)?;
    let addend = wide(op.c())?;
    let sum = b.addf(product, addend)?;
    let added = b.subf(sum, product)?;
    let error = b.addf(b.subf(product, b.subf(sum, added)?)?, b.subf(addend, added)?)?;
    let zero = b.real(0.0, sum.ty())?;
    let neighbours = Neighbours::new(
        b,
        sum,
        arith::cmpf(b, Ogt, error, zero)?,
        arith::cmpf(b, Olt, error, zero)?,
    )?;
    b.replace(*op, &[b.convert(arith::truncf, neighbours.odd(b)?, result.ty().scalar())?])
}
