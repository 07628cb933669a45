// What the C++ files share. They expose what MLIR's and LLVM's C APIs lack, and decide nothing:
// `src/native/shim.rs` declares each function, and the logic is in Rust.
#pragma once

#include "mlir-c/IR.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"

// Hands a string to Rust.
struct Sink {
  MlirStringCallback callback;
  void *data;

  void operator()(llvm::StringRef text) const { callback(wrap(text), data); }
};
