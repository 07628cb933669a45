//! TOSA's ops on elements and on shapes.

use super::function::{Function, Link, require};
use super::types::{BOOL, Element, F32, I32, Kind, Type, Value, list};

pub(super) const ELEMENTS: [Element; 6] =
    [F32, F32, I32, I32, Element::Integer(8), Element::Float("f16")];
pub(super) const ARITHMETIC: &[Link] = &[binary, binary, unary, clamp, clamp, cast, select, reduce];
pub(super) const SHAPES: &[Link] =
    &[reshape, transpose, slice, concat, pad, tile, reverse, reduce, pool];

fn call(
    f: &mut Function,
    name: &str,
    operands: &[String],
    attributes: &str,
    ty: &Type,
) -> Option<Value> {
    let (names, types): (Vec<_>, Vec<_>) =
        operands.iter().filter_map(|typed| typed.split_once(" : ")).unzip();
    Some(f.op(
        ty,
        format!("tosa.{name} {} {{{attributes}}} : ({}) -> {ty}", list(names), list(types)),
    ))
}

fn constant(f: &mut Function, ty: &Type, dense: &str) -> String {
    f.op(ty, format!("\"tosa.const\"() <{{values = {dense} : {ty}}}> : () -> {ty}")).typed()
}

fn operand(f: &mut Function, ty: &Type) -> String {
    if !ty.is_plain() || f.one_in(2) {
        return f.operand(ty).typed();
    }
    let dense = f.dense(ty);
    constant(f, ty, &dense)
}

fn shape(f: &mut Function, numbers: &[usize]) -> String {
    let name = f.fresh(&BOOL.scalar());
    let rank = numbers.len();
    f.line(format!("{name} = tosa.const_shape {{values = dense<[{}]> : tensor<{rank}xindex>}} : () -> !tosa.shape<{rank}>", list(numbers)));
    format!("{name} : !tosa.shape<{rank}>")
}

fn zero(f: &mut Function, element: Element) -> String {
    constant(
        f,
        &Type::new(Kind::Tensor, element, &[1]),
        if element.is_float() { "dense<0.0>" } else { "dense<0>" },
    )
}

fn nan_mode(f: &mut Function, value: &Value) -> &'static str {
    if value.ty.element.is_float() && f.one_in(3) { "nan_mode = IGNORE" } else { "" }
}

/// An operand that may be broadcast to `ty`.
fn stretched(f: &mut Function, ty: &Type) -> String {
    let ty =
        ty.shaped(ty.shape.iter().map(|size| if f.one_in(4) { 1.into() } else { *size }).collect());
    operand(f, &ty)
}

fn binary(f: &mut Function, value: &Value) -> Option<Value> {
    let name = f.word(match value.ty.element {
        BOOL => "logical_and logical_or logical_xor",
        Element::Float(_) => "add sub mul maximum minimum equal greater greater_equal",
        I32 => {
            "add sub mul intdiv maximum minimum equal greater greater_equal bitwise_and bitwise_xor"
        }
        _ => "mul bitwise_and bitwise_or",
    });
    let other = stretched(f, &value.ty);
    let mut operands = f.either_order(value.typed(), other).to_vec();
    let element = match name {
        "equal" | "greater" | "greater_equal" => BOOL,
        "mul" if value.ty.element.is_integer() => I32,
        _ => value.ty.element,
    };
    if name == "mul" {
        let shift = if value.ty.element == I32 { f.pick(&[0, 0, 0, 1, 3]) } else { 0 };
        operands.push(constant(
            f,
            &Type::new(Kind::Tensor, Element::Integer(8), &[1]),
            &format!("dense<{shift}>"),
        ));
    }
    let attributes = if name.ends_with("imum") { nan_mode(f, value) } else { "" };
    call(f, name, &operands, attributes, &value.ty.of(element))
}

fn unary(f: &mut Function, value: &Value) -> Option<Value> {
    let name = f.word(match value.ty.element {
        BOOL => "logical_not identity",
        Element::Float(_) => "abs negate negate ceil floor exp log reciprocal rsqrt sigmoid tanh",
        I32 => "abs negate clz bitwise_not",
        _ => "negate bitwise_not",
    });
    let mut operands = vec![value.typed()];
    if name == "negate" {
        operands.extend([(); 2].map(|()| zero(f, value.ty.element)));
    }
    call(f, name, &operands, "", &value.ty)
}

fn clamp(f: &mut Function, value: &Value) -> Option<Value> {
    let element = value.ty.element;
    let bounds: &[&str] = match element {
        F32 => &[
            "0xFF800000",
            "-3.40282347E+38",
            "-2.0",
            "0.0",
            "1.0",
            "6.0",
            "3.40282347E+38",
            "0x7F800000",
        ],
        Element::Integer(8) => &["-128", "-5", "0", "1", "6", "127"],
        _ => return None,
    };
    let mut chosen = [(); 2].map(|()| f.below(bounds.len()));
    chosen.sort_unstable();
    let [low, high] = chosen.map(|position| bounds[position]);
    let attributes = format!(
        "min_val = {low} : {element}, max_val = {high} : {element}, {}",
        nan_mode(f, value)
    );
    call(f, "clamp", &[value.typed()], attributes.trim_end_matches(", "), &value.ty)
}

fn cast(f: &mut Function, value: &Value) -> Option<Value> {
    let to = if f.one_in(6) { BOOL } else { f.pick(&ELEMENTS) };
    call(f, "cast", &[value.typed()], "", &value.ty.of(to))
}

fn select(f: &mut Function, value: &Value) -> Option<Value> {
    let (condition, ty, first) = if value.ty.element == BOOL {
        let ty = value.ty.of(F32);
        (value.typed(), ty.clone(), stretched(f, &ty))
    } else {
        (stretched(f, &value.ty.of(BOOL)), value.ty.clone(), value.typed())
    };
    let other = stretched(f, &ty);
    let [first, second] = f.either_order(first, other);
    call(f, "select", &[condition, first, second], "", &ty)
}

fn reduce(f: &mut Function, value: &Value) -> Option<Value> {
    let name = f.word(match value.ty.element {
        BOOL => "reduce_all reduce_any",
        F32 | I32 => "reduce_sum reduce_max reduce_min reduce_product argmax",
        _ => "reduce_max reduce_min argmax",
    });
    let axis = f.below(value.ty.rank());
    let mut ty = value.ty.clone();
    *ty.shape.get_mut(axis)? = 1.into();
    if name == "argmax" {
        ty.element = I32;
        ty.shape.remove(axis);
    }
    let mode = if name.ends_with("max") || name.ends_with("min") { nan_mode(f, value) } else { "" };
    call(
        f,
        name,
        &[value.typed()],
        format!("axis = {axis} : i32, {mode}").trim_end_matches(", "),
        &ty,
    )
}

fn reshape(f: &mut Function, value: &Value) -> Option<Value> {
    let sizes = f.factors(value.ty.count());
    let operands = [value.typed(), shape(f, &sizes)];
    call(f, "reshape", &operands, "", &value.ty.sized(&sizes))
}

fn transpose(f: &mut Function, value: &Value) -> Option<Value> {
    require(value.ty.rank() > 0)?;
    let order = f.permutation(value.ty.rank());
    let ty = value.ty.shaped(order.iter().map(|axis| value.ty.shape[*axis]).collect());
    call(f, "transpose", &[value.typed()], &format!("perms = array<i32: {}>", list(order)), &ty)
}

fn slice(f: &mut Function, value: &Value) -> Option<Value> {
    require(value.ty.rank() > 0)?;
    let sizes = Vec::from_iter(
        value.ty.sizes().into_iter().map(|size| if f.one_in(2) { size } else { 1 + f.below(size) }),
    );
    let starts = Vec::from_iter(
        value.ty.sizes().iter().zip(&sizes).map(|(whole, size)| f.below(whole - size + 1)),
    );
    let operands = [value.typed(), shape(f, &starts), shape(f, &sizes)];
    call(f, "slice", &operands, "", &value.ty.sized(&sizes))
}

fn concat(f: &mut Function, value: &Value) -> Option<Value> {
    let axis = f.below(value.ty.rank());
    let mut ty = value.ty.clone();
    let mut parts = vec![value.typed()];
    for _ in 0..f.below(3) {
        let mut part = value.ty.clone();
        *part.shape.get_mut(axis)? = f.size(Kind::Vector).into();
        ty.shape[axis] = ty.shape[axis] + part.shape[axis];
        parts.insert(f.below(parts.len() + 1), operand(f, &part));
    }
    require(ty.rank() > 0)?;
    call(f, "concat", &parts, &format!("axis = {axis} : i32"), &ty)
}

fn pad(f: &mut Function, value: &Value) -> Option<Value> {
    require(value.ty.rank() > 0)?;
    let amounts = Vec::from_iter((0..2 * value.ty.rank()).map(|_| f.pick(&[0, 0, 0, 1, 2])));
    let ty = value.ty.shaped(
        value
            .ty
            .shape
            .iter()
            .zip(amounts.chunks(2))
            .map(|(size, ends)| *size + (ends[0] + ends[1]).into())
            .collect(),
    );
    let operands = [value.typed(), shape(f, &amounts), operand(f, &value.ty.sized(&[1]))];
    call(f, "pad", &operands, "", &ty)
}

fn tile(f: &mut Function, value: &Value) -> Option<Value> {
    require(value.ty.rank() > 0)?;
    let copies = Vec::from_iter(value.ty.shape.iter().map(|_| f.pick(&[1, 1, 2])));
    let ty = value.ty.shaped(
        value.ty.shape.iter().zip(&copies).map(|(size, copies)| *size * (*copies).into()).collect(),
    );
    let operands = [value.typed(), shape(f, &copies)];
    call(f, "tile", &operands, "", &ty)
}

fn reverse(f: &mut Function, value: &Value) -> Option<Value> {
    require(value.ty.rank() > 0)?;
    let axis = f.below(value.ty.rank());
    call(f, "reverse", &[value.typed()], &format!("axis = {axis} : i32"), &value.ty)
}

fn pool(f: &mut Function, value: &Value) -> Option<Value> {
    let [batch, height, width, channels] = value.ty.sizes()[..] else { return None };
    require(value.ty.is_plain() && matches!(value.ty.element, F32 | Element::Integer(8)))?;
    let kernel = [1 + f.below(height), 1 + f.below(width)];
    let ty = value.ty.sized(&[batch, height + 1 - kernel[0], width + 1 - kernel[1], channels]);
    let attributes = format!(
        "kernel = array<i64: {}>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>",
        list(kernel)
    );
    call(f, "max_pool2d", &[value.typed()], &attributes, &ty)
}
