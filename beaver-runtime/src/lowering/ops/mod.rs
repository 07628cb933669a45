//! Rewrites of single ops, into others that MLIR lowers correctly.

pub(super) mod choices;
pub(super) mod floats;
pub(super) mod math;
pub(super) mod memory;
pub(super) mod sparse;
pub(super) mod tensors;
pub(super) mod tosa;
pub(super) mod vectors;
