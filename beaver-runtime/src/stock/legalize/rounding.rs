//! Conversions and sums that would round twice, or in the wrong direction.
//!
//! Small floats are computed in `f64` and then rounded to their own type. Where the `f64` is not exact, it is rounded to
//! odd here: to the neighbour whose last bit is set. Rounding that again gives what one rounding would have.

use super::unsupported::refuse;
use crate::ir::{Builder, Op, Value};
use crate::stock::emit::{CmpF, CmpI};
use crate::stock::passes::Rewrite;
use crate::support::Result;

fn rewrite_of(name: &[u8]) -> Option<Rewrite> {
    Some(match name {
        b"arith.sitofp" | b"arith.uitofp" => from_wide_integer,
        b"arith.truncf" => from_wide_float,
        b"math.fma" => fuse_halves,
        _ => return None,
    })
}

pub(in crate::stock) fn round_once<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    b.old_rewrite_each(module, rewrite_of)
}

fn bits_of(value: Value<'_>) -> u32 {
    value.raw.ty().scalar().bits().unwrap_or(64)
}

/// Gives the op an integer that an `f64` holds exactly, in which one bit stands for all the lower ones.
fn from_wide_integer<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    const PRECISION: u32 = 53;
    let integer = op.operand(0)?;
    if bits_of(op.result(0)?) > 16 || bits_of(integer) <= PRECISION {
        return Ok(());
    }
    let zero = b.whole(0, integer.ty())?;
    let is_negative = match op.is("arith.sitofp") {
        true => b.old_cmpi(integer, CmpI::Slt, zero)?,
        false => b.old_cmpi(zero, CmpI::Ne, zero)?,
    };
    let magnitude = b.select(is_negative, b.subi(zero, integer)?, integer)?;
    // It has each bit below the highest 53 of the magnitude, and no other.
    let mut low_bits = b.old_by("arith.shrui", magnitude, PRECISION)?;
    for power in 0..bits_of(integer).next_power_of_two().ilog2() {
        low_bits = b.ori(low_bits, b.old_by("arith.shrui", low_bits, 1 << power)?)?;
    }
    let is_inexact = b.old_cmpi(b.andi(magnitude, low_bits)?, CmpI::Ne, zero)?;
    let odd = b.ori(
        b.andi(magnitude, b.old_by("arith.xori", low_bits, -1)?)?,
        b.old_by("arith.addi", low_bits, 1)?,
    )?;
    let magnitude = b.select(is_inexact, odd, magnitude)?;
    b.set_operand(op, 0, b.select(is_negative, b.subi(zero, magnitude)?, magnitude)?)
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
        let bits = b.old_convert_to("arith.bitcast", nearest, b.integer_type(64)?)?;
        let is_negative = b.old_is(bits, CmpI::Slt, 0)?;
        let is_larger = b.select(is_negative, is_below, is_above)?;
        let moved = b.select(
            is_larger,
            b.old_by("arith.addi", bits, 1)?,
            b.old_by("arith.subi", bits, 1)?,
        )?;
        let other = b.select(b.ori(is_above, is_below)?, moved, bits)?;
        Ok(Self {
            nearest,
            other: b.old_convert_to("arith.bitcast", other, b.f64())?,
            is_nearest_odd: b.old_is(b.old_by("arith.andi", bits, 1)?, CmpI::Eq, 1)?,
        })
    }

    fn odd(&self, b: &Builder<'a>) -> Result<Value<'a>> {
        b.select(self.is_nearest_odd, self.nearest, self.other)
    }
}

/// LLVM ignores a rounding mode.
fn from_wide_float<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let exact = op.operand(0)?;
    let mode = op.raw.integer("roundingmode").unwrap_or(0);
    let bits = bits_of(op.result(0)?);
    if bits_of(exact) <= 64 || (mode == 0 && bits >= 32) {
        return Ok(());
    } else if bits > 64 {
        let message = "LLVM rounds to `f80` only to the nearest";
        return refuse(op.raw, message, "leave out the rounding mode");
    }
    let widen = |value| b.old_convert_to("arith.extf", value, b.scalar_of(exact));
    let nearest = b.old_convert_to("arith.truncf", exact, b.f64())?;
    let is_above = b.old_cmpf(exact, CmpF::Ogt, widen(nearest)?)?;
    let is_below = b.old_cmpf(exact, CmpF::Olt, widen(nearest)?)?;
    let neighbours = Neighbours::new(b, nearest, is_above, is_below)?;
    if bits < 64 {
        return b.set_operand(op, 0, neighbours.odd(b)?);
    }
    let other = neighbours.other;
    let size = |value| b.old_same("math.absf", &[value]);
    let is_other_smaller = b.old_cmpf(size(other)?, CmpF::Olt, size(nearest)?)?;
    // The modes are downward, upward, toward zero, and to the nearest with ties away from zero.
    let takes_other = match mode {
        1 => is_below,
        2 => is_above,
        3 => is_other_smaller,
        _ => {
            let distance = |value| size(b.subf(exact, widen(value)?)?);
            let is_tie = b.old_cmpf(distance(other)?, CmpF::Oeq, distance(nearest)?)?;
            b.andi(is_tie, b.old_by("arith.xori", is_other_smaller, 1)?)?
        }
    };
    b.replace(op, &[b.select(takes_other, other, nearest)?])
}

/// LLVM does it in a wider type, and then rounds again. In `f64` the product is exact, and so is the error of the sum.
fn fuse_halves<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let result = op.result(0)?;
    if bits_of(result) != 16 {
        return Ok(());
    }
    let wide = |operand| b.old_convert_to("arith.extf", op.operand(operand)?, b.f64());
    let product = b.mulf(wide(0)?, wide(1)?)?;
    let addend = wide(2)?;
    let sum = b.addf(product, addend)?;
    let added = b.subf(sum, product)?;
    let error = b.addf(b.subf(product, b.subf(sum, added)?)?, b.subf(addend, added)?)?;
    let zero = b.real(0.0, sum.ty())?;
    let neighbours = Neighbours::new(
        b,
        sum,
        b.old_cmpf(error, CmpF::Ogt, zero)?,
        b.old_cmpf(error, CmpF::Olt, zero)?,
    )?;
    b.replace(op, &[b.old_convert_to("arith.truncf", neighbours.odd(b)?, b.scalar_of(result))?])
}
