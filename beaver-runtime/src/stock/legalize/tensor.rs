//! Ops on tensors that bufferization turns into invalid or wrong ops on memrefs.
//!
//! They are rewritten just before it, since a canonicalisation can make any of these forms.

use crate::dialects::{Slice, arith, linalg, scf, tensor};
use crate::ir::{Builder, DYNAMIC, MixedSize, Op, Position, TensorType, Value};
use crate::stock::shorthand::{open_sizes, shape};
use crate::support::Result;

pub(in crate::stock) fn prepare<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    b.rewrite_each(module, |op| match tensor::Op::of(op) {
        Some(tensor::Op::Concat(op)) => drop_empty_parts(b, op),
        Some(tensor::Op::CollapseShape(op)) => collapse_nothing(b, op),
        Some(_) => keep_every_axis(b, op),
        None if let Some(op) = arith::ConstantOp::of(op) => super::splats::shrink(b, op),
        None => linalg::GenericOp::of(op).map_or(Ok(()), |op| hide_loop_sizes(b, op)),
    })
}

/// The size along each axis of the result of a `tensor.concat`.
pub(in crate::stock) fn concatenated_sizes<'a>(
    b: &Builder<'a>,
    op: tensor::ConcatOp<'a>,
) -> Result<Vec<Value<'a>>> {
    let axis = op.dim() as usize;
    let parts = op.inputs();
    let mut sizes = b.sizes(parts[0])?;
    for part in &parts[1..] {
        sizes[axis] = b.addi(sizes[axis], b.size(*part, axis)?)?;
    }
    Ok(sizes)
}

/// A part with no elements at the end would become a view that starts past the end, which is not valid.
fn drop_empty_parts<'a>(b: &Builder<'a>, op: tensor::ConcatOp<'a>) -> Result<()> {
    let ty = op.result().ty();
    if shape(op.result()).contains(&0) {
        let sizes = open_sizes(ty, &concatenated_sizes(b, op)?);
        return b.replace(*op, &[tensor::empty(b, &sizes, ty)?]);
    }
    let axis = op.dim();
    // Bufferization sees a size through casts.
    let length = |shaped: &Value<'a>| {
        let forms = std::iter::successors(Some(*shaped), |form| {
            form.defined_by().map(tensor::CastOp::source)
        });
        let mut lengths = forms.filter_map(|form| shape(form).get(axis as usize).copied());
        lengths.find(|length| *length != DYNAMIC).unwrap_or(DYNAMIC)
    };
    let mut parts = op.inputs();
    // If the parts of a static length fill the result, the others are empty too.
    let known: i64 = parts.iter().map(length).filter(|length| *length != DYNAMIC).sum();
    let is_full = known == length(&op.result());
    parts.retain(|part| length(part) != 0 && !(is_full && length(part) == DYNAMIC));
    if parts.len() == op.inputs().len() || parts.is_empty() {
        return Ok(());
    }
    b.replace(*op, &[tensor::concat(b, axis, &parts, ty)?])
}

/// A memref's type takes zero times a dynamic size for zero, and a tensor's does not.
fn collapse_nothing<'a>(b: &Builder<'a>, op: tensor::CollapseShapeOp<'a>) -> Result<()> {
    if !shape(op.src()).contains(&0) {
        return Ok(());
    }
    let ty = op.result().ty();
    let lengths = b.sizes(op.src())?;
    let joined = |group: Vec<i64>| b.product(group.into_iter().map(|axis| lengths[axis as usize]));
    let sizes: Vec<_> = op.reassociation().into_iter().map(joined).collect::<Result<_>>()?;
    b.replace(*op, &[tensor::empty(b, &open_sizes(ty, &sizes), ty)?])
}

stock_pass!("beaver::pad-nothing", pad_nothing);

/// MLIR pads by inserting the source as a slice, which is not valid if that is empty and starts at the end.
fn pad_nothing<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    b.rewrite_each(module, |op| tensor::PadOp::of(op).map_or(Ok(()), |op| generate_padding(b, op)))
}

/// The size along each axis of the result of a `tensor.pad`.
pub(in crate::stock) fn padded_sizes<'a>(
    b: &Builder<'a>,
    op: tensor::PadOp<'a>,
) -> Result<Vec<Value<'a>>> {
    let mut sizes = b.sizes(op.source())?;
    for amounts in [op.mixed_low(), op.mixed_high()] {
        for (size, amount) in sizes.iter_mut().zip(amounts) {
            *size = b.addi(*size, b.value_of(amount)?)?;
        }
    }
    Ok(sizes)
}

fn generate_padding<'a>(b: &Builder<'a>, op: tensor::PadOp<'a>) -> Result<()> {
    let mut axes = op.mixed_low().into_iter().zip(shape(op.result()));
    let starts_at_the_end = axes.any(|(low, size)| size != DYNAMIC && low.constant() >= Some(size));
    if !starts_at_the_end && !shape(op.source()).contains(&0) {
        return Ok(());
    }
    let ty = op.result().ty();
    let sizes = open_sizes(ty, &padded_sizes(b, op)?);
    let generate = tensor::GenerateOp::with_empty_regions(b, &sizes, ty)?;
    b.inline_region(op.region(), generate.body())?;
    b.replace_with_op(*op, *generate)
}

/// For each axis of the part, itself and the dropped axes of the whole that come before it. The last also has those after.
fn reassociation(kept: &[usize], rank: usize) -> Vec<Vec<i64>> {
    let mut groups = Vec::new();
    let mut start = 0;
    for (position, axis) in kept.iter().enumerate() {
        let end = if position + 1 == kept.len() { rank } else { axis + 1 };
        groups.push((start as i64..end as i64).collect());
        start = end;
    }
    groups
}

/// A view of a memref tells its dropped axes by their strides, and a slice of a tensor by their order. Where the two could
/// disagree, the slice keeps every axis and a reshape drops them.
fn keep_every_axis<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let Some(slice) = Slice::of(op) else { return Ok(()) };
    let kept = slice.kept_axes();
    let sizes = slice.constant_sizes();
    if kept.len() == sizes.len()
        || !kept.iter().any(|axis| sizes[*axis] == 1)
        || TensorType::of(slice.whole.ty()).and_then(TensorType::encoding).is_some()
    {
        return Ok(());
    }
    let part = slice.part;
    let full = b.tensor(&MixedSize::split(&slice.sizes).0, part.ty().scalar())?;
    let groups = reassociation(&kept, sizes.len());
    let groups = Vec::from_iter(groups.iter().map(Vec::as_slice));
    let expanded = || tensor::expand_shape(b, part, &groups, &slice.sizes, full);
    match tensor::Op::of(op) {
        Some(tensor::Op::InsertSlice(insertion)) => insertion.set_source(b, expanded()?),
        Some(tensor::Op::ParallelInsertSlice(insertion)) => {
            if let Some(around) = op.parent().and_then(scf::ForallInParallelOp::of) {
                b.move_to(Position::Before(*around))?;
            }
            insertion.set_source(b, expanded()?)
        }
        _ => {
            let reduced = part.ty();
            b.move_to(Position::After(op))?;
            b.set_type(part, full)?;
            b.redefine(part, || tensor::collapse_shape(b, part, &groups, reduced))
        }
    }
}

/// Bufferization asks an op for the sizes of its result, and `linalg` answers with how far its loops reach. A cast that
/// changes nothing has it ask the buffer.
fn hide_loop_sizes<'a>(b: &Builder<'a>, op: linalg::GenericOp<'a>) -> Result<()> {
    for (result, map) in op.results().into_iter().rev().zip(op.indexing_maps().into_iter().rev()) {
        if map.projected_axes().is_none()
            && shape(result).contains(&DYNAMIC)
            && !result.ty().raw.is_sparse()
        {
            b.move_to(Position::After(*op))?;
            b.redefine(result, || tensor::cast(b, result, result.ty()))?;
        }
    }
    Ok(())
}
