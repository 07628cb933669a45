//! Questions about ops and values that several of the stages ask.

use beaver_runtime::Error;
use beaver_runtime::ir::{Builder, DYNAMIC, Op, Type, Value, query};
use rustc_hash::FxHashSet;
use std::hash::Hash;

pub(super) type Result<T = ()> = std::result::Result<T, Error>;

/// A static or dynamic size, offset or index, as MLIR's `OpFoldResult`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum MixedSize<'a> {
    Static(i64),
    Dynamic(Value<'a>),
}

impl<'a> MixedSize<'a> {
    pub(super) fn of(value: Value<'a>) -> Self {
        value
            .constant()
            .and_then(|number| number.as_integer())
            .map_or(Self::Dynamic(value), Self::Static)
    }

    /// MLIR keeps a list of them as numbers, with a value for each that is `DYNAMIC`.
    pub(super) fn join(numbers: &[i64], values: &[Value<'a>]) -> Vec<Self> {
        let mut values = values.iter();
        let extent = |number: &i64| match *number {
            DYNAMIC if let Some(value) = values.next() => Self::Dynamic(*value),
            known => Self::Static(known),
        };
        numbers.iter().map(extent).collect()
    }

    pub(super) fn split(extents: &[Self]) -> (Vec<i64>, Vec<Value<'a>>) {
        let value =
            |extent: &Self| if let Self::Dynamic(value) = extent { Some(*value) } else { None };
        (
            extents.iter().map(|extent| extent.known().unwrap_or(DYNAMIC)).collect(),
            extents.iter().filter_map(value).collect(),
        )
    }

    pub(super) fn known(self) -> Option<i64> {
        if let Self::Static(number) = self { Some(number) } else { None }
    }
}

pub(super) fn is_any(op: Op<'_>, names: &[&str]) -> bool {
    names.iter().any(|name| op.is(name))
}

pub(super) fn is_in(op: Op<'_>, dialects: &[&str]) -> bool {
    op.name().split_once('.').is_some_and(|(dialect, _)| dialects.contains(&dialect))
}

pub(super) fn integers(op: Op<'_>, name: &str) -> Vec<i64> {
    op.attribute(name).and_then(|list| list.integers()).unwrap_or_default()
}

/// The op that defines `value`, if it has this name.
pub(super) fn made_by<'a>(value: Value<'a>, name: &str) -> Option<Op<'a>> {
    value.defining_op().filter(|op| op.is(name))
}

/// A scalar has no sizes.
pub(super) fn shape(value: Value<'_>) -> Vec<i64> {
    value.ty().shape().unwrap_or_default()
}

/// The type of its elements, or its own if it is a scalar.
pub(super) fn element(value: Value<'_>) -> Type<'_> {
    value.ty().element().unwrap_or(value.ty())
}

pub(super) fn types<'a>(values: &[Value<'a>]) -> Vec<Type<'a>> {
    values.iter().map(|value| value.ty()).collect()
}

/// The size of a number that is stored in a vector as it is in a memref. Floats of one byte are not, being emulated.
pub(super) fn bytes_of(number: Type<'_>) -> Option<i64> {
    let bits = number.integer_width().or(number.float_width().filter(|bits| *bits > 8))?;
    matches!(bits, 8 | 16 | 32 | 64).then_some(i64::from(bits / 8))
}

/// Whether it is a memref with no layout, in the default memory.
pub(super) fn is_contiguous_type<'a>(b: &Builder<'a>, ty: Type<'a>) -> bool {
    ty.shape().zip(ty.element()).is_some_and(|(shape, element)| {
        ty.is_memref() && b.memref(&shape, element).ok() == Some(ty)
    })
}

/// `op`, and all ops inside it.
pub(super) fn walk(op: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    std::iter::once(op).chain(op.find(query::all()))
}

pub(super) fn ancestors(op: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    std::iter::successors(op.parent(), |around| around.parent())
}

pub(super) fn functions(module: Op<'_>) -> Vec<Op<'_>> {
    let ops = module.blocks().into_iter().flat_map(|block| block.ops());
    ops.filter(|op| is_any(*op, &["func.func", "llvm.func"])).collect()
}

/// The first of each that is repeated, in order.
pub(super) fn distinct<T: Copy + Eq + Hash>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = FxHashSet::default();
    items.filter(|item| seen.insert(*item)).collect()
}

/// The results of `op`, and the arguments of its blocks.
pub(super) fn defined_by(op: Op<'_>) -> impl Iterator<Item = Value<'_>> {
    op.results().into_iter().chain(op.blocks().into_iter().flat_map(|block| block.arguments()))
}

/// The values from outside that the regions of `op` use, each once.
pub(super) fn captured(op: Op<'_>) -> Vec<Value<'_>> {
    let mut seen: FxHashSet<_> = walk(op).flat_map(defined_by).collect();
    op.find(query::all()).flat_map(Op::operands).filter(|value| seen.insert(*value)).collect()
}

/// Whether the iterations of `op` may run in any order, as far as its body goes.
pub(super) fn only_computes(op: Op<'_>) -> bool {
    const HARMLESS: [&str; 11] = [
        "linalg.yield",
        "linalg.index",
        "affine.apply",
        "memref.load",
        "memref.dim",
        "tensor.extract",
        "tensor.dim",
        "cf.assert",
        "scf.if",
        "scf.yield",
        "ub.poison",
    ];
    op.find(query::all()).all(|inner| {
        is_in(inner, &["arith", "math", "complex", "index"]) || is_any(inner, &HARMLESS)
    })
}
