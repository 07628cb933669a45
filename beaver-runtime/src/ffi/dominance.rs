//! What comes before what, in a block and among the blocks of a region.

use super::handles::{Block, Op, Region, Value, methods};
use mlir_sys::*;
use std::ffi::c_void;

#[repr(C)]
#[allow(dead_code, reason = "only the shim makes these")]
enum Answer {
    No,
    Yes,
    TooFar,
}

unsafe extern "C" {
    fn beaverOperationPrecedes(first: MlirOperation, second: MlirOperation) -> bool;
    fn beaverBlockDominatesNearby(home: MlirBlock, block: MlirBlock) -> Answer;
    fn beaverDominatorTreeCreate(region: MlirRegion) -> *mut c_void;
    fn beaverDominatorTreeDominates(tree: *mut c_void, home: MlirBlock, block: MlirBlock) -> bool;
    fn beaverDominatorTreeDestroy(tree: *mut c_void);
}

/// Dominance among the blocks of one region, as they were when this was made.
pub(crate) struct DominatorTree(*mut c_void);

impl DominatorTree {
    methods! {
        /// The region must have several blocks.
        fn new(region: Region<'_>) -> Self { Self(beaverDominatorTreeCreate(region.0)) }
        /// For two different blocks of its region.
        fn dominates(&self, home: Block<'_>, block: Block<'_>) -> bool { beaverDominatorTreeDominates(self.0, home.0, block.0) }
    }
}

impl Drop for DominatorTree {
    fn drop(&mut self) {
        // SAFETY: the tree is ours, and destroying it reads none of its blocks.
        unsafe { beaverDominatorTreeDestroy(self.0) }
    }
}

impl<'c> Op<'c> {
    methods! {
        /// Whether both are in one block, and this comes first.
        fn precedes(self, other: Op<'c>) -> bool {
            self.block().is_some() && self.block() == other.block() && beaverOperationPrecedes(self.0, other.0)
        }
    }
}

impl<'c> Block<'c> {
    /// Whether every way to `op` passes `after` in this block, or else its start. If `op` is in another block of the
    /// region, and too far away for a short search, `distant` is asked whether this block dominates that one.
    pub(crate) fn dominates(
        self,
        after: Option<Op<'c>>,
        op: Op<'c>,
        distant: impl FnOnce(Region<'c>, Block<'c>) -> bool,
    ) -> bool {
        let Some(region) = self.region() else { return false };
        let mut places = op.ancestors().filter_map(|around| Some((around, around.block()?)));
        let Some((user, block)) = places.find(|(_, block)| block.region() == Some(region)) else {
            return false;
        };
        if block == self {
            return after.is_none_or(|after| after.precedes(user));
        }
        // SAFETY: both blocks are live, and in one region.
        match unsafe { beaverBlockDominatesNearby(self.0, block.0) } {
            Answer::No => false,
            Answer::Yes => true,
            Answer::TooFar => distant(region, block),
        }
    }
}

impl<'c> Value<'c> {
    /// It may build a dominator tree for this one answer.
    pub(crate) fn dominates(self, op: Op<'c>) -> bool {
        let Some(home) = self.block() else { return false };
        home.dominates(self.defining_op(), op, |region, block| {
            DominatorTree::new(region).dominates(home, block)
        })
    }
}
