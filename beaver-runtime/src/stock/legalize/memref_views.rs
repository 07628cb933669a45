//! Views of a memref whose sizes or strides MLIR cannot work out.

use crate::dialects::{Extent, Slice};
use crate::ir::{Builder, DYNAMIC, Op, Position, Value};
use crate::stock::emit::dynamic_only;
use crate::support::Result;

pub(in crate::stock) fn expand_views<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    b.old_rewrite_each(module, |name| match name {
        b"memref.expand_shape" => Some(split_axes),
        b"memref.reshape" => Some(widen_shape),
        b"memref.subview" => Some(drop_axes),
        _ => None,
    })
}

/// The axes of the larger rank that each axis of the smaller stands for.
pub(in crate::stock) fn groups(reshape: Op<'_>) -> Vec<Vec<usize>> {
    let lists =
        reshape.attribute("reassociation").and_then(|groups| groups.elements()).unwrap_or_default();
    let axes = |list: Vec<crate::ir::Attribute<'_>>| {
        list.iter().filter_map(|axis| Some(axis.as_integer()? as usize)).collect()
    };
    lists.into_iter().filter_map(|list| list.elements()).map(axes).collect()
}

/// The size along each axis of the result of an `expand_shape`.
pub(in crate::stock) fn expanded_sizes<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<Vec<Value<'a>>> {
    let sizes = Extent::list(op.raw, "static_output_shape", op.raw.operands().skip(1).collect());
    sizes.into_iter().map(|size| b.old_extent(size)).collect()
}

/// MLIR divides to find a dynamic size, so it crashes on two in one group, and on a static size of zero beside one.
fn split_axes<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let shape = op.raw.result().ty().sizes();
    let groups = groups(op);
    let count =
        |group: &[usize], size: i64| group.iter().filter(|axis| shape[**axis] == size).count();
    let is_beyond_mlir = |group: &Vec<usize>| count(group, DYNAMIC) + count(group, 0).min(1) > 1;
    if !groups.iter().any(is_beyond_mlir) || op.result(0)?.ty().strides_and_offset().is_none() {
        return Ok(());
    }
    let source = Layout::of(b, op.operand(0)?)?;
    let sizes = expanded_sizes(b, op)?;
    let mut strides = sizes.clone();
    for (group, innermost) in groups.iter().zip(&source.strides) {
        let mut stride = *innermost;
        for axis in group.iter().rev() {
            strides[*axis] = stride;
            stride = b.muli(stride, sizes[*axis])?;
        }
    }
    Layout { sizes, strides, ..source }.replace(b, op)
}

fn drop_axes<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let slice = Slice::of(op.raw);
    if !slice.hides_dropped_axes() {
        return Ok(());
    }
    let source = Layout::of(b, op.operand(0)?)?;
    let mut view = Layout { sizes: Vec::new(), strides: Vec::new(), ..source };
    for (offset, stride) in slice.offsets.iter().zip(&source.strides) {
        view.offset = b.addi(view.offset, b.muli(b.old_extent(*offset)?, *stride)?)?;
    }
    for axis in slice.kept_axes() {
        view.sizes.push(b.old_extent(slice.sizes[axis])?);
        view.strides.push(b.muli(b.old_extent(slice.strides[axis])?, source.strides[axis])?);
    }
    view.replace(b, op)
}

/// For a result with no rank, MLIR reads the shape's elements as `index`, whatever their type.
fn widen_shape<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let shape = op.operand(1)?;
    if op.result(0)?.ty().shape().is_some() || b.scalar_of(shape) == b.index() {
        return Ok(());
    }
    let rank = b.size(shape, 0)?;
    let wide = b.alloc(b.memref(&[DYNAMIC], b.index())?, &[rank])?;
    b.scf_for(b.index_of(0)?..rank, b.index_of(1)?, &[], |b, axis, _| {
        b.store(b.index_cast(b.load(shape, &[axis])?, b.index())?, wide, &[axis])
            .map(|_| Vec::new())
    })?;
    b.set_operand(op, 1, wide)?;
    b.move_to(Position::After(op))?;
    b.dealloc(wide).map(drop)
}

/// All that a memref is.
struct Layout<'a> {
    base: Value<'a>,
    offset: Value<'a>,
    sizes: Vec<Value<'a>>,
    strides: Vec<Value<'a>>,
}

impl<'a> Layout<'a> {
    fn of(b: &Builder<'a>, memref: Value<'a>) -> Result<Self> {
        let ty = memref.raw.ty();
        let base = b.session.ty(ty.scalar().buffer(Some(&[]), ty));
        let rank = ty.sizes().len();
        let op = b.op("memref.extract_strided_metadata").operands([memref]).results([base]);
        let parts = op.results(vec![b.index(); 1 + 2 * rank]).build()?.results();
        let (sizes, strides) = parts[2..].split_at(rank);
        Ok(Self {
            base: parts[0],
            offset: parts[1],
            sizes: sizes.to_vec(),
            strides: strides.to_vec(),
        })
    }

    /// Puts a memref of this layout in the place of the view that `op` gives.
    fn replace(&self, b: &Builder<'a>, op: Op<'a>) -> Result<()> {
        let ty = op.result(0)?.ty();
        let (strides, offset) =
            ty.strides_and_offset().ok_or_else(|| ty.error("it has no strides"))?;
        let shape = ty.raw.sizes();

        let view = b
            .op("memref.reinterpret_cast")
            .operand_groups(&[
                &[self.base],
                &dynamic_only(&[offset], &[self.offset]),
                &dynamic_only(&shape, &self.sizes),
                &dynamic_only(&strides, &self.strides),
            ])
            .attribute("static_offsets", b.i64_array(&[offset]))
            .attribute("static_sizes", b.i64_array(&shape))
            .attribute("static_strides", b.i64_array(&strides))
            .results([ty]);
        b.replace(op, &[view.value()?])
    }
}
