// The description of an op that is declared in Rust, which the files of its interfaces share.
#pragma once

#include "dialect.h"

#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;

// Which of MLIR's interfaces an op has, by a mark or by a trait in Rust.
struct OpInterfaces {
  bool function, call, returns, returnLike, branch, flow, runsOneRegion, loop, resizes, asksToInline, cast,
      effects, hasOwnEffects, speculates, variable, accesses, view, destinations, bufferizes, tiles, ranges;
};

struct OpTraits {
  bool pure, hasRegions, commutative, constant, terminator, noTerminator, isolated, symbol, symbolTable,
      usesSymbols, noInline, hasParents, folds, canonicalises, properties, namesValues, sameShape,
      sameElementType, elementwise, verifies, graph, allocationScope, affineScope, hasFunctionText,
      singleBlock;
  // The position of the attribute that answers to `sym_name`, or a negative number.
  int symbolName;
  OpInterfaces has;
};

struct RustOp : SelfOwningTypeID, OperationName::Impl {
  RustOp(StringRef name, RustDialect *dialect, size_t position, OpTraits traits)
      : Impl(name, dialect, SelfOwningTypeID::getTypeID(), {}), functions(dialect->functions),
        interfaces(dialect->interfaces),
        declared{dialect->whole.data, position}, traits(traits) {}

  static RustOp &of(Operation *op) { return *static_cast<RustOp *>(op->getName().getImpl()); }

  template <template <typename> class Trait> void addTrait(bool isWanted) {
    if (isWanted)
      traitIds.push_back(TypeID::get<Trait>());
  }
  bool hasTrait(TypeID id) override { return llvm::is_contained(traitIds, id); }

  void getCanonicalizationPatterns(RewritePatternSet &patterns, MLIRContext *context) override;
  LogicalResult foldHook(Operation *op, ArrayRef<Attribute> constants,
                         SmallVectorImpl<OpFoldResult> &results) override;
  OperationName::ParseAssemblyFn getParseAssemblyFn() override;
  void printAssembly(Operation *op, OpAsmPrinter &printer, StringRef bareDialect) override;
  LogicalResult verifyInvariants(Operation *op) override;
  LogicalResult verifyRegionInvariants(Operation *op) override;

  // Each of these is in the file of its interfaces.
  void addControlInterfaces();
  void addMemoryInterfaces();
  void addValueInterfaces();
  LogicalResult verifyControl(Operation *op);
  ParseResult parseFunction(OpAsmParser &parser, OperationState &state);
  void printFunction(Operation *op, OpAsmPrinter &printer);
  void addFlowPatterns(RewritePatternSet &patterns);

  OperandRange operands(Operation *op, Operands which, int index = 0) {
    Run run = interfaces.operands(declared, wrap(op), which, index);
    return op->getOperands().slice(run.start, run.length);
  }
  MutableOperandRange mutableOperands(Operation *op, Operands which, int index = 0) {
    Run run = interfaces.operands(declared, wrap(op), which, index);
    SmallVector<MutableOperandRange::OperandSegment, 1> segments;
    if (run.segment >= 0)
      segments.emplace_back(run.segment, *op->getAttrDictionary().getNamed("operandSegmentSizes"));
    return MutableOperandRange(op, run.start, run.length, segments);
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

  const DialectFunctions &functions;
  const InterfaceFunctions &interfaces;
  Declared declared;
  OpTraits traits;
  SmallVector<TypeID, 8> traitIds{RustDialect::marker()};
  // It has an entry for each of the op's own attributes.
  SmallVector<Attribute> defaults;
};

// MLIR's models of an interface call the methods of a C++ class, and one class serves every declared op.
template <typename Self, template <typename> class... Traits> struct RustView : Op<Self, Traits...> {
  using Op<Self, Traits...>::Op;
  static StringRef getOperationName() { return ""; }

  RustOp &rust() { return RustOp::of(this->getOperation()); }
  // Calls one of the functions in Rust about this op.
  template <typename Function, typename... Rest> auto ask(Function InterfaceFunctions::*function, Rest... rest) {
    return (rust().interfaces.*function)(rust().declared, wrap(this->getOperation()), rest...);
  }
};

inline OpFoldResult unwrap(Fold fold) {
  return fold.value.ptr ? OpFoldResult(unwrap(fold.value)) : OpFoldResult(unwrap(fold.constant));
}
