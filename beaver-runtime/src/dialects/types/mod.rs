//! Views of the types of MLIR's dialects, with one file for each dialect.

pub mod asynchronous;
pub mod llvm;
