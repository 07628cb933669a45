//! Splits a loop in two where an indexing map divides its index, as that of a scale for each group does.

use super::super::generic::{Axis, Generic, Operand, loop_index};
use super::super::index::Index;
use super::super::queries::{Result, only_computes, shape};
use super::shapes::{empty, replace, reshape, sizes};
use AffineExpr::{Constant, Dimension, FloorDiv, Mod};
use beaver_runtime::dialects::{linalg, tensor};
use beaver_runtime::ir::{AffineExpr, Builder, MixedSize, Op};
use std::collections::BTreeMap;

/// The loop and the divisor of a quotient or a remainder.
fn division(expression: &AffineExpr) -> Option<(usize, i64)> {
    let (FloorDiv(dividend, divisor) | Mod(dividend, divisor)) = expression else { return None };
    if let (Dimension(index), Constant(divisor @ 2..)) = (&**dividend, &**divisor) {
        Some((*index, *divisor))
    } else {
        None
    }
}

pub(super) fn split_loops<'a>(b: &'a Builder<'a>, op: Op<'a>) -> Result {
    let Some(old) = linalg::GenericOp::of(op) else { return Ok(()) };
    let maps = Vec::from_iter(old.indexing_maps().into_iter().map(|map| map.results()));
    let divisors = BTreeMap::from_iter(maps.iter().flatten().filter_map(division));
    let (values, input_count, old_count) =
        (op.operands(), old.inputs().len(), old.iterator_types().len());
    // The remainder of each divided loop gets a new loop.
    let inner = |index: &usize| old_count + divisors.range(..index).count();
    let is_split = |expression: &AffineExpr, size: i64, is_input: bool| match expression {
        Dimension(index) => {
            divisors.get(index).is_none_or(|divisor| size > 0 && size % divisor == 0)
        }
        Constant(_) => is_input,
        other => {
            is_input && division(other).is_some_and(|(index, divisor)| divisors[&index] == divisor)
        }
    };
    let suits = |at: usize| {
        let is_plain = values[at].ty().is_tensor() || values[at].ty().element().is_none();
        is_plain
            && maps[at]
                .iter()
                .zip(shape(values[at]))
                .all(|(expression, size)| is_split(expression, size, at < input_count))
    };
    let is_elementwise =
        old.iterator_types().iter().all(|kind| *kind == linalg::IteratorType::Parallel);
    let has_all_loops =
        |map: &Vec<AffineExpr>| (0..old_count).all(|index| map.contains(&Dimension(index)));
    let keeps_order = is_elementwise && maps[input_count..].iter().all(has_all_loops);
    if divisors.is_empty() || !only_computes(op) || !(0..values.len()).all(suits) || !keeps_order {
        return Ok(());
    }
    let loop_size = |index: usize| {
        let own = |at: usize| {
            Some(
                shape(values[at])
                    [maps[at].iter().position(|expression| *expression == Dimension(index))?],
            )
        };
        (0..values.len()).find_map(own).unwrap_or(0)
    };
    // An axis that is now just one loop must have that loop's size.
    let is_exact = |(expression, size): (&AffineExpr, i64)| match (expression, division(expression))
    {
        (FloorDiv(..), Some((index, divisor))) => size == loop_size(index) / divisor,
        (_, Some((_, divisor))) => size == divisor,
        _ => true,
    };
    if !maps.iter().zip(&values).all(|(map, value)| map.iter().zip(shape(*value)).all(is_exact)) {
        return Ok(());
    }
    let mut operands = Vec::new();
    let mut lengths = Vec::new();
    for (value, map) in values.iter().zip(&maps) {
        let (mut axes, mut new_sizes, mut own) = (Vec::new(), Vec::new(), Vec::new());
        for (expression, size) in map.iter().zip(sizes(b, *value)?) {
            let before = axes.len();
            match (expression, division(expression)) {
                (Dimension(index), _) if let Some(divisor) = divisors.get(index) => {
                    axes.extend([*index, inner(index)].map(Axis::of_loop));
                    new_sizes
                        .extend([loop_size(*index) / divisor, *divisor].map(MixedSize::Static));
                }
                (&Dimension(index), _) | (FloorDiv(..), Some((index, _))) => {
                    axes.push(Axis::of_loop(index))
                }
                (_, Some((index, _))) => axes.push(Axis::of_loop(inner(&index))),
                (Constant(offset), _) => axes.push(Axis { terms: Vec::new(), offset: *offset }),
                _ => return Ok(()),
            }
            new_sizes.resize(axes.len(), size);
            own.push(axes.len() - before);
        }
        let is_blank = value.defined_by::<tensor::EmptyOp>().is_some();
        let value = if is_blank {
            empty(b, &new_sizes, *value)
        } else {
            reshape(b, *value, &own, &new_sizes)
        }?;
        operands.push(Operand { value, axes });
        lengths.push(own);
    }
    let loop_count = old_count + divisors.len();
    let body =
        Generic { op: old, body: old.body()?, operands: operands.clone(), input_count, loop_count };
    let new = Generic::build(b, operands.split_at(input_count), loop_count, |elements| {
        let position = |index: usize| {
            let outer = loop_index(b, index)?;
            let Some(divisor) = divisors.get(&index) else { return Ok(outer) };
            Ok((Index::new(b, outer) * *divisor + loop_index(b, inner(&index))?).value())
        };
        body.compute(
            b,
            &body.yielded(),
            body.body.arguments().into_iter().zip(elements.iter().copied()).collect(),
            &position,
        )
    })?;
    let joined =
        |(result, at): (_, usize)| reshape(b, result, &lengths[at], &sizes(b, values[at])?);
    replace(
        b,
        op,
        &new.op
            .results()
            .into_iter()
            .zip(input_count..values.len())
            .map(joined)
            .collect::<Result<Vec<_>>>()?,
    )
}
