//! Keeps each region's dominator tree for as long as its control flow stays the same, and the order of its blocks.
//!
//! A tree remembers the edges that it was built from. Before it answers, it compares them with those of the blocks that
//! have been edited. So a tree survives any edit that leaves the edges alone, even the replacing of a branch.

use crate::ffi::{Block, DominatorTree, Op, Region};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

type Successors = SmallVec<[Block<'static>; 2]>;

fn successors_of(block: Block<'static>) -> Successors {
    block.last_op().into_iter().flat_map(Op::successors).collect()
}

struct Tree {
    tree: DominatorTree,
    entry: Option<Block<'static>>,
    edges: FxHashMap<Block<'static>, Successors>,
    edited: FxHashSet<Block<'static>>,
    /// With fewer edges, a block still dominates all that it did. So the tree's yes holds, and its no may not.
    has_lost_edges: bool,
}

impl Tree {
    fn new(region: Region<'static>) -> Self {
        Self {
            tree: DominatorTree::new(region),
            entry: region.blocks().next(),
            edges: region.blocks().map(|block| (block, successors_of(block))).collect(),
            edited: FxHashSet::default(),
            has_lost_edges: false,
        }
    }

    /// Gives nothing if the tree no longer knows.
    fn dominates(
        &mut self,
        region: Region<'static>,
        home: Block<'static>,
        block: Block<'static>,
    ) -> Option<bool> {
        if self.entry != region.blocks().next()
            || !self.edges.contains_key(&home)
            || !self.edges.contains_key(&block)
        {
            return None;
        }
        for edited in std::mem::take(&mut self.edited) {
            let before = self.edges.get(&edited)?;
            let now = successors_of(edited);
            if now != *before {
                let before = FxHashSet::from_iter(before);
                if !now.iter().all(|successor| before.contains(successor)) {
                    return None;
                }
                self.has_lost_edges = true;
            }
        }
        let answer = self.tree.dominates(home, block);
        (answer || !self.has_lost_edges).then_some(answer)
    }
}

#[derive(Default)]
pub(in crate::ir) struct Dominators {
    trees: FxHashMap<Region<'static>, Tree>,
    /// How many trees each region has had.
    builds: FxHashMap<Region<'static>, usize>,
    positions: FxHashMap<Region<'static>, FxHashMap<Block<'static>, usize>>,
}

impl Dominators {
    pub(super) fn note_edit_in(&mut self, block: Option<Block<'static>>) {
        if let Some(block) = block
            && let Some(tree) = block.region().and_then(|region| self.trees.get_mut(&region))
        {
            tree.edited.insert(block);
        }
    }

    pub(super) fn forget(&mut self, region: Region<'static>) {
        self.trees.remove(&region);
        self.positions.remove(&region);
    }

    /// For two different blocks of `region`. It gives nothing if that would take more than `most_builds` trees for the
    /// region in all.
    pub(in crate::ir) fn dominates(
        &mut self,
        region: Region<'static>,
        (home, block): (Block<'static>, Block<'static>),
        most_builds: usize,
    ) -> Option<bool> {
        if let Some(known) =
            self.trees.get_mut(&region).and_then(|tree| tree.dominates(region, home, block))
        {
            return Some(known);
        }
        self.trees.remove(&region);
        let builds = self.builds.entry(region).or_default();
        if *builds >= most_builds {
            return None;
        }
        *builds += 1;
        self.trees.entry(region).or_insert_with(|| Tree::new(region)).dominates(region, home, block)
    }

    /// Sorts ops that have a common ancestor as they are printed.
    pub(in crate::ir) fn sort_in_source_order(&mut self, ops: &mut [Op<'static>]) {
        use std::cmp::Ordering::{Greater, Less};
        let outermost_first =
            |op: Op<'static>| SmallVec::<[_; 8]>::from_iter(op.ancestors()).into_iter().rev();
        ops.sort_by(|first, second| {
            let fork = outermost_first(*first)
                .zip(outermost_first(*second))
                .find(|(left, right)| left != right);
            match fork {
                None => first.ancestors().count().cmp(&second.ancestors().count()),
                Some((left, right)) if left.block() != right.block() => {
                    self.place_of(left).cmp(&self.place_of(right))
                }
                Some((left, right)) if left.precedes(right) => Less,
                Some(_) => Greater,
            }
        });
    }

    /// The numbers of the region and the block that hold `op`.
    fn place_of(&mut self, op: Op<'static>) -> Option<(usize, usize)> {
        let block = op.block()?;
        let region = block.region()?;
        let positions = self.positions.entry(region).or_default();
        if !positions.contains_key(&block) {
            *positions = region.blocks().zip(0..).collect();
        }
        Some((op.parent()?.regions().position(|other| other == region)?, *positions.get(&block)?))
    }
}
