//! Ops on vectors that MLIR lowers to invalid ones.

use crate::base::error::Result;
use crate::extend::ir::{Builder, Op};
use crate::extend::lowering::ops::contract::combiner;

/// Its lowering forgets to convert `index`.
pub(super) fn deinterleave_indices<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    if b.scalar_of(op.operand(0)?) != b.index() {
        return Ok(());
    }
    let word = b.integer_type(op.raw.index_width())?;
    let source = b.convert_to("arith.index_cast", op.operand(0)?, word)?;
    let half = b.with_element(op.result(0)?.ty(), word);
    let halves =
        b.op("vector.deinterleave").operands([source]).results([half; 2]).build()?.results();
    let halves = halves.into_iter().map(|half| b.convert_to("arith.index_cast", half, b.index()));
    b.replace(op, &halves.collect::<Result<Vec<_>>>()?)
}

/// With no axis to reduce, each lane that the mask keeps is combined with its accumulator.
pub(super) fn accumulate_under_mask<'a>(b: &Builder<'a>, mask: Op<'a>) -> Result<()> {
    let mut inside = mask.raw.children();
    let reduction = inside
        .find(|op| op.is("vector.multi_reduction") && op.integers("reduction_dims").is_empty());
    let Some((reduction, name)) = reduction.and_then(|op| Some((b.session.op(op), combiner(op)?)))
    else {
        return Ok(());
    };
    let accumulator = reduction.operand(1)?;
    let combined = b.same(name, &[accumulator, reduction.operand(0)?])?;
    b.replace(mask, &[b.same("arith.select", &[mask.operand(0)?, combined, accumulator])?])
}
