//! Lets the host move each float that a plan need not compute exactly, by as much as the plan may be off.
//!
//! Runs with different moves then show how far each result of the program may be off. One that depends on no such float
//! does not move, and so must be exact.

use super::apart::SOFTMAX;
use super::host::{Host, PERTURB, Violation};
use super::values::is_finite;
use crate::ir::{Builder, Op, Position, Value};
use crate::stock::emit::{CmpF, positions};
use crate::stock::passes::{stock_pass, with_builder};
use crate::support::{FloatFormat, Result};

/// C's library rounds these faithfully, and a compiler that folds one may round the other way.
const FROM_THE_LIBRARY: [&str; 26] = [
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "cos", "cosh", "erf",
    "erfc", "exp", "exp2", "expm1", "log", "log10", "log1p", "log2", "powf", "rsqrt", "sin",
    "sincos", "sinh", "tan", "tanh",
];

/// The bounds in the manual of the fast plans, in units of the last place. A power becomes up to three products.
const APPROXIMATED: [(&str, f64); 6] =
    [("exp", 2.0), ("log", 3.0), ("tanh", 2.0), ("erf", 7.0), ("powf", 3.0), ("fpowi", 3.0)];

/// How far a result may be off, in units of its last place.
struct Leeway {
    always: f64,
    when_fast: f64,
    /// Then the unit is that of the terms, which may be far larger than their sum.
    is_sum: bool,
}

/// Whether the fast plans may make a kernel of it, or reduce with it on several threads.
fn is_in_kernel(op: Op<'_>) -> bool {
    op.raw.location().without_label(SOFTMAX).is_some()
        || op.raw.ancestors().any(|around| around.dialect() == b"linalg" || around.is("scf.reduce"))
}

fn leeway(op: Op<'_>) -> Option<Leeway> {
    let full_name = op.name();
    let (dialect @ ("arith" | "math"), name) = full_name.split_once('.')? else { return None };
    let is_sum = name == "addf" || name == "subf";
    let is_relaxed = ["reassoc", "contract", "arcp", "afn", "nsz"]
        .iter()
        .any(|flag| op.raw.has_flag("fastmath", flag));
    let always = match name {
        _ if is_relaxed => 4.0,
        "fpowi" => 8.0,
        _ if dialect == "math" && FROM_THE_LIBRARY.contains(&name) => 1.0,
        _ => 0.0,
    };
    let is_approximated = is_in_kernel(op) || op.raw.result().ty().is_vector();
    let when_fast = match APPROXIMATED.iter().find(|(known, _)| *known == name) {
        Some((_, units)) if is_approximated => *units,
        _ if is_sum && is_in_kernel(op) => 1.0,
        _ => 0.0,
    };
    (always + when_fast > 0.0).then_some(Leeway { always, when_fast, is_sum })
}

stock_pass!("beaver::vary-rounding", |module| with_builder(module, vary));

fn vary<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    Host::new(b, module).visit(|host, op| {
        if op.is("arith.mulf") && is_in_kernel(op) && op.raw.result().ty().is_float() {
            require_no_overflow(host, op)?;
        }
        let Some(leeway) = op.results().first().and_then(|_| leeway(op)) else { return Ok(()) };
        b.move_to(Position::After(op))?;
        for result in op.results() {
            let ty = result.raw.ty();
            let (Some(format), false) =
                (FloatFormat::named(&ty.scalar().to_string()), ty.is_tensor() || ty.is_scalable())
            else {
                continue;
            };
            b.redefine(result, || {
                let lane =
                    |position: &Vec<i64>| perturb(host, op, (result, position), format, &leeway);
                let lanes: Vec<_> =
                    positions(&ty.sizes()).iter().map(lane).collect::<Result<_>>()?;
                if ty.is_vector() {
                    b.old_make("vector.from_elements", &lanes, result.ty())
                } else {
                    Ok(lanes[0])
                }
            })?;
        }
        Ok(())
    })
}

/// A product that is rounded together with a sum does not overflow by itself.
fn require_no_overflow<'a>(host: &Host<'_, 'a>, product: Op<'a>) -> Result<()> {
    let b = host.b;
    let result = product.result(0)?;
    // The product has been passed through a call.
    let mut users = result.users().into_iter().flat_map(Op::results).flat_map(Value::users);
    if !users.any(|user| user.raw.is_any(&["arith.addf", "arith.subf"])) {
        return Ok(());
    }
    b.move_to(Position::After(product))?;
    let operands =
        b.andi(is_finite(b, product.operand(0)?)?, is_finite(b, product.operand(1)?)?)?;
    let holds = b.ori(is_finite(b, result)?, b.old_by("arith.xori", operands, 1)?)?;
    host.require(product, &[holds], Violation::LargeSum)
}

fn perturb<'a>(
    host: &Host<'_, 'a>,
    op: Op<'a>,
    (result, position): (Value<'a>, &[i64]),
    format: FloatFormat,
    leeway: &Leeway,
) -> Result<Value<'a>> {
    let b = host.b;
    let wide = |value| b.old_convert_to("arith.extf", b.lane(value, position)?, b.f64());
    let number = |value| b.real(value, b.f64());
    let exact = wide(result)?;
    let mut size = b.old_same("math.absf", &[exact])?;
    if leeway.is_sum {
        let terms = [
            b.old_same("math.absf", &[wide(op.operand(0)?)?])?,
            b.old_same("math.absf", &[wide(op.operand(1)?)?])?,
        ];
        size = b.addf(terms[0], terms[1])?;
        let larger = b.maximumf(terms[0], terms[1])?;
        let is_large =
            b.old_cmpf(larger, CmpF::Ogt, number(format.decode(format.largest() as u64) / 16.0)?)?;
        let is_finite = b.old_cmpf(larger, CmpF::Olt, number(f64::INFINITY)?)?;
        let violation = if leeway.always > 0.0 { Violation::Poison } else { Violation::LargeSum };
        host.require(op, &[b.old_by("arith.xori", b.andi(is_large, is_finite)?, 1)?], violation)?;
    }
    let unit = b.addf(
        b.mulf(size, number(0.5f64.powi(format.mantissa_bits as i32))?)?,
        number(format.decode(1))?,
    )?;
    let bounds = [b.mulf(unit, number(leeway.always)?)?, b.mulf(unit, number(leeway.when_fast)?)?];
    let moved = host.call(PERTURB, &[exact, bounds[0], bounds[1]], &[b.f64()])?[0];
    b.old_convert_to("arith.truncf", moved, b.scalar_of(result))
}
