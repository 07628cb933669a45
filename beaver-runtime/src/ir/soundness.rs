//! Finds the mistakes on which MLIR would crash or hang, and not report an error.

use super::assumptions::check_op;
use super::definition::Definition;
use super::misuse::{refuse, refuse_op};
use super::op_definition::{check_structure, regions_of};
use crate::ffi::{Op, Value};
use crate::support::Result;
use beaver_plan::__internal::dialect::Trait;
use rustc_hash::FxHashSet;

/// An op's own verifier runs before anything has looked at its blocks.
fn check_blocks(definition: Definition<'_>, op: Op<'_>) -> Result<(), String> {
    for (region, wanted) in op.regions().zip(regions_of(definition.op)) {
        let name = &wanted.name;
        if wanted.least_blocks > 0 && region.blocks().next().is_none() {
            return Err(format!("needs a block in its region `{name}`"));
        }
        if let Some(most) = wanted.most_blocks.filter(|most| region.blocks().nth(*most).is_some()) {
            return Err(format!("may have at most {most} block in its region `{name}`"));
        }
        // A function may have many blocks, and no verifier reads their ends unchecked.
        let is_open = region.blocks().next().is_some_and(|block| !block.may_be_terminated());
        if is_open && !definition.op.has(Trait::NoTerminator) {
            return Err(format!("has a block with no terminator in its region `{name}`"));
        }
    }
    Ok(())
}

/// Refuses one of MLIR's ops that its verifier could not read. The verifier of any other op is safe on any parts.
pub(crate) fn check_verifiable(op: Op<'_>) -> Result<()> {
    let Some(definition) = Definition::of(op).filter(|found| found.is_upstream()) else {
        return Ok(());
    };
    let checked = check_structure(definition, op)
        .and_then(|()| check_blocks(definition, op))
        .and_then(|()| check_op(definition, op));
    checked.map_err(|fault| refuse_op(definition, op.location(), &fault))
}

/// Whether MLIR can be asked about the op, such as for its effects. It reports nothing.
pub(crate) fn is_valid(op: Op<'_>) -> bool {
    op.walk().all(|inner| check_verifiable(inner).is_ok())
        && op.context().capturing(|| op.verify_alone()).0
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

/// Refuses to let `user` use a value that is computed from its own results. The search stops at each value that
/// `is_independent` of `user` for certain.
pub(super) fn check_acyclic<'c>(
    value: Value<'c>,
    user: Op<'c>,
    is_independent: impl Fn(Value<'c>) -> bool,
) -> Result<()> {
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
            let inputs = op.walk().flat_map(Op::operands).filter(|input| !is_independent(*input));
            pending.extend(inputs.filter_map(Value::defining_op));
        }
    }
    Ok(())
}
