// Contexts, parsing, attributes, effects and rewriting.
#include "shim.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/CAPI/Diagnostics.h"
#include "mlir/CAPI/Rewrite.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/ThreadPool.h"

#include <list>

using namespace mlir;

// An empty root stands for every op.
struct FlatPattern {
  MlirStringRef name, root;
  uint16_t benefit;
  Verdict (*rewrite)(const void *, MlirOperation, MlirRewriterBase);
  const void *data;
};

namespace {

struct LazyModule {
  LazyModule(MLIRContext *context, MlirStringRef bytes)
      : buffer(copyBuffer(bytes, "")), config(context, /*verifyAfterParse=*/false),
        reader(buffer->getMemBufferRef(), config, /*lazyLoad=*/true) {}

  // The reader refuses to go while bodies are pending, and dropping them needs their ops alive.
  ~LazyModule() {
    (void)reader.finalize([](Operation *) { return false; });
  }

  std::unique_ptr<llvm::MemoryBuffer> buffer;
  ParserConfig config;
  Block block;
  BytecodeReader reader;
};

// The driver cannot be told to stop, and would go on to fold IR that a failed pattern left invalid.
// So the root's contents are kept from it until it has returned.
struct Parking {
  explicit Parking(Operation *root) : root(root) {}

  ~Parking() {
    for (auto [parked, home] : llvm::zip(regions, root->getRegions()))
      home.takeBody(parked);
  }

  void park(RewriterBase &rewriter) {
    for (Region &region : root->getRegions())
      regions.emplace_back().takeBody(region);
    if (auto *driver = dyn_cast_if_present<RewriterBase::Listener>(rewriter.getListener()))
      for (Region &region : regions)
        region.walk([&](Operation *op) { driver->notifyOperationErased(op); });
  }

  Operation *root;
  std::list<Region> regions;
};

struct RustPattern : RewritePattern {
  template <typename Root>
  RustPattern(Root root, Parking &parking, FlatPattern flat)
      : RewritePattern(root, flat.benefit, parking.root->getContext()), parking(parking), flat(flat) {
    setDebugName(unwrap(flat.name));
  }

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    Verdict verdict = flat.rewrite(flat.data, wrap(op), wrap(static_cast<RewriterBase *>(&rewriter)));
    if (verdict == Verdict::Stop)
      parking.park(rewriter);
    return success(verdict != Verdict::Unchanged);
  }

  Parking &parking;
  FlatPattern flat;
};

} // namespace

extern "C" {

MlirLlvmThreadPool beaverThreadPoolCreate(unsigned threads) {
  return wrap(new llvm::DefaultThreadPool(llvm::hardware_concurrency(threads)));
}

void beaverContextSetDiagnosticNotes(MlirContext context, bool op, bool stackTrace) {
  unwrap(context)->printOpOnDiagnostic(op);
  unwrap(context)->printStackTraceOnDiagnostic(stackTrace);
}

void beaverContextDialects(MlirContext context, bool loadedOnly, Sink sink) {
  for (Dialect *dialect : unwrap(context)->getLoadedDialects())
    sink(dialect->getNamespace());
  if (!loadedOnly)
    llvm::for_each(unwrap(context)->getAvailableDialects(), sink);
}

bool beaverContextHasLoaded(MlirContext context, MlirStringRef dialect) {
  return unwrap(context)->getLoadedDialect(unwrap(dialect));
}

void beaverContextOperations(MlirContext context, bool isolatedOnly, Sink sink) {
  for (RegisteredOperationName name : unwrap(context)->getRegisteredOperations())
    if (!isolatedOnly || name.hasTrait<OpTrait::IsIsolatedFromAbove>())
      sink(name.getStringRef());
}

MlirOperation beaverParseUnverified(MlirContext context, MlirStringRef bytes, MlirStringRef name,
                                    bool copies) {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(copies ? copyBuffer(bytes, unwrap(name))
                                    : llvm::MemoryBuffer::getMemBuffer(unwrap(bytes), unwrap(name)),
                             SMLoc());
  ParserConfig config(unwrap(context), /*verifyAfterParse=*/false);
  return wrap(parseSourceFile<ModuleOp>(sources, config).release().getOperation());
}

LazyModule *beaverLazyModuleCreate(MlirContext context, MlirStringRef bytes, MlirOperation *top) {
  auto *module = new LazyModule(unwrap(context), bytes);
  auto readsAtOnce = [](Operation *op) { return isa<ModuleOp>(op); };
  bool read = succeeded(module->reader.readTopLevel(&module->block, readsAtOnce));
  *top = wrap(read && !module->block.empty() ? &module->block.front() : nullptr);
  return module;
}

bool beaverLazyModuleMaterialize(LazyModule *module, MlirOperation op) {
  return !module->reader.isMaterializable(unwrap(op)) ||
         succeeded(module->reader.materialize(unwrap(op)));
}

void beaverLazyModuleDestroy(LazyModule *module) { delete module; }

// Inherent and discardable attributes together, uniqued, so that equal ones are one pointer.
MlirAttribute beaverOperationAttributes(MlirOperation op) {
  return wrap(unwrap(op)->getAttrDictionary());
}

void beaverAttributeSymbols(MlirAttribute root, Sink names) {
  unwrap(root).walk([&](SymbolRefAttr symbol) { names(symbol.getRootReference()); });
}

bool beaverOperationFrees(MlirOperation op) { return hasEffect<MemoryEffects::Free>(unwrap(op)); }

bool beaverOperationIsIsolated(MlirOperation op) {
  return unwrap(op)->hasTrait<OpTrait::IsIsolatedFromAbove>();
}

// What a constant folds to, whatever its attribute is called.
MlirAttribute beaverOperationConstant(MlirOperation op) {
  Attribute value;
  return wrap(matchPattern(unwrap(op), m_Constant(&value)) ? value : Attribute());
}

bool beaverOperationIsConstant(MlirOperation op) {
  return unwrap(op)->hasTrait<OpTrait::ConstantLike>();
}

bool beaverOperationIsTerminator(MlirOperation op) {
  return unwrap(op)->hasTrait<OpTrait::IsTerminator>();
}

void beaverLocationEmit(MlirLocation at, bool warning, MlirStringRef message) {
  Location location = unwrap(at);
  (warning ? emitWarning(location) : emitRemark(location)) << unwrap(message).str();
}

// Emits an error whose metadata holds `ticket`, which stays with it through MLIR's own handlers.
void beaverLocationRaise(MlirLocation at, MlirStringRef message, uint64_t ticket) {
  InFlightDiagnostic error = emitError(unwrap(at)) << unwrap(message).str();
  error.getUnderlyingDiagnostic()->getMetadata().append(
      {DiagnosticArgument(StringRef("beaver")), DiagnosticArgument(ticket)});
}

// Returns 0 for a diagnostic that has no ticket.
uint64_t beaverDiagnosticTicket(MlirDiagnostic diagnostic) {
  auto &metadata = unwrap(diagnostic).getMetadata();
  bool isOurs = metadata.size() == 2 &&
                metadata[0].getKind() == DiagnosticArgument::DiagnosticArgumentKind::String &&
                metadata[0].getAsString() == "beaver";
  return isOurs ? metadata[1].getAsUnsigned() : 0;
}

// Returns whether the patterns converged.
bool beaverApplyPatterns(MlirOperation root, size_t count, const FlatPattern *given) {
  Parking parking(unwrap(root));
  RewritePatternSet patterns(unwrap(root)->getContext());
  for (FlatPattern flat : ArrayRef(given, count))
    patterns.add(flat.root.length
                     ? std::make_unique<RustPattern>(unwrap(flat.root), parking, flat)
                     : std::make_unique<RustPattern>(Pattern::MatchAnyOpTypeTag(), parking, flat));
  return succeeded(applyPatternsGreedily(unwrap(root), std::move(patterns)));
}
}
