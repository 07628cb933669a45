//! Where the patterns of `scf` are wrong.

use super::site::Site;
use crate::dialects::{scf, tensor};
use crate::ir::{MixedSize, Region, Type, Value, View};

fn terminator<'a, V: View<'a>>(region: Region<'a>) -> Option<V> {
    V::of(region.entry().ok()?.terminator()?)
}

fn condition<'a>(site: &Site<'a>) -> Option<scf::ConditionOp<'a>> {
    terminator(scf::WhileOp::of(site.op)?.before())
}

pub(super) fn forwards_a_result_twice(site: &Site<'_>) -> bool {
    let forwarded = condition(site).map(scf::ConditionOp::args).unwrap_or_default();
    forwarded.iter().enumerate().any(|(at, value)| {
        value.defined_by::<scf::IfOp>().is_some() && forwarded[..at].contains(value)
    })
}

/// Whether `value` is known to have the sizes of `carried`, or the type that it had before a cast.
fn keeps_sizes<'a>(mut value: Value<'a>, carried: Value<'a>, known: Type<'a>) -> bool {
    while value != carried && value.ty() != known {
        let Some(op) = value.defining_op() else { return false };
        let is_elementwise = op.isa::<tensor::CastOp>() || matches!(op.dialect(), "arith" | "math");
        value = match (value.raw.destination(), &op.operands()[..]) {
            (Some(destination), operands) => operands[destination],
            (None, [.., source]) if is_elementwise && source.ty().is_tensor() => *source,
            _ => return false,
        };
    }
    true
}

pub(super) fn carried_tensor_may_change_size(site: &Site<'_>) -> bool {
    let Some(op) = scf::ForOp::of(site.op) else { return false };
    let Some(end) = terminator::<scf::YieldOp>(op.region()) else { return false };
    let arguments = op.region().arguments().into_iter().skip(1);
    let mut carried = op.init_args().into_iter().zip(arguments).zip(end.results());
    carried.any(|((start, argument), next)| {
        start
            .defined_by::<tensor::CastOp>()
            .is_some_and(|cast| !keeps_sizes(next, argument, cast.source().ty()))
    })
}

pub(super) fn writes_outputs_out_of_order(site: &Site<'_>) -> bool {
    let Some(op) = scf::ForallOp::of(site.op) else { return false };
    let Some(end) = terminator::<scf::ForallInParallelOp>(op.region()) else { return false };
    let outputs = op.region().arguments().into_iter().skip(op.static_step().len());
    let written = end.find_all().map(tensor::ParallelInsertSliceOp::dest);
    !written.eq(outputs)
}

/// MLIR counts the trips in the counter's own type.
pub(super) fn range_overflows(site: &Site<'_>) -> bool {
    let Some(op) = scf::ForOp::of(site.op) else { return false };
    let [Some(start), Some(end)] =
        [op.lower_bound(), op.upper_bound()].map(|bound| MixedSize::Dynamic(bound).constant())
    else {
        return false;
    };
    let bits = op.lower_bound().ty().integer_width().unwrap_or(64).min(64);
    !op.unsigned_cmp() && i128::from(end) - i128::from(start) >= 1 << (bits - 1)
}

/// The loop's second region would use the value, which only its first can see.
pub(super) fn forwards_a_value_from_before<'a>(site: &Site<'a>) -> bool {
    let Some(condition) = condition(site) else { return false };
    let home = |result: Value<'a>| {
        let end = terminator::<scf::YieldOp>(result.defined_by::<scf::IfOp>()?.then_region())?;
        let yielded = *end.results().get(result.position())?;
        yielded.owner_block().or_else(|| yielded.defining_op()?.block())
    };
    condition.args().into_iter().any(|value| home(value) == condition.block())
}
