//! TOSA's ops whose lowering in MLIR fails, or differs from the specification.

use crate::ir::{Builder, DYNAMIC, Op, Type, Value};
use crate::stock::emit::{CAST, CmpI};
use crate::support::Result;

pub(in crate::stock) fn expand<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    b.old_rewrite_each(module, |name| match name {
        b"tosa.resize" => Some(resize),
        b"tosa.rescale" => Some(rescale),
        b"tosa.tile" => Some(tile),
        _ => None,
    })
}

/// An integer of any type as an `i64`.
fn widen<'a>(b: &Builder<'a>, value: Value<'a>, is_unsigned: bool) -> Result<Value<'a>> {
    let ty = value.raw.ty();
    let name = if is_unsigned || ty.is_unsigned() { "arith.extui" } else { "arith.extsi" };
    b.old_convert_to(
        name,
        b.old_convert_to(CAST, value, b.session.ty(ty.signless()))?,
        b.integer_type(64)?,
    )
}

fn narrow<'a>(b: &Builder<'a>, value: Value<'a>, to: Type<'a>) -> Result<Value<'a>> {
    b.old_convert_to(
        CAST,
        b.old_convert_to("arith.trunci", value, b.session.ty(to.raw.signless()))?,
        to,
    )
}

fn is_ranked(op: Op<'_>) -> bool {
    [op.operand(0), op.result(0)].iter().flatten().all(|value| value.ty().shape().is_some())
}

/// MLIR's lowering ends in a reshape, which can work out only one dynamic size.
fn tile<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let source = op.operand(0)?;
    let ty = op.result(0)?.ty();
    let copies = op
        .raw
        .operand(1)
        .defining_op()
        .and_then(|shape| shape.attribute("values")?.dense_elements());
    let is_open =
        is_ranked(op) && ty.raw.sizes().iter().filter(|size| **size == DYNAMIC).count() > 1;
    let Some(copies) = copies.filter(|copies| is_open && copies.iter().all(|count| *count > 0))
    else {
        return Ok(());
    };
    let lengths = b.sizes(source)?;
    let sizes =
        lengths.iter().zip(copies).map(|(length, count)| b.old_by("arith.muli", *length, count));
    let tiled = b.old_generate(ty, &sizes.collect::<Result<Vec<_>>>()?, |index| {
        let within = index
            .iter()
            .zip(&lengths)
            .map(|(index, length)| b.old_same("arith.remui", &[*index, *length]));
        b.read(source, &within.collect::<Result<Vec<_>>>()?)
    })?;
    b.replace(op, &[tiled])
}

/// MLIR divides toward zero, so a place before the first pixel gets a negative weight.
fn resize<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let source = op.operand(0)?;
    let result = op.result(0)?;
    let numbers =
        |operand| op.raw.operand(operand).defining_op()?.attribute("values")?.dense_elements();
    let is_integer = b.scalar_of(source).integer_width().is_some();
    let (true, Some(scale), Some(offset), Some(border)) =
        (is_integer && is_ranked(op), numbers(1), numbers(2), numbers(3))
    else {
        return Ok(());
    };
    let bounds = b.sizes(source)?;
    let mut sizes = bounds.clone();
    for axis in 0..2 {
        let span =
            b.old_by("arith.muli", b.old_by("arith.subi", bounds[axis + 1], 1)?, scale[2 * axis])?;
        let span = b.old_by("arith.addi", span, border[axis] - offset[axis])?;
        sizes[axis + 1] =
            b.old_by("arith.addi", b.old_by("arith.divsi", span, scale[2 * axis + 1])?, 1)?;
    }
    let resized = b.old_generate(result.ty(), &sizes, |index| {
        // Along each axis, the pixel before and the pixel after, each with its weight.
        let mut neighbours = Vec::new();
        for axis in 0..2 {
            let place = b.old_by(
                "arith.addi",
                b.old_by("arith.muli", index[axis + 1], scale[2 * axis + 1])?,
                offset[axis],
            )?;
            let before = b.old_by("arith.floordivsi", place, scale[2 * axis])?;
            let past = b.subi(place, b.old_by("arith.muli", before, scale[2 * axis])?)?;
            let last = b.old_by("arith.subi", bounds[axis + 1], 1)?;
            let inside = |pixel| b.minsi(b.old_by("arith.maxsi", pixel, 0)?, last);
            let left = b.subi(b.index_of(scale[2 * axis])?, past)?;
            neighbours.push([
                (inside(before)?, left),
                (inside(b.old_by("arith.addi", before, 1)?)?, past),
            ]);
        }
        let pixel = |y, x| widen(b, b.read(source, &[index[0], y, x, index[3]])?, false);
        if !op.raw.has_flag("mode", "BILINEAR") {
            let nearest = |[(before, left), (after, past)]: [(Value<'a>, Value<'a>); 2]| {
                b.select(b.old_cmpi(past, CmpI::Sge, left)?, after, before)
            };
            return narrow(
                b,
                pixel(nearest(neighbours[0])?, nearest(neighbours[1])?)?,
                b.scalar_of(result),
            );
        }
        let mut sum = b.whole(0, b.integer_type(64)?)?;
        for (y, y_weight) in neighbours[0] {
            for (x, x_weight) in neighbours[1] {
                let weight = b.index_cast(b.muli(y_weight, x_weight)?, sum.ty())?;
                sum = b.addi(sum, b.muli(pixel(y, x)?, weight)?)?;
            }
        }
        narrow(b, sum, b.scalar_of(result))
    })?;
    b.replace(op, &[resized])
}

/// MLIR takes a zero point that is not a constant for a signed number.
fn rescale<'a>(b: &Builder<'a>, op: Op<'a>) -> Result<()> {
    let [source, multipliers, shifts, input_zero, output_zero] = op.operands()[..] else {
        return Ok(());
    };
    let result = op.result(0)?;
    let flag = |name| op.attribute(name).and_then(|flag| flag.as_bool()) == Some(true);
    if !is_ranked(op) || op.operands()[1..].iter().all(|operand| operand.raw.constant().is_some()) {
        return Ok(());
    }
    let is_unsigned = flag("output_unsigned") || result.raw.ty().scalar().is_unsigned();
    let bits = b.scalar_of(result).integer_width().unwrap_or(32);
    let (lowest, highest) = if is_unsigned {
        (0, (1i128 << bits) - 1)
    } else {
        (-1 << (bits - 1), (1 << (bits - 1)) - 1)
    };
    let rescaled = b.old_generate(result.ty(), &b.sizes(source)?, |index| {
        let first = b.index_of(0)?;
        let channel =
            if flag("per_channel") { index.last().copied().unwrap_or(first) } else { first };
        let read = |tensor, index: &[Value<'a>], is_unsigned| {
            widen(b, b.read(tensor, index)?, is_unsigned)
        };
        let value = b.subi(
            read(source, index, flag("input_unsigned"))?,
            read(input_zero, &[first], flag("input_unsigned"))?,
        )?;
        let shift = read(shifts, &[channel], false)?;
        let mut half = b.old_by(
            "arith.shrui",
            b.old_same("arith.shli", &[b.whole(1, shift.ty())?, shift])?,
            1,
        )?;
        if flag("scale32") && op.raw.has_flag("rounding_mode", "DOUBLE_ROUND") {
            let up = b.old_by("arith.addi", half, 1 << 30)?;
            let down = b.old_by("arith.subi", half, 1 << 30)?;
            let twice = b.select(b.old_is(value, CmpI::Sge, 0)?, up, down)?;
            half = b.select(b.old_is(shift, CmpI::Sgt, 31)?, twice, half)?;
        }
        let product = b.muli(value, read(multipliers, &[channel], false)?)?;
        let scaled = b.old_same("arith.shrsi", &[b.addi(product, half)?, shift])?;
        let moved = b.addi(scaled, read(output_zero, &[first], is_unsigned)?)?;
        narrow(
            b,
            b.old_by("arith.minsi", b.old_by("arith.maxsi", moved, lowest)?, highest)?,
            b.scalar_of(result),
        )
    })?;
    b.replace(op, &[rescaled])
}
