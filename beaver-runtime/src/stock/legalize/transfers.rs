//! Masked transfers of vectors whose axes are not the last ones of the memref, in order.
//!
//! MLIR gives such a vector more axes, and then puts the mask's in the wrong places. Here each lane is moved by itself.

use crate::ir::{Builder, Op, Value};
use crate::stock::emit::{CmpI, positions};
use crate::stock::passes::{stock_pass, with_builder};
use crate::support::Result;

/// A `vector.transfer_read` or `vector.transfer_write` on a memref of scalars.
pub(in crate::stock) struct Transfer<'a> {
    pub(in crate::stock) memref: Value<'a>,
    pub(in crate::stock) vector: Value<'a>,
    start: Vec<Value<'a>>,
    mask: Option<Value<'a>>,
    /// The memref's axis for each of the vector's, or none where one element is broadcast.
    axes: Vec<Option<usize>>,
    in_bounds: Vec<bool>,
}

impl<'a> Transfer<'a> {
    pub(in crate::stock) fn of(op: Op<'a>) -> Option<Self> {
        let is_write = op.is("vector.transfer_write");
        let memref = op.operand(usize::from(is_write)).ok()?;
        let vector = if is_write { op.operand(0) } else { op.result(0) }.ok()?;
        if !memref.ty().is_memref()
            || memref.raw.ty().scalar().is_vector()
            || vector.raw.ty().is_scalable()
        {
            return None;
        }
        let terms = op.attribute("permutation_map")?.linear_terms()?;
        let in_bounds = op.attribute("in_bounds")?.elements()?;
        Some(Self {
            memref,
            vector,
            start: op.operand_group(1 + usize::from(is_write)).ok()?,
            mask: op.operand_group(3).ok()?.pop(),
            axes: terms
                .iter()
                .map(|factors| factors.iter().position(|factor| *factor == 1))
                .collect(),
            in_bounds: in_bounds.iter().map(|flag| flag.as_bool() == Some(true)).collect(),
        })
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
            index[axis] = b.old_by("arith.addi", index[axis], position[lane_axis])?;
            in_mask.push((axis, position[lane_axis]));
            if !self.in_bounds[lane_axis] {
                conditions.push(b.old_cmpi(index[axis], CmpI::Slt, b.size(self.memref, axis)?)?);
            }
        }
        if let Some(mask) = self.mask {
            in_mask.sort_unstable();
            let mut at = Vec::from_iter(in_mask.into_iter().map(|(_, offset)| offset));
            at.resize(mask.raw.ty().sizes().len(), 0);
            conditions.push(b.lane(mask, &at)?);
        }
        Ok((index, b.all(&conditions)?))
    }
}

stock_pass!("beaver::unroll-transfers", |module| with_builder(module, unroll));

fn unroll<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    b.old_rewrite_each(module, |name| match name {
        b"vector.transfer_read" | b"vector.transfer_write" => Some(unroll_one),
        _ => None,
    })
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
    for position in positions(&vector.raw.ty().sizes()) {
        let (index, is_accessed) = transfer.lane(b, &position)?;
        if op.is("vector.transfer_write") {
            let store = |b: &Builder<'a>| {
                b.store(b.lane(vector, &position)?, memref, &index).map(|_| Vec::new())
            };
            b.scf_if(is_accessed, &[], store, |_| Ok(Vec::new()))?;
        } else {
            let load = |b: &Builder<'a>| Ok(vec![b.load(memref, &index)?]);
            lanes.extend(
                b.scf_if(is_accessed, &[b.scalar_of(vector)], load, |_| op.operand_group(2))?,
            );
        }
    }
    if lanes.is_empty() {
        return b.erase(op);
    }
    b.replace(op, &[b.old_make("vector.from_elements", &lanes, vector.ty())?])
}
