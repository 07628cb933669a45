//! Converts between `f64` and the bits of any smaller float, in any rounding mode.
//!
//! The conversions are plain arithmetic, so the code needs no library and works on vectors as they are.

use crate::dialects::arith::CmpFPredicate::{Olt, Uno};
use crate::dialects::arith::CmpIPredicate::{Eq, Sgt, Slt};
use crate::dialects::arith::{self, RoundingMode};
use crate::dialects::math;
use crate::ir::{Builder, Type, Value};
use crate::stock::shorthand::Unary;
use crate::stock::types::bits;
use crate::support::{FloatFormat, Result, Specials};

/// The `f64` that the bits of `value` stand for in `format`.
pub(super) fn widen<'a>(
    b: &Builder<'a>,
    format: FloatFormat,
    value: Value<'a>,
) -> Result<Value<'a>> {
    let FloatFormat { mantissa_bits, bias, specials, .. } = format;
    let bits = b.convert(arith::bitcast, value, b.integer_type(bits(value.ty()).unwrap_or(8))?)?;
    let bits = b.convert(arith::extui, bits, b.i64())?;
    let magnitude = b.by(arith::andi, bits, format.sign_bit() - 1)?;
    let field = b.by(arith::shrui, magnitude, mantissa_bits)?;
    let field = b.by(arith::maxsi, field, format.lowest_field())?;
    let below = b.by(arith::shli, b.by(arith::subi, field, 1)?, mantissa_bits)?;
    let units = b.convert(arith::sitofp, b.subi(magnitude, below)?, b.f64())?;
    let unit = power_of_two(b, b.by(arith::subi, field, bias + mantissa_bits)?)?;
    let mut wide = b.mulf(units, unit)?;
    let special = |when, number, wide: Value<'a>| b.select(when, b.real(number, wide.ty())?, wide);
    wide = special(b.is(magnitude, Sgt, format.largest())?, f64::NAN, wide)?;
    wide = match specials {
        Specials::Ieee => special(b.is(magnitude, Eq, format.largest() + 1)?, f64::INFINITY, wide)?,
        Specials::NanAtZero => special(b.is(bits, Eq, format.sign_bit())?, f64::NAN, wide)?,
        Specials::NanAtTop | Specials::None => wide,
    };
    b.select(arith::cmpi(b, Eq, bits, magnitude)?, wide, b.negf(wide)?)
}

/// Rounds an `f64` to `format`, and gives its bits the type `element`.
pub(super) fn narrow<'a>(
    b: &Builder<'a>,
    format: FloatFormat,
    wide: Value<'a>,
    element: Type<'a>,
    mode: RoundingMode,
) -> Result<Value<'a>> {
    let FloatFormat { mantissa_bits, bias, specials, .. } = format;
    let round: Unary = match mode {
        RoundingMode::ToNearestEven => math::roundeven,
        RoundingMode::Downward => math::floor,
        RoundingMode::Upward => math::ceil,
        RoundingMode::TowardZero => math::trunc,
        RoundingMode::ToNearestAway => math::round,
    };
    let raw = b.convert(arith::bitcast, wide, b.i64())?;
    let constant = |bits: i64| b.whole(bits, raw.ty());
    let is_negative = b.is(raw, Slt, 0)?;
    let size = math::absf(b, wide)?;
    let exponent = b.by(arith::andi, b.by(arith::shrui, raw, 52)?, 0x7ff)?;
    let field =
        b.by(arith::maxsi, b.by(arith::addi, exponent, bias - 1023)?, format.lowest_field())?;
    // The value in units of its last place, which a carry may take into the next exponent.
    let places = b.subi(constant(bias + mantissa_bits)?, field)?;
    let scaled = b.mulf(wide, power_of_two(b, b.by(arith::maxsi, places, -1022)?)?)?;
    let units = math::absf(b, round(b, scaled)?)?;
    let units = arith::minnumf(b, units, b.real(f64::from(4 << mantissa_bits), wide.ty())?)?;
    let below = b.by(arith::shli, b.by(arith::subi, field, 1)?, mantissa_bits)?;
    let magnitude = b.addi(below, b.convert(arith::fptosi, units, b.i64())?)?;
    let magnitude = b.by(arith::maxsi, magnitude, 0)?;
    let beyond = constant(format.largest() + i64::from(specials != Specials::None))?;
    let toward_zero = match mode {
        RoundingMode::ToNearestEven | RoundingMode::ToNearestAway => {
            b.whole(0, is_negative.ty())?
        }
        RoundingMode::TowardZero => b.whole(1, is_negative.ty())?,
        RoundingMode::Upward => is_negative,
        RoundingMode::Downward => b.by(arith::xori, is_negative, 1)?,
    };
    let is_finite = arith::cmpf(b, Olt, size, b.real(f64::INFINITY, wide.ty())?)?;
    let limit = b.select(b.andi(toward_zero, is_finite)?, constant(format.largest())?, beyond)?;
    let magnitude = b.minsi(magnitude, limit)?;
    let mut signed = b.by(arith::ori, magnitude, format.sign_bit())?;
    let nan = match specials {
        Specials::NanAtZero => {
            signed = b.select(b.is(magnitude, Eq, 0)?, magnitude, signed)?;
            format.sign_bit()
        }
        Specials::Ieee | Specials::NanAtTop => format.sign_bit() - 1,
        Specials::None => 0,
    };
    let number = b.select(is_negative, signed, magnitude)?;
    let long = b.select(arith::cmpf(b, Uno, wide, wide)?, constant(nan)?, number)?;
    let short = b.convert(arith::trunci, long, b.integer_type(bits(element).unwrap_or(8))?)?;
    b.convert(arith::bitcast, short, element)
}

fn power_of_two<'a>(b: &Builder<'a>, exponent: Value<'a>) -> Result<Value<'a>> {
    b.convert(arith::bitcast, b.by(arith::shli, b.by(arith::addi, exponent, 1023)?, 52)?, b.f64())
}
