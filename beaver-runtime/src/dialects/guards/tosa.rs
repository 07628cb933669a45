//! Where the rewrites of `tosa` are wrong.

use super::site::Site;
use crate::ffi::DYNAMIC;
use crate::ir::has_case;

/// Whether two operands may differ along an axis whose size the result's type leaves open. A fold to one of them would
/// then lose the broadcast.
pub(super) fn may_broadcast(site: &Site<'_>) -> bool {
    let Some(sizes) = site.op.result().ty().shape() else { return true };
    let data = if site.op.is("tosa.mul") { 2 } else { 3 };
    let is_open = |axis: usize| {
        let operands = site.op.operands().take(data);
        operands.filter(|operand| operand.ty().sizes().get(axis) != Some(&1)).count() > 1
    };
    (0..sizes.len()).any(|axis| sizes[axis] == DYNAMIC && is_open(axis))
}

fn float_zero(site: &Site<'_>, operand: usize) -> Option<f64> {
    site.splat(operand)?.as_float().filter(|number| *number == 0.0)
}

fn is_all_constant(site: &Site<'_>) -> bool {
    site.constant(0).is_some() && site.constant(1).is_some()
}

pub(super) fn changes_a_zero(site: &Site<'_>) -> bool {
    if site.op.is("tosa.sub") {
        return float_zero(site, 1).is_some_and(f64::is_sign_negative);
    }
    (0..2).any(|operand| float_zero(site, operand).is_some_and(f64::is_sign_positive))
}

pub(super) fn multiplies_floats_by_zero(site: &Site<'_>) -> bool {
    (0..2).any(|operand| float_zero(site, operand).is_some())
}

pub(super) fn widens_constants(site: &Site<'_>) -> bool {
    is_all_constant(site) && site.op.operand(0).ty().scalar() != site.op.result().ty().scalar()
}

pub(super) fn negation_saturates(site: &Site<'_>) -> bool {
    site.producer(0, "tosa.negate").is_some() && !site.op.result().ty().scalar().is_float()
}

pub(super) fn ignores_nan(site: &Site<'_>) -> bool {
    site.op.result().ty().scalar().is_float() && has_case(site.op, "nan_mode", "IGNORE")
}

/// A sum starts from a positive zero, so that of one negative zero is positive.
pub(super) fn is_on_floats(site: &Site<'_>) -> bool {
    site.op.result().ty().scalar().is_float()
}

/// The pattern takes either infinity for no bound.
pub(super) fn clamps_to_an_infinity(site: &Site<'_>) -> bool {
    let bound = |name| site.op.attribute(name).and_then(|bound| bound.as_float());
    bound("min_val") == Some(f64::INFINITY) || bound("max_val") == Some(f64::NEG_INFINITY)
}

/// The fold rounds to a signed integer of one bit, where any float but zero should give true.
pub(super) fn makes_a_float_boolean(site: &Site<'_>) -> bool {
    site.op.operand(0).ty().scalar().is_float() && site.op.result().ty().scalar().bits() == Some(1)
}
