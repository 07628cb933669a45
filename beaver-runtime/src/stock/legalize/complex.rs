//! Functions of a complex number whose lowering in MLIR loses every digit near a zero, or depends on the sign of a NaN.

use crate::dialects::arith::{self, CmpFPredicate};
use crate::dialects::{complex, math};
use crate::ir::{Builder, Op, Value};
use crate::stock::shorthand::Unary;
use crate::support::Result;

/// MLIR takes the hyperbolic sine as a difference of two exponentials.
pub(super) fn sine_or_cosine<'a>(b: &Builder<'a>, op: Op<'a>, z: Value<'a>) -> Result<()> {
    let x = complex::re(b, z)?;
    let y = complex::im(b, z)?;
    let sine = math::sin(b, x)?;
    let cosine = math::cos(b, x)?;
    let (first, second) =
        if op.isa::<complex::SinOp>() { (sine, cosine) } else { (cosine, b.negf(sine)?) };
    // A factor of zero wins over one that has overflowed.
    let product = |circular: Value<'a>, hyperbolic: Unary| {
        let large = hyperbolic(b, y)?;
        let is_zero = arith::cmpf(b, CmpFPredicate::Oeq, circular, b.real(0.0, x.ty())?)?;
        let sign = math::copysign(b, b.real(1.0, x.ty())?, large)?;
        b.mulf(circular, b.select(is_zero, sign, large)?)
    };
    let real = product(first, math::cosh)?;
    b.replace(op, &[complex::create(b, real, product(second, math::sinh)?, z.ty())?])
}

/// MLIR takes the logarithm of the magnitude, which has rounded to 1 for any number near the unit circle.
pub(super) fn logarithm<'a>(b: &Builder<'a>, op: complex::LogOp<'a>) -> Result<()> {
    let z = op.complex();
    let x = complex::re(b, z)?;
    let y = complex::im(b, z)?;
    let number = |value| b.real(value, x.ty());
    let sizes = [math::absf(b, x)?, math::absf(b, y)?];
    let larger = b.maximumf(sizes[0], sizes[1])?;
    let smaller = b.minimumf(sizes[0], sizes[1])?;
    let excess = b.mulf(b.subf(larger, number(1.0)?)?, b.addf(larger, number(1.0)?)?)?;
    let excess = b.addf(excess, b.mulf(smaller, smaller)?)?;
    let near = b.mulf(math::log1p(b, excess)?, number(0.5)?)?;
    let far = math::log(b, complex::abs(b, z)?)?;
    let is_near = b.andi(
        arith::cmpf(b, CmpFPredicate::Ogt, larger, number(0.5)?)?,
        arith::cmpf(b, CmpFPredicate::Olt, larger, number(2.0)?)?,
    )?;
    let real = b.select(is_near, near, far)?;
    b.replace(*op, &[complex::create(b, real, math::atan2(b, y, x)?, z.ty())?])
}

/// MLIR copies the sign of a part into a root or a quotient, even from a NaN, whose sign depends on how it was computed.
pub(super) fn ignore_sign_of_nan<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let plain = |x| b.select(arith::cmpf(b, CmpFPredicate::Uno, x, x)?, math::absf(b, x)?, x);
    for (position, z) in op.operands().into_iter().enumerate() {
        let (real, imaginary) = (plain(complex::re(b, z)?)?, plain(complex::im(b, z)?)?);
        b.set_operand(op, position, complex::create(b, real, imaginary, z.ty())?)?;
    }
    Ok(())
}
