//! Layer 7 does the work. `compile` takes a source through a plan to an artifact, with `schedule` running its
//! Transform steps and `pieces` taking the module apart for `separately`. `codegen` takes the artifact to machine code.

pub(crate) mod codegen;
pub(crate) mod compile;
mod pieces;
pub(crate) mod schedule;
