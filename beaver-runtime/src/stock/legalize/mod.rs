//! Rewrites the ops that MLIR cannot lower, or lowers to something with another meaning, into others that it lowers
//! rightly.
//!
//! `unsupported` first refuses what has no lowering at all, and `ops` then rewrites what must not reach any pass of
//! MLIR's. The other passes wait for the stage whose input they repair, as `pipelines::stages` shows. Each rewrite says
//! what MLIR would have done.

mod affine;
mod asynchrony;
mod atomics;
mod c_library;
mod casts;
mod complex;
mod declared_functions;
mod float_conversions;
mod linalg;
mod long_blocks;
pub(super) mod loops;
mod math;
mod memory;
mod memref_views;
mod messages;
mod narrow_floats;
mod ops;
mod rounding;
mod rules;
mod schedules;
mod sparse;
mod sparse_helpers;
mod splats;
pub(super) mod tensor;
mod tensor_elements;
mod tosa;
mod tosa_numerics;
mod tosa_shapes;
pub(super) mod transfers;
mod unsupported;
mod vector_accesses;
mod vector_ops;
mod vector_reductions;
mod vectors;
