//! Masked transfers of vectors whose axes are not the last ones of the memref, in order.
//!
//! MLIR gives such a vector more axes, and then puts the mask's in the wrong places. Here each lane is moved by itself.

use crate::dialects::arith::{self, CmpIPredicate::Slt};
use crate::dialects::vector;
use crate::ir::{AffineMap, Builder, Op, Value, VectorType};
use crate::stock::shorthand::{positions, shape};
use crate::support::Result;

/// A `vector.transfer_read` or `vector.transfer_write` on a memref of scalars.
pub(in crate::stock) struct Transfer<'a> {
    pub(in crate::stock) memref: Value<'a>,
    pub(in crate::stock) vector: Value<'a>,
    start: Vec<Value<'a>>,
    mask: Option<Value<'a>>,
    /// Only a read has one.
    padding: Option<Value<'a>>,
    /// The memref's axis for each of the vector's, or none where one element is broadcast.
    axes: Vec<Option<usize>>,
    in_bounds: Vec<bool>,
}

impl<'a> Transfer<'a> {
    pub(in crate::stock) fn of(op: Op<'a>) -> Option<Self> {
        let axes = |map: AffineMap<'a>| {
            let axis = |factors: &Vec<i64>| factors.iter().position(|factor| *factor == 1);
            Some(map.linear_terms()?.iter().map(axis).collect())
        };
        let transfer = match vector::Op::of(op)? {
            vector::Op::TransferRead(read) => Self {
                memref: read.base(),
                vector: read.vector(),
                start: read.indices(),
                mask: read.mask(),
                padding: Some(read.padding()),
                axes: axes(read.permutation_map())?,
                in_bounds: read.in_bounds(),
            },
            vector::Op::TransferWrite(write) => Self {
                memref: write.base(),
                vector: write.value_to_store(),
                start: write.indices(),
                mask: write.mask(),
                padding: None,
                axes: axes(write.permutation_map())?,
                in_bounds: write.in_bounds(),
            },
            _ => return None,
        };
        let ty = transfer.memref.ty();
        if !ty.is_memref()
            || ty.scalar().is_vector()
            || VectorType::of(transfer.vector.ty())?.is_scalable()
        {
            return None;
        }
        Some(transfer)
    }

    /// The index of a lane's element, and whether it is accessed.
    pub(in crate::stock) fn lane(
        &self,
        b: &Builder<'a>,
        position: &[i64],
    ) -> Result<(Vec<Value<'a>>, Value<'a>)> {
        let mut index = self.start.clone();
        let mut conditions = Vec::new();
        // A mask has its axes in the memref's order.
        let mut in_mask = Vec::new();
        for (lane_axis, axis) in self.axes.iter().enumerate() {
            let Some(axis) = *axis else { continue };
            index[axis] = b.by(arith::addi, index[axis], position[lane_axis])?;
            in_mask.push((axis, position[lane_axis]));
            if !self.in_bounds[lane_axis] {
                conditions.push(arith::cmpi(b, Slt, index[axis], b.size(self.memref, axis)?)?);
            }
        }
        if let Some(mask) = self.mask {
            in_mask.sort_unstable();
            let mut at = Vec::from_iter(in_mask.into_iter().map(|(_, offset)| offset));
            at.resize(shape(mask).len(), 0);
            conditions.push(b.lane(mask, &at)?);
        }
        Ok((index, b.all(&conditions)?))
    }
}

stock_pass!("beaver::unroll-transfers", unroll);

fn unroll<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    b.rewrite_each(module, |op| unroll_one(b, op))
}

fn unroll_one<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let Some(transfer) = Transfer::of(op) else { return Ok(()) };
    let rank = transfer.start.len();
    let last_axes = (rank.saturating_sub(transfer.axes.len())..rank).map(Some);
    let is_misplaced = transfer.mask.is_some() && !transfer.axes.iter().copied().eq(last_axes);
    // MLIR has no lowering of a broadcast, or of a vector with no axes, on a memref that has gaps.
    let has_gaps = transfer
        .memref
        .ty()
        .strides_and_offset()
        .is_some_and(|(strides, _)| strides.last().is_some_and(|last| *last != 1));
    let is_scalar_or_broadcast = transfer.axes.is_empty() || transfer.axes.contains(&None);
    if !(is_misplaced || has_gaps && is_scalar_or_broadcast) {
        return Ok(());
    }
    let Transfer { memref, vector, .. } = transfer;
    let mut lanes = Vec::new();
    for position in positions(&shape(vector)) {
        let (index, is_accessed) = transfer.lane(b, &position)?;
        if let Some(padding) = transfer.padding {
            lanes.push(b.choose(
                is_accessed,
                padding.ty(),
                || b.load(memref, &index),
                || Ok(padding),
            )?);
        } else {
            let store = |b: &Builder<'a>| {
                b.store(b.lane(vector, &position)?, memref, &index).map(|_| Vec::new())
            };
            b.scf_if(is_accessed, &[], store, |_| Ok(Vec::new()))?;
        }
    }
    if lanes.is_empty() {
        return b.erase(op);
    }
    b.replace(op, &[vector::from_elements(b, &lanes, vector.ty())?])
}
