// Moves parts of a function of LLVM's into functions of their own.
#include "llvm-c/Core.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"

using namespace llvm;

namespace {

bool holdsMask(Type *type) {
  return (type->isVectorTy() && type->isIntOrIntVectorTy(1)) || any_of(type->subtypes(), holdsMask);
}

bool usesMask(BasicBlock *block) {
  auto isMask = [](Value *operand) { return holdsMask(operand->getType()); };
  return any_of(*block, [&](Instruction &instruction) { return any_of(instruction.operand_values(), isMask); });
}

} // namespace

extern "C" {

// Whether it means something else in another function, as what refers to the stack frame does.
bool beaverInstructionNeedsFrame(Instruction *instruction) {
  auto *call = dyn_cast<CallBase>(instruction);
  if (!call)
    return isa<AllocaInst, ReturnInst, ResumeInst, LandingPadInst, IndirectBrInst>(instruction);
  switch (call->getIntrinsicID()) {
  case Intrinsic::stacksave:
  case Intrinsic::stackrestore:
  case Intrinsic::vastart:
  case Intrinsic::frameaddress:
  case Intrinsic::returnaddress:
  case Intrinsic::addressofreturnaddress:
    return true;
  default:
    return !isa<CallInst>(call) || call->isInlineAsm();
  }
}

// Whether control can come back into its middle, or it must end in a call that takes over its frame.
bool beaverFunctionIsIndivisible(Function *function) {
  return function->isPresplitCoroutine() || function->callsFunctionThatReturnsTwice() || function->hasOptNone() ||
         any_of(*function, [](BasicBlock &block) { return block.getTerminatingMustTailCall(); });
}

// Only in the entry block does an `alloca` get a fixed place in the frame.
void beaverFunctionGatherAllocas(Function *function) {
  for (Instruction &instruction : make_early_inc_range(function->getEntryBlock()))
    if (auto *alloca = dyn_cast<AllocaInst>(&instruction); alloca && alloca->isStaticAlloca())
      alloca->moveBefore(function->getEntryBlock().begin());
}

void beaverSplitBlockBefore(Instruction *instruction) {
  if (!isa<PHINode>(instruction) && !instruction->isEHPad())
    instruction->getParent()->splitBasicBlock(instruction);
}

// Each part is the next so many of `blocks`. One that LLVM cannot move stays.
size_t beaverFunctionExtract(Function *function, BasicBlock *const *blocks, const size_t *counts, size_t parts) {
  CodeExtractorAnalysisCache cache(*function);
  size_t moved = 0;
  for (size_t count : ArrayRef(counts, parts)) {
    ArrayRef region(blocks, count);
    // With AVX-512, LLVM drops lanes of some masks that are arguments, so those cross in memory.
    CodeExtractor extractor(region, nullptr, /*AggregateArgs=*/any_of(region, usesMask));
    if (Function *part = extractor.extractCodeRegion(cache)) {
      part->removeFnAttr(Attribute::AlwaysInline);
      part->addFnAttr(Attribute::NoInline);
      ++moved;
    }
    blocks += count;
  }
  return moved;
}
}
