//! Views of the integer and float attributes, which are exact at any width.

use super::ap_int::ApInt;
use super::scalars::FloatType;
use super::view::{declare_view, known};
use crate::ffi::{Arithmetic, Attr};
use crate::ir::builder::Builder;
use crate::ir::handles::{Attribute, Type};
use crate::ir::misuse::refuse;
use crate::support::Result;
use std::cmp::Ordering;
use std::fmt::Display;
use std::num::FpCategory;

fn from_bits<'a>(b: &Builder<'a>, bits: &ApInt, ty: Type<'a>) -> Result<Attribute<'a>> {
    b.session.check_own(ty.session)?;
    match ty.raw.number_from_words(bits.width(), &bits.words()) {
        Some(raw) => Ok(b.session.attribute(raw)),
        None => refuse(
            format!("{} bits cannot make a `{ty}`", bits.width()),
            "give it the type's width with `sext`, `zext` or `trunc`",
        ),
    }
}

fn bits_of(number: Attribute<'_>) -> ApInt {
    let (width, words) = known(number.raw.number_words());
    known(ApInt::from_words(width, &words).ok())
}

declare_view! {
    /// `5 : i32`, `true`, `0 : index` and the like.
    IntegerAttr(Attribute) if |raw| raw.is_integer()
}

impl<'a> IntegerAttr<'a> {
    /// `value` in an integer type or `index`.
    ///
    /// # Errors
    ///
    /// If `ty` is no such type, or cannot hold the value.
    pub fn new(b: &Builder<'a>, value: i128, ty: Type<'a>) -> Result<Self> {
        b.integer_attribute(value, ty).map(Self)
    }

    /// The integer with exactly these bits. An `index` has 64.
    ///
    /// # Errors
    ///
    /// If `ty` is not an integer type or `index`, or has another width.
    pub fn from_bits(b: &Builder<'a>, bits: &ApInt, ty: Type<'a>) -> Result<Self> {
        if !ty.raw.is_integer_like() {
            return refuse(
                format!("an integer cannot have the type `{ty}`"),
                "give an integer type",
            );
        }
        from_bits(b, bits, ty).map(Self)
    }

    /// Its bits.
    pub fn bits(self) -> ApInt {
        bits_of(self.0)
    }

    /// Its type.
    pub fn ty(self) -> Type<'a> {
        known(self.0.ty())
    }
}

declare_view! {
    /// `1.5 : f32` and the like, in any built-in float type.
    ///
    /// Each result is the nearest float of its type, and a tie goes to the even one. A result that is too large is an
    /// infinity, or else a NaN, or else the largest number, by what the type has. `==` compares types and bits.
    #[doc(alias = "APFloat")]
    FloatAttr(Attribute) if |raw| raw.float_kind().is_some()
}

macro_rules! arithmetic {
    ($($(#[$about:meta])* $name:ident => $operation:ident $sign:literal;)*) => {$(
        $(#[$about])*
        ///
        /// # Errors
        ///
        /// If the types differ, or the type has nothing like the result, as for [`new`](Self::new).
        #[expect(clippy::should_implement_trait, reason = "an operator should not return a `Result`")]
        pub fn $name(self, other: Self) -> Result<Self> {
            self.combine(Arithmetic::$operation, $sign, other)
        }
    )*};
}

impl<'a> FloatAttr<'a> {
    /// The float of the type `ty` that is nearest to `value`.
    ///
    /// # Errors
    ///
    /// If `ty` is not a built-in float type, or has nothing like `value`. The types of 4 and 6 bits have only finite
    /// numbers, and `f8E8M0FNU` has no negative ones.
    pub fn new(b: &Builder<'a>, value: f64, ty: Type<'a>) -> Result<Self> {
        b.session.check_own(ty.session)?;
        Self::rounded(format_args!("{value:?}"), ty, ty.raw.float(value))
    }

    /// The float with exactly these bits.
    ///
    /// # Errors
    ///
    /// If `ty` is not a built-in float type, or has another width.
    pub fn from_bits(b: &Builder<'a>, bits: &ApInt, ty: Type<'a>) -> Result<Self> {
        if FloatType::of(ty).is_none() {
            return refuse(
                format!("a float cannot have the type `{ty}`"),
                "give a floating-point type",
            );
        }
        from_bits(b, bits, ty).map(Self)
    }

    fn rounded(what: impl Display, ty: Type<'a>, made: Option<Attr<'static>>) -> Result<Self> {
        let help = match FloatType::of(ty) {
            Some(_) => "use a type that has such values",
            None => "give a floating-point type",
        };
        match made.and_then(|raw| Self::of(ty.session.attribute(raw))) {
            Some(made) => Ok(made),
            None => refuse(format!("{what} cannot make a `{ty}`"), help),
        }
    }

    /// Its bits.
    pub fn bits(self) -> ApInt {
        bits_of(self.0)
    }

    /// The nearest `f64`. That is exact for every type but `f80` and `f128`.
    pub fn to_f64(self) -> f64 {
        known(self.as_float())
    }

    /// Its type.
    pub fn ty(self) -> FloatType<'a> {
        known(self.0.ty().and_then(FloatType::of))
    }

    /// The nearest float of the type `ty`.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    pub fn convert(self, ty: Type<'a>) -> Result<Self> {
        self.session.check_own(ty.session)?;
        Self::rounded(format_args!("`{self}`"), ty, self.raw.float_as(ty.raw))
    }

    arithmetic! {
        /// The sum.
        add => Add "+";
        /// The difference.
        sub => Subtract "-";
        /// The product.
        mul => Multiply "*";
        /// The quotient.
        div => Divide "/";
    }

    fn combine(self, operation: Arithmetic, sign: &str, other: Self) -> Result<Self> {
        self.session.check_own(other.session)?;
        if self.ty() != other.ty() {
            let message = format!("`{self}` and `{other}` have different types");
            return refuse(message, "give them one type with `convert`");
        }
        let made = self.raw.float_arithmetic(operation, other.raw);
        Self::rounded(format_args!("`{self}` {sign} `{other}`"), *self.ty(), made)
    }

    /// Compares the two exactly, whatever their types. The two zeros are equal, and a NaN gives `None`.
    pub fn compare(self, other: Self) -> Option<Ordering> {
        self.raw.float_order(other.raw)
    }

    /// Whether it is a NaN, an infinity, zero, subnormal or normal in its own type.
    pub fn classify(self) -> FpCategory {
        known(self.raw.float_category())
    }

    /// Whether it has a minus sign, as `-0.0` has.
    pub fn is_sign_negative(self) -> bool {
        self.raw.is_negative_float()
    }
}

impl<'a> Builder<'a> {
    /// The float of any width that is nearest to `value`.
    ///
    /// # Errors
    ///
    /// As for [`FloatAttr::new`].
    pub fn float_attribute(&self, value: f64, ty: Type<'a>) -> Result<Attribute<'a>> {
        FloatAttr::new(self, value, ty).map(Attribute::from)
    }
}
