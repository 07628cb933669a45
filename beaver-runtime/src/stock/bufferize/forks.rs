//! Gives each side of a branch a tensor of its own, where only one side will use it.
//!
//! Bufferization does not see that two blocks exclude each other. Without this, a loop of branches
//! would copy its tensor on every trip, for the sake of the exit that reads it.

use super::sharing::{blocks_after, nesting, only_reads};
use super::types::is_dense_tensor;
use crate::ffi::{Block, Op, Value};
use crate::stock::emit::{CAST, Emitter};
use rustc_hash::FxHashMap;

/// A cast that takes a tensor before a branch, and the casts that give it out again on the edges.
pub(super) struct Fork<'c> {
    pub(super) take: Op<'c>,
    pub(super) sides: Vec<Value<'c>>,
}

/// Every edge must have a block of its own.
pub(super) fn fork_tensors(function: Op<'_>) -> Vec<Fork<'_>> {
    let mut predecessors = FxHashMap::<_, usize>::default();
    for block in function.walk().flat_map(Op::successors) {
        *predecessors.entry(block).or_default() += 1;
    }
    let values = function.walk().flat_map(Op::defined_values);
    let mut pending: Vec<_> =
        values.filter(|value| !predecessors.is_empty() && is_dense_tensor(value.ty())).collect();
    let mut forks = Vec::new();
    while let Some(tensor) = pending.pop() {
        if let Some(fork) = fork(tensor, &predecessors) {
            pending.extend(&fork.sides);
            forks.push(fork);
        }
    }
    forks
}

/// The first choice after `home`, if nothing else leads there.
fn next_branch<'c>(home: Block<'c>, predecessors: &FxHashMap<Block<'c>, usize>) -> Option<Op<'c>> {
    let mut end = home.terminator()?;
    while end.is("cf.br") {
        let next = end.successors().find(|next| predecessors[next] == 1 && *next != home)?;
        end = next.terminator()?;
    }
    (end.successors().len() > 1 && end.successors().all(|edge| predecessors[&edge] == 1))
        .then_some(end)
}

fn fork<'c>(tensor: Value<'c>, predecessors: &FxHashMap<Block<'c>, usize>) -> Option<Fork<'c>> {
    let home = tensor.block()?;
    let branch = if tensor.uses().len() > 1 { next_branch(home, predecessors) } else { None }?;
    let mut sides: Vec<_> =
        branch.successors().map(|edge| (edge, blocks_after(edge, home), Vec::new())).collect();
    for (user, operand) in tensor.uses() {
        let block = nesting(user, home).last()?.block()?;
        let mut reaching =
            sides.iter_mut().filter(|(edge, after, _)| *edge == block || after.contains(&block));
        match (reaching.next(), reaching.next()) {
            (Some((_, _, uses)), None) => uses.push((user, operand)),
            (None, _) => {}
            (Some(_), Some(_)) => return None,
        }
    }
    sides.retain(|(_, _, uses)| !uses.is_empty());
    let may_write = |&(user, operand): &(Op<'c>, usize)| {
        !only_reads((user, operand)) && user.dialect() != b"func"
    };
    if sides.len() < 2 || !sides.iter().flat_map(|(_, _, uses)| uses).any(may_write) {
        return None;
    }
    let take = Emitter::before(branch).op(CAST, &[tensor], &[tensor.ty()], &[]);
    let give = |(edge, _, uses): (Block<'c>, _, Vec<(Op<'c>, usize)>)| {
        let own = Emitter::at_start(edge).same(CAST, &[take.result()]);
        for (user, operand) in uses {
            user.set_operand(operand, own);
        }
        own
    };
    Some(Fork { take, sides: sides.into_iter().map(give).collect() })
}
