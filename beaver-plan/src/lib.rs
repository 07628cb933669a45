//! MLIR compiler plans as data, with no LLVM. Most programs depend on `beaver-runtime`, which re-exports this crate.
//!
//! A [`Plan`] is a list of [`Step`]s and a few settings. Each builder function checks its change against a
//! catalogue of MLIR's passes, so a plan that exists is valid. Its [`Identity`] is the SHA-256 of what it says, and is
//! the same in every release.
//!
//! ```
//! use beaver_plan::{Plan, PlanErrorKind, Step, Target};
//!
//! let plan = Plan::new()
//!     .add_pass(Step::from("canonicalize").option("max_iterations", 4))?
//!     .nested("func.func", ["cse"])?;
//!
//! // The identity depends on what a plan does, and not on how it was written.
//! let from_text = Plan::new().add_pipeline("canonicalize{max-iterations=4}, func.func(cse)")?;
//! assert_eq!(plan.identity(), from_text.identity());
//!
//! // A mistake is refused with its remedy.
//! let error = plan.add_pass("csee").unwrap_err();
//! assert_eq!(error.kind(), PlanErrorKind::UnknownName);
//! assert!(error.to_string().contains("did you mean `cse`?"));
//!
//! // Plans can be saved, loaded and compared.
//! let quick = Plan::from_json(plan.to_json())?.set_target(Target::new().with_opt_level(1))?;
//! assert_eq!(plan.diff(&quick).added(), ["target.opt_level = 1"]);
//! # Ok::<(), beaver_plan::PlanError>(())
//! ```
//!
//! The `defcompiler!` macro of `beaver-macros` makes the same plans and checks them during `cargo build`.
//! [`compilers`] lists those that a program declares, and [`check_lock`] catches a callback that changed without a
//! new version.

#![forbid(unsafe_code)]

// The layers, lowest first. Each imports only from those above it in this list.
mod support;

mod config;

mod callbacks;

mod definitions;

mod steps;

mod identity;

mod plans;

mod defcompiler;

pub use callbacks::callback::Callback;
pub use callbacks::registered::{extensions, passes};
pub use callbacks::version::Version;
pub use config::choices::{Choice, Choices};
pub use config::option_value::OptionValue;
pub use config::settings::{ContextOptions, Relocation, Target};
pub use defcompiler::compilers::{Compiler, check_names, compiler, compilers};
pub use defcompiler::lock::{check_lock, update_lock};
pub use defcompiler::parameters::Parameter;
pub use definitions::dialect::value::Dialect;
pub use definitions::schedule;
pub use definitions::schedule::Schedule;
pub use plans::plan::Plan;
pub use plans::tree::PlanDiff;
pub use steps::step::Step;
pub use steps::unversioned::{Unversioned, extern_pass, versioned};
pub use support::error::{PlanError, PlanErrorKind};
pub use support::identity::Identity;
pub use support::limits::Limits;
pub use support::origin::Origin;

/// What the code that Beaver's macros generate uses. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::callbacks::callback::DialectFacts;
    pub use crate::callbacks::callback::{
        CallbackKind, Descriptor, Operand, OperandKind, callback_of, declared,
    };
    pub use crate::callbacks::checks::{
        check_implementations, joined_fingerprint, joined_version, mixed_fingerprint, option_kind,
    };
    pub use crate::callbacks::checks::{
        check_member, check_not_consumed, check_op_call, check_option_key, check_option_value,
        check_step,
    };
    pub use crate::callbacks::version::VersionRef;
    pub use crate::config::computed::{computed, computed_list};
    pub use crate::config::from_option::option_argument;
    pub use crate::config::option_spec::{Literal, OptionSpec};
    pub use crate::defcompiler::assembly::{Assembly, KeptPlan};
    pub use crate::defcompiler::block::Demand;
    pub use crate::defcompiler::block::{Block, Entry, GivenOption, IsBlock, Piece};
    pub use crate::defcompiler::compilers::new_compiler;
    pub use crate::defcompiler::demands::{check_defaults, check_include};
    pub use crate::defcompiler::expression::{IntoPlan, unwrap_plan};
    pub use crate::defcompiler::merge::check_conflicts;
    pub use crate::defcompiler::parameters::{
        Arguments, Probe, ReadAsOption, ReadFromStr, ReadNothing, ReadOptional, new_parameter,
    };
    pub use crate::defcompiler::supply::{check_creates, check_scope, check_scopes};
    pub use crate::definitions::dialect::value::declared_dialect;
    pub use crate::support::const_text::same as is_same_text;
    pub use crate::support::identity::identity_from_bytes;
    pub use inventory;
}

/// What `beaver-macros` and `beaver-runtime` use, which are released together with this crate.
/// Neither passes it on to users.
#[doc(hidden)]
pub mod __internal {
    pub use crate::callbacks::callback::{
        CallbackKind, Descriptor, Linked, OperandKind, descriptor_of,
    };
    pub use crate::callbacks::registered::callbacks_of_kind;
    pub use crate::config::catalogue::entries::{Catalogue, CatalogueEntry, catalogue};
    pub use crate::config::catalogue::placement::UNKNOWN_SCOPE;
    pub use crate::config::catalogue::refinements::{
        ERASE_SCHEDULE, ERASE_SCHEDULE_ALIAS, FAST_CPU, FUSE_ELEMENTWISE, MAKE_KERNELS,
        PARALLEL_CPU, TO_LLVM,
    };
    pub use crate::config::computed::ValueKind;
    pub use crate::config::option_spec::{OptionSpec, Shape};
    pub use crate::config::option_value::OptionValues;
    pub use crate::config::settings::{ANY, ROOT, SEPARATELY, Settings};
    pub use crate::defcompiler::block::option_spellings;
    pub use crate::defcompiler::demands::{refusing_scopes, scope_bit};
    pub use crate::identity::json::{Form, settings_json, steps_json};
    pub use crate::identity::parts::PlanParts;
    pub use crate::plans::plan::{edited, parts, with_steps};
    pub use crate::plans::tree::draw_plan;
    pub use crate::steps::node::{Action, Node, Options};
    pub use crate::steps::pipeline::parse::named_step;
    pub use crate::steps::pipeline::print::{Reader, print_nodes, registered_name};
    pub use crate::steps::step::{Draft, Given, callback_in, new_step};
    pub use crate::steps::unversioned::unversioned;
    pub use crate::steps::validate::{
        Validator, built_in_steps, parse_callback_options, steps_inside_pass,
    };
    pub use crate::support::canonical::canonical;
    pub use crate::support::error::{Cause, Problem, Site, closest, quoted_list};
    pub use crate::support::lexer::{Kind as LexemeKind, Lexeme, Lexer, bracket_depth};
    pub use crate::support::origin::new_origin;
    pub use crate::support::text::{decode, is_bytecode, mlir_string, write_atomically};

    pub mod dialect {
        pub use crate::definitions::dialect::elements::{Element, Typed, flattened};
        pub use crate::definitions::dialect::irdl::irdl_mistake;
        pub use crate::definitions::dialect::model::*;
        pub use crate::definitions::dialect::reference::{
            Described, declared_dialects, trait_name,
        };
        pub use crate::definitions::dialect::shape::Shape;
        pub use crate::definitions::dialect::syntax::{
            is_keyword, item_syntax, op_syntax, syntax_tokens,
        };
        pub use crate::definitions::dialect::syntax_rules::{check_item_syntax, check_op_syntax};
        pub use crate::definitions::dialect::type_text::{
            check_type_text, integer_name, is_scalar_name,
        };
        pub use crate::definitions::dialect::words::{CLASSES, HELD, class, held};
        pub use crate::definitions::ods::{Imported, import_ods, read_ods, upstream};
    }

    pub mod schedule {
        pub use crate::definitions::schedule::check::checker::check;
        pub use crate::definitions::schedule::check::report::{Deferred, Mistake, Part};
        pub use crate::definitions::schedule::computed::{bound_results, with_stand_ins};
        pub use crate::definitions::schedule::module::{Code, Module};
        pub use crate::definitions::schedule::options::RunOptions;
        pub use crate::definitions::schedule::table::{FUNCTIONS, Function, function};
        pub use crate::definitions::schedule::tree::{Node, RUST_PREFIX, Region, handle};
    }

    /// Where `beaver-runtime`'s build script finds this crate's source, which cache keys cover.
    pub const SOURCE_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src");
}
