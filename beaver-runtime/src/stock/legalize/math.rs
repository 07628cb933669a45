//! Math ops that MLIR's lowering refuses, or computes with far less precision than C's library.

use super::c_library::{Library, called_function};
use super::rules::before_lowering;
use crate::dialects::{arith, complex, func, llvm, math, vector};
use crate::ir::{Builder, ComplexType, Op, Type, Value};
use crate::stock::shorthand::{Unary, positions, shape};
use crate::stock::types::bits;
use crate::support::Result;

// The masks of `llvm.is.fpclass`.
const INFINITE: i64 = 0x204;
const NORMAL: i64 = 0x108;

stock_pass!("beaver::expand-math", expand);

fn expand<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    let mut library = Library::of(b, module)?;
    let classify = |value, classes| {
        lanewise(b, value, b.i1(), |lane| llvm::intr_is_fpclass(b, lane, classes, b.i1()))
    };
    let widen = |index| b.convert(arith::index_cast, index, b.i64());
    b.rewrite_each(module, |op| {
        let replacement = match math::Op::of(op) {
            Some(math::Op::Isinf(op)) => classify(op.operand(), INFINITE),
            Some(math::Op::Isnormal(op)) => classify(op.operand(), NORMAL),

            Some(math::Op::Ipowi(op)) if op.result().ty().scalar().is_index() => {
                let power = math::ipowi(b, widen(op.lhs())?, widen(op.rhs())?)?;
                b.convert(arith::index_cast, power, b.index())
            }
            Some(math::Op::Fpowi(op)) if op.rhs().ty().scalar().is_index() => {
                return op.set_rhs(b, widen(op.rhs())?);
            }
            Some(_) if let Some(name) = called_function(op) => {
                let argument = op.operand(0)?;
                let element = argument.ty().scalar();
                let (symbol, wide) = library.declare(b, name, element)?;
                b.start_at(op)?;
                lanewise(b, argument, element, |lane| {
                    let lane = b.convert(arith::extf, lane, wide)?;
                    let call = func::call(b, &symbol, &[lane], &[wide])?;
                    b.convert(arith::truncf, call.result(0)?, element)
                })
            }
            // LLVM narrows a remainder that is truncated to `bf16` into one of `f16`s, in which a small divisor is zero.
            // The sign is the dividend's already, but LLVM does not see through this.
            None if let Some(op) = arith::RemfOp::of(op)
                && bits(op.lhs().ty()) > Some(16) =>
            {
                math::copysign(b, arith::remf(b, op.lhs(), op.rhs())?, op.lhs())
            }
            None if let Some(op) = complex::BitcastOp::of(op) => {
                bitcast_complex(b, op.operand(), op.result().ty())
            }
            _ => return before_lowering::rules().apply_to(op).map(drop),
        };
        b.replace(op, &[replacement?])
    })
}

/// Applies `scalar`, which gives an `element`, to a scalar or to each lane of a vector in turn.
fn lanewise<'a>(
    b: &Builder<'a>,
    value: Value<'a>,
    element: Type<'a>,
    scalar: impl Fn(Value<'a>) -> Result<Value<'a>>,
) -> Result<Value<'a>> {
    if !value.ty().is_vector() {
        return scalar(value);
    }
    let lanes = positions(&shape(value)).into_iter().map(|at| scalar(b.lane(value, &at)?));
    vector::from_elements(b, &lanes.collect::<Result<Vec<_>>>()?, value.ty().with_element(element)?)
}

/// The real part is the low half of the bits.
fn bitcast_complex<'a>(b: &Builder<'a>, value: Value<'a>, to: Type<'a>) -> Result<Value<'a>> {
    let complex = ComplexType::of(value.ty()).or(ComplexType::of(to));
    let (true, Some(part)) = (value.ty() != to, complex.map(ComplexType::part)) else {
        return Ok(value);
    };
    let width = bits(part).unwrap_or(32);
    let half = b.integer_type(width)?;
    let whole = b.integer_type(2 * width)?;
    if ComplexType::of(to).is_some() {
        let low = b.convert(arith::bitcast, value, whole)?;
        let high = b.by(arith::shrui, low, width)?;
        let decode = |bits| b.convert(arith::bitcast, arith::trunci(b, bits, half)?, part);
        return complex::create(b, decode(low)?, decode(high)?, to);
    }
    let encode =
        |part: Unary| arith::extui(b, b.convert(arith::bitcast, part(b, value)?, half)?, whole);
    let low = encode(complex::re)?;
    let high = encode(complex::im)?;
    b.convert(arith::bitcast, b.ori(low, b.by(arith::shli, high, width)?)?, to)
}
