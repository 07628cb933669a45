//! Build a compiler on MLIR: declare a plan, and run it down to cached machine code.
//!
//! ```
//! use beaver_runtime::{Runtime, defcompiler, stock};
//!
//! defcompiler! {
//!     fn arithmetic() {
//!         pass "canonicalize";
//!         include stock::scalars_to_llvm;
//!     }
//! }
//!
//! # fn main() -> Result<(), beaver_runtime::Error> {
//! let source = "func.func @add(%a: i32, %b: i32) -> i32 {
//!     %sum = arith.addi %a, %b : i32
//!     return %sum : i32
//! }";
//! let runtime = Runtime::builder().no_disk_cache().build()?;
//! let artifact = runtime.compile(&arithmetic(), source)?;
//! let add = runtime.jit(&artifact)?.function::<fn(i32, i32) -> i32>("add")?;
//! // SAFETY: the compiled code only adds.
//! assert_eq!(unsafe { add.call((2, 3)) }, 5);
//! # Ok(())
//! # }
//! ```

extern crate self as beaver_runtime;

pub mod actions;
mod aot;
mod artifact;
pub mod cache;
#[cfg(feature = "cli")]
pub mod cli;
mod codegen;
mod compile;
mod diagnostic;
mod digest;
mod error;
pub mod ir;
mod isolation;
pub mod jit;
mod linked_catalogue;
mod lowering;
mod native;
mod pass;
mod random;
mod render;
mod runner_libraries;
mod runtime;
mod sections;
mod signature;
mod source;
pub mod stock;
mod telemetry;
pub mod transform;
pub mod tune;

pub use aot::Build;
pub use artifact::Artifact;
pub use beaver_macros::{
    defcompiler, dialect_hook, pass, transform_extension, transform_op, version,
};
pub use beaver_plan::{
    Callback, Choice, Choices, Compiler, ContextOptions, Dialect, Identity, Limits, OptionValue,
    Origin, Plan, PlanDiff, PlanError, Relocation, Schedule, Step, Target, Unversioned, Version,
    check_lock, check_names, compiler, compilers, extensions, extern_pass, passes, schedule,
    update_lock, versioned,
};
pub use codegen::CodeReport;
pub use compile::{CompileOptions, IrDump, PrintAfter, Reproducer};
pub use diagnostic::{Diagnostic, Location, Severity, StepPath};
pub use error::{Error, ErrorKind};
pub use melior;
pub use pass::{PassContext, PassError, PassResult, callback, pass_factory};
pub use runtime::{Runtime, RuntimeBuilder};
pub use source::Source;
pub use telemetry::{Phase, Timing};

/// What generated code uses. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::linked_catalogue::{describe_linked_mlir, linked_ops};
    pub use crate::pass::{
        HookCode, Instance, IntoState, PassCode, native_pass, rust_pass, stateful_pass,
    };
    pub use crate::transform::extension::ExtensionCode;
    pub use crate::transform::rust_op::{FromOperand, IntoResults, TransformOpCode};
    pub use beaver_plan::__private::*;
}
