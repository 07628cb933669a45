//! Requires the sizes that an op needs to agree, and each slice to lie within its whole.
//!
//! These checks take no time to speak of, so `beaver run` has them too, for arrays that come from files.

use super::host::{Host, Violation};
use crate::dialects::{SLICING, Slice};
use crate::ir::{Builder, DYNAMIC, Op, Value};
use crate::stock::emit::CmpI::{Eq, Sge, Sle, Ult};
use crate::stock::legalize::memref_views::{expanded_sizes, groups};
use crate::stock::legalize::tensor::{concatenated_sizes, padded_sizes};
use crate::stock::passes::{stock_pass, with_builder};
use crate::support::Result;

type Conditions<'a> = Result<Vec<Value<'a>>>;

fn is_ranked(value: &Value<'_>) -> bool {
    (value.ty().is_tensor() || value.ty().is_memref()) && value.ty().shape().is_some()
}

fn is_dynamic(value: &Value<'_>) -> bool {
    (value.ty().is_tensor() || value.ty().is_memref())
        && value.ty().shape().is_none_or(|shape| shape.contains(&DYNAMIC))
}

stock_pass!("beaver::require-sizes", |module| with_builder(module, require));

fn require<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    Host::new(b, module).visit(|host, op| {
        if op.raw.is_any(&SLICING) {
            return host.require(op, &slice(b, op)?, Violation::Sizes);
        } else if op.raw.is_any(&["tensor.dim", "memref.dim"]) {
            return host.require(op, &axis(b, op)?, Violation::Sizes);
        } else if op.is("tensor.pad") {
            return host.require(op, &padding(b, op)?, Violation::Sizes);
        } else if op.is("memref.view") {
            return host.require(op, &view(b, op)?, Violation::OutOfBounds);
        } else if !op.operands().iter().chain(&op.results()).any(is_dynamic) {
            return Ok(());
        }
        let conditions = match op.raw.name_bytes() {
            b"tensor.cast" | b"memref.cast" => cast(host, op)?,
            b"tensor.expand_shape" | b"memref.expand_shape" => expansion(b, op)?,
            b"tensor.reshape" | b"memref.reshape" => reshape(b, op)?,
            b"tensor.concat" => concatenation(b, op)?,
            b"linalg.pack" | b"linalg.unpack" => packing(b, op)?,
            b"memref.copy" | b"linalg.softmax" | b"bufferization.materialize_in_destination" => {
                alike(b, &op.operands(), None)?
            }
            b"arith.select" if !op.operand(0)?.ty().is_tensor() => Vec::new(),
            _ if matches!(op.raw.dialect(), b"arith" | b"math") => alike(b, &op.operands(), None)?,
            _ => structured(b, op)?,
        };
        host.require(op, &conditions, Violation::Sizes)
    })
}

fn alike<'a>(b: &Builder<'a>, operands: &[Value<'a>], free_axis: Option<i64>) -> Conditions<'a> {
    let shaped = Vec::from_iter(operands.iter().copied().filter(is_ranked));
    let mut conditions = Vec::new();
    for pair in shaped.windows(2) {
        for (axis, (left, right)) in (0..).zip(b.sizes(pair[0])?.into_iter().zip(b.sizes(pair[1])?))
        {
            if Some(axis) != free_axis {
                conditions.push(b.old_cmpi(left, Eq, right)?);
            }
        }
    }
    Ok(conditions)
}

fn rank<'a>(b: &Builder<'a>, shaped: Value<'a>) -> Result<Value<'a>> {
    b.old_make(
        if shaped.ty().is_tensor() { "tensor.rank" } else { "memref.rank" },
        &[shaped],
        b.index(),
    )
}

fn axis<'a>(b: &Builder<'a>, op: Op<'a>) -> Conditions<'a> {
    let (shaped, axis) = (op.operand(0)?, op.operand(1)?);
    let known = axis.constant().and_then(|axis| axis.as_integer()).zip(shaped.ty().shape());
    if known.is_some_and(|(axis, shape)| (0..shape.len() as i64).contains(&axis)) {
        return Ok(Vec::new());
    }
    Ok(vec![b.old_cmpi(axis, Ult, rank(b, shaped)?)?])
}

/// Whether the op's result has these sizes, wherever its type states one.
fn gives<'a>(b: &Builder<'a>, op: Op<'a>, sizes: Vec<Value<'a>>) -> Conditions<'a> {
    let stated = sizes
        .into_iter()
        .zip(op.raw.result().ty().sizes())
        .filter(|(_, stated)| *stated != DYNAMIC);
    stated.map(|(size, stated)| b.old_is(size, Eq, stated)).collect()
}

fn cast<'a>(host: &Host<'_, 'a>, op: Op<'a>) -> Conditions<'a> {
    let b = host.b;
    let source = op.operand(0)?;
    let Some(shape) = op.result(0)?.ty().shape() else { return Ok(Vec::new()) };
    if !is_ranked(&source) {
        host.require(op, &[b.old_is(rank(b, source)?, Eq, shape.len() as i64)?], Violation::Sizes)?;
    }
    let known = source.raw.ty().sizes();
    let axes = shape.into_iter().enumerate();
    let fixed = axes.filter(|(axis, size)| *size != DYNAMIC && known.get(*axis) != Some(size));
    fixed.map(|(axis, size)| b.old_is(b.size(source, axis)?, Eq, size)).collect()
}

fn concatenation<'a>(b: &Builder<'a>, op: Op<'a>) -> Conditions<'a> {
    let parts_agree = alike(b, &op.operands(), op.raw.integer("dim"))?;
    Ok([parts_agree, gives(b, op, concatenated_sizes(b, op)?)?].concat())
}

fn padding<'a>(b: &Builder<'a>, op: Op<'a>) -> Conditions<'a> {
    if op.operands().len() == 1 && !is_dynamic(&op.operand(0)?) {
        return Ok(Vec::new());
    }
    gives(b, op, padded_sizes(b, op)?)
}

fn expansion<'a>(b: &Builder<'a>, op: Op<'a>) -> Conditions<'a> {
    let sizes = expanded_sizes(b, op)?;
    let mut conditions: Vec<_> =
        sizes.iter().map(|size| b.old_is(*size, Ult, 1i64 << 40)).collect::<Result<_>>()?;
    for (axis, group) in groups(op).into_iter().enumerate() {
        let count = b.product(group.into_iter().map(|inner| sizes[inner]))?;
        conditions.push(b.old_cmpi(count, Eq, b.size(op.operand(0)?, axis)?)?);
    }
    Ok(conditions)
}

/// The product of `count` sizes, whose number may be known only at run time.
fn product_of_each<'a>(
    b: &Builder<'a>,
    count: Value<'a>,
    size: impl Fn(Value<'a>) -> Result<Value<'a>>,
) -> Result<Value<'a>> {
    let one = b.index_of(1)?;
    let results = b.scf_for(b.index_of(0)?..count, one, &[one], |b, axis, so_far| {
        Ok(vec![b.muli(so_far[0], size(axis)?)?])
    })?;
    Ok(results[0])
}

fn reshape<'a>(b: &Builder<'a>, op: Op<'a>) -> Conditions<'a> {
    let [source, shape] = op.operands()[..] else { return Ok(Vec::new()) };
    let asked = |axis| {
        let size =
            if shape.ty().is_tensor() { b.read(shape, &[axis])? } else { b.load(shape, &[axis])? };
        b.old_convert_to("arith.index_cast", size, b.index())
    };
    let mut conditions = Vec::new();
    for (axis, known) in (0..).zip(op.raw.result().ty().sizes()) {
        let size = asked(b.index_of(axis)?)?;
        conditions.push(if known == DYNAMIC {
            b.old_is(size, Ult, 1i64 << 40)?
        } else {
            b.old_is(size, Eq, known)?
        });
    }
    let dim = if source.ty().is_tensor() { "tensor.dim" } else { "memref.dim" };
    let given = match source.ty().shape() {
        Some(_) => b.product(b.sizes(source)?)?,
        None => product_of_each(b, rank(b, source)?, |axis| b.old_same(dim, &[source, axis]))?,
    };
    conditions.push(b.old_cmpi(product_of_each(b, b.size(shape, 0)?, asked)?, Eq, given)?);
    Ok(conditions)
}

fn packing<'a>(b: &Builder<'a>, op: Op<'a>) -> Conditions<'a> {
    let is_pack = op.is("linalg.pack");
    let plain = b.sizes(op.operand(usize::from(!is_pack))?)?;
    let packed = b.sizes(op.operand(usize::from(is_pack))?)?;
    let may_pad = !is_pack || !op.operand_group(2)?.is_empty();
    let tiled = op.raw.integers("inner_dims_pos");
    let mut order = op.raw.integers("outer_dims_perm");
    order.extend(order.len() as i64..plain.len() as i64);
    let mut conditions = Vec::new();
    for (outer, axis) in packed.iter().zip(order) {
        let size = plain[axis as usize];
        conditions.push(match tiled.iter().position(|tiled| *tiled == axis) {
            Some(tile) => b.old_cmpi(
                size,
                if may_pad { Sle } else { Eq },
                b.muli(*outer, packed[plain.len() + tile])?,
            )?,
            None => b.old_cmpi(size, Eq, *outer)?,
        });
    }
    Ok(conditions)
}

/// An op of `linalg` takes the size of each loop from the first axis that is just that loop.
fn structured<'a>(b: &Builder<'a>, op: Op<'a>) -> Conditions<'a> {
    let mut axes = Vec::new();
    for (operand, map) in op.operands().into_iter().zip(op.raw.indexing_maps().unwrap_or_default())
    {
        if is_ranked(&operand) {
            axes.extend(map.linear_terms().unwrap_or_default().into_iter().zip(b.sizes(operand)?));
        }
    }
    let Some(count) = axes.first().map(|(terms, _)| terms.len() - 1) else { return Ok(Vec::new()) };
    let is_loop =
        |terms: &[i64], index: usize| (0..=count).all(|at| terms[at] == i64::from(at == index));
    let loop_size =
        |index| axes.iter().find(|(terms, _)| is_loop(terms, index)).map(|(_, size)| *size);
    let Some(loops) = (0..count).map(loop_size).collect::<Option<Vec<_>>>() else {
        return Ok(Vec::new());
    };
    let mut conditions = Vec::new();
    for (terms, size) in &axes {
        if let Some(index) = (0..count).find(|index| is_loop(terms, *index)) {
            if loops[index] != *size {
                conditions.push(b.old_cmpi(loops[index], Eq, *size)?);
            }
            continue;
        }
        let mut ends = [b.index_of(terms[count])?; 2];
        for (factor, length) in terms.iter().zip(&loops).filter(|(factor, _)| **factor != 0) {
            let end = &mut ends[usize::from(*factor > 0)];
            *end = b.addi(
                *end,
                b.old_by("arith.muli", b.old_by("arith.subi", *length, 1)?, *factor)?,
            )?;
        }
        let is_inside =
            b.andi(b.old_cmpi(ends[0], Ult, *size)?, b.old_cmpi(ends[1], Ult, *size)?)?;
        conditions.push(b.ori(is_inside, b.old_is(b.product(loops.iter().copied())?, Eq, 0)?)?);
    }
    Ok(conditions)
}

fn slice<'a>(b: &Builder<'a>, op: Op<'a>) -> Conditions<'a> {
    /// Beyond it, the last index could wrap around to one that is inside.
    const LONGEST_STRIDE: i64 = 1 << 31;
    let slice = Slice::of(op.raw);
    let whole = b.session.value(slice.whole);
    let is_static = op.operands().iter().all(|operand| is_ranked(operand) && !is_dynamic(operand));
    if is_static {
        return Ok(Vec::new());
    }
    let mut conditions = Vec::new();
    for (axis, bound) in b.sizes(whole)?.into_iter().enumerate() {
        let [offset, size, stride] = [slice.offsets[axis], slice.sizes[axis], slice.strides[axis]]
            .map(|extent| b.old_extent(extent));
        let offset = offset?;
        let size = size?;
        let stride = stride?;
        let last = b.addi(offset, b.muli(b.old_by("arith.subi", size, 1)?, stride)?)?;
        let is_inside = b.all(&[
            b.old_cmpi(offset, Ult, bound)?,
            b.old_cmpi(last, Ult, bound)?,
            b.old_cmpi(size, Sle, bound)?,
        ])?;
        let is_empty = b.all(&[
            b.old_is(size, Eq, 0)?,
            b.old_is(offset, Sge, 0)?,
            b.old_cmpi(offset, Sle, bound)?,
        ])?;
        let is_modest =
            b.old_is(b.old_by("arith.addi", stride, LONGEST_STRIDE)?, Ult, 2 * LONGEST_STRIDE)?;
        conditions.extend([b.old_is(size, Sge, 0)?, is_modest, b.ori(is_inside, is_empty)?]);
    }
    if op.raw.name_bytes().ends_with(b"insert_slice") {
        for (axis, size) in slice.kept_axes().into_iter().zip(b.sizes(op.operand(0)?)?) {
            conditions.push(b.old_cmpi(size, Eq, b.old_extent(slice.sizes[axis])?)?);
        }
    }
    Ok(conditions)
}

/// The view must lie within its bytes.
fn view<'a>(b: &Builder<'a>, op: Op<'a>) -> Conditions<'a> {
    let shift = op.operand(1)?;
    let ty = op.raw.result().ty();
    let Some(bits) = ty.scalar().bits() else { return Ok(Vec::new()) };
    let room = b.size(op.operand(0)?, 0)?;
    let mut open = op.operands().into_iter().skip(2);
    let mut bytes = b.index_of(bits.div_ceil(8).next_power_of_two().into())?;
    let mut conditions = Vec::new();
    for size in ty.sizes() {
        let size = if size == DYNAMIC {
            open.next().map_or_else(|| b.index_of(0), Ok)
        } else {
            b.index_of(size)
        }?;
        conditions.push(b.old_is(size, Ult, i32::MAX)?);
        bytes = b.muli(bytes, size)?;
    }
    conditions.push(b.old_is(shift, Sge, 0)?);
    conditions.push(b.old_cmpi(bytes, Sle, b.subi(room, shift)?)?);
    Ok(conditions)
}
