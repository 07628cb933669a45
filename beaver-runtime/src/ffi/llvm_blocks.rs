//! The blocks of LLVM's functions, as far as dividing a function needs them.

use super::llvm::Module;
use super::llvm_abi::list;
use llvm_sys::LLVMLinkage::LLVMAvailableExternallyLinkage;
use llvm_sys::LLVMOpcode::{LLVMAdd, LLVMGetElementPtr, LLVMLoad, LLVMMul, LLVMStore};
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMBasicBlockRef, LLVMValueRef};
use rustc_hash::{FxHashMap, FxHashSet};
use std::marker::PhantomData;

unsafe extern "C" {
    fn beaverInstructionNeedsFrame(instruction: LLVMValueRef) -> bool;
    fn beaverFunctionIsIndivisible(function: LLVMValueRef) -> bool;
    fn beaverFunctionGatherAllocas(function: LLVMValueRef);
    fn beaverSplitBlockBefore(instruction: LLVMValueRef);
    fn beaverFunctionExtract(
        function: LLVMValueRef,
        blocks: *const LLVMBasicBlockRef,
        counts: *const usize,
        parts: usize,
    ) -> usize;
}

/// A function with a body. It must not be kept across linking or optimising, which may replace it.
#[derive(Clone, Copy)]
pub(crate) struct Definition<'m>(LLVMValueRef, PhantomData<&'m Module>);

/// A block, among those of its function by their positions.
pub(crate) struct BlockSummary {
    /// About how many instructions it has, once its calls are expanded.
    pub(crate) size: usize,
    pub(crate) successors: Vec<usize>,
    /// Whether it cannot move to another function.
    pub(crate) needs_frame: bool,
}

/// A call may be inlined, and one that copies memory may become many loads and stores.
///
/// # Safety
///
/// `instruction` must be live.
unsafe fn weight(instruction: LLVMValueRef) -> usize {
    // SAFETY: the caller vouches for it.
    unsafe {
        let is_plain = LLVMIsACallInst(instruction).is_null()
            || (!LLVMIsAIntrinsicInst(instruction).is_null()
                && LLVMIsAMemIntrinsic(instruction).is_null());
        if is_plain { 1 } else { 10 }
    }
}

/// How many steps of an address are computed again.
const DEEPEST_ADDRESS: usize = 4;

/// Puts before `user` a copy of each operand that is a step of an address, and is not in `blocks`.
///
/// # Safety
///
/// `user` must be a live instruction that is no phi.
unsafe fn repeat_operands(user: LLVMValueRef, blocks: &FxHashSet<LLVMBasicBlockRef>, depth: usize) {
    // SAFETY: the operands of a live instruction are live, and dominate it, as theirs then do too.
    unsafe {
        for at in 0..LLVMGetNumOperands(user).cast_unsigned() {
            let operand = LLVMGetOperand(user, at);
            if depth == 0
                || LLVMIsAInstruction(operand).is_null()
                || blocks.contains(&LLVMGetInstructionParent(operand))
            {
                continue;
            }
            let is_step = match LLVMGetInstructionOpcode(operand) {
                LLVMGetElementPtr => true,
                LLVMAdd | LLVMMul => {
                    (0..2).any(|side| LLVMIsConstant(LLVMGetOperand(operand, side)) != 0)
                }
                _ => false,
            };
            if is_step {
                let copy = LLVMInstructionClone(operand);
                let builder = LLVMCreateBuilderInContext(LLVMGetTypeContext(LLVMTypeOf(operand)));
                LLVMPositionBuilderBefore(builder, user);
                LLVMInsertIntoBuilder(builder, copy);
                LLVMDisposeBuilder(builder);
                LLVMSetOperand(user, at, copy);
                repeat_operands(copy, blocks, depth - 1);
            }
        }
    }
}

impl Module {
    /// The functions whose code it will emit, and that could have parts moved out of them.
    pub(crate) fn divisible_functions(&self) -> Vec<Definition<'_>> {
        // SAFETY: the module keeps its functions alive, and only those with a body are asked about it.
        unsafe {
            let all =
                list(LLVMGetFirstFunction(self.raw), LLVMGetNextFunction).filter(|function| {
                    LLVMIsDeclaration(*function) == 0
                        && LLVMGetLinkage(*function) != LLVMAvailableExternallyLinkage
                        && !beaverFunctionIsIndivisible(*function)
                });
            all.map(|function| Definition(function, PhantomData)).collect()
        }
    }
}

impl Definition<'_> {
    fn raw_blocks(self) -> Vec<LLVMBasicBlockRef> {
        // SAFETY: the function is live, and keeps its blocks alive.
        unsafe { list(LLVMGetFirstBasicBlock(self.0), LLVMGetNextBasicBlock).collect() }
    }

    pub(crate) fn blocks(self) -> Vec<BlockSummary> {
        let blocks = self.raw_blocks();
        let positions: FxHashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        // SAFETY: each block is live, and has a terminator because the module is verified.
        let summarise = |(position, block): (usize, &LLVMBasicBlockRef)| unsafe {
            let instructions = || list(LLVMGetFirstInstruction(*block), LLVMGetNextInstruction);
            let end = LLVMGetBasicBlockTerminator(*block);
            let successors = (0..LLVMGetNumSuccessors(end)).map(|edge| LLVMGetSuccessor(end, edge));
            BlockSummary {
                size: instructions().map(|each| weight(each)).sum(),
                successors: successors.map(|successor| positions[&successor]).collect(),
                needs_frame: position == 0
                    || instructions().any(|each| beaverInstructionNeedsFrame(each)),
            }
        };
        blocks.iter().enumerate().map(summarise).collect()
    }

    /// Splits each block into some of about `most` instructions, and gives those that need the frame blocks of their own.
    pub(crate) fn split_blocks(self, most: usize) {
        // SAFETY: the function is live, and no instruction is erased. The shim splits only where that is valid.
        unsafe {
            beaverFunctionGatherAllocas(self.0);
            for (position, block) in self.raw_blocks().into_iter().enumerate() {
                let all =
                    Vec::from_iter(list(LLVMGetFirstInstruction(block), LLVMGetNextInstruction));
                let stays =
                    Vec::from_iter(all.iter().map(|each| beaverInstructionNeedsFrame(*each)));
                // A split moves all that follows it, so the last is made first.
                let mut size = 0;
                for at in (1..all.len()).rev() {
                    size += weight(all[at]);
                    if size >= most || stays[at] != stays[at - 1] {
                        size = 0;
                        beaverSplitBlockBefore(all[at]);
                    }
                }
                if position == 0 && !stays[0] {
                    beaverSplitBlockBefore(all[0]);
                }
            }
        }
    }

    /// Moves each list of blocks to a function that is not to be inlined. No block may be in two of them.
    /// Returns how many LLVM could move.
    pub(crate) fn extract(self, parts: &[Vec<usize>]) -> usize {
        let all = self.raw_blocks();
        let blocks = Vec::from_iter(parts.iter().flatten().map(|position| all[*position]));
        let counts = Vec::from_iter(parts.iter().map(Vec::len));
        // SAFETY: the blocks are the function's, and the counts add up to their number.
        unsafe { beaverFunctionExtract(self.0, blocks.as_ptr(), counts.as_ptr(), counts.len()) }
    }

    /// Has each part compute again the addresses that it takes from outside. As arguments, they would all seem to overlap.
    pub(crate) fn repeat_addresses(self, parts: &[Vec<usize>]) {
        let all = self.raw_blocks();
        for part in parts {
            let blocks = FxHashSet::from_iter(part.iter().map(|position| all[*position]));
            for block in part.iter().map(|position| all[*position]) {
                // SAFETY: the block is live. No instruction is erased, and a copy is put before one that is no phi.
                unsafe {
                    for user in
                        Vec::from_iter(list(LLVMGetFirstInstruction(block), LLVMGetNextInstruction))
                    {
                        if matches!(LLVMGetInstructionOpcode(user), LLVMLoad | LLVMStore) {
                            repeat_operands(user, &blocks, DEEPEST_ADDRESS);
                        }
                    }
                }
            }
        }
    }
}
