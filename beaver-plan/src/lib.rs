//! MLIR compiler plans as data: steps, validation, identity and the registry of declared items.
//!
//! This crate needs no LLVM. Most programs depend on `beaver-runtime`, which re-exports it.

#![forbid(unsafe_code)]

#[doc(hidden)]
mod block;
mod callback;
#[doc(hidden)]
mod catalogue;
mod choices;
#[doc(hidden)]
mod const_check;
#[doc(hidden)]
mod declaration;
mod dialect;
mod error;
mod file;
mod identity;
mod json;
mod limits;
mod lock;
mod mlir_tokens;
mod option;
mod pipeline;
mod plan;
mod registry;
pub mod schedule;
mod settings;
mod step;
mod text;
mod tree;
#[doc(hidden)]
mod validate;

pub use callback::{Callback, Unversioned, Version, extern_pass, versioned};
pub use choices::{Choice, Choices};
pub use dialect::Dialect;
pub use error::PlanError;
pub use identity::Identity;
pub use limits::Limits;
pub use lock::{check_lock, update_lock};
pub use option::OptionValue;
pub use plan::Plan;
pub use registry::{Compiler, check_names, compiler, compilers, extensions, passes};
pub use schedule::Schedule;
pub use settings::{ContextOptions, Relocation, Target};
pub use step::{Origin, Step};
pub use tree::PlanDiff;

/// What generated code and Beaver's other crates use. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::block::{Block, Entry, IntoPlan, IsBlock, Piece, Section, unwrap_plan};
    pub use crate::callback::{
        Descriptor, IsCallback, Kind, Linked, Operand, OperandKind, Payload, StaticVersion,
        callback_of, declared, descriptor_of, unversioned,
    };
    pub use crate::catalogue::{
        Catalogue, CatalogueEntry, ERASE_SCHEDULE_ALIAS, TO_LLVM, catalogue,
    };
    pub use crate::const_check::*;
    pub use crate::declaration::{callback_json, node_declaration, settings_json};
    pub use crate::error::{Problem, Site, closest, quoted_list};
    pub use crate::file::node_file_json;
    pub use crate::identity::identity_from_bytes;
    pub use crate::json::canonical;
    pub use crate::option::{FromOption, OptionSpec, Options, Shape, option_argument};
    pub use crate::pipeline::{print_nodes, strip_outer_module};
    pub use crate::plan::{Contents, contents};
    pub use crate::registry::new_compiler;
    pub use crate::settings::{ROOT, Settings};
    pub use crate::step::{Action, Draft, Given, Node, new_origin, new_step};
    pub use crate::text::{decode, decode_utf8, is_bytecode, mlir_string, write_atomically};
    pub use crate::tree::draw_plan;
    pub use crate::validate::{Validator, parse_callback_options};
    pub use inventory;

    /// Where `beaver-runtime`'s build script finds this crate's source, which cache keys cover.
    pub const SOURCE_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src");
}
