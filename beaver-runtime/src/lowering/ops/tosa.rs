//! TOSA ops that MLIR's lowering refuses or gets wrong.

use super::tensors::reinterpret;
use crate::error::Result;
use crate::lowering::emit::{Emitter, FloatOrder, Order, rewrite_each};
use crate::lowering::refusals::refuse;
use crate::native::ir::{Op, Value};
use crate::native::types::Type;

/// Their lowering takes every integer for a signed one.
const SIGNED: [&str; 16] = [
    "tosa.abs",
    "tosa.argmax",
    "tosa.avg_pool2d",
    "tosa.conv2d",
    "tosa.conv3d",
    "tosa.depthwise_conv2d",
    "tosa.greater",
    "tosa.greater_equal",
    "tosa.intdiv",
    "tosa.matmul",
    "tosa.maximum",
    "tosa.minimum",
    "tosa.mul",
    "tosa.reduce_max",
    "tosa.reduce_min",
    "tosa.transpose_conv2d",
];

fn is_unsigned(value: Value<'_>) -> bool {
    value.kind().scalar().is_unsigned()
}

pub(crate) fn expand(module: Op<'_>) -> Result<()> {
    if let Some(op) = module.walk().find(|op| op.is_any(&SIGNED) && op.operands().any(is_unsigned))
    {
        return refuse(
            op,
            "TOSA defines it only for signed integers",
            "widen its operands with `tosa.cast`",
        );
    }
    rewrite_each(module, |op| {
        let emit = Emitter::before(op);
        let replacement = match op.name_bytes() {
            b"tosa.cast"
                if op
                    .operands()
                    .chain(op.results())
                    .all(|value| value.kind().shape().is_some()) =>
            {
                let (source, kind) = (op.operand(0), op.result().kind());
                emit.generate(kind, &emit.sizes(source), |emit, index| {
                    cast(emit, emit.read(source, index), kind.scalar())
                })
            }
            _ => return,
        };
        op.replace(&[replacement]);
    });
    Ok(())
}

fn cast<'c>(emit: Emitter<'c>, value: Value<'c>, to: Type<'c>) -> Value<'c> {
    let (from, context) = (value.kind(), emit.context());
    let signless =
        |kind: Type<'c>| kind.integer_width().map_or(kind, |width| context.integer_type(width));
    let (value, plain) = (reinterpret(emit, value, signless(from)), signless(to));
    let has_sign = !from.is_unsigned() && from.bits() != Some(1);
    let converted = match (from.is_float(), to.is_float()) {
        _ if value.kind() == plain => value,
        (false, false) if to.bits() == Some(1) => emit.is(value, Order::Unequal, 0),
        (false, false) if to.bits() < from.bits() => emit.convert("arith.trunci", value, plain),
        (false, false) => {
            emit.convert(if has_sign { "arith.extsi" } else { "arith.extui" }, value, plain)
        }
        (false, true) => {
            emit.convert(if has_sign { "arith.sitofp" } else { "arith.uitofp" }, value, to)
        }
        (true, true) if to.bits() > from.bits() => emit.convert("arith.extf", value, to),
        (true, true) if to.bits() < from.bits() => emit.convert("arith.truncf", value, to),
        (true, true) => {
            emit.convert("arith.truncf", emit.convert("arith.extf", value, context.f64_type()), to)
        }
        (true, false) => {
            saturate(emit, emit.convert("arith.extf", value, context.f64_type()), to, plain)
        }
    };
    reinterpret(emit, converted, to)
}

/// Rounds an `f64` to the nearest integer of type `to`, whose signless form is `plain`.
fn saturate<'c>(emit: Emitter<'c>, value: Value<'c>, to: Type<'c>, plain: Type<'c>) -> Value<'c> {
    let number = |number| emit.float(value.kind(), number);
    let bits = to.bits().unwrap_or(64).min(64);
    if bits == 1 {
        return emit.by(
            "arith.xori",
            emit.compare_floats(value, FloatOrder::Equal, number(0.0)),
            1,
        );
    }
    let (name, lowest, highest) = match to.is_unsigned() {
        true => ("arith.fptoui", 0, (1i128 << bits) - 1),
        false => ("arith.fptosi", -1i128 << (bits - 1), (1i128 << (bits - 1)) - 1),
    };
    let rounded = emit.same("math.roundeven", &[value]);
    let limits = [
        (FloatOrder::Less, lowest, lowest),
        (FloatOrder::AtLeast, highest + 1, highest),
        (FloatOrder::Unordered, 0, 0),
    ];
    limits.into_iter().fold(emit.convert(name, rounded, plain), |inside, (order, bound, result)| {
        let is_outside = emit.compare_floats(rounded, order, number(bound as f64));
        emit.select(is_outside, emit.integer(plain, result as i64), inside)
    })
}
