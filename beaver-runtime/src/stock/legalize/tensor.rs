//! Ops on tensors that bufferization turns into invalid or wrong ops on memrefs.
//!
//! They are rewritten just before it, since a canonicalisation can make any of these forms.

use super::memref_views::groups;
use crate::dialects::{Extent, Slice};
use crate::ir::{Attribute, Builder, DYNAMIC, Op, Position, Type, Value};
use crate::stock::passes::{Rewrite, stock_pass, with_builder};
use crate::stock::shorthand::open_sizes;
use crate::support::Result;

fn rewrite_of(name: &[u8]) -> Option<Rewrite> {
    Some(match name {
        b"tensor.concat" => drop_empty_parts,
        b"tensor.extract_slice" | b"tensor.insert_slice" | b"tensor.parallel_insert_slice" => {
            keep_every_axis
        }
        b"tensor.collapse_shape" => collapse_nothing,
        b"linalg.generic" => hide_loop_sizes,
        _ => return None,
    })
}

pub(in crate::stock) fn prepare<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    b.old_rewrite_each(module, rewrite_of)
}

/// The size along each axis of the result of a `tensor.concat`.
pub(in crate::stock) fn concatenated_sizes<'a>(
    b: &Builder<'a>,
    op: Op<'a>,
) -> Result<Vec<Value<'a>>> {
    let axis = op.raw.integer("dim").unwrap_or(0) as usize;
    let mut sizes = b.sizes(op.operand(0)?)?;
    for part in &op.operands()[1..] {
        sizes[axis] = b.addi(sizes[axis], b.size(*part, axis)?)?;
    }
    Ok(sizes)
}

/// A part with no elements at the end would become a view that starts past the end, which is not valid.
fn drop_empty_parts<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let axis = op.raw.integer("dim").unwrap_or(0);
    let ty = op.result(0)?.ty();
    if ty.raw.sizes().contains(&0) {
        let sizes = open_sizes(ty, &concatenated_sizes(b, op)?);
        return b.replace(op, &[b.old_make("tensor.empty", &sizes, ty)?]);
    }
    let length = |shaped: &Value<'a>| shaped.raw.ty().sizes()[axis as usize];
    let mut parts = op.operands();
    // If the parts of a static length fill the result, the others are empty too.
    let known: i64 = parts.iter().map(length).filter(|length| *length != DYNAMIC).sum();
    let is_full = known == length(&op.result(0)?);
    parts.retain(|part| length(part) != 0 && !(is_full && length(part) == DYNAMIC));
    if parts.len() == op.operands().len() || parts.is_empty() {
        return Ok(());
    }
    b.replace(
        op,
        &[b.op("tensor.concat").operands(parts).attribute("dim", axis).results([ty]).value()?],
    )
}

/// A memref's type takes zero times a dynamic size for zero, and a tensor's does not.
fn collapse_nothing<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let source = op.operand(0)?;
    let ty = op.result(0)?.ty();
    if !source.raw.ty().sizes().contains(&0) {
        return Ok(());
    }
    let lengths = b.sizes(source)?;
    let joined = |group: Vec<usize>| b.product(group.into_iter().map(|axis| lengths[axis]));
    let sizes: Vec<_> = groups(op).into_iter().map(joined).collect::<Result<_>>()?;
    b.replace(op, &[b.old_make("tensor.empty", &open_sizes(ty, &sizes), ty)?])
}

stock_pass!("beaver::pad-nothing", |module| with_builder(module, pad_nothing));

/// MLIR pads by inserting the source as a slice, which is not valid if that is empty and starts at the end.
fn pad_nothing<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    b.old_rewrite_each(module, |name| (name == b"tensor.pad").then_some(generate_padding))
}

/// The size along each axis of the result of a `tensor.pad`.
pub(in crate::stock) fn padded_sizes<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<Vec<Value<'a>>> {
    let mut sizes = b.sizes(op.operand(0)?)?;
    for (name, group) in [("static_low", 1), ("static_high", 2)] {
        for (size, amount) in
            sizes.iter_mut().zip(Extent::list(op.raw, name, op.raw.operand_group(group)))
        {
            *size = b.addi(*size, b.old_extent(amount)?)?;
        }
    }
    Ok(sizes)
}

fn generate_padding<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let source = op.operand(0)?;
    let ty = op.result(0)?.ty();
    let low = Extent::list(op.raw, "static_low", op.raw.operand_group(1));
    let starts_at_the_end = low
        .iter()
        .zip(ty.raw.sizes())
        .any(|(low, size)| size != DYNAMIC && low.constant() >= Some(size));
    if !starts_at_the_end && !source.raw.ty().sizes().contains(&0) {
        return Ok(());
    }
    let sizes = padded_sizes(b, op)?;
    let generate = b
        .op("tensor.generate")
        .operands(open_sizes(ty, &sizes))
        .results([ty])
        .regions(1)
        .build()?;
    b.inline_region(op.regions()[0], generate.regions()[0])?;
    b.replace(op, &generate.results())
}

/// For each axis of the part, itself and the dropped axes of the whole that come before it. The last also has those after.
fn reassociation<'a>(b: &Builder<'a>, kept: &[usize], rank: usize) -> Result<Attribute<'a>> {
    let mut groups: Vec<Vec<i64>> = Vec::new();
    let mut start = 0;
    for (position, axis) in kept.iter().enumerate() {
        let end = if position + 1 == kept.len() { rank } else { axis + 1 };
        groups.push((start as i64..end as i64).collect());
        start = end;
    }
    crate::ir::IntoAttribute::into_attribute(
        &Vec::from_iter(groups.iter().map(Vec::as_slice))[..],
        b,
    )
}

/// A view of a memref tells its dropped axes by their strides, and a slice of a tensor by their order. Where the two could
/// disagree, the slice keeps every axis and a reshape drops them.
fn keep_every_axis<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let slice = Slice::of(op.raw);
    let kept = slice.kept_axes();
    let sizes = slice.constant_sizes();
    if kept.len() == sizes.len()
        || !kept.iter().any(|axis| sizes[*axis] == 1)
        || slice.whole.ty().has_encoding()
    {
        return Ok(());
    }
    let part = b.session.value(slice.part);
    let shape = op.raw.integers("static_sizes");
    let full: Type<'a> = b.tensor(&shape, b.scalar_of(part))?;
    let groups = reassociation(b, &kept, sizes.len())?;
    if op.is("tensor.extract_slice") {
        let reduced = part.ty();
        b.move_to(Position::After(op))?;
        b.set_type(part, full)?;
        return b.redefine(part, || {
            let collapse = b.op("tensor.collapse_shape").operands([part]).results([reduced]);
            collapse.attribute("reassociation", groups).value()
        });
    }
    if let Some(around) = op.parent().filter(|around| around.is("scf.forall.in_parallel")) {
        b.move_to(Position::Before(around))?;
    }
    let open = slice.sizes.iter().filter(|size| matches!(size, Extent::Dynamic(_)));
    let open: Vec<Value<'a>> = open.map(|size| b.old_extent(*size)).collect::<Result<_>>()?;
    let expand = b.op("tensor.expand_shape").operands([part]).operands(open).results([full]);
    let expanded = expand
        .attribute("reassociation", groups)
        .attribute("static_output_shape", b.i64_array(&shape))
        .value()?;
    b.set_operand(op, 0, expanded)
}

/// Bufferization asks an op for the sizes of its result, and `linalg` answers with how far its loops reach. A cast that
/// changes nothing has it ask the buffer.
fn hide_loop_sizes<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let maps = op.raw.indexing_maps().unwrap_or_default();
    for (result, map) in op.results().into_iter().rev().zip(maps.into_iter().rev()) {
        let ty = result.raw.ty();
        if map.projected_axes().is_none() && ty.sizes().contains(&DYNAMIC) && !ty.is_sparse() {
            b.move_to(Position::After(op))?;
            b.redefine(result, || b.old_same("tensor.cast", &[result]))?;
        }
    }
    Ok(())
}
