// Ops whose definitions and behaviour are in Rust.
#include "dialect_op.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/CAPI/Rewrite.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"

namespace {

struct Canonicaliser : RewritePattern {
  Canonicaliser(StringRef name, MLIRContext *context) : RewritePattern(name, 1, context) {
    // This is `DISPATCHER` in Rust, which makes an action of each rewrite that it tries.
    setDebugName("beaver.dispatcher");
  }
  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override;
};

struct Interfaces : RustView<Interfaces, SymbolOpInterface::Trait, SymbolUserOpInterface::Trait,
                             OpAsmOpInterface::Trait, BytecodeOpInterface::Trait, RegionKindInterface::Trait> {
  using RustView::RustView;

  static RegionKind getRegionKind(unsigned) { return RegionKind::Graph; }
  static bool hasSSADominance(unsigned) { return false; }

  LogicalResult verifySymbolUses(SymbolTableCollection &tables) {
    RustOp &rust = RustOp::of(*this);
    return success(rust.functions.verifySymbols(rust.declared, wrap(getOperation()), &tables));
  }

  // Without a region, it names the results.
  void nameValues(Region *region, OpAsmSetValueNameFn set) {
    RustOp &rust = RustOp::of(*this);
    if (rust.traits.namesValues)
      rust.functions.nameValues(rust.declared, wrap(getOperation()), wrap(region), &set);
  }
  void getAsmResultNames(OpAsmSetValueNameFn set) { nameValues(nullptr, set); }
  void getAsmBlockArgumentNames(Region &region, OpAsmSetValueNameFn set) { nameValues(&region, set); }

  static LogicalResult readProperties(DialectBytecodeReader &reader, OperationState &state) {
    auto &rust = *static_cast<RustOp *>(state.name.getImpl());
    if (failed(reader.readOptionalAttribute(state.propertiesAttr)))
      return failure();
    // MLIR does not expect the properties to be refused once it makes the op.
    SmallVector<Attribute> trial(rust.slotCount());
    auto error = [&] { return reader.emitError(); };
    return state.propertiesAttr
               ? rust.setPropertiesFromAttr(state.name, trial.data(), state.propertiesAttr, error)
               : success();
  }
  void writeProperties(DialectBytecodeWriter &writer) {
    writer.writeOptionalAttribute(getOperation()->getPropertiesAsAttribute());
  }
};

// MLIR's own check would also refuse a symbol that has results.
LogicalResult verifySymbol(Operation *op) {
  Operation *parent = op->getParentOp();
  if (parent && parent->isRegistered() && !parent->hasTrait<OpTrait::SymbolTable>())
    return op->emitOpError("symbol's parent must have the SymbolTable trait");
  return detail::verifySymbol(op);
}

// It is far quicker to tell than whether a type is shaped.
bool isScalar(Operation *op) {
  auto isCommon = llvm::IsaPred<IntegerType, IndexType, Float32Type, Float64Type>;
  return llvm::all_of(op->getOperandTypes(), isCommon) && llvm::all_of(op->getResultTypes(), isCommon);
}

// The driver cannot be told to stop, and would go on to fold invalid IR. The step has failed, so
// that IR is taken from it. It lasts as long as the context, since the driver's callers may still
// point into it.
void abandon(Operation *scope, PatternRewriter &rewriter, RustDialect &keeper) {
  std::lock_guard lock(keeper.abandonedLock);
  auto *driver = dyn_cast_if_present<RewriterBase::Listener>(rewriter.getListener());
  for (Region &region : scope->getRegions()) {
    if (driver)
      region.walk([&](Operation *op) { driver->notifyOperationErased(op); });
    keeper.abandoned.emplace_back(std::make_unique<Region>(scope))->takeBody(region);
  }
}

LogicalResult Canonicaliser::matchAndRewrite(Operation *op, PatternRewriter &rewriter) const {
  Operation *scope = op->getParentWithTrait<OpTrait::IsIsolatedFromAbove>();
  RustOp &rust = RustOp::of(op);
  Verdict verdict = rust.functions.canonicalise(rust.declared, wrap(op),
                                                wrap(static_cast<RewriterBase *>(&rewriter)));
  if (verdict == Verdict::Stop && scope)
    abandon(scope, rewriter, *static_cast<RustDialect *>(rust.getDialect()));
  return success(verdict != Verdict::Unchanged);
}

// MLIR asks for an op's default dialect through a function that is told nothing. So each name that
// the process meets gets a function of its own.
constexpr size_t MOST_DEFAULT_DIALECTS = 256;
using DefaultDialect = StringRef (*)();

template <size_t... Slot> DefaultDialect defaultDialect(StringRef name, std::index_sequence<Slot...>) {
  static std::mutex mutex;
  static auto *names = new std::string[sizeof...(Slot)];
  static const DefaultDialect functions[] = {[] { return StringRef(names[Slot]); }...};
  std::lock_guard lock(mutex);
  for (size_t slot = 0; slot < sizeof...(Slot); ++slot) {
    if (names[slot].empty())
      names[slot] = name;
    if (names[slot] == name)
      return functions[slot];
  }
  return nullptr;
}

} // namespace

LogicalResult RustOp::foldHook(Operation *op, ArrayRef<Attribute> constants,
                               SmallVectorImpl<OpFoldResult> &results) {
  if (traits.has.cast && op->getOperand(0).getType() == op->getResult(0).getType())
    return results.push_back(op->getOperand(0)), success();
  SmallVector<Fold, 2> folds(op->getNumResults());
  if (!traits.folds || !functions.fold(declared, wrap(op), constants.data(), constants.size(), folds.data()))
    return traits.commutative ? OpTrait::impl::foldCommutative(op, constants, results) : failure();
  for (Fold fold : folds)
    results.push_back(unwrap(fold));
  return success();
}

void RustOp::getCanonicalizationPatterns(RewritePatternSet &patterns, MLIRContext *context) {
  if (traits.canonicalises)
    patterns.add(std::make_unique<Canonicaliser>(getName().getValue(), context));
  addFlowPatterns(patterns);
}

OperationName::ParseAssemblyFn RustOp::getParseAssemblyFn() {
  return [this](OpAsmParser &parser, OperationState &state) -> ParseResult {
    return traits.hasFunctionText ? parseFunction(parser, state)
                                  : ParseResult(success(functions.parseOp(declared, &parser, &state)));
  };
}

void RustOp::printAssembly(Operation *op, OpAsmPrinter &printer, StringRef bareDialect) {
  bool isBare = bareDialect == getDialect()->getNamespace() && getName().getValue().count('.') == 1;
  if (!traits.hasFunctionText)
    return functions.printOp(declared, wrap(op), &printer, !isBare);
  printer << (isBare ? op->getName().stripDialect() : getName().getValue());
  printFunction(op, printer);
}

LogicalResult RustOp::verifyInvariants(Operation *op) {
  using namespace OpTrait::impl;
  return success(functions.verify(declared, wrap(op), false) &&
                 (!traits.terminator || succeeded(verifyIsTerminator(op))) &&
                 (!traits.symbol || succeeded(verifySymbol(op))) &&
                 (!traits.sameShape || succeeded(verifySameOperandsAndResultShape(op))) &&
                 (!traits.sameElementType || succeeded(verifySameOperandsAndResultElementType(op))) &&
                 (!traits.elementwise || isScalar(op) || succeeded(verifyElementwise(op))));
}

LogicalResult RustOp::verifyRegionInvariants(Operation *op) {
  return success((!traits.isolated || succeeded(OpTrait::impl::verifyIsIsolatedFromAbove(op))) &&
                 (!traits.symbolTable || succeeded(detail::verifySymbolTable(op))) &&
                 succeeded(verifyControl(op)) &&
                 (!traits.has.destinations || succeeded(detail::verifyDestinationStyleOpInterface(op))) &&
                 (!traits.verifies || functions.verify(declared, wrap(op), true)));
}

extern "C" {

// Returns false if the op cannot have its default dialect.
bool beaverDialectAddOp(MlirContext context, MlirStringRef owner, MlirStringRef name, size_t position,
                        const OpTraits *given, size_t count, const MlirStringRef *attributes,
                        MlirStringRef bareDialect) {
  const OpTraits &traits = *given;
  auto op = std::make_unique<RustOp>(unwrap(name), RustDialect::find(context, owner), position, traits);
  op->defaults.resize(count);
  op->addTrait<OpTrait::IsCommutative>(traits.commutative);
  op->addTrait<OpTrait::ConstantLike>(traits.constant);
  op->addTrait<OpTrait::IsTerminator>(traits.terminator);
  op->addTrait<OpTrait::NoTerminator>(traits.noTerminator);
  op->addTrait<OpTrait::IsIsolatedFromAbove>(traits.isolated);
  op->addTrait<OpTrait::SymbolTable>(traits.symbolTable);
  op->addTrait<OpTrait::Elementwise>(traits.elementwise);
  op->addTrait<OpTrait::Scalarizable>(traits.elementwise);
  op->addTrait<OpTrait::Vectorizable>(traits.elementwise);
  op->addTrait<OpTrait::Tensorizable>(traits.elementwise);
  op->addTrait<OpTrait::HasOnlyGraphRegion>(traits.graph);
  op->addTrait<OpTrait::AutomaticAllocationScope>(traits.allocationScope);
  op->addTrait<OpTrait::AffineScope>(traits.affineScope);
  op->addControlInterfaces();
  op->addMemoryInterfaces();
  op->addValueInterfaces();
  detail::InterfaceMap &interfaces = op->getInterfaceMap();
  if (traits.graph)
    interfaces.insertModels<RegionKindInterface::Model<Interfaces>>();
  if (traits.symbol && !traits.has.function)
    interfaces.insertModels<SymbolOpInterface::Model<Interfaces>>();
  if (traits.usesSymbols)
    interfaces.insertModels<SymbolUserOpInterface::Model<Interfaces>>();
  if (op->slotCount())
    interfaces.insertModels<BytecodeOpInterface::Model<Interfaces>>();
  if (traits.namesValues || bareDialect.length)
    interfaces.insertModels<OpAsmOpInterface::Model<Interfaces>>();
  if (bareDialect.length) {
    auto function = defaultDialect(unwrap(bareDialect), std::make_index_sequence<MOST_DEFAULT_DIALECTS>());
    if (!function)
      return false;
    interfaces.lookup<OpAsmOpInterface>()->getDefaultDialect = function;
  }
  auto names = llvm::map_to_vector(ArrayRef(attributes, count), [](auto each) { return unwrap(each); });
  RegisteredOperationName::insert(std::move(op), names);
  return true;
}

// Each new op of this name then has `value`, unless it is given another. None may exist yet.
void beaverDialectSetDefault(MlirStringRef op, size_t position, MlirAttribute value) {
  OperationName name(unwrap(op), unwrap(value).getContext());
  static_cast<RustOp *>(name.getImpl())->defaults[position] = unwrap(value);
}

// A few properties go straight to where the op will copy them from, which spares the context a dictionary.
void beaverStateAddField(OperationState *state, size_t position, MlirAttribute value) {
  using Slots = std::array<Attribute, 8>;
  auto &rust = *static_cast<RustOp *>(state->name.getImpl());
  if (position >= rust.defaults.size())
    return;
  if (!rust.slotCount() || rust.slotCount() > Slots().size())
    return state->addAttribute(rust.getAttributeNames()[position], unwrap(value));
  if (!state->getRawProperties())
    llvm::copy(rust.defaults, state->getOrAddProperties<Slots>().begin());
  state->getOrAddProperties<Slots>()[position] = unwrap(value);
}

Declared beaverOperationDeclared(MlirOperation op) {
  return unwrap(op)->getName().hasTrait(RustDialect::marker()) ? RustOp::of(unwrap(op)).declared
                                                               : Declared{};
}

void beaverNameValue(OpAsmSetValueNameFn *set, MlirValue value, MlirStringRef name) {
  (*set)(unwrap(value), unwrap(name));
}

MlirOperation beaverSymbolTablesLookUp(SymbolTableCollection *tables, MlirOperation table,
                                       MlirAttribute reference) {
  return wrap(tables->lookupSymbolIn(unwrap(table), cast<SymbolRefAttr>(unwrap(reference))));
}
}
