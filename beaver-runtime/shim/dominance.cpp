// The order of the ops in a block, and dominance between the blocks of a region.
#include "shim.h"

#include "mlir/IR/Dominance.h"

#include <cmath>

using namespace mlir;

enum class Answer : int { No, Yes, TooFar };

namespace {

// Half of the range is left for the ops that MLIR numbers itself, at the end of a block.
constexpr int64_t NUMBERS = int64_t(1) << 31;

// Gives a new op its number in its block. MLIR would renumber the whole block whenever two neighbours
// are new. This renumbers only a run around the op, which grows until its ops can be spread thinly.
// The longer the run, the thinner they must be, so long runs are renumbered seldom.
void number(Operation *op) {
  Block *block = op->getBlock();
  if (!block->isOpOrderValid())
    block->recomputeOpOrder();
  if (op->hasValidOrder())
    return;
  Operation *first = op, *last = op;
  for (int64_t count = 1, growth = 0;; growth = count) {
    Operation *before, *after;
    for (int64_t left = growth; (before = first->getPrevNode()) && (left > 0 || !before->hasValidOrder()); --left)
      first = before, ++count;
    for (int64_t left = growth; (after = last->getNextNode()) && (left > 0 || !after->hasValidOrder()); --left)
      last = after, ++count;
    int64_t low = before ? int64_t(before->orderIndex) + 1 : 0, high = after ? after->orderIndex : NUMBERS;
    if ((before || after) && high - low < std::pow(count, 1.4))
      continue;
    int64_t stride = (high - low) / count, next = low + stride / 2;
    for (Operation *inner = first; inner != after; inner = inner->getNextNode(), next += stride)
      inner->orderIndex = next;
    return;
  }
}

// Compares two ops that are near each other, or one that is near the start of their block.
std::optional<bool> precedesNearby(Operation *first, Operation *second) {
  Operation *later = first, *early = &first->getBlock()->front();
  for (int steps = 0; steps < 16 && later && early; ++steps, early = early->getNextNode()) {
    if (early == first || early == second)
      return early != second;
    if ((later = later->getNextNode()) == second)
      return true;
  }
  return later ? std::nullopt : std::optional(false);
}

} // namespace

extern "C" {

// Both ops must be in one block.
bool beaverOperationPrecedes(MlirOperation first, MlirOperation second) {
  // Each merge of two blocks voids their numbers, and a driver may merge thousands into one.
  if (!unwrap(first)->getBlock()->isOpOrderValid())
    if (std::optional<bool> answer = precedesNearby(unwrap(first), unwrap(second)))
      return *answer;
  number(unwrap(first));
  number(unwrap(second));
  return unwrap(first)->orderIndex < unwrap(second)->orderIndex;
}

// Searches backwards from `block` for a way from the entry that avoids `home`, over a few edges.
Answer beaverBlockDominatesNearby(MlirBlock home, MlirBlock block) {
  if (unwrap(home)->isEntryBlock())
    return Answer::Yes;
  SmallVector<Block *, 32> found = {unwrap(block)};
  int edges = 32;
  for (size_t next = 0; next < found.size(); ++next) {
    if (found[next]->isEntryBlock())
      return Answer::No;
    for (Operation *branch : found[next]->getUsers()) {
      if (--edges < 0)
        return Answer::TooFar;
      Block *from = branch->getBlock();
      bool isEdge = from && from->getParent() == unwrap(home)->getParent() && branch == &from->back();
      if (isEdge && from != unwrap(home) && !llvm::is_contained(found, from))
        found.push_back(from);
    }
  }
  return Answer::Yes;
}

// The region must have several blocks.
DominanceInfo *beaverDominatorTreeCreate(MlirRegion region) {
  auto *tree = new DominanceInfo;
  tree->getDomTree(unwrap(region));
  return tree;
}

bool beaverDominatorTreeDominates(DominanceInfo *tree, MlirBlock home, MlirBlock block) {
  return tree->properlyDominates(unwrap(home), unwrap(block));
}

void beaverDominatorTreeDestroy(DominanceInfo *tree) { delete tree; }
}
