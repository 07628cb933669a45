//! Machine code in this process, and calls into it whose types are checked against the IR.
//!
//! [`Runtime::jit`](crate::Runtime::jit) loads an artifact as a [`Jit`], which hands out typed [`Function`]s.
//! **Loading runs the module's global constructors,** before any call and with no `unsafe` block, and dropping
//! the last handle runs its destructors. So load only modules that you trust.
//!
//! The manual lists [the Rust type of each MLIR type](crate::manual::shipping#calls).

mod bridge;
pub(crate) mod buffer;
mod code;
pub(crate) mod entry;
pub(crate) mod frame;
mod function;
mod host;
mod libraries;
pub(crate) mod link;
mod loader;
mod memref;
pub(crate) mod module;
pub(crate) mod options;
pub(crate) mod scalar;
pub(crate) mod types;
mod view;

pub use beaver_macros::Scalar;
pub use buffer::{Buffer, UnrankedBuffer};
pub use function::Function;
pub use half::{bf16, f16};
pub use host::HostFunction;
pub use memref::{Memref, UnrankedMemref};
pub use module::Jit;
pub use num_complex::Complex;
pub use options::JitOptions;
pub use scalar::Scalar;
pub use types::{
    Argument, Arguments, FunctionType, In, InOut, Output, Parameter, Results, ScalarFunctionType,
};
pub use view::{View, ViewMut};
