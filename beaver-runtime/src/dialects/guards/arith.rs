//! Where the rewrites of `arith`, `index` and `math` are wrong.

use super::site::Site;
use crate::dialects::arith::Op::{Addi, IndexCast, IndexCastui, Muli, Sitofp, Subi, Uitofp};
use crate::dialects::arith::{self, CmpFPredicate, IntegerOverflowFlags};
use crate::dialects::flags::overflow_flags;
use crate::dialects::index::{self, IndexCmpPredicate};
use crate::dialects::{math, ub};
use crate::ir::{DYNAMIC, FloatType, Op, Type, Value};

fn width(op: Op<'_>, ty: Type<'_>) -> u32 {
    ty.scalar().integer_width().unwrap_or_else(|| op.raw.index_width())
}

pub(super) fn cast_drops_bits(site: &Site<'_>) -> bool {
    let first = match arith::Op::of(site.op) {
        Some(IndexCast(cast)) => cast
            .r#in()
            .defined_by()
            .map(|first: arith::IndexCastOp<'_>| [first.r#in(), first.out()]),
        Some(IndexCastui(cast)) => cast
            .r#in()
            .defined_by()
            .map(|first: arith::IndexCastuiOp<'_>| [first.r#in(), first.out()]),
        _ => None,
    };
    first.is_some_and(|[from, to]| width(site.op, to.ty()) < width(site.op, from.ty()))
}

/// The operands of a sum, a difference or a product of integers.
fn terms(op: Op<'_>) -> Option<[Value<'_>; 2]> {
    match arith::Op::of(op)? {
        Addi(op) => Some([op.lhs(), op.rhs()]),
        Subi(op) => Some([op.lhs(), op.rhs()]),
        Muli(op) => Some([op.lhs(), op.rhs()]),
        _ => None,
    }
}

/// Whether the constant that two ops with one flag are merged into does not fit, read as that flag reads it.
pub(super) fn merged_constant_overflows(site: &Site<'_>) -> bool {
    let outer = site.op;
    let overflows = |inner_at: usize, flag: IntegerOverflowFlags| {
        let outer_terms = terms(outer)?;
        let inner = outer_terms[inner_at].defining_op()?;
        if !overflow_flags(inner).contains(flag) {
            return None;
        }
        let constants = terms(inner)?.map(|term| site.splat(term));
        let inner_constant_at = constants.iter().rposition(Option::is_some)?;
        let constants = [constants[inner_constant_at]?, site.splat(outer_terms[1 - inner_at])?];
        let [Some(first), Some(second)] = constants.map(|constant| constant.as_i128()) else {
            return Some(true);
        };
        let bits = width(outer, site.result_type());
        if bits > 64 {
            return Some(true);
        }
        let lowest = if flag == IntegerOverflowFlags::Nsw { -(1i128 << (bits - 1)) } else { 0 };
        let [first, second] =
            [first, second].map(|value| (value - lowest).rem_euclid(1 << bits) + lowest);
        let is_subtracted = inner.isa::<arith::SubiOp>() && inner_constant_at == 1;
        let merged = match (arith::Op::of(outer)?, inner_at, is_subtracted) {
            (Muli(_), ..) => first.saturating_mul(second),
            (Addi(_), _, true) | (Subi(_), 1, false) => second - first,
            (Subi(_), 0, false) => first - second,
            _ => first + second,
        };
        Some(!(lowest..lowest + (1 << bits)).contains(&merged))
    };
    let flags = overflow_flags(outer);
    [IntegerOverflowFlags::Nsw, IntegerOverflowFlags::Nuw].into_iter().any(|flag| {
        flags.contains(flag) && (0..2).any(|inner_at| overflows(inner_at, flag) == Some(true))
    })
}

pub(super) fn flag_would_cover_more_bits(site: &Site<'_>) -> bool {
    let Some(outer) = arith::TrunciOp::of(site.op) else { return false };
    let inner = outer.r#in().defined_by::<arith::TrunciOp>();
    inner.is_some_and(|inner| !inner.overflow_flags().contains(outer.overflow_flags()))
}

pub(super) fn integer_rounds_twice(site: &Site<'_>) -> bool {
    let Some(float) = arith::TruncfOp::of(site.op).map(arith::TruncfOp::r#in) else { return false };
    let magnitude = match float.defining_op().and_then(arith::Op::of) {
        Some(Sitofp(conversion)) => width(site.op, conversion.r#in().ty()) - 1,
        Some(Uitofp(conversion)) => width(site.op, conversion.r#in().ty()),
        _ => return false,
    };
    FloatType::of(float.ty().scalar()).is_none_or(|ty| magnitude > ty.mantissa_width())
}

pub(super) fn is_on_index(site: &Site<'_>) -> bool {
    site.result_type().scalar().is_index()
}

/// A constant cannot have sizes that are known only at run time.
pub(super) fn has_dynamic_sizes(site: &Site<'_>) -> bool {
    let ty = site.result_type();
    ty.is_tensor() && ty.shape().is_none_or(|shape| shape.contains(&DYNAMIC))
}

pub(super) fn folds_to_dynamic_constant(site: &Site<'_>) -> bool {
    has_dynamic_sizes(site) && matches!(site.op.operands()[..], [lhs, rhs] if lhs == rhs)
}

pub(super) fn orders_a_difference(site: &Site<'_>) -> bool {
    index::CmpOp::of(site.op)
        .is_some_and(|op| !matches!(op.pred(), IndexCmpPredicate::Eq | IndexCmpPredicate::Ne))
}

pub(super) fn has_a_fixed_answer(site: &Site<'_>) -> bool {
    arith::CmpfOp::of(site.op).is_some_and(|op| {
        matches!(op.predicate(), CmpFPredicate::AlwaysFalse | CmpFPredicate::AlwaysTrue)
    })
}

pub(super) fn takes_poison(site: &Site<'_>) -> bool {
    site.op.operands().iter().any(|operand| operand.defined_by::<ub::PoisonOp>().is_some())
}

/// The fold gives a NaN there. C's function, which the op becomes, gives a zero or pi.
pub(super) fn may_take_two_zeros(site: &Site<'_>) -> bool {
    let has_zero = |operand| {
        let Some(constant) = site.splat(operand) else { return false };
        constant.as_float() == Some(0.0) || constant.floats().is_some_and(|all| all.contains(&0.0))
    };
    math::Atan2Op::of(site.op).is_some_and(|op| has_zero(op.lhs()) && has_zero(op.rhs()))
}
