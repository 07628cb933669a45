//! Runs a large softmax on a block of rows at a time, with the products before and after it.
//!
//! An attention then never holds its whole matrix, and each block stays in the second cache from one step to the next.
//! A row still meets the same ops as before, so nothing needs to be rescaled.

use super::super::generic::{Axis, Generic, Operand};
use super::super::index::{Index, Term};
use super::super::machine::Machine;
use super::super::queries::{Result, bytes_of, is_any, shape};
use super::masks::Mask;
use super::parts::{Cut, Parts, cuts_of};
use super::shapes::{empty, groups, is_pure_generic, loop_sizes, replace, sizes};
use super::softmax::Softmax;
use super::views::{elementwise_source, is_constant, on_tensors};
use beaver_runtime::dialects::{arith, scf, tensor};
use beaver_runtime::ir::{Builder, MixedSize, Position, Value};

/// The products copy their right operand for each block, which fewer rows than this would not pay for.
const FEWEST_ROWS: i64 = 48;

/// The heights of all tiles divide this.
const ROW_STEP: i64 = 24;

/// A block of fewer bytes costs more in calls than it saves.
const SMALLEST: i64 = 1 << 14;

/// The last op of a chain.
struct End<'a> {
    generic: Generic<'a>,
    /// Its operand that has the softmax's rows and keys as its last two axes.
    weights: Operand<'a>,
    /// If it is a product, its other input.
    values: Option<Operand<'a>>,
    /// Whether a weight of zero is still zero when it gets there.
    keeps_zeros: bool,
}

/// The product that alone takes in `weights`, after any reshapes of the batch and elementwise ops.
fn product_after<'a>(weights: Value<'a>, keeps_zeros: bool) -> Option<End<'a>> {
    let [(user, at)] = weights.uses()[..] else { return None };
    let reassociation = match tensor::Op::of(user) {
        Some(tensor::Op::CollapseShape(op)) => Some(op.reassociation()),
        Some(tensor::Op::ExpandShape(op)) => Some(op.reassociation()),
        _ => None,
    };
    if let Some(groups) = reassociation.map(groups) {
        let keeps_last = matches!(&groups[..], [.., rows, keys] if keys.len() == 1 && {
            let apart = [weights, user.result(0).ok()?].into_iter().map(shape).max_by_key(Vec::len)?;
            rows[..rows.len() - 1].iter().all(|axis| apart[*axis] == 1)
        });
        return product_after(user.result(0).ok().filter(|_| keeps_last)?, keeps_zeros);
    }
    let generic = on_tensors(user).filter(|generic| {
        at < generic.input_count
            && is_pure_generic(user)
            && user.block() == weights.defining_op().and_then(|op| op.block())
    })?;
    let (input, output) = (generic.operands[at].clone(), generic.sole_output()?.clone());
    if elementwise_source(user.results()[0]).is_some() {
        let is_cast =
            generic.arithmetic().into_iter().all(|op| is_any!(op, arith::ExtfOp, arith::TruncfOp))
                && generic.input_count == 1;
        let long = |operand: &Operand<'a>| {
            Vec::from_iter(
                operand
                    .axes
                    .iter()
                    .zip(shape(operand.value))
                    .map(|(axis, size)| (size != 1).then(|| axis.clone())),
            )
        };
        return product_after(
            user.result(0).ok().filter(|_| long(&input) == long(&output))?,
            keeps_zeros && is_cast && generic.reads(0),
        );
    }
    let values = generic.plain_factors().map(|_| generic.operands[1 - at].clone())?;
    let is_over_keys = generic.parallel_and_reducing().1 == [input.axes.last()?.as_loop()?];
    // Constant weights gain more from meeting all rows at once.
    let suits = is_over_keys && !is_constant(&values);
    let keeps_zeros = keeps_zeros && values.value.ty().scalar().is_float();
    suits.then_some(End { generic, weights: input, values: Some(values), keeps_zeros })
}

/// The rows of a block, where about `wanted` are. A number that divides all rows leaves no block to be smaller.
fn even_rows(wanted: i64, all: i64) -> i64 {
    let near = (wanted * 2 / 3..=wanted * 3 / 2).filter(|count| *count > 0 && all % count == 0);
    let merit = |count: &i64| (count % 8 == 0, -(count - wanted).abs());
    if all <= wanted * 3 / 2 { all } else { near.max_by_key(merit).unwrap_or(wanted) }
}

pub(super) fn divide_rows<'a>(
    b: &'a Builder<'a>,
    quotient: &Generic<'a>,
    machine: Machine,
) -> Result {
    let Some(softmax) = Softmax::of(quotient) else { return Ok(()) };
    let Softmax { quotient, parts } = softmax.with_reciprocal(b)?;
    let known = Vec::from_iter((0..quotient.loop_count).map(|index| quotient.size(index)));
    let (&[.., row_count, key_count], Some(size)) =
        (&known[..], bytes_of(quotient.outputs()[0].value.ty().scalar()))
    else {
        return Ok(());
    };
    let alone = || End {
        generic: quotient.clone(),
        weights: quotient.outputs()[0].clone(),
        values: None,
        keeps_zeros: false,
    };
    let End { generic, weights, values, keeps_zeros } =
        product_after(quotient.op.result(0)?, true).unwrap_or_else(alone);
    let parts = parts.filter(|_| keeps_zeros);
    let mask = parts.as_ref().and_then(|parts| Mask::of(&parts.scores, &known));
    let bytes =
        |loops: &[usize]| quotient.extent(loops).map(|count| count.saturating_mul(size.max(4)));
    let all = Vec::from_iter(0..known.len());
    let fits = bytes(&all).is_some_and(|bytes| bytes <= machine.second_cache_bytes / 2);
    let is_tiny =
        row_count == Some(1) || bytes(&all[all.len() - 2..]).is_some_and(|bytes| bytes < SMALLEST);
    let output = generic.outputs()[0].clone();
    let outer = weights.axes[..weights.axes.len() - 1]
        .iter()
        .zip(shape(weights.value))
        .filter(|(_, size)| *size != 1);
    let outer = outer
        .map(|(axis, _)| Axis::as_loop(axis).filter(|index| output.uses(*index)))
        .collect::<Option<Vec<_>>>();
    let (Some([batch @ .., rows]), false) = (outer.as_deref(), is_tiny || fits && mask.is_none())
    else {
        return Ok(());
    };
    let mut loops = vec![Cut::Whole; generic.loop_count];
    for index in batch.iter().chain([rows]).chain(&generic.parallel_and_reducing().1) {
        loops[*index] = Cut::Rows;
    }
    if generic.operands.iter().any(|operand| cuts_of(operand, &loops).is_none()) {
        return Ok(());
    }

    b.move_to(Position::Before(*generic.op))?;
    let extents =
        Vec::from_iter(loop_sizes(b, &generic)?.into_iter().map(|size| Index::new(b, size)));
    let keys = Index::new(
        b,
        key_count.map_or(sizes(b, weights.value)?[weights.axes.len() - 1], MixedSize::Static),
    );
    let fitting = keys.with(
        if values.is_some() {
            machine.second_cache_bytes / 4
        } else {
            machine.first_cache_bytes / 3
        } / size.max(4),
    ) / keys.max(1);
    let wanted = match values {
        _ if mask.is_some() => keys.with(FEWEST_ROWS + ROW_STEP / 2),
        Some(_) => (fitting / ROW_STEP * ROW_STEP).max(FEWEST_ROWS),
        None => fitting.max(1),
    };
    let height = wanted
        .known()
        .zip(row_count)
        .map_or(wanted, |(wanted, all)| keys.with(even_rows(wanted, all)));
    let masked = mask
        .zip(values)
        .map(|(mask, values)| mask.is_safe(b, &values).map(|is_safe| (mask, is_safe)))
        .transpose()?;
    let counts = Vec::from_iter(
        batch.iter().map(|index| extents[*index]).chain([extents[*rows].div_ceil(height)]),
    );
    let count = counts.iter().fold(keys.with(1), |product, count| product * *count);
    let blank = empty(b, &sizes(b, output.value)?, output.value)?;
    let all = scf::forall(
        b,
        &[0.into()],
        &[count.extent()],
        &[1.into()],
        &[blank],
        |_, number, shared| {
            let mut places = keys.with(number[0]).digits(&counts);
            let block = places.pop().unwrap_or(keys.with(0));
            let first = block * height;
            let is_even = (extents[*rows] % height).known() == Some(0);
            let own = if is_even { height } else { height.min(extents[*rows] - first) };
            let mut loops = vec![Cut::Whole; generic.loop_count];
            loops[*rows] = Cut::Rows;
            for (index, place) in batch.iter().zip(places) {
                loops[*index] = Cut::One(place.extent());
            }
            let reductions =
                parts.iter().flat_map(|parts| parts.reductions).chain([*generic.op]).collect();
            let needed = masked
                .as_ref()
                .zip(height.known())
                .map(|((mask, is_safe), height)| mask.keys(b, (block, height), *is_safe));
            let mut parts = Parts::new(
                b,
                *generic.op,
                (first, own.extent()),
                needed.transpose()?.map(|keys| (reductions, keys)),
            );
            let lost = || generic.op.error("this op cannot be divided by its rows");
            let slice = parts.slice(output.value, &cuts_of(&output, &loops).ok_or_else(lost)?)?;
            let target = (!generic.reads(generic.input_count))
                .then(|| slice.extract(b, shared[0]))
                .transpose()?;
            let part = parts.of_generic(&generic, loops, target)?.ok_or_else(lost)?[0];
            let [offsets, sizes, strides] = &slice.0;
            scf::forall_in_parallel(b, |b| {
                tensor::parallel_insert_slice(b, part, shared[0], offsets, sizes, strides).map(drop)
            })
            .map(drop)
        },
    )?;
    replace(b, *generic.op, &all.results())
}
