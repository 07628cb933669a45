//! MLIR's own dialects, with a function and a view for each op.
//!
//! A module has the shape that [`defdialect!`](crate::defdialect) gives one. The page on
//! [upstream's ops](crate::manual::upstream_ops) has the rules. The dialects that are not for a CPU need the feature
//! `all-dialects`.
//!
//! ```
//! use beaver_runtime::dialects::arith::{self, CmpIPredicate};
//! use beaver_runtime::{Plan, Runtime};
//!
//! let runtime = Runtime::builder().no_disk_cache().build()?;
//! runtime.with_context(&Plan::new(), |context| {
//!     context.module(|b| {
//!         let function = b.function("is_less", &[b.i32(), b.i32()], &[b.i1()], |b, pair| {
//!             Ok(vec![arith::cmpi(b, CmpIPredicate::Slt, pair[0], pair[1])?])
//!         })?;
//!         for comparison in function.find_all::<arith::CmpiOp>() {
//!             assert_eq!(comparison.predicate(), CmpIPredicate::Slt);
//!             comparison.set_predicate(b, CmpIPredicate::Ult)?;
//!         }
//!         Ok(())
//!     })?;
//!     Ok(())
//! })?;
//! # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
//! ```
//!
//! # Errors
//!
//! A function or a setter refuses what does not fit the op's definition, and passes on the error of a closure. It also
//! refuses what [any edit](crate::ir::Builder#errors) does.

#![allow(clippy::missing_errors_doc, reason = "all of them fail alike, as this page says")]

// The build script writes `generated` on top of `support`. A dialect with a file here adds the functions that take
// closures for their regions, and its types from `types`. `shortcuts` has the builder's own methods for common ops.
// `flags`, `functions` and `slices` read the ops that several other folders ask about, and `guards` keeps the dialects'
// unsound patterns and folds from changing a result.
mod flags;
mod functions;
mod generated;
pub(crate) mod guards;
mod regions;
pub(crate) mod shortcuts;
mod slices;
mod support;
mod types;

pub mod affine;
pub mod r#async;
pub mod builtin;
pub mod func;
pub mod linalg;
pub mod llvm;
pub mod memref;
pub mod scf;
pub mod sparse_tensor;
pub mod tensor;
pub mod tosa;
pub mod vector;

pub use generated::*;

pub(crate) use flags::{fastmath, overflow_flags};
pub(crate) use functions::{Side, WRITABLE};
pub(crate) use functions::{Twin, twin_in_func};
pub(crate) use guards::{Guards, check_followable};
pub(crate) use slices::Slice;
