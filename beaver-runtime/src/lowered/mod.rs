//! Layer 6 describes a module after its last step.
//!
//! An `Artifact` keeps its bytecode with its `signature`s and its `outline`, so that a cache hit can go on to
//! machine code without MLIR. `target` is the machine that it is for.

pub(crate) mod artifact;
mod leftovers;
pub(crate) mod llvm_type;
pub(crate) mod outline;
pub(crate) mod pieces;
pub(crate) mod signature;
pub(crate) mod target;
