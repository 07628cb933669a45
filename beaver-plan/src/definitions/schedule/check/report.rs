//! What checking a schedule found. Each mistake names its node and the part of the call, so that the macro can find
//! its tokens.

use crate::callbacks::callback::OperandKind;
use crate::definitions::schedule::tree::Handle;
use crate::support::error::Problem;
use std::collections::BTreeMap;

/// The part of a call that a mistake is in.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Part {
    Function,
    Results,
    Argument(usize),
    OptionKey(String),
    OptionValue(String),
    /// A use of this value. In a region's node, it is among the yields.
    Use(Handle),
}

#[doc(hidden)]
pub struct Mistake {
    pub node: u32,
    pub part: Part,
    pub problem: Problem,
    /// The call that consumed the handle.
    pub consumed_at: Option<(u32, Handle)>,
}

/// What only the declaration of a Rust op can settle, which the macro cannot see.
#[doc(hidden)]
pub enum Deferred {
    Call {
        node: u32,
        operands: Vec<Option<OperandKind>>,
    },
    /// `handle` is used at `used_at` after being operand `operand` of the op at `node`.
    UseAfter {
        node: u32,
        operand: usize,
        handle: Handle,
        used_at: u32,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::definitions) enum Type {
    Ops,
    Integers,
    /// A parameter that holds something other than integers.
    Attributes,
    /// A type that the author spelt out.
    Spelt(String),
    Sequence {
        arguments: Vec<Type>,
        consumes: Vec<bool>,
        results: Vec<Type>,
    },
    /// Follows a mistake or a deferred call, and fits everywhere.
    Unknown,
}

#[derive(Default)]
#[doc(hidden)]
pub struct Report {
    pub mistakes: Vec<Mistake>,
    pub deferred: Vec<Deferred>,
    /// The results of each call and the arguments of each region.
    pub(in crate::definitions) types: BTreeMap<u32, Vec<Type>>,
    /// The call that consumed each handle.
    pub(in crate::definitions) consumed: BTreeMap<Handle, u32>,
}
