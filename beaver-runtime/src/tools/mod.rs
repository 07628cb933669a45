//! Layer 9 has what users do with a runtime: call code through the `jit`, write it to files in `aot`, `tune` its
//! schedules, check passes in `testing`, and do all of that from the `cli`.

pub(crate) mod aot;
#[cfg(feature = "cli")]
pub mod cli;
pub mod jit;
mod runner_libraries;
pub mod testing;
pub mod tune;
