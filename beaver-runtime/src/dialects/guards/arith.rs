//! Where the rewrites of `arith`, `index` and `math` are wrong.

use super::site::{Site, number};
use crate::ffi::{DYNAMIC, Op, Type};
use crate::ir::has_case;
use crate::support::FloatFormat;

fn width(op: Op<'_>, ty: Type<'_>) -> u32 {
    ty.scalar().integer_width().unwrap_or_else(|| op.index_width())
}

pub(super) fn cast_drops_bits(site: &Site<'_>) -> bool {
    let Some(inner) = site.producer(0, &site.op.name()) else { return false };
    width(site.op, inner.result().ty()) < width(site.op, inner.operand(0).ty())
}

/// Whether the constant that two ops with one flag are merged into does not fit, read as that flag reads it.
pub(super) fn merged_constant_overflows(site: &Site<'_>) -> bool {
    let outer = site.op;
    let bits = width(outer, outer.result().ty());
    let overflows = |inner_at: usize, flag: &str| {
        let inner = outer.operand(inner_at).defining_op()?;
        if !inner.is_any(&["arith.addi", "arith.subi", "arith.muli"])
            || !has_case(inner, "overflowFlags", flag)
            || !has_case(outer, "overflowFlags", flag)
        {
            return None;
        }
        let inner_constant_at = (0..2).rfind(|at| inner.operand(*at).constant().is_some())?;
        let constants =
            [inner.operand(inner_constant_at).constant()?, site.constant(1 - inner_at)?];
        let [Some(first), Some(second)] = constants.map(|constant| number(constant).as_i128())
        else {
            return Some(true);
        };
        if bits > 64 {
            return Some(true);
        }
        let range =
            if flag == "nsw" { -(1i128 << (bits - 1))..1 << (bits - 1) } else { 0..1 << bits };
        let read = |value: i128| (value - range.start).rem_euclid(1 << bits) + range.start;
        let (first, second) = (read(first), read(second));
        let is_subtracted = inner.is("arith.subi") && inner_constant_at == 1;
        let merged = match (outer.name_bytes(), inner_at, is_subtracted) {
            (b"arith.muli", ..) => first.saturating_mul(second),
            (b"arith.addi", _, true) | (b"arith.subi", 1, false) => second - first,
            (b"arith.subi", 0, false) => first - second,
            _ => first + second,
        };
        Some(!range.contains(&merged))
    };
    (0..2).any(|inner_at| ["nsw", "nuw"].iter().any(|flag| overflows(inner_at, flag) == Some(true)))
}

pub(super) fn flag_would_cover_more_bits(site: &Site<'_>) -> bool {
    let Some(inner) = site.producer(0, "arith.trunci") else { return false };
    let is_new = |flag: &&str| {
        has_case(site.op, "overflowFlags", flag) && !has_case(inner, "overflowFlags", flag)
    };
    ["nsw", "nuw"].iter().any(is_new)
}

/// The bits of its significand, with the hidden one.
fn precision(float: Type<'_>) -> u32 {
    match float.bits() {
        Some(128) => 113,
        Some(80) => 64,
        _ => FloatFormat::named(&float.to_string())
            .map_or(0, |format| format.mantissa_bits as u32 + 1),
    }
}

pub(super) fn integer_rounds_twice(site: &Site<'_>) -> bool {
    let Some(conversion) = site.op.operand(0).defining_op() else { return false };
    if !conversion.is_any(&["arith.sitofp", "arith.uitofp"]) {
        return false;
    }
    let magnitude =
        width(site.op, conversion.operand(0).ty()) - u32::from(conversion.is("arith.sitofp"));
    magnitude > precision(conversion.result().ty().scalar())
}

pub(super) fn is_on_index(site: &Site<'_>) -> bool {
    site.op.result().ty().scalar().is_index()
}

/// A constant cannot have sizes that are known only at run time.
pub(super) fn has_dynamic_sizes(site: &Site<'_>) -> bool {
    let ty = site.op.result().ty();
    ty.is_tensor() && ty.shape().is_none_or(|shape| shape.contains(&DYNAMIC))
}

pub(super) fn folds_to_dynamic_constant(site: &Site<'_>) -> bool {
    site.op.operand(0) == site.op.operand(1) && has_dynamic_sizes(site)
}

pub(super) fn orders_a_difference(site: &Site<'_>) -> bool {
    !has_case(site.op, "pred", "EQ") && !has_case(site.op, "pred", "NE")
}

pub(super) fn has_a_fixed_answer(site: &Site<'_>) -> bool {
    has_case(site.op, "predicate", "AlwaysFalse") || has_case(site.op, "predicate", "AlwaysTrue")
}

pub(super) fn takes_poison(site: &Site<'_>) -> bool {
    site.op.operands().any(|operand| operand.made_by("ub.poison").is_some())
}

/// The fold gives a NaN there. C's function, which the op becomes, gives a zero or pi.
pub(super) fn may_take_two_zeros(site: &Site<'_>) -> bool {
    let has_zero = |operand| {
        let Some(constant) = site.splat(operand) else { return false };
        constant.as_float() == Some(0.0) || constant.floats().is_some_and(|all| all.contains(&0.0))
    };
    has_zero(0) && has_zero(1)
}
