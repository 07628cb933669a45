//! What the generated modules of MLIR's dialects are written with.

pub(super) use crate::ir::{
    AffineMap, Arguments, Attribute, Block, Builder, Definition, DenseElements, Give, Given,
    IntoAttribute, MixedSize, Op as Operation, PassResult, Pattern, Read, Region, Request, Type,
    Value, View, only, operand_at, read, region, result_at,
};
pub(super) use crate::support::Result;

use crate::ir::{CHECKED, case_number, check_structure, upstream_position};

#[track_caller]
pub(super) fn make<'a>(
    builder: &Builder<'a>,
    position: usize,
    request: Request<'_, 'a>,
) -> Result<Operation<'a>> {
    let definition = Definition::upstream(position);

    builder.make_op(definition, request)
}

#[inline]
pub(super) fn first_result(op: Operation<'_>) -> Value<'_> {
    result_at(op, 0)
}

/// An op that was made by name or with melior may still lack what a getter would read. It has no view until then.
#[inline]
pub(super) fn is_whole(op: Operation<'_>) -> bool {
    !op.session.may_be_malformed.get()
        || Definition::of(op.raw)
            .is_some_and(|definition| check_structure(definition, op.raw).is_ok())
}

pub(super) fn position_in(op: Operation<'_>, prefix: &str) -> Option<usize> {
    let name = op.raw.name_bytes();
    if name.starts_with(prefix.as_bytes()) && is_whole(op) { upstream_position(name) } else { None }
}

/// The length of each list, and all of their values.
pub(super) fn flattened<'a>(lists: &[&[Value<'a>]]) -> (Vec<i64>, Vec<Value<'a>>) {
    (lists.iter().map(|list| list.len() as i64).collect(), lists.concat())
}

pub(super) fn divided<'a>(values: Vec<Value<'a>>, lengths: &[i64]) -> Vec<Vec<Value<'a>>> {
    let mut rest = values.into_iter();
    lengths.iter().map(|length| rest.by_ref().take(*length as usize).collect()).collect()
}

/// An enum of MLIR's, or a set of its flags.
pub(super) trait Numbered: Copy {
    const WIDTH: u32;
    /// The attributes that ops store it in. `None` is an integer.
    const KINDS: &'static [Option<&'static str>];

    fn from_number(number: u64) -> Option<Self>;

    fn from_attribute(attribute: Attribute<'_>) -> Option<Self> {
        let number = |kind: &Option<&str>| case_number(attribute.raw, *kind, Self::WIDTH);
        Self::from_number(Self::KINDS.iter().find_map(number)?)
    }
}

pub(super) fn case<T: Numbered>(number: u64) -> T {
    T::from_number(number).expect(CHECKED)
}

macro_rules! view {
    ($(#[$about:meta])* $view:ident, $dialect:literal, $name:literal) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $view<'a>(Operation<'a>);

        impl<'a> std::ops::Deref for $view<'a> {
            type Target = Operation<'a>;

            #[inline]
            fn deref(&self) -> &Operation<'a> {
                &self.0
            }
        }

        impl<'a> View<'a> for $view<'a> {
            const NAME: &'static str = $name;
            const DIALECT: &'static str = $dialect;

            #[inline]
            fn of(op: Operation<'a>) -> Option<Self> {
                Self::of(op)
            }
        }

        impl<'a> $view<'a> {
            /// The op's name in MLIR.
            pub const NAME: &'static str = $name;

            /// The view of `op`, if it is one of these.
            #[inline]
            pub fn of(op: Operation<'a>) -> Option<Self> {
                if op.raw.is($name) && support::is_whole(op) { Some(Self(op)) } else { None }
            }

            /// A pattern that is tried on these ops alone.
            pub fn pattern<'p>(
                name: impl Into<String>,
                rewrite: impl for<'b> Fn(&Builder<'b>, $view<'b>) -> PassResult + 'p,
            ) -> Pattern<'p> {
                Pattern::on_view($name, name, move |builder, op| rewrite(builder, $view(op)))
            }
        }
    };
}

/// What enums and flags have in common. `$number` gives the number of `$value`.
macro_rules! numbered {
    ($name:ident, |$value:ident| $number:expr) => {
        impl $name {
            /// The value that `attribute` holds, if it is one of these.
            pub fn of(attribute: Attribute<'_>) -> Option<Self> {
                Self::from_attribute(attribute)
            }
        }

        impl Read<'_> for $name {
            fn read(attribute: Attribute<'_>) -> Option<Self> {
                Self::from_attribute(attribute)
            }
        }

        impl<'a> Give<'a> for $name {
            #[inline]
            fn give(self) -> Given<'a> {
                let $value = self;
                Given::Integer($number as i64)
            }
        }

        impl<'a> IntoAttribute<'a> for $name {
            fn into_attribute(self, builder: &Builder<'a>) -> Result<Attribute<'a>> {
                let $value = self;
                Ok(builder.session.attribute(builder.case(Self::KINDS[0], Self::WIDTH, $number)?))
            }
        }
    };
}

macro_rules! enumeration {
    ($name:ident, $width:literal, $kinds:expr, $($case:ident = $number:literal $about:literal,)*) => {
        #[doc = concat!("MLIR's enum `", stringify!($name), "`.")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[repr(u64)]
        pub enum $name { $(#[doc = $about] $case = $number,)* }

        impl Numbered for $name {
            const WIDTH: u32 = $width;
            const KINDS: &'static [Option<&'static str>] = $kinds;

            #[inline]
            fn from_number(number: u64) -> Option<Self> {
                match number {
                    $($number => Some(Self::$case),)*
                    _ => None,
                }
            }
        }

        numbered!($name, |case| case as u64);
    };
}

macro_rules! flags {
    ($name:ident, $width:literal, $kinds:expr, $($case:ident = $number:literal $about:literal,)*) => {
        #[doc = concat!("A set of MLIR's `", stringify!($name), "`. Combine them with `|` and `&`.")]
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        pub struct $name(u64);

        impl $name {
            $(#[doc = $about] pub const $case: Self = Self($number);)*

            /// Whether it has each of `flags`.
            pub fn contains(self, flags: Self) -> bool {
                self.0 & flags.0 == flags.0
            }

            /// Whether it has any of `flags`.
            pub fn intersects(self, flags: Self) -> bool {
                self.0 & flags.0 != 0
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        impl std::ops::BitAnd for $name {
            type Output = Self;

            fn bitand(self, other: Self) -> Self {
                Self(self.0 & other.0)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                support::write_flags(formatter, self.0, &[$((stringify!($case), $number)),*])
            }
        }

        impl Numbered for $name {
            const WIDTH: u32 = $width;
            const KINDS: &'static [Option<&'static str>] = $kinds;

            #[inline]
            fn from_number(number: u64) -> Option<Self> {
                (number & !(0 $(| $number)*) == 0).then_some(Self(number))
            }
        }

        numbered!($name, |flags| flags.0);
    };
}

pub(super) use {enumeration, flags, numbered, view};

pub(super) fn write_flags(
    formatter: &mut std::fmt::Formatter<'_>,
    flags: u64,
    cases: &[(&str, u64)],
) -> std::fmt::Result {
    let is_set = |(_, flag): &&(&str, u64)| flag.is_power_of_two() && flags & flag != 0;
    let names = Vec::from_iter(cases.iter().filter(is_set).map(|(name, _)| *name));
    formatter.write_str(&if names.is_empty() { "None".to_owned() } else { names.join(" | ") })
}
