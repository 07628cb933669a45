//! Numbers the ops so that each comes after those that dominate it, and finds the times at which a value is live.

use crate::dialects::scf;
use crate::ir::{Block, Op, Region, Value};
use crate::stock::channels::is_sequential;
use crate::stock::inspect::{block_of, is_any, predecessors};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::RangeInclusive;

pub(super) type Time = u32;
pub(super) type Span = RangeInclusive<Time>;

/// Each of their regions runs at most once, and excludes the others.
const ONCE: [&str; 4] = [
    scf::IfOp::NAME,
    scf::IndexSwitchOp::NAME,
    scf::ExecuteRegionOp::NAME,
    scf::ForallInParallelOp::NAME,
];

/// An op takes its operands at `start`, writes at `start + 1`, then runs its regions, and has its results at `end`.
#[derive(Clone, Copy)]
pub(super) struct Period {
    pub(super) start: Time,
    pub(super) end: Time,
}

#[derive(Default)]
pub(super) struct Timeline<'a> {
    /// In the order in which they start.
    pub(super) ops: Vec<Op<'a>>,
    periods: FxHashMap<Op<'a>, Period>,
    blocks: FxHashMap<Block<'a>, Period>,

    now: Time,
}

impl<'a> Timeline<'a> {
    pub(super) fn of(root: Op<'a>) -> Self {
        let mut timeline = Self::default();
        timeline.add(root);
        timeline
    }

    fn add(&mut self, op: Op<'a>) {
        let start = self.now;
        self.now += 2;
        self.ops.push(op);
        for block in op.regions().into_iter().flat_map(reverse_postorder) {
            let start = self.now;
            for inner in block.ops() {
                self.add(inner);
            }
            self.blocks.insert(block, Period { start, end: self.now });
            self.now += 1;
        }
        self.periods.insert(op, Period { start, end: self.now });
        self.now += 1;
    }

    pub(super) fn period(&self, op: Op<'a>) -> Period {
        self.periods[&op]
    }

    /// The time from which `value` can be used.
    pub(super) fn definition(&self, value: Value<'a>) -> Time {
        match value.owner_block() {
            Some(block) => self.blocks[&block].start,
            None => value.defining_op().map_or(0, |op| self.period(op).end),
        }
    }

    /// Whether several threads may run `user` for one definition of `value`.
    pub(super) fn is_shared(value: Value<'a>, user: Op<'a>) -> bool {
        let home = block_of(value).and_then(Block::region);
        let inner = std::iter::successors(Some(user), |op| op.parent());
        let inner = inner.take_while(|op| op.block().and_then(Block::region) != home);
        inner.filter_map(Op::parent).any(|around| !is_sequential(around) && !is_any(around, &ONCE))
    }

    /// The times at which `value` must be intact, for `user` to read it `until` then. `known` has the blocks at whose end
    /// an earlier call found it live, and their times are left out.
    pub(super) fn spans(
        &self,
        value: Value<'a>,
        mut user: Op<'a>,
        mut until: Time,
        known: &mut FxHashSet<Block<'a>>,
    ) -> Vec<Span> {
        let mut spans = Vec::new();
        let Some(home) = block_of(value) else { return spans };
        while let Some(block) = user.block().filter(|block| block.region() != home.region())
            && let Some(around) = block.parent()
        {
            let Period { start, end } = self.period(around);
            let runs_once = is_any(around, &ONCE) && block.region().is_some_and(has_one_block);
            spans.push(if runs_once { self.blocks[&block].start..=until } else { start..=end });
            (user, until) = (around, start);
        }
        let mut pending = Vec::from_iter(user.block().map(|block| (block, until)));
        while let Some((block, until)) = pending.pop() {
            if block == home {
                spans.push(self.definition(value).min(until)..=until);
                continue;
            }
            spans.push(self.blocks[&block].start..=until);
            let earlier = predecessors(block).filter(|block| known.insert(*block));
            pending.extend(earlier.map(|block| (block, self.blocks[&block].end)));
        }
        spans
    }
}

fn has_one_block(region: Region<'_>) -> bool {
    region.raw.blocks().nth(1).is_none()
}

fn successors(block: Block<'_>) -> Vec<Block<'_>> {
    block.terminator().map(Op::successors).unwrap_or_default()
}

/// The blocks that cannot be reached come first.
fn reverse_postorder(region: Region<'_>) -> Vec<Block<'_>> {
    let mut order = Vec::new();
    let mut seen = FxHashSet::default();
    for first in region.blocks() {
        let mut path = Vec::from_iter(seen.insert(first).then(|| (first, successors(first))));
        while let Some((block, rest)) = path.last_mut() {
            match rest.pop() {
                Some(next) if seen.insert(next) => path.push((next, successors(next))),
                Some(_) => {}
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
    }
    order.reverse();
    order
}
