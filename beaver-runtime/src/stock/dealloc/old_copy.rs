//! Copies a memref of any type into a new allocation.

use crate::ffi::{DYNAMIC, Type, Value};
use crate::stock::emit::{Emitter, dynamic_only};

/// The copy has the same type as `source`, and is marked as a tensor's buffer.
pub(crate) fn copy_of<'c>(emit: Emitter<'c>, source: Value<'c>) -> Value<'c> {
    let emit = emit.labelled(crate::stock::dealloc::marks::TENSOR);
    let ty = source.ty();
    let copy = match ty.strides_and_offset() {
        _ if ty.shape().is_none() => unranked_like(emit, source),
        Some(layout) if !ty.has_identity_layout() => {
            allocate_strided(emit, "memref.alloc", ty, &emit.sizes(source), layout)
        }
        _ => emit.allocate("memref.alloc", ty, &emit.sizes(source)),
    };
    emit.effect("memref.copy", &[source, copy]);
    copy
}

fn flat<'c>(emit: Emitter<'c>, name: &str, like: Type<'c>, count: Value<'c>) -> Value<'c> {
    emit.allocate(name, like.scalar().buffer(Some(&[DYNAMIC]), like), &[count])
}

fn unranked_like<'c>(emit: Emitter<'c>, source: Value<'c>) -> Value<'c> {
    let index = emit.context().index_type();
    let rank = emit.value("memref.rank", &[source], index);
    let shape = emit.allocate("memref.alloca", index.buffer(Some(&[DYNAMIC]), index), &[rank]);
    let count = emit.fold(&[rank], emit.index(1), &|emit, axis, count| {
        let size = emit.same("memref.dim", &[source, axis[0]]);
        emit.write(size, shape, axis);
        emit.same("arith.muli", &[count, size])
    });
    emit.value(
        "memref.reshape",
        &[flat(emit, "memref.alloc", source.ty(), count), shape],
        source.ty(),
    )
}

/// Whatever the layout leaves open is chosen as in a contiguous buffer, as far as that can be.
pub(crate) fn allocate_strided<'c>(
    emit: Emitter<'c>,
    name: &str,
    ty: Type<'c>,
    sizes: &[Value<'c>],
    (strides, offset): (Vec<i64>, i64),
) -> Value<'c> {
    let shape = ty.sizes();
    let mut extent = emit.index(1);
    let mut steps = sizes.to_vec();
    // Fixed strides go first, so that each open one can step over all that they span.
    let mut axes: Vec<_> = (0..shape.len()).rev().collect();
    axes.sort_by_key(|axis| strides[*axis] == DYNAMIC);
    for axis in axes {
        steps[axis] = if strides[axis] == DYNAMIC { extent } else { emit.index(strides[axis]) };
        let last = emit.by("arith.maxsi", emit.by("arith.subi", sizes[axis], 1), 0);
        extent = emit.same("arith.addi", &[extent, emit.same("arith.muli", &[last, steps[axis]])]);
    }
    let start = if offset == DYNAMIC { 0 } else { offset };

    let groups = [
        vec![flat(emit, name, ty, emit.by("arith.addi", extent, start))],
        dynamic_only(&[offset], &[emit.index(start)]),
        dynamic_only(&shape, sizes),
        dynamic_only(&strides, &steps),
    ];
    let context = emit.context();
    let attributes = [
        ("static_offsets", context.dense_i64(&[offset])),
        ("static_sizes", context.dense_i64(&shape)),
        ("static_strides", context.dense_i64(&strides)),
        emit.segments(&groups.each_ref().map(Vec::len)),
    ];
    emit.op("memref.reinterpret_cast", &groups.concat(), &[ty], &attributes).result()
}
