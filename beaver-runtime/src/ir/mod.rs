//! Reading, building and rewriting IR, with no way to crash MLIR by mistake.
//!
//! [`Op`], [`Value`], [`Block`], [`Type`] and [`Attribute`] are `Copy` handles that only read, and each converts to
//! melior's own with `to_melior`. Every change goes through a [`Builder`], which a pass gets from its
//! [`PassContext`](crate::PassContext) and a front end from a [`Context`]. A [`Query`] finds ops, and a [`Pattern`]
//! rewrites them until nothing changes. A [`Conversion`] replaces ops and changes types.
//!
//! An erased op's memory is kept until the pass, pattern or Transform op returns, so a stale handle is an error.

// Every handle borrows a `session`, which knows what has been erased and what must be checked before MLIR's verifier
// sees it. The builder's methods are spread over the files by what they make or change.
mod assumptions;
mod attribute_names;
mod attributes;
mod blocks;
mod builder;
mod builtin;
mod changes;
mod context;
mod definition;
mod edit_parts;
mod effects;
pub(crate) mod failure;
pub(crate) mod fields;
mod fold;
pub(crate) mod handles;
mod indexes;
mod load;
mod make;
mod matching;
mod misuse;
mod op_builder;
pub(crate) mod op_definition;
mod op_groups;
mod op_names;
pub(crate) mod parts;
mod pattern;
#[doc(hidden)]
pub mod probes;
mod prototypes;
pub mod query;
mod reporting;
mod rewrite;
pub(crate) mod session;
mod soundness;
mod stock_edits;
mod symbols;
mod types;
mod validity;
mod value_map;
mod variables;
pub(crate) mod view;
mod walk;

pub(crate) use builder::Few;
pub(crate) use builtin::{declare_view, known};
pub(crate) use definition::{Definition, case_number, number_in, read_field, upstream_position};
pub(crate) use failure::{
    PassError, PassResult, details_of, emit, guarded, into_error, raise_fatal, raise_refusal,
};
pub(crate) use fields::{Give, Given, Read};
pub(crate) use indexes::Indexes;
pub(crate) use load::load_dialects;
pub(crate) use make::{Request, element_types};
pub(crate) use misuse::refuse;
pub(crate) use op_definition::{
    check_bounds, check_inputs, check_parts, check_structure, declared_attribute, integer_type,
    is_held,
};
pub(crate) use op_groups::{Role, Runs};
pub(crate) use parts::{CHECKED, has_only_defaults, only, operand_at, read, region, result_at};
pub(crate) use pattern::{Contents, Root};
pub(crate) use session::Session;
pub(crate) use soundness::check_verifiable;
pub(crate) use variables::Variables;
pub(crate) use view::Arguments;

pub use crate::declared::folded::Folded;
pub use crate::dialects::shortcuts::affine::Affine;
pub use crate::dialects::shortcuts::arith::Comparison;
pub use crate::ffi::semantics::{EffectKind, OpTrait};
pub use crate::pass::conversion::lowering::Lowering;
pub use crate::pass::conversion::rules::Conversion;
pub use crate::support::affine_expr::AffineExpr;
pub use crate::support::float_kind::FloatKind;
pub use builder::{Builder, Position};
pub use builtin::{
    AffineMap, ApInt, ComplexType, DenseElements, FloatAttr, FloatType, FunctionType, IntegerAttr,
    IntegerType, MemRefType, Signedness, TensorType, VectorType,
};
pub use context::Context;
pub use effects::Effect;
pub use handles::{Attribute, Block, Op, Region, Type, Value};
pub use matching::Query;
pub use op_builder::OpBuilder;
pub use parts::MixedSize;
pub use pattern::Pattern;
pub use types::{DYNAMIC, IntoAttribute};
pub use value_map::ValueMap;
pub use view::View;
pub use walk::{Order, Walk};
