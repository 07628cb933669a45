//! The sizes of tensors, and the ops that make an empty one, reshape one or slice one.

use super::super::index::Index;
use super::super::queries::{
    MixedSize, Result, element, integers, is_any, made_by, only_computes, shape, walk,
};
use beaver_runtime::ir::{Builder, DYNAMIC, Op, Value, ValueMap};

/// The axes of the larger rank that each axis of the smaller stands for, in a reshape.
pub(super) fn groups(op: Op<'_>) -> Vec<Vec<usize>> {
    let list = |attribute: beaver_runtime::ir::Attribute<'_>| {
        let axes = attribute.elements().unwrap_or_default();
        axes.iter().filter_map(|axis| Some(axis.as_integer()? as usize)).collect()
    };
    op.attribute("reassociation")
        .and_then(|all| all.elements())
        .unwrap_or_default()
        .into_iter()
        .map(list)
        .collect()
}

/// The offsets, sizes and strides of a `tensor.extract_slice` or `tensor.insert_slice`.
#[derive(Clone)]
pub(super) struct Slice<'a>(pub(super) [Vec<MixedSize<'a>>; 3]);

const SLICE_LISTS: [&str; 3] = ["static_offsets", "static_sizes", "static_strides"];

impl<'a> Slice<'a> {
    /// It is none if it drops an axis.
    pub(super) fn of(op: Op<'a>) -> Option<Self> {
        let first = 1 + ["tensor.extract_slice", "tensor.insert_slice"]
            .iter()
            .position(|name| op.is(name))?;
        let list = |at: usize| {
            MixedSize::join(
                &integers(op, SLICE_LISTS[at]),
                &op.operand_group(first + at).unwrap_or_default(),
            )
        };
        (shape(op.operand(0).ok()?).len() == shape(op.result(0).ok()?).len())
            .then(|| Self([0, 1, 2].map(list)))
    }

    pub(super) fn sizes(&self) -> &[MixedSize<'a>] {
        &self.0[1]
    }

    pub(super) fn is_static(&self) -> bool {
        self.0.iter().flatten().all(|extent| extent.known().is_some())
    }

    fn build(
        &self,
        b: &Builder<'a>,
        name: &str,
        tensors: &[Value<'a>],
        sizes: &[i64],
    ) -> Result<Value<'a>> {
        let lists = self.0.each_ref().map(|list| MixedSize::split(list));
        let operands =
            Vec::from_iter(tensors.chunks(1).chain(lists.iter().map(|(_, values)| &values[..])));
        let op =
            b.op(name).operand_groups(&operands).results([b.tensor(sizes, element(tensors[0]))?]);
        SLICE_LISTS
            .iter()
            .zip(&lists)
            .fold(op, |op, (name, (numbers, _))| op.attribute(name, b.i64_array(numbers)))
            .value()
    }

    pub(super) fn extract(&self, b: &Builder<'a>, whole: Value<'a>) -> Result<Value<'a>> {
        self.build(b, "tensor.extract_slice", &[whole], &MixedSize::split(self.sizes()).0)
    }

    pub(super) fn insert(
        &self,
        b: &Builder<'a>,
        part: Value<'a>,
        whole: Value<'a>,
    ) -> Result<Value<'a>> {
        self.build(b, "tensor.insert_slice", &[part, whole], &shape(whole))
    }
}

/// The tensor that the op which makes `value` writes into.
pub(super) fn destination(value: Value<'_>) -> Option<Value<'_>> {
    let op =
        value.defining_op().filter(|op| is_any(*op, &["linalg.generic", "tensor.insert_slice"]))?;
    op.operand_group(1).ok()?.get(op.results().iter().position(|result| *result == value)?).copied()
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
    if let Some(op) = made_by(value, "tensor.empty") {
        return Ok(MixedSize::join(&shape(value), &op.operands())[axis]);
    } else if let Some(op) = made_by(value, "tensor.expand_shape") {
        return Ok(MixedSize::join(&integers(op, "static_output_shape"), &op.operands()[1..])[axis]);
    } else if let Some(op) = made_by(value, "tensor.collapse_shape") {
        let times =
            |product: Index<'a>, inner: &usize| Ok(product * size(b, op.operand(0)?, *inner)?);
        return groups(op)[axis].iter().try_fold(Index::new(b, 1), times).map(MixedSize::from);
    }
    b.op("tensor.dim")
        .operands([value, b.integer(axis as i64, b.index())?])
        .results([b.index()])
        .value()
        .map(MixedSize::Dynamic)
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
    let axis = match op.operands()[..] {
        [_, axis] if op.is("tensor.dim") => MixedSize::of(axis).known(),
        _ => None,
    };
    match axis.filter(|axis| (0..shape(op.operands()[0]).len() as i64).contains(axis)) {
        Some(axis) => {
            replace(b, op, &[Index::new(b, size(b, op.operand(0)?, axis as usize)?).value()])
        }
        None => Ok(()),
    }
}

pub(super) fn empty<'a>(
    b: &Builder<'a>,
    sizes: &[MixedSize<'a>],
    like: Value<'a>,
) -> Result<Value<'a>> {
    let (numbers, values) = MixedSize::split(sizes);
    b.op("tensor.empty").operands(values).results([b.tensor(&numbers, element(like))?]).value()
}

/// A destination for one more op: a new tensor in place of an empty one, which others may share.
pub(super) fn unshared<'a>(b: &Builder<'a>, value: Value<'a>) -> Result<Value<'a>> {
    made_by(value, "tensor.empty")
        .map_or(Ok(value), |op| b.clone_op(op, &mut ValueMap::new())?.result(0))
}

/// Gives `value` these sizes, by joining neighbouring axes in groups of `lengths`, or by splitting each into so many.
pub(super) fn reshape<'a>(
    b: &Builder<'a>,
    value: Value<'a>,
    lengths: &[usize],
    sizes: &[MixedSize<'a>],
) -> Result<Value<'a>> {
    let rank = shape(value).len();
    let (numbers, values) = MixedSize::split(sizes);
    let mut axes = 0i64..;
    if rank == sizes.len() {
        return Ok(value);
    }
    let groups =
        Vec::from_iter(lengths.iter().map(|length| Vec::from_iter(axes.by_ref().take(*length))));
    let op = match rank > sizes.len() {
        true => b.op("tensor.collapse_shape").operands([value]),
        false => b
            .op("tensor.expand_shape")
            .operands([value])
            .operands(values)
            .attribute("static_output_shape", b.i64_array(&numbers)),
    };
    op.attribute("reassociation", &Vec::from_iter(groups.iter().map(Vec::as_slice))[..])
        .results([b.tensor(&numbers, element(value))?])
        .value()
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
    let long = Vec::from_iter(sizes.iter().copied().filter(|size| size.known() != Some(1)));
    reshape(b, reshape(b, value, &lengths(&shape(value)), &long)?, &lengths(&wanted), sizes)
}

/// Erases the op that makes `value` if nothing needs it, and so on up, so that a use that is counted is a real one.
pub(super) fn erase_unused<'a>(b: &Builder<'a>, value: Value<'a>) -> Result {
    const VIEWS: [&str; 5] = [
        "tensor.empty",
        "tensor.expand_shape",
        "tensor.collapse_shape",
        "tensor.extract_slice",
        "tensor.insert_slice",
    ];
    let is_pure = |op: Op<'a>| is_any(op, &VIEWS) || op.is("linalg.generic") && is_pure_generic(op);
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
        && !walk(op).any(|inner| is_any(inner, &["memref.load", "cf.assert"]))
}

/// Replaces `op`, and erases what only it needed.
pub(super) fn replace<'a>(b: &Builder<'a>, op: Op<'a>, values: &[Value<'a>]) -> Result {
    let operands = op.operands();
    b.replace(op, values)?;
    for operand in operands {
        erase_unused(b, operand)?;
    }
    Ok(())
}
