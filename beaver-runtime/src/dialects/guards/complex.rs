//! Where the folds of `complex` are wrong. They treat complex floats as exact numbers.

use super::site::Site;
use crate::dialects::arith::FastMathFlags;
use crate::dialects::complex::{self, AddOp, SubOp};
use crate::ir::Value;

fn parts<'a>(site: &Site<'a>, operand: Value<'a>) -> Option<[f64; 2]> {
    let [real, imaginary] = site.constant(operand)?.elements()?[..] else { return None };
    Some([real.as_float()?, imaginary.as_float()?])
}

pub(super) fn sum_is_not_exact<'a>(site: &Site<'a>) -> bool {
    let (cancels, term) = match complex::Op::of(site.op) {
        Some(complex::Op::Add(add)) => {
            let subtracts = |from: Value<'a>, term| {
                from.defined_by::<SubOp>().is_some_and(|sub| sub.rhs() == term)
            };
            (subtracts(add.lhs(), add.rhs()) || subtracts(add.rhs(), add.lhs()), add.rhs())
        }
        Some(complex::Op::Sub(sub)) => {
            (sub.lhs().defined_by::<AddOp>().is_some_and(|add| add.rhs() == sub.rhs()), sub.rhs())
        }
        _ => return false,
    };
    // Only adding -0, or subtracting +0, leaves both zeros as they are.
    let is_addition = site.op.isa::<AddOp>();
    let changes_a_zero = parts(site, term).is_some_and(|parts| {
        parts == [0.0, 0.0] && parts.iter().any(|part| part.is_sign_positive() == is_addition)
    });
    (cancels && !site.has_fastmath(FastMathFlags::Reassoc))
        || (changes_a_zero && !site.has_fastmath(FastMathFlags::Nsz))
}

pub(super) fn scales_by_one(site: &Site<'_>) -> bool {
    let factor = match complex::Op::of(site.op) {
        Some(complex::Op::Mul(op)) => op.rhs(),
        Some(complex::Op::Div(op)) => op.rhs(),
        _ => return false,
    };
    parts(site, factor) == Some([1.0, 0.0])
        && !site.has_fastmath(FastMathFlags::Nsz | FastMathFlags::Nnan | FastMathFlags::Ninf)
}

pub(super) fn is_not_approximate(site: &Site<'_>) -> bool {
    !site.has_fastmath(FastMathFlags::Afn)
}
