//! Reads the ops that take or replace a slice of a tensor or a memref.

use crate::ffi::{DYNAMIC, Op, Value};

/// A size, an offset or a stride.
#[derive(Clone, Copy)]
pub(crate) enum Extent<'c> {
    Static(i64),
    Dynamic(Value<'c>),
}

impl<'c> Extent<'c> {
    /// MLIR keeps such a list as the numbers in an attribute, with an operand for each that is `DYNAMIC`.
    pub(crate) fn list(op: Op<'c>, attribute: &str, operands: Vec<Value<'c>>) -> Vec<Self> {
        let mut operands = operands.into_iter();
        let extent = |number| match number {
            DYNAMIC => operands.next().map(Self::Dynamic),
            known => Some(Self::Static(known)),
        };
        op.integers(attribute).into_iter().filter_map(extent).collect()
    }

    pub(crate) fn constant(self) -> Option<i64> {
        match self {
            Self::Static(number) => Some(number),
            Self::Dynamic(value) => value.constant()?.as_integer(),
        }
    }
}

pub(crate) const SLICING: [&str; 4] = [
    "tensor.extract_slice",
    "tensor.insert_slice",
    "tensor.parallel_insert_slice",
    "memref.subview",
];

pub(crate) struct Slice<'c> {
    pub(crate) whole: Value<'c>,
    /// It may lack some axes of size 1.
    pub(crate) part: Value<'c>,
    pub(crate) offsets: Vec<Extent<'c>>,
    pub(crate) sizes: Vec<Extent<'c>>,
    pub(crate) strides: Vec<Extent<'c>>,
}

impl<'c> Slice<'c> {
    /// `op` must be one of [`SLICING`].
    pub(crate) fn of(op: Op<'c>) -> Self {
        let inserts = op.name_bytes().ends_with(b"insert_slice");
        let whole_at = usize::from(inserts);
        let list =
            |attribute, group| Extent::list(op, attribute, op.operand_group(whole_at + group));
        Self {
            whole: op.operand(whole_at),
            part: if inserts { op.operand(0) } else { op.result() },
            offsets: list("static_offsets", 1),
            sizes: list("static_sizes", 2),
            strides: list("static_strides", 3),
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
        let mut unmatched = self.part.ty().sizes();
        let mut kept = Vec::new();
        for (axis, size) in self.sizes.iter().enumerate().rev() {
            let is_unit = matches!(size, Extent::Static(1));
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
        let shape = self.part.ty().sizes();
        let dropped = self.sizes.len() - shape.len();
        if dropped == 0
            || self.constant_sizes().iter().filter(|size| **size == 1).count() <= dropped
        {
            return false;
        }
        let (strides, _) = self.whole.ty().strides_and_offset().unwrap_or_default();
        let look_alike = (1..strides.len()).any(|axis| strides[..axis].contains(&strides[axis]));
        let written = self.sizes.iter().map(|size| match size {
            Extent::Static(size) => *size,
            Extent::Dynamic(_) => DYNAMIC,
        });
        self.strides.iter().any(|step| !matches!(step, Extent::Static(1)))
            || (look_alike
                && first_unit_axes_dropped(&Vec::from_iter(written), shape.len()) != shape)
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
