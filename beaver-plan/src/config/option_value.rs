//! The values that options of passes can have, and their conversions from Rust and from JSON.

use serde_json::Value;
use std::collections::BTreeMap;

/// The value of a pass option. Made with `into()` from a `bool`, number, string or list of them.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum OptionValue {
    /// `true` or `false`.
    Bool(bool),
    /// An integer, which must fit the option's type.
    Integer(i128),
    /// A finite number.
    Float(f64),
    /// A string, a path or the name of an enum case.
    Text(String),
    /// The elements of a list option.
    List(Vec<OptionValue>),
}

macro_rules! option_value_from {
    ($variant:ident: $($source:ty),*) => {$(
        impl From<$source> for OptionValue {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
option_value_from!(Bool: bool);
option_value_from!(Integer: i8, i16, i32, i64, u8, u16, u32, u64);
option_value_from!(Float: f64);
option_value_from!(Text: &str, String);

impl From<usize> for OptionValue {
    fn from(value: usize) -> Self {
        Self::Integer(value as i128)
    }
}

impl<T: Into<OptionValue>> From<Vec<T>> for OptionValue {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<OptionValue>, const N: usize> From<[T; N]> for OptionValue {
    fn from(items: [T; N]) -> Self {
        Vec::from(items).into()
    }
}

impl OptionValue {
    #[doc(hidden)]
    pub fn to_json(&self) -> Value {
        match self {
            Self::Bool(value) => (*value).into(),
            Self::Integer(value) => serde_json::Number::from_i128(*value).into(),
            Self::Float(value) => (*value).into(),
            Self::Text(value) => value.as_str().into(),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
        }
    }

    pub(crate) fn from_json(value: &Value) -> Option<Self> {
        Some(match value {
            Value::Bool(value) => Self::Bool(*value),
            Value::Number(number) if number.is_f64() => Self::Float(number.as_f64()?),
            Value::Number(number) => Self::Integer(number.as_i128()?),
            Value::String(text) => Self::Text(text.clone()),
            Value::Array(items) => {
                Self::List(items.iter().map(Self::from_json).collect::<Option<_>>()?)
            }
            Value::Null | Value::Object(_) => return None,
        })
    }

    /// This value with each of its integers as a float.
    pub(crate) fn with_floats(self) -> Self {
        match self {
            Self::Integer(value) => Self::Float(value as f64),
            Self::List(items) => Self::List(items.into_iter().map(Self::with_floats).collect()),
            other => other,
        }
    }

    /// Every string in this value.
    #[doc(hidden)]
    pub fn texts(&self) -> Vec<&str> {
        match self {
            Self::Text(text) => vec![text],
            Self::List(items) => items.iter().flat_map(Self::texts).collect(),
            _ => Vec::new(),
        }
    }
}

/// The checked options of a pass, by name.
pub type OptionValues = BTreeMap<String, OptionValue>;
