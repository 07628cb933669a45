//! Keeps a loop's counter from overflowing.
//!
//! Lowering adds the step before it tests the bound. Where that sum might not fit, the loop counts its trips instead, and
//! works the counter out from their number.

use crate::dialects::Extent;
use crate::ir::{Builder, DYNAMIC, Op, Position, Value};
use crate::support::Result;

/// The start, the end and the step of each of the loop's axes.
pub(in crate::stock) fn bounds(op: Op<'_>) -> Vec<[Extent<'static>; 3]> {
    let op = op.raw;
    let [starts, ends, steps] = match op.name_bytes() {
        b"scf.for" => [0, 1, 2].map(|at| vec![Extent::Dynamic(op.operand(at))]),
        b"scf.parallel" => {
            [0, 1, 2].map(|at| op.operand_group(at).into_iter().map(Extent::Dynamic).collect())
        }
        _ => [0, 1, 2].map(|at| Extent::list(op, FORALL_BOUNDS[at], op.operand_group(at))),
    };
    (0..starts.len()).map(|axis| [starts[axis], ends[axis], steps[axis]]).collect()
}

const FORALL_BOUNDS: [&str; 3] = ["staticLowerBound", "staticUpperBound", "staticStep"];

fn may_overflow(op: Op<'_>, [_, end, step]: [Extent<'_>; 3]) -> bool {
    /// No buffer has this many elements.
    const BEYOND_MEMORY: i64 = 1 << 62;
    let is_wide_index = || {
        let counter = op.raw.blocks().flat_map(|body| body.arguments()).next();
        counter.is_none_or(|counter| counter.ty().is_index())
            && op.raw.index_width() == 64
            && op.attribute("unsignedCmp").is_none()
    };
    let is_size = matches!(end, Extent::Dynamic(end) if end.defining_op().is_some_and(|op| op.is_any(&["tensor.dim", "memref.dim"])));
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
    let larger = if op.attribute("unsignedCmp").is_some() { "arith.maxui" } else { "arith.maxsi" };
    let body = op.body()?;
    let mut counts = Vec::new();
    for ([start, end, step], trip) in axes.into_iter().zip(body.arguments()) {
        let [start, end, step] = [b.old_extent(start)?, b.old_extent(end)?, b.old_extent(step)?];
        let length = b.subi(b.old_same(larger, &[start, end])?, start)?;
        counts.push(b.old_same("arith.ceildivui", &[length, step])?);
        b.at(Position::Entry(body), |b| b.redefine(trip, || b.addi(start, b.muli(trip, step)?)))?;
    }
    if op.is("scf.forall") {
        return renumber_forall(b, op, &counts);
    }
    for (axis, count) in counts.iter().enumerate() {
        let range = [b.whole(0, count.ty())?, *count, b.whole(1, count.ty())?];
        for (group, bound) in range.into_iter().enumerate() {
            b.set_operand(op, group * counts.len() + axis, bound)?;
        }
    }
    if op.is("scf.for") {
        b.set_attribute(op, "unsignedCmp", b.unit())?;
    }
    Ok(())
}

fn renumber_forall<'a>(b: &Builder<'a>, op: Op<'a>, counts: &[Value<'a>]) -> Result<()> {
    let outputs = op.operand_group(3)?;
    let mut new = b.op("scf.forall").operand_groups(&[&[], counts, &[], &outputs]).regions(1);
    for (name, bound) in FORALL_BOUNDS.into_iter().zip([0, DYNAMIC, 1]) {
        new = new.attribute(name, b.i64_array(&vec![bound; counts.len()]));
    }
    let new = new.results(outputs.iter().map(|output| output.ty())).build()?;
    b.inline_region(op.regions()[0], new.regions()[0])?;
    b.replace(op, &new.results())
}
