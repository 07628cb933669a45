//! Views of a memref whose sizes or strides MLIR cannot work out.

use crate::dialects::{Slice, memref};
use crate::ir::{Builder, DYNAMIC, MixedSize, Op, Position, Type, Value};
use crate::stock::shorthand::{dynamic_only, shape};
use crate::support::Result;

pub(in crate::stock) fn expand_views<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    b.rewrite_each(module, |op| match memref::Op::of(op) {
        Some(memref::Op::ExpandShape(op)) => split_axes(b, op),
        Some(memref::Op::Reshape(op)) => widen_shape(b, op),
        Some(memref::Op::Subview(op)) => drop_axes(b, op),
        _ => Ok(()),
    })
}

/// MLIR divides to find a dynamic size, so it crashes on two in one group, and on a static size of zero beside one.
fn split_axes<'a>(b: &Builder<'a>, op: memref::ExpandShapeOp<'a>) -> Result<()> {
    let shape = shape(op.result());
    let groups = op.reassociation();
    let count = |group: &[i64], size: i64| {
        group.iter().filter(|axis| shape[**axis as usize] == size).count()
    };
    let is_beyond_mlir = |group: &Vec<i64>| count(group, DYNAMIC) + count(group, 0).min(1) > 1;
    if !groups.iter().any(is_beyond_mlir) || op.result().ty().strides_and_offset().is_none() {
        return Ok(());
    }
    let source = Layout::of(b, op.src())?;
    let sizes = b.values_of(&op.mixed_output_shape())?;
    let mut strides = sizes.clone();
    for (group, innermost) in groups.iter().zip(&source.strides) {
        let mut stride = *innermost;
        for axis in group.iter().rev() {
            strides[*axis as usize] = stride;
            stride = b.muli(stride, sizes[*axis as usize])?;
        }
    }
    b.replace(*op, &[Layout { sizes, strides, ..source }.view(b, op.result().ty())?])
}

fn drop_axes<'a>(b: &Builder<'a>, op: memref::SubviewOp<'a>) -> Result<()> {
    let Some(slice) = Slice::of(*op).filter(Slice::hides_dropped_axes) else { return Ok(()) };
    let source = Layout::of(b, op.source())?;
    let mut part = Layout { sizes: Vec::new(), strides: Vec::new(), ..source };
    for (offset, stride) in slice.offsets.iter().zip(&source.strides) {
        part.offset = b.addi(part.offset, b.muli(b.value_of(*offset)?, *stride)?)?;
    }
    for axis in slice.kept_axes() {
        part.sizes.push(b.value_of(slice.sizes[axis])?);
        part.strides.push(b.muli(b.value_of(slice.strides[axis])?, source.strides[axis])?);
    }
    b.replace(*op, &[part.view(b, op.result().ty())?])
}

/// For a result with no rank, MLIR reads the shape's elements as `index`, whatever their type.
fn widen_shape<'a>(b: &Builder<'a>, op: memref::ReshapeOp<'a>) -> Result<()> {
    let shape = op.shape();
    if op.result().ty().shape().is_some() || shape.ty().scalar() == b.index() {
        return Ok(());
    }
    let rank = b.size(shape, 0)?;
    let wide = b.alloc(b.memref(&[DYNAMIC], b.index())?, &[rank])?;
    b.scf_for(b.index_of(0)?..rank, b.index_of(1)?, &[], |b, axis, _| {
        b.store(b.index_cast(b.load(shape, &[axis])?, b.index())?, wide, &[axis])
            .map(|_| Vec::new())
    })?;
    op.set_shape(b, wide)?;
    b.move_to(Position::After(*op))?;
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
    fn of(b: &Builder<'a>, source: Value<'a>) -> Result<Self> {
        let op = memref::extract_strided_metadata(b, source)?;
        Ok(Self {
            base: op.base_buffer(),
            offset: op.offset(),
            sizes: op.sizes(),
            strides: op.strides(),
        })
    }

    /// A memref of this layout. What its type states is static.
    fn view(&self, b: &Builder<'a>, ty: Type<'a>) -> Result<Value<'a>> {
        let (strides, offset) =
            ty.strides_and_offset().ok_or_else(|| ty.error("it has no strides"))?;
        let mixed = |known: &[i64], values: &[Value<'a>]| {
            MixedSize::join(known, &dynamic_only(known, values))
        };
        let offset = mixed(&[offset], &[self.offset]);
        let sizes = mixed(&ty.shape().unwrap_or_default(), &self.sizes);
        memref::reinterpret_cast(b, self.base, &offset, &sizes, &mixed(&strides, &self.strides), ty)
    }
}
