//! Requires the operands of each op on numbers to be ones for which it has one defined result.
//!
//! An op that gives poison counts even if nothing uses its result, so some arguments are dropped that need not be.

use super::host::{Host, Violation};
use crate::ir::{Builder, Op, Position, Value};
use crate::stock::emit::CmpF::{Oeq, Ogt, Ole, Olt, Ord, Une};
use crate::stock::emit::CmpI::{Eq, Ne, Ult};
use crate::stock::emit::positions;
use crate::stock::passes::{stock_pass, with_builder};
use crate::support::Result;

type Conditions<'a> = Result<Vec<Value<'a>>>;

stock_pass!("beaver::require-values", |module| with_builder(module, require));

fn require<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    Host::new(b, module).visit(|host, op| {
        let values = [op.operands(), op.results()].concat();
        let is_numeric = matches!(op.raw.dialect(), b"arith" | b"math" | b"index" | b"vector");
        if !is_numeric
            || values.iter().any(|value| value.ty().is_tensor() || value.raw.ty().is_scalable())
        {
            return Ok(());
        }
        let name = op.name();
        let name = name.split_once('.').map_or("", |(_, name)| name);
        if op.raw.dialect() == b"vector" {
            return host.require(op, &on_vectors(b, op, name)?, Violation::Poison);
        }
        let conditions_of_each_lane =
            |conditions: &dyn Fn(&[Value<'a>]) -> Conditions<'a>| -> Conditions<'a> {
                let mut all = Vec::new();
                for position in positions(&op.raw.result().ty().sizes()) {
                    let lanes: Result<Vec<_>> = op
                        .operands()
                        .into_iter()
                        .map(|operand| b.lane(operand, &position))
                        .collect();
                    all.extend(conditions(&lanes?)?);
                }
                Ok(all)
            };
        if (name.contains("div") || name.starts_with("rem")) && !name.ends_with('f') {
            host.require(
                op,
                &conditions_of_each_lane(&|lanes| division(b, op, name, lanes))?,
                Violation::Undefined,
            )?;
        }
        let has_flag = ["nsw", "nuw"].iter().any(|flag| op.raw.has_flag("overflowFlags", flag))
            || op.attribute("isExact").is_some();
        if has_flag || name.starts_with("sh") || MAY_BE_UNDEFINED.contains(&name) {
            host.require(
                op,
                &conditions_of_each_lane(&|lanes| definedness(b, op, name, lanes))?,
                Violation::Poison,
            )?;
        }
        if op.raw.has_flag("fastmath", "nnan") || op.raw.has_flag("fastmath", "ninf") {
            b.move_to(Position::After(op))?;
            let mut conditions = Vec::new();
            for value in values.into_iter().filter(|value| b.scalar_of(*value).is_float()) {
                for lane in b.lanes(value)? {
                    conditions.push(is_finite(b, lane)?);
                }
            }
            host.require(op, &conditions, Violation::Poison)?;
        }
        Ok(())
    })
}

const MAY_BE_UNDEFINED: [&str; 7] =
    ["fptosi", "fptoui", "maxnumf", "minnumf", "copysign", "bitcast", "clampf"];

fn width(op: Op<'_>, value: Value<'_>) -> u32 {
    value.raw.ty().scalar().bits().unwrap_or_else(|| op.raw.index_width())
}

pub(super) fn is_finite<'a>(b: &Builder<'a>, float: Value<'a>) -> Result<Value<'a>> {
    b.old_cmpf(b.subf(float, float)?, Oeq, b.subf(float, float)?)
}

fn division<'a>(b: &Builder<'a>, op: Op<'a>, name: &str, lanes: &[Value<'a>]) -> Conditions<'a> {
    let mut conditions = vec![b.old_is(lanes[1], Ne, 0)?];
    if name.ends_with("si") || name.ends_with('s') {
        let lowest = b.old_by("arith.shli", b.whole(1, lanes[0].ty())?, width(op, lanes[0]) - 1)?;
        conditions.push(b.ori(b.old_cmpi(lanes[0], Ne, lowest)?, b.old_is(lanes[1], Ne, -1)?)?);
    }
    Ok(conditions)
}

/// Whether the op gives the same in twice the bits.
fn fits<'a>(
    b: &Builder<'a>,
    op: Op<'a>,
    lanes: &[Value<'a>],
    extension: &str,
) -> Result<Value<'a>> {
    let bits = width(op, lanes[0]);
    let wide = b.integer_type(2 * bits)?;
    let mut operands = Vec::new();
    for lane in lanes {
        let integer = if lane.ty() == b.index() {
            b.index_cast(*lane, b.integer_type(bits)?)?
        } else {
            *lane
        };
        operands.push(b.old_make(extension, &[integer], wide)?);
    }
    let exact =
        if op.is("arith.trunci") { operands[0] } else { b.old_same(&op.name(), &operands)? };
    let cut = b.trunci(exact, b.integer_type(width(op, op.result(0)?))?)?;
    b.old_cmpi(b.old_make(extension, &[cut], wide)?, Eq, exact)
}

fn is_negative_zero<'a>(b: &Builder<'a>, float: Value<'a>) -> Result<Value<'a>> {
    let one = b.real(1.0, float.ty())?;
    let is_negative = b.old_cmpf(b.old_same("math.copysign", &[one, float])?, Une, one)?;
    b.andi(is_negative, b.old_cmpf(float, Oeq, b.real(0.0, float.ty())?)?)
}

fn definedness<'a>(b: &Builder<'a>, op: Op<'a>, name: &str, lanes: &[Value<'a>]) -> Conditions<'a> {
    let result = b.scalar_of(op.result(0)?);
    let mut conditions = Vec::new();
    if name.starts_with("sh") {
        let bits = width(op, lanes[0]);
        conditions.push(if bits == 1 {
            b.old_is(lanes[1], Eq, 0)?
        } else {
            b.old_is(lanes[1], Ult, bits)?
        });
    }
    for (flag, extension) in [("nsw", "arith.extsi"), ("nuw", "arith.extui")] {
        if op.raw.has_flag("overflowFlags", flag) {
            conditions.push(fits(b, op, lanes, extension)?);
        }
    }
    if op.attribute("isExact").is_some() {
        let inverse = if name.starts_with("sh") { "arith.shli" } else { "arith.muli" };
        conditions.push(b.old_cmpi(
            b.old_same(inverse, &[b.old_same(&op.name(), lanes)?, lanes[1]])?,
            Eq,
            lanes[0],
        )?);
    }
    match name {
        "fptosi" | "fptoui" => {
            let float =
                if width(op, lanes[0]) < 64 { b.extf(lanes[0], b.f64())? } else { lanes[0] };
            let bits = width(op, op.result(0)?) as i32;
            let end = 2f64.powi(if name == "fptosi" { bits - 1 } else { bits });
            let below = if name == "fptosi" { (-end - 1.0).min((-end).next_down()) } else { -1.0 };
            conditions.extend([
                b.old_cmpf(float, Ogt, b.real(below, float.ty())?)?,
                b.old_cmpf(float, Olt, b.real(end, float.ty())?)?,
            ]);
        }
        // Either of two zeros may be the result.
        "maxnumf" | "minnumf" => {
            let are_alike =
                b.old_cmpi(is_negative_zero(b, lanes[0])?, Eq, is_negative_zero(b, lanes[1])?)?;
            conditions.push(b.ori(are_alike, b.old_cmpf(lanes[0], Une, lanes[1])?)?);
        }
        // The sign and the payload of a NaN are not defined, and a signalling one may or may not be made quiet.
        "copysign" => conditions.push(b.old_cmpf(lanes[1], Ord, lanes[1])?),
        "bitcast" if result.is_float() || lanes[0].ty().is_float() => {
            let float = if result.is_float() {
                b.old_convert_to("arith.bitcast", lanes[0], result)?
            } else {
                lanes[0]
            };
            conditions.push(b.old_cmpf(float, Ord, float)?);
        }
        "clampf" => conditions.push(b.old_cmpf(lanes[1], Ole, lanes[2])?),
        _ => {}
    }
    Ok(conditions)
}

fn on_vectors<'a>(b: &Builder<'a>, op: Op<'a>, name: &str) -> Conditions<'a> {
    let chooses_a_zero = op.raw.has_flag("kind", "minnumf") || op.raw.has_flag("kind", "maxnumf");
    let mut conditions = Vec::new();
    if name == "shuffle" && op.raw.integers("mask").contains(&-1) {
        conditions.push(b.constant(false)?);
    }
    for operand in op.operands().into_iter().filter(|operand| b.scalar_of(*operand).is_float()) {
        if name == "bitcast" {
            for lane in b.lanes(operand)? {
                conditions.push(b.old_cmpf(lane, Ord, lane)?);
            }
        } else if chooses_a_zero {
            for lane in b.lanes(operand)? {
                conditions.push(b.old_by("arith.xori", is_negative_zero(b, lane)?, 1)?);
            }
        }
    }
    Ok(conditions)
}
