//! The definitions that a plan carries with it: dialects and Transform schedules. The identity covers
//! each by its digest.
//!
//! `dialect` has the model that `defdialect!` fills in, and IRDL text. `schedule` has schedules as text or as a tree
//! that is built in Rust, with the checker and the printer of that tree. Neither needs MLIR, so the macros use both.
//! `ods` reads dialects from TableGen into that model, and has the table of MLIR's own ops.

pub(crate) mod dialect;
pub(crate) mod ods;
pub mod schedule;
