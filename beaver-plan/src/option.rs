//! The values and types of pass options.

use crate::error::{Problem, quoted_list};
use crate::step::Node;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::PathBuf;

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

/// A step's checked options.
#[derive(Clone, Debug, Default)]
#[doc(hidden)]
pub struct Options {
    pub values: BTreeMap<String, OptionValue>,
    /// Options that hold steps.
    pub pipelines: BTreeMap<String, Vec<Node>>,
}

impl Options {
    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && self.pipelines.is_empty()
    }
}

/// The type of an option, or of each element of a list option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Shape<'a> {
    Bool,
    Integer {
        min: i128,
        max: i128,
    },
    Float,
    Text,
    /// Names a file or directory, whose contents belong in the cache key.
    Path,
    Enum(&'a [&'a str]),
    Pipeline,
}

/// One option of a pass.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct OptionSpec<'a> {
    pub name: &'a str,
    pub shape: Shape<'a>,
    pub list: bool,
    pub required: bool,
}

impl OptionSpec<'_> {
    /// The option that a parameter of type `T` stands for.
    pub const fn of<T: FromOption>(name: &'static str, has_default: bool) -> OptionSpec<'static> {
        OptionSpec { name, shape: T::SHAPE, list: T::LIST, required: !has_default && !T::OPTIONAL }
    }

    /// The type in words.
    pub fn describe(&self) -> String {
        let element = match self.shape {
            Shape::Bool => "`true` or `false`".to_owned(),
            Shape::Integer { min, .. } if min == i64::MIN.into() => "an integer".to_owned(),
            Shape::Integer { min, max } => format!("an integer from {min} to {max}"),
            Shape::Float => "a number".to_owned(),
            Shape::Text => "a string".to_owned(),
            Shape::Path => "a path".to_owned(),
            Shape::Enum(cases) => format!("one of {}", quoted_list(cases)),
            Shape::Pipeline => "pipeline text".to_owned(),
        };
        if self.list { format!("a list, each {element}") } else { element }
    }

    /// Checks a typed value. A lone element stands for a list of one, as in pipeline text.
    pub(crate) fn check(&self, pass: &str, value: OptionValue) -> Result<OptionValue, Problem> {
        match value {
            OptionValue::List(items) if self.list => {
                let items = items.into_iter().map(|item| self.check_element(pass, item));
                items.collect::<Result<_, _>>().map(OptionValue::List)
            }
            value if self.list => Ok(OptionValue::List(vec![self.check_element(pass, value)?])),
            value => self.check_element(pass, value),
        }
    }

    fn check_element(&self, pass: &str, value: OptionValue) -> Result<OptionValue, Problem> {
        use OptionValue::{Bool, Float, Integer, Text};
        match (self.shape, value) {
            (Shape::Bool, value @ Bool(_)) | (Shape::Text | Shape::Path, value @ Text(_)) => {
                Ok(value)
            }
            (Shape::Integer { min, max }, Integer(value)) if (min..=max).contains(&value) => {
                Ok(Integer(value))
            }
            (Shape::Float, Float(value)) if value.is_finite() => Ok(Float(value)),
            (Shape::Float, Integer(value)) => Ok(Float(value as f64)),
            (Shape::Enum(cases), Text(case)) if cases.contains(&case.as_str()) => Ok(Text(case)),
            (Shape::Enum(cases), Text(case)) => Err(Problem::unknown(
                format!("`{case}` is not a value of option `{}` of `{pass}`", self.name),
                &case,
                cases.iter().copied(),
            )),
            (_, value) => {
                let run_together =
                    matches!(&value, Text(text) if text.contains(',') && text.contains('='));
                let shown = match value {
                    Integer(value) => value.to_string(),
                    Float(value) => format!("{value:?}"),
                    other => other.to_json().to_string(),
                };
                Err(Problem::new(
                    format!("option `{}` of `{pass}` cannot be {shown}", self.name),
                    if run_together {
                        "in pipeline text, spaces separate options, not commas".to_owned()
                    } else {
                        format!("give {}", self.describe())
                    },
                ))
            }
        }
    }
}

/// A type that a Rust pass can take as an option.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the type of a pass option",
    label = "not an option type",
    note = "use `bool`, an integer, `f64`, `String` or `PathBuf`, or a `Vec` or `Option` of one"
)]
#[doc(hidden)]
pub trait FromOption: Sized {
    const SHAPE: Shape<'static>;
    const LIST: bool = false;
    const OPTIONAL: bool = false;

    fn from_option(value: Option<&OptionValue>) -> Option<Self>;
}

macro_rules! from_option {
    ($variant:ident, $shape:expr, |$value:ident| $convert:expr, $($target:ty),*) => {$(
        impl FromOption for $target {
            const SHAPE: Shape<'static> = $shape;

            fn from_option(value: Option<&OptionValue>) -> Option<Self> {
                match value? {
                    OptionValue::$variant($value) => $convert,
                    _ => None,
                }
            }
        }
    )*};
}
from_option!(Bool, Shape::Bool, |value| Some(*value), bool);
from_option!(Float, Shape::Float, |value| Some(*value), f64);
from_option!(Text, Shape::Text, |value| Some(value.clone()), String);
from_option!(Text, Shape::Path, |value| Some(value.into()), PathBuf);
from_option!(
    Integer,
    Shape::Integer { min: Self::MIN as i128, max: Self::MAX as i128 },
    |value| (*value).try_into().ok(),
    i8,
    i16,
    i32,
    i64,
    isize,
    u8,
    u16,
    u32,
    u64,
    usize
);

impl<T: FromOption> FromOption for Vec<T> {
    const SHAPE: Shape<'static> = {
        assert!(!T::LIST, "a list option cannot hold lists; use one flat `Vec`");
        T::SHAPE
    };
    const LIST: bool = true;

    fn from_option(value: Option<&OptionValue>) -> Option<Self> {
        match value? {
            OptionValue::List(items) => {
                items.iter().map(|item| T::from_option(Some(item))).collect()
            }
            _ => None,
        }
    }
}

impl<T: FromOption> FromOption for Option<T> {
    const SHAPE: Shape<'static> = T::SHAPE;
    const LIST: bool = T::LIST;
    const OPTIONAL: bool = true;

    fn from_option(value: Option<&OptionValue>) -> Option<Self> {
        value.map_or(Some(None), |value| T::from_option(Some(value)).map(Some))
    }
}

/// The argument for a Rust pass's parameter `name`.
#[doc(hidden)]
pub fn option_argument<T: FromOption>(
    options: &Options,
    name: &str,
    default: Option<fn() -> T>,
) -> Result<T, String> {
    match (options.values.get(name), default) {
        (None, Some(default)) => Ok(default()),
        (value, _) => T::from_option(value).ok_or_else(|| format!("option `{name}` is missing")),
    }
}
