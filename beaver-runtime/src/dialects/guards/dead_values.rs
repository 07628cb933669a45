//! Readies IR for `remove-dead-values`, which leaves null operands behind in three cases, and then crashes.
//!
//! It takes every value in code that cannot run for dead, and yet keeps the calls and the regions there. It drops a
//! function's argument before it reads the operands that pass the argument on. And it judges a block's argument by the
//! operand of each branch in turn.

use crate::ffi::analyses::Analyses;
use crate::ffi::{Action, Block, CAST, Op, OwnedOp, Parts, Value};

/// It marks a cast that is only there for the length of the pass.
const STAND_IN: &str = "beaver.stand_in";

fn insert<'c>(before: Op<'c>, name: &str, parts: Parts<'_, 'c>) -> Option<Op<'c>> {
    Some(before.block()?.insert(Some(before), OwnedOp::create(name, before.location(), parts)))
}

/// Another value for `value`, which is dead if its own uses are.
fn stand_in<'c>(value: Value<'c>, before: Op<'c>) -> Option<Op<'c>> {
    let attributes = [(STAND_IN, before.context().unit())];
    insert(
        before,
        CAST,
        Parts {
            operands: &[value],
            results: &[value.ty()],
            attributes: &attributes,
            ..Parts::default()
        },
    )
}

/// Erases the ops of a block that never runs which the pass would leave broken.
fn clear(block: Block<'_>) {
    let is_entry = block.region().and_then(|region| region.blocks().next()) == Some(block);
    let is_kept =
        |op: &Op<'_>| op.regions().len() > 0 || (op.operands().len() > 0 && op.callee().is_some());
    for op in Vec::from_iter(
        block
            .ops()
            .filter(|op| is_kept(op) && op.symbol_name_bytes().is_none() && !op.is_terminator()),
    ) {
        for result in op.results() {
            if let Some(poison) =
                insert(op, "ub.poison", Parts { results: &[result.ty()], ..Parts::default() })
            {
                result.replace_uses(poison.result());
            }
        }
        op.erase();
    }
    let is_in_function = block.parent().is_some_and(|parent| parent.signature().is_some());
    let leaves = |last: &Op<'_>| {
        last.operands().len() > 0 && (last.successors().len() > 0 || (is_in_function && !is_entry))
    };
    if let Some(last) = block.terminator().filter(leaves) {
        insert(last, "ub.unreachable", Parts::default());
        last.erase();
    }
}

fn unreached_blocks(root: Op<'_>) -> Vec<Block<'_>> {
    let analyses = Analyses::of(root);
    let (mut found, mut waiting) = (Vec::new(), Vec::from_iter(root.blocks()));
    // If not even the root's own block runs, the analysis has failed.
    if !waiting.first().is_some_and(|entry| analyses.is_reached(*entry)) {
        return found;
    }
    while let Some(block) = waiting.pop() {
        if analyses.is_reached(block) {
            waiting.extend(block.ops().flat_map(Op::blocks));
        } else {
            found.push(block);
        }
    }
    found
}

/// The branches to blocks that have several, and an argument that is not needed.
fn uneven_branches(root: Op<'_>) -> Vec<Op<'_>> {
    let analyses = Analyses::of(root);
    let is_uneven = |block: &Block<'_>| {
        let is_dead = |value| !analyses.is_needed(value);
        block.branches().len() > 1 && block.arguments().any(is_dead)
    };
    root.walk().filter(|op| op.successors().any(|block| is_uneven(&block))).collect()
}

pub(super) fn prepare<'a>(pass: &'a Action) -> Option<Box<dyn FnOnce() + 'a>> {
    let root = pass.op().filter(|_| pass.name() == b"remove-dead-values")?;
    unreached_blocks(root).into_iter().for_each(clear);
    for branch in uneven_branches(root) {
        for position in 0..branch.operands().len() {
            branch.set_operand(position, stand_in(branch.operand(position), branch)?.result());
        }
    }
    let entries = root
        .walk()
        .filter(|op| op.signature().is_some())
        .filter_map(|function| function.blocks().next());
    for entry in Vec::from_iter(entries) {
        let passes_on = |user: Op<'_>| {
            user.regions().len() > 0 || (user.is_terminator() && user.block() != Some(entry))
        };
        for argument in entry.arguments().filter(|argument| argument.users().any(passes_on)) {
            let cast = stand_in(argument, entry.ops().next()?)?;
            argument.replace_uses(cast.result());
            cast.set_operand(0, argument);
        }
    }
    Some(Box::new(move || {
        for cast in
            Vec::from_iter(root.walk().filter(|op| op.is(CAST) && op.attribute(STAND_IN).is_some()))
        {
            cast.result().replace_uses(cast.operand(0));
            cast.erase();
        }
    }))
}
