//! Types and attributes, and the builder's functions that make them.

use super::builder::Builder;
use super::handles::{Attribute, Type};
use super::misuse::refuse;
use crate::ffi::{Attr, Type as RawType, types};
use crate::support::{Error, ErrorKind, Result};
use std::fmt;

/// A size, stride or offset that is known only at run time, which MLIR writes as `?`.
pub const DYNAMIC: i64 = types::DYNAMIC;

impl<'a> Type<'a> {
    /// The sizes of a ranked tensor, memref or vector.
    pub fn shape(self) -> Option<Vec<i64>> {
        self.raw.shape()
    }

    /// The element type of a tensor, memref or vector.
    pub fn element(self) -> Option<Type<'a>> {
        self.raw.element().map(|raw| Type { raw, ..self })
    }

    /// The element type of a tensor, memref or vector, and any other type itself.
    pub fn scalar(self) -> Type<'a> {
        Type { raw: self.raw.scalar(), ..self }
    }

    /// The number of bits of an integer type.
    pub fn integer_width(self) -> Option<u32> {
        self.raw.integer_width()
    }

    /// The number of bits of a floating-point type.
    pub fn float_width(self) -> Option<u32> {
        if self.is_float() { self.raw.bits() } else { None }
    }

    /// The stride along each axis of a strided memref, and its offset, in elements. Any may be [`DYNAMIC`].
    pub fn strides_and_offset(self) -> Option<(Vec<i64>, i64)> {
        self.raw.strides_and_offset()
    }

    /// Whether it is a floating-point type.
    pub fn is_float(self) -> bool {
        self.raw.is_float()
    }

    /// Whether it is `index`.
    pub fn is_index(self) -> bool {
        self.raw.is_index()
    }

    /// Whether it is a vector.
    pub fn is_vector(self) -> bool {
        self.raw.is_vector()
    }

    /// Whether it is a memref.
    pub fn is_memref(self) -> bool {
        self.raw.is_memref()
    }

    /// Whether it is a tensor.
    pub fn is_tensor(self) -> bool {
        self.raw.is_tensor()
    }

    /// An error about it, for its verifier to return.
    pub fn error(self, message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Callback, format!("`{self}` is not valid: {}", message.into()))
    }

    /// melior's handle to it.
    pub fn to_melior(self) -> melior::ir::Type<'a> {
        self.raw.to_melior()
    }
}

impl<'a> Attribute<'a> {
    /// Its value, if it is an integer that an `i64` can hold.
    pub fn as_integer(self) -> Option<i64> {
        self.raw.as_integer()
    }

    /// Its value, if it is a float.
    pub fn as_float(self) -> Option<f64> {
        self.raw.as_float()
    }

    /// Its value, if it is `true` or `false`.
    pub fn as_bool(self) -> Option<bool> {
        self.raw.as_bool()
    }

    /// Its text, if it is a string or a reference to a symbol.
    pub fn as_string(self) -> Option<String> {
        self.raw.as_string().or_else(|| self.raw.as_symbol()).map(String::from)
    }

    /// Its value, if it holds a type.
    pub fn as_type(self) -> Option<Type<'a>> {
        self.raw.as_type().map(|raw| Type { raw, session: self.session })
    }

    /// Its elements, if it is an array of attributes.
    pub fn elements(self) -> Option<Vec<Attribute<'a>>> {
        Some(self.raw.elements()?.into_iter().map(|raw| Attribute { raw, ..self }).collect())
    }

    /// An error about it, for its verifier to return.
    pub fn error(self, message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Callback, format!("`{self}` is not valid: {}", message.into()))
    }

    /// melior's handle to it.
    pub fn to_melior(self) -> melior::ir::Attribute<'a> {
        self.raw.to_melior()
    }
}

macro_rules! display {
    ($($format:ident for $name:ident),*) => {$(
        impl fmt::$format for $name<'_> {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.raw, formatter)
            }
        }
    )*};
}

display!(Display for Type, Debug for Type, Display for Attribute, Debug for Attribute);

/// What can be an attribute: an `i64`, `f64`, `bool`, string, [`Type`], one of melior's attributes,
/// or a slice of any of these.
pub trait IntoAttribute<'a> {
    /// Makes the attribute in `builder`'s context.
    ///
    /// # Errors
    ///
    /// If the value belongs to another context.
    fn into_attribute(self, builder: &Builder<'a>) -> Result<Attribute<'a>>;
}

macro_rules! into_attribute {
    ($($source:ty => |$value:ident, $context:pat_param| $make:expr;)*) => {$(
        impl<'a> IntoAttribute<'a> for $source {
            fn into_attribute(self, builder: &Builder<'a>) -> Result<Attribute<'a>> {
                let ($value, $context) = (self, builder.session.context);
                let raw: Option<Attr<'_>> = $make;
                match raw.filter(|raw| raw.context().unbound() == builder.session.context) {
                    Some(raw) => Ok(Attribute { raw: raw.unbound(), session: builder.session }),
                    None => refuse("this attribute belongs to another context", "make it again with this builder"),
                }
            }
        }
    )*};
}

into_attribute! {
    i64 => |value, context| Some(context.i64(value));
    f64 => |value, context| context.f64_type().float(value);
    bool => |value, context| Some(context.boolean(value));
    &str => |text, context| Some(context.string(text));
    &String => |text, context| Some(context.string(text));
    Type<'_> => |ty, _| Some(ty.raw.to_attribute());
    Attribute<'_> => |attribute, _| Some(attribute.raw);
    melior::ir::Attribute<'_> => |attribute, _| Some(Attr::of(attribute));
}

impl<'a, T: IntoAttribute<'a> + Clone> IntoAttribute<'a> for &[T] {
    fn into_attribute(self, builder: &Builder<'a>) -> Result<Attribute<'a>> {
        let element =
            |element: &T| Ok(element.clone().into_attribute(builder)?.into_attribute(builder)?.raw);
        let elements: Vec<_> = self.iter().map(element).collect::<Result<_>>()?;
        Ok(Attribute { raw: builder.session.context.array(&elements), session: builder.session })
    }
}

macro_rules! simple_types {
    ($($name:ident => |$context:ident| $make:expr;)*) => {$(
        #[doc = concat!("The type `", stringify!($name), "`.")]
        pub fn $name(&self) -> Type<'a> {
            let $context = self.session.context;
            Type { raw: $make, session: self.session }
        }
    )*};
}

/// Types and attributes.
impl<'a> Builder<'a> {
    simple_types! {
        f16 => |context| context.f16_type();
        f32 => |context| context.f32_type();
        f64 => |context| context.f64_type();
        i1 => |context| context.integer_type(1);
        i8 => |context| context.integer_type(8);
        i32 => |context| context.integer_type(32);
        i64 => |context| context.integer_type(64);
        index => |context| context.index_type();
    }

    /// Any type, from its text, such as `vector<4xf32>` or `!toy.array`.
    ///
    /// # Errors
    ///
    /// If the text does not parse, or names a dialect that is not loaded.
    pub fn parse_type(&self, text: &str) -> Result<Type<'a>> {
        self.require_dialects_in(text)?;
        let raw = self.checked(&format!("parse the type `{text}`"), || {
            self.session.context.parse_type(text)
        })?;
        Ok(Type { raw, session: self.session })
    }

    /// Any attribute, from its text, such as `dense<[1, 2]> : tensor<2xi32>`.
    ///
    /// # Errors
    ///
    /// If the text does not parse, or names a dialect that is not loaded.
    pub fn parse_attribute(&self, text: &str) -> Result<Attribute<'a>> {
        self.require_dialects_in(text)?;
        let raw = self.checked(&format!("parse the attribute `{text}`"), || {
            self.session.context.parse_attribute(text)
        })?;
        Ok(Attribute { raw, session: self.session })
    }

    /// A reference to the symbol `name`.
    pub fn symbol(&self, name: &str) -> Attribute<'a> {
        Attribute { raw: self.session.context.symbol(name), session: self.session }
    }

    /// One of melior's types, made in [this context](Self::context).
    ///
    /// # Errors
    ///
    /// If the type belongs to another context.
    pub fn adopt_type(&self, ty: melior::ir::Type<'_>) -> Result<Type<'a>> {
        let raw = RawType::of(ty).unbound();
        if raw.context() != self.session.context {
            return refuse(
                "this type belongs to another context",
                "make it in `builder.context()`",
            );
        }
        Ok(Type { raw, session: self.session })
    }
}
