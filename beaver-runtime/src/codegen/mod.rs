//! Takes an artifact to one object file.
//!
//! `units` cuts the module into functions and globals, each with a key. `workers` runs the missing ones through
//! `translate` on all cores, and `merge` joins their objects with the `glue` that callers need. `image` drives this
//! through the cache. `linker` calls the system's linker, for what needs more than an object.
//! A `standby` gets LLVM ready before there is an artifact.

mod bitcode;
pub(crate) mod builtins;
mod data;
mod divide;
mod glue;
pub(crate) mod image;
mod link_units;
pub(crate) mod linker;
mod marshal;
mod merge;
mod purpose;
mod reader;
pub(crate) mod runner_libraries;
mod standby;
mod translate;
mod units;
mod workers;

pub(crate) use glue::{CONSTRUCT, DESTRUCT, trampoline_name};
pub(crate) use image::{CachedCodegen, CodeReport, Image};
pub(crate) use linker::{Linker, linker_command, static_library};
pub(crate) use marshal::{Place, Prototype};
pub(crate) use purpose::Purpose;
pub(crate) use runner_libraries::{Needed, missing_from};
pub(crate) use standby::Standby;
