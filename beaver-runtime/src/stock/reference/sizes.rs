//! Requires the sizes that an op needs to agree, and each slice to lie within its whole.
//!
//! These checks take no time to speak of, so `beaver run` has them too, for arrays that come from files.

use super::host::{Host, Violation};
use crate::dialects::arith::CmpIPredicate::{Eq, Sge, Sle, Ult};
use crate::dialects::{Slice, arith, bufferization, linalg, memref, tensor};
use crate::ir::{Builder, DYNAMIC, MixedSize, Op, Value};
use crate::stock::legalize::tensor::{concatenated_sizes, padded_sizes};
use crate::stock::shorthand::shape;
use crate::stock::types::bits;
use crate::support::Result;

type Conditions<'a> = Result<Vec<Value<'a>>>;

fn is_ranked(value: &Value<'_>) -> bool {
    (value.ty().is_tensor() || value.ty().is_memref()) && value.ty().shape().is_some()
}

fn is_dynamic(value: &Value<'_>) -> bool {
    (value.ty().is_tensor() || value.ty().is_memref())
        && value.ty().shape().is_none_or(|shape| shape.contains(&DYNAMIC))
}

stock_pass!("beaver::require-sizes", require);

fn require<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    Host::new(b, module).visit(|host, op| match memref::ViewOp::of(op) {
        Some(op) => host.require(*op, &view(b, op)?, Violation::OutOfBounds),
        None => host.require(op, &conditions(host, op)?, Violation::Sizes),
    })
}

fn conditions<'a>(host: &Host<'_, 'a>, op: Op<'a>) -> Conditions<'a> {
    use {memref::Op as MemRef, tensor::Op as Tensor};
    let b = host.b;
    if let Some(found) = Slice::of(op) {
        return slice(b, op, &found);
    }
    match (Tensor::of(op), MemRef::of(op)) {
        (Some(Tensor::Dim(op)), _) => axis(b, op.source(), op.index()),
        (_, Some(MemRef::Dim(op))) => axis(b, op.source(), op.index()),
        (Some(Tensor::Pad(op)), _) => padding(b, op),
        _ if !op.operands().iter().chain(&op.results()).any(is_dynamic) => Ok(Vec::new()),
        (Some(Tensor::Cast(op)), _) => cast(host, *op, op.source(), op.dest()),
        (_, Some(MemRef::Cast(op))) => cast(host, *op, op.source(), op.dest()),
        (Some(Tensor::ExpandShape(op)), _) => {
            expansion(b, op.src(), op.reassociation(), &op.mixed_output_shape())
        }
        (_, Some(MemRef::ExpandShape(op))) => {
            expansion(b, op.src(), op.reassociation(), &op.mixed_output_shape())
        }
        (Some(Tensor::Reshape(op)), _) => reshape(b, op.source(), op.shape(), op.result()),
        (_, Some(MemRef::Reshape(op))) => reshape(b, op.source(), op.shape(), op.result()),
        (Some(Tensor::Concat(op)), _) => concatenation(b, op),
        _ if is_elementwise(op) => alike(b, &op.operands(), None),
        _ => match linalg::Op::of(op) {
            Some(linalg::Op::Pack(op)) => {
                let may_pad = op.padding_value().is_some();
                packing(
                    b,
                    op.source(),
                    op.dest(),
                    &op.inner_dims_pos(),
                    op.outer_dims_perm(),
                    may_pad,
                )
            }
            Some(linalg::Op::Unpack(op)) => {
                packing(b, op.dest(), op.source(), &op.inner_dims_pos(), op.outer_dims_perm(), true)
            }
            _ => structured(b, op),
        },
    }
}

/// Whether all of its shaped operands must have the same sizes.
fn is_elementwise(op: Op<'_>) -> bool {
    if let Some(select) = arith::SelectOp::of(op) {
        return select.condition().ty().is_tensor();
    }
    matches!(op.dialect(), "arith" | "math")
        || op.isa::<memref::CopyOp>()
        || op.isa::<linalg::SoftmaxOp>()
        || op.isa::<bufferization::MaterializeInDestinationOp>()
}

fn alike<'a>(b: &Builder<'a>, operands: &[Value<'a>], free_axis: Option<i64>) -> Conditions<'a> {
    let shaped = Vec::from_iter(operands.iter().copied().filter(is_ranked));
    let mut conditions = Vec::new();
    for pair in shaped.windows(2) {
        for (axis, (left, right)) in (0..).zip(b.sizes(pair[0])?.into_iter().zip(b.sizes(pair[1])?))
        {
            if Some(axis) != free_axis {
                conditions.push(arith::cmpi(b, Eq, left, right)?);
            }
        }
    }
    Ok(conditions)
}

fn rank<'a>(b: &Builder<'a>, shaped: Value<'a>) -> Result<Value<'a>> {
    if shaped.ty().is_tensor() { tensor::rank(b, shaped) } else { memref::rank(b, shaped) }
}

fn axis<'a>(b: &Builder<'a>, shaped: Value<'a>, axis: Value<'a>) -> Conditions<'a> {
    let known = axis.constant().and_then(|axis| axis.as_integer()).zip(shaped.ty().shape());
    if known.is_some_and(|(axis, shape)| (0..shape.len() as i64).contains(&axis)) {
        return Ok(Vec::new());
    }
    Ok(vec![arith::cmpi(b, Ult, axis, rank(b, shaped)?)?])
}

/// Whether `result` has these sizes, wherever its type states one.
fn gives<'a>(b: &Builder<'a>, result: Value<'a>, sizes: Vec<Value<'a>>) -> Conditions<'a> {
    let stated = sizes.into_iter().zip(shape(result)).filter(|(_, stated)| *stated != DYNAMIC);
    stated.map(|(size, stated)| b.is(size, Eq, stated)).collect()
}

fn cast<'a>(
    host: &Host<'_, 'a>,
    op: Op<'a>,
    source: Value<'a>,
    result: Value<'a>,
) -> Conditions<'a> {
    let b = host.b;
    let Some(stated) = result.ty().shape() else { return Ok(Vec::new()) };
    if !is_ranked(&source) {
        host.require(op, &[b.is(rank(b, source)?, Eq, stated.len() as i64)?], Violation::Sizes)?;
    }
    let known = shape(source);
    let axes = stated.into_iter().enumerate();
    let fixed = axes.filter(|(axis, size)| *size != DYNAMIC && known.get(*axis) != Some(size));
    fixed.map(|(axis, size)| b.is(b.size(source, axis)?, Eq, size)).collect()
}

fn concatenation<'a>(b: &Builder<'a>, op: tensor::ConcatOp<'a>) -> Conditions<'a> {
    let parts_agree = alike(b, &op.inputs(), Some(op.dim()))?;
    Ok([parts_agree, gives(b, op.result(), concatenated_sizes(b, op)?)?].concat())
}

fn padding<'a>(b: &Builder<'a>, op: tensor::PadOp<'a>) -> Conditions<'a> {
    if op.low().is_empty() && op.high().is_empty() && !is_dynamic(&op.source()) {
        return Ok(Vec::new());
    }
    gives(b, op.result(), padded_sizes(b, op)?)
}

fn expansion<'a>(
    b: &Builder<'a>,
    source: Value<'a>,
    groups: Vec<Vec<i64>>,
    sizes: &[MixedSize<'a>],
) -> Conditions<'a> {
    let sizes = b.values_of(sizes)?;
    let mut conditions: Vec<_> =
        sizes.iter().map(|size| b.is(*size, Ult, 1i64 << 40)).collect::<Result<_>>()?;
    for (axis, group) in groups.into_iter().enumerate() {
        let count = b.product(group.into_iter().map(|inner| sizes[inner as usize]))?;
        conditions.push(arith::cmpi(b, Eq, count, b.size(source, axis)?)?);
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

fn reshape<'a>(
    b: &Builder<'a>,
    source: Value<'a>,
    sizes: Value<'a>,
    result: Value<'a>,
) -> Conditions<'a> {
    let asked = |axis| b.convert(arith::index_cast, b.read(sizes, &[axis])?, b.index());
    let mut conditions = Vec::new();
    for (axis, known) in (0..).zip(shape(result)) {
        let size = asked(b.index_of(axis)?)?;
        conditions.push(if known == DYNAMIC {
            b.is(size, Ult, 1i64 << 40)?
        } else {
            b.is(size, Eq, known)?
        });
    }
    let given = match source.ty().shape() {
        Some(_) => b.product(b.sizes(source)?)?,
        None => product_of_each(b, rank(b, source)?, |axis| b.size_along(source, axis))?,
    };
    conditions.push(arith::cmpi(b, Eq, product_of_each(b, b.size(sizes, 0)?, asked)?, given)?);
    Ok(conditions)
}

fn packing<'a>(
    b: &Builder<'a>,
    plain: Value<'a>,
    packed: Value<'a>,
    tiled: &[i64],
    mut order: Vec<i64>,
    may_pad: bool,
) -> Conditions<'a> {
    let plain = b.sizes(plain)?;
    let packed = b.sizes(packed)?;
    order.extend(order.len() as i64..plain.len() as i64);
    let mut conditions = Vec::new();
    for (outer, axis) in packed.iter().zip(order) {
        let size = plain[axis as usize];
        conditions.push(match tiled.iter().position(|tiled| *tiled == axis) {
            Some(tile) => arith::cmpi(
                b,
                if may_pad { Sle } else { Eq },
                size,
                b.muli(*outer, packed[plain.len() + tile])?,
            )?,
            None => arith::cmpi(b, Eq, size, *outer)?,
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
                conditions.push(arith::cmpi(b, Eq, loops[index], *size)?);
            }
            continue;
        }
        let mut ends = [b.index_of(terms[count])?; 2];
        for (factor, length) in terms.iter().zip(&loops).filter(|(factor, _)| **factor != 0) {
            let end = &mut ends[usize::from(*factor > 0)];
            *end = b.addi(*end, b.by(arith::muli, b.by(arith::subi, *length, 1)?, *factor)?)?;
        }
        let is_inside =
            b.andi(arith::cmpi(b, Ult, ends[0], *size)?, arith::cmpi(b, Ult, ends[1], *size)?)?;
        conditions.push(b.ori(is_inside, b.is(b.product(loops.iter().copied())?, Eq, 0)?)?);
    }
    Ok(conditions)
}

fn slice<'a>(b: &Builder<'a>, op: Op<'a>, slice: &Slice<'a>) -> Conditions<'a> {
    /// Beyond it, the last index could wrap around to one that is inside.
    const LONGEST_STRIDE: i64 = 1 << 31;
    let is_static = op.operands().iter().all(|operand| is_ranked(operand) && !is_dynamic(operand));
    if is_static {
        return Ok(Vec::new());
    }
    let mut conditions = Vec::new();
    for (axis, bound) in b.sizes(slice.whole)?.into_iter().enumerate() {
        let offset = b.value_of(slice.offsets[axis])?;
        let size = b.value_of(slice.sizes[axis])?;
        let stride = b.value_of(slice.strides[axis])?;
        let last = b.addi(offset, b.muli(b.by(arith::subi, size, 1)?, stride)?)?;
        let is_inside = b.all(&[
            arith::cmpi(b, Ult, offset, bound)?,
            arith::cmpi(b, Ult, last, bound)?,
            arith::cmpi(b, Sle, size, bound)?,
        ])?;
        let is_empty = b.all(&[
            b.is(size, Eq, 0)?,
            b.is(offset, Sge, 0)?,
            arith::cmpi(b, Sle, offset, bound)?,
        ])?;
        let is_modest =
            b.is(b.by(arith::addi, stride, LONGEST_STRIDE)?, Ult, 2 * LONGEST_STRIDE)?;
        conditions.extend([b.is(size, Sge, 0)?, is_modest, b.ori(is_inside, is_empty)?]);
    }
    let is_inserted = slice.part.defining_op() != Some(op);
    if is_inserted {
        for (axis, size) in slice.kept_axes().into_iter().zip(b.sizes(slice.part)?) {
            conditions.push(arith::cmpi(b, Eq, size, b.value_of(slice.sizes[axis])?)?);
        }
    }
    Ok(conditions)
}

/// The view must lie within its bytes.
fn view<'a>(b: &Builder<'a>, op: memref::ViewOp<'a>) -> Conditions<'a> {
    let shift = op.byte_shift();
    let Some(bits) = bits(op.result().ty().scalar()) else { return Ok(Vec::new()) };
    let room = b.size(op.source(), 0)?;
    let mut bytes = b.index_of(bits.div_ceil(8).next_power_of_two().into())?;
    let mut conditions = Vec::new();
    for size in MixedSize::join(&shape(op.result()), &op.sizes()) {
        let size = b.value_of(size)?;
        conditions.push(b.is(size, Ult, i32::MAX)?);
        bytes = b.muli(bytes, size)?;
    }
    conditions.push(b.is(shift, Sge, 0)?);
    conditions.push(arith::cmpi(b, Sle, bytes, b.subi(room, shift)?)?);
    Ok(conditions)
}
