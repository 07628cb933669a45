//! Checks that an op on memrefs is a nest of loops that may be reordered, and finds how they move through memory.

use super::super::generic::{Generic, Operand};
use super::super::queries::{captured, is_contiguous_type, only_computes};
use beaver_runtime::dialects::memref;
use beaver_runtime::ir::{Builder, DYNAMIC, Op, Type, Value};

/// The memref that `op` makes a view of.
pub(super) fn viewed_by(op: Op<'_>) -> Option<Value<'_>> {
    Some(match memref::Op::of(op)? {
        memref::Op::AssumeAlignment(op) => op.memref(),
        memref::Op::ExtractStridedMetadata(op) => op.source(),
        memref::Op::MemorySpaceCast(op) => op.source(),
        memref::Op::Reshape(op) => op.source(),
        memref::Op::Subview(op) => op.source(),
        memref::Op::Cast(op) => op.source(),
        memref::Op::ExpandShape(op) => op.src(),
        memref::Op::CollapseShape(op) => op.src(),
        memref::Op::ReinterpretCast(op) => op.source(),
        memref::Op::Transpose(op) => op.r#in(),
        memref::Op::View(op) => op.source(),
        _ => return None,
    })
}

/// `view`, the memref that it is a view of, and so on.
pub(super) fn views(view: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    std::iter::successors(Some(view), |view| {
        if view.ty().is_memref() { viewed_by(view.defining_op()?) } else { None }
    })
}

/// The last of those.
pub(super) fn root(view: Value<'_>) -> Value<'_> {
    views(view).last().unwrap_or(view)
}

/// The name of the global that `view` is a view of.
pub(super) fn global_behind(view: Value<'_>) -> Option<String> {
    Some(root(view).defined_by::<memref::GetGlobalOp>()?.name())
}

pub(crate) fn have_one_root(left: Value<'_>, right: Value<'_>) -> bool {
    root(left) == root(right)
        || global_behind(left).is_some_and(|name| Some(name) == global_behind(right))
}

/// Whether it is a memref with strides, in the default memory.
pub(crate) fn is_strided<'a>(b: &Builder<'a>, ty: Type<'a>) -> bool {
    let strided = || {
        let (strides, offset) = ty.strides_and_offset()?;
        b.strided_memref(&ty.shape()?, &strides, offset, ty.element()?).ok()
    };
    is_contiguous_type(b, ty) || strided() == Some(ty)
}

/// The elements between one iteration of a loop and the next, if the operand's type says.
pub(super) fn step(operand: &Operand<'_>, index: usize) -> Option<i64> {
    let (strides, _) = operand.value.ty().strides_and_offset().unwrap_or_default();
    let moved = operand.axes.iter().zip(strides).filter(|(axis, _)| axis.factor(index) != 0);
    moved.map(|(axis, stride)| (stride != DYNAMIC).then(|| axis.factor(index) * stride)).sum()
}

/// Sorts loops so that the one with the shortest step in `operand` is last.
pub(super) fn sort_by_step(loops: &mut [usize], operand: &Operand<'_>) {
    loops.sort_by_key(|index| std::cmp::Reverse(step(operand, *index).map_or(i64::MAX, i64::abs)));
}

/// Whether the iterations of `loops` are neighbours in `operand`.
pub(super) fn is_contiguous(nest: &Generic<'_>, operand: &Operand<'_>, loops: &[usize]) -> bool {
    (0..loops.len()).all(|at| {
        step(operand, loops[at]).is_some_and(|step| Some(step) == nest.extent(&loops[at + 1..]))
    })
}

/// The last of `loops` that move through each of `operands` as one loop would.
pub(super) fn last_run<'l>(
    nest: &Generic<'_>,
    operands: &[&Operand<'_>],
    loops: &'l [usize],
) -> &'l [usize] {
    let goes_on = |outer: &usize, inner: &usize| {
        operands.iter().all(|operand| {
            let reach = step(operand, *inner)
                .zip(nest.size(*inner))
                .and_then(|(step, size)| step.checked_mul(size));
            reach.is_some() && step(operand, *outer) == reach
        })
    };
    loops.chunk_by(goes_on).last().unwrap_or_default()
}

/// An error says why it is none.
pub(super) fn of<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<Generic<'a>, &'static str> {
    let nest = Generic::of(op).ok_or("an indexing map divides or takes a remainder")?;
    let is_plain = |operand: &Operand<'a>| {
        operand.value.ty().element().is_none() || is_strided(b, operand.value.ty())
    };
    if !nest.operands.iter().all(is_plain) {
        return Err("an operand is not a strided memref in the default memory");
    } else if !only_computes(op) {
        return Err("its body does more than compute");
    }
    let (parallel, reducing) = nest.parallel_and_reducing();
    let has_own_elements = |output: &Operand<'a>| {
        !output.has_window() && parallel.iter().all(|index| output.uses(*index))
    };
    if nest.outputs().is_empty() || !nest.outputs().iter().all(has_own_elements) {
        return Err("its iterations do not each have their own element of every result");
    }
    let is_clear = |(at, output): (usize, &Operand<'a>)| {
        let is_harmless = |other: usize| {
            other == at
                || other < nest.input_count
                    && reducing.is_empty()
                    && nest.operands[other] == *output
        };
        let others = (0..nest.operands.len())
            .filter(|other| !is_harmless(*other))
            .map(|other| nest.operands[other].value);
        others.chain(captured(op)).all(|other| !have_one_root(other, output.value))
    };
    let is_clear = nest.operands.iter().enumerate().skip(nest.input_count).all(is_clear);
    if is_clear { Ok(nest) } else { Err("it may read what it writes elsewhere") }
}
