//! Vector ops that combine lanes, written out one lane at a time where MLIR has no other way.

use crate::ffi::{Op, Value};
use crate::stock::emit::{Emitter, positions};

/// Each `#vector.kind` on integers, with its op and the result for no lanes at 64 bits.
const ON_INTEGERS: [(&str, &str, i64); 9] = [
    ("<add>", "arith.addi", 0),
    ("<mul>", "arith.muli", 1),
    ("<and>", "arith.andi", -1),
    ("<or>", "arith.ori", 0),
    ("<xor>", "arith.xori", 0),
    ("<minui>", "arith.minui", -1),
    ("<minsi>", "arith.minsi", i64::MAX),
    ("<maxui>", "arith.maxui", 0),
    ("<maxsi>", "arith.maxsi", i64::MIN),
];

const ON_FLOATS: [(&str, &str, f64); 6] = [
    ("<add>", "arith.addf", 0.0),
    ("<mul>", "arith.mulf", 1.0),
    ("<minnumf>", "arith.minnumf", f64::NAN),
    ("<maxnumf>", "arith.maxnumf", f64::NAN),
    ("<minimumf>", "arith.minimumf", f64::INFINITY),
    ("<maximumf>", "arith.maximumf", f64::NEG_INFINITY),
];

fn entry<T: Copy>(op: Op<'_>, table: &[(&str, &'static str, T)]) -> Option<(&'static str, T)> {
    let kind = op.attribute("kind").map_or("<add>".to_owned(), |kind| kind.to_string());
    table.iter().find(|(case, ..)| kind.ends_with(case)).map(|(_, name, empty)| (*name, *empty))
}

/// The `arith` op that stands for the op's kind.
pub(in crate::stock) fn combiner(op: Op<'_>) -> Option<&'static str> {
    match op.result().ty().scalar().is_float() {
        true => entry(op, &ON_FLOATS).map(|(name, _)| name),
        false => entry(op, &ON_INTEGERS).map(|(name, _)| name),
    }
}

/// Gives the op's result to `compute`, which also gets the mask of the `vector.mask` around it.
fn replace<'c>(
    op: Op<'c>,
    compute: impl FnOnce(Emitter<'c>, Option<Value<'c>>) -> Option<Value<'c>>,
) {
    let masking = op.parent().filter(|parent| parent.is("vector.mask"));
    let whole = masking.unwrap_or(op);
    if let Some(result) = compute(Emitter::before(whole), masking.map(|masking| masking.operand(0)))
    {
        whole.replace(&[result]);
    }
}

fn under_mask<'c>(
    emit: Emitter<'c>,
    mask: Option<Value<'c>>,
    at: &[i64],
    new: Value<'c>,
    old: Value<'c>,
) -> Value<'c> {
    mask.map_or(new, |mask| emit.select(emit.lane(mask, at), new, old))
}

/// Under a mask, MLIR starts a maximum at the wrong float and cannot reduce indices. It starts a sum at
/// the positive zero, which loses a negative one. And each step on a narrow float must round.
pub(super) fn legalize_reduction(op: Op<'_>) {
    let ty = op.result().ty();
    let source = op.operand(0);
    let is_masked = op.parent().is_some_and(|parent| parent.is("vector.mask"));
    let is_sum = combiner(op) == Some("arith.addf");
    let is_narrow = ty.is_float() && ty.bits() <= Some(8);
    if source.ty().is_scalable()
        || !(is_narrow || (is_masked && !is_sum && ty.integer_width().is_none()))
    {
        if is_sum && !is_masked && op.operands().len() == 1 {
            let emit = Emitter::before(op);
            op.replace(&[emit.like(op, &[source, emit.float(ty, -0.0)], &[ty]).result()]);
        }
        return;
    }
    replace(op, |emit, mask| {
        let empty = match ty.is_float() {
            true => emit.float(ty, entry(op, &ON_FLOATS)?.1),
            false => emit.integer(ty, entry(op, &ON_INTEGERS)?.1),
        };
        // A narrow float may have no number that leaves all others as they are, so the first lane
        // is the start.
        let name = combiner(op)?;
        let start = op.operands().nth(1);
        let boolean = emit.context().integer_type(1);
        let mut total = start.unwrap_or(empty);
        let mut has_begun = emit.integer(boolean, start.is_some().into());
        for at in positions(&source.ty().sizes()) {
            let lane = emit.lane(source, &at);
            let next = emit.select(has_begun, emit.same(name, &[total, lane]), lane);
            total = under_mask(emit, mask, &at, next, total);
            has_begun = under_mask(emit, mask, &at, emit.integer(boolean, 1), has_begun);
        }
        Some(total)
    });
}

pub(super) fn unroll_contraction(op: Op<'_>) {
    replace(op, |emit, mask| {
        let maps: Option<Vec<_>> = op
            .attribute("indexing_maps")?
            .elements()?
            .iter()
            .map(|map| map.projected_axes())
            .collect();
        let maps = maps?;
        let name = combiner(op)?;
        let element = op.result().ty().scalar();
        let mut bounds = vec![1; op.attribute("iterator_types")?.elements()?.len()];
        for (axes, operand) in maps.iter().zip(op.operands()) {
            for (axis, size) in axes.iter().zip(operand.ty().sizes()) {
                bounds[*axis] = size;
            }
        }
        let (widen, multiply) = if element.is_float() {
            ("arith.extf", "arith.mulf")
        } else {
            ("arith.extsi", "arith.muli")
        };
        Some(positions(&bounds).iter().fold(op.operand(2), |so_far, point| {
            let at =
                |operand: usize| maps[operand].iter().map(|axis| point[*axis]).collect::<Vec<_>>();
            let factors = [0, 1]
                .map(|side| emit.convert(widen, emit.lane(op.operand(side), &at(side)), element));
            let old = if so_far.ty().is_vector() { emit.lane(so_far, &at(2)) } else { so_far };
            let next = emit.same(name, &[old, emit.same(multiply, &factors)]);
            let new = under_mask(emit, mask, point, next, old);
            if so_far.ty().is_vector() { emit.with_lane(so_far, &at(2), new) } else { new }
        }))
    });
}
