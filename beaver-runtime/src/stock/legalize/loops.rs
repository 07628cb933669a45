//! Keeps a loop's counter from overflowing.
//!
//! Lowering adds the step before it tests the bound. Where that sum might not fit, the loop counts its trips instead, and
//! works the counter out from their number.

use crate::dialects::{arith, memref, scf, tensor};
use crate::ir::{Builder, MixedSize, Op, Position, Value};
use crate::stock::shorthand::Binary;
use crate::support::Result;

/// The start, the end and the step of each of a loop's axes. Any other op has none.
pub(in crate::stock) fn bounds(op: Op<'_>) -> Vec<[MixedSize<'_>; 3]> {
    let [starts, ends, steps] = match scf::Op::of(op) {
        Some(scf::Op::For(op)) => {
            return vec![[op.lower_bound(), op.upper_bound(), op.step()].map(MixedSize::Dynamic)];
        }
        Some(scf::Op::Parallel(op)) => [op.lower_bound(), op.upper_bound(), op.step()]
            .map(|values| values.into_iter().map(MixedSize::Dynamic).collect()),
        Some(scf::Op::Forall(op)) => {
            [op.mixed_lower_bound(), op.mixed_upper_bound(), op.mixed_step()]
        }
        _ => return Vec::new(),
    };
    (0..starts.len()).map(|axis| [starts[axis], ends[axis], steps[axis]]).collect()
}

pub(in crate::stock) fn is_unsigned(op: Op<'_>) -> bool {
    scf::ForOp::of(op).is_some_and(scf::ForOp::unsigned_cmp)
}

fn may_overflow(op: Op<'_>, [_, end, step]: [MixedSize<'_>; 3]) -> bool {
    /// No buffer has this many elements.
    const BEYOND_MEMORY: i64 = 1 << 62;
    let is_wide_index = || {
        scf::ForOp::of(op).is_none_or(|op| op.step().ty().is_index() && !op.unsigned_cmp())
            && op.raw.index_width() == 64
    };
    let is_dim = |op: Op<'_>| op.isa::<tensor::DimOp>() || op.isa::<memref::DimOp>();
    let is_size = matches!(end, MixedSize::Dynamic(end) if end.defining_op().is_some_and(is_dim));
    let highest = if is_size { Some(BEYOND_MEMORY) } else { end.constant() };
    match step.constant() {
        Some(1) => false,
        Some(step) => {
            !(is_wide_index() && highest.is_some_and(|end| end.checked_add(step).is_some()))
        }
        None => true,
    }
}

pub(super) fn count_trips<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let axes = bounds(op);
    if !axes.iter().any(|axis| may_overflow(op, *axis)) {
        return Ok(());
    }
    let larger: Binary = if is_unsigned(op) { arith::maxui } else { arith::maxsi };
    let body = op.body()?;
    let mut counts = Vec::new();
    for ([start, end, step], trip) in axes.into_iter().zip(body.arguments()) {
        let [start, end, step] = [b.value_of(start)?, b.value_of(end)?, b.value_of(step)?];
        let length = b.subi(larger(b, start, end)?, start)?;
        counts.push(arith::ceildivui(b, length, step)?);
        b.at(Position::Entry(body), |b| b.redefine(trip, || b.addi(start, b.muli(trip, step)?)))?;
    }
    match scf::Op::of(op) {
        Some(scf::Op::For(op)) => {
            op.set_lower_bound(b, b.whole(0, counts[0].ty())?)?;
            op.set_upper_bound(b, counts[0])?;
            op.set_step(b, b.whole(1, counts[0].ty())?)?;
            op.set_unsigned_cmp(b, true)
        }
        Some(scf::Op::Parallel(op)) => {
            op.set_lower_bound(b, &vec![b.index_of(0)?; counts.len()])?;
            op.set_upper_bound(b, &counts)?;
            op.set_step(b, &vec![b.index_of(1)?; counts.len()])
        }
        Some(scf::Op::Forall(op)) => renumber_forall(b, op, &counts),
        _ => Ok(()),
    }
}

fn renumber_forall<'a>(b: &Builder<'a>, op: scf::ForallOp<'a>, counts: &[Value<'a>]) -> Result<()> {
    let [starts, steps] = [0, 1].map(|bound| vec![MixedSize::Static(bound); counts.len()]);
    let ends = Vec::from_iter(counts.iter().copied().map(MixedSize::Dynamic));
    let outputs = op.outputs();
    let types = Vec::from_iter(outputs.iter().map(|output| output.ty()));
    let new = scf::ForallOp::with_empty_regions(b, &starts, &ends, &steps, &outputs, &types)?;
    b.inline_region(op.region(), new.region())?;
    b.replace_with_op(*op, *new)
}
