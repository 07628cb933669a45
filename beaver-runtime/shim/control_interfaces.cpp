// The interfaces through which MLIR follows declared functions, calls, branches and loops, and inlines them.
#include "dialect_op.h"

#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/Interfaces/CastInterfaces.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionImplementation.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Transforms/InliningUtils.h"

namespace {

template <typename Self, template <typename> class... Traits>
struct WithPortAttributes : RustView<Self, ArgAndResultAttrsOpInterface::Trait, Traits...> {
  using RustView<Self, ArgAndResultAttrsOpInterface::Trait, Traits...>::RustView;

  ArrayAttr get(StringRef name) { return this->getOperation()->template getAttrOfType<ArrayAttr>(name); }
  void set(StringRef name, ArrayAttr all) {
    all ? this->getOperation()->setAttr(name, all) : void(this->getOperation()->removeAttr(name));
  }
  ArrayAttr getArgAttrsAttr() { return get("arg_attrs"); }
  ArrayAttr getResAttrsAttr() { return get("res_attrs"); }
  void setArgAttrsAttr(ArrayAttr all) { set("arg_attrs", all); }
  void setResAttrsAttr(ArrayAttr all) { set("res_attrs", all); }
  Attribute removeArgAttrsAttr() { return this->getOperation()->removeAttr("arg_attrs"); }
  Attribute removeResAttrsAttr() { return this->getOperation()->removeAttr("res_attrs"); }
};

struct Function
    : WithPortAttributes<Function, SymbolOpInterface::Trait, CallableOpInterface::Trait, FunctionOpInterface::Trait> {
  using WithPortAttributes::WithPortAttributes;

  FunctionType getFunctionType() { return cast<FunctionType>(unwrap(ask(&InterfaceFunctions::signature))); }
  void setFunctionTypeAttr(TypeAttr type) { ask(&InterfaceFunctions::setSignature, wrap(type.getValue())); }
  ArrayRef<Type> getArgumentTypes() { return getFunctionType().getInputs(); }
  ArrayRef<Type> getResultTypes() { return getFunctionType().getResults(); }
  bool isDeclaration() { return getOperation()->getRegion(0).empty(); }
  Region *getCallableRegion() { return isDeclaration() ? nullptr : &getOperation()->getRegion(0); }
};

struct Call : WithPortAttributes<Call, CallOpInterface::Trait> {
  using WithPortAttributes::WithPortAttributes;

  CallInterfaceCallable getCallableForCallee() {
    Fold callee = ask(&InterfaceFunctions::callee);
    return callee.value.ptr ? CallInterfaceCallable(unwrap(callee.value))
                            : CallInterfaceCallable(cast<SymbolRefAttr>(unwrap(callee.constant)));
  }
  void setCalleeFromCallable(CallInterfaceCallable callee) {
    CallInterfaceCallable old = getCallableForCallee();
    if (isa<Value>(old) && isa<Value>(callee))
      return getOperation()->replaceUsesOfWith(cast<Value>(old), cast<Value>(callee));
    for (NamedAttribute entry : getOperation()->getAttrDictionary())
      if (isa<SymbolRefAttr>(callee) && entry.getValue() == dyn_cast<SymbolRefAttr>(old))
        getOperation()->setAttr(entry.getName(), cast<SymbolRefAttr>(callee));
  }
  OperandRange getArgOperands() { return rust().operands(*this, Operands::Arguments); }
  MutableOperandRange getArgOperandsMutable() { return rust().mutableOperands(*this, Operands::Arguments); }
};

int numberOf(RegionSuccessor successor) {
  return successor.isParent() ? -1 : int(successor.getSuccessor()->getRegionNumber());
}

struct Exit : RustView<Exit, RegionBranchTerminatorOpInterface::Trait, BranchOpInterface::Trait> {
  using RustView::RustView;
  using RegionBranchTerminatorOpInterface::Trait<Exit>::getSuccessorRegions;

  MutableOperandRange getMutableSuccessorOperands(RegionSuccessor successor) {
    return rust().mutableOperands(*this, Operands::Passed, numberOf(successor));
  }
  SuccessorOperands getSuccessorOperands(unsigned index) {
    return SuccessorOperands(rust().mutableOperands(*this, Operands::Successor, index));
  }
  Block *getSuccessorForOperands(ArrayRef<Attribute> constants) {
    int taken = constants.size() == (*this)->getNumOperands() ? ask(&InterfaceFunctions::taken, constants.data()) : -1;
    return taken < 0 ? nullptr : (*this)->getSuccessor(taken);
  }
};

struct Flow : RustView<Flow, RegionBranchOpInterface::Trait> {
  using RustView::RustView;
  using RegionBranchOpInterface::Trait<Flow>::getSuccessorRegions;

  void add(int from, const Attribute *constants, SmallVectorImpl<RegionSuccessor> &successors) {
    Operation *op = getOperation();
    SmallVector<Edge, 4> edges(op->getNumRegions() + 1);
    for (Edge edge : ArrayRef(edges.data(), ask(&InterfaceFunctions::flow, from, constants, edges.data()))) {
      if (edge.region < 0) {
        successors.emplace_back(op, op->getResults().slice(edge.start, edge.length));
        continue;
      }
      Region &region = op->getRegion(edge.region);
      successors.emplace_back(&region, region.getArguments().slice(edge.start, edge.length));
    }
  }
  void getSuccessorRegions(RegionBranchPoint point, SmallVectorImpl<RegionSuccessor> &successors) {
    Operation *exit = point.getTerminatorPredecessorOrNull();
    add(exit ? int(exit->getParentRegion()->getRegionNumber()) : -1, nullptr, successors);
  }
  void getEntrySuccessorRegions(ArrayRef<Attribute> constants, SmallVectorImpl<RegionSuccessor> &successors) {
    add(-1, constants.size() == (*this)->getNumOperands() ? constants.data() : nullptr, successors);
  }
  OperandRange getEntrySuccessorOperands(RegionSuccessor successor) {
    return rust().operands(*this, Operands::Entry, numberOf(successor));
  }
  void getRegionInvocationBounds(ArrayRef<Attribute>, SmallVectorImpl<InvocationBounds> &bounds) {
    bool isOnce = rust().traits.has.runsOneRegion;
    bounds.append((*this)->getNumRegions(), isOnce ? InvocationBounds(0, 1) : InvocationBounds::getUnknown());
  }
};

struct Loop : RustView<Loop, LoopLikeOpInterface::Trait> {
  using RustView::RustView;

  struct Carried {
    MutableArrayRef<OpOperand> start, next;
    Block::BlockArgListType arguments;
  };
  // MLIR expects each carried value to have an operand, an argument, a yielded value and a result.
  std::optional<Carried> carried() {
    Operation *op = getOperation();
    if (!rust().traits.has.flow || op->getNumRegions() != 1 || !op->getRegion(0).hasOneBlock())
      return std::nullopt;
    Region &body = op->getRegion(0);
    auto exit = body.front().empty() ? nullptr : dyn_cast<RegionBranchTerminatorOpInterface>(body.front().back());
    SmallVector<RegionSuccessor, 2> successors;
    Flow(op).add(0, nullptr, successors);
    auto again = llvm::find_if(successors, [](RegionSuccessor next) { return !next.isParent(); });
    size_t count = op->getNumResults();
    if (!exit || again == successors.end() || !count || again->getSuccessorInputs().size() != count)
      return std::nullopt;
    unsigned first = cast<BlockArgument>(again->getSuccessorInputs().front()).getArgNumber();
    return Carried{rust().mutableOperands(op, Operands::Entry, 0), exit.getMutableSuccessorOperands(*again),
                   body.getArguments().slice(first, count)};
  }
  MutableArrayRef<OpOperand> getInitsMutable() { return carried().value_or(Carried()).start; }
  Block::BlockArgListType getRegionIterArgs() { return carried().value_or(Carried()).arguments; }
  std::optional<MutableArrayRef<OpOperand>> getYieldedValuesMutable() {
    auto all = carried();
    return all ? std::optional(all->next) : std::nullopt;
  }
  std::optional<ResultRange> getLoopResults() { return carried() ? std::optional((*this)->getResults()) : std::nullopt; }
  SmallVector<Region *> getLoopRegions() { return llvm::to_vector(llvm::make_pointer_range((*this)->getRegions())); }

  std::optional<SmallVector<Value>> getLoopInductionVars() {
    Value counter = unwrap(ask(&InterfaceFunctions::counter).value);
    return counter ? std::optional(SmallVector<Value>{counter}) : std::nullopt;
  }
  std::optional<SmallVector<OpFoldResult>> bound(Fold Counter::*which) {
    Counter counter = ask(&InterfaceFunctions::counter);
    return counter.value.ptr ? std::optional(SmallVector<OpFoldResult>{unwrap(counter.*which)}) : std::nullopt;
  }
  auto getLoopLowerBounds() { return bound(&Counter::lower); }
  auto getLoopUpperBounds() { return bound(&Counter::upper); }
  auto getLoopSteps() { return bound(&Counter::step); }
};

// MLIR does not say which op it asks about, so the op's verifier decides which types it takes.
struct Cast : RustView<Cast, CastOpInterface::Trait> {
  using RustView::RustView;
  static bool areCastCompatible(TypeRange, TypeRange) { return true; }
};

bool isDeclared(Operation *op) { return op->getName().hasTrait(RustDialect::marker()); }

bool allowsInlining(Operation *op, Operation *call, Operation *callee) {
  if (!isDeclared(op))
    return true;
  RustOp &rust = RustOp::of(op);
  return !rust.traits.noInline &&
         (!rust.traits.has.asksToInline || rust.interfaces.mayInline(rust.declared, wrap(op), wrap(call), wrap(callee)));
}

struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *call, Operation *callee, bool) const override {
    return !call->hasAttr("no_inline") && !callee->hasAttr("no_inline") && allowsInlining(call, call, callee) &&
           allowsInlining(callee, call, callee);
  }
  // Any other op that ends a function, or must be directly in one, would lose its meaning elsewhere.
  bool isLegalToInline(Operation *op, Region *, bool, IRMapping &) const override {
    const OpTraits &traits = RustOp::of(op).traits;
    bool isTied = traits.hasParents || (traits.terminator && op->getNumSuccessors() == 0);
    return !traits.noInline && (traits.has.returnLike || !isTied || !isa<CallableOpInterface>(op->getParentOp()));
  }
  // Only a function's body is known to take more blocks.
  bool isLegalToInline(Region *destination, Region *source, bool, IRMapping &) const override {
    Operation *holder = destination->getParentOp();
    return source->hasOneBlock() ||
           (RustOp::of(holder).traits.has.function && !holder->hasTrait<OpTrait::SingleBlock>());
  }
  void handleTerminator(Operation *op, Block *next) const override {
    if (!RustOp::of(op).traits.has.returnLike)
      return;
    OpBuilder(op).create(OperationState(op->getLoc(), "cf.br", op->getOperands(), {}, {}, next));
    op->erase();
  }
  void handleTerminator(Operation *op, ValueRange results) const override {
    for (auto [result, value] : llvm::zip(results, op->getOperands()))
      result.replaceAllUsesWith(value);
  }
  Operation *materializeCallConversion(OpBuilder &builder, Value value, Type type, Location at) const override {
    auto *dialect = static_cast<RustDialect *>(getDialect());
    Operation *op = unwrap(dialect->interfaces.cast(dialect->whole, wrap(value), wrap(type), wrap(at)));
    return op ? builder.insert(op) : nullptr;
  }
};

// MLIR's analyses would take a terminator that they cannot follow for one that is never reached.
LogicalResult verifyExits(Operation *op, function_ref<bool(Operation *)> isKnown) {
  for (Region &region : op->getRegions())
    for (Block &block : region) {
      Operation *exit = block.empty() ? nullptr : &block.back();
      if (!exit || !exit->hasTrait<OpTrait::IsTerminator>())
        return op->emitOpError("needs a terminator at the end of each block");
      if (!exit->getNumSuccessors() && !isKnown(exit))
        return exit->emitOpError("cannot end a region of '") << op->getName() << "', since it lacks `returns`";
    }
  return success();
}

LogicalResult verifyFunction(Function function) {
  if (function.isDeclaration() && function.isPublic())
    return function.emitOpError("symbol declaration cannot have public visibility");
  auto isKnown = [](Operation *exit) { return exit->hasTrait<OpTrait::ReturnLike>() || !exit->getNumOperands(); };
  return success(succeeded(function_interface_impl::verifyTrait(cast<FunctionOpInterface>(*function))) &&
                 succeeded(verifyExits(function, isKnown)));
}

LogicalResult verifyReturn(Operation *op) {
  auto function = dyn_cast_if_present<FunctionOpInterface>(op->getParentOp());
  if (!function || llvm::equal(op->getOperandTypes(), function.getResultTypes()))
    return success();
  return op->emitOpError("gives (") << op->getOperandTypes() << "), but @" << function.getName() << " returns ("
                                    << function.getResultTypes() << ")";
}

} // namespace

void RustDialect::addInliner() { addInterfaces<Inliner>(); }

void RustOp::addControlInterfaces() {
  const OpInterfaces &has = traits.has;
  detail::InterfaceMap &all = getInterfaceMap();
  addTrait<OpTrait::ReturnLike>(has.returnLike);
  addTrait<OpTrait::SingleBlock>(traits.singleBlock);
  // A model looks up the interfaces that its own builds on, so those come first.
  if (has.function)
    all.insertModels<SymbolOpInterface::Model<Function>, ArgAndResultAttrsOpInterface::Model<Function>,
                     CallableOpInterface::Model<Function>, FunctionOpInterface::Model<Function>>();
  if (has.call)
    all.insertModels<ArgAndResultAttrsOpInterface::Model<Call>, CallOpInterface::Model<Call>>();
  if (has.returns)
    all.insertModels<RegionBranchTerminatorOpInterface::Model<Exit>>();
  if (has.branch)
    all.insertModels<BranchOpInterface::Model<Exit>>();
  if (has.flow)
    all.insertModels<RegionBranchOpInterface::Model<Flow>>();
  if (has.loop)
    all.insertModels<LoopLikeOpInterface::Model<Loop>>();
  if (has.cast)
    all.insertModels<CastOpInterface::Model<Cast>>();
}

// These remove the values that nothing uses from the op and from its terminators.
void RustOp::addFlowPatterns(RewritePatternSet &patterns) {
  if (traits.has.flow && traits.has.resizes)
    populateRegionBranchOpInterfaceCanonicalizationPatterns(patterns, getName().getValue());
}

LogicalResult RustOp::verifyControl(Operation *op) {
  const OpInterfaces &has = traits.has;
  auto isFollowed = [](Operation *exit) {
    StringRef name = exit->getName().getStringRef();
    return isa<RegionBranchTerminatorOpInterface>(exit) || name == "ub.unreachable" || name == "llvm.unreachable";
  };
  for (unsigned index = 0; has.branch && index < op->getNumSuccessors(); ++index)
    if (failed(detail::verifyBranchSuccessorOperands(op, index, Exit(op).getSuccessorOperands(index))))
      return failure();
  return success((!has.function || succeeded(verifyFunction(Function(op)))) &&
                 (!has.returnLike || succeeded(verifyReturn(op))) &&
                 (!has.flow || (succeeded(verifyExits(op, isFollowed)) &&
                                succeeded(detail::verifyRegionBranchOpInterface(op)))));
}

ParseResult RustOp::parseFunction(OpAsmParser &parser, OperationState &state) {
  auto signature = [](Builder &builder, ArrayRef<Type> inputs, ArrayRef<Type> results,
                      function_interface_impl::VariadicFlag, std::string &) {
    return builder.getFunctionType(inputs, results);
  };
  Builder &builder = parser.getBuilder();
  return function_interface_impl::parseFunctionOp(parser, state, false, builder.getStringAttr("function_type"), signature,
                                                  builder.getStringAttr("arg_attrs"), builder.getStringAttr("res_attrs"));
}

void RustOp::printFunction(Operation *op, OpAsmPrinter &printer) {
  Builder builder(op);
  function_interface_impl::printFunctionOp(printer, cast<FunctionOpInterface>(op), false, "function_type",
                                           builder.getStringAttr("arg_attrs"), builder.getStringAttr("res_attrs"));
}
