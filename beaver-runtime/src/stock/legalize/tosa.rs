//! TOSA ops that MLIR's lowering refuses or gets wrong.

use super::tensor_elements::reinterpret;
use super::tosa_numerics;
use super::unsupported::refuse;
use crate::ffi::{Op, Type, Value};
use crate::stock::dealloc::copy::copy_of;
use crate::stock::emit::{CmpF, CmpI, Emitter, rewrite_each};
use crate::stock::passes::{stock_pass, with_builder};
use crate::support::Result;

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
    value.ty().scalar().is_unsigned()
}

stock_pass!("beaver::expand-tosa", |module| {
    expand(module)?;
    with_builder(module, tosa_numerics::expand)
});

fn expand(module: Op<'_>) -> Result<()> {
    if let Some(op) = module.walk().find(|op| op.is_any(&SIGNED) && op.operands().any(is_unsigned))
    {
        let message = "TOSA defines it only for signed integers";
        return refuse(op, message, "widen its operands with `tosa.cast`");
    }
    crate::stock::legalize::tosa_shapes::fold(module)?;
    rewrite_each(module, |op| {
        if op.dialect() != b"tosa"
            || !op
                .operands()
                .chain(op.results())
                .all(|value| !value.ty().is_tensor() || value.ty().shape().is_some())
        {
            return;
        }
        let emit = Emitter::before(op);
        let is_float = || op.result().ty().scalar().is_float();
        let replacement = match op.name_bytes() {
            b"tosa.cast" => map(emit, op, cast),
            b"tosa.clamp" if is_unsigned(op.operand(0)) => {
                map(emit, op, |emit, value, ty| clamp_unsigned(emit, op, value, ty))
            }
            b"tosa.reduce_max" | b"tosa.reduce_min" if is_float() => reduce_floats(emit, op),
            b"tosa.max_pool2d" if is_float() || is_unsigned(op.operand(0)) => pool(emit, op),
            b"tosa.argmax" if op.operand(0).ty().scalar().is_float() => argmax_floats(emit, op),
            b"tosa.variable" => return declare_variable(emit, op),
            b"tosa.variable_read" => {
                let ty = op.result().ty();
                let unit = emit.context().unit();
                let copy = copy_of(emit, variable(emit, op, ty));
                let attributes = [("restrict", unit), ("writable", unit)];
                emit.op("bufferization.to_tensor", &[copy], &[ty], &attributes).result()
            }
            b"tosa.variable_write" => {
                let operands = [op.operand(0), variable(emit, op, op.operand(0).ty())];
                emit.op(
                    "bufferization.materialize_in_destination",
                    &operands,
                    &[],
                    &[("writable", emit.context().unit())],
                );
                return op.erase();
            }
            b"tosa.const" | b"tosa.rescale" | b"tosa.resize" => return,
            _ => return drop_signs(op),
        };
        op.replace(&[replacement]);
    });
    Ok(())
}

fn map<'c>(
    emit: Emitter<'c>,
    op: Op<'c>,
    element: impl FnOnce(Emitter<'c>, Value<'c>, Type<'c>) -> Value<'c>,
) -> Value<'c> {
    let source = op.operand(0);
    let ty = op.result().ty();
    emit.generate(ty, &emit.sizes(source), |emit, index| {
        element(emit, emit.read(source, index), ty.scalar())
    })
}

/// The op does the same to signed and unsigned integers, and its lowering knows only the former.
fn drop_signs(op: Op<'_>) {
    if op.regions().len() > 0 || op.is_terminator() {
        return;
    }
    for (position, operand) in
        op.operands().enumerate().filter(|(_, operand)| is_unsigned(*operand))
    {
        let signless = operand.ty().scalar().signless();
        let cast = Emitter::before(op).convert("tensor.bitcast", operand, signless);
        op.set_operand(position, cast);
    }
    for result in op.results().filter(|result| is_unsigned(*result)) {
        let ty = result.ty().with_element(result.ty().scalar().signless());
        Emitter::after(op).interpose("tensor.bitcast", result, ty, &[]);
    }
}

fn clamp_unsigned<'c>(emit: Emitter<'c>, op: Op<'c>, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
    let plain = reinterpret(emit, value, emit.context().integer_type(ty.bits().unwrap_or(8)));
    let bounds = [("arith.maxui", "min_val"), ("arith.minui", "max_val")];
    let clamped = bounds
        .iter()
        .fold(plain, |value, (name, bound)| emit.by(name, value, op.integer(bound).unwrap_or(0)));
    reinterpret(emit, clamped, ty)
}

fn ignores_nan(op: Op<'_>) -> bool {
    op.attribute("nan_mode").is_some_and(|mode| mode.to_string().contains("IGNORE"))
}

/// The larger or the smaller of two floats or unsigned integers.
///
/// MLIR starts such a search at a finite float, which is the result if all others are infinite. Not every type has an
/// infinity, so here it starts at one of the elements.
fn extremum<'c>(emit: Emitter<'c>, op: Op<'c>, pair: [Value<'c>; 2]) -> Value<'c> {
    let ty = pair[0].ty();
    let name = match (op.is("tosa.reduce_min"), ignores_nan(op)) {
        _ if ty.is_unsigned() => "arith.maxui",
        (true, true) => "arith.minnumf",
        (true, false) => "arith.minimumf",
        (false, true) => "arith.maxnumf",
        (false, false) => "arith.maximumf",
    };
    let pair = pair.map(|value| reinterpret(emit, value, ty.signless()));
    reinterpret(emit, emit.same(name, &pair), ty)
}

fn reduce_floats<'c>(emit: Emitter<'c>, op: Op<'c>) -> Value<'c> {
    let source = op.operand(0);
    let axis = op.integer("axis").unwrap_or(0) as usize;
    let mut sizes = emit.sizes(source);
    let Some(length) = sizes.get_mut(axis).map(|size| std::mem::replace(size, emit.index(1)))
    else {
        return source;
    };
    emit.generate(op.result().ty(), &sizes, |emit, index| {
        emit.fold(&[length], emit.read(source, index), &|emit, along, so_far| {
            let next = emit.read(source, &[&index[..axis], along, &index[axis + 1..]].concat());
            extremum(emit, op, [so_far, next])
        })
    })
}

fn argmax_floats<'c>(emit: Emitter<'c>, op: Op<'c>) -> Value<'c> {
    let source = op.operand(0);
    let axis = op.integer("axis").unwrap_or(0) as usize;
    let ty = op.result().ty();
    let mut sizes = emit.sizes(source);
    let length = sizes.remove(axis);
    emit.generate(ty, &sizes, |emit, index| {
        let best = emit.fold(&[length], emit.index(0), &|emit, along, best| {
            let [old, new] = [best, along[0]]
                .map(|at| emit.read(source, &[&index[..axis], &[at], &index[axis..]].concat()));
            let [old_is_nan, new_is_nan] =
                [old, new].map(|value| emit.compare_floats(value, CmpF::Uno, value));
            let order =
                if ignores_nan(op) { [new_is_nan, old_is_nan] } else { [old_is_nan, new_is_nan] };
            let wins_by_nan =
                emit.same("arith.andi", &[emit.by("arith.xori", order[0], 1), order[1]]);
            emit.select(
                emit.same("arith.ori", &[emit.compare_floats(old, CmpF::Olt, new), wins_by_nan]),
                along[0],
                best,
            )
        });
        emit.convert("arith.index_cast", best, ty.scalar())
    })
}

fn pool<'c>(emit: Emitter<'c>, op: Op<'c>) -> Value<'c> {
    let source = op.operand(0);
    let [kernel, stride, pad] = ["kernel", "stride", "pad"].map(|name| op.integers(name));
    let bounds = emit.sizes(source);
    let mut sizes = bounds.clone();
    for axis in 0..2 {
        let room = emit.by(
            "arith.addi",
            bounds[axis + 1],
            pad[2 * axis] + pad[2 * axis + 1] - kernel[axis],
        );
        sizes[axis + 1] = emit.by("arith.addi", emit.by("arith.divsi", room, stride[axis]), 1);
    }
    emit.generate(op.result().ty(), &sizes, |emit, index| {
        let read = |emit: Emitter<'c>, offset: &[Value<'c>]| {
            let mut at = index.to_vec();
            // In the padding it takes the nearest element, which is in the window as well.
            for axis in 0..2 {
                let corner = emit.by(
                    "arith.subi",
                    emit.by("arith.muli", index[axis + 1], stride[axis]),
                    pad[2 * axis],
                );
                let inside =
                    emit.by("arith.maxsi", emit.same("arith.addi", &[corner, offset[axis]]), 0);
                at[axis + 1] =
                    emit.same("arith.minsi", &[inside, emit.by("arith.subi", bounds[axis + 1], 1)]);
            }
            emit.read(source, &at)
        };
        let window = [emit.index(kernel[0]), emit.index(kernel[1])];
        emit.fold(&window, read(emit, &[emit.index(0); 2]), &|emit, offset, so_far| {
            extremum(emit, op, [so_far, read(emit, offset)])
        })
    })
}

/// Through `ml_program`, a tensor that was read would change with the next write.
fn declare_variable<'c>(emit: Emitter<'c>, op: Op<'c>) {
    let context = emit.context();
    let shape = op.attribute("var_shape").and_then(|shape| shape.dense_elements());
    let (Some(name), Some(element)) =
        (op.attribute("sym_name"), op.attribute("type").and_then(|ty| ty.as_type()))
    else {
        return;
    };
    let Some(shape) = shape.filter(|shape| shape.iter().all(|size| *size >= 0)) else { return };
    let attributes = [
        ("sym_name", name),
        ("sym_visibility", context.string("private")),
        ("type", element.buffer(Some(&shape), element).to_attribute()),
        ("initial_value", op.attribute("initial_value").unwrap_or(context.unit())),
    ];
    emit.op("memref.global", &[], &[], &attributes);
    op.erase();
}

fn variable<'c>(emit: Emitter<'c>, op: Op<'c>, tensor: Type<'c>) -> Value<'c> {
    let name = op.attribute("name").and_then(|name| name.as_string()).unwrap_or_default();
    let ty = tensor.scalar().buffer(tensor.shape().as_deref(), tensor);
    emit.op("memref.get_global", &[], &[ty], &[("name", emit.context().symbol(&name))]).result()
}

fn cast<'c>(emit: Emitter<'c>, value: Value<'c>, to: Type<'c>) -> Value<'c> {
    let from = value.ty();
    let context = emit.context();
    let value = reinterpret(emit, value, from.signless());
    let plain = to.signless();
    let has_sign = !from.is_unsigned() && from.bits() != Some(1);
    let converted = match (from.is_float(), to.is_float()) {
        _ if value.ty() == plain => value,
        (false, false) if to.bits() == Some(1) => emit.is(value, CmpI::Ne, 0),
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
    let number = |number| emit.float(value.ty(), number);
    let bits = to.bits().unwrap_or(64).min(64);
    if bits == 1 {
        return emit.by("arith.xori", emit.compare_floats(value, CmpF::Oeq, number(0.0)), 1);
    }
    let (name, lowest, highest) = match to.is_unsigned() {
        true => ("arith.fptoui", 0, (1i128 << bits) - 1),
        false => ("arith.fptosi", -1i128 << (bits - 1), (1i128 << (bits - 1)) - 1),
    };
    let rounded = emit.same("math.roundeven", &[value]);
    let limits =
        [(CmpF::Olt, lowest, lowest), (CmpF::Oge, highest + 1, highest), (CmpF::Uno, 0, 0)];
    limits.into_iter().fold(emit.convert(name, rounded, plain), |inside, (order, bound, result)| {
        let is_outside = emit.compare_floats(rounded, order, number(bound as f64));
        emit.select(is_outside, emit.integer(plain, result as i64), inside)
    })
}
