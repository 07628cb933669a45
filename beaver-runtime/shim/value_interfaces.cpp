// The interfaces through which MLIR bufferizes and tiles declared ops, and bounds their integers.
#include "dialect_op.h"

#include "mlir/CAPI/Rewrite.h"
#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/CastInterfaces.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/TilingInterface.h"

using namespace mlir::bufferization;

namespace {

// Lends Rust the position of a builder, and its listener.
struct Lent : IRRewriter {
  explicit Lent(OpBuilder &builder) : IRRewriter(builder) {}
  operator Place() {
    Operation *before = getInsertionPoint() == getBlock()->end() ? nullptr : &*getInsertionPoint();
    return {wrap(static_cast<RewriterBase *>(this)), wrap(getBlock()), wrap(before)};
  }
};

struct Bufferizable : RustView<Bufferizable, BufferizableOpInterface::Trait> {
  using RustView::RustView;

  Access access(OpOperand &operand) { return ask(&InterfaceFunctions::access, operand.getOperandNumber()); }
  bool bufferizesToMemoryRead(OpOperand &operand, const AnalysisState &) { return access(operand).reads; }
  bool bufferizesToMemoryWrite(OpOperand &operand, const AnalysisState &) { return access(operand).writes; }
  AliasingValueList getAliasingValues(OpOperand &operand, const AnalysisState &) {
    Access own = access(operand);
    if (own.result < 0)
      return {};
    return {{(*this)->getResult(own.result), own.isWhole ? BufferRelation::Equivalent : BufferRelation::Unknown}};
  }
  bool bufferizesToAllocation(Value value) {
    return isa<OpResult>(value) && llvm::none_of((*this)->getOpOperands(), [&](OpOperand &operand) {
      return isa<TensorType>(operand.get().getType()) &&
             access(operand).result == int(cast<OpResult>(value).getResultNumber());
    });
  }
  FailureOr<BufferLikeType> getBufferType(Value value, const BufferizationOptions &options,
                                          const BufferizationState &state, SmallVector<Value> &stack) {
    if (!bufferizesToAllocation(value))
      return bufferization::detail::defaultGetBufferType(value, options, state, stack);
    return cast<BufferLikeType>(getMemRefTypeWithStaticIdentityLayout(cast<TensorType>(value.getType())));
  }

  LogicalResult bufferize(RewriterBase &rewriter, const BufferizationOptions &options, BufferizationState &state) {
    Operation *op = getOperation();
    SmallVector<Value> operands = op->getOperands(), results(op->getNumResults());
    for (Value &operand : operands) {
      FailureOr<Value> buffer = isa<TensorType>(operand.getType()) ? getBuffer(rewriter, operand, options, state) : operand;
      if (failed(buffer))
        return failure();
      operand = *buffer;
    }
    if (!ask(&InterfaceFunctions::bufferize, Place(Lent(rewriter)), operands.data(), results.data()))
      return failure();
    // The ops around this one have been given their types from `getBufferType`.
    for (auto [old, result] : llvm::zip(op->getResults(), results)) {
      if (!isa<TensorType>(old.getType()))
        continue;
      FailureOr<BufferLikeType> wanted = bufferization::getBufferType(old, options, state);
      if (failed(wanted))
        return failure();
      if (*wanted != result.getType())
        result = rewriter.create(OperationState(getLoc(), "memref.cast", result, Type(*wanted)))->getResult(0);
    }
    replaceOpWithBufferizedValues(rewriter, op, results);
    return success();
  }
};

SmallVector<Fold> joined(ArrayRef<OpFoldResult> offsets, ArrayRef<OpFoldResult> sizes) {
  return llvm::map_to_vector(llvm::concat<const OpFoldResult>(offsets, sizes), [](OpFoldResult each) {
    return Fold{wrap(dyn_cast<Attribute>(each)), wrap(dyn_cast<Value>(each))};
  });
}

struct Tileable : RustView<Tileable, DestinationStyleOpInterface::Trait, TilingInterface::Trait> {
  using RustView::RustView;

  MutableOperandRange getDpsInitsMutable() { return rust().mutableOperands(*this, Operands::Destinations); }

  SmallVector<utils::IteratorType> getLoopIteratorTypes() {
    bool isReduction[MOST_LOOPS];
    return llvm::map_to_vector(ArrayRef(isReduction, ask(&InterfaceFunctions::loops, isReduction)), [](bool reduces) {
      return reduces ? utils::IteratorType::reduction : utils::IteratorType::parallel;
    });
  }
  SmallVector<Range> getIterationDomain(OpBuilder &builder) {
    Attribute zero = builder.getIndexAttr(0), one = builder.getIndexAttr(1);
    SmallVector<Fold> sizes(getLoopIteratorTypes().size(), Fold{wrap(one), {}});
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPoint(*this);
    ask(&InterfaceFunctions::domain, Place(Lent(builder)), sizes.size(), sizes.data());
    return llvm::map_to_vector(sizes, [&](Fold size) { return Range{zero, unwrap(size), one}; });
  }
  FailureOr<TilingResult> getTiledImplementation(OpBuilder &builder, ArrayRef<OpFoldResult> offsets,
                                                 ArrayRef<OpFoldResult> sizes) {
    Operation *tiled =
        unwrap(ask(&InterfaceFunctions::tile, Place(Lent(builder)), sizes.size(), joined(offsets, sizes).data()));
    if (!tiled)
      return failure();
    TilingResult result{{tiled}, tiled->getResults(), {}};
    for (Value operand : tiled->getOperands())
      if (auto slice = operand.getDefiningOp<OffsetSizeAndStrideOpInterface>())
        result.generatedSlices.push_back(slice);
    return result;
  }
  LogicalResult getResultTilePosition(OpBuilder &builder, unsigned result, ArrayRef<OpFoldResult> offsets,
                                      ArrayRef<OpFoldResult> sizes, SmallVector<OpFoldResult> &resultOffsets,
                                      SmallVector<OpFoldResult> &resultSizes) {
    auto type = result < (*this)->getNumResults() ? dyn_cast<RankedTensorType>((*this)->getResult(result).getType()) : nullptr;
    if (!type)
      return failure();
    SmallVector<Fold> position(2 * type.getRank());
    if (!ask(&InterfaceFunctions::resultTile, Place(Lent(builder)), sizes.size(), joined(offsets, sizes).data(), result,
             position.data()))
      return failure();
    auto all = llvm::map_to_vector(position, [](Fold each) { return unwrap(each); });
    resultOffsets.assign(all.begin(), all.begin() + type.getRank());
    resultSizes.assign(all.begin() + type.getRank(), all.end());
    return success();
  }
};

unsigned widthOf(Value value) { return ConstantIntRanges::getStorageBitwidth(value.getType()); }

struct Bounded : RustView<Bounded, InferIntRangeInterface::Trait> {
  using RustView::RustView;

  void inferResultRanges(ArrayRef<ConstantIntRanges> operands, SetIntRangeFn set) {
    auto all = llvm::to_vector_of<IntegerValueRange>(operands);
    inferResultRangesFromOptional(all, [&](Value value, const IntegerValueRange &range) { set(value, range.getValue()); });
  }

  void inferResultRangesFromOptional(ArrayRef<IntegerValueRange> operands, SetIntLatticeFn set) {
    Operation *op = getOperation();
    SmallVector<Bounds> known;
    for (auto [value, range] : llvm::zip(op->getOperands(), operands)) {
      if (range.isUninitialized() && widthOf(value))
        return;
      known.push_back(range.isUninitialized() ? UNBOUNDED : boundsOf(range.getValue()));
    }
    known.resize(op->getNumOperands(), UNBOUNDED);
    // MLIR takes a value that is given no range for one that is never computed.
    auto bound = [&](Value value) {
      APInt constant;
      if (matchPattern(value, m_ConstantInt(&constant)) && constant.getBitWidth() == widthOf(value))
        return set(value, ConstantIntRanges::constant(constant));
      Bounds bounds = UNBOUNDED;
      if (widthOf(value) && rust().traits.has.ranges)
        ask(&InterfaceFunctions::range, wrap(value), known.data(), &bounds);
      set(value, widthOf(value) ? rangeOf(bounds, widthOf(value)) : IntegerValueRange::getMaxRange(value));
    };
    llvm::for_each(op->getResults(), bound);
    for (Region &region : op->getRegions())
      llvm::for_each(region.getArguments(), bound);
  }
};

} // namespace

void RustOp::addValueInterfaces() {
  const OpInterfaces &has = traits.has;
  mlir::detail::InterfaceMap &all = getInterfaceMap();
  if (has.bufferizes)
    all.insertModels<BufferizableOpInterface::Model<Bufferizable>>();
  if (has.destinations)
    all.insertModels<DestinationStyleOpInterface::Model<Tileable>>();
  if (has.tiles)
    all.insertModels<TilingInterface::Model<Tileable>>();
  if (has.ranges || traits.constant)
    all.insertModels<InferIntRangeInterface::Model<Bounded>>();
}
