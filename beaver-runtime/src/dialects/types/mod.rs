//! Views of the types of MLIR's dialects, with one file for each dialect.

pub(super) mod asynchronous;
pub(super) mod llvm;
