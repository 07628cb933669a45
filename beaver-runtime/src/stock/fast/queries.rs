//! Questions about ops and values that several of the stages ask.

use beaver_runtime::Error;
use beaver_runtime::dialects::{affine, arith, cf, func, linalg, llvm, memref, scf, tensor, ub};
use beaver_runtime::ir::{Builder, Op, Type, Value, query};
use rustc_hash::FxHashSet;
use std::hash::Hash;

pub(super) type Result<T = ()> = std::result::Result<T, Error>;

/// The function of an op with two operands, such as `arith::addi`.
pub(super) type Binary<'a> = fn(&Builder<'a>, Value<'a>, Value<'a>) -> Result<Value<'a>>;

pub(super) type Unary<'a> = fn(&Builder<'a>, Value<'a>) -> Result<Value<'a>>;

/// Whether an op has any of these views.
macro_rules! is_any {
    ($op:expr, $($view:ty),+ $(,)?) => { ($($op.isa::<$view>())||+) };
}

pub(super) use is_any;

/// A scalar has no sizes.
pub(super) fn shape(value: Value<'_>) -> Vec<i64> {
    value.ty().shape().unwrap_or_default()
}

pub(super) fn types<'a>(values: &[Value<'a>]) -> Vec<Type<'a>> {
    values.iter().map(|value| value.ty()).collect()
}

/// The size of a number that is stored in a vector as it is in a memref. Floats of one byte are not, being emulated.
pub(super) fn bytes_of(number: Type<'_>) -> Option<i64> {
    let bits = number.integer_width().or(number.float_width().filter(|bits| *bits > 8))?;
    matches!(bits, 8 | 16 | 32 | 64).then_some(i64::from(bits / 8))
}

/// The width of an integer or a float.
pub(super) fn bits_of(number: Type<'_>) -> Option<u32> {
    number.integer_width().or(number.float_width())
}

/// `value`, or each of its lanes, as another type of number. An integer that `is_unsigned` is extended with zeros.
pub(super) fn convert<'a>(
    b: &Builder<'a>,
    value: Value<'a>,
    to: Type<'a>,
    is_unsigned: bool,
) -> Result<Value<'a>> {
    let from = value.ty().scalar();
    let is_wider = bits_of(to) > bits_of(from);
    let cast = match (from.is_float(), to.is_float()) {
        _ if from == to => return Ok(value),
        (true, _) if is_wider => arith::extf,
        (true, _) => arith::truncf,
        (false, true) if is_unsigned => arith::uitofp,
        (false, true) => arith::sitofp,
        (false, false) if !is_wider => arith::trunci,
        (false, false) if is_unsigned => arith::extui,
        (false, false) => arith::extsi,
    };
    cast(b, value, if value.ty().is_vector() { value.ty().with_element(to)? } else { to })
}

pub(super) fn zero<'a>(b: &Builder<'a>, number: Type<'a>) -> Result<Value<'a>> {
    if number.is_float() { b.float(0.0, number) } else { b.integer(0, number) }
}

/// What `op` makes wider or a float, and whether it takes that as unsigned.
pub(super) fn widened_by(op: Op<'_>) -> Option<(Value<'_>, bool)> {
    match arith::Op::of(op)? {
        arith::Op::Extf(_) | arith::Op::Extsi(_) | arith::Op::Sitofp(_) => {
            Some((op.operand(0).ok()?, false))
        }
        arith::Op::Extui(_) | arith::Op::Uitofp(_) => Some((op.operand(0).ok()?, true)),
        _ => None,
    }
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

pub(super) fn functions(module: Op<'_>) -> Vec<Op<'_>> {
    let ops = module.blocks().into_iter().flat_map(|block| block.ops());
    ops.filter(|op| is_any!(op, func::FuncOp, llvm::FuncOp)).collect()
}

/// The first of each that is repeated, in order.
pub(super) fn distinct<T: Copy + Eq + Hash>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = FxHashSet::default();
    items.filter(|item| seen.insert(*item)).collect()
}

/// The results of `op`, and the arguments of its blocks.
pub(super) fn values_of(op: Op<'_>) -> impl Iterator<Item = Value<'_>> {
    op.results().into_iter().chain(op.blocks().into_iter().flat_map(|block| block.arguments()))
}

/// The values from outside that the regions of `op` use, each once.
pub(super) fn captured(op: Op<'_>) -> Vec<Value<'_>> {
    let mut seen: FxHashSet<_> = walk(op).flat_map(values_of).collect();
    op.find(query::all()).flat_map(Op::operands).filter(|value| seen.insert(*value)).collect()
}

/// Whether the iterations of `op` may run in any order, as far as its body goes.
pub(super) fn only_computes(op: Op<'_>) -> bool {
    op.find(query::all()).all(|inner| {
        matches!(inner.dialect(), "arith" | "math" | "complex" | "index")
            || is_any!(inner, linalg::YieldOp, linalg::IndexOp, affine::ApplyOp, ub::PoisonOp)
            || is_any!(inner, memref::LoadOp, memref::DimOp, tensor::ExtractOp, tensor::DimOp)
            || is_any!(inner, cf::AssertOp, scf::IfOp, scf::YieldOp)
    })
}
