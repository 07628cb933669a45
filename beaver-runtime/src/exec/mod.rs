//! Decides where work inside MLIR and LLVM runs.
//!
//! The `executor` gives it a deep stack and a pool of threads. If the runtime is isolated, it runs in one of the
//! `workers` instead: a forked process whose crash or hang comes back as an error.

mod executor;
mod workers;

pub(crate) use executor::{Executor, Waiting};
pub(crate) use workers::in_worker;
