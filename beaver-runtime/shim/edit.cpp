// Queries and edits of IR that need MLIR's interfaces, or that reach inside attributes.
#include "shim.h"

#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/Builders.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"

using namespace mlir;

namespace {

template <typename Visit> void forEachArgument(Operation *op, Visit visit) {
  for (Region &region : op->getRegions())
    for (Block &block : region)
      llvm::for_each(block.getArguments(), visit);
}

bool hasMetadata(Location location) {
  if (isa<FileLineColRange, UnknownLoc>(location))
    return false;
  auto visit = [](Location inner) {
    auto fused = dyn_cast<FusedLoc>(inner);
    return fused && fused.getMetadata() ? WalkResult::interrupt() : WalkResult::advance();
  };
  return location->walk(visit).wasInterrupted();
}

} // namespace

extern "C" {

// Sends one edge of a branch through a new block, which ends in a `cf.br` with the edge's operands.
MlirBlock beaverSplitEdge(MlirOperation op, size_t index) {
  auto branch = dyn_cast<BranchOpInterface>(unwrap(op));
  if (!branch || branch.getSuccessorOperands(index).getProducedOperandCount() > 0)
    return {nullptr};
  SuccessorOperands operands = branch.getSuccessorOperands(index);
  OperationState jump(branch.getLoc(), "cf.br");
  jump.addOperands(operands.getForwardedOperands());
  jump.addSuccessors(branch->getSuccessor(index));
  auto *edge = new Block;
  edge->insertAfter(branch->getBlock());
  edge->push_back(Operation::create(jump));
  operands.erase(0, operands.size());
  branch->setSuccessor(edge, index);
  return wrap(edge);
}

// The position of the operand that a result updates, or else -1.
intptr_t beaverResultDestination(MlirValue value) {
  auto result = dyn_cast<OpResult>(unwrap(value));
  auto op = result ? dyn_cast<DestinationStyleOpInterface>(result.getOwner()) : nullptr;
  if (!op || result.getResultNumber() >= op.getNumDpsInits())
    return -1;
  return op.getTiedOpOperand(result)->getOperandNumber();
}

bool beaverOperationUpdates(MlirOperation wrapped, size_t operand) {
  auto op = dyn_cast<DestinationStyleOpInterface>(unwrap(wrapped));
  return !op || op.isDpsInit(&op->getOpOperand(operand));
}

MlirType beaverTypeWithElement(MlirType shaped, MlirType element) {
  return wrap(cast<ShapedType>(unwrap(shaped)).clone(unwrap(element)));
}

bool beaverOperationHasDebugInformation(MlirOperation root) {
  bool found = false;
  unwrap(root)->walk([&](Operation *op) {
    found |= hasMetadata(op->getLoc());
    forEachArgument(op, [&](BlockArgument argument) { found |= hasMetadata(argument.getLoc()); });
  });
  return found;
}

void beaverOperationDropLocations(MlirOperation root) {
  Location unknown = UnknownLoc::get(unwrap(root)->getContext());
  unwrap(root)->walk([&](Operation *op) {
    op->setLoc(unknown);
    forEachArgument(op, [&](BlockArgument argument) { argument.setLoc(unknown); });
  });
}

// Replaces each symbol that the op names by a number, and reports the names in that order.
void beaverOperationNumberSymbols(MlirOperation root, Sink names) {
  unsigned count = 0;
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](SymbolRefAttr symbol) {
    names(symbol.getRootReference());
    auto number = StringAttr::get(symbol.getContext(), Twine(count++));
    return std::pair(SymbolRefAttr::get(number, symbol.getNestedReferences()), WalkResult::skip());
  });
  // Rebuilding one would make another.
  replacer.addReplacement(
      [&](DistinctAttr distinct) { return std::pair(distinct, WalkResult::skip()); });
  replacer.recursivelyReplaceElementsIn(unwrap(root));
}

// Reports each distinct attribute in the op's attributes and locations, once.
void beaverOperationDistincts(MlirOperation root, void (*report)(void *, const void *), void *data) {
  AttrTypeWalker walker;
  walker.addWalk([&](DistinctAttr distinct) { report(data, distinct.getAsOpaquePointer()); });
  unwrap(root)->walk<WalkOrder::PreOrder>([&](Operation *op) {
    walker.walk(op->getAttrDictionary());
    walker.walk(LocationAttr(op->getLoc()));
    forEachArgument(op, [&](BlockArgument argument) { walker.walk(LocationAttr(argument.getLoc())); });
  });
}
}
