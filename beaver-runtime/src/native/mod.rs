//! Layer 2 holds every raw call of MLIR, LLVM, the C++ shim and the operating system, behind safe types.
//!
//! `handles` declares thin pointers to IR, and `ir`, `types`, `shapes` and `edit` give them their methods. `shim`
//! declares the C++ functions that add what the C API lacks. No panic crosses a C frame, since each callback that
//! can run a user's code goes through `ffi::catch`.

pub(crate) mod actions;
pub(crate) mod blocks;
pub(crate) mod context;
pub(crate) mod debugger;
pub(crate) mod diagnostics;
pub(crate) mod dialect;
mod edit;
pub(crate) mod ffi;
pub(crate) mod handles;
pub(crate) mod image;
pub(crate) mod ir;
pub(crate) mod library;
mod linear;
pub(crate) mod llvm;
mod llvm_abi;
mod llvm_link;
mod llvm_strings;
pub(crate) mod mapping;
mod numbers;
pub(crate) mod opt;
pub(crate) mod orc;
pub(crate) mod pass;
pub(crate) mod pieces;
pub(crate) mod process;
pub(crate) mod rewrite;
#[cfg(feature = "cli")]
pub(crate) mod sampler;
mod shapes;
mod shim;
pub(crate) mod signals;
pub(crate) mod stack;
pub(crate) mod streams;
pub(crate) mod target;
pub(crate) mod transform;
pub(crate) mod types;
pub(crate) mod wording;
