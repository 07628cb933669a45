//! Tells LLVM what it may assume of the floats in a body.

use super::super::generic::Generic;
use super::super::queries::{Result, is_any};
use beaver_runtime::dialects::arith::{self, FastMathFlags};
use beaver_runtime::ir::{Builder, Value};

/// Lets LLVM keep several partial results of a sum of floats, and round a product with its sum.
pub(super) fn allow_reordering<'a>(b: &Builder<'a>, nest: &Generic<'a>) -> Result {
    for (next, so_far) in nest.yielded().into_iter().zip(&nest.body.arguments()[nest.input_count..])
    {
        let Some(sum) = next.defined_by::<arith::AddfOp>() else { continue };
        let terms = [sum.lhs(), sum.rhs()];
        // A sum that is looked at on the way, as a compensated one is, must stay as it is.
        if sum.block() != Some(nest.body) || !terms.contains(so_far) || !next.has_one_use() {
            continue;
        }
        sum.set_fastmath(b, FastMathFlags::Reassoc | FastMathFlags::Contract)?;
        let ops = terms.into_iter().filter_map(Value::defining_op);
        for op in ops.filter(|op| op.block() == Some(nest.body)) {
            match arith::Op::of(op) {
                Some(arith::Op::Addf(op)) => op.set_fastmath(b, FastMathFlags::Contract)?,
                Some(arith::Op::Mulf(op)) => op.set_fastmath(b, FastMathFlags::Contract)?,
                _ => {}
            }
        }
    }
    Ok(())
}

/// Makes one instruction of each bound of a clamp whose result only becomes an integer. A NaN has none, and both zeros
/// have the same.
pub(super) fn simplify_clamps<'a>(b: &Builder<'a>, nest: &Generic<'a>) -> Result {
    let flags = FastMathFlags::Nnan | FastMathFlags::Nsz;
    for cast in
        nest.arithmetic().into_iter().filter(|op| is_any!(op, arith::FptosiOp, arith::FptouiOp))
    {
        let mut value = cast.operand(0)?;
        while let Some(op) =
            value.defining_op().filter(|_| nest.defines(value) && value.has_one_use())
        {
            match arith::Op::of(op) {
                Some(arith::Op::Maximumf(op)) => op.set_fastmath(b, flags)?,
                Some(arith::Op::Minimumf(op)) => op.set_fastmath(b, flags)?,
                _ => break,
            }
            value = op.operand(0)?;
        }
    }
    Ok(())
}
