//! The interfaces of ops that compute integers and tensors.

use super::registry::built_in;
use crate::ffi::answers::BufferUse;
use crate::ffi::ranges::IntegerRange;
use crate::ir::{Builder, MixedSize, Op, PassResult, Value};
use std::ops::{Deref, Range};

/// Bounds on an op's integers, as with `InferIntRangeInterface`. A `constant` needs none.
pub trait IntegerRanges<'a>: Deref<Target = Op<'a>> {
    /// The range of one of its results or of its regions' arguments, given that of each operand.
    fn range_of(&self, value: Value<'a>, operands: &[IntegerRange]) -> PassResult<IntegerRange>;
}

/// An op that is given a tensor to write each result into, as with `DestinationStyleOpInterface`. The mark is
/// `destinations`.
pub trait DestinationStyle<'a>: Deref<Target = Op<'a>> {
    /// The positions of those operands.
    fn written(&self) -> PassResult<Range<usize>>;
}

/// An op on tensors that `one-shot-bufferize` and the stock plans turn into ops on memrefs, as with
/// `BufferizableOpInterface`.
pub trait Bufferizable<'a>: Deref<Target = Op<'a>> {
    /// What it does with the operand at this position, which is a tensor. Bufferization makes a copy where a write would
    /// destroy a tensor that is still needed.
    fn buffer_use(&self, operand: usize) -> PassResult<BufferUse>;

    /// Makes the ops that replace it, and returns a value for each result. In `operands`, each tensor is a memref of any
    /// layout. A result that shares no operand's buffer is a new `memref.alloc`.
    fn bufferize(&self, b: &Builder<'a>, operands: &[Value<'a>]) -> PassResult<Vec<Value<'a>>>;
}

/// What one loop of an op's nest does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum IteratorKind {
    /// Each trip writes elements of its own.
    Parallel,
    /// The trips add to the same elements.
    Reduction,
}

/// A box in an op's loops, or in one of its results.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tile<'a> {
    /// Where it starts along each axis.
    pub offsets: Vec<MixedSize<'a>>,
    /// How long it is along each axis.
    pub sizes: Vec<MixedSize<'a>>,
}

impl<'a> Tile<'a> {
    /// The box that it is on these of its axes.
    ///
    /// # Panics
    ///
    /// If it lacks one of them.
    pub fn along(&self, axes: &[usize]) -> Self {
        let pick = |all: &[MixedSize<'a>]| axes.iter().map(|axis| all[*axis]).collect();
        Self { offsets: pick(&self.offsets), sizes: pick(&self.sizes) }
    }

    /// A box with these offsets and sizes.
    pub fn new(offsets: Vec<MixedSize<'a>>, sizes: Vec<MixedSize<'a>>) -> Self {
        Self { offsets, sizes }
    }
}

/// An op that stands for a nest of loops, which a schedule can tile, as with `TilingInterface`. On tensors it also needs
/// `destinations`.
pub trait Tiling<'a>: Deref<Target = Op<'a>> {
    /// Its loops, outermost first.
    fn iterators(&self) -> PassResult<Vec<IteratorKind>>;

    /// The number of trips of each.
    fn trips(&self, b: &Builder<'a>) -> PassResult<Vec<MixedSize<'a>>>;

    /// Makes an op that does only this part of the work, on slices of the operands.
    fn tiled(&self, b: &Builder<'a>, tile: &Tile<'a>) -> PassResult<Op<'a>>;

    /// The part of one result that such an op gives. By default each loop is an axis of the result.
    fn result_tile(
        &self,
        _b: &Builder<'a>,
        _result: usize,
        tile: &Tile<'a>,
    ) -> PassResult<Tile<'a>> {
        Ok(tile.clone())
    }
}

built_in! {
    IntegerRanges needs ANY "a declared op";
    DestinationStyle needs ANY "a declared op";
    Bufferizable needs PLAIN "an op with no region that is no terminator";
    Tiling needs ANY "a declared op";
}
