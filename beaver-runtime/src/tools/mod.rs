//! Layer 9 has what users do with a runtime: call code through the `jit`, write it to files in `aot`, `tune` its
//! schedules, `check` a plan's results, test passes in `testing`, and do all of that from the `cli`. `calls` runs a
//! function of any type for those.

pub(crate) mod aot;
pub(crate) mod calls;
pub(crate) mod check;
#[cfg(feature = "cli")]
pub mod cli;
pub mod jit;
mod runner_libraries;
pub mod testing;
pub mod tune;
