//! Reads the ops that take or replace a slice of a tensor or a memref.

use super::generated::{memref, tensor};
use crate::ir::{DYNAMIC, MixedSize, Op, Value};

pub(crate) struct Slice<'a> {
    pub(crate) whole: Value<'a>,
    /// It may lack some axes of size 1.
    pub(crate) part: Value<'a>,
    pub(crate) offsets: Vec<MixedSize<'a>>,
    pub(crate) sizes: Vec<MixedSize<'a>>,
    pub(crate) strides: Vec<MixedSize<'a>>,
}

impl<'a> Slice<'a> {
    pub(crate) fn of(op: Op<'a>) -> Option<Self> {
        // The four views have the same getters, but no trait in common.
        macro_rules! slice {
            ($view:ident, $whole:ident, $part:ident) => {
                Self {
                    whole: $view.$whole(),
                    part: $view.$part(),
                    offsets: $view.mixed_offsets(),
                    sizes: $view.mixed_sizes(),
                    strides: $view.mixed_strides(),
                }
            };
        }
        match tensor::Op::of(op) {
            Some(tensor::Op::ExtractSlice(view)) => Some(slice!(view, source, result)),
            Some(tensor::Op::InsertSlice(view)) => Some(slice!(view, dest, source)),
            Some(tensor::Op::ParallelInsertSlice(view)) => Some(slice!(view, dest, source)),
            _ => memref::SubviewOp::of(op).map(|view| slice!(view, source, result)),
        }
    }

    /// Each size that is known, also through a constant op, and `DYNAMIC` for the others.
    pub(crate) fn constant_sizes(&self) -> Vec<i64> {
        self.sizes
            .iter()
            .map(|size| size.constant().filter(|size| *size >= 0).unwrap_or(DYNAMIC))
            .collect()
    }

    /// The axis of the whole that each axis of the part is. Of two that could be, it is the later.
    pub(crate) fn kept_axes(&self) -> Vec<usize> {
        let mut unmatched = self.part.ty().shape().unwrap_or_default();
        let mut kept = Vec::new();
        for (axis, size) in self.sizes.iter().enumerate().rev() {
            let is_unit = *size == MixedSize::Static(1);
            if unmatched.last().is_some_and(|last| !is_unit || *last == 1) {
                unmatched.pop();
                kept.push(axis);
            }
        }
        kept.reverse();
        kept
    }

    /// MLIR tells the axes that a view drops by looking for the strides of the whole among those of the part. Where it has
    /// a choice, it may find the wrong axes, or none, if a step is not 1 or two of the strides look alike.
    pub(crate) fn hides_dropped_axes(&self) -> bool {
        let shape = self.part.ty().shape().unwrap_or_default();
        let dropped = self.sizes.len() - shape.len();
        if dropped == 0
            || self.constant_sizes().iter().filter(|size| **size == 1).count() <= dropped
        {
            return false;
        }
        let (strides, _) = self.whole.ty().strides_and_offset().unwrap_or_default();
        let look_alike = (1..strides.len()).any(|axis| strides[..axis].contains(&strides[axis]));
        let written = MixedSize::split(&self.sizes).0;
        self.strides.iter().any(|step| *step != MixedSize::Static(1))
            || (look_alike
                && [written, self.constant_sizes()]
                    .iter()
                    .any(|sizes| first_unit_axes_dropped(sizes, shape.len()) != shape))
    }
}

/// `sizes` without as many of its first ones as leave `rank` axes.
pub(crate) fn first_unit_axes_dropped(sizes: &[i64], rank: usize) -> Vec<i64> {
    let mut kept = Vec::new();
    let mut extra = sizes.len() - rank;
    for size in sizes {
        if *size == 1 && extra > 0 {
            extra -= 1;
        } else {
            kept.push(*size);
        }
    }
    kept
}
