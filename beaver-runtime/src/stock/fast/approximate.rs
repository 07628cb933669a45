//! Functions of floats as arithmetic without branches, which works on vectors where a call of libm does not.
//!
//! Each list has a polynomial's coefficients from the constant up. Those that are no Taylor series are fitted for the
//! least largest error, over the range that they serve.

use super::launch::KERNEL;
use super::machine::Machine;
use super::queries::{Binary, Result, Unary, convert};
use beaver_runtime::dialects::arith::{self, CmpFPredicate};
use beaver_runtime::dialects::{llvm, math, vector};
use beaver_runtime::ir::FloatKind::{BF16, F16, F32, F64};
use beaver_runtime::ir::{Builder, Conversion, FloatType, Op, Type, Value, VectorType};
use beaver_runtime::{PassContext, PassResult, pass, version};
use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2, LOG2_E};

/// The two sides of `erf(x) / x` as a fraction in `x * x`. At `ERF_END` it is just over 1, and `erf` rounds to that.
const ERF_ABOVE: [f64; 6] =
    [FRAC_2_SQRT_PI, 0.17639345, 0.050918266, 0.0031786829, 0.00027410404, 2.1841056e-6];
const ERF_BELOW: [f64; 6] = [1.0, 0.48965922, 0.108339794, 0.013781797, 0.0010253618, 3.892912e-5];
const ERF_END: f64 = 3.95;
/// `tanh(x) / x` in `x * x`, up to 0.625.
const TANH_NEAR: [f64; 6] = [1.0, -0.3333326, 0.13331114, -0.05372011, 0.020588191, -0.005657135];
/// So few of the bits of `log(2)` that its product with an exponent is exact.
const LN_2_HEAD: f64 = 355.0 / 512.0;

/// The same for `f64`, and the rest of `log(2)` to more digits than an `f64` has.
const LN_2_PARTS: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];
/// The same for pi, whose head has 33 bits. It serves angles below `LARGE_ANGLE`.
const PI_PARTS: [f64; 2] = [3.141_592_653_468_251_2, 1.215_420_101_301_238_4e-10];
const LARGE_ANGLE: f64 = 1_048_576.0;

/// The reciprocals of the factorials, from that of zero on.
fn taylor() -> impl Iterator<Item = f64> {
    (1..).scan(1.0, |factorial: &mut f64, next| {
        Some(std::mem::replace(factorial, *factorial * f64::from(next)).recip())
    })
}

/// What differs between `f32` and `f64`.
#[derive(Clone, Copy)]
struct Format {
    /// The bits after the point, and the bias of the exponent.
    digits: i64,
    bias: i64,
    /// `exp` is zero below the first, and infinite at the second.
    exp_bounds: [f64; 2],
    ln_2: [f64; 2],
    /// How many terms of their series `exp` and `log` take.
    terms: [usize; 2],
}

const SINGLE: Format = Format {
    digits: 23,
    bias: 127,
    exp_bounds: [-104.0, 89.0],
    ln_2: [LN_2_HEAD, LN_2 - LN_2_HEAD],
    terms: [8, 5],
};
const DOUBLE: Format = Format {
    digits: 52,
    bias: 1023,
    exp_bounds: [-746.0, 710.0],
    ln_2: LN_2_PARTS,
    terms: [14, 11],
};

/// Arithmetic on `f32` or `f64`, or on one kind of vector of them.
struct Floats<'a, 'b> {
    b: &'b Builder<'a>,
    float: Type<'a>,
    integer: Type<'a>,
    format: Format,
    /// Whether one instruction multiplies by a power of two, as in AVX-512.
    can_scale: bool,
}

impl<'a, 'b> Floats<'a, 'b> {
    /// For floats with the shape of `like`.
    fn new(b: &'b Builder<'a>, like: Type<'a>, is_double: bool) -> Result<Self> {
        let (float, integer, format) =
            if is_double { (b.f64(), b.i64(), DOUBLE) } else { (b.f32(), b.i32(), SINGLE) };
        Ok(Self {
            b,
            float: like.with_element(float)?,
            integer: like.with_element(integer)?,
            format,
            can_scale: false,
        })
    }

    /// For an operand of `op`, if approximating that is possible and worth it. A float of 16 bits is computed in `f32`.
    fn of(b: &'b Builder<'a>, op: Op<'a>, x: Value<'a>) -> Result<Option<Self>> {
        let element = x.ty().scalar();
        let is_wanted = match VectorType::of(x.ty()) {
            Some(row) => row.shape().len() == 1 && !row.is_scalable(),
            // One call of libm is as quick, and exact.
            None => {
                x.ty() == element && op.ancestors().any(|around| around.attribute(KERNEL).is_some())
            }
        };
        if !is_wanted
            || !FloatType::of(element).is_some_and(|ty| matches!(ty.kind(), F16 | BF16 | F32 | F64))
        {
            return Ok(None);
        }
        let machine = op.ancestors().last().map(Machine::of);
        let can_scale = x.ty().is_vector()
            && element != b.f64()
            && machine.is_some_and(|machine| machine.vector_bytes == 64);
        Ok(Some(Self { can_scale, ..Self::new(b, x.ty(), element == b.f64())? }))
    }

    fn is_double(&self) -> bool {
        self.float.scalar() == self.b.f64()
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

    /// `sum`, plus `count` times a number in two parts.
    fn add_multiple(&self, sum: Value<'a>, count: Value<'a>, parts: [f64; 2]) -> Result<Value<'a>> {
        parts
            .into_iter()
            .try_fold(sum, |sum, part| llvm::intr_fmuladd(self.b, count, self.number(part)?, sum))
    }

    /// The nearest integer to `x * factor + addend`, as a float and as an integer.
    fn nearest(&self, x: Value<'a>, factor: f64, addend: f64) -> Result<[Value<'a>; 2]> {
        // Adding this leaves the nearest integer in the lowest bits.
        let rounder = self.number(1.5 * (1u64 << self.format.digits) as f64)?;
        let shifted = match addend {
            0.0 => llvm::intr_fmuladd(self.b, x, self.number(factor)?, rounder)?,
            _ => self.b.addf(
                llvm::intr_fmuladd(self.b, x, self.number(factor)?, self.number(addend)?)?,
                rounder,
            )?,
        };
        Ok([self.b.subf(shifted, rounder)?, self.b.subi(self.bits(shifted)?, self.bits(rounder)?)?])
    }

    fn power_of_two(&self, exponent: Value<'a>) -> Result<Value<'a>> {
        let biased = self.by(arith::addi, exponent, self.format.bias)?;
        arith::bitcast(self.b, self.by(arith::shli, biased, self.format.digits)?, self.float)
    }

    /// An exponent and a rest, such that `x` is `exponent * log(2) + rest`.
    fn in_logs(&self, x: Value<'a>) -> Result<[Value<'a>; 2]> {
        let [count, exponent] = self.nearest(x, LOG2_E, 0.0)?;
        Ok([exponent, self.add_multiple(x, count, self.format.ln_2.map(|part| -part))?])
    }

    fn exp(&self, given: Value<'a>) -> Result<Value<'a>> {
        let (b, [vanishing, overflowing]) = (self.b, self.format.exp_bounds);
        let zero = self.number(0.0)?;
        let [exponent, rest] = self.in_logs(self.if_below(
            given,
            vanishing,
            zero,
            self.at_most(given, overflowing)?,
        )?)?;
        let near = self.polynomial(&Vec::from_iter(taylor().take(self.format.terms[0])), rest)?;
        if self.can_scale {
            // MLIR's own op for this takes no vector of exponents.
            let scaled =
                llvm::call_intrinsic(b, "llvm.ldexp", &[near, exponent], &[], Some(self.float))?;
            return self.if_below(given, vanishing, zero, Op::result(*scaled, 0)?);
        }
        // In two factors, the power reaches both the subnormal numbers and infinity.
        let half = self.by(arith::shrsi, exponent, 1)?;
        let result = b.mulf(
            b.mulf(near, self.power_of_two(half)?)?,
            self.power_of_two(b.subi(exponent, half)?)?,
        )?;
        self.if_below(given, vanishing, zero, result)
    }

    /// The sine of an `f32` plus so many half turns. It is computed in `f64`, and by libm for a large angle.
    fn sine(&self, x: Value<'a>, half_turns: f64, exact: Unary<'a>) -> Result<Value<'a>> {
        let b = self.b;
        let wide = Floats::new(b, x.ty(), true)?;
        let angle = convert(b, x, b.f64(), false)?;
        let [mut count, whole] = wide.nearest(angle, FRAC_1_PI, half_turns)?;
        if half_turns != 0.0 {
            count = wide.with(arith::subf, count, half_turns)?;
        }
        let rest = wide.add_multiple(angle, count, PI_PARTS.map(|part| -part))?;
        let series = Vec::from_iter(
            taylor()
                .skip(1)
                .step_by(2)
                .zip([1.0, -1.0].into_iter().cycle())
                .map(|(term, sign)| term * sign)
                .take(7),
        );
        let signed =
            arith::xori(b, wide.bits(wide.odd(&series, rest)?)?, wide.by(arith::shli, whole, 63)?)?;
        let near = convert(b, arith::bitcast(b, signed, wide.float)?, b.f32(), false)?;
        let is_large =
            arith::cmpf(b, CmpFPredicate::Uge, math::absf(b, x)?, self.number(LARGE_ANGLE)?)?;
        let any = vector::reduction(b, vector::CombiningKind::Or, is_large, b.i1())?;
        Ok(b.scf_if(
            any,
            &[x.ty()],
            |b| Ok(vec![b.select(is_large, exact(b, x)?, near)?]),
            |_| Ok(vec![near]),
        )?[0])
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
        if self.is_double() {
            // This is `exp(2 * size) - 1`, in a form that loses no digits near zero.
            let [exponent, rest] = self.in_logs(self.at_most(b.addf(size, size)?, 40.0)?)?;
            let series = Vec::from_iter(taylor().take(self.format.terms[0]).skip(2));
            let near =
                llvm::intr_fmuladd(b, b.mulf(rest, rest)?, self.polynomial(&series, rest)?, rest)?;
            let power = self.power_of_two(exponent)?;
            let less = llvm::intr_fmuladd(b, near, power, self.with(arith::subf, power, 1.0)?)?;
            return math::copysign(b, b.divf(less, self.with(arith::addf, less, 2.0)?)?, x);
        }
        let gap = b.divf(
            self.number(2.0)?,
            self.with(arith::addf, self.exp(b.addf(size, size)?)?, 1.0)?,
        )?;
        let far = math::copysign(b, b.subf(self.number(1.0)?, gap)?, x)?;
        self.if_below(size, 0.625, self.odd(&TANH_NEAR, x)?, far)
    }

    fn log(&self, x: Value<'a>) -> Result<Value<'a>> {
        let b = self.b;
        let Format { digits, bias, ln_2: [head, tail], terms: [_, terms], .. } = self.format;
        let tiny = 2f64.powi(1 - bias as i32);
        let boost = (digits + 1) as f64;
        let bits =
            self.bits(self.if_below(x, tiny, self.with(arith::mulf, x, boost.exp2())?, x)?)?;
        // This exponent leaves a factor between the square roots of a half and of two.
        let exponent =
            self.by(arith::shrsi, b.subi(bits, self.bits(self.number(FRAC_1_SQRT_2)?)?)?, digits)?;
        let factor =
            arith::bitcast(b, b.subi(bits, self.by(arith::shli, exponent, digits)?)?, self.float)?;
        let ratio =
            b.divf(self.with(arith::subf, factor, 1.0)?, self.with(arith::addf, factor, 1.0)?)?;
        let count = b.subf(
            b.sitofp(convert(b, exponent, b.i32(), false)?, self.float)?,
            self.if_below(x, tiny, self.number(boost)?, self.number(0.0)?)?,
        )?;
        let result = self.add_multiple(
            self.odd(&Vec::from_iter((0..terms).map(|term| 2.0 / (2 * term + 1) as f64)), ratio)?,
            count,
            [tail, head],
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

fn approximation<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<Option<Value<'a>>> {
    let Some((function, x)) = math::Op::of(op).zip(op.operand(0).ok()) else { return Ok(None) };
    let Some(floats) = Floats::of(b, op, x)? else { return Ok(None) };
    let wide = || convert(b, x, floats.float.scalar(), false);
    // A branch on a scalar would keep LLVM from vectorising its loop.
    let has_sine = x.ty().is_vector() && !floats.is_double();
    let exponent = op.operands().get(1).copied().and_then(small_exponent);
    let result = match function {
        math::Op::Exp(_) => floats.exp(wide()?),
        math::Op::Erf(_) if !floats.is_double() => floats.erf(wide()?),
        math::Op::Tanh(_) => floats.tanh(wide()?),
        math::Op::Log(_) => floats.log(wide()?),
        math::Op::Sin(_) if has_sine => floats.sine(wide()?, 0.0, llvm::intr_sin),
        math::Op::Cos(_) if has_sine => floats.sine(wide()?, 0.5, llvm::intr_cos),
        math::Op::Fpowi(_) | math::Op::Powf(_) if let Some(count) = exponent => {
            let base = wide()?;
            (1..count).try_fold(base, |product, _| b.mulf(product, base))
        }
        _ => return Ok(None),
    };
    convert(b, result?, x.ty().scalar(), false).map(Some)
}

#[pass(creates = ["arith", "llvm", "math", "scf", "vector"])]
#[version(1)]
pub(super) fn approximate_functions(cx: &mut PassContext) -> PassResult {
    let conversion = Conversion::new()
        .follow_types(false)
        .pattern("math", |cx, op| Ok(approximation(cx.builder(), op)?.map(|result| vec![result])));
    Ok(cx.convert(&conversion)?)
}
