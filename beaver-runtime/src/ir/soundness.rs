//! Finds the mistakes on which MLIR would crash or hang, and not report an error.

use super::misuse::refuse;
use crate::ffi::{Attr, Guarded, Op, Value};
use crate::support::Result;
use rustc_hash::FxHashSet;

pub(super) fn malformed<T>(op: Op<'_>) -> Result<T> {
    let types = |values: &mut dyn Iterator<Item = Value<'_>>| {
        values.map(|value| value.ty().to_string()).collect::<Vec<_>>().join(", ")
    };
    let message = format!(
        "`{}` is too malformed for MLIR to verify, with the operands ({}), the results ({}) and {} regions",
        op.name(),
        types(&mut op.operands()),
        types(&mut op.results()),
        op.regions().len()
    );
    refuse(
        message,
        "check its operands, results, attributes and regions against the op's definition",
    )
    .map_err(|error| error.located(op.location()))
}

pub(super) fn is_verifiable(op: Op<'_>) -> bool {
    op.declared().is_some() || op.context().capturing(|| op.verify_alone()).0 != Guarded::Crashed
}

pub(crate) fn check_verifiable(op: Op<'_>) -> Result<()> {
    if is_verifiable(op) { Ok(()) } else { malformed(op) }
}

/// Verifying one op does not look at where its operands come from.
pub(super) fn check_order(op: Op<'_>) -> Result<()> {
    let is_ready = |value: &Value<'_>| {
        value.dominates(op) || value.block().is_some_and(|home| home.is_graph())
    };
    let Some(index) = op.operands().position(|value| !is_ready(&value)) else { return Ok(()) };
    refuse(
        format!("operand {index} of `{}` is not defined before it", op.name()),
        "make the value earlier, or move the op later",
    )
    .map_err(|error| error.located(op.location()))
}

/// Refuses to let `user` use a value that is computed from its own results.
pub(super) fn check_acyclic<'c>(value: Value<'c>, user: Op<'c>) -> Result<()> {
    let mut pending = Vec::from_iter(value.defining_op());
    let mut seen = FxHashSet::default();
    while let Some(op) = pending.pop() {
        if user.ancestors().any(|around| around == op) {
            let message = format!(
                "`{}` cannot use a value that is computed from its own result",
                user.name()
            );
            return refuse(
                message,
                "replace only the uses that come after the new value, with `set_operand`",
            )
            .map_err(|error| error.located(user.location()));
        }
        if seen.insert(op) {
            pending.extend(op.walk().flat_map(Op::operands).filter_map(Value::defining_op));
        }
    }
    Ok(())
}

/// MLIR drops one of an op's own attributes that has the wrong kind, and reads operands by unchecked sizes.
pub(super) fn check_attribute<'c>(op: Op<'c>, name: &str, value: Attr<'c>) -> Result<()> {
    let counted = match name {
        "operandSegmentSizes" => Some(op.operands().len()),
        "resultSegmentSizes" => Some(op.results().len()),
        _ => None,
    };
    let adds_up = |total: usize| {
        value.integers().is_some_and(|sizes| {
            sizes.iter().all(|size| *size >= 0) && sizes.iter().sum::<i64>() == total as i64
        })
    };
    if op.attribute(name) == Some(value)
        && counted.is_none_or(|total| value.is_dense_i32() && adds_up(total))
    {
        return Ok(());
    }
    let help = if counted.is_some() {
        "give one list for each of the op's groups to `operand_groups`"
    } else {
        "check its kind against the op's definition"
    };
    refuse(format!("`{}` cannot have `{value}` as its `{name}`", op.name()), help)
        .map_err(|error| error.located(op.location()))
}
