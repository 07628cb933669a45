//! Lets the host move each float that a plan need not compute exactly, by as much as the plan may be off.
//!
//! Runs with different moves then show how far each result of the program may be off. One that depends on no such float
//! does not move, and so must be exact.

use super::apart::SOFTMAX;
use super::host::{Host, PERTURB, Violation};
use super::values::is_finite;
use crate::dialects::arith::CmpFPredicate::{Ogt, Olt};
use crate::dialects::arith::{self, FastMathFlags};
use crate::dialects::{complex, fastmath, math, scf, vector};
use crate::ir::{Builder, FloatType, Op, Position, Value};
use crate::stock::shorthand::{positions, shape};
use crate::stock::types::is_scalable;
use crate::support::{FloatFormat, Result};

/// How far any plan may be off in a function, in units of the last place.
#[rustfmt::skip]
fn library_error(function: math::Op<'_>) -> f64 {
    use math::Op::*;
    match function {
        Fpowi(_) => 8.0,
        // C's library rounds these faithfully, and a compiler that folds one may round the other way.
        Acos(_) | Acosh(_) | Asin(_) | Asinh(_) | Atan(_) | Atan2(_) | Atanh(_) | Cbrt(_) | Cos(_) | Cosh(_) | Erf(_)
        | Erfc(_) | Exp(_) | Exp2(_) | Expm1(_) | Log(_) | Log10(_) | Log1p(_) | Log2(_) | Powf(_) | Rsqrt(_) | Sin(_)
        | Sincos(_) | Sinh(_) | Tan(_) | Tanh(_) => 1.0,
        _ => 0.0,
    }
}

/// The bounds in the manual of the fast plans, in the same units. A power becomes up to three products.
fn approximation_error(function: math::Op<'_>) -> f64 {
    match function {
        math::Op::Sin(_) | math::Op::Cos(_) => 1.0,
        math::Op::Exp(_) => 2.0,
        math::Op::Log(_) | math::Op::Tanh(_) | math::Op::Powf(_) | math::Op::Fpowi(_) => 3.0,
        math::Op::Erf(_) => 7.0,
        _ => 0.0,
    }
}

/// How far a result may be off, in units of its last place.
struct Leeway {
    always: f64,
    when_fast: f64,
    /// Then the unit is that of the terms, which may be far larger than their sum.
    is_sum: bool,
}

/// Whether the fast plans may make a kernel of it, or reduce with it on several threads.
fn is_in_kernel(op: Op<'_>) -> bool {
    let may_be_kernel = |around: Op<'_>| {
        around.dialect() == "linalg" || around.isa::<scf::ReduceOp>() || around.isa::<scf::ForOp>()
    };
    op.raw.location().without_label(SOFTMAX).is_some() || op.ancestors().any(may_be_kernel)
}

fn is_sum(op: Op<'_>) -> bool {
    op.isa::<arith::AddfOp>() || op.isa::<arith::SubfOp>()
}

fn leeway(op: Op<'_>) -> Option<Leeway> {
    if !matches!(op.dialect(), "arith" | "math") {
        return None;
    }
    let function = math::Op::of(op);
    let is_sum = is_sum(op);
    let relaxing = FastMathFlags::Reassoc
        | FastMathFlags::Contract
        | FastMathFlags::Arcp
        | FastMathFlags::Afn
        | FastMathFlags::Nsz;
    let always =
        if fastmath(op).intersects(relaxing) { 4.0 } else { function.map_or(0.0, library_error) };
    let when_fast = match function {
        Some(function) if is_in_kernel(op) || op.result(0).ok()?.ty().is_vector() => {
            approximation_error(function)
        }
        // A softmax multiplies by the reciprocal of its sum.
        _ if (is_sum || op.isa::<arith::DivfOp>()) && is_in_kernel(op) => 1.0,
        _ => 0.0,
    };
    if always + when_fast > 0.0 { Some(Leeway { always, when_fast, is_sum }) } else { None }
}

stock_pass!("beaver::vary-rounding", vary);

/// A kernel adds up the parts of complex products apart, so each of those sums has a leeway of its own.
fn split_complex<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let is_product = op.isa::<complex::MulOp>();
    if !(is_product || op.isa::<complex::AddOp>()) || !is_in_kernel(op) {
        return Ok(());
    }
    let parts = |at| -> Result<_> {
        Ok([complex::re(b, op.operand(at)?)?, complex::im(b, op.operand(at)?)?])
    };
    let [[x, y], [u, v]] = [parts(0)?, parts(1)?];
    let [real, imaginary] = if is_product {
        [b.subf(b.mulf(x, u)?, b.mulf(y, v)?)?, b.addf(b.mulf(y, u)?, b.mulf(x, v)?)?]
    } else {
        [b.addf(x, u)?, b.addf(y, v)?]
    };
    b.replace(op, &[complex::create(b, real, imaginary, op.result(0)?.ty())?])
}

fn vary<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    b.rewrite_each(module, |op| split_complex(b, op))?;
    Host::new(b, module).visit(|host, op| {
        if let Some(product) = arith::MulfOp::of(op)
            && is_in_kernel(op)
            && product.result().ty().is_float()
        {
            require_no_overflow(host, product)?;
        }
        let Some(leeway) = leeway(op) else { return Ok(()) };
        b.move_to(Position::After(op))?;
        for result in op.results() {
            let ty = result.ty();
            if ty.is_tensor() || is_scalable(result.ty()) {
                continue;
            }
            let kind = FloatType::of(ty.scalar()).map(FloatType::kind);
            let Some(format) = kind.and_then(FloatFormat::of_kind) else { continue };
            b.redefine(result, || {
                let lane =
                    |position: &Vec<i64>| perturb(host, op, (result, position), format, &leeway);
                let lanes: Vec<_> =
                    positions(&shape(result)).iter().map(lane).collect::<Result<_>>()?;
                if ty.is_vector() { vector::from_elements(b, &lanes, ty) } else { Ok(lanes[0]) }
            })?;
        }
        Ok(())
    })
}

/// A product that is rounded together with a sum does not overflow by itself.
fn require_no_overflow<'a>(host: &Host<'_, 'a>, product: arith::MulfOp<'a>) -> Result<()> {
    let b = host.b;
    let result = product.result();
    // The product has been passed through a call, unless it is a part of a complex one.
    let users = result.users();
    let further = users.iter().copied().flat_map(Op::results).flat_map(Value::users);
    if !users.iter().copied().chain(further).any(is_sum) {
        return Ok(());
    }
    b.move_to(Position::After(*product))?;
    let operands = b.andi(is_finite(b, product.lhs())?, is_finite(b, product.rhs())?)?;
    let holds = b.ori(is_finite(b, result)?, b.by(arith::xori, operands, 1)?)?;
    host.require(*product, &[holds], Violation::LargeSum)
}

fn perturb<'a>(
    host: &Host<'_, 'a>,
    op: Op<'a>,
    (result, position): (Value<'a>, &[i64]),
    format: FloatFormat,
    leeway: &Leeway,
) -> Result<Value<'a>> {
    let b = host.b;
    let wide = |value| b.convert(arith::extf, b.lane(value, position)?, b.f64());
    let number = |value| b.real(value, b.f64());
    let exact = wide(result)?;
    let mut size = math::absf(b, exact)?;
    if leeway.is_sum {
        let magnitude = |term| math::absf(b, wide(term)?);
        let terms: Vec<_> = op.operands().into_iter().map(magnitude).collect::<Result<_>>()?;
        size = b.addf(terms[0], terms[1])?;
        let larger = b.maximumf(terms[0], terms[1])?;
        let is_large =
            arith::cmpf(b, Ogt, larger, number(format.decode(format.largest() as u64) / 16.0)?)?;
        let is_finite = arith::cmpf(b, Olt, larger, number(f64::INFINITY)?)?;
        let violation = if leeway.always > 0.0 { Violation::Poison } else { Violation::LargeSum };
        host.require(op, &[b.by(arith::xori, b.andi(is_large, is_finite)?, 1)?], violation)?;
    }
    let unit = b.addf(
        b.mulf(size, number(0.5f64.powi(format.mantissa_bits as i32))?)?,
        number(format.decode(1))?,
    )?;
    let bounds = [b.mulf(unit, number(leeway.always)?)?, b.mulf(unit, number(leeway.when_fast)?)?];
    let moved = host.call(PERTURB, &[exact, bounds[0], bounds[1]], &[b.f64()])?[0];
    b.convert(arith::truncf, moved, result.ty().scalar())
}
