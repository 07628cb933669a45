//! A schedule written in Rust, as the tree that its digest is taken of. Its JSON is frozen.

use crate::support::stored::is_default;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What the name of a Transform op written in Rust starts with, after `transform.`.
pub const RUST_PREFIX: &str = "rust.";

/// The named sequence that runs unless another is chosen.
pub(super) const DEFAULT_ENTRY: &str = "__transform_main";

/// How deep regions, and lists in arguments, may nest.
pub(super) const MAX_DEPTH: usize = 32;

/// A value in a schedule: a handle to payload ops, a parameter or a named sequence.
// Regions and calls are numbered together, in the order in which they open, from 0. A value is
// such a number and the index of one of its arguments or results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Handle(pub(super) u32, pub(super) u32);

#[doc(hidden)]
pub fn handle(node: u32, index: usize) -> Handle {
    Handle(node, index as u32)
}

/// What an argument of a region stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum HandleKind {
    /// Payload ops.
    Ops,
    /// Integers.
    Parameter,
}

/// An argument of a schedule function. Most are made with `into()`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Argument {
    /// A result of an earlier call, or an argument of a region.
    Handle(Handle),
    /// An integer.
    Integer(i64),
    /// `true` or `false`.
    Bool(bool),
    /// A string.
    Text(String),
    /// An attribute or type in MLIR's syntax, such as `0.0 : f32`.
    Attribute(String),
    /// A list.
    List(Vec<Argument>),
    /// Named values, as in `{ key: value }`.
    Map(BTreeMap<String, Argument>),
    /// Every dimension or operand, in a structured matcher.
    All,
    /// All but these positions, in a structured matcher. Negative ones count from the end.
    Except(Vec<i64>),
    /// The value with this number among those that a block computes. No plan ever holds one.
    #[doc(hidden)]
    Computed(usize),
}

macro_rules! argument_from {
    ($($variant:ident: $source:ty),*) => {$(
        impl From<$source> for Argument {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
argument_from!(Handle: Handle, Integer: i64, Bool: bool, Text: &str, Text: String);

impl<T: Into<Argument>> From<Vec<T>> for Argument {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<Argument>, const N: usize> From<[T; N]> for Argument {
    fn from(items: [T; N]) -> Self {
        Vec::from(items).into()
    }
}

impl Argument {
    /// The elements of a list, or else the argument alone.
    pub(super) fn items(&self) -> &[Argument] {
        match self {
            Self::List(items) => items,
            other => std::slice::from_ref(other),
        }
    }

    pub(super) fn handles(&self) -> impl Iterator<Item = Handle> {
        self.items().iter().filter_map(|item| match item {
            Self::Handle(handle) => Some(*handle),
            _ => None,
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[doc(hidden)]
pub struct Region {
    #[serde(skip_serializing_if = "is_default")]
    pub arguments: Vec<HandleKind>,
    #[serde(skip_serializing_if = "is_default")]
    pub body: Vec<Node>,
    #[serde(skip_serializing_if = "is_default")]
    pub yields: Vec<Handle>,
}

/// A call of a function of the table, or of a Rust op.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[doc(hidden)]
pub struct Node {
    pub function: String,
    #[serde(skip_serializing_if = "is_default")]
    pub arguments: Vec<Argument>,
    #[serde(skip_serializing_if = "is_default")]
    pub options: BTreeMap<String, Argument>,
    #[serde(skip_serializing_if = "is_default")]
    pub regions: Vec<Region>,
    /// How many results the author bound. It is checked, but what is ignored changes no identity.
    #[serde(skip)]
    pub bound: Option<usize>,
}

impl Node {
    /// Records how many results are bound. Where nothing else gives the op's count, this does.
    pub fn bind(&mut self, count: usize) {
        self.bound = Some(count);
        let calls_library =
            self.function == "include" && matches!(self.arguments.first(), Some(Argument::Text(_)));
        if count > 0 && (calls_library || matches!(self.function.as_str(), "split_handle" | "op")) {
            self.options.entry("results".to_owned()).or_insert((count as i64).into());
        }
    }
}
