//! Machine code in this process, and calls into it whose types are checked against the IR.
//!
//! [`Runtime::jit`](crate::Runtime::jit) loads an artifact as a [`Jit`], which hands out typed [`Function`]s.
//! **Loading runs the module's global constructors,** before any call and with no `unsafe` block, and dropping
//! the last handle runs its destructors. So load only modules that you trust.
//!
//! The manual lists [the Rust type of each MLIR type](crate::manual::shipping#calls).

// `module` loads an artifact through `loader`, once `link` has found each symbol that it needs. A typed `function` lays
// its arguments out in a `frame`, and calls the `entry` point. `arrays` does that for types that are known only at run
// time.
mod arrays;
mod bridge;
mod buffer;
mod code;
mod entry;
mod frame;
mod function;
mod host;
mod libraries;
mod link;
mod loader;
mod memref;
mod module;
mod options;
pub(crate) mod scalar;
mod types;
mod view;

pub(crate) use arrays::array::Array;
pub(crate) use arrays::call::Call;
pub(crate) use arrays::compare::{Tolerance, difference};
pub(crate) use arrays::invent::{
    EDGE_COUNT, edge_scalar, hostile, most_hostile_bytes, random_scalar, tame,
};
pub(crate) use entry::Entry;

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
