//! Ops on tensors that MLIR cannot bufferize, each written out as the formula of its elements.

use super::casts::{cast_around, reinterpret};
use crate::dialects::arith::{self, CmpIPredicate};
use crate::dialects::bufferization::MaterializeInDestinationOp;
use crate::dialects::builtin::UnrealizedConversionCastOp;
use crate::dialects::{linalg, math, tensor, ub};
use crate::ir::{Builder, DYNAMIC, Op, Type, Value};
use crate::stock::inspect::is_any;
use crate::stock::shorthand::{shape, walk};
use crate::stock::types::{bits, is_ranked_tensor, is_unranked_tensor, types_of};
use crate::support::Result;

const WINOGRAD: [&str; 3] = [
    linalg::WinogradFilterTransformOp::NAME,
    linalg::WinogradInputTransformOp::NAME,
    linalg::WinogradOutputTransformOp::NAME,
];

stock_pass!("beaver::expand-tensor-ops", expand);

fn expand<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    if walk(module).any(|op| is_any(op, &WINOGRAD)) {
        module.raw.decompose_winograd();
    }
    b.rewrite_each(module, |op| {
        let replacement = if let Some(op) = tensor::GatherOp::of(op) {
            gather(b, op)
        } else if let Some(op) = tensor::ScatterOp::of(op) {
            scatter(b, op)
        } else if let Some(op) = linalg::PackOp::of(op) {
            pack(b, op)
        } else if let Some(op) = linalg::UnpackOp::of(op) {
            unpack(b, op)
        } else if let Some(op) = linalg::SoftmaxOp::of(op) {
            softmax(b, op)
        } else if let Some(op) = ub::PoisonOp::of(op)
            && is_ranked_tensor(op.result().ty())
        {
            let open = shape(op.result()).into_iter().filter(|size| *size == DYNAMIC);
            let sizes = open.map(|_| b.index_of(0)).collect::<Result<Vec<_>>>()?;
            tensor::empty(b, &sizes, op.result().ty())
        } else if let Some(op) = MaterializeInDestinationOp::of(op)
            && is_ranked_tensor(op.dest().ty())
        {
            // It insists on the destination's own buffer, which may be borrowed or still needed.
            b.accumulate(&b.sizes(op.dest())?, op.dest(), &|index, so_far| {
                b.write(b.read(op.source(), index)?, so_far, index)
            })
        } else if let Some((source, ty)) = as_bitcast(op) {
            map_elements(b, source, ty, |element| reinterpret(b, element, ty.scalar()))
        } else if matches!(op.dialect(), "arith" | "math") {
            return give_one_axis(b, op);
        } else {
            return Ok(());
        };
        b.replace(op, &[replacement?][..op.results().len()])
    })
}

/// A tensor of type `ty`, with what `change` makes of each element of `source`.
pub(super) fn map_elements<'a>(
    b: &Builder<'a>,
    source: Value<'a>,
    ty: Type<'a>,
    change: impl FnOnce(Value<'a>) -> Result<Value<'a>>,
) -> Result<Value<'a>> {
    b.generate(ty, &b.sizes(source)?, |index| change(b.read(source, index)?))
}

/// An elementwise op on unranked tensors works on their elements in a row.
fn give_one_axis<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    if !types_of(op).any(is_unranked_tensor) {
        return Ok(());
    }
    let is_unranked = |value: &Value<'a>| is_unranked_tensor(value.ty());
    let gives_unranked = op.results().iter().all(is_unranked);
    let (true, Some(first)) = (gives_unranked, op.operands().into_iter().find(is_unranked)) else {
        return Ok(());
    };
    let rank = tensor::rank(b, first)?;
    let row = |element| b.tensor(&[DYNAMIC], element);
    let sizes = b.generate(row(b.index())?, &[rank], |axis| tensor::dim(b, first, axis[0]))?;
    let count =
        b.accumulate(&[rank], b.index_of(1)?, &|axis, count| b.muli(count, b.read(sizes, axis)?))?;
    let length = tensor::from_elements(b, &[count], b.tensor(&[1], b.index())?)?;
    let flat = |ty: Type<'a>| is_unranked_tensor(ty).then(|| row(ty.scalar()));
    cast_around(b, op, flat, |value, ty| {
        tensor::reshape(b, value, if is_unranked_tensor(ty) { sizes } else { length }, ty)
    })
}

/// The source and the new type, if `op` gives a ranked tensor's bits another type.
fn as_bitcast(op: Op<'_>) -> Option<(Value<'_>, Type<'_>)> {
    let (source, to) = match tensor::BitcastOp::of(op) {
        Some(bitcast) => (bitcast.source(), bitcast.dest().ty()),
        None => as_change_of_sign(UnrealizedConversionCastOp::of(op)?)?,
    };
    (is_ranked_tensor(source.ty()) && is_ranked_tensor(to)).then_some((source, to))
}

/// TOSA's lowering leaves such casts around unsigned tensors.
fn as_change_of_sign(cast: UnrealizedConversionCastOp<'_>) -> Option<(Value<'_>, Type<'_>)> {
    let (&[source], &[result]) = (&cast.inputs()[..], &cast.outputs()[..]) else { return None };
    let to = result.ty();
    let keeps_width = source.ty().scalar().integer_width()? == to.scalar().integer_width()?;
    (keeps_width && source.ty().with_element(to.scalar()).ok()? == to).then_some((source, to))
}

/// The index into the large tensor of a gather or a scatter, from one into the small tensor. That
/// has the leading axes of `coordinates`, and then the large one's, perhaps without `axes`.
fn coordinates<'a>(
    b: &Builder<'a>,
    coordinates: Value<'a>,
    axes: &[i64],
    rank: usize,
    small: &[Value<'a>],
) -> Result<Vec<Value<'a>>> {
    let (batch, rest) = small.split_at(shape(coordinates).len() - 1);
    let keeps_axes = rest.len() == rank;
    let coordinate = |axis: usize| match axes.iter().position(|chosen| *chosen == axis as i64) {
        Some(column) => {
            let given = b.read(coordinates, &[batch, &[b.index_of(column as i64)?]].concat())?;
            b.convert(arith::index_cast, given, b.index())
        }
        None if keeps_axes => Ok(rest[axis]),
        None => Ok(rest[axis - axes.iter().filter(|chosen| **chosen < axis as i64).count()]),
    };
    (0..rank).map(coordinate).collect()
}

fn gather<'a>(b: &Builder<'a>, op: tensor::GatherOp<'a>) -> Result<Value<'a>> {
    let axes = op.gather_dims();
    let mut sizes = b.sizes(op.indices())?;
    sizes.pop();
    let inner = b.sizes(op.source())?;
    let keeps_axes = sizes.len() + inner.len() == shape(op.result()).len();
    for (axis, size) in (0..).zip(&inner) {
        if !axes.contains(&axis) {
            sizes.push(*size);
        } else if keeps_axes {
            sizes.push(b.index_of(1)?);
        }
    }
    b.generate(op.result().ty(), &sizes, |index| {
        b.read(op.source(), &coordinates(b, op.indices(), &axes, inner.len(), index)?)
    })
}

fn scatter<'a>(b: &Builder<'a>, op: tensor::ScatterOp<'a>) -> Result<Value<'a>> {
    let rank = shape(op.dest()).len();
    b.accumulate(&b.sizes(op.source())?, op.dest(), &|index, so_far| {
        let target = coordinates(b, op.indices(), &op.scatter_dims(), rank, index)?;
        b.write(b.read(op.source(), index)?, so_far, &target)
    })
}

/// How the axes of a packed tensor stand to those of the plain one.
struct Packing<'a> {
    /// The plain axis of each outer one.
    outer: Vec<usize>,
    /// The plain axis and the size of each inner one.
    tiles: Vec<(usize, Value<'a>)>,
}

impl<'a> Packing<'a> {
    fn of(b: &Builder<'a>, packed: Value<'a>, outer: &[i64], inner: &[i64]) -> Result<Self> {
        let mut sizes = b.sizes(packed)?;
        let tiles = sizes.split_off(sizes.len() - inner.len());
        let axis = |axis: &i64| *axis as usize;
        Ok(Self {
            outer: outer.iter().map(axis).chain(outer.len()..sizes.len()).collect(),
            tiles: inner.iter().map(axis).zip(tiles).collect(),
        })
    }
}

fn pack<'a>(b: &Builder<'a>, op: linalg::PackOp<'a>) -> Result<Value<'a>> {
    let Packing { outer, tiles } =
        Packing::of(b, op.dest(), &op.outer_dims_perm(), &op.inner_dims_pos())?;
    let bounds = b.sizes(op.source())?;
    b.generate(op.dest().ty(), &b.sizes(op.dest())?, |index| {
        let mut plain = index[..outer.len()].to_vec();
        for (axis, value) in outer.iter().zip(index) {
            plain[*axis] = *value;
        }
        let mut is_inside = b.constant(true)?;
        for ((axis, size), offset) in tiles.iter().zip(&index[outer.len()..]) {
            plain[*axis] = b.addi(b.muli(plain[*axis], *size)?, *offset)?;
            let is_below = arith::cmpi(b, CmpIPredicate::Slt, plain[*axis], bounds[*axis])?;
            is_inside = b.andi(is_inside, is_below)?;
        }
        let read = || b.read(op.source(), &plain);
        match op.padding_value() {
            Some(padding) => b.choose(is_inside, padding.ty(), read, || Ok(padding)),
            None => read(),
        }
    })
}

fn unpack<'a>(b: &Builder<'a>, op: linalg::UnpackOp<'a>) -> Result<Value<'a>> {
    let Packing { outer, tiles } =
        Packing::of(b, op.source(), &op.outer_dims_perm(), &op.inner_dims_pos())?;
    b.generate(op.dest().ty(), &b.sizes(op.dest())?, |index| {
        let mut whole = index.to_vec();
        for (axis, size) in &tiles {
            whole[*axis] = arith::divui(b, index[*axis], *size)?;
        }
        let mut packed = Vec::from_iter(outer.iter().map(|axis| whole[*axis]));
        for (axis, size) in &tiles {
            packed.push(arith::remui(b, index[*axis], *size)?);
        }
        b.read(op.source(), &packed)
    })
}

/// It serves for memrefs too, also if the output is the input.
fn softmax<'a>(b: &Builder<'a>, op: linalg::SoftmaxOp<'a>) -> Result<Value<'a>> {
    let input = op.input();
    let axis = op.dimension() as usize;
    let mut rows = b.sizes(input)?;
    let element = input.ty().scalar();
    let length = [rows.remove(axis)];
    // A sum of smaller floats stops growing after a few hundred terms.
    let wide = if bits(element) < Some(32) { b.f32() } else { element };
    b.accumulate(&rows, op.output(), &|row, output| {
        let at = |column: &[Value<'a>]| [&row[..axis], column, &row[axis..]].concat();
        let read = |column: &[Value<'a>]| b.convert(arith::extf, b.read(input, &at(column))?, wide);
        let largest =
            b.accumulate(&length, b.real(f64::NEG_INFINITY, wide)?, &|column, largest| {
                arith::maxnumf(b, largest, read(column)?)
            })?;
        let weight = |column: &[Value<'a>]| math::exp(b, b.subf(read(column)?, largest)?);
        let total = b.accumulate(&length, b.real(0.0, wide)?, &|column, total| {
            b.addf(total, weight(column)?)
        })?;
        b.accumulate(&length, output, &|column, output| {
            let share = b.divf(weight(column)?, total)?;
            b.write(b.convert(arith::truncf, share, element)?, output, &at(column))
        })
    })
}
