//! Relates the Rust type of a pass's parameter to an option: which values it takes, and how one becomes the
//! argument.

use super::option_spec::{OptionSpec, Shape};
use super::option_value::{OptionValue, OptionValues};
use std::path::PathBuf;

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
    options: &OptionValues,
    name: &str,
    default: Option<fn() -> T>,
) -> Result<T, String> {
    match (options.get(name), default) {
        (None, Some(default)) => Ok(default()),
        (value, _) => T::from_option(value).ok_or_else(|| format!("option `{name}` is missing")),
    }
}

impl OptionSpec<'_> {
    /// The option that a parameter of type `T` stands for.
    pub const fn of<T: FromOption>(name: &'static str, has_default: bool) -> OptionSpec<'static> {
        OptionSpec { name, shape: T::SHAPE, list: T::LIST, required: !has_default && !T::OPTIONAL }
    }
}
