//! Vector ops that combine lanes, written out one lane at a time where MLIR has no other way.

use crate::lowering::emit::{Emitter, positions};
use crate::native::ir::{Op, Value};

/// Each `#vector.kind`, with its op on integers and its op on floats.
const KINDS: [(&str, &str, &str); 13] = [
    ("<add>", "arith.addi", "arith.addf"),
    ("<mul>", "arith.muli", "arith.mulf"),
    ("<and>", "arith.andi", ""),
    ("<or>", "arith.ori", ""),
    ("<xor>", "arith.xori", ""),
    ("<minui>", "arith.minui", ""),
    ("<minsi>", "arith.minsi", ""),
    ("<maxui>", "arith.maxui", ""),
    ("<maxsi>", "arith.maxsi", ""),
    ("<minnumf>", "", "arith.minnumf"),
    ("<maxnumf>", "", "arith.maxnumf"),
    ("<minimumf>", "", "arith.minimumf"),
    ("<maximumf>", "", "arith.maximumf"),
];

fn combiner(op: Op<'_>) -> Option<&'static str> {
    let kind = op.attribute("kind").map_or("<add>".to_owned(), |kind| kind.to_string());
    let (_, on_integers, on_floats) = KINDS.iter().find(|(case, ..)| kind.ends_with(case))?;
    Some(if op.result().kind().scalar().is_float() { on_floats } else { on_integers })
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

pub(super) fn unroll_reduction(op: Op<'_>) {
    replace(op, |emit, mask| {
        let (name, source) = (combiner(op)?, op.operand(0));
        let mut lanes = positions(&source.kind().sizes()).into_iter();
        let start = match op.operands().nth(1) {
            Some(start) => start,
            None => emit.lane(source, &lanes.next().filter(|_| mask.is_none())?),
        };
        Some(lanes.fold(start, |total, at| {
            under_mask(emit, mask, &at, emit.same(name, &[total, emit.lane(source, &at)]), total)
        }))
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
        let (maps, name, element) = (maps?, combiner(op)?, op.result().kind().scalar());
        let mut bounds = vec![1; op.attribute("iterator_types")?.elements()?.len()];
        for (axes, operand) in maps.iter().zip(op.operands()) {
            axes.iter().zip(operand.kind().sizes()).for_each(|(axis, size)| bounds[*axis] = size);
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
            let old = if so_far.kind().is_vector() { emit.lane(so_far, &at(2)) } else { so_far };
            let new = under_mask(
                emit,
                mask,
                point,
                emit.same(name, &[old, emit.same(multiply, &factors)]),
                old,
            );
            if so_far.kind().is_vector() { emit.with_lane(so_far, &at(2), new) } else { new }
        }))
    });
}
