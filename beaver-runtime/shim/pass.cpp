// Passes written in Rust, and what MLIR's registry knows about its own.
#include "shim.h"

#include "mlir/CAPI/Pass.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"

using namespace mlir;

struct PassFunctions {
  void *(*clone)(void *);
  void (*destroy)(void *);
  bool (*run)(void *, MlirOperation, MlirStringRef options);
};

namespace {

struct PassNames {
  std::string name;
  std::string anchor;
};

class RustPass : public Pass {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(RustPass)

  RustPass(std::shared_ptr<PassNames> names, PassFunctions functions, void *data)
      : Pass(TypeID::get<RustPass>(),
             names->anchor == "any" ? std::nullopt : std::optional<StringRef>(names->anchor)),
        names(names), functions(functions), data(data) {}

  ~RustPass() override { functions.destroy(data); }

  StringRef getName() const override { return names->name; }
  StringRef getArgument() const override { return names->name; }

  bool canScheduleOn(RegisteredOperationName op) const override {
    return !getOpName() || op.getStringRef() == *getOpName();
  }

  LogicalResult initializeOptions(StringRef text,
                                  function_ref<LogicalResult(const Twine &)>) override {
    options = text.str();
    return success();
  }

  std::unique_ptr<Pass> clonePass() const override {
    auto copy = std::make_unique<RustPass>(names, functions, functions.clone(data));
    copy->options = options;
    return copy;
  }

  void runOnOperation() override {
    if (!functions.run(data, wrap(getOperation()), wrap(StringRef(options))))
      signalPassFailure();
  }

private:
  std::shared_ptr<PassNames> names;
  PassFunctions functions;
  void *data;
  std::string options;
};

const PassRegistryEntry *lookUp(StringRef name) {
  if (const PassRegistryEntry *pipeline = PassPipelineInfo::lookup(name))
    return pipeline;
  return PassInfo::lookup(name);
}

// The passes that `name` stands for, with their default options.
OpPassManager instantiate(StringRef name) {
  OpPassManager manager;
  if (const PassRegistryEntry *entry = lookUp(name))
    (void)entry->addToPipeline(manager, "", [](const Twine &) { return failure(); });
  return manager;
}

bool canRunOn(OpPassManager &manager, MlirContext context, MlirStringRef op) {
  auto name = RegisteredOperationName::lookup(unwrap(op), unwrap(context));
  return name && name->hasTrait<OpTrait::IsIsolatedFromAbove>() &&
         llvm::all_of(manager.getPasses(), [&](Pass &pass) { return pass.canScheduleOn(*name); });
}

} // namespace

extern "C" {

MlirPass beaverPassCreate(MlirStringRef name, MlirStringRef anchor, PassFunctions functions,
                          void *data) {
  auto names = std::make_shared<PassNames>(PassNames{unwrap(name).str(), unwrap(anchor).str()});
  return wrap(new RustPass(names, functions, data));
}

void beaverPassDestroy(MlirPass pass) { delete unwrap(pass); }

MlirStringRef beaverPassAnchor(MlirPass pass) {
  return wrap(unwrap(pass)->getOpName().value_or("any"));
}

// Takes `prototype`, which lives as long as the registry.
void beaverPassRegister(MlirPass prototype) {
  registerPass([pass = unwrap(prototype)] { return pass->clone(); });
}

bool beaverPassIsRegistered(MlirStringRef name) { return lookUp(unwrap(name)); }

// Reports the vtable of each pass behind `name`, which lies in the image that holds its code.
void beaverPassAddresses(MlirStringRef name, void (*report)(void *, const void *), void *data) {
  OpPassManager manager = instantiate(unwrap(name));
  for (Pass &pass : manager.getPasses())
    report(data, *reinterpret_cast<const void *const *>(&pass));
}

void beaverPassManagerLoadDialects(MlirPassManager manager) {
  DialectRegistry registry;
  unwrap(manager)->getDependentDialects(registry);
  MLIRContext *context = unwrap(manager)->getContext();
  context->appendDialectRegistry(registry);
  for (StringRef name : registry.getDialectNames())
    context->getOrLoadDialect(name);
}

// Reports the dialects that the passes need. Returns whether the context has every extension that they add.
bool beaverPassManagerNeeds(MlirPassManager manager, Sink dialects) {
  DialectRegistry registry;
  unwrap(manager)->getDependentDialects(registry);
  llvm::for_each(registry.getDialectNames(), dialects);
  return registry.isSubsetOf(unwrap(manager)->getContext()->getDialectRegistry());
}

bool beaverRegisteredIsRust(MlirStringRef name) {
  OpPassManager manager = instantiate(unwrap(name));
  return llvm::any_of(manager.getPasses(),
                      [](Pass &pass) { return pass.getTypeID() == TypeID::get<RustPass>(); });
}

// The registry has no iterator, but its command-line parser makes an option of every entry.
void beaverRegisteredNames(Sink sink) {
  static PassPipelineCLParser parser("", "");
  for (auto &option : llvm::cl::getRegisteredOptions())
    if (lookUp(option.first))
      sink(option.first);
}

bool beaverRegisteredIsPipeline(MlirStringRef name) {
  return PassPipelineInfo::lookup(unwrap(name));
}

void beaverRegisteredAnchors(MlirStringRef name, Sink sink) {
  OpPassManager manager = instantiate(unwrap(name));
  for (Pass &pass : manager.getPasses())
    if (auto anchor = pass.getOpName())
      sink(*anchor);
}

bool beaverRegisteredCanRunOn(MlirStringRef name, MlirContext context, MlirStringRef op) {
  OpPassManager manager = instantiate(unwrap(name));
  return canRunOn(manager, context, op);
}

// Reports each option as three strings: its name, its C++ type and its enum cases.
void beaverRegisteredOptions(MlirStringRef name, Sink sink) {
  lookUp(unwrap(name))->optHandler([&](const detail::PassOptions &options) {
    for (auto *base : options.options) {
      auto *option = const_cast<llvm::cl::Option *>(base->getOption());
      std::string type = llvm::demangle(std::string("_Z") + typeid(*option).name());
      // An option lists its cases only while it has no name of its own.
      SmallVector<StringRef> cases;
      StringRef optionName = std::exchange(option->ArgStr, "");
      option->getExtraOptionNames(cases);
      option->ArgStr = optionName;
      sink(optionName);
      sink(type);
      sink(llvm::join(cases, " "));
    }
  });
}
}
