//! Ops on vectors that MLIR lowers to invalid ones.

use super::vector_reductions::combiner;
use crate::ir::{Builder, Op};
use crate::support::Result;

/// Its lowering forgets to convert `index`.
pub(super) fn deinterleave_indices<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    if b.scalar_of(op.operand(0)?) != b.index() {
        return Ok(());
    }
    let word = b.integer_type(op.raw.index_width())?;
    let source = b.old_convert_to("arith.index_cast", op.operand(0)?, word)?;
    let half = op.result(0)?.ty().with_element(word)?;
    let halves =
        b.op("vector.deinterleave").operands([source]).results([half; 2]).build()?.results();
    let halves =
        halves.into_iter().map(|half| b.old_convert_to("arith.index_cast", half, b.index()));
    b.replace(op, &halves.collect::<Result<Vec<_>>>()?)
}

/// With no axis to reduce, a `vector.multi_reduction` folds to its source and forgets the accumulator. `op` is one, or the
/// `vector.mask` around one.
pub(super) fn accumulate<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let is_masked = op.is("vector.mask");
    let reduction = op.raw.children().next().unwrap_or(op.raw);
    if !reduction.is("vector.multi_reduction")
        || !reduction.integers("reduction_dims").is_empty()
        || op.parent().is_some_and(|parent| parent.is("vector.mask"))
    {
        return Ok(());
    }
    let Some(name) = combiner(reduction) else { return Ok(()) };
    let [source, accumulator] = [0, 1].map(|at| b.session.value(reduction.operand(at)));
    let mut combined = b.old_same(name, &[accumulator, source])?;
    if is_masked {
        combined = b.old_same("arith.select", &[op.operand(0)?, combined, accumulator])?;
    }
    b.replace(op, &[combined])
}
