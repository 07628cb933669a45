// Edits of ops, blocks and symbols that a driver must hear of, and dialect conversion.
// Outside a driver, the rewriter is null.
#include "shim.h"

#include "mlir/CAPI/Rewrite.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/BuiltinOps.h"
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

SmallVector<StringAttr> namesIn(SymbolRefAttr reference) {
  SmallVector<StringAttr> names = {reference.getRootReference()};
  for (FlatSymbolRefAttr nested : reference.getNestedReferences())
    names.push_back(nested.getAttr());
  return names;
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
  bool wasNumbered = unwrap(block)->isOpOrderValid();
  edit(given, unwrap(op)->getContext(), [&](RewriterBase &rewriter) {
    rewriter.moveOpBefore(unwrap(op), unwrap(block), place(unwrap(block), before));
  });
  // MLIR discards the order of the whole block, though only this op has lost its place in it.
  if (wasNumbered) {
    unwrap(op)->orderIndex = Operation::kInvalidOrderIdx;
    unwrap(block)->parentValidOpOrderPair.setInt(true);
  }
}

// The rewriter erases the blocks of an op by following their branches, also those that lead out of it.
void beaverRewriterErase(MlirRewriterBase given, MlirOperation op) {
  for (Region &region : unwrap(op)->getRegions())
    for (Operation &inner : region.getOps())
      for (BlockOperand &successor : inner.getBlockOperands())
        if (successor.get() && successor.get()->getParent() != &region)
          successor.drop();
  unwrap(given)->clearInsertionPoint();
  unwrap(given)->eraseOp(unwrap(op));
}

// These take an operand or a successor off the list of uses, and leave it readable.
void beaverOperationUnlistOperand(MlirOperation op, size_t index) {
  unwrap(op)->getOpOperand(index).detail::IROperandBase::drop();
}

void beaverOperationUnlistSuccessor(MlirOperation op, size_t index) {
  unwrap(op)->getBlockOperands()[index].detail::IROperandBase::drop();
}

MlirOperation beaverBlockLastOperation(MlirBlock block) {
  return wrap(unwrap(block)->empty() ? nullptr : &unwrap(block)->back());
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

MlirOperation beaverOperationPrevious(MlirOperation op) { return wrap(unwrap(op)->getPrevNode()); }

MlirOperation beaverRegionParent(MlirRegion region) { return wrap(unwrap(region)->getParentOp()); }

bool beaverRegionIsGraph(MlirRegion region) { return mayBeGraphRegion(*unwrap(region)); }

bool beaverOperationIsSymbolTable(MlirOperation op) {
  return unwrap(op)->hasTrait<OpTrait::SymbolTable>();
}

bool beaverOperationMayHideSymbols(MlirOperation op) {
  return unwrap(op)->getNumRegions() == 1 && !unwrap(op)->getDialect();
}

// Reports the names in each reference that the op's attributes hold, with a null after each reference.
void beaverOperationReferences(MlirOperation op, void (*report)(void *, const void *), void *data) {
  unwrap(op)->getAttrDictionary().walk<WalkOrder::PreOrder>([&](SymbolRefAttr reference) {
    for (StringAttr name : namesIn(reference))
      report(data, name.getAsOpaquePointer());
    report(data, nullptr);
    return WalkResult::skip();
  });
}

// In each of the op's references that starts with `path`, replaces the last name of that path.
void beaverOperationRenameReferences(MlirOperation op, size_t length, const StringAttr *path,
                                     MlirAttribute name) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](SymbolRefAttr reference) {
    SmallVector<StringAttr> names = namesIn(reference);
    if (ArrayRef(names).take_front(length) == ArrayRef(path, length))
      names[length - 1] = cast<StringAttr>(unwrap(name));
    auto nested = llvm::map_to_vector(llvm::drop_begin(names),
                                      [](StringAttr name) { return FlatSymbolRefAttr::get(name); });
    return std::pair(SymbolRefAttr::get(names.front(), nested), WalkResult::skip());
  });
  replacer.replaceElementsIn(unwrap(op));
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
