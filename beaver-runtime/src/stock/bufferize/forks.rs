//! Gives each side of a branch a tensor of its own, where only one side will use it.
//!
//! Bufferization does not see that two blocks exclude each other. Without this, a loop of branches
//! would copy its tensor on every trip, for the sake of the exit that reads it.

use super::sharing::{blocks_before, nesting, only_reads};
use crate::dialects::{builtin, cf, func};
use crate::ir::{Block, Builder, Op, Position, Value, View};
use crate::stock::channels::{Use, sent};
use crate::stock::inspect::{block_of, defined_values, predecessors};
use crate::stock::shorthand::{unrealized_cast, walk};
use crate::stock::types::is_dense_tensor;
use crate::support::Result;

/// A cast that takes a tensor before a branch, and the casts that give it out again on the edges.
pub(super) struct Fork<'a> {
    pub(super) take: Use<'a>,
    pub(super) sides: Vec<Value<'a>>,
}

impl<'a> Fork<'a> {
    /// Removes the casts, once they take and give a memref.
    pub(super) fn remove(self, b: &Builder<'a>) -> Result<()> {
        for cast in self.sides.iter().filter_map(|side| side.defining_op()) {
            b.replace(cast, &[sent(self.take)])?;
        }
        b.erase(self.take.0)
    }
}

/// Every edge must have a block of its own.
pub(super) fn fork_tensors<'a>(b: &Builder<'a>, function: Op<'a>) -> Result<Vec<Fork<'a>>> {
    let mut forks = Vec::new();
    if walk(function).all(|op| op.successors().is_empty()) {
        return Ok(forks);
    }
    let values = walk(function).flat_map(defined_values);
    let mut pending = Vec::from_iter(values.filter(|value| is_dense_tensor(value.ty())));
    while let Some(tensor) = pending.pop() {
        if let Some((branch, sides)) = divide_uses(tensor) {
            let fork = fork(b, tensor, branch, sides)?;
            pending.extend(&fork.sides);
            forks.push(fork);
        }
    }
    Ok(forks)
}

/// The first choice after `home`, if nothing else leads there.
fn next_branch<'a>(home: Block<'a>) -> Option<Op<'a>> {
    let mut end = home.terminator()?;
    while let Some(jump) = cf::BrOp::of(end) {
        if predecessors(jump.dest()).count() != 1 || jump.dest() == home {
            return None;
        }
        end = jump.dest().terminator()?;
    }
    let edges = end.successors();
    if edges.len() > 1 && edges.iter().all(|edge| predecessors(*edge).count() == 1) {
        Some(end)
    } else {
        None
    }
}

/// An edge of a branch, and the uses that only it leads to.
type Side<'a> = (Block<'a>, Vec<Use<'a>>);

/// The branch at which `tensor` is worth forking, and each of its sides that uses it.
fn divide_uses<'a>(tensor: Value<'a>) -> Option<(Op<'a>, Vec<Side<'a>>)> {
    let home = block_of(tensor)?;
    let uses = tensor.uses();
    if uses.len() < 2 {
        return None;
    }
    let branch = next_branch(home)?;
    let mut sides = Vec::from_iter(branch.successors().into_iter().map(|edge| (edge, Vec::new())));

    for (user, operand) in uses {
        let block = nesting(user, home).last()?.block()?;
        let before = blocks_before(block, home);
        let mut reaching =
            sides.iter_mut().filter(|(edge, _)| *edge == block || before.contains(edge));
        match (reaching.next(), reaching.next()) {
            (Some((_, uses)), None) => uses.push((user, operand)),
            (None, _) => {}
            (Some(_), Some(_)) => return None,
        }
    }
    sides.retain(|(_, uses)| !uses.is_empty());
    let may_write =
        |used: &Use<'a>| !only_reads(*used) && used.0.dialect() != func::CallOp::DIALECT;
    let is_written = sides.iter().flat_map(|(_, uses)| uses).any(may_write);
    if sides.len() > 1 && is_written { Some((branch, sides)) } else { None }
}

fn fork<'a>(
    b: &Builder<'a>,
    tensor: Value<'a>,
    branch: Op<'a>,
    sides: Vec<Side<'a>>,
) -> Result<Fork<'a>> {
    b.start_at(branch)?;
    let take = builtin::unrealized_conversion_cast(b, &[tensor], &[tensor.ty()])?;
    b.locate_like(branch.parent().unwrap_or(branch))?;
    let mut fork = Fork { take: (*take, 0), sides: Vec::new() };
    for (edge, uses) in sides {
        b.move_to(Position::Entry(edge))?;
        let own = unrealized_cast(b, take.result(0)?, tensor.ty())?;
        for (user, operand) in uses {
            b.set_operand(user, operand, own)?;
        }
        fork.sides.push(own);
    }
    Ok(fork)
}
