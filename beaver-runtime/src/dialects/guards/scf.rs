//! Where the patterns of `scf` are wrong.

use super::site::Site;
use crate::ffi::{Block, Op, Type, Value};

fn terminator(op: Op<'_>) -> Option<Op<'_>> {
    op.blocks().next().and_then(Block::terminator)
}

pub(super) fn forwards_a_result_twice(site: &Site<'_>) -> bool {
    let Some(condition) = terminator(site.op) else { return false };
    let forwarded = Vec::from_iter(condition.operands().skip(1));
    let is_repeated = |(at, value): (usize, &Value<'_>)| {
        value.made_by("scf.if").is_some()
            && forwarded[..at].iter().any(|other| other.unbound() == value.unbound())
    };
    forwarded.iter().enumerate().any(is_repeated)
}

/// Whether `value` is known to have the sizes of `carried`, or the type that it had before a cast.
fn keeps_sizes<'c>(mut value: Value<'c>, carried: Value<'c>, known: Type<'c>) -> bool {
    while value != carried && value.ty() != known {
        let Some(op) = value.defining_op() else { return false };
        match value.destination() {
            Some(destination) => value = op.operand(destination),
            None if op.is("tensor.cast") || matches!(op.dialect(), b"arith" | b"math") => {
                match op.operands().last() {
                    Some(source) if source.ty().is_tensor() => value = source,
                    _ => return false,
                }
            }
            None => return false,
        }
    }
    true
}

pub(super) fn carried_tensor_may_change_size(site: &Site<'_>) -> bool {
    let (Some(body), Some(end)) = (site.op.blocks().next(), terminator(site.op)) else {
        return false;
    };
    let mut carried = site.op.operands().skip(3).zip(body.arguments().skip(1)).zip(end.operands());
    carried.any(|((start, argument), next)| {
        start
            .made_by("tensor.cast")
            .is_some_and(|cast| !keeps_sizes(next, argument, cast.operand(0).ty()))
    })
}

pub(super) fn writes_outputs_out_of_order(site: &Site<'_>) -> bool {
    let (Some(body), Some(end)) = (site.op.blocks().next(), terminator(site.op)) else {
        return false;
    };
    let outputs = body.arguments().skip(body.arguments().len() - site.op.results().len());
    !end.children().map(|insertion| insertion.operand(1)).eq(outputs)
}

/// MLIR counts the trips in the counter's own type.
pub(super) fn range_overflows(site: &Site<'_>) -> bool {
    let bound = |operand| site.op.operand(operand).constant()?.as_integer().map(i128::from);
    let bits = site.op.operand(0).ty().bits().unwrap_or(64).min(64);
    site.op.attribute("unsignedCmp").is_none()
        && bound(0).zip(bound(1)).is_some_and(|(start, end)| end - start >= 1 << (bits - 1))
}

/// The loop's second region would use the value, which only its first can see.
pub(super) fn forwards_a_value_from_before(site: &Site<'_>) -> bool {
    let Some(condition) = terminator(site.op) else { return false };
    let is_from_before = |result: Value<'_>| {
        let branch = result.made_by("scf.if")?;
        let position = branch.results().position(|other| other.unbound() == result.unbound())?;
        Some(terminator(branch)?.operand(position).block() == condition.block())
    };
    condition.operands().skip(1).any(|value| is_from_before(value) == Some(true))
}
