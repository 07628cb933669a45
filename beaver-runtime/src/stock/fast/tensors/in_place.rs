//! Lines up the ops that may become one kernel: what a reduction starts from, the reduction, and what is then done to
//! each of its results, such as adding a bias. They follow each other, and each writes the tensor of the one before.
//! Bufferization then gives them one buffer, by which `kernels` knows them.

use super::super::generic::{Generic, Operand, loop_index};
use super::super::queries::{Result, shape};
use super::shapes::{erase_unused, is_pure_generic, replace, sizes, unshared};
use super::views::{
    copying_source, elementwise_source, gathered, is_repetitive, long_axes, on_tensors,
};
use beaver_runtime::dialects::tensor;
use beaver_runtime::ir::{Builder, Position, Value, ValueMap};

/// Gives each output a fill or a broadcast of its own, just before the op. That is quicker than copying a shared one.
fn start_afresh<'a>(b: &Builder<'a>, generic: &mut Generic<'a>) -> Result {
    b.move_to(Position::Before(*generic.op))?;
    for (at, output) in generic.operands.clone().into_iter().enumerate().skip(generic.input_count) {
        let is_alone = |source: &Generic<'a>| {
            output.value.uses().len() == 1 && source.op.block() == generic.op.block()
        };
        let source = if is_repetitive(output.value) { copying_source(output.value) } else { None };
        if let Some(source) = source.or_else(|| elementwise_source(output.value).filter(is_alone)) {
            let target = unshared(b, source.outputs()[0].value)?;
            let own = b.clone_op(*source.op, &mut ValueMap::new())?;
            b.set_operand(own, source.input_count, target)?;
            generic.set_operand(b, at, Operand { value: own.result(0)?, axes: output.axes })?;
            erase_unused(b, output.value)?;
        }
    }
    Ok(())
}

/// The reduction that makes an input of `finish`, for it alone, and the output that it needs to be written over.
fn reduction_behind<'a>(finish: &Generic<'a>, at: usize) -> Option<(Generic<'a>, Operand<'a>)> {
    let input = &finish.operands[at];
    let target = finish.sole_output()?;
    let reduction = on_tensors(input.value.defining_op()?)
        .filter(|source| !source.parallel_and_reducing().1.is_empty())?;
    let is_free = input.value.uses().len() == 1
        && reduction.op.block() == finish.op.block()
        && is_pure_generic(*reduction.op);
    if !is_free || !input.is_covered() || input.value.ty().scalar() != target.value.ty().scalar() {
        return None;
    }
    let own = reduction.sole_output()?;
    let place = |axis: usize| {
        input
            .axis_of(target.axes[axis].as_loop()?)
            .filter(|there| shape(input.value)[*there] == shape(target.value)[axis])
    };
    let places: Vec<_> = long_axes(target.value).into_iter().map(place).collect::<Option<_>>()?;
    // The vectors of a reduction lie along its last axis, so that one must stay.
    let is_alike = places.len() == long_axes(input.value).len()
        && places.last() == long_axes(input.value).last();
    let axes = (0..target.axes.len())
        .map(|axis| place(axis).map(|there| own.axes[there].clone()).unwrap_or_default())
        .collect();
    let output = Operand { value: own.value, axes };
    let is_unchanged = output == *own && own.value.ty() == target.value.ty();
    let fits = is_alike
        && (is_unchanged || is_repetitive(own.value))
        && reduction.can_take(reduction.input_count, &output);
    fits.then(|| (reduction.clone(), output))
}

fn finish_in_place<'a>(b: &'a Builder<'a>, finish: &Generic<'a>) -> Result {
    let candidates =
        (0..finish.input_count).filter_map(|at| Some((at, reduction_behind(finish, at)?)));
    let latest =
        candidates.reduce(
            |first, second| if first.1.0.op.dominates(*second.1.0.op) { second } else { first },
        );
    let Some((at, (mut reduction, output))) = latest else { return Ok(()) };
    let target = finish.outputs()[0].clone();
    let old = output.value;
    b.move_op(*reduction.op)?;
    if output != reduction.outputs()[0] || old.ty() != target.value.ty() {
        let loops = finish.loops_for(&Operand::whole(target.value).axes).unwrap_or_default();
        let start = Operand { value: old, ..finish.operands[at].through(&loops) };
        let value = b.at(Position::Before(*reduction.op), |_| {
            gathered(b, start, &sizes(b, target.value)?)
        })?;
        reduction.set_operand(b, reduction.input_count, Operand { value, ..output })?;
        erase_unused(b, old)?;
    }
    start_afresh(b, &mut reduction)?;
    b.move_to(Position::Before(*finish.op))?;
    let mut inputs = finish.inputs().to_vec();
    let mut arguments = finish.body.arguments();
    let sum = reduction.op.result(0)?;
    if finish.yielded() == [arguments[at]] {
        return replace(b, *finish.op, &[sum]);
    }
    inputs.remove(at);
    arguments[at..finish.input_count].rotate_left(1);

    let body = |elements: &[Value<'a>]| {
        let known = arguments.into_iter().zip(elements.iter().copied()).collect();
        finish.compute(b, &finish.yielded(), known, &|index| loop_index(b, index))
    };
    let new =
        Generic::build(b, (&inputs, &[Operand { value: sum, ..target }]), finish.loop_count, body)?;
    replace(b, *finish.op, &new.op.results())
}

pub(super) fn arrange<'a>(b: &'a Builder<'a>, mut generic: Generic<'a>) -> Result {
    let has_no_target = generic.sole_output().is_some_and(|output| {
        output.value.defined_by::<tensor::EmptyOp>().is_some()
            && (0..generic.loop_count).all(|index| output.uses(index))
    });
    if has_no_target && elementwise_source(generic.op.result(0)?).is_some() {
        return finish_in_place(b, &generic);
    }
    start_afresh(b, &mut generic)
}
