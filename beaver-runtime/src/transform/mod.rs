//! Extending the Transform dialect from Rust.
//!
//! A function with [`#[transform_op]`](macro@crate::transform_op) becomes an op that schedules can call, and is
//! given a [`TransformContext`]. One with [`#[transform_extension]`](macro@crate::transform_extension) groups such
//! ops, and shares data with them through its [`ExtensionSetup`].

pub(crate) mod extension;
pub(crate) mod rust_op;

pub use extension::ExtensionSetup;
pub use rust_op::{TransformContext, TransformError, TransformResult};
