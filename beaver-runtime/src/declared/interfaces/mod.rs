//! Answers MLIR's interfaces for a declared op: by its implementation of a trait if it has one, and else by its marks.
//!
//! `table` says which interfaces each op has. `control`, `memory` and `values` have the answers, and refuse one that MLIR
//! would crash on. `verify` asks each question early, so that such an answer makes the op invalid.

mod control;
mod memory;
mod table;
mod values;
mod verify;

pub(super) use table::Table;
