//! Transform schedules: as text, as bytecode, or built from Rust.
//!
//! A [`Schedule`] is a main module with its libraries and options. One that is written in Rust is a tree of
//! [`Call`]s, which the macro or a [`Builder`] makes. A table of the known functions drives both the check of that
//! tree and its printing as Transform IR.

mod builder;
pub(crate) mod check;
pub(crate) mod computed;
pub(crate) mod module;
pub(crate) mod options;
mod print;
pub(crate) mod table;
pub(crate) mod tree;
pub(crate) mod value;

pub use builder::{Builder, Call};
pub use options::Binding;
pub use tree::{Argument, Handle, HandleKind};
pub use value::Schedule;
