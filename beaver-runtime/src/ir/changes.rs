//! What a session has changed, from which it later works out what to verify.

use crate::ffi::{Block, Op};
use rustc_hash::FxHashSet;

#[derive(Default)]
pub(super) struct Changes {
    /// The ops that an edit may have left invalid, in order and with repeats.
    pub(super) ops: Vec<Op<'static>>,
    /// How many of those have been added to `suspects`.
    pub(super) suspected: usize,
    /// The ops that may be invalid, and that a folder could reach through their results.
    pub(super) suspects: Vec<Op<'static>>,
    /// The rest is kept only under a driver. These are new or moved, with all that is inside them.
    pub(super) placed: Vec<Op<'static>>,
    /// The blocks that are new, or whose end has changed.
    pub(super) blocks: Vec<Block<'static>>,
    pub(super) new_branches: FxHashSet<Op<'static>>,
    /// The edges of the branches that were there at the start, and have been erased.
    pub(super) old_edges: FxHashSet<(Block<'static>, Block<'static>)>,
    /// The ops that have lost the entry of a region.
    pub(super) beheaded: Vec<Op<'static>>,
}

impl Changes {
    pub(super) fn note_placed(&mut self, op: Op<'static>) {
        if op.regions().len() > 0 {
            self.placed.push(op);
        }
        if op.successors().len() > 0 {
            self.new_branches.insert(op);
        }
    }

    pub(super) fn note_erased(&mut self, op: Op<'static>) {
        let Some(block) = op.block() else { return };
        if op.is_terminator() {
            self.blocks.push(block);
        }
        if op.successors().len() > 0 && !self.new_branches.remove(&op) {
            self.old_edges.extend(op.successors().map(|successor| (block, successor)));
        }
    }

    /// Whether there may be a new way through a region of `op`, which could bypass the definition of any value in it.
    pub(super) fn has_new_paths(&self, op: Op<'static>) -> bool {
        let is_new = |branch: &Op<'static>| {
            let Some(block) = branch.block().filter(|block| block.parent() == Some(op)) else {
                return false;
            };
            branch.successors().any(|successor| !self.old_edges.contains(&(block, successor)))
        };
        self.beheaded.contains(&op) || self.new_branches.iter().any(is_new)
    }
}
