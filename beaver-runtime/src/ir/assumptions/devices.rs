//! What the dialects for accelerators, for sharding and for rewriting take for granted.

use super::subject::{Checked, Subject, require, require_later};
use crate::ffi::{Attr, DYNAMIC, Op, Type};

fn is_of_kind(op: &Subject<'_, '_>, group: &str, kind: &str) -> Checked {
    let is_right = op.ty(group).is_none_or(|ty| ty.kind() == kind.as_bytes());
    require(is_right, &format!("needs a `!{kind}` as its `{group}`"))
}

/// These dialects name the halves of a list of static and dynamic sizes in their own ways.
fn mixed_lists(op: &Subject<'_, '_>) -> Checked {
    for group in &op.definition.op.operands {
        let constant = format!("const_{}", group.name);
        let list = group.name.strip_suffix("_dynamic").unwrap_or(&constant);
        if op.definition.field(list).is_some() {
            let open = op.integers(list).iter().filter(|size| **size == DYNAMIC).count();
            let fault = format!("needs one of `{}` for each dynamic entry of `{list}`", group.name);
            require_later(open == op.length(&group.name), &fault)?;
        }
    }
    Ok(())
}

pub(super) fn check(op: &Subject<'_, '_>) -> Checked {
    let is_number =
        |ty: Type<'_>| ty.scalar().bits().is_some() && (ty.is_vector() || ty.element().is_none());
    match op.dialect() {
        "shard" | "xegpu" => mixed_lists(op)?,
        "spirv" if op.name().contains("Atomic") => is_of_kind(op, "pointer", "spirv.pointer")?,
        "spirv" => is_of_kind(op, "sampled_image", "spirv.sampled_image")?,
        _ => {}
    }
    match op.definition.name {
        "amdgpu.dpp" => require(
            op.types().all(|ty| is_number(ty) && !ty.is_vector()),
            "works on an integer or a float",
        ),
        "amdgpu.gather_to_lds" => require(
            (op.attribute)("transferType").and_then(Attr::as_type).is_some_and(is_number),
            "transfers integers or floats",
        ),
        "gpu.launch" => op.fills_its_regions(),
        "gpu.subgroup_mma_extract_thread_local" | "gpu.subgroup_mma_insert_thread_local" => {
            is_of_kind(op, "matrix", "gpu.mma_matrix")
        }
        "nvgpu.mma.sync" | "nvgpu.mma.sp.sync" => {
            require(op.length("mmaShape") == 3, "needs three sizes as its `mmaShape`")
        }
        "nvgpu.warpgroup.mma.store" => {
            require(op.rank("dstMemref") == Some(2), "stores to a memref of two axes")
        }
        "nvvm.mma.sync"
        | "nvvm.mma.sp.sync"
        | "nvvm.mma.block_scale"
        | "nvvm.mma.sp.block_scale" => require_later(
            op.has("multiplicandAPtxType") && op.has("multiplicandBPtxType"),
            "needs `multiplicandAPtxType` and `multiplicandBPtxType`",
        ),
        "xegpu.create_nd_tdesc" => require_later(
            op.has("const_shape") == op.has("const_strides"),
            "needs both a shape and strides, or neither",
        ),
        "pdl_interp.create_operation" => op.pairs("inputAttributeNames", "inputAttributes"),
        "transform.foreach" => {
            let is_transform = |inner: Op<'_>| {
                inner.dialect() == b"transform"
                    && !inner.name_bytes().starts_with(b"transform.apply_")
            };
            let is_step = |inner: Op<'_>| {
                is_transform(inner) || inner.regions().len() > 0 || inner.operands().len() > 0
            };
            require(
                op.made.into_iter().flat_map(Op::children).all(is_step),
                "may hold only transforms",
            )
        }
        "transform.xegpu.set_op_layout_attr" | "transform.xegpu.set_desc_layout" => require(
            op.has("static_sg_layout") && op.has("static_sg_data"),
            "needs `sg_layout` and `sg_data`",
        ),
        "xegpu.create_mem_desc" => require(
            op.ty("source").and_then(Type::memory_space).is_some(),
            "needs a memref in shared memory",
        ),
        "xegpu.dpas" => require(
            op.types().all(|ty| {
                ty.scalar().bits().is_some_and(|bits| bits <= 32) || ty.rank() != Some(1)
            }),
            "works on elements of at most 32 bits",
        ),
        "xegpu.load_nd" => {
            let order = op.integers("transpose");
            let rank = op.ty("TensorDesc").and_then(Type::rank);
            require(
                !op.has("transpose") || rank == Some(order.len()),
                "needs one entry of `transpose` for each axis",
            )
        }
        _ => Ok(()),
    }
}
