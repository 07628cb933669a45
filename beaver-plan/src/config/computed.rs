//! Types the values that a block computes at run time, so that rustc checks each against its option.
//!
//! Generated code calls [`computed`] with the number of a [`ValueKind`]. A constant expression can
//! work that number out for a Rust pass, whose options the macro cannot see.

use super::option_spec::{OptionSpec, Shape};
use super::option_value::OptionValue;
use super::settings::Relocation;
use std::borrow::Cow;
use std::path::{Path, PathBuf};

/// What a place in a block takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum ValueKind {
    Anything,
    Bool,
    Integer,
    Number,
    Text,
    Bools,
    Integers,
    Numbers,
    Texts,
}

impl ValueKind {
    pub const fn of(spec: &OptionSpec<'_>) -> Self {
        let (one, many) = match spec.shape {
            Shape::Bool => (Self::Bool, Self::Bools),
            Shape::Integer { .. } => (Self::Integer, Self::Integers),
            Shape::Float => (Self::Number, Self::Numbers),
            Shape::Text | Shape::Path | Shape::Enum(_) | Shape::Pipeline => {
                (Self::Text, Self::Texts)
            }
        };
        if spec.list { many } else { one }
    }
}

/// A Rust value that can stand in a block. `None` leaves its option out.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a value in a compiler",
    note = "give a `bool`, a number, a string or a path, or a list or an `Option` of one"
)]
#[doc(hidden)]
pub trait ToValue {
    fn to_value(&self) -> Option<OptionValue>;
}

#[diagnostic::on_unimplemented(
    message = "this needs a value of the kind `{Kind}`, and `{Self}` is not one",
    label = "has the wrong type"
)]
#[doc(hidden)]
pub trait Fits<Kind>: ToValue {}

/// Leads from the number of a [`ValueKind`] to a type, whose name rustc can show.
#[doc(hidden)]
pub trait Marked {
    type Marker;
}

#[doc(hidden)]
pub struct Numbered<const KIND: u8>;

macro_rules! markers {
    ($($marker:ident = $kind:ident),*) => {$(
        #[doc(hidden)]
        pub struct $marker;

        impl Marked for Numbered<{ ValueKind::$kind as u8 }> {
            type Marker = $marker;
        }
    )*};
}
markers!(
    AnyValue = Anything,
    TrueOrFalse = Bool,
    WholeNumber = Integer,
    AnyNumber = Number,
    PlainText = Text,
    ListOfBools = Bools,
    ListOfWholeNumbers = Integers,
    ListOfNumbers = Numbers,
    ListOfTexts = Texts
);

#[doc(hidden)]
pub fn computed<const KIND: u8, T>(value: &T) -> Option<OptionValue>
where
    Numbered<KIND>: Marked,
    T: Fits<<Numbered<KIND> as Marked>::Marker> + ?Sized,
{
    value.to_value()
}

/// A list whose elements were computed one by one, and may be lists themselves.
#[doc(hidden)]
pub fn computed_list<const N: usize>(items: [Option<OptionValue>; N]) -> Option<OptionValue> {
    let flatten = |item| match item {
        OptionValue::List(inner) => inner,
        single => vec![single],
    };
    Some(OptionValue::List(items.into_iter().flatten().flat_map(flatten).collect()))
}

macro_rules! scalars {
    ($markers:tt |$value:ident| $convert:expr, $($source:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl ToValue for $source {
            fn to_value(&self) -> Option<OptionValue> {
                let $value = self;
                Some($convert)
            }
        }
        scalars!(@fits $source $markers);
    )*};
    (@fits $source:ty [$($marker:ident)*]) => {$(
        #[diagnostic::do_not_recommend]
        impl Fits<$marker> for $source {}
    )*};
}
scalars!([AnyValue TrueOrFalse ListOfBools] |value| (*value).into(), bool);
scalars!(
    [AnyValue WholeNumber AnyNumber ListOfWholeNumbers ListOfNumbers] |value| OptionValue::Integer(*value as i128),
    i8, i16, i32, i64, isize, u8, u16, u32, u64, usize
);
scalars!([AnyValue AnyNumber ListOfNumbers] |value| (*value).into(), f64);
// Going through its digits makes `0.1f32` the same plan as `0.1` written out.
scalars!([AnyValue AnyNumber ListOfNumbers] |value| value.to_string().parse().map_or(f64::NAN, |wide: f64| wide).into(), f32);
scalars!([AnyValue PlainText ListOfTexts] |value| value.to_string().into(), str, String, Cow<'_, str>);
scalars!([AnyValue PlainText ListOfTexts] |value| value.display().to_string().into(), Path, PathBuf);
scalars!([PlainText] | value | OptionValue::from_json(&serde_json::json!(value))?, Relocation);

macro_rules! lists {
    ($([$($generics:tt)*] $list:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: ToValue, $($generics)*> ToValue for $list {
            fn to_value(&self) -> Option<OptionValue> {
                Some(OptionValue::List(self.iter().filter_map(T::to_value).collect()))
            }
        }
        lists!(@fits [$($generics)*] $list, AnyValue of AnyValue);
        lists!(@fits [$($generics)*] $list, ListOfBools of TrueOrFalse);
        lists!(@fits [$($generics)*] $list, ListOfWholeNumbers of WholeNumber);
        lists!(@fits [$($generics)*] $list, ListOfNumbers of AnyNumber);
        lists!(@fits [$($generics)*] $list, ListOfTexts of PlainText);
    )*};
    (@fits [$($generics:tt)*] $list:ty, $marker:ident of $element:ident) => {
        #[diagnostic::do_not_recommend]
        impl<T: Fits<$element>, $($generics)*> Fits<$marker> for $list {}
    };
}
lists!([] [T], [] Vec<T>, [const N: usize] [T; N]);

#[diagnostic::do_not_recommend]
impl<T: ToValue + ?Sized> ToValue for &T {
    fn to_value(&self) -> Option<OptionValue> {
        T::to_value(self)
    }
}

#[diagnostic::do_not_recommend]
impl<Kind, T: Fits<Kind> + ?Sized> Fits<Kind> for &T {}

#[diagnostic::do_not_recommend]
impl<T: ToValue> ToValue for Option<T> {
    fn to_value(&self) -> Option<OptionValue> {
        self.as_ref()?.to_value()
    }
}

#[diagnostic::do_not_recommend]
impl<Kind, T: Fits<Kind>> Fits<Kind> for Option<T> {}
