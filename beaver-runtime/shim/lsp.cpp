// MLIR's language server, with dialects that Rust adds to each context that the server makes.
#include "shim.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"
#include "llvm/Support/raw_ostream.h"

using namespace mlir;

// It reads standard input and writes to `output`, until the client says to exit.
extern "C" bool beaverServeLanguage(MlirDialectRegistry wrapped, size_t count, const MlirStringRef *names,
                                    void (*load)(void *, MlirContext, size_t dialect), void *data, int output) {
  DialectRegistry &registry = *unwrap(wrapped);
  std::vector<SelfOwningTypeID> ids(count);
  for (size_t dialect = 0; dialect < count; ++dialect)
    registry.insert(ids[dialect], unwrap(names[dialect]), [=](MLIRContext *context) {
      if (!context->getLoadedDialect(unwrap(names[dialect])))
        load(data, wrap(context), dialect);
      return context->getLoadedDialect(unwrap(names[dialect]));
    });
  llvm::outs().FD = output;
  char program[] = "beaver-lsp", quiet[] = "--log=error", *words[] = {program, quiet};
  return succeeded(MlirLspServerMain(2, words, registry));
}
