//! Where the rewrites of `tosa` are wrong.

use super::site::{Site, shape};
use crate::dialects::tosa::{self, NanPropagationMode};
use crate::ir::{DYNAMIC, Value};

/// The operands of an elementwise op, without the shift of a product.
fn inputs<'a>(site: &Site<'a>) -> Vec<Value<'a>> {
    match tosa::MulOp::of(site.op) {
        Some(product) => vec![product.input1(), product.input2()],
        None => site.op.operands(),
    }
}

/// Whether two operands may differ along an axis whose size the result's type leaves open. A fold to one of them would
/// then lose the broadcast.
pub(super) fn may_broadcast(site: &Site<'_>) -> bool {
    let Some(sizes) = site.result_type().shape() else { return true };
    let is_open = |axis: usize| {
        inputs(site).into_iter().filter(|input| shape(*input).get(axis) != Some(&1)).count() > 1
    };
    (0..sizes.len()).any(|axis| sizes[axis] == DYNAMIC && is_open(axis))
}

fn float_zero<'a>(site: &Site<'a>, operand: Value<'a>) -> Option<f64> {
    site.splat(operand)?.as_float().filter(|number| *number == 0.0)
}

pub(super) fn changes_a_zero(site: &Site<'_>) -> bool {
    if let Some(difference) = tosa::SubOp::of(site.op) {
        return float_zero(site, difference.input2()).is_some_and(f64::is_sign_negative);
    }
    inputs(site).into_iter().any(|input| float_zero(site, input).is_some_and(f64::is_sign_positive))
}

pub(super) fn multiplies_floats_by_zero(site: &Site<'_>) -> bool {
    inputs(site).into_iter().any(|input| float_zero(site, input).is_some())
}

pub(super) fn widens_constants(site: &Site<'_>) -> bool {
    let Some(product) = tosa::MulOp::of(site.op) else { return false };
    product.input1().ty().scalar() != product.output().ty().scalar()
        && inputs(site).into_iter().all(|input| site.constant(input).is_some())
}

pub(super) fn negation_saturates(site: &Site<'_>) -> bool {
    let Some(outer) = tosa::NegateOp::of(site.op) else { return false };
    outer.input1().defined_by::<tosa::NegateOp>().is_some() && !is_on_floats(site)
}

pub(super) fn ignores_nan(site: &Site<'_>) -> bool {
    is_on_floats(site)
        && tosa::ClampOp::of(site.op)
            .is_some_and(|clamp| clamp.nan_mode() == NanPropagationMode::Ignore)
}

/// A sum starts from a positive zero, so that of one negative zero is positive.
pub(super) fn is_on_floats(site: &Site<'_>) -> bool {
    site.result_type().scalar().is_float()
}

/// The pattern takes either infinity for no bound.
pub(super) fn clamps_to_an_infinity(site: &Site<'_>) -> bool {
    let Some(clamp) = tosa::ClampOp::of(site.op) else { return false };
    clamp.min_val().as_float() == Some(f64::INFINITY)
        || clamp.max_val().as_float() == Some(f64::NEG_INFINITY)
}

/// The fold takes an `i1` for a signed integer, so true becomes -1.0, and a float is rounded to such an integer.
pub(super) fn casts_between_float_and_boolean(site: &Site<'_>) -> bool {
    let Some(cast) = tosa::CastOp::of(site.op) else { return false };
    let types = [cast.input(), cast.output()].map(|value| value.ty().scalar());
    types.iter().any(|ty| ty.is_float()) && types.iter().any(|ty| ty.integer_width() == Some(1))
}
