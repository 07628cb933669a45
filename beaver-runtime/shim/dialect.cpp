// Dialects, ops, types and attributes whose definitions and behaviour are in Rust.
#include "shim.h"

#include "mlir/CAPI/Rewrite.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Transforms/InliningUtils.h"

#include <deque>

using namespace mlir;

// One of the two is set.
struct Fold {
  MlirAttribute constant;
  MlirValue value;
};

// The operands that go to a successor. `segment` is negative if no attribute counts them.
struct Forwarded {
  unsigned start, length;
  int segment;
};

// A dialect's data in Rust, and a position among its ops or its items.
struct Declared {
  void *data;
  size_t position;
};

// A type travels through these as a type attribute.
struct DialectFunctions {
  bool (*verify)(Declared, MlirOperation, bool afterRegions);
  bool (*fold)(Declared, MlirOperation, const Attribute *constants, size_t count, Fold *results);
  Verdict (*canonicalise)(Declared, MlirOperation, MlirRewriterBase);
  Forwarded (*forwarded)(Declared, MlirOperation, size_t successor);
  bool (*parseOp)(Declared, AsmParser *, OperationState *);
  void (*printOp)(Declared, MlirOperation, AsmPrinter *);
  MlirAttribute (*parseItem)(Declared, AsmParser *, const char *end, bool isType);
  void (*printItem)(Declared, MlirAttribute parameters, AsmPrinter *);
  MlirOperation (*constant)(Declared, MlirAttribute, MlirType, MlirLocation);
};

struct OpTraits {
  bool pure, reads, writes, allocates, frees, hasRegions, commutative, constant, terminator,
      noTerminator, isolated, symbol, symbolTable, noInline, hasParents, branches, folds,
      canonicalises;
};

namespace {

// The trait by which a declared op, type or attribute is recognised.
TypeID marker() {
  static SelfOwningTypeID id;
  return id;
}

struct Item {
  SelfOwningTypeID id;
  Declared declared;
  std::string name;
  bool isType;
};

template <typename Base> struct ItemStorage : Base {
  using KeyTy = std::pair<const Item *, Attribute>;
  explicit ItemStorage(KeyTy key) : item(key.first), parameters(key.second) {}
  bool operator==(const KeyTy &key) const { return key == KeyTy(item, parameters); }
  static ItemStorage *construct(StorageUniquer::StorageAllocator &allocator, KeyTy key) {
    return new (allocator.allocate<ItemStorage>()) ItemStorage(key);
  }
  const Item *item;
  Attribute parameters;
};

struct RustType : Type::TypeBase<RustType, Type, ItemStorage<TypeStorage>> {
  using Base::Base;
};

struct RustAttr : Attribute::AttrBase<RustAttr, Attribute, ItemStorage<AttributeStorage>> {
  using Base::Base;
};

auto &storage(Type type) { return *static_cast<RustType::ImplType *>(type.getImpl()); }
auto &storage(Attribute attr) { return *static_cast<RustAttr::ImplType *>(attr.getImpl()); }

Type makeType(const Item *item, Attribute parameters) {
  return detail::TypeUniquer::getWithTypeID<RustType>(parameters.getContext(), item->id, item,
                                                      parameters);
}

Attribute makeAttribute(const Item *item, Attribute parameters) {
  return detail::AttributeUniquer::getWithTypeID<RustAttr>(parameters.getContext(), item->id, item,
                                                           parameters);
}

// An `Abstract` type or attribute only borrows these, so they are functions and not closures.
template <typename T>
void walkItem(T item, function_ref<void(Attribute)> visit, function_ref<void(Type)>) {
  visit(storage(item).parameters);
}

Type replaceInType(Type type, ArrayRef<Attribute> replaced, ArrayRef<Type>) {
  return makeType(storage(type).item, replaced.front());
}

Attribute replaceInAttribute(Attribute attr, ArrayRef<Attribute> replaced, ArrayRef<Type>) {
  return makeAttribute(storage(attr).item, replaced.front());
}

struct IsRust : DialectInterface::Base<IsRust> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(IsRust)
  IsRust(Dialect *dialect) : Base(dialect) {}
};

struct RustDialect : SelfOwningTypeID, Dialect {
  RustDialect(StringRef name, MLIRContext *context, DialectFunctions functions, void *data)
      : Dialect(name, context, SelfOwningTypeID::getTypeID()), functions(functions),
        whole{data, 0} {}

  Attribute parseItem(DialectAsmParser &parser, bool isType) const {
    return unwrap(functions.parseItem(whole, &parser, parser.getFullSymbolSpec().end(), isType));
  }
  Type parseType(DialectAsmParser &parser) const override {
    Attribute parsed = parseItem(parser, true);
    return parsed ? cast<TypeAttr>(parsed).getValue() : nullptr;
  }
  Attribute parseAttribute(DialectAsmParser &parser, Type) const override {
    return parseItem(parser, false);
  }
  void printType(Type type, DialectAsmPrinter &printer) const override {
    functions.printItem(storage(type).item->declared, wrap(storage(type).parameters), &printer);
  }
  void printAttribute(Attribute attr, DialectAsmPrinter &printer) const override {
    functions.printItem(storage(attr).item->declared, wrap(storage(attr).parameters), &printer);
  }
  Operation *materializeConstant(OpBuilder &builder, Attribute value, Type type,
                                 Location at) override {
    Operation *op = unwrap(functions.constant(whole, wrap(value), wrap(type), wrap(at)));
    return op ? builder.insert(op) : nullptr;
  }

  DialectFunctions functions;
  Declared whole;
  std::deque<Item> items;
};

RustDialect *rustDialect(MlirContext context, MlirStringRef name) {
  Dialect *dialect = unwrap(context)->getLoadedDialect(unwrap(name));
  return dialect && dialect->getRegisteredInterface<IsRust>() ? static_cast<RustDialect *>(dialect)
                                                              : nullptr;
}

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
  void printAssembly(Operation *op, OpAsmPrinter &printer, StringRef) override {
    functions.printOp(declared, wrap(op), &printer);
  }
  LogicalResult verifyInvariants(Operation *op) override;
  LogicalResult verifyRegionInvariants(Operation *op) override {
    return success((!traits.isolated || succeeded(OpTrait::impl::verifyIsIsolatedFromAbove(op))) &&
                   (!traits.symbolTable || succeeded(detail::verifySymbolTable(op))) &&
                   functions.verify(declared, wrap(op), true));
  }

  // There are no properties. Every attribute is in the op's dictionary.
  void populateDefaultAttrs(const OperationName &, NamedAttrList &) override {}
  std::optional<Attribute> getInherentAttr(Operation *op, StringRef name) override {
    return op->getDiscardableAttr(name);
  }
  void setInherentAttr(Operation *op, StringAttr name, Attribute value) override {
    op->setDiscardableAttr(name, value);
  }
  void populateInherentAttrs(Operation *, NamedAttrList &) override {}
  LogicalResult verifyInherentAttrs(OperationName, NamedAttrList &,
                                    function_ref<InFlightDiagnostic()>) override {
    return success();
  }
  int getOpPropertyByteSize() override { return 0; }
  void initProperties(OperationName, OpaqueProperties, OpaqueProperties) override {}
  void deleteProperties(OpaqueProperties) override {}
  void populateDefaultProperties(OperationName, OpaqueProperties) override {}
  LogicalResult setPropertiesFromAttr(OperationName, OpaqueProperties, Attribute,
                                      function_ref<InFlightDiagnostic()> error) override {
    return error() << "this op has no properties; write its attributes in `{..}`, not `<{..}>`";
  }
  Attribute getPropertiesAsAttr(Operation *) override { return {}; }
  void copyProperties(OpaqueProperties, OpaqueProperties) override {}
  bool compareProperties(OpaqueProperties, OpaqueProperties) override { return true; }
  llvm::hash_code hashProperties(OpaqueProperties) override { return {}; }

  DialectFunctions functions;
  Declared declared;
  OpTraits traits;
  SmallVector<TypeID, 8> traitIds{marker()};
};

// The one C++ class through which every declared op implements its interfaces.
struct Interfaces : Op<Interfaces, MemoryEffectOpInterface::Trait, ConditionallySpeculatable::Trait,
                       SymbolOpInterface::Trait, BranchOpInterface::Trait> {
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

LogicalResult RustOp::verifyInvariants(Operation *op) {
  return success(
      functions.verify(declared, wrap(op), false) &&
      (!traits.terminator || succeeded(OpTrait::impl::verifyIsTerminator(op))) &&
      (!traits.symbol || succeeded(SymbolOpInterface::Trait<Interfaces>::verifyTrait(op))));
}

// The driver cannot be told to stop, and would go on to fold invalid IR. The step has failed, so
// that IR is taken from it. It is never freed, since the driver's callers may still point into it.
void abandon(Operation *scope, PatternRewriter &rewriter) {
  auto *driver = dyn_cast_if_present<RewriterBase::Listener>(rewriter.getListener());
  for (Region &region : scope->getRegions()) {
    if (driver)
      region.walk([&](Operation *op) { driver->notifyOperationErased(op); });
    (new Region(scope))->takeBody(region);
  }
}

LogicalResult Canonicaliser::matchAndRewrite(Operation *op, PatternRewriter &rewriter) const {
  Operation *scope = op->getParentWithTrait<OpTrait::IsIsolatedFromAbove>();
  RustOp &rust = RustOp::of(op);
  Verdict verdict = rust.functions.canonicalise(rust.declared, wrap(op),
                                                wrap(static_cast<RewriterBase *>(&rewriter)));
  if (verdict == Verdict::Stop && scope)
    abandon(scope, rewriter);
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

} // namespace

extern "C" {

// `name` must be new, and it and `data` must outlive the context.
void beaverDialectCreate(MlirContext context, MlirStringRef name, DialectFunctions functions,
                         void *data) {
  auto dialect = std::make_unique<RustDialect>(unwrap(name), unwrap(context), functions, data);
  dialect->addInterfaces<IsRust, Inliner>();
  unwrap(context)->getOrLoadDialect(unwrap(name), dialect->Dialect::getTypeID(),
                                    [&] { return std::move(dialect); });
}

void beaverDialectAddItem(MlirContext context, MlirStringRef owner, MlirStringRef name,
                          bool isType) {
  RustDialect &dialect = *rustDialect(context, owner);
  Item &item = dialect.items.emplace_back();
  item.declared = {dialect.whole.data, dialect.items.size() - 1};
  item.name = unwrap(name).str();
  item.isType = isType;
  auto hasTrait = [](TypeID id) { return id == marker(); };
  if (!isType) {
    dialect.addAttribute(item.id, AbstractAttribute::get(dialect, {}, hasTrait, walkItem<Attribute>,
                                                         replaceInAttribute, item.id, item.name));
    return detail::AttributeUniquer::registerAttribute<RustAttr>(unwrap(context), item.id);
  }
  detail::InterfaceMap interfaces;
  interfaces.insertModels<MemRefElementTypeInterface::Model<RustType>>();
  dialect.addType(item.id, AbstractType::get(dialect, std::move(interfaces), hasTrait,
                                             walkItem<Type>, replaceInType, item.id, item.name));
  detail::TypeUniquer::registerType<RustType>(unwrap(context), item.id);
}

void beaverDialectAddOp(MlirContext context, MlirStringRef owner, MlirStringRef name,
                        size_t position, const OpTraits *given) {
  const OpTraits &traits = *given;
  auto op = std::make_unique<RustOp>(unwrap(name), rustDialect(context, owner), position, traits);
  bool hasEffects = traits.reads || traits.writes || traits.allocates || traits.frees;
  op->addTrait<OpTrait::HasRecursiveMemoryEffects>(traits.pure && traits.hasRegions);
  op->addTrait<OpTrait::IsCommutative>(traits.commutative);
  op->addTrait<OpTrait::ConstantLike>(traits.constant);
  op->addTrait<OpTrait::IsTerminator>(traits.terminator);
  op->addTrait<OpTrait::NoTerminator>(traits.noTerminator);
  op->addTrait<OpTrait::IsIsolatedFromAbove>(traits.isolated);
  op->addTrait<OpTrait::SymbolTable>(traits.symbolTable);
  detail::InterfaceMap &interfaces = op->getInterfaceMap();
  if (hasEffects || (traits.pure && !traits.hasRegions))
    interfaces.insertModels<MemoryEffectOpInterface::Model<Interfaces>>();
  if (traits.pure)
    interfaces.insertModels<ConditionallySpeculatable::Model<Interfaces>>();
  if (traits.symbol)
    interfaces.insertModels<SymbolOpInterface::Model<Interfaces>>();
  if (traits.branches)
    interfaces.insertModels<BranchOpInterface::Model<Interfaces>>();
  RegisteredOperationName::insert(std::move(op), {});
}

Declared beaverContextDeclared(MlirContext context, MlirStringRef name) {
  RustDialect *dialect = rustDialect(context, name);
  return dialect ? dialect->whole : Declared{};
}

Declared beaverOperationDeclared(MlirOperation op) {
  return unwrap(op)->getName().hasTrait(marker()) ? RustOp::of(unwrap(op)).declared : Declared{};
}

Declared beaverTypeDeclared(MlirType type, MlirAttribute *parameters) {
  if (!unwrap(type).getAbstractType().hasTrait(marker()))
    return {};
  *parameters = wrap(storage(unwrap(type)).parameters);
  return storage(unwrap(type)).item->declared;
}

Declared beaverAttributeDeclared(MlirAttribute attr, MlirAttribute *parameters) {
  if (!unwrap(attr).getAbstractAttribute().hasTrait(marker()))
    return {};
  *parameters = wrap(storage(unwrap(attr)).parameters);
  return storage(unwrap(attr)).item->declared;
}

MlirAttribute beaverItemMake(MlirStringRef owner, size_t position, MlirAttribute wrapped) {
  Attribute parameters = unwrap(wrapped);
  const Item *item = &rustDialect(wrap(parameters.getContext()), owner)->items[position];
  return wrap(item->isType ? TypeAttr::get(makeType(item, parameters))
                           : makeAttribute(item, parameters));
}
}
