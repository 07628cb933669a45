//! Allocates a memref of any type, and copies one into such an allocation.

use super::marks::as_tensor_buffers;
use crate::dialects::{arith, memref};
use crate::ir::{Builder, DYNAMIC, MixedSize, Type, Value};
use crate::stock::shorthand::{dynamic_only, open_sizes};
use crate::stock::types::{is_contiguous, memref_beside};
use crate::support::Result;

/// Where an allocation is made.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    Heap,
    Stack,
}

/// The copy has the same type as `source`, and is marked as a tensor's buffer.
pub(crate) fn copy_buffer<'a>(b: &Builder<'a>, source: Value<'a>) -> Result<Value<'a>> {
    as_tensor_buffers(b, |b| {
        let ty = source.ty();

        let copy = match ty.strides_and_offset() {
            _ if ty.shape().is_none() => unranked_like(b, source)?,
            Some(layout) if !is_contiguous(ty) => {
                allocate_with_layout(b, Place::Heap, ty, &b.sizes(source)?, layout)?
            }
            _ => memref::alloc(b, &open_sizes(ty, &b.sizes(source)?), &[], ty)?,
        };
        memref::copy(b, source, copy)?;
        Ok(copy)
    })
}

/// Room for `count` elements of `like`.
fn flat<'a>(b: &Builder<'a>, place: Place, like: Type<'a>, count: Value<'a>) -> Result<Value<'a>> {
    let ty = memref_beside(Some(&[DYNAMIC]), like.scalar(), like);
    match place {
        Place::Heap => memref::alloc(b, &[count], &[], ty),
        Place::Stack => memref::alloca(b, &[count], &[], ty),
    }
}

fn unranked_like<'a>(b: &Builder<'a>, source: Value<'a>) -> Result<Value<'a>> {
    let rank = memref::rank(b, source)?;
    let shape = flat(b, Place::Stack, b.index(), rank)?;
    let count = b.accumulate(&[rank], b.index_of(1)?, &|axis, count| {
        let size = memref::dim(b, source, axis[0])?;
        memref::store(b, size, shape, axis)?;
        arith::muli(b, count, size)
    })?;
    memref::reshape(b, flat(b, Place::Heap, source.ty(), count)?, shape, source.ty())
}

/// Whatever the layout leaves open is chosen as in a contiguous buffer, as far as that can be. `sizes` has one for
/// each axis.
pub(crate) fn allocate_with_layout<'a>(
    b: &Builder<'a>,
    place: Place,
    ty: Type<'a>,
    sizes: &[Value<'a>],
    (strides, offset): (Vec<i64>, i64),
) -> Result<Value<'a>> {
    let mut extent = b.index_of(1)?;
    let mut steps = sizes.to_vec();
    // Fixed strides go first, so that each open one can step over all that they span.
    let mut axes = Vec::from_iter((0..strides.len()).rev());
    axes.sort_by_key(|axis| strides[*axis] == DYNAMIC);
    for axis in axes {
        steps[axis] = if strides[axis] == DYNAMIC { extent } else { b.index_of(strides[axis])? };
        let last = b.by(arith::maxsi, b.by(arith::subi, sizes[axis], 1)?, 0)?;
        extent = arith::addi(b, extent, arith::muli(b, last, steps[axis])?)?;
    }
    let start = if offset == DYNAMIC { 0 } else { offset };
    let room = flat(b, place, ty, b.by(arith::addi, extent, start)?)?;
    let mixed =
        |known: &[i64], all: &[Value<'a>]| MixedSize::join(known, &dynamic_only(known, all));
    let offsets = mixed(&[offset], &[b.index_of(start)?]);
    let sizes = mixed(&ty.shape().unwrap_or_default(), sizes);
    memref::reinterpret_cast(b, room, &offsets, &sizes, &mixed(&strides, &steps), ty)
}
