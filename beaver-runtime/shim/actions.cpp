// Lets Rust decide on each pass, pattern and fold before MLIR runs it.
#include "shim.h"

#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Rewrite/PatternApplicator.h"

#include <mutex>

using namespace mlir;

struct ActionView {
  const tracing::Action *action;
  function_ref<void()> *perform;
  MlirStringRef tag;
  // The name of the pass or of the pattern.
  MlirStringRef name;
  MlirOperation op;
  // For a fold, what is known of each operand.
  const Attribute *constants;
  size_t constantCount;
};

struct ActionFunctions {
  void (*handle)(void *, const ActionView *);
  void (*loaded)(void *, MlirContext, MlirStringRef dialect);
};

namespace {

struct FoldAction : tracing::ActionImpl<FoldAction> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FoldAction)

  FoldAction(ArrayRef<IRUnit> units, ArrayRef<Attribute> constants, const LogicalResult &outcome)
      : ActionImpl(units), constants(constants), outcome(outcome) {}
  void print(raw_ostream &stream) const override {
    stream << "`fold` of " << cast<Operation *>(getContextIRUnits().front())->getName();
  }

  static constexpr StringLiteral tag = "fold";
  ArrayRef<Attribute> constants;
  const LogicalResult &outcome;
};

// A rewrite of Rust's that has already matched. To a handler it is a pattern like any other.
struct RewriteAction : tracing::ActionImpl<RewriteAction> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(RewriteAction)

  RewriteAction(ArrayRef<IRUnit> units, StringRef name) : ActionImpl(units), name(name) {}
  void print(raw_ostream &stream) const override { stream << "`" << tag << " pattern: " << name; }

  static constexpr StringLiteral tag = ApplyPatternAction::tag;
  StringRef name;
};

// MLIR has no hook for folds. Each goes through a virtual method of its op's description, so a
// description whose folds are to be actions gets a copy of its virtual table with that one method
// replaced. A subclass could not do it, since MLIR's own methods are final and it owns the object.
using Description = OperationName::Impl;
using FoldHook = LogicalResult (*)(Description *, Operation *, ArrayRef<Attribute>,
                                   SmallVectorImpl<OpFoldResult> &);

// The Itanium ABI, which Linux has on every CPU, keeps a virtual method's offset in the first word
// of a pointer to it. Some CPUs also mark it as virtual in the lowest bit.
template <typename Method> size_t slotOf(Method method) {
  uintptr_t offset;
  std::memcpy(&offset, &method, sizeof offset);
  return offset / sizeof(void *);
}

// Before a table's methods come two words for `dynamic_cast`. The copy has the old hook before those.
constexpr size_t PREFIX = 3;

void **&tableOf(Description *description) { return *reinterpret_cast<void ***>(description); }

LogicalResult foldAsAction(Description *self, Operation *op, ArrayRef<Attribute> constants,
                           SmallVectorImpl<OpFoldResult> &results) {
  auto fold = reinterpret_cast<FoldHook>(*(tableOf(self) - PREFIX));
  LogicalResult outcome = failure();
  op->getContext()->executeAction<FoldAction>([&] { outcome = fold(self, op, constants, results); },
                                              {op}, constants, outcome);
  return outcome;
}

void makeFoldsActions(Description *description) {
  size_t fold = slotOf(&OperationName::InterfaceConcept::foldHook);
  size_t count = slotOf(&OperationName::InterfaceConcept::hashProperties) + 1;
  void **&table = tableOf(description);
  if (table[fold] == reinterpret_cast<void *>(foldAsAction))
    return;
  // Every context shares the copies, so they last as long as the process.
  static std::mutex mutex;
  static auto &copies = *new DenseMap<void **, void **>;
  std::lock_guard lock(mutex);
  void **&copy = copies[table];
  if (!copy) {
    copy = new void *[PREFIX + count] + PREFIX;
    std::copy(table - 2, table + count, copy - 2);
    *(copy - PREFIX) = table[fold];
    copy[fold] = reinterpret_cast<void *>(foldAsAction);
  }
  table = copy;
}

// An extension that names no dialect is applied to each one as it is loaded.
struct OnLoad : DialectExtensionBase {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(OnLoad)

  OnLoad(ActionFunctions functions, void *data)
      : DialectExtensionBase({}), functions(functions), data(data) {}
  void apply(MLIRContext *context, MutableArrayRef<Dialect *> dialects) const override {
    for (Dialect *dialect : dialects)
      functions.loaded(data, wrap(context), wrap(dialect->getNamespace()));
  }
  std::unique_ptr<DialectExtensionBase> clone() const override {
    return std::make_unique<OnLoad>(*this);
  }

  ActionFunctions functions;
  void *data;
};

} // namespace

extern "C" {

void beaverContextSetActionHandler(MlirContext context, ActionFunctions functions, void *data) {
  unwrap(context)->registerActionHandler(
      [=](function_ref<void()> perform, const tracing::Action &action) {
        StringRef name, tag = action.getTag();
        ArrayRef<Attribute> constants;
        if (auto *rewrite = dyn_cast<RewriteAction>(&action))
          name = rewrite->name;
        else if (tag == ApplyPatternAction::tag)
          name = static_cast<const ApplyPatternAction &>(action).pattern.getDebugName();
        else if (auto *fold = dyn_cast<FoldAction>(&action))
          constants = fold->constants;
        else if (auto *execution = dyn_cast<PassExecutionAction>(&action))
          name = execution->getPass().getArgument();
        ArrayRef<IRUnit> units = action.getContextIRUnits();
        auto *op = units.empty() ? nullptr : dyn_cast_if_present<Operation *>(units.front());
        ActionView view = {&action,  &perform,         wrap(tag),       wrap(name),
                           wrap(op), constants.data(), constants.size()};
        functions.handle(data, &view);
      });
  DialectRegistry registry;
  registry.addExtension(TypeID::get<OnLoad>(), std::make_unique<OnLoad>(functions, data));
  unwrap(context)->appendDialectRegistry(registry);
}

void beaverDispatchRewrite(MlirOperation op, MlirStringRef name, void (*perform)(void *), void *data) {
  unwrap(op)->getContext()->executeAction<RewriteAction>([&] { perform(data); }, {unwrap(op)},
                                                         unwrap(name));
}

void beaverActionPerform(const ActionView *view) { (*view->perform)(); }

// Performs it, and returns whether that changed the function or the module around its op.
bool beaverActionPerformAndCompare(const ActionView *view) {
  // A fold only says what is to replace its op.
  if (auto *fold = dyn_cast<FoldAction>(view->action))
    return (*view->perform)(), succeeded(fold->outcome);
  Operation *scope = unwrap(view->op)->getParentWithTrait<OpTrait::IsIsolatedFromAbove>();
  if (!scope)
    return (*view->perform)(), false;
  OperationFingerPrint before(scope);
  (*view->perform)();
  return before != OperationFingerPrint(scope);
}

void beaverActionPrint(const ActionView *view, Sink sink) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  view->action->print(stream);
  sink(text);
}

// Reports the `name=value` of one option, if the action is a pass that has it.
void beaverActionPassOption(const ActionView *view, MlirStringRef name, Sink sink) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  if (auto *execution = dyn_cast<PassExecutionAction>(view->action))
    for (auto *option : execution->getPass().passOptions.options)
      if (option->getArgStr() == unwrap(name))
        option->print(stream);
  sink(text);
}

// Makes the folds of each op with this name an action, or with no name those of every loaded op but
// the constants, whose folds are how MLIR reads them. Returns whether there was any.
bool beaverContextInterceptFolds(MlirContext context, MlirStringRef op) {
  if (op.length) {
    auto name = RegisteredOperationName::lookup(unwrap(op), unwrap(context));
    if (name)
      makeFoldsActions(name->getImpl());
    return name.has_value();
  }
  for (RegisteredOperationName name : unwrap(context)->getRegisteredOperations())
    if (!name.hasTrait<OpTrait::ConstantLike>())
      makeFoldsActions(name.getImpl());
  return true;
}

// Reports two strings for each pattern: the op that it starts from, which may be none, and its name.
void beaverDialectCanonicalizations(MlirContext wrapped, MlirStringRef dialect, Sink sink) {
  MLIRContext *context = unwrap(wrapped);
  RewritePatternSet patterns(context);
  context->getLoadedDialect(unwrap(dialect))->getCanonicalizationPatterns(patterns);
  for (RegisteredOperationName op : context->getRegisteredOperations())
    if (op.getDialectNamespace() == unwrap(dialect))
      op.getCanonicalizationPatterns(patterns, context);
  for (const std::unique_ptr<RewritePattern> &pattern : patterns.getNativePatterns()) {
    std::optional<OperationName> root = pattern->getRootKind();
    sink(root ? root->getStringRef() : "");
    sink(pattern->getDebugName());
  }
}

bool beaverOperationHasNoEffects(MlirOperation op) { return isMemoryEffectFree(unwrap(op)); }

unsigned beaverOperationIndexWidth(MlirOperation op) {
  return DataLayout::closest(unwrap(op)).getTypeSizeInBits(IndexType::get(unwrap(op)->getContext()));
}
}
