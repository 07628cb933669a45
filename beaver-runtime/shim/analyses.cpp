// MLIR's analyses, what its interfaces say of any op, and its solver of data flow for lattices in Rust.
#include "numbers.h"

#include "mlir/Analysis/AliasAnalysis.h"
#include "mlir/Analysis/CallGraph.h"
#include "mlir/Analysis/DataFlow/DeadCodeAnalysis.h"
#include "mlir/Analysis/DataFlow/DenseAnalysis.h"
#include "mlir/Analysis/DataFlow/IntegerRangeAnalysis.h"
#include "mlir/Analysis/DataFlow/LivenessAnalysis.h"
#include "mlir/Analysis/DataFlow/Utils.h"
#include "mlir/Analysis/Liveness.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "llvm/ADT/SCCIterator.h"

using namespace mlir;
using namespace mlir::dataflow;

// Rust keeps the states, and each has a number there. Zero is that of a place which nothing has reached.
struct Lattices {
  void *data;
  bool (*join)(void *, size_t *into, size_t from);
  bool (*unknown)(void *, size_t *into, MlirValue);
  bool (*transfer)(void *, size_t *into, MlirOperation, const size_t *given, size_t count, size_t position);
  // Reports the state of a value, or those before and after an op.
  void (*report)(void *, const void *key, size_t first, size_t second);
};

enum class Direction : int { SparseForward, SparseBackward, DenseForward, DenseBackward };
enum class Values : int { Arguments, Destinations, ViewSource, Counters, Start, Carried, Next };

struct Pointers {
  void (*callback)(void *, const void *);
  void *data;

  void operator()(Value value) const { callback(data, value.getAsOpaquePointer()); }
  void operator()(Operation *op) const { callback(data, op); }
};

namespace {

// The other functions may be another thread's, so calls are followed only where the root holds them.
struct Solver : DataFlowSolver {
  Solver(Operation *root, bool followsCalls = true)
      : DataFlowSolver(DataFlowConfig().setInterprocedural(followsCalls && root->hasTrait<OpTrait::SymbolTable>())),
        root(root) {
    loadBaselineAnalyses(*this);
    (void)getOrCreateState<PredecessorState>(getProgramPointAfter(root))->setHasUnknownPredecessors();
  }
  bool run() { return succeeded(initializeAndRun(root)); }

  Operation *root;
  SymbolTableCollection tables;
};

ChangeResult changed(bool is) { return is ? ChangeResult::Change : ChangeResult::NoChange; }

template <typename Base> struct State : Base {
  using Base::Base;
  ChangeResult join(const Base &other) override {
    size_t from = static_cast<const State &>(other).number;
    return changed(from && lattices->join(lattices->data, &number, from));
  }
  ChangeResult meet(const Base &other) override { return join(other); }
  void print(raw_ostream &stream) const override { stream << number; }

  const Lattices *lattices = nullptr;
  size_t number = 0;
};

struct SparseState : State<AbstractSparseLattice> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SparseState)
  using State::State;
};

struct DenseState : State<AbstractDenseLattice> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DenseState)
  using State::State;
};

template <typename Base, typename Own> struct InRust : Base {
  template <typename... Rest>
  InRust(DataFlowSolver &solver, const Lattices *lattices, Rest &...rest) : Base(solver, rest...), lattices(lattices) {}

  Own *bound(const Own *state) {
    const_cast<Own *>(state)->lattices = lattices;
    return const_cast<Own *>(state);
  }
  void unknown(Own *state, Value value = {}) {
    this->propagateIfChanged(state, changed(lattices->unknown(lattices->data, &state->number, wrap(value))));
  }
  void transfer(Operation *op, ArrayRef<const Own *> given, ArrayRef<Own *> wanted) {
    auto numbers = llvm::map_to_vector<4>(given, [](const Own *state) { return state->number; });
    for (auto [position, state] : llvm::enumerate(wanted))
      this->propagateIfChanged(state, changed(lattices->transfer(lattices->data, &state->number, wrap(op),
                                                                 numbers.data(), numbers.size(), position)));
  }

  const Lattices *lattices;
};

template <typename Base> struct Sparse : InRust<Base, SparseState> {
  using InRust<Base, SparseState>::InRust;
  SparseState *getLatticeElement(Value value) override { return this->bound(Base::getLatticeElement(value)); }
  };

struct SparseForward : Sparse<SparseForwardDataFlowAnalysis<SparseState>> {
  using Sparse::Sparse;
  void setToEntryState(SparseState *state) override { unknown(state, state->getAnchor()); }
  LogicalResult visitOperation(Operation *op, ArrayRef<const SparseState *> operands,
                               ArrayRef<SparseState *> results) override {
    return transfer(op, operands, results), success();
  }
  // MLIR gives the states of the call's arguments, which need not be all its operands.
  void visitExternalCall(CallOpInterface call, ArrayRef<const SparseState *>, ArrayRef<SparseState *> results) override {
    auto state = [&](Value operand) -> const SparseState * { return getLatticeElement(operand); };
    transfer(call, llvm::map_to_vector(call->getOperands(), state), results);
  }
};

struct SparseBackward : Sparse<SparseBackwardDataFlowAnalysis<SparseState>> {
  using Sparse::Sparse;
  void setToExitState(SparseState *state) override { unknown(state, state->getAnchor()); }
  LogicalResult visitOperation(Operation *op, ArrayRef<SparseState *> operands,
                               ArrayRef<const SparseState *> results) override {
    return transfer(op, results, operands), success();
  }
  void visitBranchOperand(OpOperand &operand) override { setToExitState(getLatticeElement(operand.get())); }
  void visitCallOperand(OpOperand &operand) override { setToExitState(getLatticeElement(operand.get())); }
  void visitNonControlFlowArguments(RegionSuccessor &, ArrayRef<BlockArgument>) override {}
};

template <typename Base> struct Dense : InRust<Base, DenseState> {
  using InRust<Base, DenseState>::InRust;
  DenseState *getLattice(LatticeAnchor anchor) override { return this->bound(Base::getLattice(anchor)); }
  LogicalResult visitOperation(Operation *op, const DenseState &from, DenseState *to) override {
    return this->transfer(op, &from, to), success();
  }
  void visitCallControlFlowTransfer(CallOpInterface call, CallControlFlowAction action, const DenseState &from,
                                    DenseState *to) override {
    action == CallControlFlowAction::ExternalCallee ? this->transfer(call, &from, to)
                                                    : this->propagateIfChanged(to, to->join(from));
  }
};

struct DenseForward : Dense<DenseForwardDataFlowAnalysis<DenseState>> {
  using Dense::Dense;
  void setToEntryState(DenseState *state) override { unknown(state); }
};

struct DenseBackward : Dense<DenseBackwardDataFlowAnalysis<DenseState>> {
  using Dense::Dense;
  void setToExitState(DenseState *state) override { unknown(state); }
};

// MLIR ends the process when it is asked about a type that has no layout.
bool hasLayout(Type type) {
  auto check = [](Type each) {
    bool isKnown = isa<IntegerType, IndexType, FloatType, ComplexType, VectorType, DataLayoutTypeInterface>(each);
    bool holdsOthers = isa<ComplexType, VectorType>(each) || each.getDialect().getNamespace() == "llvm";
    return !isKnown ? WalkResult::interrupt() : holdsOthers ? WalkResult::advance() : WalkResult::skip();
  };
  return !type.walk<WalkOrder::PreOrder>(check).wasInterrupted();
}

} // namespace

// Each is made when it is first asked.
struct Analyses {
  template <typename Analysis> Analysis &get(std::optional<Analysis> &slot) {
    return slot ? *slot : slot.emplace(root);
  }
  template <typename State, typename Load> const State *solved(std::optional<Solver> &slot, Value value, Load load) {
    if (!slot) {
      load(slot.emplace(root));
      if (!slot->run())
        slot->eraseAllStates();
    }
    return value ? slot->lookupState<State>(value) : nullptr;
  }

  Operation *root;
  std::optional<Solver> constants = {}, ranges = {}, needs = {};
  std::optional<mlir::Liveness> liveness = {};
  std::optional<AliasAnalysis> aliases = {};
  std::optional<PostDominanceInfo> postDominance = {};
  std::optional<CallGraph> calls = {};
  std::optional<DataLayout> layout = {};
};

extern "C" {

bool beaverSolve(MlirOperation wrapped, Direction direction, bool followsCalls, const Lattices *lattices) {
  Solver solver(unwrap(wrapped), followsCalls);
  direction == Direction::SparseForward    ? void(solver.load<SparseForward>(lattices))
  : direction == Direction::SparseBackward ? void(solver.load<SparseBackward>(lattices, solver.tables))
  : direction == Direction::DenseForward   ? void(solver.load<DenseForward>(lattices))
                                           : void(solver.load<DenseBackward>(lattices, solver.tables));
  if (!solver.run())
    return false;
  auto number = [](const auto *state) { return state ? state->number : 0; };
  auto report = [&](Value value) {
    lattices->report(lattices->data, value.getAsOpaquePointer(), number(solver.lookupState<SparseState>(value)), 0);
  };
  solver.root->walk([&](Block *block) {
    if (direction < Direction::DenseForward)
      llvm::for_each(block->getArguments(), report);
    for (Operation &op : *block)
      if (direction < Direction::DenseForward)
        llvm::for_each(op.getResults(), report);
      else
        lattices->report(lattices->data, &op, number(solver.lookupState<DenseState>(solver.getProgramPointBefore(&op))),
                         number(solver.lookupState<DenseState>(solver.getProgramPointAfter(&op))));
  });
  return true;
}

Analyses *beaverAnalysesCreate(MlirOperation root) { return new Analyses{unwrap(root)}; }
void beaverAnalysesDestroy(Analyses *all) { delete all; }

MlirAttribute beaverAnalysesConstant(Analyses *all, MlirValue value) {
  auto *state = all->solved<Lattice<ConstantValue>>(all->constants, unwrap(value), [](Solver &) {});
  return wrap(state && !state->getValue().isUninitialized() ? state->getValue().getConstantValue() : Attribute());
}

bool beaverAnalysesIsReached(Analyses *all, MlirBlock block) {
  all->solved<Lattice<ConstantValue>>(all->constants, {}, [](Solver &) {});
  auto *state = all->constants->lookupState<Executable>(all->constants->getProgramPointBefore(unwrap(block)));
  return state && state->isLive();
}

void beaverAnalysesRange(Analyses *all, MlirValue value, Bounds *result) {
  auto load = [](Solver &solver) { solver.load<IntegerRangeAnalysis>(); };
  auto *state = all->solved<IntegerValueRangeLattice>(all->ranges, unwrap(value), load);
  *result = state && !state->getValue().isUninitialized() ? boundsOf(state->getValue().getValue()) : UNBOUNDED;
}

bool beaverAnalysesIsNeeded(Analyses *all, MlirValue value) {
  auto load = [](Solver &solver) { solver.load<LivenessAnalysis>(solver.tables); };
  auto *state = all->solved<dataflow::Liveness>(all->needs, unwrap(value), load);
  return !state || state->isLive;
}

bool beaverAnalysesIsDeadAfter(Analyses *all, MlirValue value, MlirOperation op) {
  return all->get(all->liveness).isDeadAfter(unwrap(value), unwrap(op));
}

bool beaverAnalysesMayAlias(Analyses *all, MlirValue first, MlirValue second) {
  return !all->get(all->aliases).alias(unwrap(first), unwrap(second)).isNo();
}

bool beaverAnalysesPostDominates(Analyses *all, MlirOperation later, MlirOperation earlier) {
  return all->get(all->postDominance).properlyPostDominates(unwrap(later), unwrap(earlier), false);
}

// Returns false if the function has no body, or calls something that has none in the root.
bool beaverAnalysesCallees(Analyses *all, MlirOperation function, Pointers report) {
  auto callable = dyn_cast<CallableOpInterface>(unwrap(function));
  CallGraphNode *node = callable ? all->get(all->calls).lookupNode(callable.getCallableRegion()) : nullptr;
  if (!node)
    return false;
  for (const CallGraphNode::Edge &edge : *node) {
    if (edge.getTarget()->isExternal())
      return false;
    report(edge.getTarget()->getCallableRegion()->getParentOp());
  }
  return true;
}

// Reports the functions that call each other together, after those that they call. A null ends each group.
void beaverAnalysesCallOrder(Analyses *all, Pointers report) {
  const CallGraph *graph = &all->get(all->calls);
  for (auto group = llvm::scc_begin(graph); !group.isAtEnd(); ++group) {
    for (CallGraphNode *node : *group)
      if (!node->isExternal())
        report(node->getCallableRegion()->getParentOp());
    report(static_cast<Operation *>(nullptr));
  }
}

const DataLayout *beaverAnalysesDataLayout(Analyses *all) {
  return all->layout ? &*all->layout : &all->layout.emplace(DataLayout::closest(all->root));
}

// The alignment is zero if the type has no fixed layout.
Layout beaverDataLayoutOf(const DataLayout *layout, MlirType type) {
  if (!hasLayout(unwrap(type)) || layout->getTypeSizeInBits(unwrap(type)).isScalable())
    return {};
  return {layout->getTypeSizeInBits(unwrap(type)), layout->getTypeABIAlignment(unwrap(type))};
}

// It is a symbol's name or a value, and otherwise the op is no call.
bool beaverOperationCallee(MlirOperation op, MlirAttribute *symbol, MlirValue *value) {
  auto call = dyn_cast<CallOpInterface>(unwrap(op));
  if (!call)
    return false;
  *symbol = wrap(Attribute(dyn_cast_if_present<SymbolRefAttr>(call.getCallableForCallee())));
  *value = wrap(dyn_cast_if_present<Value>(call.getCallableForCallee()));
  return true;
}

MlirType beaverOperationSignature(MlirOperation op) {
  auto callable = dyn_cast<CallableOpInterface>(unwrap(op));
  return wrap(callable ? FunctionType::get(callable->getContext(), callable.getArgumentTypes(), callable.getResultTypes())
                       : Type());
}

bool beaverOperationIsSpeculatable(MlirOperation op) { return isSpeculatable(unwrap(op)); }

// Returns false if the op lacks the interface that knows these values.
bool beaverOperationValues(MlirOperation wrapped, Values which, Pointers report) {
  Operation *op = unwrap(wrapped);
  auto each = [&](auto &&values) { return llvm::for_each(values, report), true; };
  if (which == Values::Arguments)
    return isa<CallOpInterface>(op) && each(cast<CallOpInterface>(op).getArgOperands());
  if (which == Values::Destinations)
    return isa<DestinationStyleOpInterface>(op) && each(cast<DestinationStyleOpInterface>(op).getDpsInits());
  if (which == Values::ViewSource)
    return isa<ViewLikeOpInterface>(op) && (report(cast<ViewLikeOpInterface>(op).getViewSource()), true);
  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  return loop && (which == Values::Counters  ? each(loop.getLoopInductionVars().value_or(SmallVector<Value>()))
                  : which == Values::Start   ? each(loop.getInits())
                  : which == Values::Carried ? each(loop.getRegionIterArgs())
                                             : each(loop.getYieldedValues()));
}

bool beaverOperationRepeats(MlirOperation op, MlirRegion region) {
  auto loop = dyn_cast<LoopLikeOpInterface>(unwrap(op));
  return loop && llvm::is_contained(loop.getLoopRegions(), unwrap(region));
}
}
