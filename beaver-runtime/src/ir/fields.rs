//! Turns Rust's values into the attributes that a definition declares, and back.

use super::builder::Builder;
use super::builtin::{AffineMap, DenseElements};
use super::definition::Scope;
use super::handles::{Attribute, Type};
use super::misuse::refuse;
use super::op_definition::{declared_attribute, integer_type};
use super::types::IntoAttribute;
use crate::ffi::Attr;
use crate::support::Result;
use beaver_plan::__internal::dialect::{Holds, Sign};

/// A parameter or an attribute, as a builder function was given it.
#[doc(hidden)]
pub enum Given<'a> {
    Bool(bool),
    /// An integer, or the number of a case.
    Integer(i64),
    Float(f64),
    Text(String),
    Type(Type<'a>),
    Attribute(Attribute<'a>),
    Case(&'static str),
    /// A list, or an `Option`.
    List(Vec<Given<'a>>),
}

#[doc(hidden)]
pub trait Give<'a> {
    fn give(self) -> Given<'a>;
}

macro_rules! give {
    ($($kind:ty => $variant:ident;)*) => {$(
        impl<'a> Give<'a> for $kind {
            #[inline]
            fn give(self) -> Given<'a> {
                Given::$variant(self.into())
            }
        }
    )*};
}

give! {
    bool => Bool;
    i64 => Integer;
    f64 => Float;
    &str => Text;
    Type<'a> => Type;
    Attribute<'a> => Attribute;
    AffineMap<'a> => Attribute;
    DenseElements<'a> => Attribute;
}

impl<'a, T: Give<'a> + Copy> Give<'a> for &[T] {
    fn give(self) -> Given<'a> {
        Given::List(self.iter().copied().map(T::give).collect())
    }
}

impl<'a, T: Give<'a>> Give<'a> for Option<T> {
    fn give(self) -> Given<'a> {
        Given::List(self.into_iter().map(T::give).collect())
    }
}

/// The Rust type of a parameter or an attribute.
#[doc(hidden)]
pub trait Read<'a>: Sized {
    fn read(attribute: Attribute<'a>) -> Option<Self>;

    /// Reads an op's attribute, which an `Option` leaves out.
    fn read_field(attribute: Option<Attribute<'a>>) -> Option<Self> {
        Self::read(attribute?)
    }

    /// Reads an element of an `array<..>`.
    fn from_integer(_: i64) -> Option<Self> {
        None
    }
}

macro_rules! read {
    ($($kind:ty => $read:expr;)*) => {$(
        impl<'a> Read<'a> for $kind {
            fn read(attribute: Attribute<'a>) -> Option<Self> {
                $read(attribute)
            }
        }
    )*};
}

read! {
    f64 => Attribute::as_float;
    String => Attribute::as_string;
    Type<'a> => Attribute::as_type;
    Attribute<'a> => Some;
    AffineMap<'a> => AffineMap::of;
    DenseElements<'a> => DenseElements::of;
}

impl Read<'_> for bool {
    fn read(attribute: Attribute<'_>) -> Option<Self> {
        attribute.as_bool().or((attribute.raw.kind() == b"builtin.unit").then_some(true))
    }

    fn from_integer(value: i64) -> Option<Self> {
        Some(value != 0)
    }
}

impl Read<'_> for i64 {
    /// A `ui64` keeps its bits.
    fn read(attribute: Attribute<'_>) -> Option<Self> {
        attribute.as_i128().map(|value| value as i64)
    }

    fn from_integer(value: i64) -> Option<Self> {
        Some(value)
    }
}

impl<'a, T: Read<'a>> Read<'a> for Vec<T> {
    fn read(attribute: Attribute<'a>) -> Option<Self> {
        match attribute.elements() {
            Some(elements) => elements.into_iter().map(T::read).collect(),
            None => attribute.integers()?.into_iter().map(T::from_integer).collect(),
        }
    }
}

impl<'a, T: Read<'a>> Read<'a> for Option<T> {
    fn read(attribute: Attribute<'a>) -> Option<Self> {
        Self::read_field(attribute.elements()?.pop())
    }

    fn read_field(attribute: Option<Attribute<'a>>) -> Option<Self> {
        attribute.map_or(Some(None), |present| T::read(present).map(Some))
    }
}

impl<'a> Builder<'a> {
    /// The attribute for one of an op's fields, unless the op is to have none.
    pub(super) fn field_value(
        &self,
        dialect: Scope<'static>,
        holds: &Holds,
        given: &Given<'a>,
    ) -> Result<Option<Attr<'static>>> {
        match (holds, given) {
            (Holds::Unit, Given::Bool(false)) => Ok(None),
            (Holds::Optional(inner), Given::List(all)) => {
                all.first().map(|only| self.held(dialect, inner, only)).transpose()
            }
            _ => self.held(dialect, holds, given).map(Some),
        }
    }

    pub(crate) fn held(
        &self,
        dialect: Scope<'static>,
        holds: &Holds,
        given: &Given<'a>,
    ) -> Result<Attr<'static>> {
        let context = self.session.context;
        let made = match (given, holds) {
            (Given::Bool(_), Holds::Unit) => Some(context.unit()),
            (Given::Bool(value), _) => Some(context.boolean(*value)),
            (Given::Integer(number), Holds::Case(item, kind)) => {
                let numbering = dialect.described.definition.items[*item].numbering.as_ref();
                let width = numbering.map_or(64, |numbering| numbering.width);
                return self.case(kind.as_deref(), width, *number as u64);
            }
            (Given::Integer(value), Holds::Integer) => Some(context.i64(*value)),
            (Given::Integer(value), _) => {
                let keeps_bits = *holds == Holds::SizedInteger(64, Sign::Unsigned);
                let ty = integer_type(context, holds);
                ty.filter(|ty| keeps_bits || ty.holds_integer(*value))
                    .and_then(|ty| ty.integer(*value))
            }
            (Given::Float(value), Holds::F32) => context.f32_type().float(*value),
            (Given::Float(value), _) => context.f64_type().float(*value),
            (Given::Text(name), Holds::Symbol) if name.is_empty() => {
                return refuse("a symbol's name is empty", "give it a name");
            }
            (Given::Text(name), Holds::Symbol) => Some(context.symbol(name)),
            (Given::Text(text), _) => Some(context.string(text)),
            (Given::Type(kind), _) => Some(kind.into_attribute(self)?.raw),
            (Given::Attribute(attribute), _) => Some(attribute.into_attribute(self)?.raw),
            (Given::Case(case), Holds::Declared(name)) => {
                let item = declared_attribute(context, dialect, name);
                Some(item.make(context, &[context.string(case)]))
            }
            (Given::Case(case), _) => Some(context.string(case)),
            (Given::List(all), Holds::List(inner) | Holds::Optional(inner)) => {
                let elements = all.iter().map(|each| self.held(dialect, inner, each));
                Some(context.array(&elements.collect::<Result<Vec<_>>>()?))
            }
            (Given::List(all), Holds::DenseArray(width)) => {
                let number = |each: &Given<'a>| match *each {
                    Given::Bool(value) => Some(value.into()),
                    Given::Integer(value) => Some(value),
                    _ => None,
                };
                let numbers: Option<Vec<_>> = all.iter().map(number).collect();
                numbers.and_then(|numbers| context.dense_array(*width, &numbers))
            }
            (Given::List(_), _) => None,
        };
        match made {
            Some(attribute) => Ok(attribute),
            None => refuse(
                format!(
                    "a number is too large or too small for {}",
                    dialect.described.holds(holds)
                ),
                "give one that the attribute can hold",
            ),
        }
    }

    /// A case of an enum of `width` bits, in an attribute of this `kind` or else in an integer.
    pub(crate) fn case(
        &self,
        kind: Option<&str>,
        width: u32,
        number: u64,
    ) -> Result<Attr<'static>> {
        let context = self.session.context;
        let make = || match kind {
            Some(kind) => context.case(kind, width, number),
            None => context.integer_type(width).integer(number),
        };
        if let Some(attribute) = make() {
            return Ok(attribute);
        }
        let kind = kind.unwrap_or_default();
        self.session.require_dialect(kind.split('.').next().unwrap_or(kind), kind)?;
        make().map_or_else(
            || refuse(format!("the linked MLIR lacks `#{kind}`"), "build Beaver with MLIR 22.1.8"),
            Ok,
        )
    }
}
