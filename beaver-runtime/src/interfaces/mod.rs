//! MLIR's interfaces as traits, through which its passes work on the ops of a declared dialect.
//!
//! Most ops need only a mark in [`defdialect!`](crate::defdialect). For any other, implement the trait for the op's view,
//! in a module that has [`#[implementations]`](macro@crate::implementations). The page on
//! [interfaces](crate::manual::interfaces) has both ways, and interfaces of your own.
//!
//! MLIR may call a method at any time and on any thread, so its answer must depend only on the op. An error or a panic in
//! one fails the step, at that op.

#![allow(
    clippy::missing_errors_doc,
    reason = "the errors are those of whoever implements a method"
)]

// `registry` finds implementations. `control`, `memory` and `values` have the traits, which `declared::interfaces` calls.
// `queries` goes the other way, and asks MLIR about any op.
mod control;
mod memory;
mod queries;
pub(crate) mod registry;
mod values;

pub use crate::ffi::analyses::TypeLayout;
pub use crate::ffi::answers::BufferUse;
pub use crate::ffi::ranges::IntegerRange;
pub use control::{
    Branch, Call, Callee, Cast, Counter, Function, Inlining, Loop, Point, RegionFlow, Return,
};
pub use memory::{DataLayout, Effects, Layouts, Load, Speculation, Store, Variable, ViewLike};
pub use queries::LoopParts;
pub use registry::Interface;
pub use values::{Bufferizable, DestinationStyle, IntegerRanges, IteratorKind, Tile, Tiling};
