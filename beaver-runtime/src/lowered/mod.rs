//! Layer 6 describes a module after its last step.
//!
//! An `Artifact` keeps its `body` with its `signature`s and its `outline`, so that a cache hit can go on to
//! machine code without MLIR. The body leaves out its large `constants`, and may be in pieces that have numbers
//! for their `places`. `target` is the machine that it is for.

pub(crate) mod artifact;
pub(crate) mod body;
mod capacity;
pub(crate) mod constants;
pub(crate) mod fragments;
mod leftovers;
pub(crate) mod linked;
pub(crate) mod llvm_type;
pub(crate) mod outline;
pub(crate) mod places;
pub(crate) mod platform;
pub(crate) mod signature;
pub(crate) mod target;
