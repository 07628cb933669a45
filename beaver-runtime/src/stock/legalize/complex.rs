//! Functions of a complex number whose lowering in MLIR loses every digit near a zero of the function.

use crate::ir::{Builder, Op, Value};
use crate::stock::emit::CmpF;
use crate::support::Result;

fn parts<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<[Value<'a>; 2]> {
    let number = op.operand(0)?;
    let part =
        number.raw.ty().complex_part().ok_or_else(|| op.error("its operand is not complex"))?;
    let part = b.session.ty(part);
    Ok([b.old_make("complex.re", &[number], part)?, b.old_make("complex.im", &[number], part)?])
}

fn replace<'a>(b: &Builder<'a>, op: Op<'a>, parts: [Value<'a>; 2]) -> Result<()> {
    b.replace(op, &[b.old_make("complex.create", &parts, op.result(0)?.ty())?])
}

/// MLIR takes the hyperbolic sine as a difference of two exponentials.
pub(super) fn sine_or_cosine<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let [x, y] = parts(b, op)?;
    let sine = b.old_same("math.sin", &[x])?;
    let cosine = b.old_same("math.cos", &[x])?;
    let (first, second) =
        if op.is("complex.sin") { (sine, cosine) } else { (cosine, b.negf(sine)?) };
    // A factor of zero wins over one that has overflowed.
    let product = |circular: Value<'a>, hyperbolic: &str| {
        let large = b.old_same(hyperbolic, &[y])?;
        let is_zero = b.old_cmpf(circular, CmpF::Oeq, b.real(0.0, x.ty())?)?;
        let sign = b.old_same("math.copysign", &[b.real(1.0, x.ty())?, large])?;
        b.mulf(circular, b.select(is_zero, sign, large)?)
    };
    replace(b, op, [product(first, "math.cosh")?, product(second, "math.sinh")?])
}

/// MLIR takes the logarithm of the magnitude, which has rounded to 1 for any number near the unit circle.
pub(super) fn logarithm<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let [x, y] = parts(b, op)?;
    let number = |value| b.real(value, x.ty());
    let sizes = [b.old_same("math.absf", &[x])?, b.old_same("math.absf", &[y])?];
    let larger = b.maximumf(sizes[0], sizes[1])?;
    let smaller = b.minimumf(sizes[0], sizes[1])?;
    let excess = b.mulf(b.subf(larger, number(1.0)?)?, b.addf(larger, number(1.0)?)?)?;
    let excess = b.addf(excess, b.mulf(smaller, smaller)?)?;
    let near = b.mulf(b.old_same("math.log1p", &[excess])?, number(0.5)?)?;
    let far = b.old_same("math.log", &[b.old_make("complex.abs", &op.operands(), x.ty())?])?;
    let is_near = b.andi(
        b.old_cmpf(larger, CmpF::Ogt, number(0.5)?)?,
        b.old_cmpf(larger, CmpF::Olt, number(2.0)?)?,
    )?;
    replace(b, op, [b.select(is_near, near, far)?, b.old_same("math.atan2", &[y, x])?])
}
