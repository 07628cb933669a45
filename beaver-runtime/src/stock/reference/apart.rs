//! Passes each result through a function that returns its argument, so that no op can see which op made its operands.
//!
//! This is the first stage of the reference, so it also deals with the ops that later stages rewrite beyond recognition.

use super::host::{Host, JUNK, Violation};
use crate::dialects::arith::CmpIPredicate::{Ne, Sgt, Ult};
use crate::dialects::{
    arith, bufferization, builtin, complex, func, linalg, llvm, memref, tensor, ub, vector,
};
use crate::ir::{Builder, ComplexType, FunctionType, Op, Position, TensorType, Type, Value};
use crate::stock::inspect::is_any;
use crate::stock::legalize::loops::{bounds, is_unsigned};
use crate::stock::shorthand::{Cast, shape, unrealized_cast};
use crate::stock::types::bits;
use crate::support::Result;

/// The location of a softmax has this label, and so has that of each op that it becomes.
pub(super) const SOFTMAX: &str = "beaver.softmax";

stock_pass!("beaver::keep-ops-apart", keep_apart);

fn keep_apart<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    Host::new(b, module).visit(|host, op| {
        require_progress(host, op)?;
        require_lane(host, op)?;
        if op.isa::<linalg::SoftmaxOp>() {
            b.set_location(op, op.raw.location().labelled(SOFTMAX))?;
        }
        if op.results().is_empty() {
            return Ok(());
        }
        limit_sizes(host, op)?;
        b.move_to(Position::After(op))?;
        for result in op.results() {
            hide(host, op, result)?;
        }
        Ok(())
    })
}

fn require_progress<'a>(host: &Host<'_, 'a>, op: Op<'a>) -> Result<()> {
    let test = if is_unsigned(op) { Ne } else { Sgt };
    let steps = bounds(op)
        .into_iter()
        .map(|[_, _, step]| step)
        .filter(|step| step.constant().is_none_or(|step| step <= 0));
    let conditions: Result<Vec<_>> =
        steps.map(|step| host.b.is(host.b.value_of(step)?, test, 0)).collect();
    host.require(op, &conditions?, Violation::Undefined)
}

fn require_lane<'a>(host: &Host<'_, 'a>, op: Op<'a>) -> Result<()> {
    let (vector, position) = match vector::Op::of(op) {
        Some(vector::Op::Extract(op)) => (op.source(), op.mixed_position()),
        Some(vector::Op::Insert(op)) => (op.dest(), op.mixed_position()),
        _ => return Ok(()),
    };
    let mut conditions = Vec::new();
    for (index, size) in position.into_iter().zip(shape(vector)) {
        if index.constant().is_none_or(|index| !(0..size).contains(&index)) {
            conditions.push(host.b.is(host.b.value_of(index)?, Ult, size)?);
        }
    }
    host.require(op, &conditions, Violation::OutOfBounds)
}

fn limit_sizes<'a>(host: &Host<'_, 'a>, op: Op<'a>) -> Result<()> {
    const MOST_ELEMENTS: i64 = 1 << 24;
    const SIZED: [&str; 8] = [
        tensor::EmptyOp::NAME,
        tensor::GenerateOp::NAME,
        tensor::SplatOp::NAME,
        tensor::PadOp::NAME,
        bufferization::AllocTensorOp::NAME,
        memref::AllocOp::NAME,
        memref::AllocaOp::NAME,
        memref::ReallocOp::NAME,
    ];
    if !is_any(op, &SIZED) {
        return Ok(());
    }
    let b = host.b;
    let sizes = tensor::SplatOp::of(op).map_or_else(|| op.operands(), |op| op.dynamic_sizes());
    let mut count = b.index_of(1)?;
    let mut conditions = Vec::new();
    for size in sizes.into_iter().filter(|operand| operand.ty().is_index()) {
        count = b.muli(count, b.by(arith::maxsi, size, 1)?)?;
        conditions.extend([b.is(size, Ult, MOST_ELEMENTS)?, b.is(count, Ult, MOST_ELEMENTS)?]);
    }
    host.require(op, &conditions, Violation::LargeBuffer)
}

fn is_real(ty: Type<'_>) -> bool {
    ty.is_index() || bits(ty).is_some()
}

/// A value of the host's choice, unless `ty` is no number.
fn junk<'a>(host: &Host<'_, 'a>, ty: Type<'a>) -> Result<Option<Value<'a>>> {
    let b = host.b;
    if let Some(complex) = ComplexType::of(ty) {
        let part = junk(host, complex.part())?;
        return part.map(|part| complex::create(b, part, part, ty)).transpose();
    } else if ty.is_vector() {
        return junk(host, ty.scalar())?.map(|lane| vector::broadcast(b, lane, ty)).transpose();
    } else if !is_real(ty) {
        return Ok(None);
    }
    let word = host.call(JUNK, &[], &[b.i64()])?[0];
    let Some(width) = bits(ty) else { return b.index_cast(word, ty).map(Some) };
    let resize: Cast = if width > 64 { arith::extsi } else { arith::trunci };
    let retype: Cast = if ty.is_float() { arith::bitcast } else { unrealized_cast };
    b.convert(retype, b.convert(resize, word, b.integer_type(width)?)?, ty).map(Some)
}

fn fill<'a>(
    b: &Builder<'a>,
    memref: Value<'a>,
    value: Value<'a>,
    index: &[Value<'a>],
) -> Result<()> {
    if index.len() == shape(memref).len() {
        return b.store(value, memref, index).map(drop);
    }
    let all = b.index_of(0)?..b.size(memref, index.len())?;
    b.scf_for(all, b.index_of(1)?, &[], |b, next, _| {
        fill(b, memref, value, &[index, &[next]].concat()).map(|()| Vec::new())
    })
    .map(drop)
}

/// What stands for a result that has no defined contents.
fn initialised<'a>(host: &Host<'_, 'a>, op: Op<'a>, result: Value<'a>) -> Result<Value<'a>> {
    let b = host.b;
    let ty = result.ty();
    let is_fresh = is_any(
        op,
        &[
            tensor::EmptyOp::NAME,
            memref::AllocOp::NAME,
            memref::AllocaOp::NAME,
            ub::PoisonOp::NAME,
            llvm::MlirUndefOp::NAME,
            llvm::MlirPoisonOp::NAME,
        ],
    ) || bufferization::AllocTensorOp::of(op).is_some_and(|op| op.copy().is_none());
    let is_buffer = ty.is_tensor() || ty.is_memref();
    if !is_fresh
        || (is_buffer && ty.shape().is_none())
        || (op.isa::<ub::PoisonOp>() && ty.is_memref())
    {
        return Ok(result);
    }
    let Some(junk) = junk(host, if is_buffer { result.ty().scalar() } else { ty })? else {
        return Ok(result);
    };
    if ty.is_tensor() {
        return b.generate(ty, &b.sizes(result)?, |_| Ok(junk));
    } else if ty.is_memref() {
        return fill(b, result, junk, &[]).map(|()| result);
    }
    Ok(junk)
}

fn hide<'a>(host: &Host<'_, 'a>, op: Op<'a>, result: Value<'a>) -> Result<()> {
    let b = host.b;
    let ty = result.ty();
    let is_plain = (is_real(ty.scalar()) || ComplexType::of(ty.scalar()).is_some())
        && TensorType::of(ty).and_then(TensorType::encoding).is_none()
        && (!ty.is_memref() || ty.strides_and_offset().is_some());
    // Some ops are lowered only with constants, and some must know where their memref comes from.
    let needs_to_see = |user: Op<'a>| {
        let is_constant =
            op.raw.is_constant() && matches!(user.dialect(), "tosa" | "sparse_tensor");
        is_constant
            || op.isa::<vector::TypeCastOp>()
            || (op.isa::<memref::ExtractStridedMetadataOp>() && ty.is_memref())
            || user.isa::<memref::DeallocOp>()
            || user.isa::<memref::ReallocOp>()
    };
    let mut uses = result.uses();
    uses.retain(|(user, _)| !needs_to_see(*user));
    if !is_plain
        || uses.is_empty()
        || op.isa::<func::CallOp>()
        || op.isa::<builtin::UnrealizedConversionCastOp>()
    {
        return Ok(());
    }
    let value = initialised(host, op, result)?;
    let name = format!("beaver_opaque_{:.16}", blake3::hash(ty.to_string().as_bytes()).to_hex());
    host.provide(&name, |b| {
        func::func(b, &name, FunctionType::new(b, &[ty], &[ty])?, |_, arguments| {
            Ok(arguments.to_vec())
        })
    })?;
    let hidden = b.call(&name, &[value], &[ty])?[0];
    for (user, operand) in uses {
        b.set_operand(user, operand, hidden)?;
    }
    Ok(())
}
