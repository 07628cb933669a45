//! Functions of `f32` as arithmetic without branches, which vectorises where a call of libm does not.
//!
//! Each list has a polynomial's coefficients from the constant up. Those that are no Taylor series interpolate their
//! function at the Chebyshev points of the range that they serve.

use crate::extend::lowering::emit::{Emitter, FloatOrder, rewrite_each};
use crate::native::handles::{Op, Value};
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2, LOG2_E};

/// `erf(x) / x` in `x * x`, up to 1.
const ERF_NEAR: [f64; 7] = [
    FRAC_2_SQRT_PI,
    -0.37612626,
    0.11283594,
    -0.026854211,
    0.0051890872,
    -0.00080168643,
    7.875875e-5,
];
/// `log(erfc(x))` in `x - 1`, up to 4, where `erf` rounds to 1.
const ERF_FAR: [f64; 9] = [
    -1.8496056,
    -2.6389678,
    -0.8431047,
    -0.04157574,
    0.010077808,
    -0.0020543009,
    0.00032023957,
    -3.296083e-5,
    1.6371514e-6,
];
/// `tanh(x) / x` in `x * x`, up to 0.625.
const TANH_NEAR: [f64; 6] = [1.0, -0.3333326, 0.13331114, -0.05372011, 0.020588191, -0.005657135];
/// So few of the bits of `log(2)` that its product with an exponent is exact.
const LN_2_HEAD: f64 = 355.0 / 512.0;

#[derive(Clone, Copy)]
struct Floats<'c>(Emitter<'c>);

impl<'c> Floats<'c> {
    fn number(self, value: f64) -> Value<'c> {
        self.0.float(self.0.context().f32_type(), value)
    }

    fn op(self, name: &str, operands: &[Value<'c>]) -> Value<'c> {
        self.0.same(name, operands)
    }

    fn with(self, name: &str, left: Value<'c>, right: f64) -> Value<'c> {
        self.op(name, &[left, self.number(right)])
    }

    /// It does not hold for a NaN.
    fn is_below(self, x: Value<'c>, bound: f64) -> Value<'c> {
        self.0.compare_floats(x, FloatOrder::Less, self.number(bound))
    }

    /// A NaN stays one.
    fn at_most(self, x: Value<'c>, bound: f64) -> Value<'c> {
        self.0.select(
            self.0.compare_floats(self.number(bound), FloatOrder::Less, x),
            self.number(bound),
            x,
        )
    }

    fn bits(self, x: Value<'c>) -> Value<'c> {
        self.0.convert("arith.bitcast", x, self.0.context().integer_type(32))
    }

    fn float(self, name: &str, integer: Value<'c>) -> Value<'c> {
        self.0.convert(name, integer, self.0.context().f32_type())
    }

    fn polynomial(self, coefficients: &[f64], x: Value<'c>) -> Value<'c> {
        let mut terms = coefficients.iter().rev().map(|coefficient| self.number(*coefficient));
        let highest = terms.next().unwrap_or(x);
        terms.fold(highest, |sum, term| self.0.multiply_add(sum, x, term))
    }

    /// `x` times a polynomial in its square.
    fn odd(self, coefficients: &[f64], x: Value<'c>) -> Value<'c> {
        self.op("arith.mulf", &[x, self.polynomial(coefficients, self.op("arith.mulf", &[x, x]))])
    }

    /// `sum + count * log(2)`.
    fn add_logs(self, sum: Value<'c>, count: Value<'c>, parts: [f64; 2]) -> Value<'c> {
        parts.into_iter().fold(sum, |sum, part| self.0.multiply_add(count, self.number(part), sum))
    }

    fn exp(self, x: Value<'c>) -> Value<'c> {
        // Adding this leaves the nearest integer in the lowest bits.
        const ROUNDER: f64 = 12_582_912.0;
        let (emit, vanishes) = (self.0, self.is_below(x, -104.0));
        let x = emit.select(vanishes, self.number(0.0), self.at_most(x, 89.0));
        let shifted = emit.multiply_add(x, self.number(LOG2_E), self.number(ROUNDER));
        let rest = self.add_logs(
            x,
            self.with("arith.subf", shifted, ROUNDER),
            [-LN_2_HEAD, LN_2_HEAD - LN_2],
        );
        let near = self
            .polynomial(&[1.0, 1.0, 2.0, 6.0, 24.0, 120.0, 720.0, 5040.0].map(f64::recip), rest);
        // In two factors, the power reaches both the subnormal numbers and infinity.
        let exponent = emit.subtract(self.bits(shifted), self.bits(self.number(ROUNDER)));
        let half = emit.by("arith.shrsi", exponent, 1);
        let power = |exponent| {
            self.float(
                "arith.bitcast",
                emit.by("arith.shli", emit.by("arith.addi", exponent, 127), 23),
            )
        };
        let result = [half, emit.subtract(exponent, half)]
            .into_iter()
            .fold(near, |product, exponent| self.op("arith.mulf", &[product, power(exponent)]));
        emit.select(vanishes, self.number(0.0), result)
    }

    /// An odd function that is `near` below `bound`, and from there on one less `gap`.
    fn saturating(
        self,
        x: Value<'c>,
        near: &[f64],
        bound: f64,
        gap: impl Fn(Value<'c>) -> Value<'c>,
    ) -> Value<'c> {
        let size = self.op("math.absf", &[x]);
        let far =
            self.op("math.copysign", &[self.op("arith.subf", &[self.number(1.0), gap(size)]), x]);
        self.0.select(self.is_below(size, bound), self.odd(near, x), far)
    }

    fn erf(self, x: Value<'c>) -> Value<'c> {
        self.saturating(x, &ERF_NEAR, 1.0, |size| {
            self.exp(
                self.polynomial(&ERF_FAR, self.with("arith.subf", self.at_most(size, 4.0), 1.0)),
            )
        })
    }

    fn tanh(self, x: Value<'c>) -> Value<'c> {
        let gap = |size| {
            self.op(
                "arith.divf",
                &[
                    self.number(2.0),
                    self.with("arith.addf", self.exp(self.with("arith.mulf", size, 2.0)), 1.0),
                ],
            )
        };
        self.saturating(x, &TANH_NEAR, 0.625, gap)
    }

    fn log(self, x: Value<'c>) -> Value<'c> {
        let (emit, is_tiny) = (self.0, self.is_below(x, f32::MIN_POSITIVE.into()));
        let bits =
            self.bits(emit.select(is_tiny, self.with("arith.mulf", x, f64::from(1 << 24)), x));
        // This exponent leaves a factor between the square roots of a half and of two.
        let exponent =
            emit.by("arith.shrsi", emit.subtract(bits, self.bits(self.number(FRAC_1_SQRT_2))), 23);
        let factor =
            self.float("arith.bitcast", emit.subtract(bits, emit.by("arith.shli", exponent, 23)));
        let ratio = self.op(
            "arith.divf",
            &[self.with("arith.subf", factor, 1.0), self.with("arith.addf", factor, 1.0)],
        );
        let count = self.op(
            "arith.subf",
            &[
                self.float("arith.sitofp", exponent),
                emit.select(is_tiny, self.number(24.0), self.number(0.0)),
            ],
        );
        let result = self.add_logs(
            self.odd(&[1.0, 3.0, 5.0, 7.0, 9.0].map(|odd| 2.0 / odd), ratio),
            count,
            [LN_2 - LN_2_HEAD, LN_2_HEAD],
        );
        let result = emit.select(self.is_below(x, f64::INFINITY), result, x);
        let result = emit.select(
            emit.compare_floats(x, FloatOrder::Equal, self.number(0.0)),
            self.number(f64::NEG_INFINITY),
            result,
        );
        emit.select(self.is_below(x, 0.0), self.number(f64::NAN), result)
    }

    fn power(self, op: Op<'c>) -> Option<Value<'c>> {
        let (x, exponent) = (op.operand(0), op.operand(1).defining_op()?.constant()?);
        let count = exponent.as_integer().or_else(|| {
            exponent.as_float().filter(|value| value.fract() == 0.0).map(|value| value as i64)
        });
        Some(
            (1..count.filter(|count| (2..=4).contains(count))?)
                .fold(x, |product, _| self.op("arith.mulf", &[product, x])),
        )
    }
}

pub(super) fn all_in(root: Op<'_>) {
    rewrite_each(root, |op| {
        if op.dialect() != b"math" || op.results().len() != 1 || !op.result().kind().is_f32() {
            return;
        }
        let (floats, x) = (Floats(Emitter::before(op)), op.operand(0));
        let result = match op.name_bytes() {
            b"math.exp" => Some(floats.exp(x)),
            b"math.erf" => Some(floats.erf(x)),
            b"math.tanh" => Some(floats.tanh(x)),
            b"math.log" => Some(floats.log(x)),
            b"math.fpowi" | b"math.powf" => floats.power(op),
            _ => None,
        };
        result.into_iter().for_each(|result| op.replace(&[result]));
    });
}
