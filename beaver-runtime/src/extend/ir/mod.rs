//! Reading, building and rewriting IR, with no way to crash MLIR by mistake.
//!
//! [`Op`], [`Value`], [`Block`], [`Type`] and [`Attribute`] are `Copy` handles that only read, and each converts to
//! melior's own with `to_melior`. Every change goes through a [`Builder`], which a pass gets from its
//! [`PassContext`](crate::PassContext) and a front end from a [`Context`]. A [`Query`] finds ops, and a [`Pattern`]
//! rewrites them until nothing changes. A [`Conversion`] replaces ops and changes types.
//!
//! An erased op's memory is kept until the pass, pattern or Transform op returns, so a stale handle is an error.

mod affine;
mod arith;
mod attributes;
mod blocks;
pub(crate) mod builder;
pub(crate) mod context;
pub(crate) mod conversion;
pub(crate) mod declared;
pub(crate) mod folded;
pub(crate) mod handles;
mod matching;
mod op_builder;
pub(crate) mod pattern;
pub mod query;
mod refusal;
mod rewrite;
pub(crate) mod session;
mod soundness;
mod structure;
mod symbols;
pub(crate) mod types;
mod value_map;
pub(crate) mod views;

pub use affine::Affine;
pub use arith::Comparison;
pub use builder::{Builder, Position};
pub use context::Context;
pub use conversion::lowering::Lowering;
pub use conversion::rules::Conversion;
pub use folded::Folded;
pub use handles::{Attribute, Block, Op, Region, Type, Value};
pub use matching::Query;
pub use op_builder::OpBuilder;
pub use pattern::Pattern;
pub use types::{DYNAMIC, IntoAttribute};
pub use value_map::ValueMap;
