//! Functions of `f32` as arithmetic without branches, which works on vectors where a call of libm does not.
//!
//! Each list has a polynomial's coefficients from the constant up. Those that are no Taylor series are fitted for the
//! least largest error, over the range that they serve.

use super::launch::KERNEL;
use super::queries::{Binary, Result};
use beaver_runtime::dialects::arith::{self, CmpFPredicate};
use beaver_runtime::dialects::{llvm, math, vector};
use beaver_runtime::ir::{Builder, Conversion, Op, Type, Value, VectorType};
use beaver_runtime::{PassContext, PassResult, pass, version};
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2, LOG2_E};

/// The two sides of `erf(x) / x` as a fraction in `x * x`. At `ERF_END` it is just over 1, and `erf` rounds to that.
const ERF_ABOVE: [f64; 6] =
    [FRAC_2_SQRT_PI, 0.17639345, 0.050918266, 0.0031786829, 0.00027410404, 2.1841056e-6];
const ERF_BELOW: [f64; 6] = [1.0, 0.48965922, 0.108339794, 0.013781797, 0.0010253618, 3.892912e-5];
const ERF_END: f64 = 3.95;
/// `tanh(x) / x` in `x * x`, up to 0.625.
const TANH_NEAR: [f64; 6] = [1.0, -0.3333326, 0.13331114, -0.05372011, 0.020588191, -0.005657135];
/// So few of the bits of `log(2)` that its product with an exponent is exact.
const LN_2_HEAD: f64 = 355.0 / 512.0;

/// Arithmetic on `f32`, or on one kind of vector of it.
struct Floats<'a, 'b> {
    b: &'b Builder<'a>,
    float: Type<'a>,
    integer: Type<'a>,
}

impl<'a, 'b> Floats<'a, 'b> {
    /// For an operand of `op`, if approximating that is possible and worth it.
    fn of(b: &'b Builder<'a>, op: Op<'a>, x: Value<'a>) -> Result<Option<Self>> {
        let float = x.ty();
        let is_wanted = match VectorType::of(float) {
            Some(row) => row.element() == b.f32() && row.shape().len() == 1 && !row.is_scalable(),
            // One call of libm is as quick, and exact.
            None => {
                float == b.f32() && op.ancestors().any(|around| around.attribute(KERNEL).is_some())
            }
        };
        if !is_wanted {
            return Ok(None);
        }
        Ok(Some(Self { b, float, integer: float.with_element(b.i32())? }))
    }

    fn number(&self, value: f64) -> Result<Value<'a>> {
        if self.float.is_float() {
            self.b.float(value, self.float)
        } else {
            self.b.constant(self.b.dense_floats(&[value], self.float)?)
        }
    }

    /// An op on integers and a constant.
    fn by(&self, make: Binary<'a>, left: Value<'a>, right: i64) -> Result<Value<'a>> {
        let b = self.b;
        let right = if self.float.is_float() {
            b.integer(right, self.integer)
        } else {
            b.constant(b.dense_integers(&[right], self.integer)?)
        };
        make(b, left, right?)
    }

    fn with(&self, make: Binary<'a>, left: Value<'a>, right: f64) -> Result<Value<'a>> {
        make(self.b, left, self.number(right)?)
    }

    /// `no` is also the answer for a NaN.
    fn if_below(
        &self,
        x: Value<'a>,
        bound: f64,
        yes: Value<'a>,
        no: Value<'a>,
    ) -> Result<Value<'a>> {
        self.b.select(arith::cmpf(self.b, CmpFPredicate::Olt, x, self.number(bound)?)?, yes, no)
    }

    /// A NaN stays one.
    fn at_most(&self, x: Value<'a>, bound: f64) -> Result<Value<'a>> {
        let bound = self.number(bound)?;
        self.b.select(arith::cmpf(self.b, CmpFPredicate::Olt, bound, x)?, bound, x)
    }

    fn bits(&self, x: Value<'a>) -> Result<Value<'a>> {
        arith::bitcast(self.b, x, self.integer)
    }

    fn polynomial(&self, coefficients: &[f64], x: Value<'a>) -> Result<Value<'a>> {
        let (highest, rest) = coefficients.split_last().unwrap_or((&0.0, &[]));
        rest.iter().rev().try_fold(self.number(*highest)?, |sum, term| {
            llvm::intr_fmuladd(self.b, sum, x, self.number(*term)?)
        })
    }

    /// `x` times a polynomial in its square.
    fn odd(&self, coefficients: &[f64], x: Value<'a>) -> Result<Value<'a>> {
        self.b.mulf(x, self.polynomial(coefficients, self.b.mulf(x, x)?)?)
    }

    /// `sum + count * log(2)`.
    fn add_logs(&self, sum: Value<'a>, count: Value<'a>, parts: [f64; 2]) -> Result<Value<'a>> {
        parts
            .into_iter()
            .try_fold(sum, |sum, part| llvm::intr_fmuladd(self.b, count, self.number(part)?, sum))
    }

    fn exp(&self, given: Value<'a>) -> Result<Value<'a>> {
        // Adding this leaves the nearest integer in the lowest bits.
        const ROUNDER: f64 = 12_582_912.0;
        const VANISHING: f64 = -104.0;
        let b = self.b;
        let zero = self.number(0.0)?;
        let x = self.if_below(given, VANISHING, zero, self.at_most(given, 89.0)?)?;
        let shifted = llvm::intr_fmuladd(self.b, x, self.number(LOG2_E)?, self.number(ROUNDER)?)?;
        let rest = self.add_logs(
            x,
            self.with(arith::subf, shifted, ROUNDER)?,
            [-LN_2_HEAD, LN_2_HEAD - LN_2],
        )?;
        let near = self
            .polynomial(&[1.0, 1.0, 2.0, 6.0, 24.0, 120.0, 720.0, 5040.0].map(f64::recip), rest)?;
        // In two factors, the power reaches both the subnormal numbers and infinity.
        let exponent = b.subi(self.bits(shifted)?, self.bits(self.number(ROUNDER)?)?)?;
        let half = self.by(arith::shrsi, exponent, 1)?;
        let power = |exponent| {
            let biased = self.by(arith::addi, exponent, 127)?;
            arith::bitcast(b, self.by(arith::shli, biased, 23)?, self.float)
        };
        let result = b.mulf(b.mulf(near, power(half)?)?, power(b.subi(exponent, half)?)?)?;
        self.if_below(given, VANISHING, zero, result)
    }

    fn erf(&self, x: Value<'a>) -> Result<Value<'a>> {
        let size = self.at_most(math::absf(self.b, x)?, ERF_END)?;
        let fraction = self.b.divf(
            self.odd(&ERF_ABOVE, size)?,
            self.polynomial(&ERF_BELOW, self.b.mulf(size, size)?)?,
        )?;
        let near = self.at_most(fraction, 1.0)?;
        let magnitude = self.if_below(size, ERF_END, near, self.at_most(size, 1.0)?)?;
        math::copysign(self.b, magnitude, x)
    }

    fn tanh(&self, x: Value<'a>) -> Result<Value<'a>> {
        let b = self.b;
        let size = math::absf(self.b, x)?;
        let gap = b.divf(
            self.number(2.0)?,
            self.with(arith::addf, self.exp(b.addf(size, size)?)?, 1.0)?,
        )?;
        let far = math::copysign(b, b.subf(self.number(1.0)?, gap)?, x)?;
        self.if_below(size, 0.625, self.odd(&TANH_NEAR, x)?, far)
    }

    fn log(&self, x: Value<'a>) -> Result<Value<'a>> {
        let b = self.b;
        let tiny = f32::MIN_POSITIVE.into();
        let bits = self.bits(self.if_below(
            x,
            tiny,
            self.with(arith::mulf, x, f64::from(1 << 24))?,
            x,
        )?)?;
        // This exponent leaves a factor between the square roots of a half and of two.
        let exponent =
            self.by(arith::shrsi, b.subi(bits, self.bits(self.number(FRAC_1_SQRT_2)?)?)?, 23)?;
        let factor =
            arith::bitcast(b, b.subi(bits, self.by(arith::shli, exponent, 23)?)?, self.float)?;
        let ratio =
            b.divf(self.with(arith::subf, factor, 1.0)?, self.with(arith::addf, factor, 1.0)?)?;
        let count = b.subf(
            b.sitofp(exponent, self.float)?,
            self.if_below(x, tiny, self.number(24.0)?, self.number(0.0)?)?,
        )?;
        let result = self.add_logs(
            self.odd(&[1.0, 3.0, 5.0, 7.0, 9.0].map(|odd| 2.0 / odd), ratio)?,
            count,
            [LN_2 - LN_2_HEAD, LN_2_HEAD],
        )?;
        let result = self.if_below(x, f64::INFINITY, result, x)?;
        let result = b.select(
            arith::cmpf(b, CmpFPredicate::Oeq, x, self.number(0.0)?)?,
            self.number(f64::NEG_INFINITY)?,
            result,
        )?;
        self.if_below(x, 0.0, self.number(f64::NAN)?, result)
    }
}

/// The exponent of a power, if it is small and whole.
fn small_exponent(exponent: Value<'_>) -> Option<i64> {
    let spread = exponent.defined_by::<vector::BroadcastOp>();
    let exponent = spread.map_or(exponent, |spread| spread.source()).constant()?;
    let whole =
        || exponent.as_float().filter(|value| value.fract() == 0.0).map(|value| value as i64);
    exponent.as_integer().or_else(whole).filter(|count| (2..=4).contains(count))
}

fn approximation<'a, 'b>(b: &'b Builder<'a>, op: Op<'a>) -> Result<Option<Value<'a>>> {
    let apply = |function: fn(&Floats<'a, 'b>, Value<'a>) -> Result<Value<'a>>, x| {
        Floats::of(b, op, x)?.map(|floats| function(&floats, x)).transpose()
    };
    let power = |x, exponent| match Floats::of(b, op, x)?.and(small_exponent(exponent)) {
        Some(count) => (1..count).try_fold(x, |product, _| b.mulf(product, x)).map(Some),
        None => Ok(None),
    };
    match math::Op::of(op) {
        Some(math::Op::Exp(op)) => apply(Floats::exp, op.operand()),
        Some(math::Op::Erf(op)) => apply(Floats::erf, op.operand()),
        Some(math::Op::Tanh(op)) => apply(Floats::tanh, op.operand()),
        Some(math::Op::Log(op)) => apply(Floats::log, op.operand()),
        Some(math::Op::Fpowi(op)) => power(op.lhs(), op.rhs()),
        Some(math::Op::Powf(op)) => power(op.lhs(), op.rhs()),
        _ => Ok(None),
    }
}

#[pass(creates = ["arith", "llvm", "math"])]
#[version(1)]
pub(super) fn approximate_functions(cx: &mut PassContext) -> PassResult {
    let conversion = Conversion::new()
        .follow_types(false)
        .pattern("math", |cx, op| Ok(approximation(cx.builder(), op)?.map(|result| vec![result])));
    Ok(cx.convert(&conversion)?)
}
