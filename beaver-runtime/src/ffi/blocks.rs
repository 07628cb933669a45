//! Moves ops and blocks, and reads and changes the uses of values and symbols.

use super::boundary::{PointerCallback, collect_pointers};
use super::handles::{Attr, Block, Loc, Op, Region, Rewriter, Type, Value, methods};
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
    fn beaverOperationPrevious(op: MlirOperation) -> MlirOperation;
    fn beaverRegionIsGraph(region: MlirRegion) -> bool;
    fn beaverOperationIsSymbolTable(op: MlirOperation) -> bool;
    fn beaverOperationMayHideSymbols(op: MlirOperation) -> bool;
    fn beaverOperationReferences(op: MlirOperation, report: PointerCallback, data: *mut c_void);
    fn beaverOperationRenameReferences(
        op: MlirOperation,
        length: usize,
        path: *const MlirAttribute,
        name: MlirAttribute,
    );
    fn beaverOperationUnlistOperand(op: MlirOperation, index: usize);
    fn beaverOperationUnlistSuccessor(op: MlirOperation, index: usize);
    fn beaverBlockLastOperation(block: MlirBlock) -> MlirOperation;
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
            if self.0.is_none() { return region.add_block(arguments, at) }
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
        fn last_op(self) -> Option<Op<'c>> { Op::optional(beaverBlockLastOperation(self.0)) }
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
        /// The op of each use, found one at a time. No use may change meanwhile.
        fn users(self) -> impl Iterator<Item = Op<'c>> + use<'c> {
            let present = |operand: MlirOpOperand| (!mlirOpOperandIsNull(operand)).then_some(operand);
            std::iter::successors(present(mlirValueGetFirstUse(self.0)), move |operand| present(mlirOpOperandGetNextUse(*operand)))
                .map(|operand| Op::new(mlirOpOperandGetOwner(operand)))
        }
        /// Its number among its op's results, or its block's arguments.
        fn position(self) -> usize {
            (if mlirValueIsAOpResult(self.0) { mlirOpResultGetResultNumber(self.0) } else { mlirBlockArgumentGetArgNumber(self.0) }) as usize
        }
    }
}

impl<'c> Op<'c> {
    methods! {
        fn previous(self) -> Option<Op<'c>> { self.block().and_then(|_| Op::optional(beaverOperationPrevious(self.0))) }
        fn is_symbol_table(self) -> bool { beaverOperationIsSymbolTable(self.0) }
        /// Whether it is of an unknown dialect, and might be a symbol table.
        fn may_hide_symbols(self) -> bool { beaverOperationMayHideSymbols(self.0) }
        /// The names in each distinct symbol reference among its attributes.
        fn references(self) -> Vec<Vec<Attr<'c>>> {
            let names = collect_pointers(|report, data| beaverOperationReferences(self.0, report, data));
            let path = |names: &[*const c_void]| Vec::from_iter(names.iter().filter_map(|name| Attr::optional(MlirAttribute { ptr: *name })));
            names.split_inclusive(|name| name.is_null()).map(path).collect()
        }
        /// In each of its references that starts with `path`, replaces the last name of that path.
        fn rename_references(self, path: &[Attr<'c>], name: &str) {
            if !path.is_empty() {
                beaverOperationRenameReferences(self.0, path.len(), path.as_ptr().cast(), self.context().string(name).0);
            }
        }
        /// Stops counting as a use of each operand and successor that belongs to an op which `is_live`. The op can still
        /// be read, and must be destroyed before those are.
        fn unlist_uses(self, is_live: impl Fn(Op<'c>) -> bool) {
            for (index, operand) in self.operands().enumerate() {
                if operand.owner().is_some_and(&is_live) { beaverOperationUnlistOperand(self.0, index) }
            }
            for (index, successor) in self.successors().enumerate() {
                if successor.parent().is_some_and(&is_live) { beaverOperationUnlistSuccessor(self.0, index) }
            }
        }
    }
}
