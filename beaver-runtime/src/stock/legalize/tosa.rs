//! TOSA ops that MLIR's lowering refuses or gets wrong.

use super::casts::{cast_around, reinterpret};
use super::tensor_elements::map_elements;
use super::unsupported::refuse;
use super::{tosa_numerics, tosa_shapes};
use crate::dialects::arith::{self, CmpFPredicate, CmpIPredicate};
use crate::dialects::tosa::{self, NanPropagationMode, Op as Tosa};
use crate::dialects::{bufferization, math, memref, tensor};
use crate::ir::{Attribute, Builder, Op, Type, Value};
use crate::stock::dealloc::copy::copy_buffer;
use crate::stock::inspect::is_any;
use crate::stock::shorthand::{Binary, Cast, shape, walk};
use crate::stock::types::{bits, is_unranked_tensor, is_unsigned, signless, types_of};
use crate::support::Result;

/// Their lowering takes every integer for a signed one.
const SIGNED: [&str; 16] = [
    tosa::AbsOp::NAME,
    tosa::ArgmaxOp::NAME,
    tosa::AvgPool2dOp::NAME,
    tosa::Conv2dOp::NAME,
    tosa::Conv3dOp::NAME,
    tosa::DepthwiseConv2dOp::NAME,
    tosa::GreaterOp::NAME,
    tosa::GreaterEqualOp::NAME,
    tosa::IntdivOp::NAME,
    tosa::MatmulOp::NAME,
    tosa::MaximumOp::NAME,
    tosa::MinimumOp::NAME,
    tosa::MulOp::NAME,
    tosa::ReduceMaxOp::NAME,
    tosa::ReduceMinOp::NAME,
    tosa::TransposeConv2dOp::NAME,
];

stock_pass!("beaver::expand-tosa", expand);

fn expand<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    for op in walk(module).filter(|op| is_any(*op, &SIGNED)) {
        if op.operands().iter().any(|operand| is_unsigned(operand.ty())) {
            let message = "TOSA defines it only for signed integers";
            return refuse(op, message, "widen its operands with `tosa.cast`");
        }
    }
    tosa_shapes::fold(b, module)?;
    b.rewrite_each(module, |op| expand_op(b, op))?;
    tosa_numerics::expand(b, module)
}

fn expand_op<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let Some(known) = Tosa::of(op) else { return Ok(()) };
    if types_of(op).any(is_unranked_tensor) {
        return Ok(());
    }
    let is_float = |value: Value<'a>| value.ty().scalar().is_float();
    let replacement = match known {
        Tosa::Cast(op) => {
            let ty = op.output().ty();
            map_elements(b, op.input(), ty, |value| cast(b, value, ty.scalar()))
        }
        Tosa::Clamp(op) if is_unsigned(op.input().ty()) => clamp_unsigned(b, op),
        Tosa::ReduceMax(op) if is_float(op.output()) => {
            reduce(b, op.input(), op.axis(), op.output().ty(), maximum(op.nan_mode()))
        }
        Tosa::ReduceMin(op) if is_float(op.output()) => {
            reduce(b, op.input(), op.axis(), op.output().ty(), minimum(op.nan_mode()))
        }
        Tosa::MaxPool2d(op) if is_unsigned(op.input().ty()) => pool(b, op, arith::maxui),
        Tosa::MaxPool2d(op) if is_float(op.output()) => pool(b, op, maximum(op.nan_mode())),
        Tosa::Argmax(op) if is_float(op.input()) => argmax_floats(b, op),
        Tosa::Variable(op) => return declare_variable(b, op),
        Tosa::VariableRead(op) => read_variable(b, op),
        Tosa::VariableWrite(op) => return write_variable(b, op),
        Tosa::Const(_) | Tosa::Rescale(_) | Tosa::Resize(_) => return Ok(()),
        Tosa::CondIf(_) | Tosa::WhileLoop(_) | Tosa::Yield(_) => return Ok(()),
        _ => return drop_signs(b, op),
    };
    b.replace(op, &[replacement?])
}

/// The op does the same to signed and unsigned integers, and its lowering knows only the former.
fn drop_signs<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let plain = |ty: Type<'a>| is_unsigned(ty).then(|| ty.with_element(signless(b, ty.scalar())?));
    cast_around(b, op, plain, |value, ty| tensor::bitcast(b, value, ty))
}

fn clamp_unsigned<'a>(b: &Builder<'a>, op: tosa::ClampOp<'a>) -> Result<Value<'a>> {
    let ty = op.output().ty();
    let number = |bound: Attribute<'a>| bound.as_integer().unwrap_or(0);
    map_elements(b, op.input(), ty, |value| {
        let plain = reinterpret(b, value, signless(b, ty.scalar())?)?;
        let raised = b.by(arith::maxui, plain, number(op.min_val()))?;
        reinterpret(b, b.by(arith::minui, raised, number(op.max_val()))?, ty.scalar())
    })
}

fn maximum(mode: NanPropagationMode) -> Binary {
    if mode == NanPropagationMode::Ignore { arith::maxnumf } else { arith::maximumf }
}

fn minimum(mode: NanPropagationMode) -> Binary {
    if mode == NanPropagationMode::Ignore { arith::minnumf } else { arith::minimumf }
}

/// MLIR starts the search for an extremum at a finite float, which is the result if all others are infinite. Not every
/// type has an infinity, so here it starts at one of the elements.
fn reduce<'a>(
    b: &Builder<'a>,
    source: Value<'a>,
    axis: i64,
    ty: Type<'a>,
    extremum: Binary,
) -> Result<Value<'a>> {
    let axis = axis as usize;
    let mut sizes = b.sizes(source)?;
    let Some(length) = sizes.get(axis).copied() else { return Ok(source) };
    sizes[axis] = b.index_of(1)?;
    b.generate(ty, &sizes, |index| {
        b.accumulate(&[length], b.read(source, index)?, &|along, so_far| {
            let next = b.read(source, &[&index[..axis], along, &index[axis + 1..]].concat())?;
            extremum(b, so_far, next)
        })
    })
}

fn argmax_floats<'a>(b: &Builder<'a>, op: tosa::ArgmaxOp<'a>) -> Result<Value<'a>> {
    let source = op.input();
    let axis = op.axis() as usize;
    let ty = op.output().ty();
    let mut sizes = b.sizes(source)?;
    let length = sizes.remove(axis);
    let is_nan = |value| arith::cmpf(b, CmpFPredicate::Uno, value, value);
    b.generate(ty, &sizes, |index| {
        let read = |at| b.read(source, &[&index[..axis], &[at], &index[axis..]].concat());
        let best = b.accumulate(&[length], b.index_of(0)?, &|along, best| {
            let old = read(best)?;
            let new = read(along[0])?;
            let mut nans = [is_nan(old)?, is_nan(new)?];
            if op.nan_mode() == NanPropagationMode::Ignore {
                nans.reverse();
            }
            let wins_by_nan = b.andi(b.by(arith::xori, nans[0], 1)?, nans[1])?;
            let wins = b.ori(arith::cmpf(b, CmpFPredicate::Olt, old, new)?, wins_by_nan)?;
            b.select(wins, along[0], best)
        })?;
        b.convert(arith::index_cast, best, ty.scalar())
    })
}

/// The search starts at an element, as in [`reduce`].
fn pool<'a>(b: &Builder<'a>, op: tosa::MaxPool2dOp<'a>, maximum: Binary) -> Result<Value<'a>> {
    let source = op.input();
    let [kernel, stride, pad] = [op.kernel(), op.stride(), op.pad()];
    let element = source.ty().scalar();
    let plain = |value| reinterpret(b, value, signless(b, element)?);
    let bounds = b.sizes(source)?;
    let mut sizes = bounds.clone();
    for axis in 0..2 {
        let padding = pad[2 * axis] + pad[2 * axis + 1];
        let room = b.by(arith::addi, bounds[axis + 1], padding - kernel[axis])?;
        sizes[axis + 1] = b.by(arith::addi, b.by(arith::divsi, room, stride[axis])?, 1)?;
    }
    b.generate(op.output().ty(), &sizes, |index| {
        let read = |offset: &[Value<'a>]| {
            let mut at = index.to_vec();
            // In the padding it takes the nearest element, which is in the window as well.
            for axis in 0..2 {
                let padded = b.by(arith::muli, index[axis + 1], stride[axis])?;
                let corner = b.by(arith::subi, padded, pad[2 * axis])?;
                let inside = b.by(arith::maxsi, b.addi(corner, offset[axis])?, 0)?;
                at[axis + 1] = b.minsi(inside, b.by(arith::subi, bounds[axis + 1], 1)?)?;
            }
            b.read(source, &at)
        };
        let window = [b.index_of(kernel[0])?, b.index_of(kernel[1])?];
        b.accumulate(&window, read(&[b.index_of(0)?; 2])?, &|offset, so_far| {
            let next = read(offset)?;
            reinterpret(b, maximum(b, plain(so_far)?, plain(next)?)?, element)
        })
    })
}

/// Through `ml_program`, a tensor that was read would change with the next write.
fn declare_variable<'a>(b: &Builder<'a>, op: tosa::VariableOp<'a>) -> Result<()> {
    let sizes = op.var_shape().integers();
    let Some(sizes) = sizes.filter(|sizes| sizes.iter().all(|size| *size >= 0)) else {
        return Ok(());
    };
    let global = memref::global(b, &op.sym_name(), b.memref(&sizes, op.r#type())?)?;
    global.set_sym_visibility(b, Some("private"))?;
    global.set_initial_value(b, Some(op.initial_value().unwrap_or(b.unit())))?;
    b.erase(*op)
}

/// The buffer of a variable that holds tensors like `value`.
fn variable<'a>(b: &Builder<'a>, name: &str, value: Value<'a>) -> Result<Value<'a>> {
    memref::get_global(b, name, b.memref(&shape(value), value.ty().scalar())?)
}

fn read_variable<'a>(b: &Builder<'a>, op: tosa::VariableReadOp<'a>) -> Result<Value<'a>> {
    let copy = copy_buffer(b, variable(b, &op.name(), op.output1())?)?;
    let tensor = bufferization::to_tensor(b, copy, op.output1().ty())?;
    let to_tensor = tensor.op_as::<bufferization::ToTensorOp>()?;
    to_tensor.set_restrict(b, true)?;
    to_tensor.set_writable(b, true)?;
    Ok(tensor)
}

fn write_variable<'a>(b: &Builder<'a>, op: tosa::VariableWriteOp<'a>) -> Result<()> {
    let buffer = variable(b, &op.name(), op.input1())?;
    bufferization::materialize_in_destination(b, op.input1(), buffer, None)?
        .set_writable(b, true)?;
    b.erase(*op)
}

fn cast<'a>(b: &Builder<'a>, value: Value<'a>, to: Type<'a>) -> Result<Value<'a>> {
    let from = value.ty();
    let value = reinterpret(b, value, signless(b, from)?)?;
    let plain = signless(b, to)?;
    let has_sign = !is_unsigned(from) && bits(from) != Some(1);
    let converted = match (from.is_float(), to.is_float()) {
        _ if value.ty() == plain => Ok(value),
        (false, false) if bits(to) == Some(1) => b.is(value, CmpIPredicate::Ne, 0),
        (false, false) if bits(to) < bits(from) => arith::trunci(b, value, plain),
        (false, false) if has_sign => arith::extsi(b, value, plain),
        (false, false) => arith::extui(b, value, plain),
        (false, true) if has_sign => arith::sitofp(b, value, to),
        (false, true) => arith::uitofp(b, value, to),
        (true, true) if bits(to) > bits(from) => arith::extf(b, value, to),
        (true, true) if bits(to) < bits(from) => arith::truncf(b, value, to),
        (true, true) => b.convert(arith::truncf, b.convert(arith::extf, value, b.f64())?, to),
        (true, false) => saturate(b, b.convert(arith::extf, value, b.f64())?, to),
    };
    reinterpret(b, converted?, to)
}

/// Rounds an `f64` to the nearest integer of type `to`, and gives that in its signless form.
fn saturate<'a>(b: &Builder<'a>, value: Value<'a>, to: Type<'a>) -> Result<Value<'a>> {
    use CmpFPredicate::{Oeq, Oge, Olt, Uno};
    let plain = signless(b, to)?;
    let number = |number| b.real(number, value.ty());
    let bits = bits(to).unwrap_or(64).min(64);
    if bits == 1 {
        return b.by(arith::xori, arith::cmpf(b, Oeq, value, number(0.0)?)?, 1);
    }
    let (truncate, lowest, highest): (Cast, _, _) = match is_unsigned(to) {
        true => (arith::fptoui, 0, (1i128 << bits) - 1),
        false => (arith::fptosi, -1i128 << (bits - 1), (1i128 << (bits - 1)) - 1),
    };
    let rounded = math::roundeven(b, value)?;
    let mut integer = truncate(b, rounded, plain)?;
    for (test, bound, limit) in [(Olt, lowest, lowest), (Oge, highest + 1, highest), (Uno, 0, 0)] {
        let is_outside = arith::cmpf(b, test, rounded, number(bound as f64)?)?;
        integer = b.select(is_outside, b.whole(limit as i64, plain)?, integer)?;
    }
    Ok(integer)
}
