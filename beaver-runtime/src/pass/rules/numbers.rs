//! Moves numbers between Rust and the constants of a rule.
//!
//! A number fits a type only if reading it back gives the same. So a signed Rust type sees a signless integer as
//! signed and an unsigned one as unsigned, and no rule ever computes with a value that was cut or rounded.

use crate::ffi::{Attr, Type as RawType};
use crate::ir::{ApInt, Attribute, IntegerAttr, Type, Value};

/// What `constant(..)` can hold.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "a constant in a rule cannot be a `{Self}`",
    label = "this is no number",
    note = "use one of Rust's integers or floats, `bool` or `ApInt`"
)]
pub trait Number: Sized {
    /// The number in a scalar constant, if this type can hold it.
    fn read(constant: Attribute<'_>) -> Option<Self>;

    /// The number as a constant of the scalar type `ty`, if it fits.
    fn write<'a>(&self, ty: Type<'a>) -> Option<Attribute<'a>>;

    /// Whether a scalar constant is this number.
    fn is(&self, constant: Attribute<'_>) -> bool {
        constant.ty().and_then(|ty| self.write(ty)) == Some(constant)
    }

    fn is_same(&self, other: &Self) -> bool;
}

/// A float literal without a suffix. As in MLIR's text, it stands for the nearest value of its type.
#[doc(hidden)]
pub struct Nearest(pub f64);

fn is_number(ty: RawType<'_>) -> bool {
    ty.is_float() || ty.is_integer_like()
}

/// Makes a constant of `ty`. One of a dialect's own types holds its number as a `fallback`.
fn typed<'a>(
    ty: Type<'a>,
    fallback: impl FnOnce() -> RawType<'static>,
    make: impl FnOnce(RawType<'static>) -> Option<Attr<'static>>,
) -> Option<Attribute<'a>> {
    let holder = if is_number(ty.raw) { ty.raw } else { fallback() };
    make(holder).map(|raw| ty.session.attribute(raw))
}

/// An integer constant as a number. `is_signed` says how to read one whose type has no sign.
fn integer_in(constant: Attr<'_>, is_signed: bool) -> Option<i128> {
    let value = constant.as_i128()?;
    if value == 0 || (value > 1) {
        return Some(value);
    }
    let ty = constant.ty()?;
    let width = ty.integer_width().unwrap_or(64);
    match (is_signed, value) {
        _ if ty.signless() != ty => Some(value),
        (true, 1) if width == 1 => Some(-1),
        (false, ..0) if width == 127 => Some(value & i128::MAX),
        (false, ..0) => (width < 127).then(|| value + (1 << width)),
        _ => Some(value),
    }
}

/// Whether an integer constant is `value`. One is also the `true` of an `i1`.
fn is_integer(constant: Attr<'_>, value: i128, is_signed: bool) -> bool {
    if value == 1 {
        return constant.as_i128() == Some(1);
    }
    integer_in(constant, is_signed) == Some(value)
}

fn write_integer(value: i128, is_signed: bool, ty: Type<'_>) -> Option<Attribute<'_>> {
    if ty.is_float() {
        let float = value as f64;
        return if float as i128 == value { float.write(ty) } else { None };
    }
    let make =
        |ty: RawType<'static>| ty.integer(value).filter(|made| is_integer(*made, value, is_signed));
    typed(ty, || ty.raw.context().integer_type(64), make)
}

macro_rules! integers {
    ($($kind:ty)*) => {$(
        impl Number for $kind {
            #[inline]
            fn read(constant: Attribute<'_>) -> Option<Self> {
                Self::try_from(integer_in(constant.raw, Self::MIN != 0)?).ok()
            }

            fn write<'a>(&self, ty: Type<'a>) -> Option<Attribute<'a>> {
                write_integer(i128::try_from(*self).ok()?, Self::MIN != 0, ty)
            }

            #[inline]
            fn is(&self, constant: Attribute<'_>) -> bool {
                match i128::try_from(*self) {
                    Ok(value) if constant.raw.is_integer() => is_integer(constant.raw, value, Self::MIN != 0),
                    _ => constant.ty().and_then(|ty| self.write(ty)) == Some(constant),
                }
            }

            fn is_same(&self, other: &Self) -> bool {
                self == other
            }
        }
    )*};
}

integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

impl Number for f64 {
    fn read(constant: Attribute<'_>) -> Option<Self> {
        let value = constant.as_float()?;
        (value.is_nan() || constant.raw.ty()?.float(value) == Some(constant.raw)).then_some(value)
    }

    fn write<'a>(&self, ty: Type<'a>) -> Option<Attribute<'a>> {
        let made = typed(ty, || ty.raw.context().f64_type(), |ty| ty.float(*self))?;
        made.as_float()?.is_same(self).then_some(made)
    }

    fn is(&self, constant: Attribute<'_>) -> bool {
        Self::read(constant).is_some_and(|value| value.is_same(self))
    }

    fn is_same(&self, other: &Self) -> bool {
        self.to_bits() == other.to_bits() || (self.is_nan() && other.is_nan())
    }
}

impl Number for f32 {
    fn read(constant: Attribute<'_>) -> Option<Self> {
        let value = f64::read(constant)?;
        f64::from(value as f32).is_same(&value).then_some(value as f32)
    }

    fn write<'a>(&self, ty: Type<'a>) -> Option<Attribute<'a>> {
        f64::from(*self).write(ty)
    }

    fn is(&self, constant: Attribute<'_>) -> bool {
        f64::from(*self).is(constant)
    }

    fn is_same(&self, other: &Self) -> bool {
        f64::from(*self).is_same(&f64::from(*other))
    }
}

impl Number for Nearest {
    fn read(constant: Attribute<'_>) -> Option<Self> {
        f64::read(constant).map(Self)
    }

    fn write<'a>(&self, ty: Type<'a>) -> Option<Attribute<'a>> {
        let made = typed(ty, || ty.raw.context().f64_type(), |ty| ty.float(self.0))?;
        let rounded = made.as_float()?;
        (rounded.is_finite() && (rounded == 0.0) == (self.0 == 0.0)).then_some(made)
    }

    fn is_same(&self, other: &Self) -> bool {
        self.0.is_same(&other.0)
    }
}

impl Number for bool {
    fn read(constant: Attribute<'_>) -> Option<Self> {
        constant.as_bool()
    }

    fn write<'a>(&self, ty: Type<'a>) -> Option<Attribute<'a>> {
        let make = |ty: RawType<'static>| {
            if ty.integer_width() == Some(1) { ty.integer(*self) } else { None }
        };
        typed(ty, || ty.raw.context().integer_type(1), make)
    }

    fn is_same(&self, other: &Self) -> bool {
        self == other
    }
}

impl Number for ApInt {
    fn read(constant: Attribute<'_>) -> Option<Self> {
        IntegerAttr::of(constant).map(IntegerAttr::bits)
    }

    fn write<'a>(&self, ty: Type<'a>) -> Option<Attribute<'a>> {
        if ty.is_float() {
            return None;
        }
        let make = |ty: RawType<'static>| ty.number_from_words(self.width(), &self.words());
        typed(ty, || ty.raw.context().integer_type(self.width()), make)
    }

    fn is_same(&self, other: &Self) -> bool {
        self == other
    }
}

#[doc(hidden)]
pub fn is_same_number<N: Number>(first: &N, second: &N) -> bool {
    first.is_same(second)
}

/// What `value` is as a constant, with a splat as its one element.
pub(super) fn scalar_constant(value: Value<'_>) -> Option<Attribute<'_>> {
    let constant = value.constant()?;
    let constant = constant.splat().unwrap_or(constant);
    // An `llvm.mlir.constant` may hold its number in a wider type than its result has.
    let scalar = value.raw.ty().scalar();
    match constant.raw.ty() {
        Some(own) if own != scalar && is_number(own) && is_number(scalar) => None,
        _ => Some(constant),
    }
}
