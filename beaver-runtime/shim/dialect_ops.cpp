// Ops whose definitions and behaviour are in Rust.
#include "dialect.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/CAPI/Rewrite.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Transforms/InliningUtils.h"

using namespace mlir;

struct OpTraits {
  bool pure, noEffects, reads, writes, allocates, frees, hasRegions, commutative, constant, terminator,
      noTerminator, isolated, symbol, symbolTable, usesSymbols, noInline, hasParents, branches, folds,
      canonicalises, properties, namesValues, sameShape, sameElementType, elementwise, verifies;
  // The position of the attribute that answers to `sym_name`, or a negative number.
  int symbolName;
};

namespace {

struct Canonicaliser : RewritePattern {
  Canonicaliser(StringRef name, MLIRContext *context) : RewritePattern(name, 1, context) {
    // This is `DISPATCHER` in Rust, which makes an action of each rewrite that it tries.
    setDebugName("beaver.dispatcher");
  }
  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override;
};

struct RustOp : SelfOwningTypeID, OperationName::Impl {
  RustOp(StringRef name, RustDialect *dialect, size_t position, OpTraits traits)
      : Impl(name, dialect, SelfOwningTypeID::getTypeID(), {}), functions(dialect->functions),
        declared{dialect->whole.data, position}, traits(traits) {}

  static RustOp &of(Operation *op) { return *static_cast<RustOp *>(op->getName().getImpl()); }

  template <template <typename> class Trait> void addTrait(bool isWanted) {
    if (isWanted)
      traitIds.push_back(TypeID::get<Trait>());
  }
  bool hasTrait(TypeID id) override { return llvm::is_contained(traitIds, id); }

  LogicalResult foldHook(Operation *op, ArrayRef<Attribute> constants,
                         SmallVectorImpl<OpFoldResult> &results) override {
    SmallVector<Fold, 2> folds(op->getNumResults());
    if (!traits.folds ||
        !functions.fold(declared, wrap(op), constants.data(), constants.size(), folds.data()))
      return traits.commutative ? OpTrait::impl::foldCommutative(op, constants, results)
                                : failure();
    for (Fold fold : folds)
      results.push_back(fold.value.ptr ? OpFoldResult(unwrap(fold.value)) : unwrap(fold.constant));
    return success();
  }
  void getCanonicalizationPatterns(RewritePatternSet &patterns, MLIRContext *context) override {
    if (traits.canonicalises)
      patterns.add(std::make_unique<Canonicaliser>(getName().getValue(), context));
  }
  OperationName::ParseAssemblyFn getParseAssemblyFn() override {
    return [this](OpAsmParser &parser, OperationState &state) -> ParseResult {
      return success(functions.parseOp(declared, &parser, &state));
    };
  }
  void printAssembly(Operation *op, OpAsmPrinter &printer, StringRef bareDialect) override {
    bool isBare = bareDialect == getDialect()->getNamespace() && getName().getValue().count('.') == 1;
    functions.printOp(declared, wrap(op), &printer, !isBare);
  }
  LogicalResult verifyInvariants(Operation *op) override;
  LogicalResult verifyRegionInvariants(Operation *op) override {
    return success((!traits.isolated || succeeded(OpTrait::impl::verifyIsIsolatedFromAbove(op))) &&
                   (!traits.symbolTable || succeeded(detail::verifySymbolTable(op))) &&
                   (!traits.verifies || functions.verify(declared, wrap(op), true)));
  }

  // The properties are one slot for each of the op's own attributes. Without them, every attribute is
  // in the op's dictionary.
  size_t slotCount() const { return traits.properties ? defaults.size() : 0; }
  MutableArrayRef<Attribute> slots(OpaqueProperties all) const { return {all.as<Attribute *>(), slotCount()}; }
  Attribute *slot(OpaqueProperties all, StringRef name) const {
    for (size_t index = 0; index < slotCount(); ++index)
      if (getAttributeNames()[index].getValue() == name)
        return &slots(all)[index];
    return traits.symbolName >= 0 && name == "sym_name" ? &slots(all)[traits.symbolName] : nullptr;
  }

  void populateDefaultAttrs(const OperationName &, NamedAttrList &given) override {
    if (!traits.properties)
      for (auto [name, value] : llvm::zip(getAttributeNames(), defaults))
        if (value && !given.get(name))
          given.append(name, value);
  }
  std::optional<Attribute> getInherentAttr(Operation *op, StringRef name) override {
    if (!slotCount())
      return op->getDiscardableAttr(name);
    Attribute *own = slot(op->getPropertiesStorage(), name);
    return own ? std::optional(*own) : std::nullopt;
  }
  void setInherentAttr(Operation *op, StringAttr name, Attribute value) override {
    if (!slotCount())
      op->setDiscardableAttr(name, value);
    else if (Attribute *own = slot(op->getPropertiesStorage(), name))
      *own = value;
  }
  void populateInherentAttrs(Operation *op, NamedAttrList &all) override {
    for (auto [name, value] : llvm::zip(getAttributeNames(), slots(op->getPropertiesStorage())))
      if (value)
        all.append(name, value);
  }
  LogicalResult verifyInherentAttrs(OperationName, NamedAttrList &,
                                    function_ref<InFlightDiagnostic()>) override {
    return success();
  }
  int getOpPropertyByteSize() override { return slotCount() * sizeof(Attribute); }
  void initProperties(OperationName, OpaqueProperties all, OpaqueProperties from) override {
    std::uninitialized_copy_n(from ? slots(from).data() : defaults.data(), slotCount(), slots(all).data());
  }
  void deleteProperties(OpaqueProperties) override {}
  void populateDefaultProperties(OperationName, OpaqueProperties) override {}
  LogicalResult setPropertiesFromAttr(OperationName, OpaqueProperties all, Attribute given,
                                      function_ref<InFlightDiagnostic()> error) override {
    auto refuse = [&](const Twine &why) { return error ? LogicalResult(error() << why) : failure(); };
    auto entries = dyn_cast<DictionaryAttr>(given);
    if (!traits.properties)
      return refuse("this op has no properties; write its attributes in `{..}`, not `<{..}>`");
    if (!entries)
      return refuse("an op's properties are a dictionary");
    for (NamedAttribute entry : entries) {
      Attribute *own = slot(all, entry.getName());
      if (!own)
        return refuse("this op has no property `" + entry.getName().getValue() + "`");
      *own = entry.getValue();
    }
    return success();
  }
  Attribute getPropertiesAsAttr(Operation *op) override {
    NamedAttrList all;
    populateInherentAttrs(op, all);
    return all.empty() ? nullptr : all.getDictionary(op->getContext());
  }
  void copyProperties(OpaqueProperties to, OpaqueProperties from) override {
    llvm::copy(slots(from), slots(to).data());
  }
  bool compareProperties(OpaqueProperties left, OpaqueProperties right) override {
    return slots(left) == slots(right);
  }
  llvm::hash_code hashProperties(OpaqueProperties all) override { return llvm::hash_value(slots(all)); }

  DialectFunctions functions;
  Declared declared;
  OpTraits traits;
  SmallVector<TypeID, 8> traitIds{RustDialect::marker()};
  // It has an entry for each of the op's own attributes.
  SmallVector<Attribute> defaults;
};

// The one C++ class through which every declared op implements its interfaces.
struct Interfaces : Op<Interfaces, MemoryEffectOpInterface::Trait, ConditionallySpeculatable::Trait,
                       SymbolOpInterface::Trait, SymbolUserOpInterface::Trait,
                       BranchOpInterface::Trait, OpAsmOpInterface::Trait, BytecodeOpInterface::Trait> {
  using Op::Op;
  using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;
  static StringRef getOperationName() { return ""; }

  // An effect reaches any memory. Naming the buffers too lets a query for one of them find it.
  template <typename Effect> void add(Effects &effects, bool isWanted) {
    if (!isWanted)
      return;
    effects.emplace_back(Effect::get());
    for (OpOperand &operand : getOperation()->getOpOperands())
      if (isa<BaseMemRefType>(operand.get().getType()))
        effects.emplace_back(Effect::get(), &operand);
  }

  void getEffects(Effects &effects) {
    Operation *op = getOperation();
    const OpTraits &traits = RustOp::of(op).traits;
    // CSE takes this list for the whole op, so it includes what the regions do.
    bool isUnknown = false;
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps()) {
        auto found = getEffectsRecursively(&inner);
        isUnknown |= !found;
        if (found)
          effects.append(*found);
      }
    add<MemoryEffects::Read>(effects, traits.reads || isUnknown);
    add<MemoryEffects::Write>(effects, traits.writes || isUnknown);
    add<MemoryEffects::Free>(effects, traits.frees || isUnknown);
    add<MemoryEffects::Allocate>(effects, traits.allocates && op->getNumResults() == 0);
    if (traits.allocates)
      for (OpResult result : op->getResults())
        effects.emplace_back(MemoryEffects::Allocate::get(), result);
  }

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

  Speculation::Speculatability getSpeculatability() {
    return getOperation()->getNumRegions() ? Speculation::RecursivelySpeculatable
                                           : Speculation::Speculatable;
  }

  SuccessorOperands getSuccessorOperands(unsigned index) {
    Operation *op = getOperation();
    Forwarded run = RustOp::of(op).functions.forwarded(RustOp::of(op).declared, wrap(op), index);
    SmallVector<MutableOperandRange::OperandSegment, 1> segments;
    if (run.segment >= 0)
      segments.emplace_back(run.segment, *op->getAttrDictionary().getNamed("operandSegmentSizes"));
    return SuccessorOperands(MutableOperandRange(op, run.start, run.length, segments));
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

LogicalResult RustOp::verifyInvariants(Operation *op) {
  using namespace OpTrait::impl;
  return success(functions.verify(declared, wrap(op), false) &&
                 (!traits.terminator || succeeded(verifyIsTerminator(op))) &&
                 (!traits.symbol || succeeded(verifySymbol(op))) &&
                 (!traits.sameShape || succeeded(verifySameOperandsAndResultShape(op))) &&
                 (!traits.sameElementType || succeeded(verifySameOperandsAndResultElementType(op))) &&
                 (!traits.elementwise || isScalar(op) || succeeded(verifyElementwise(op))));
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

struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  // An op that ends a function, or must be directly in one, would lose its meaning elsewhere.
  bool isLegalToInline(Operation *op, Region *, bool, IRMapping &) const override {
    const OpTraits &traits = RustOp::of(op).traits;
    bool isTied = traits.hasParents || (traits.terminator && op->getNumSuccessors() == 0);
    return !traits.noInline && !(isTied && isa<CallableOpInterface>(op->getParentOp()));
  }
  // Nothing says that a declared region may have several blocks.
  bool isLegalToInline(Region *, Region *source, bool, IRMapping &) const override {
    return source->hasOneBlock();
  }
  // Only branches get this far, and they stay as they are.
  void handleTerminator(Operation *, Block *) const override {}
};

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

void RustDialect::addInliner() { addInterfaces<Inliner>(); }

extern "C" {

// Returns false if the op cannot have its default dialect.
bool beaverDialectAddOp(MlirContext context, MlirStringRef owner, MlirStringRef name, size_t position,
                        const OpTraits *given, size_t count, const MlirStringRef *attributes,
                        MlirStringRef bareDialect) {
  const OpTraits &traits = *given;
  auto op = std::make_unique<RustOp>(unwrap(name), RustDialect::find(context, owner), position, traits);
  bool hasEffects = traits.noEffects || traits.reads || traits.writes || traits.allocates || traits.frees;
  op->defaults.resize(count);
  op->addTrait<OpTrait::HasRecursiveMemoryEffects>(traits.pure && traits.hasRegions);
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
  detail::InterfaceMap &interfaces = op->getInterfaceMap();
  if (hasEffects || (traits.pure && !traits.hasRegions))
    interfaces.insertModels<MemoryEffectOpInterface::Model<Interfaces>>();
  if (traits.pure)
    interfaces.insertModels<ConditionallySpeculatable::Model<Interfaces>>();
  if (traits.symbol)
    interfaces.insertModels<SymbolOpInterface::Model<Interfaces>>();
  if (traits.usesSymbols)
    interfaces.insertModels<SymbolUserOpInterface::Model<Interfaces>>();
  if (traits.branches)
    interfaces.insertModels<BranchOpInterface::Model<Interfaces>>();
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
