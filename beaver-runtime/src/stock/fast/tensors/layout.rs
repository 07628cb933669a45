//! Chooses the order in which the axes of each tensor are stored.
//!
//! A convolution wants its channels last, where a vector of its results is contiguous. Any other op follows its input, and
//! reshapes, slices and so padding are done on the stored tensor. No transposition is made for this but those at the ends.

use super::super::generic::{Axis, Generic, Operand};
use super::super::queries::{Result, bytes_of, shape};
use super::shapes::{Slice, empty, erase_unused, groups, replace, reshape, sizes};
use super::views::{gathered, is_constant, is_repetitive, long_axes, stored_order};
use beaver_runtime::dialects::tensor;
use beaver_runtime::ir::{Builder, DYNAMIC, MixedSize, Op, Position, Value};

fn permuted<T: Clone>(items: &[T], order: &[usize]) -> Vec<T> {
    order.iter().map(|at| items[*at].clone()).collect()
}

/// All of `rank` axes: those that `order` lacks, and then it.
fn completed(order: &[usize], rank: usize) -> Vec<usize> {
    (0..rank).filter(|axis| !order.contains(axis)).chain(order.iter().copied()).collect()
}

/// `value` with its axes in `order`.
fn stored<'a>(b: &'a Builder<'a>, value: Value<'a>, order: &[usize]) -> Result<Value<'a>> {
    let mut axes = vec![Axis::default(); order.len()];
    for (place, axis) in order.iter().enumerate() {
        axes[*axis] = Axis::of_loop(place);
    }
    gathered(b, Operand { value, axes }, &permuted(&sizes(b, value)?, order))
}

/// The copy that undoes that, for a tensor that has `sizes` in the program.
fn restored<'a>(
    b: &Builder<'a>,
    value: Value<'a>,
    order: &[usize],
    sizes: &[MixedSize<'a>],
) -> Result<Value<'a>> {
    let source = Operand { value, axes: permuted(&Axis::identity(order.len()), order) };
    Generic::copy(b, source, empty(b, sizes, value)?)?.op.result(0)
}

/// The loops of a convolution's result, with those of its filters alone last, and before them those of its groups.
fn channels_last(generic: &Generic<'_>, parallel: &[usize]) -> Option<Vec<usize>> {
    let [image, filters] = match generic.inputs() {
        [first, second] if first.has_window() || !second.has_window() && is_constant(second) => {
            [first, second]
        }
        [first, second] if second.has_window() || is_constant(first) => [second, first],
        _ => return None,
    };
    let rank = |index: &usize| u8::from(filters.uses(*index)) + u8::from(!image.uses(*index));
    let count = |wanted: u8| parallel.iter().filter(|index| rank(index) == wanted).count();
    let mut order = parallel.to_vec();
    order.sort_by_key(rank);
    (count(2) > 0 && (image.has_window() || count(0) > 1)).then_some(order)
}

/// The loops of the result, in the order of the first input that has them all.
fn like_input(generic: &Generic<'_>, parallel: &[usize]) -> Option<Vec<usize>> {
    // The constant of a contraction is laid out anew in any case.
    let may_lead = |input: &&Operand<'_>| generic.factors().is_none() || !is_constant(input);
    let leader = generic
        .inputs()
        .iter()
        .filter(may_lead)
        .find(|input| parallel.iter().all(|index| input.uses(*index)))?;
    let mut order = parallel.to_vec();
    order.sort_by_key(|index| leader.axes.iter().position(|axis| axis.factor(*index) != 0));
    Some(order)
}

/// Has an op read an input from a tensor whose last axis is that of a loop, if it has such an axis.
fn store_last<'a>(
    b: &'a Builder<'a>,
    generic: &mut Generic<'a>,
    at: usize,
    index: usize,
) -> Result {
    let input = generic.operands[at].clone();
    let Some(axis) = input.axis_of(index).filter(|axis| long_axes(input.value).last() > Some(axis))
    else {
        return Ok(());
    };
    let order = completed(&[axis], input.axes.len());
    let value = stored(b, input.value, &order)?;
    generic.set_operand(b, at, Operand { value, axes: permuted(&input.axes, &order) })?;
    erase_unused(b, input.value)
}

/// Gives an op whose window moves over vectors of channels its small operand in vectors too, as a depthwise filter is.
fn align_filters<'a>(
    b: &'a Builder<'a>,
    generic: &mut Generic<'a>,
    parallel: &[usize],
    innermost: usize,
) -> Result {
    for (at, input) in generic.inputs().to_vec().into_iter().enumerate() {
        let is_reread = generic.reads(at) && parallel.iter().any(|index| !input.uses(*index));
        if is_reread {
            store_last(b, generic, at, innermost)?;
        }
    }
    Ok(())
}

/// Gives a convolution its image with the channels last, if its kernel takes those in vectors, or cannot tell their stride.
fn align_image<'a>(b: &'a Builder<'a>, generic: &mut Generic<'a>) -> Result {
    let (parallel, reducing) = generic.parallel_and_reducing();
    if generic.factors().is_none() || channels_last(generic, &parallel).is_none() {
        return Ok(());
    }
    for (at, input) in generic.inputs().to_vec().into_iter().enumerate() {
        let is_narrow = bytes_of(input.value.ty().scalar()).is_some_and(|bytes| bytes < 4);
        let is_dynamic = input.has_window() && shape(input.value).last() == Some(&DYNAMIC);
        let loops =
            long_axes(input.value).into_iter().filter_map(|axis| input.axes[axis].as_loop());
        if let Some(channels) = loops.rev().find(|index| reducing.contains(index))
            && (is_narrow || is_dynamic)
            && !is_constant(&input)
        {
            store_last(b, generic, at, channels)?;
        }
    }
    Ok(())
}

/// Turns the constants that alone keep an op from working on vectors of its results.
fn align_constants<'a>(b: &'a Builder<'a>, generic: &mut Generic<'a>) -> Result {
    let last_loop =
        |operand: &Operand<'a>| operand.axes[*long_axes(operand.value).last()?].as_loop();
    let Some(along) = generic.sole_output().and_then(last_loop) else { return Ok(()) };
    let is_across = |at: &usize| {
        generic.operands[*at].uses(along) && last_loop(&generic.operands[*at]) != Some(along)
    };
    let across = Vec::from_iter((0..generic.input_count).filter(is_across));
    let is_contraction = generic.input_count == 2 && generic.factors().is_some();
    if is_contraction || !across.iter().all(|at| is_constant(&generic.operands[*at])) {
        return Ok(());
    }
    across.into_iter().try_for_each(|at| store_last(b, generic, at, along))
}

pub(super) fn choose<'a>(b: &'a Builder<'a>, mut generic: Generic<'a>) -> Result {
    align_image(b, &mut generic)?;
    choose_for_result(b, &mut generic)?;
    b.move_to(Position::Before(*generic.op))?;
    align_constants(b, &mut generic)
}

fn choose_for_result<'a>(b: &'a Builder<'a>, generic: &mut Generic<'a>) -> Result {
    let is_copy = generic.arithmetic().is_empty();
    let Some(output) =
        generic.sole_output().filter(|output| !is_copy && is_repetitive(output.value)).cloned()
    else {
        return Ok(());
    };
    let parallel = Vec::from_iter(
        long_axes(output.value).into_iter().filter_map(|axis| output.axes[axis].as_loop()),
    );
    let reduces = !generic.parallel_and_reducing().1.is_empty();
    let followed = like_input(generic, &parallel);
    if let Some(innermost) = followed.as_ref().and_then(|loops| loops.last())
        && generic.inputs().iter().any(Operand::has_window)
        && channels_last(generic, &parallel).is_none()
    {
        align_filters(b, generic, &parallel, *innermost)?;
    }
    let loops = if reduces { channels_last(generic, &parallel) } else { None }.or(followed);
    let Some(loops) = loops.filter(|loops| *loops != parallel) else { return Ok(()) };
    let order = completed(
        &Vec::from_iter(loops.iter().filter_map(|index| output.axis_of(*index))),
        output.axes.len(),
    );
    let sizes = sizes(b, output.value)?;
    let result = generic.op.result(0)?;
    let uses = result.uses();
    let new =
        Operand { value: stored(b, output.value, &order)?, axes: permuted(&output.axes, &order) };
    generic.set_operand(b, generic.input_count, new)?;
    let back = b.at(Position::After(*generic.op), |b| restored(b, result, &order, &sizes))?;
    for (user, at) in uses {
        b.set_operand(user, at, back)?;
    }
    erase_unused(b, output.value)
}

/// What `op` makes of the stored tensors, and the order of its axes.
fn on_stored<'a>(
    b: &'a Builder<'a>,
    op: Op<'a>,
    result_sizes: impl Fn() -> Result<Vec<MixedSize<'a>>>,
) -> Result<Option<(Value<'a>, Vec<usize>)>> {
    let (source, whole) = match tensor::Op::of(op) {
        Some(tensor::Op::ExtractSlice(op)) => (op.source(), None),
        Some(tensor::Op::InsertSlice(op)) => (op.source(), Some(op.dest())),
        Some(tensor::Op::ExpandShape(op)) => (op.src(), None),
        Some(tensor::Op::CollapseShape(op)) => (op.src(), None),
        _ => return Ok(None),
    };
    let Some(long) = stored_order(source).or_else(|| stored_order(whole?)) else { return Ok(None) };
    let order = completed(&long, shape(source).len());
    let lengths = |groups: &[Vec<usize>]| Vec::from_iter(groups.iter().map(Vec::len));
    if let Some(slice) = Slice::of(op) {
        let slice = Slice(slice.0.each_ref().map(|list| permuted(list, &order)));
        let result = match whole {
            None => slice.extract(b, stored(b, source, &order)?)?,
            Some(whole) if is_repetitive(whole) || stored_order(whole).is_some() => {
                slice.insert(b, stored(b, source, &order)?, stored(b, whole, &order)?)?
            }
            Some(_) => return Ok(None),
        };
        return Ok(Some((result, order)));
    }
    let (order, result_order, groups) = if let Some(op) = tensor::ExpandShapeOp::of(op) {
        let groups = groups(op.reassociation());
        (order.clone(), permuted(&groups, &order).concat(), permuted(&groups, &order))
    } else if let Some(op) = tensor::CollapseShapeOp::of(op) {
        let groups = groups(op.reassociation());
        let mut result_order = Vec::from_iter(0..groups.len());
        result_order
            .sort_by_key(|group| long.iter().position(|axis| groups[*group].contains(axis)));
        (
            permuted(&groups, &result_order).concat(),
            result_order.clone(),
            permuted(&groups, &result_order),
        )
    } else {
        return Ok(None);
    };
    // Axes can be joined only if they are stored next to each other.
    if !order.iter().filter(|axis| long.contains(axis)).eq(&long) {
        return Ok(None);
    }
    let result = reshape(
        b,
        stored(b, source, &order)?,
        &lengths(&groups),
        &permuted(&result_sizes()?, &result_order),
    )?;
    Ok(Some((result, result_order)))
}

/// Moves a transposition from before a reshape or a slice to after it.
pub(super) fn carry_through<'a>(b: &'a Builder<'a>, op: Op<'a>) -> Result {
    let old = op.result(0)?;
    let old_sizes = || match Slice::of(op) {
        Some(slice) if op.isa::<tensor::ExtractSliceOp>() => Ok(slice.sizes().to_vec()),
        _ => sizes(b, old),
    };
    match on_stored(b, op, old_sizes)? {
        Some((result, order)) => replace(b, op, &[restored(b, result, &order, &old_sizes()?)?]),
        None => Ok(()),
    }
}
