//! Moves ops and blocks, and answers what comes before what and who uses a symbol.

use super::boundary::{PointerCallback, collect_pointers};
use super::handles::{Block, Loc, Op, Region, Rewriter, Type, Value, methods};
use super::rewrite::or_null;
use mlir_sys::*;
use std::ffi::c_void;

unsafe extern "C" {
    fn beaverRewriterMoveOp(
        rewriter: MlirRewriterBase,
        op: MlirOperation,
        block: MlirBlock,
        before: MlirOperation,
    );
    fn beaverRewriterAddBlock(
        rewriter: MlirRewriterBase,
        region: MlirRegion,
        count: usize,
        types: *const MlirType,
        at: MlirLocation,
    ) -> MlirBlock;
    fn beaverRewriterSplitBlock(rewriter: MlirRewriterBase, op: MlirOperation) -> MlirBlock;
    fn beaverRewriterMoveBlock(rewriter: MlirRewriterBase, block: MlirBlock, region: MlirRegion);
    fn beaverMoveArgument(argument: MlirValue, block: MlirBlock);
    fn beaverBlockBranches(block: MlirBlock, report: PointerCallback, data: *mut c_void);
    fn beaverDominates(home: MlirBlock, after: MlirOperation, op: MlirOperation) -> bool;
    fn beaverOperationPrevious(op: MlirOperation) -> MlirOperation;
    fn beaverRegionIsGraph(region: MlirRegion) -> bool;
    fn beaverOperationIsSymbolTable(op: MlirOperation) -> bool;
    fn beaverSymbolUsers(
        symbol: MlirOperation,
        root: MlirOperation,
        report: PointerCallback,
        data: *mut c_void,
    ) -> bool;
    fn beaverSymbolRename(symbol: MlirOperation, name: MlirAttribute, root: MlirOperation);
}

fn ops<'c>(pointers: Vec<*const c_void>) -> Vec<Op<'c>> {
    pointers.into_iter().map(|pointer| Op::new(MlirOperation { ptr: pointer.cast_mut() })).collect()
}

/// Makes edits, and tells the driver of them if there is one.
#[derive(Clone, Copy)]
pub(crate) struct Editor<'c>(pub(crate) Option<Rewriter<'c>>);

impl<'c> Editor<'c> {
    fn raw(self) -> MlirRewriterBase {
        self.0.map_or(MlirRewriterBase { ptr: std::ptr::null_mut() }, |rewriter| rewriter.0)
    }

    methods! {
        /// `op` must be in a block, and `block` not inside it. `before` must be another op of `block`.
        fn move_op(self, op: Op<'c>, block: Block<'c>, before: Option<Op<'c>>) { beaverRewriterMoveOp(self.raw(), op.0, block.0, or_null(before)) }
        fn add_block(self, region: Region<'c>, arguments: &[Type<'c>], at: Loc<'c>) -> Block<'c> {
            Block::new(beaverRewriterAddBlock(self.raw(), region.0, arguments.len(), arguments.as_ptr().cast(), at.0))
        }
        /// Moves `op`, which must be in a block, and all after it to a new block.
        fn split_block(self, op: Op<'c>) -> Block<'c> { Block::new(beaverRewriterSplitBlock(self.raw(), op.0)) }
        /// Appends `block` to `region`, which must not be inside it.
        fn move_block(self, block: Block<'c>, region: Region<'c>) { beaverRewriterMoveBlock(self.raw(), block.0, region.0) }
    }
}

impl<'c> Block<'c> {
    methods! {
        /// The ops that have it as a successor.
        fn branches(self) -> Vec<Op<'c>> { ops(collect_pointers(|report, data| beaverBlockBranches(self.0, report, data))) }
        /// Whether every way to `op` passes `after` in this block, or else its start.
        fn dominates(self, after: Option<Op<'c>>, op: Op<'c>) -> bool { beaverDominates(self.0, or_null(after), op.0) }
        /// Whether its ops may use values in any order.
        fn is_graph(self) -> bool { self.region().is_some_and(|region| beaverRegionIsGraph(region.0)) }
        /// Takes `argument` from its own block.
        fn adopt(self, argument: Value<'c>) {
            if argument.owner_block().is_some_and(|owner| owner != self) { beaverMoveArgument(argument.0, self.0) }
        }
    }
}

impl<'c> Value<'c> {
    methods! {
        /// Its number among its op's results, or its block's arguments.
        fn position(self) -> usize {
            (if mlirValueIsAOpResult(self.0) { mlirOpResultGetResultNumber(self.0) } else { mlirBlockArgumentGetArgNumber(self.0) }) as usize
        }
    }

    pub(crate) fn dominates(self, op: Op<'c>) -> bool {
        self.block().is_some_and(|home| home.dominates(self.defining_op(), op))
    }
}

impl<'c> Op<'c> {
    methods! {
        fn previous(self) -> Option<Op<'c>> { self.block().and_then(|_| Op::optional(beaverOperationPrevious(self.0))) }
        fn is_symbol_table(self) -> bool { beaverOperationIsSymbolTable(self.0) }
        /// The ops in `root` that name this symbol, once for each time. An unknown op with a region may hide some.
        fn symbol_users(self, root: Op<'c>) -> Option<Vec<Op<'c>>> {
            let mut is_known = self.symbol_name_bytes().is_some() && self.parent().is_some();
            let users = collect_pointers(|report, data| is_known = is_known && beaverSymbolUsers(self.0, root.0, report, data));
            is_known.then(|| ops(users))
        }
        /// Renames a symbol whose users in `root` are known, and each use.
        fn rename_within(self, name: &str, root: Op<'c>) { beaverSymbolRename(self.0, self.context().string(name).0, root.0) }
    }
}
