//! Build a compiler on MLIR: declare a plan, and run it down to cached machine code.
//!
//! A [`Plan`] lists a compiler's steps, and [`defcompiler!`] checks one during `cargo build`. A [`Runtime`] takes a
//! source through a plan to an [`Artifact`], and the artifact to machine code. Both results are cached.
//!
//! ```
//! use beaver_runtime::{Runtime, defcompiler, stock};
//!
//! defcompiler! {
//!     fn arithmetic() {
//!         pass "canonicalize";
//!         include stock::to_llvm;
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
//!
//! // The second time, no step runs.
//! assert!(runtime.compile(&arithmetic(), source)?.cache_status().is_hit());
//! # Ok(())
//! # }
//! ```
//!
//! | To | See |
//! |---|---|
//! | Learn the whole of it | The [`manual`], starting with its [guide](manual::guide) |
//! | Lower MLIR's own dialects | [`stock`] |
//! | Run a model fast | [`stock::parallel_cpu()`], and the page on [fast plans](manual::fast_plans) |
//! | Declare a dialect | [`defdialect!`], and the page on [dialects](manual::dialects) |
//! | Lower it | [`macro@lowering`], [`ir::Conversion`], and the page on [lowerings](manual::lowerings) |
//! | Have MLIR's passes work on its functions, loops and variables | The page on [interfaces](manual::interfaces) |
//! | Analyse a program | [`analysis`] |
//! | Rewrite ops by rules | [`defrules!`], and the page on [rules](manual::rules) |
//! | Test a pass | [`testing`] |
//! | Write a pass or a front end | [`PassContext`] and [`ir`] |
//! | Schedule and tune kernels | [`Schedule`], [`transform`] and [`tune`] |
//! | Call the code, or ship it | [`jit`], [`Runtime::emit_object`] and [`Build`] |
//! | Look inside a compile | [`CompileOptions`] and [`Error`] |

// Some items of the lower layers serve only the program. The build that has it finds what is really unused.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

extern crate self as beaver_runtime;

// The folders, lowest layer first. Each imports only from those above it in this list.
mod support;

mod ffi;

mod observe;

mod input;

pub mod cache;

mod exec;

pub mod ir;

pub mod dialects;

pub mod interfaces;

mod pass;

pub mod analysis;

mod declared;

pub mod transform;

mod target;

mod artifact;

pub mod stock;

mod compile;

mod codegen;

mod runtime;

mod aot;

pub mod jit;

pub mod tune;

pub mod testing;

#[cfg(feature = "cli")]
pub mod cli;

#[cfg(any(doc, doctest))]
pub mod manual;

pub use aot::build_script::Build;
pub use artifact::contents::{Artifact, PieceReport};
pub use beaver_macros::{
    defcompiler, defdialect, defrules, dialect_hook, implementations, interface, lowering, pass,
    transform_extension, transform_op, version,
};
pub use beaver_plan::{
    Callback, Choice, Choices, Compiler, ContextOptions, Dialect, Identity, Limits, OptionValue,
    Origin, Parameter, Plan, PlanDiff, PlanError, PlanErrorKind, Relocation, Schedule, Step,
    Target, Unversioned, Version, check_lock, check_names, compiler, compilers, extensions,
    extern_pass, passes, schedule, update_lock, versioned,
};
pub use codegen::image::CodeReport;
pub use compile::reproducer::Reproducer;
pub use input::source::Source;
pub use ir::failure::{PassError, PassResult};
pub use melior;
pub use observe::actions;
pub use observe::dump::IrDump;
pub use observe::events::{Phase, Timing};
pub use observe::options::{CompileOptions, PrintAfter};
pub use pass::rules::set::Rules;
pub use pass::rust_pass::{PassContext, callback, pass_factory};
pub use runtime::builder::RuntimeBuilder;
pub use runtime::state::Runtime;
pub use support::diagnostic::{Diagnostic, Location, Note, Severity, StepPath};
pub use support::error::{Error, ErrorKind};

/// What a parser or a printer that is written in Rust is given. See the page on [text](manual::text).
pub mod text {
    pub use crate::declared::text::op_parser::{OpParser, Operand, ParsedRegion, Successor};
    pub use crate::declared::text::parser::Parser;
    pub use crate::declared::text::printer::{OpPrinter, Printer};
}

/// What the code that Beaver's macros generate uses. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::artifact::signature::data::DataType;
    pub use crate::ir::probes;
    pub use crate::jit::scalar::Sealed;
    pub use crate::pass::rust_pass::{HookCode, PassCode, native_pass, rust_pass, stateful_pass};
    pub use crate::stock::pipelines::stock_passes;
    pub use crate::transform::extension::ExtensionCode;
    pub use crate::transform::rust_op::{FromOperand, IntoResults, TransformOpCode};
    pub use beaver_plan::__private::*;

    /// What the module of a `defdialect!` calls.
    pub mod dialect {
        pub use crate::declared::callbacks::{DialectCode, Hook, outcome, parsed_item};
        pub use crate::declared::lowering::{EveryOp, lower};
        pub use crate::declared::make::{lengths, make_attribute, make_op, make_type};
        pub use crate::declared::text::parts::{Part, Parts};
        pub use crate::declared::views::*;
        pub use crate::interfaces::registry::Place;
        pub use crate::ir::fields::{Give, Given, Read};
        pub use crate::ir::parts::{only, region};
        pub use crate::ir::view::Arguments;
        pub use beaver_plan::Callback;
    }

    /// What `#[interface]` and `#[implementations]` write.
    pub mod interfaces {
        pub use crate::interfaces::registry::{
            Cast, Implementations, Interface, Subject, Undeclared, implementation,
        };
    }

    /// What the rules of a `defrules!` call.
    pub mod rules {
        pub use crate::ir::view::{Arguments, View};
        pub use crate::pass::rules::building::{Place, Unbuilt};
        pub use crate::pass::rules::calls::{AnyParameter, fit, parameters};
        pub use crate::pass::rules::driver::pass_of;
        pub use crate::pass::rules::matching::*;
        pub use crate::pass::rules::numbers::{Nearest, Number, is_same_number};
        pub use crate::pass::rules::set::{OfRules, Rule, has_roots_in, rules_of};
        pub use crate::pass::rules::shape::{OpShape, Samples, Shape};
        pub use beaver_plan::__private::is_same_text;
    }
}
