//! TOSA's ops whose lowering in MLIR fails, or differs from the specification.

use super::tosa_shapes::constant;
use crate::dialects::arith;
use crate::dialects::arith::CmpIPredicate::{Sge, Sgt};
use crate::dialects::tosa::{self, ResizeMode, RoundingMode};
use crate::ir::{Builder, DYNAMIC, Op, Type, Value};
use crate::stock::shorthand::{Cast, shape, unrealized_cast};
use crate::stock::types::{is_unranked_tensor, is_unsigned, signless, types_of};
use crate::support::Result;

pub(super) fn expand<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    b.rewrite_each(module, |op| match tosa::Op::of(op) {
        Some(_) if types_of(op).any(is_unranked_tensor) => Ok(()),
        Some(tosa::Op::Resize(op)) => resize(b, op),
        Some(tosa::Op::Rescale(op)) => rescale(b, op),
        Some(tosa::Op::Tile(op)) => tile(b, op),
        _ => Ok(()),
    })
}

/// An integer of any type as an `i64`.
fn widen<'a>(b: &Builder<'a>, value: Value<'a>, as_unsigned: bool) -> Result<Value<'a>> {
    let ty = value.ty();
    let extend: Cast = if as_unsigned || is_unsigned(ty) { arith::extui } else { arith::extsi };
    b.convert(extend, b.convert(unrealized_cast, value, signless(b, ty)?)?, b.i64())
}

fn narrow<'a>(b: &Builder<'a>, value: Value<'a>, to: Type<'a>) -> Result<Value<'a>> {
    b.convert(unrealized_cast, b.convert(arith::trunci, value, signless(b, to)?)?, to)
}

/// MLIR's lowering ends in a reshape, which can work out only one dynamic size.
fn tile<'a>(b: &Builder<'a>, op: tosa::TileOp<'a>) -> Result<()> {
    let source = op.input1();
    let ty = op.output().ty();
    let is_open = shape(op.output()).iter().filter(|size| **size == DYNAMIC).count() > 1;
    let copies = constant(op.multiples()).filter(|copies| copies.iter().all(|count| *count > 0));
    let (true, Some(copies)) = (is_open, copies) else { return Ok(()) };
    let lengths = b.sizes(source)?;
    let sizes = lengths.iter().zip(copies).map(|(length, count)| b.by(arith::muli, *length, count));
    let tiled = b.generate(ty, &sizes.collect::<Result<Vec<_>>>()?, |index| {
        let within =
            index.iter().zip(&lengths).map(|(index, length)| arith::remui(b, *index, *length));
        b.read(source, &within.collect::<Result<Vec<_>>>()?)
    })?;
    b.replace(*op, &[tiled])
}

/// MLIR divides toward zero, so a place before the first pixel gets a negative weight.
fn resize<'a>(b: &Builder<'a>, op: tosa::ResizeOp<'a>) -> Result<()> {
    let source = op.input();
    let result = op.output();
    let is_integer = source.ty().scalar().integer_width().is_some();
    let (true, Some(scale), Some(offset), Some(border)) =
        (is_integer, constant(op.scale()), constant(op.offset()), constant(op.border()))
    else {
        return Ok(());
    };
    let bounds = b.sizes(source)?;
    let mut sizes = bounds.clone();
    for axis in 0..2 {
        let span = b.by(arith::muli, b.by(arith::subi, bounds[axis + 1], 1)?, scale[2 * axis])?;
        let span = b.by(arith::addi, span, border[axis] - offset[axis])?;
        sizes[axis + 1] = b.by(arith::addi, b.by(arith::divsi, span, scale[2 * axis + 1])?, 1)?;
    }
    let resized = b.generate(result.ty(), &sizes, |index| {
        // Along each axis, the pixel before and the pixel after, each with its weight.
        let mut neighbours = Vec::new();
        for axis in 0..2 {
            let place = b.by(
                arith::addi,
                b.by(arith::muli, index[axis + 1], scale[2 * axis + 1])?,
                offset[axis],
            )?;
            let before = b.by(arith::floordivsi, place, scale[2 * axis])?;
            let past = b.subi(place, b.by(arith::muli, before, scale[2 * axis])?)?;
            let last = b.by(arith::subi, bounds[axis + 1], 1)?;
            let inside = |pixel| b.minsi(b.by(arith::maxsi, pixel, 0)?, last);
            let left = b.subi(b.index_of(scale[2 * axis])?, past)?;
            neighbours
                .push([(inside(before)?, left), (inside(b.by(arith::addi, before, 1)?)?, past)]);
        }
        let pixel = |y, x| widen(b, b.read(source, &[index[0], y, x, index[3]])?, false);
        if op.mode() != ResizeMode::Bilinear {
            let nearest = |[(before, left), (after, past)]: [(Value<'a>, Value<'a>); 2]| {
                b.select(arith::cmpi(b, Sge, past, left)?, after, before)
            };
            return narrow(
                b,
                pixel(nearest(neighbours[0])?, nearest(neighbours[1])?)?,
                result.ty().scalar(),
            );
        }
        let mut sum = b.whole(0, b.i64())?;
        for (y, y_weight) in neighbours[0] {
            for (x, x_weight) in neighbours[1] {
                let weight = b.index_cast(b.muli(y_weight, x_weight)?, sum.ty())?;
                sum = b.addi(sum, b.muli(pixel(y, x)?, weight)?)?;
            }
        }
        narrow(b, sum, result.ty().scalar())
    })?;
    b.replace(*op, &[resized])
}

/// MLIR takes a zero point that is not a constant for a signed number.
fn rescale<'a>(b: &Builder<'a>, op: tosa::RescaleOp<'a>) -> Result<()> {
    let source = op.input();
    let result = op.output();
    let parameters = [op.multiplier(), op.shift(), op.input_zp(), op.output_zp()];
    if parameters.iter().all(|parameter| parameter.raw.constant().is_some()) {
        return Ok(());
    }
    let is_unsigned = op.output_unsigned() || is_unsigned(result.ty());
    let bits = result.ty().scalar().integer_width().unwrap_or(32);
    let (lowest, highest) = if is_unsigned {
        (0, (1i128 << bits) - 1)
    } else {
        (-1 << (bits - 1), (1 << (bits - 1)) - 1)
    };
    let rescaled = b.generate(result.ty(), &b.sizes(source)?, |index| {
        let first = b.index_of(0)?;
        let channel = if op.per_channel() { index.last().copied().unwrap_or(first) } else { first };
        let read = |tensor, index: &[Value<'a>], is_unsigned| {
            widen(b, b.read(tensor, index)?, is_unsigned)
        };
        let value = b.subi(
            read(source, index, op.input_unsigned())?,
            read(op.input_zp(), &[first], op.input_unsigned())?,
        )?;
        let shift = read(op.shift(), &[channel], false)?;
        let mut half = b.by(arith::shrui, arith::shli(b, b.whole(1, shift.ty())?, shift)?, 1)?;
        if op.scale32() && op.rounding_mode() == RoundingMode::DoubleRound {
            let up = b.by(arith::addi, half, 1 << 30)?;
            let down = b.by(arith::subi, half, 1 << 30)?;
            let twice = b.select(b.is(value, Sge, 0)?, up, down)?;
            half = b.select(b.is(shift, Sgt, 31)?, twice, half)?;
        }
        let product = b.muli(value, read(op.multiplier(), &[channel], false)?)?;
        let scaled = arith::shrsi(b, b.addi(product, half)?, shift)?;
        let moved = b.addi(scaled, read(op.output_zp(), &[first], is_unsigned)?)?;
        narrow(
            b,
            b.by(arith::minsi, b.by(arith::maxsi, moved, lowest)?, highest)?,
            result.ty().scalar(),
        )
    })?;
    b.replace(*op, &[rescaled])
}
