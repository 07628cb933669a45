//! Requires the operands of each op on numbers to be ones for which it has one defined result.
//!
//! An op that gives poison counts even if nothing uses its result, so some arguments are dropped that need not be.

use super::host::{Host, Violation};
use crate::dialects::arith::CmpFPredicate::{Oeq, Ogt, Ole, Olt, Ord, Une};
use crate::dialects::arith::CmpIPredicate::{Eq, Ne, Ult};
use crate::dialects::arith::{self, FastMathFlags, IntegerOverflowFlags, Op as Arith};
use crate::dialects::index;
use crate::dialects::vector::{self, CombiningKind};
use crate::dialects::{fastmath, math, overflow_flags};
use crate::ir::{Builder, Op, Position, Value};
use crate::stock::inspect::is_any;
use crate::stock::shorthand::{Binary, Cast, positions, shape};
use crate::stock::types::{bits, is_scalable};
use crate::support::Result;

type Conditions<'a> = Result<Vec<Value<'a>>>;

const SIGNED_DIVISIONS: [&str; 8] = [
    arith::DivsiOp::NAME,
    arith::CeildivsiOp::NAME,
    arith::FloordivsiOp::NAME,
    arith::RemsiOp::NAME,
    index::DivsOp::NAME,
    index::CeildivsOp::NAME,
    index::FloordivsOp::NAME,
    index::RemsOp::NAME,
];
const UNSIGNED_DIVISIONS: [&str; 6] = [
    arith::DivuiOp::NAME,
    arith::CeildivuiOp::NAME,
    arith::RemuiOp::NAME,
    index::DivuOp::NAME,
    index::CeildivuOp::NAME,
    index::RemuOp::NAME,
];
const SHIFTS: [&str; 6] = [
    arith::ShliOp::NAME,
    arith::ShrsiOp::NAME,
    arith::ShruiOp::NAME,
    index::ShlOp::NAME,
    index::ShrsOp::NAME,
    index::ShruOp::NAME,
];
/// The ops that [`on_floats`] knows.
const PARTLY_DEFINED: [&str; 7] = [
    arith::FptosiOp::NAME,
    arith::FptouiOp::NAME,
    arith::MaxnumfOp::NAME,
    arith::MinnumfOp::NAME,
    arith::BitcastOp::NAME,
    math::CopysignOp::NAME,
    math::ClampfOp::NAME,
];

stock_pass!("beaver::require-values", require);

fn require<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    Host::new(b, module).visit(|host, op| {
        if !matches!(op.dialect(), "arith" | "math" | "index" | "vector") {
            return Ok(());
        }
        let values = [op.operands(), op.results()].concat();
        if values.iter().any(|value| value.ty().is_tensor() || is_scalable(value.ty())) {
            return Ok(());
        }
        if let Some(view) = vector::Op::of(op) {
            return host.require(op, &on_vectors(b, op, view)?, Violation::Poison);
        }
        if is_any(op, &SIGNED_DIVISIONS) || is_any(op, &UNSIGNED_DIVISIONS) {
            host.require(op, &each_lane(b, op, division)?, Violation::Undefined)?;
        }
        let has_flag = overflow_flags(op) != IntegerOverflowFlags::None || exact(op).is_some();
        if has_flag || is_any(op, &SHIFTS) {
            host.require(op, &each_lane(b, op, on_integers)?, Violation::Poison)?;
        } else if is_any(op, &PARTLY_DEFINED) {
            host.require(op, &each_lane(b, op, on_floats)?, Violation::Poison)?;
        }
        if fastmath(op).intersects(FastMathFlags::Nnan | FastMathFlags::Ninf) {
            b.move_to(Position::After(op))?;
            let mut conditions = Vec::new();
            for value in values.into_iter().filter(|value| value.ty().scalar().is_float()) {
                for lane in b.lanes(value)? {
                    conditions.push(is_finite(b, lane)?);
                }
            }
            host.require(op, &conditions, Violation::Poison)?;
        }
        Ok(())
    })
}

/// All that `conditions` asks, which is given one lane of each operand at a time.
fn each_lane<'a>(
    b: &Builder<'a>,
    op: Op<'a>,
    conditions: fn(&Builder<'a>, Op<'a>, &[Value<'a>]) -> Conditions<'a>,
) -> Conditions<'a> {
    let operands = op.operands();
    let mut all = Vec::new();
    for position in positions(&shape(op.result(0)?)) {
        let lanes = operands.iter().map(|operand| b.lane(*operand, &position));
        all.extend(conditions(b, op, &lanes.collect::<Result<Vec<_>>>()?)?);
    }
    Ok(all)
}

fn width(op: Op<'_>, value: Value<'_>) -> u32 {
    bits(value.ty().scalar()).unwrap_or_else(|| op.raw.index_width())
}

pub(super) fn is_finite<'a>(b: &Builder<'a>, float: Value<'a>) -> Result<Value<'a>> {
    arith::cmpf(b, Oeq, b.subf(float, float)?, b.subf(float, float)?)
}

fn division<'a>(b: &Builder<'a>, op: Op<'a>, lanes: &[Value<'a>]) -> Conditions<'a> {
    let mut conditions = vec![b.is(lanes[1], Ne, 0)?];
    if is_any(op, &SIGNED_DIVISIONS) {
        let lowest = b.by(arith::shli, b.whole(1, lanes[0].ty())?, width(op, lanes[0]) - 1)?;
        conditions.push(b.ori(arith::cmpi(b, Ne, lanes[0], lowest)?, b.is(lanes[1], Ne, -1)?)?);
    }
    Ok(conditions)
}

/// Whether the op gives the same in twice the bits.
fn fits<'a>(b: &Builder<'a>, op: Op<'a>, lanes: &[Value<'a>], extend: Cast) -> Result<Value<'a>> {
    let bits = width(op, lanes[0]);
    let wide = b.integer_type(2 * bits)?;
    let mut operands = Vec::new();
    for lane in lanes {
        let integer = if lane.ty() == b.index() {
            b.index_cast(*lane, b.integer_type(bits)?)?
        } else {
            *lane
        };
        operands.push(extend(b, integer, wide)?);
    }
    let exact = match Arith::of(op) {
        Some(Arith::Addi(_)) => b.addi(operands[0], operands[1])?,
        Some(Arith::Subi(_)) => b.subi(operands[0], operands[1])?,
        Some(Arith::Muli(_)) => b.muli(operands[0], operands[1])?,
        Some(Arith::Shli(_)) => arith::shli(b, operands[0], operands[1])?,
        // A truncation computes nothing.
        _ => operands[0],
    };
    let cut = b.trunci(exact, b.integer_type(width(op, op.result(0)?))?)?;
    arith::cmpi(b, Eq, extend(b, cut, wide)?, exact)
}

fn is_negative_zero<'a>(b: &Builder<'a>, float: Value<'a>) -> Result<Value<'a>> {
    let one = b.real(1.0, float.ty())?;
    let is_negative = arith::cmpf(b, Une, math::copysign(b, one, float)?, one)?;
    b.andi(is_negative, arith::cmpf(b, Oeq, float, b.real(0.0, float.ty())?)?)
}

/// For an op with the flag `exact`: the op without it, and the one that undoes that.
fn exact(op: Op<'_>) -> Option<[Binary; 2]> {
    match Arith::of(op)? {
        Arith::Divsi(op) if op.is_exact() => Some([arith::divsi, arith::muli]),
        Arith::Divui(op) if op.is_exact() => Some([arith::divui, arith::muli]),
        Arith::Shrsi(op) if op.is_exact() => Some([arith::shrsi, arith::shli]),
        Arith::Shrui(op) if op.is_exact() => Some([arith::shrui, arith::shli]),
        _ => None,
    }
}

fn on_integers<'a>(b: &Builder<'a>, op: Op<'a>, lanes: &[Value<'a>]) -> Conditions<'a> {
    let mut conditions = Vec::new();
    if is_any(op, &SHIFTS) {
        let bits = width(op, lanes[0]);
        conditions.push(if bits == 1 {
            b.is(lanes[1], Eq, 0)?
        } else {
            b.is(lanes[1], Ult, bits)?
        });
    }
    if overflow_flags(op).contains(IntegerOverflowFlags::Nsw) {
        conditions.push(fits(b, op, lanes, arith::extsi)?);
    }
    if overflow_flags(op).contains(IntegerOverflowFlags::Nuw) {
        conditions.push(fits(b, op, lanes, arith::extui)?);
    }
    if let Some([plain, inverse]) = exact(op) {
        let restored = inverse(b, plain(b, lanes[0], lanes[1])?, lanes[1])?;
        conditions.push(arith::cmpi(b, Eq, restored, lanes[0])?);
    }
    Ok(conditions)
}

fn on_floats<'a>(b: &Builder<'a>, op: Op<'a>, lanes: &[Value<'a>]) -> Conditions<'a> {
    let result = op.result(0)?;
    let is_number = |float| arith::cmpf(b, Ord, float, float);
    Ok(match (Arith::of(op), math::Op::of(op)) {
        (Some(Arith::Fptosi(_) | Arith::Fptoui(_)), _) => {
            let float =
                if width(op, lanes[0]) < 64 { b.extf(lanes[0], b.f64())? } else { lanes[0] };
            let is_signed = op.isa::<arith::FptosiOp>();
            let end = 2f64.powi(width(op, result) as i32 - i32::from(is_signed));
            let below = if is_signed { (-end - 1.0).min((-end).next_down()) } else { -1.0 };
            vec![
                arith::cmpf(b, Ogt, float, b.real(below, float.ty())?)?,
                arith::cmpf(b, Olt, float, b.real(end, float.ty())?)?,
            ]
        }
        // Either of two zeros may be the result.
        (Some(Arith::Maxnumf(_) | Arith::Minnumf(_)), _) => {
            let are_alike =
                arith::cmpi(b, Eq, is_negative_zero(b, lanes[0])?, is_negative_zero(b, lanes[1])?)?;
            vec![b.ori(are_alike, arith::cmpf(b, Une, lanes[0], lanes[1])?)?]
        }
        // The sign and the payload of a NaN are not defined, and a signalling one may or may not be made quiet.
        (_, Some(math::Op::Copysign(_))) => vec![is_number(lanes[1])?],
        (Some(Arith::Bitcast(_)), _) if result.ty().scalar().is_float() => {
            vec![is_number(b.convert(arith::bitcast, lanes[0], result.ty().scalar())?)?]
        }
        (Some(Arith::Bitcast(_)), _) if lanes[0].ty().is_float() => vec![is_number(lanes[0])?],
        (_, Some(math::Op::Clampf(_))) => vec![arith::cmpf(b, Ole, lanes[1], lanes[2])?],
        _ => Vec::new(),
    })
}

fn on_vectors<'a>(b: &Builder<'a>, op: Op<'a>, view: vector::Op<'a>) -> Conditions<'a> {
    let kind = match view {
        vector::Op::Contract(op) => Some(op.kind()),
        vector::Op::MultiReduction(op) => Some(op.kind()),
        vector::Op::Outerproduct(op) => Some(op.kind()),
        vector::Op::Reduction(op) => Some(op.kind()),
        vector::Op::Scan(op) => Some(op.kind()),
        _ => None,
    };
    let chooses_a_zero = matches!(kind, Some(CombiningKind::Minnumf | CombiningKind::Maxnumf));
    let mut conditions = Vec::new();
    if matches!(view, vector::Op::Shuffle(op) if op.mask().contains(&-1)) {
        conditions.push(b.constant(false)?);
    }
    for operand in op.operands().into_iter().filter(|operand| operand.ty().scalar().is_float()) {
        if op.isa::<vector::BitcastOp>() {
            for lane in b.lanes(operand)? {
                conditions.push(arith::cmpf(b, Ord, lane, lane)?);
            }
        } else if chooses_a_zero {
            for lane in b.lanes(operand)? {
                conditions.push(b.by(arith::xori, is_negative_zero(b, lane)?, 1)?);
            }
        }
    }
    Ok(conditions)
}
