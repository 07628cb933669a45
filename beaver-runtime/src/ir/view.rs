//! What every typed view of an op has, whether the op is upstream's or declared, and the ways to find ops by their view.

use super::handles::{Block, Op, Value};
use super::matching::Query;
use super::misuse::refuse;
use crate::support::Result;
use std::ops::Deref;

/// An op whose kind is known, so that its parts have names and types.
pub trait View<'a>: Copy + Deref<Target = Op<'a>> {
    /// The op's name, such as `arith.addi`.
    const NAME: &'static str;
    /// The name of its dialect.
    const DIALECT: &'static str;

    /// The view of `op`, if it is one of these.
    fn of(op: Op<'a>) -> Option<Self>;
}

/// The parts of an op that its builder function takes, through which a rule matches it.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "a rule cannot name `{Self}`, because it has regions or successors",
    label = "this op",
    note = "rewrite it with a `Pattern` in a Rust pass"
)]
pub trait Arguments<'a>: View<'a> {
    /// A tuple of what the getters give, in the builder function's order and without the result types.
    type List;
    /// The name in MLIR of each entry of the list.
    const NAMES: &'static [&'static str];
    /// Whether the op is commutative, and the first two entries are its only operands and are single values.
    const COMMUTES: bool;
    /// For each entry, whether it always has the type of the op's one result.
    const LIKE_RESULT: &'static [bool];

    fn list(self) -> Self::List;
}

impl<'a> Op<'a> {
    /// Whether it is an op of the kind `V`.
    pub fn isa<V: View<'a>>(self) -> bool {
        V::of(self).is_some()
    }

    /// As [`find`](Self::find), for the ops of the kind `V`.
    pub fn find_all<V: View<'a>>(self) -> impl Iterator<Item = V> + use<'a, V> {
        self.find(Query::new(|_| true)).filter_map(V::of)
    }
}

impl<'a> Block<'a> {
    /// As [`find`](Self::find), for the ops of the kind `V`.
    pub fn find_all<V: View<'a>>(self) -> impl Iterator<Item = V> + use<'a, V> {
        self.find(Query::new(|_| true)).filter_map(V::of)
    }
}

impl<'a> Value<'a> {
    /// The op whose result it is, if that is of the kind `V`.
    pub fn defined_by<V: View<'a>>(self) -> Option<V> {
        V::of(self.defining_op()?)
    }

    /// The view of the op that defines it, for a value that the op's function has just made, whose optional parts are
    /// still to be set.
    ///
    /// # Errors
    ///
    /// If no such op defines it.
    pub fn op_as<V: View<'a>>(self) -> Result<V> {
        match self.defined_by() {
            Some(view) => Ok(view),
            None => refuse(
                format!("this value is no result of a `{}`", V::NAME),
                "check for that with `defined_by`",
            ),
        }
    }
}
