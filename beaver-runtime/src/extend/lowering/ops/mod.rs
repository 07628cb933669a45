//! Rewrites of single ops, into others that MLIR lowers correctly.

pub(super) mod contract;
pub(super) mod floats;
pub(super) mod math;
pub(super) mod memory;
pub(super) mod mend;
pub(super) mod sparse;
pub(super) mod tensors;
pub(super) mod tosa;
mod tosa_shapes;
pub(super) mod vectors;
