//! The sizes of tensors, and the ops that make an empty one, reshape one or slice one.

use super::super::generic::{Generic, Operand};
use super::super::index::{Index, Term};
use super::super::queries::{Result, is_any, only_computes, shape, walk};
use beaver_runtime::dialects::{cf, linalg, memref, tensor};
use beaver_runtime::ir::{Builder, DYNAMIC, MixedSize, Op, Type, Value, ValueMap};

/// The axes of the larger rank that each axis of the smaller stands for, in a reshape.
pub(super) fn groups(reassociation: Vec<Vec<i64>>) -> Vec<Vec<usize>> {
    let group = |axes: Vec<i64>| axes.into_iter().map(|axis| axis as usize).collect();
    reassociation.into_iter().map(group).collect()
}

/// The offsets, sizes and strides of a `tensor.extract_slice` or `tensor.insert_slice`.
#[derive(Clone)]
pub(super) struct Slice<'a>(pub(super) [Vec<MixedSize<'a>>; 3]);

impl<'a> Slice<'a> {
    /// It is none if it drops an axis.
    pub(super) fn of(op: Op<'a>) -> Option<Self> {
        let (source, result, lists) = match tensor::Op::of(op)? {
            tensor::Op::ExtractSlice(op) => (
                op.source(),
                op.result(),
                [op.mixed_offsets(), op.mixed_sizes(), op.mixed_strides()],
            ),
            tensor::Op::InsertSlice(op) => (
                op.source(),
                op.result(),
                [op.mixed_offsets(), op.mixed_sizes(), op.mixed_strides()],
            ),
            _ => return None,
        };
        (shape(source).len() == shape(result).len()).then_some(Self(lists))
    }

    /// All of a tensor of these sizes.
    pub(super) fn whole(sizes: Vec<MixedSize<'a>>) -> Self {
        let each = |number| vec![MixedSize::Static(number); sizes.len()];
        let (offsets, strides) = (each(0), each(1));
        Self([offsets, sizes, strides])
    }

    pub(super) fn sizes(&self) -> &[MixedSize<'a>] {
        &self.0[1]
    }

    pub(super) fn is_static(&self) -> bool {
        self.0.iter().flatten().all(|extent| matches!(extent, MixedSize::Static(_)))
    }

    pub(super) fn extract(&self, b: &Builder<'a>, whole: Value<'a>) -> Result<Value<'a>> {
        let [offsets, sizes, strides] = &self.0;
        let ty = b.tensor(&MixedSize::split(sizes).0, whole.ty().scalar())?;
        tensor::extract_slice(b, whole, offsets, sizes, strides, ty)
    }

    pub(super) fn insert(
        &self,
        b: &Builder<'a>,
        part: Value<'a>,
        whole: Value<'a>,
    ) -> Result<Value<'a>> {
        let [offsets, sizes, strides] = &self.0;
        tensor::insert_slice(b, part, whole, offsets, sizes, strides)
    }
}

/// The tensor that the op which makes `value` writes into.
pub(super) fn destination(value: Value<'_>) -> Option<Value<'_>> {
    match value.defined_by::<linalg::GenericOp>() {
        Some(generic) => generic.outputs().get(value.position()).copied(),
        None => Some(value.defined_by::<tensor::InsertSliceOp>()?.dest()),
    }
}

/// `value`, its destination, and so on back to a tensor that no such op has written.
pub(super) fn destinations(value: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    std::iter::successors(Some(value), |value| destination(*value))
}

/// One size of a tensor. Where it can, it asks no op that computes, since that would be a use of its result.
fn size<'a>(b: &'a Builder<'a>, value: Value<'a>, axis: usize) -> Result<MixedSize<'a>> {
    if shape(value)[axis] != DYNAMIC {
        return Ok(MixedSize::Static(shape(value)[axis]));
    }
    let value = destinations(value).last().unwrap_or(value);
    match value.defining_op().and_then(tensor::Op::of) {
        Some(tensor::Op::Empty(op)) => {
            Ok(MixedSize::join(&shape(value), &op.dynamic_sizes())[axis])
        }
        Some(tensor::Op::ExpandShape(op)) => Ok(op.mixed_output_shape()[axis]),
        Some(tensor::Op::CollapseShape(op)) => {
            let mut product = Index::new(b, 1);
            for inner in &groups(op.reassociation())[axis] {
                product = product * size(b, op.src(), *inner)?;
            }
            Ok(product.extent())
        }
        _ => tensor::dim(b, value, b.integer(axis as i64, b.index())?).map(MixedSize::Dynamic),
    }
}

/// Each size is known just if the type says so.
pub(super) fn sizes<'a>(b: &'a Builder<'a>, value: Value<'a>) -> Result<Vec<MixedSize<'a>>> {
    let as_typed = |(axis, typed): (usize, i64)| match typed {
        DYNAMIC => Ok(MixedSize::Dynamic(Index::new(b, size(b, value, axis)?).value())),
        known => Ok(MixedSize::Static(known)),
    };
    shape(value).into_iter().enumerate().map(as_typed).collect()
}

/// Has a `tensor.dim` take its answer from where the size was decided.
pub(super) fn ask_elsewhere<'a>(b: &'a Builder<'a>, op: Op<'a>) -> Result {
    if let Some(dim) = tensor::DimOp::of(op)
        && let Some(axis) = MixedSize::Dynamic(dim.index()).constant()
        && (0..shape(dim.source()).len() as i64).contains(&axis)
    {
        replace(b, op, &[Index::new(b, size(b, dim.source(), axis as usize)?).value()])?;
    }
    Ok(())
}

pub(super) fn empty<'a>(
    b: &Builder<'a>,
    sizes: &[MixedSize<'a>],
    like: Value<'a>,
) -> Result<Value<'a>> {
    empty_of(b, sizes, like.ty().scalar())
}

pub(super) fn empty_of<'a>(
    b: &Builder<'a>,
    sizes: &[MixedSize<'a>],
    element: Type<'a>,
) -> Result<Value<'a>> {
    let (numbers, values) = MixedSize::split(sizes);
    tensor::empty(b, &values, b.tensor(&numbers, element)?)
}

/// The size of each loop of an op.
pub(super) fn loop_sizes<'a>(
    b: &'a Builder<'a>,
    generic: &Generic<'a>,
) -> Result<Vec<MixedSize<'a>>> {
    let of_loop = |index: usize| {
        let axis = |operand: &Operand<'a>| Some((operand.value, operand.axis_of(index)?));
        match (generic.size(index), generic.operands.iter().rev().find_map(axis)) {
            (Some(known), _) => Ok(MixedSize::Static(known)),
            (None, Some((value, axis))) => Ok(sizes(b, value)?[axis]),
            (None, None) => Err(generic.op.error("a loop of this op has no size")),
        }
    };
    (0..generic.loop_count).map(of_loop).collect()
}

/// A destination for one more op: a new tensor in place of an empty one, which others may share.
pub(super) fn unshared<'a>(b: &Builder<'a>, value: Value<'a>) -> Result<Value<'a>> {
    value
        .defined_by::<tensor::EmptyOp>()
        .map_or(Ok(value), |op| b.clone_op(*op, &mut ValueMap::new())?.result(0))
}

/// Gives `value` these sizes, by joining neighbouring axes in groups of `lengths`, or by splitting each into so many.
pub(super) fn reshape<'a>(
    b: &Builder<'a>,
    value: Value<'a>,
    lengths: &[usize],
    sizes: &[MixedSize<'a>],
) -> Result<Value<'a>> {
    let rank = shape(value).len();
    let mut axes = 0i64..;
    if rank == sizes.len() {
        return Ok(value);
    }
    let groups =
        Vec::from_iter(lengths.iter().map(|length| Vec::from_iter(axes.by_ref().take(*length))));
    let groups = Vec::from_iter(groups.iter().map(Vec::as_slice));
    let ty = b.tensor(&MixedSize::split(sizes).0, value.ty().scalar())?;
    if rank > sizes.len() {
        tensor::collapse_shape(b, value, &groups, ty)
    } else {
        tensor::expand_shape(b, value, &groups, sizes, ty)
    }
}

/// Gives `value` these sizes, which differ from its own only in axes of one element.
pub(super) fn reshape_units<'a>(
    b: &Builder<'a>,
    value: Value<'a>,
    sizes: &[MixedSize<'a>],
) -> Result<Value<'a>> {
    // Each group ends with a long axis, and the last also takes what follows that.
    let lengths = |shape: &[i64]| {
        let mut lengths =
            Vec::from_iter(shape.split_inclusive(|size| *size != 1).map(<[i64]>::len));
        let trailing = lengths.pop_if(|_| shape.last() == Some(&1)).unwrap_or(0);
        if let Some(last) = lengths.last_mut() {
            *last += trailing;
        }
        lengths
    };
    let wanted = MixedSize::split(sizes).0;
    if wanted == shape(value) {
        return Ok(value);
    }
    let long = Vec::from_iter(sizes.iter().copied().filter(|size| *size != MixedSize::Static(1)));
    reshape(b, reshape(b, value, &lengths(&shape(value)), &long)?, &lengths(&wanted), sizes)
}

/// Erases the op that makes `value` if nothing needs it, and so on up, so that a use that is counted is a real one.
pub(super) fn erase_unused<'a>(b: &Builder<'a>, value: Value<'a>) -> Result {
    let is_pure = |op: Op<'a>| {
        is_any!(op, tensor::EmptyOp, tensor::ExpandShapeOp, tensor::CollapseShapeOp)
            || is_any!(op, tensor::ExtractSliceOp, tensor::InsertSliceOp)
            || op.isa::<linalg::GenericOp>() && is_pure_generic(op)
    };
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        let is_unused = |op: &Op<'a>| {
            !op.is_erased() && op.results().iter().all(|result| result.uses().is_empty())
        };
        if let Some(op) = value.defining_op().filter(|op| is_unused(op) && is_pure(*op)) {
            pending.extend(op.operands());
            b.erase(op)?;
        }
    }
    Ok(())
}

/// Whether it may be moved, repeated or left out.
pub(super) fn is_pure_generic(op: Op<'_>) -> bool {
    only_computes(op)
        && op.operands().iter().all(|operand| !operand.ty().is_memref())
        && !walk(op).any(|inner| is_any!(inner, memref::LoadOp, cf::AssertOp))
}

/// Replaces `op`, and erases what only it needed.
pub(super) fn replace<'a>(b: &Builder<'a>, op: Op<'a>, values: &[Value<'a>]) -> Result {
    let operands = op.operands();
    // A size may be known to some of an op's operands and not to its result.
    let retyped = |(new, old): (&Value<'a>, Value<'a>)| {
        if new.ty() == old.ty() { Ok(*new) } else { tensor::cast(b, *new, old.ty()) }
    };
    b.replace(op, &values.iter().zip(op.results()).map(retyped).collect::<Result<Vec<_>>>()?)?;
    for operand in operands {
        erase_unused(b, operand)?;
    }
    Ok(())
}
