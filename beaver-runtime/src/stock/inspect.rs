//! Questions about ops and values, for analyses that ask them of every op.
//!
//! The handles' own methods return vectors. These return iterators, so a walk of a function allocates nothing for each op.

use crate::ir::{Block, Op, Value};

/// Whether `op` has one of these names.
pub(super) fn is_any(op: Op<'_>, names: &[&str]) -> bool {
    op.raw.is_any(names)
}

pub(super) fn operands(op: Op<'_>) -> impl ExactSizeIterator<Item = Value<'_>> {
    op.raw.operands().map(move |raw| op.session.value(raw))
}

pub(super) fn results(op: Op<'_>) -> impl ExactSizeIterator<Item = Value<'_>> {
    op.raw.results().map(move |raw| op.session.value(raw))
}

/// The operand that the result of a view shares its buffer with. Every kind of view has it first.
pub(super) fn source_of(view: Op<'_>) -> Value<'_> {
    view.session.value(view.raw.operand(0))
}

/// What `value` is a view of, through any number of ops with these names.
pub(super) fn viewed<'a>(mut value: Value<'a>, views: &[&str]) -> Value<'a> {
    while let Some(view) = value.defining_op().filter(|op| is_any(*op, views)) {
        value = source_of(view);
    }
    value
}

/// Its results, and the arguments of its blocks.
pub(super) fn defined_values(op: Op<'_>) -> impl Iterator<Item = Value<'_>> {
    op.raw.defined_values().map(move |raw| op.session.value(raw))
}

/// The ops directly inside it.
pub(super) fn children(op: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    op.raw.children().map(move |raw| op.session.op(raw))
}

pub(super) fn first_op(block: Block<'_>) -> Option<Op<'_>> {
    block.raw.ops().next().map(|raw| block.session.op(raw))
}

pub(super) fn has_regions(op: Op<'_>) -> bool {
    op.raw.regions().len() > 0
}

/// `op` and the ops around it, innermost first.
pub(super) fn outwards(op: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    std::iter::once(op).chain(op.ancestors())
}

/// The op that has `value` as a result, or as an argument of one of its blocks.
pub(super) fn owner_of(value: Value<'_>) -> Option<Op<'_>> {
    value.defining_op().or_else(|| value.owner_block()?.parent())
}

/// Whether `op` defines `value`, or an op inside it does.
pub(super) fn is_defined_in<'a>(value: Value<'a>, op: Op<'a>) -> bool {
    owner_of(value).is_some_and(|owner| outwards(owner).any(|around| around == op))
}

/// The block that defines `value`.
pub(super) fn block_of(value: Value<'_>) -> Option<Block<'_>> {
    value.owner_block().or_else(|| value.defining_op()?.block())
}

/// The block that each edge to `block` comes from.
pub(super) fn predecessors(block: Block<'_>) -> impl Iterator<Item = Block<'_>> {
    block.raw.branches().into_iter().filter_map(move |raw| block.session.op(raw).block())
}
