//! Passes an integer such as an `i4`, which no call from Rust can take or give, in the next wider type that one can.

use crate::artifact::Number;
use crate::dialects::arith;
use crate::ir::{Builder, Type, Value};
use crate::jit::Array;
use crate::support::Result;

/// The width of a scalar's or a vector's integers, if they need a carrier.
pub(super) fn odd_width(ty: Type<'_>) -> Option<u32> {
    let scalar = ty.raw.scalar();
    let is_plain = scalar.is_signless() && !ty.is_tensor() && !ty.is_memref();
    scalar
        .integer_width()
        .filter(|width| is_plain && *width < 128 && ![1, 8, 16, 32, 64].contains(width))
}

/// The type that a function takes or gives in place of `ty`.
pub(super) fn carrier(ty: Type<'_>) -> Type<'_> {
    let Some(width) = odd_width(ty) else { return ty };
    let wide = ty.raw.context().integer_type(width.next_power_of_two().max(8));
    ty.session.ty(ty.raw.with_element(wide))
}

pub(super) fn unpack<'a>(b: &Builder<'a>, carried: Value<'a>, ty: Type<'a>) -> Result<Value<'a>> {
    if carried.ty() == ty { Ok(carried) } else { arith::trunci(b, carried, ty) }
}

pub(super) fn pack<'a>(b: &Builder<'a>, value: Value<'a>) -> Result<Value<'a>> {
    let ty = carrier(value.ty());
    if value.ty() == ty { Ok(value) } else { arith::extui(b, value, ty) }
}

/// Has each array that is a carrier read as the narrower integers in it, which take as many bytes.
pub(super) fn narrow(arrays: &mut [Array], widths: &[Option<u32>]) {
    for (array, width) in arrays.iter_mut().zip(widths) {
        let Some(bits) = *width else { continue };
        let number = Number::Integer { bits, is_unsigned: false };
        if matches!(array.number, Number::Integer { .. }) && array.number.size() == number.size() {
            array.number = number;
        }
    }
}
