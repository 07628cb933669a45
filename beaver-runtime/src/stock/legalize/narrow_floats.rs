//! Arithmetic on the floats that LLVM lacks: those of 4, 6 and 8 bits.
//!
//! Each op is done in `f64`, which holds all their values and is wide enough that rounding its
//! result once more gives the correctly rounded one.

use super::casts::cast_around;
use super::float_conversions::{narrow, widen};
use super::rounding::round_once;
use crate::dialects::arith::RoundingMode::{self, ToNearestEven};
use crate::dialects::arith::{self, CmpFPredicate, Op as Arith};
use crate::dialects::{complex, math, vector};
use crate::ir::{Builder, ComplexType, FloatKind, Op, Type, Value};
use crate::stock::shorthand::{Binary, Cast};
use crate::stock::types::{bits, float_kind, types_of};
use crate::support::{FloatFormat, Result};

/// The format of a type that LLVM lacks.
fn narrow_format(ty: Type<'_>) -> Option<FloatFormat> {
    FloatFormat::of_kind(float_kind(ty)?).filter(|format| format.bits() <= 8)
}

/// Any float as an `f64`.
fn to_f64<'a>(b: &Builder<'a>, value: Value<'a>) -> Result<Value<'a>> {
    match narrow_format(value.ty()) {
        Some(format) => widen(b, format, value),
        None if bits(value.ty()) > Some(64) => b.convert(arith::truncf, value, b.f64()),
        None => b.convert(arith::extf, value, b.f64()),
    }
}

fn from_f64<'a>(
    b: &Builder<'a>,
    wide: Value<'a>,
    to: Type<'a>,
    mode: RoundingMode,
) -> Result<Value<'a>> {
    match narrow_format(to) {
        Some(format) => narrow(b, format, wide, to.scalar(), mode),
        None if bits(to) > Some(64) => b.convert(arith::extf, wide, to.scalar()),
        None => b.convert(arith::truncf, wide, to.scalar()),
    }
}

stock_pass!("beaver::emulate-narrow-floats", emulate);

fn emulate<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    round_once(b, module)?;
    b.rewrite_each(module, |op| {
        let is_narrow = || types_of(op).any(|ty| narrow_format(ty).is_some());
        let (wide, mode) = match Arith::of(op) {
            Some(Arith::Constant(_) | Arith::Select(_) | Arith::Bitcast(_)) => return Ok(()),
            Some(Arith::ScalingExtf(op)) => (scale(b, arith::mulf, op.r#in(), op.scale())?, None),
            Some(Arith::ScalingTruncf(op)) => {
                (scale(b, arith::divf, op.r#in(), op.scale())?, op.roundingmode())
            }
            Some(Arith::Extf(op)) if is_narrow() => (to_f64(b, op.r#in())?, None),
            Some(Arith::Truncf(op)) if is_narrow() => (to_f64(b, op.r#in())?, op.roundingmode()),
            Some(_) if is_narrow() => return compute_in_f64(b, op),
            Some(Arith::Extf(op)) => return extend_by_bits(b, op),
            Some(Arith::Truncf(op)) => return truncate_exactly(b, op),
            Some(
                Arith::Addf(_)
                | Arith::Subf(_)
                | Arith::Mulf(_)
                | Arith::Divf(_)
                | Arith::Maximumf(_)
                | Arith::Minimumf(_)
                | Arith::Maxnumf(_)
                | Arith::Minnumf(_),
            ) => {
                return compute_vectors_in_f32(b, op);
            }
            Some(Arith::Sitofp(cast)) => return convert_exactly(b, op, arith::sitofp, cast.r#in()),
            Some(Arith::Uitofp(cast)) => return convert_exactly(b, op, arith::uitofp, cast.r#in()),
            None if let Some(op) = complex::ConstantOp::of(op) => return split_constant(b, op),
            None if let Some(op) = math::IsnormalOp::of(op) => return test_normal(b, op),
            None if (op.dialect() == "math" || op.isa::<vector::PrintOp>()) && is_narrow() => {
                return compute_in_f64(b, op);
            }
            _ => return Ok(()),
        };
        b.replace(op, &[from_f64(b, wide, op.result(0)?.ty(), mode.unwrap_or(ToNearestEven))?])
    })
}

fn compute_in_f64<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let wide = |ty: Type<'a>| ty.scalar().is_float().then(|| ty.with_element(b.f64()));
    cast_around(b, op, wide, |value, to| from_f64(b, to_f64(b, value)?, to, ToNearestEven))
}

/// Scales `value` by `factor`, once that is rounded to a power of two.
fn scale<'a>(
    b: &Builder<'a>,
    by: Binary,
    value: Value<'a>,
    factor: Value<'a>,
) -> Result<Value<'a>> {
    let power = narrow(b, FloatFormat::SCALE, to_f64(b, factor)?, b.i8(), ToNearestEven)?;
    by(b, to_f64(b, value)?, widen(b, FloatFormat::SCALE, power)?)
}

/// A subnormal number of a narrow type is a normal one in `f64`.
fn test_normal<'a>(b: &Builder<'a>, op: math::IsnormalOp<'a>) -> Result<()> {
    let Some(format) = narrow_format(op.operand().ty()) else { return Ok(()) };
    let size = math::absf(b, widen(b, format, op.operand())?)?;
    let is = |test, bound| arith::cmpf(b, test, size, b.real(bound, size.ty())?);
    let smallest = 2f64.powi((format.lowest_field() - format.bias) as i32);
    let is_normal =
        b.andi(is(CmpFPredicate::Oge, smallest)?, is(CmpFPredicate::Olt, f64::INFINITY)?)?;
    b.replace(*op, &[is_normal])
}

/// LLVM's optimiser takes an `f16` to hold every `bf16`, since it has more digits, and so narrows arithmetic on an extended
/// one into an overflow. It does not see through a shift, which is what the machine does anyway.
fn extend_by_bits<'a>(b: &Builder<'a>, op: arith::ExtfOp<'a>) -> Result<()> {
    if !is_bf16(op.r#in().ty()) {
        return Ok(());
    }
    b.replace(*op, &[b.convert(arith::extf, from_bf16(b, op.r#in())?, op.out().ty().scalar())?])
}

fn is_bf16(ty: Type<'_>) -> bool {
    float_kind(ty.scalar()) == Some(FloatKind::BF16)
}

fn from_bf16<'a>(b: &Builder<'a>, value: Value<'a>) -> Result<Value<'a>> {
    let low =
        b.convert(arith::extui, b.convert(arith::bitcast, value, b.integer_type(16)?)?, b.i32())?;
    b.convert(arith::bitcast, b.by(arith::shli, low, 16)?, b.f32())
}

/// Rounds an `f32` to the nearest even. LLVM would call a function for each lane of a vector.
fn to_bf16<'a>(b: &Builder<'a>, single: Value<'a>, element: Type<'a>) -> Result<Value<'a>> {
    let bits = b.convert(arith::bitcast, single, b.i32())?;
    let is_odd = b.by(arith::andi, b.by(arith::shrui, bits, 16)?, 1)?;
    let rounded = b.addi(b.by(arith::addi, bits, 0x7fff)?, is_odd)?;
    let quiet = b.by(arith::ori, bits, 0x40_0000)?;
    let chosen = b.select(arith::cmpf(b, CmpFPredicate::Uno, single, single)?, quiet, rounded)?;
    let high = b.convert(arith::trunci, b.by(arith::shrui, chosen, 16)?, b.integer_type(16)?)?;
    b.convert(arith::bitcast, high, element)
}

/// An `f32` has over twice the digits of a `bf16`, so rounding twice changes nothing.
fn compute_vectors_in_f32<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let wide = |ty: Type<'a>| (ty.is_vector() && is_bf16(ty)).then(|| ty.with_element(b.f32()));
    cast_around(b, op, wide, |value, to| {
        if is_bf16(to) { to_bf16(b, value, to.scalar()) } else { from_bf16(b, value) }
    })
}

/// LLVM ignores a rounding mode, and goes to `bf16` by way of `f32`, which rounds twice.
fn truncate_exactly<'a>(b: &Builder<'a>, op: arith::TruncfOp<'a>) -> Result<()> {
    let element = op.out().ty().scalar();
    let kind = float_kind(element);
    let mode = op.roundingmode().unwrap_or(ToNearestEven);
    let rounds_twice = kind == Some(FloatKind::BF16) && bits(op.r#in().ty()) > Some(32);
    if (rounds_twice || mode != ToNearestEven)
        && let Some(format) = kind.and_then(FloatFormat::of_kind)
    {
        b.replace(*op, &[narrow(b, format, to_f64(b, op.r#in())?, element, mode)?])?;
    } else if is_bf16(element) && op.r#in().ty().is_vector() && op.r#in().ty().scalar() == b.f32() {
        b.replace(*op, &[to_bf16(b, op.r#in(), element)?])?;
    }
    Ok(())
}

/// An integer goes to `bf16` by way of `f32` too, which holds 24 bits of it.
fn convert_exactly<'a>(b: &Builder<'a>, op: Op<'a>, cast: Cast, integer: Value<'a>) -> Result<()> {
    let element = op.result(0)?.ty().scalar();
    if float_kind(element) == Some(FloatKind::BF16)
        && bits(integer.ty()) > Some(24)
        && let Some(format) = FloatFormat::of_kind(FloatKind::BF16)
    {
        let wide = b.convert(cast, integer, b.f64())?;
        b.replace(op, &[narrow(b, format, wide, element, ToNearestEven)?])?;
    }
    Ok(())
}

fn split_constant<'a>(b: &Builder<'a>, op: complex::ConstantOp<'a>) -> Result<()> {
    let ty = op.complex().ty();
    if ComplexType::of(ty).is_some_and(|ty| narrow_format(ty.part()).is_some())
        && let [real, imaginary] = op.value()[..]
    {
        b.replace(*op, &[complex::create(b, b.constant(real)?, b.constant(imaginary)?, ty)?])?;
    }
    Ok(())
}
