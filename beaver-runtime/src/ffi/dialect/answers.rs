//! What a declared op tells MLIR's interfaces.

use crate::ffi::handles::{Attr, Block, Op, Rewriter, Type, Value};
use std::ops::Range;

/// Which of MLIR's interfaces an op has, by a mark or by a trait in Rust.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub(crate) struct OpInterfaces {
    pub(crate) function: bool,
    pub(crate) call: bool,
    pub(crate) returns: bool,
    /// Whether it returns all its operands, which it must in order to end a function.
    pub(crate) return_like: bool,
    pub(crate) branch: bool,
    pub(crate) flow: bool,
    pub(crate) runs_one_region: bool,
    pub(crate) is_loop: bool,
    /// Whether it stays valid when a pass removes values that it only passes on.
    pub(crate) resizes: bool,
    pub(crate) asks_to_inline: bool,
    pub(crate) cast: bool,
    pub(crate) effects: bool,
    pub(crate) has_own_effects: bool,
    pub(crate) speculates: bool,
    pub(crate) variable: bool,
    pub(crate) accesses: bool,
    pub(crate) view: bool,
    pub(crate) destinations: bool,
    pub(crate) bufferizes: bool,
    pub(crate) tiles: bool,
    pub(crate) ranges: bool,
}

/// What some operands are for. A region's number is `None` for the way past the op that holds it.
#[derive(Clone, Copy)]
pub(crate) enum Operands {
    Successor(usize),
    /// An op gives them to its region.
    Entry(Option<usize>),
    /// A terminator gives them to a region of the op around it.
    Passed(Option<usize>),
    Arguments,
    Destinations,
}

/// Some operands, and their entry among the segment sizes if there are any.
#[derive(Default)]
pub(crate) struct Run {
    pub(crate) positions: Range<usize>,
    pub(crate) segment: Option<usize>,
}

/// Where control may go, with the arguments or the results that get values there.
pub(crate) struct Edge {
    pub(crate) region: Option<usize>,
    pub(crate) inputs: Range<usize>,
}

/// A variable has an `element`, and a store has what is `stored`.
pub(crate) struct Slot<'c> {
    pub(crate) cell: Value<'c>,
    pub(crate) stored: Option<Value<'c>>,
    pub(crate) element: Option<Type<'c>>,
}

/// What a call calls.
#[derive(Clone, Copy)]
pub(crate) enum Target<'c> {
    Symbol(Attr<'c>),
    Value(Value<'c>),
}

/// Where new ops go.
#[derive(Clone, Copy)]
pub(crate) struct Place<'c> {
    pub(crate) rewriter: Rewriter<'c>,
    pub(crate) block: Block<'c>,
    pub(crate) before: Option<Op<'c>>,
}

/// The shim has room for so many loops of an op that is tiled.
pub(crate) const MOST_LOOPS: usize = 64;

/// What an op does with the buffer of one tensor operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BufferUse {
    /// It reads no element, and at most asks for the shape.
    Nothing,
    /// It reads it.
    Read,
    /// It reads it and writes to it, and the result at this position is that buffer.
    Update(usize),
    /// It writes every element without reading one, and the result at this position is that buffer.
    Overwrite(usize),
    /// The result at this position is a view of it.
    View(usize),
}

/// What one result folds to.
#[derive(Clone, Copy)]
pub(crate) enum Fold<'c> {
    Constant(Attr<'c>),
    Value(Value<'c>),
}
