//! Machine code in this process, and calls into it whose types are checked against the IR.
//!
//! [`Runtime::jit`](crate::Runtime::jit) loads an artifact as a [`Jit`], which hands out typed [`Function`]s.
//! **Loading runs the module's global constructors,** before any call and with no `unsafe` block, and dropping
//! the last handle runs its destructors. So load only modules that you trust.
//!
//! | MLIR | Rust |
//! |---|---|
//! | `i1` | `bool` |
//! | `i8` to `i64` | The signed or unsigned integer of that width |
//! | `index` | `isize` or `usize` |
//! | `f32`, `f64` | The same |
//! | `!llvm.ptr` | `*const T` or `*mut T` |
//! | A ranked memref or tensor argument | [`In<T, RANK>`](In), or [`InOut`] if the code may write it |
//! | A ranked memref or tensor result | [`Buffer<T, RANK>`](Buffer) |
//! | Several results | A tuple |

pub(crate) mod buffer;
mod code;
pub(crate) mod entry;
pub(crate) mod frame;
mod function;
pub(crate) mod link;
pub(crate) mod module;
mod scalar;
pub(crate) mod types;
mod view;

pub use buffer::Buffer;
pub use function::Function;
pub use link::JitOptions;
pub use module::Jit;
pub use scalar::{HostFunction, Scalar};
pub use types::{
    Argument, Arguments, FunctionType, In, InOut, Output, Parameter, Results, ScalarFunctionType,
};
pub use view::{View, ViewMut};
