//! Layer 7 does the work. `compile` takes a source through a plan to an artifact, with `schedule` running its
//! Transform steps, and `codegen` takes the artifact to machine code.

pub(crate) mod codegen;
pub(crate) mod compile;
pub(crate) mod schedule;
