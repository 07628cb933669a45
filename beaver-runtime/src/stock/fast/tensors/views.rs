//! Sees through the ops that only move or repeat elements.

use super::super::generic::{Axis, Generic, Operand};
use super::super::queries::{Result, bytes_of, only_computes, shape};
use super::super::rearrange::{gather, offsets};
use super::shapes::{self, is_pure_generic};
use beaver_runtime::dialects::tensor;
use beaver_runtime::ir::{Builder, DYNAMIC, MixedSize, Op, Value};

/// An op on tensors and scalars alone, whose iterations may run in any order.
pub(super) fn on_tensors(op: Op<'_>) -> Option<Generic<'_>> {
    let is_plain = |value: &Value<'_>| value.ty().is_tensor() || value.ty().element().is_none();
    if only_computes(op) && op.operands().iter().all(is_plain) { Generic::of(op) } else { None }
}

/// The op that makes `value` with one iteration for each element, from its inputs alone.
pub(super) fn elementwise_source(value: Value<'_>) -> Option<Generic<'_>> {
    let source = on_tensors(value.defining_op()?)?;
    source.loops_for(&Operand::whole(value).axes)?;
    (is_pure_generic(*source.op) && !source.reads(source.input_count)).then_some(source)
}

/// The op that makes `value`, if that only moves, repeats or fills.
pub(super) fn copying_source(value: Value<'_>) -> Option<Generic<'_>> {
    elementwise_source(value).filter(|source| source.arithmetic().is_empty())
}

/// Whether each element of `value` costs next to nothing: it is undefined, or one of few that are repeated.
pub(super) fn is_repetitive(value: Value<'_>) -> bool {
    let is_smaller = |source: Operand<'_>| long_axes(source.value).len() < long_axes(value).len();
    value.defined_by::<tensor::EmptyOp>().is_some()
        || copying_source(value).is_some_and(|source| source.input_count == 0)
        || is_smaller(origin(Operand::whole(value)))
}

/// The axes that may have more than one element.
pub(super) fn long_axes(value: Value<'_>) -> Vec<usize> {
    shape(value)
        .into_iter()
        .enumerate()
        .filter(|(_, size)| *size != 1)
        .map(|(axis, _)| axis)
        .collect()
}

/// Where the elements of `value` come from, in terms of its own axes.
fn viewed(value: Value<'_>) -> Option<Operand<'_>> {
    if let Some(copy) = copying_source(value) {
        let at = copy.body.arguments().iter().position(|argument| copy.yielded() == [*argument])?;
        return Some(copy.operands[at].through(&copy.loops_for(&Operand::whole(value).axes)?));
    }
    let (source, expansion) = match tensor::Op::of(value.defining_op()?)? {
        tensor::Op::ExpandShape(op) => (op.src(), Some(op)),
        tensor::Op::CollapseShape(op) => (op.src(), None),
        _ => return None,
    };
    let sizes = shape(value);
    let long_sizes = |value| Vec::from_iter(shape(value).into_iter().filter(|size| *size != 1));
    if long_sizes(source) == long_sizes(value) {
        let mut axes = vec![Axis::default(); shape(source).len()];
        for (theirs, own) in long_axes(source).into_iter().zip(long_axes(value)) {
            axes[theirs] = Axis::of_loop(own);
        }
        return Some(Operand { value: source, axes });
    }
    // An axis that is split is a sum. That hides its loops from MLIR, and so is worth it only for a broadcast.
    let joined = |group: Vec<usize>| {
        let stride = |at: usize| {
            group[at + 1..]
                .iter()
                .map(|axis| Some(sizes[*axis]).filter(|size| ![0, DYNAMIC].contains(size)))
                .product::<Option<i64>>()
        };
        Some(Axis {
            terms: (0..group.len())
                .map(|at| Some((group[at], stride(at)?)))
                .collect::<Option<_>>()?,
            offset: 0,
        })
    };
    let expansion = expansion?;
    if copying_source(source).is_none() || !is_repetitive(source) {
        return None;
    }
    let axes =
        shapes::groups(expansion.reassociation()).into_iter().map(joined).collect::<Option<_>>()?;
    Some(Operand { value: source, axes })
}

/// Other ways to read the same elements as `operand`, from itself to the tensor that first has them.
pub(super) fn sources(operand: Operand<'_>) -> impl Iterator<Item = Operand<'_>> {
    std::iter::successors(Some(operand), |operand| {
        Some(viewed(operand.value)?.through(&operand.axes))
    })
}

pub(super) fn origin(operand: Operand<'_>) -> Operand<'_> {
    sources(operand.clone()).last().unwrap_or(operand)
}

/// The order in which an operand has the long axes of `value`, if it has just those, each whole.
fn order_in(source: &Operand<'_>, value: Value<'_>) -> Option<Vec<usize>> {
    let own = |axis: usize| {
        source.axes[axis].as_loop().filter(|own| shape(value)[*own] == shape(source.value)[axis])
    };
    let order: Vec<_> = long_axes(source.value).into_iter().map(own).collect::<Option<_>>()?;
    let mut sorted = order.clone();
    sorted.sort_unstable();
    (sorted == long_axes(value)).then_some(order)
}

/// If `value` is a transposed copy, its long axes in the order in which they are stored.
pub(super) fn stored_order(value: Value<'_>) -> Option<Vec<usize>> {
    order_in(&origin(Operand::whole(value)), value).filter(|order| !order.is_sorted())
}

/// The memory of a tensor of `sizes` with the elements of `source`, if that is a constant which is no smaller.
fn rearranged(source: &Operand<'_>, sizes: &[i64]) -> Option<Vec<u8>> {
    let bytes = source.value.constant()?.bytes()?;
    let size = bytes_of(source.value.ty().scalar())?;
    if sizes.iter().any(|size| *size <= 0) {
        return None;
    }
    let count = sizes.iter().try_fold(size, |count, size| count.checked_mul(*size))?;

    if count > bytes.len() as i64 {
        return None;
    }
    let (start, steps) = course(source, sizes.len());
    let places = offsets(sizes.iter().zip(steps).map(|(size, step)| [*size, step]));
    let mut memory = Vec::new();
    gather((bytes, size), std::iter::once(start), &places, &mut memory).map(|()| memory)
}

/// A tensor of these sizes with the elements of `source`. Where they already lie in that order, it is no copy.
pub(super) fn gathered<'a>(
    b: &Builder<'a>,
    source: Operand<'a>,
    sizes: &[MixedSize<'a>],
) -> Result<Value<'a>> {
    let target = shapes::empty(b, sizes, source.value)?;
    let source = origin(source);
    if source.value.defined_by::<tensor::EmptyOp>().is_some() {
        return Ok(target);
    }
    if source.value.ty().is_tensor()
        && order_in(&source, target).is_some_and(|order| order.is_sorted())
    {
        shapes::erase_unused(b, target)?;
        return shapes::reshape_units(b, source.value, sizes);
    }
    if let Some(memory) = rearranged(&source, &shape(target)) {
        let constant = b.constant(b.dense_bytes(&memory, target.ty())?)?;
        return shapes::erase_unused(b, target).map(|()| constant);
    }
    if let Some(fill) = copying_source(source.value).filter(|fill| fill.input_count == 0) {
        return Generic::build(b, (&[], &[Operand::whole(target)]), sizes.len(), |_| {
            Ok(fill.yielded())
        })?
        .op
        .result(0);
    }
    Generic::copy(b, source, target)?.op.result(0)
}

/// Where an operand's first element is in its tensor, and how far each of `count` loops moves.
pub(super) fn course(operand: &Operand<'_>, count: usize) -> (i64, Vec<i64>) {
    let sizes = shape(operand.value);
    let along = |measure: &dyn Fn(usize) -> i64| {
        (0..sizes.len()).fold(0, |outer, axis| outer * sizes[axis] + measure(axis))
    };
    (
        along(&|axis| operand.axes[axis].offset),
        (0..count).map(|index| along(&|axis| operand.axes[axis].factor(index))).collect(),
    )
}

/// The tensor that `value` is a reshape of, through any number of those.
pub(super) fn before_reshapes<'a>(value: Value<'a>) -> Value<'a> {
    let source = |value: &Value<'a>| match tensor::Op::of(value.defining_op()?)? {
        tensor::Op::CollapseShape(op) => Some(op.src()),
        tensor::Op::ExpandShape(op) => Some(op.src()),
        _ => None,
    };
    std::iter::successors(Some(value), source).last().unwrap_or(value)
}

pub(super) fn is_constant(operand: &Operand<'_>) -> bool {
    origin(operand.clone()).value.constant().is_some()
}
