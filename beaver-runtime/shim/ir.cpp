// Contexts, parsing, attributes, effects and diagnostics.
#include "shim.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/CAPI/Diagnostics.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/ThreadPool.h"

using namespace mlir;

struct FlatNote {
  MlirLocation at;
  MlirStringRef message;
};

namespace {

void addNotes(InFlightDiagnostic &diagnostic, size_t count, const FlatNote *notes) {
  for (FlatNote note : ArrayRef(notes, count))
    diagnostic.attachNote(unwrap(note.at)) << unwrap(note.message).str();
}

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

void beaverLocationEmit(MlirLocation at, bool warning, MlirStringRef message, size_t count,
                        const FlatNote *notes) {
  InFlightDiagnostic diagnostic = warning ? emitWarning(unwrap(at)) : emitRemark(unwrap(at));
  addNotes(diagnostic << unwrap(message).str(), count, notes);
}

// Emits an error whose metadata holds `ticket`, which stays with it through MLIR's own handlers.
void beaverLocationRaise(MlirLocation at, MlirStringRef message, uint64_t ticket, size_t count,
                         const FlatNote *notes) {
  InFlightDiagnostic error = emitError(unwrap(at)) << unwrap(message).str();
  addNotes(error, count, notes);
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
}
