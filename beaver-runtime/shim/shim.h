// What the C++ files share. They expose what MLIR's and LLVM's C APIs lack, and decide nothing:
// `src/ffi` declares each function, and the logic is in Rust.
#pragma once

#include "mlir-c/IR.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "llvm/Support/MemoryBuffer.h"

// Hands a string to Rust.
struct Sink {
  MlirStringCallback callback;
  void *data;

  void operator()(llvm::StringRef text) const { callback(wrap(text), data); }
};

// What a pattern did.
enum class Verdict : int { Unchanged, Changed, Stop };

enum class EffectKind : int { Read, Write, Allocate, Free };

// The lexer needs a final NUL, and bytecode with resources needs alignment. The copy has both.
inline std::unique_ptr<llvm::MemoryBuffer> copyBuffer(MlirStringRef bytes, llvm::StringRef name) {
  auto buffer =
      llvm::WritableMemoryBuffer::getNewUninitMemBuffer(bytes.length, name, llvm::Align(4096));
  std::copy_n(bytes.data, bytes.length, buffer->getBufferStart());
  return buffer;
}
