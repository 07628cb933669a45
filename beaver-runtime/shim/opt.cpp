// What `beaver opt` borrows from mlir-opt: its printing, dumping and timing flags, its way to split a
// file, and its check of expected diagnostics.
#include "shim.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/CAPI/Pass.h"
#include "mlir/CAPI/Utils.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"
#include "mlir/Support/ToolUtilities.h"
#include "mlir/Tools/ParseUtilities.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

struct Driver {
  // Resources of dialects and tools that are not linked in, which pass through to the output.
  FallbackAsmResourceMap resources;
  DefaultTimingManager timer;
  TimingScope timing;
};

struct FlatDiagnostic {
  DiagnosticSeverity severity;
  MlirStringRef message;
  bool hasLocation;
  MlirStringRef file;
  unsigned line;
  unsigned column;
};

extern "C" {

// The flags stay set for the rest of the process. Returns null after telling `errors` why.
Driver *beaverDriverCreate(size_t count, const char *const *flags, Sink errors) {
  if (count > 1) {
    registerAsmPrinterCLOptions();
    registerPassManagerCLOptions();
    registerDefaultTimingManagerCLOptions();
    detail::CallbackOstream stream(errors.callback, errors.data);
    if (!llvm::cl::ParseCommandLineOptions(count, flags, "", &stream))
      return nullptr;
  }
  auto *driver = new Driver;
  applyDefaultTimingManagerCLOptions(driver->timer);
  driver->timing = driver->timer.getRootScope();
  return driver;
}

// Prints the timing report, if one was asked for, and whatever a pass has left in LLVM's buffer.
void beaverDriverDestroy(Driver *driver) {
  delete driver;
  llvm::outs().flush();
}

MlirOperation beaverDriverParse(Driver *driver, MlirContext context, MlirStringRef bytes,
                                MlirStringRef name, bool implicitModule) {
  TimingScope timing = driver->timing.nest("Parser");
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(copyBuffer(bytes, unwrap(name)), SMLoc());
  ParserConfig config(unwrap(context), /*verifyAfterParse=*/false, &driver->resources);
  return wrap(parseSourceFileForTool(sources, config, implicitModule).release());
}

bool beaverDriverInstrument(Driver *driver, MlirPassManager manager, bool withFlags, bool dump) {
  if (dump) {
    unwrap(manager)->dump();
    llvm::errs() << "\n";
  }
  unwrap(manager)->enableTiming(driver->timing);
  return !withFlags || succeeded(applyPassManagerCLOptions(*unwrap(manager)));
}

void beaverDriverPrint(Driver *driver, MlirOperation op, bool isVerified, Sink sink) {
  TimingScope timing = driver->timing.nest("Output");
  detail::CallbackOstream stream(sink.callback, sink.data);
  stream.SetBufferSize(1 << 16);
  OpPrintingFlags flags;
  if (isVerified)
    flags.assumeVerified();
  AsmState state(unwrap(op), flags, /*locationMap=*/nullptr, &driver->resources);
  unwrap(op)->print(stream, state);
  stream << '\n';
  stream.flush();
}

bool beaverDriverWriteBytecode(Driver *driver, MlirOperation op, unsigned version,
                               bool elideResources, Sink sink) {
  TimingScope timing = driver->timing.nest("Output");
  detail::CallbackOstream stream(sink.callback, sink.data);
  BytecodeWriterConfig config(driver->resources);
  config.setDesiredBytecodeVersion(version);
  config.setElideResourceDataFlag(elideResources);
  return succeeded(writeBytecodeToFile(unwrap(op), stream, config));
}

// Prints all of an op whatever the flags say, for text that Beaver compares or reads again.
void beaverOperationPrintWhole(MlirOperation op, bool generic, bool locations, bool local, Sink sink) {
  OpPrintingFlags flags;
  flags.elementsAttrElementLimit.reset();
  flags.resourceStringCharLimit.reset();
  flags.skipRegions(false).printValueUsers(false).assumeVerified(false);
  flags.printGenericOpForm(generic).enableDebugInfo(locations).useLocalScope(local);
  detail::CallbackOstream stream(sink.callback, sink.data);
  unwrap(op)->print(stream, flags);
}

// Reports each chunk, as a part of `text` itself.
void beaverSplitInput(MlirStringRef text, MlirStringRef name, MlirStringRef marker, Sink chunks) {
  auto report = [&](std::unique_ptr<llvm::MemoryBuffer> chunk, const llvm::MemoryBufferRef &,
                    raw_ostream &) {
    chunks(chunk->getBuffer());
    return success();
  };
  (void)splitAndProcessBuffer(llvm::MemoryBuffer::getMemBuffer(unwrap(text), unwrap(name), false),
                              ChunkBufferHandler(report), llvm::nulls(), unwrap(marker));
}

bool beaverCheckExpectations(MlirStringRef text, MlirStringRef name, bool onlyExpected, size_t count,
                             const FlatDiagnostic *diagnostics, Sink mismatches) {
  using Verifier = SourceMgrDiagnosticVerifierHandler;
  MLIRContext context(MLIRContext::Threading::DISABLED);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(copyBuffer(text, unwrap(name)), SMLoc());
  detail::CallbackOstream stream(mismatches.callback, mismatches.data);
  Verifier verifier(sources, &context, stream,
                    onlyExpected ? Verifier::Level::OnlyExpected : Verifier::Level::All);
  for (const FlatDiagnostic &each : ArrayRef(diagnostics, count)) {
    LocationAttr location = UnknownLoc::get(&context);
    if (each.hasLocation)
      location = FileLineColLoc::get(&context, unwrap(each.file), each.line, each.column);
    verifier.process(location, unwrap(each.message), each.severity);
  }
  return succeeded(verifier.verify());
}
}
