// Edits of ops, blocks and symbols that a driver must hear of, and dialect conversion.
// Outside a driver, the rewriter is null.
#include "shim.h"

#include "mlir/CAPI/Rewrite.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;

struct ConversionFunctions {
  bool (*isWanted)(void *, MlirOperation);
  void (*convert)(void *, MlirOperation, MlirRewriterBase);
};

namespace {

template <typename Edit> auto edit(MlirRewriterBase given, MLIRContext *context, Edit change) {
  IRRewriter plain(context);
  return change(given.ptr ? *unwrap(given) : plain);
}

Block::iterator place(Block *block, MlirOperation before) {
  return before.ptr ? unwrap(before)->getIterator() : block->end();
}

// MLIR renumbers the whole block to order new ops, so near ones are found by walking.
bool precedes(Operation *first, Operation *second) {
  Operation *fromFirst = first, *fromSecond = second;
  for (int step = 0; step < 256; ++step) {
    if (!fromFirst || fromSecond == first)
      return false;
    if (!fromSecond || fromFirst == second)
      return true;
    bool isFirstNumbered = fromFirst->hasValidOrder(), isSecondNumbered = fromSecond->hasValidOrder();
    if (isFirstNumbered && isSecondNumbered && first->getBlock()->isOpOrderValid())
      return fromFirst->orderIndex < fromSecond->orderIndex;
    bool mayStop = first->getBlock()->isOpOrderValid();
    fromFirst = isFirstNumbered && mayStop ? fromFirst : fromFirst->getNextNode();
    fromSecond = isSecondNumbered && mayStop ? fromSecond : fromSecond->getNextNode();
  }
  return first->isBeforeInBlock(second);
}

// With rollback off, the driver aborts unless every op that it tries becomes legal. So this always
// succeeds, and Rust calls an op legal once it has given up on it.
struct Convert : RewritePattern {
  Convert(MLIRContext *context, ConversionFunctions functions, void *data)
      : RewritePattern(MatchAnyOpTypeTag(), 1, context), functions(functions), data(data) {
    setHasBoundedRewriteRecursion();
    setDebugName("conversion");
  }
  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    functions.convert(data, wrap(op), wrap(static_cast<RewriterBase *>(&rewriter)));
    return success();
  }
  ConversionFunctions functions;
  void *data;
};

} // namespace

extern "C" {

// MLIR's own `insert` would tell the driver of the op, and not of those inside it.
void beaverRewriterInsert(MlirRewriterBase given, MlirBlock block, MlirOperation before,
                          MlirOperation op) {
  RewriterBase &rewriter = *unwrap(given);
  rewriter.setInsertionPoint(unwrap(block), place(unwrap(block), before));
  rewriter.insert(unwrap(op));
  if (auto *listener = rewriter.getListener())
    for (Region &region : unwrap(op)->getRegions())
      region.walk<WalkOrder::PreOrder>(
          [&](Operation *inner) { listener->notifyOperationInserted(inner, {}); });
}

void beaverRewriterMoveOp(MlirRewriterBase given, MlirOperation op, MlirBlock block,
                          MlirOperation before) {
  edit(given, unwrap(op)->getContext(), [&](RewriterBase &rewriter) {
    rewriter.moveOpBefore(unwrap(op), unwrap(block), place(unwrap(block), before));
  });
}

MlirBlock beaverRewriterAddBlock(MlirRewriterBase given, MlirRegion region, size_t count,
                                 const Type *types, MlirLocation at) {
  return edit(given, unwrap(at).getContext(), [&](RewriterBase &rewriter) {
    return wrap(rewriter.createBlock(unwrap(region), unwrap(region)->end(), ArrayRef(types, count),
                                     SmallVector<Location>(count, unwrap(at))));
  });
}

MlirBlock beaverRewriterSplitBlock(MlirRewriterBase given, MlirOperation op) {
  return edit(given, unwrap(op)->getContext(), [&](RewriterBase &rewriter) {
    return wrap(rewriter.splitBlock(unwrap(op)->getBlock(), unwrap(op)->getIterator()));
  });
}

void beaverRewriterMoveBlock(MlirRewriterBase given, MlirBlock block, MlirRegion region) {
  edit(given, unwrap(region)->getContext(), [&](RewriterBase &rewriter) {
    rewriter.moveBlockBefore(unwrap(block), unwrap(region), unwrap(region)->end());
  });
}

// Gives an argument to another block. Erasing it would free it while Rust still has its handle.
void beaverMoveArgument(MlirValue value, MlirBlock target) {
  auto argument = cast<BlockArgument>(unwrap(value));
  auto &from = argument.getOwner()->arguments, &to = unwrap(target)->arguments;
  for (auto later = from.erase(from.begin() + argument.getArgNumber()); later != from.end(); ++later)
    later->setArgNumber(later->getArgNumber() - 1);
  argument.getImpl()->owner = unwrap(target);
  argument.setArgNumber(to.size());
  to.push_back(argument);
}

void beaverBlockBranches(MlirBlock block, void (*report)(void *, const void *), void *data) {
  for (Operation *branch : unwrap(block)->getUsers())
    report(data, branch);
}

// Whether every way to `op` passes `after` in `home`, or with a null `after` the start of `home`.
bool beaverDominates(MlirBlock home, MlirOperation after, MlirOperation op) {
  if (Operation *user = unwrap(home)->findAncestorOpInBlock(*unwrap(op)))
    return !after.ptr || (user != unwrap(after) && precedes(unwrap(after), user));
  Region *region = unwrap(home)->getParent();
  Operation *user = region ? region->findAncestorOpInRegion(*unwrap(op)) : nullptr;
  return user && (unwrap(home)->isEntryBlock() ||
                  DominanceInfo().properlyDominates(unwrap(home), user->getBlock()));
}

MlirOperation beaverOperationPrevious(MlirOperation op) { return wrap(unwrap(op)->getPrevNode()); }

MlirOperation beaverRegionParent(MlirRegion region) { return wrap(unwrap(region)->getParentOp()); }

bool beaverRegionIsGraph(MlirRegion region) { return mayBeGraphRegion(*unwrap(region)); }

bool beaverOperationIsSymbolTable(MlirOperation op) {
  return unwrap(op)->hasTrait<OpTrait::SymbolTable>();
}

// Returns false if an unknown op might hide some.
bool beaverSymbolUsers(MlirOperation symbol, MlirOperation root,
                       void (*report)(void *, const void *), void *data) {
  auto uses = SymbolTable::getSymbolUses(unwrap(symbol), unwrap(root));
  if (uses)
    for (const SymbolTable::SymbolUse &use : *uses)
      report(data, use.getUser());
  return uses.has_value();
}

void beaverSymbolRename(MlirOperation symbol, MlirAttribute name, MlirOperation root) {
  (void)SymbolTable::replaceAllSymbolUses(unwrap(symbol), cast<StringAttr>(unwrap(name)), unwrap(root));
  SymbolTable::setSymbolName(unwrap(symbol), cast<StringAttr>(unwrap(name)));
}

void beaverConvert(size_t count, Operation *const *roots, ConversionFunctions functions, void *data) {
  MLIRContext *context = roots[0]->getContext();
  ConversionTarget target(*context);
  target.markUnknownOpDynamicallyLegal(
      [&](Operation *op) { return !functions.isWanted(data, wrap(op)); });
  RewritePatternSet patterns(context);
  patterns.add(std::make_unique<Convert>(context, functions, data));
  ConversionConfig config;
  config.allowPatternRollback = false;
  config.buildMaterializations = false;
  config.foldingMode = DialectConversionFoldingMode::Never;
  (void)applyPartialConversion(ArrayRef(roots, count), target, std::move(patterns), config);
}

// Removes the casts that undo each other, or have no use.
void beaverReconcileCasts(size_t count, Operation *const *casts) {
  reconcileUnrealizedCasts(llvm::map_to_vector(
      ArrayRef(casts, count), [](Operation *op) { return cast<UnrealizedConversionCastOp>(op); }));
}
}
