//! Turns Rust's values into the attributes that a definition declares, and back.

use super::builder::Builder;
use super::builtin::{AffineMap, DenseElements, FloatAttr, IntegerAttr};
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
    /// An integer that may need more than 64 bits, with whether those are unsigned.
    Wide(i128, bool),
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
    i8 => Integer;
    i16 => Integer;
    i32 => Integer;
    i64 => Integer;
    u8 => Integer;
    u16 => Integer;
    u32 => Integer;
    f32 => Float;
    String => Text;
    IntegerAttr<'a> => Attribute;
    FloatAttr<'a> => Attribute;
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

impl<'a, T: Give<'a>> Give<'a> for Vec<T> {
    fn give(self) -> Given<'a> {
        Given::List(self.into_iter().map(T::give).collect())
    }
}

macro_rules! wide {
    ($($kind:ty)*) => {$(
        impl<'a> Give<'a> for $kind {
            fn give(self) -> Given<'a> {
                Given::Wide(self as i128, <$kind>::MIN == 0)
            }
        }
    )*};
}

wide!(u64 i128 u128);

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

    fn from_float(_: f64) -> Option<Self> {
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
    IntegerAttr<'a> => IntegerAttr::of;
    FloatAttr<'a> => FloatAttr::of;
    u128 => |number| IntegerAttr::of(number)?.bits().to_unsigned();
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

macro_rules! read_numbers {
    ($($integer:ty)*; $($float:ty)*) => {
        $(impl Read<'_> for $integer {
            /// A number keeps its bits, as a `ui64` does in an `i64`.
            fn read(attribute: Attribute<'_>) -> Option<Self> {
                attribute.as_i128().map(|value| value as Self)
            }

            fn from_integer(value: i64) -> Option<Self> {
                Some(value as Self)
            }
        })*
        $(impl Read<'_> for $float {
            fn read(attribute: Attribute<'_>) -> Option<Self> {
                Self::from_float(attribute.as_float()?)
            }

            fn from_float(value: f64) -> Option<Self> {
                Some(value as Self)
            }
        })*
    };
}

read_numbers!(i8 i16 i32 i64 i128 u8 u16 u32 u64; f32 f64);

impl<'a, T: Read<'a>> Read<'a> for Vec<T> {
    fn read(attribute: Attribute<'a>) -> Option<Self> {
        if let Some(elements) = attribute.raw.elements().or_else(|| attribute.raw.symbol_path()) {
            return elements
                .into_iter()
                .map(|raw| T::read(Attribute { raw, ..attribute }))
                .collect();
        }
        match attribute.integers() {
            Some(integers) => integers.into_iter().map(T::from_integer).collect(),
            None => attribute.floats()?.into_iter().map(T::from_float).collect(),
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
    pub(crate) fn field_value(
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
            (&Given::Wide(bits, is_unsigned), _) => {
                // Only a `ui128` holds a `u128` whose highest bit is set.
                let is_large = is_unsigned && bits < 0;
                let fits = |ty: &crate::ffi::Type<'_>| {
                    if is_large { ty.integer_width() == Some(128) } else { ty.holds_integer(bits) }
                };
                integer_type(context, holds).filter(fits).and_then(|ty| ty.integer(bits))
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
            (Given::List(all), Holds::DenseFloats(width)) => {
                let number = |each: &Given<'a>| {
                    if let Given::Float(value) = each { Some(*value) } else { None }
                };
                all.iter()
                    .map(number)
                    .collect::<Option<Vec<_>>>()
                    .map(|numbers| context.dense_floats(*width, &numbers))
            }
            (Given::List(all), Holds::NestedSymbol) => {
                let names = all.iter().filter_map(|each| {
                    if let Given::Text(name) = each { Some(name.as_str()) } else { None }
                });
                match &Vec::from_iter(names)[..] {
                    path @ [root, inner @ ..] if !path.contains(&"") => {
                        Some(context.nested_symbol(root, inner))
                    }
                    _ => return refuse("a symbol's name is empty", "give it a name"),
                }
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
