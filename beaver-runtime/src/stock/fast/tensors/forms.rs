//! Gives ops the one form that the later steps know, where programs have several for the same thing.

use super::super::generic::{Generic, Operand};
use super::super::queries::{Result, bytes_of};
use super::shapes::{empty, replace, sizes};
use super::views::{long_axes, on_tensors};
use beaver_runtime::dialects::tensor;
use beaver_runtime::ir::{Builder, IntegerType, Op, Signedness};

/// Has a concatenation start with an earlier one of its first parts. A list that grows by a part for each layer then
/// takes two copies for each, and not one for every part.
pub(super) fn extend_concatenation<'a>(b: &Builder<'a>, op: Op<'a>) -> Result {
    let Some(concat) = tensor::ConcatOp::of(op) else { return Ok(()) };
    let mut parts = concat.inputs();
    while let Some(earlier) =
        parts[0].users().into_iter().filter_map(tensor::ConcatOp::of).find(|other| {
            let inputs = other.inputs();
            other.dim() == concat.dim()
                && (2..parts.len()).contains(&inputs.len())
                && parts.starts_with(&inputs)
                && other.dominates(op)
        })
    {
        parts.splice(..earlier.inputs().len(), [earlier.result()]);
    }
    if parts == concat.inputs() {
        return Ok(());
    }
    replace(b, op, &[tensor::concat(b, concat.dim(), &parts, concat.result().ty())?])
}

/// Puts a fill in the place of each constant whose elements are all equal, which is what MLIR folds a zero bias to. What
/// a reduction reads stays a tensor, since a contraction needs two.
pub(super) fn fill_splats<'a>(b: &'a Builder<'a>, op: Op<'a>) -> Result {
    let first = match on_tensors(op) {
        Some(generic) if generic.parallel_and_reducing().1.is_empty() => 0,
        Some(reduction) => reduction.input_count,
        None if op.isa::<tensor::InsertSliceOp>() => 0,
        None => return Ok(()),
    };
    for (at, old) in op.operands().into_iter().enumerate().skip(first) {
        // `arith` has no scalar of an integer type with a sign.
        let has_sign = IntegerType::of(old.ty().scalar())
            .is_some_and(|ty| ty.signedness() != Signedness::Signless);
        let is_worthwhile = old.ty().is_tensor()
            && bytes_of(old.ty().scalar()).is_some()
            && !has_sign
            && !long_axes(old).is_empty();
        if is_worthwhile && let Some(number) = old.constant().and_then(|all| all.splat()) {
            let source = Operand { value: b.constant(number)?, axes: Vec::new() };
            let fill = Generic::copy(b, source, empty(b, &sizes(b, old)?, old)?)?;
            b.set_operand(op, at, fill.op.result(0)?)?;
        }
    }
    Ok(())
}
