//! Gives ops the one form that the later steps know, where programs have several for the same thing.

use super::super::generic::{Generic, Operand};
use super::super::queries::{Result, bytes_of, element};
use super::shapes::{empty, replace, sizes};
use super::views::{long_axes, on_tensors};
use beaver_runtime::ir::{Builder, Op};

/// Has a concatenation start with an earlier one of its first parts. A list that grows by a part for each layer then
/// takes two copies for each, and not one for every part.
pub(super) fn extend_concatenation<'a>(b: &Builder<'a>, op: Op<'a>) -> Result {
    let (true, Some(axis)) = (op.is("tensor.concat"), op.attribute("dim")) else { return Ok(()) };
    let mut parts = op.operands();
    while let Some(earlier) = parts[0].users().into_iter().find(|other| {
        other.is("tensor.concat")
            && other.attribute("dim") == Some(axis)
            && (2..parts.len()).contains(&other.operands().len())
            && parts.starts_with(&other.operands())
            && other.dominates(op)
    }) {
        parts.splice(..earlier.operands().len(), earlier.results());
    }
    if parts == op.operands() {
        return Ok(());
    }
    let shorter = b.op("tensor.concat").operands(parts).attribute("dim", axis);
    replace(b, op, &[shorter.results([op.result(0)?.ty()]).value()?])
}

/// Puts a fill in the place of each constant whose elements are all equal, which is what MLIR folds a zero bias to. What
/// a reduction reads stays a tensor, since a contraction needs two.
pub(super) fn fill_splats<'a>(b: &'a Builder<'a>, op: Op<'a>) -> Result {
    let first = match on_tensors(op) {
        Some(generic) if generic.parallel_and_reducing().1.is_empty() => 0,
        Some(reduction) => reduction.input_count,
        None if op.is("tensor.insert_slice") => 0,
        None => return Ok(()),
    };
    for (at, old) in op.operands().into_iter().enumerate().skip(first) {
        // `arith` has no scalar of an integer type with a sign.
        let has_sign = element(old)
            .integer_width()
            .is_some_and(|bits| b.integer_type(bits).ok() != Some(element(old)));
        let is_worthwhile = old.ty().is_tensor()
            && bytes_of(element(old)).is_some()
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
