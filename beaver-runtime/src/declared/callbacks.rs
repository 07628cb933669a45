//! The user's functions in a dialect, each behind a wrapper that `defdialect!` wrote.

use super::folded::Folded;
use super::text::op_parser::OpParser;
use super::text::parser::Parser;
use super::text::parts::{Part, Parts};
use super::text::printer::{OpPrinter, Printer};
use super::views::Key;
use crate::ir::{Attribute, Builder, IntoAttribute, Op, PassError, PassResult, Type, Value};
use crate::pass::rules::set::Rules;

/// A type travels as an attribute. The number of a directive is its position in its format.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Hook {
    Fold(for<'a> fn(Op<'a>) -> Option<Folded<'a>>),
    Canonicalise(for<'a> fn(&Builder<'a>, Op<'a>) -> PassResult),
    VerifyOp(fn(Op<'_>) -> PassResult),
    Infer(for<'a> fn(&Builder<'a>, Op<'a>) -> PassResult<Vec<Type<'a>>>),
    Names(for<'a> fn(Op<'a>) -> Vec<(Value<'a>, String)>),
    ParseOp(fn(&OpParser<'_>) -> PassResult),
    PrintOp(for<'a> fn(&OpPrinter<'a>, Op<'a>)),
    OpDirective(
        usize,
        for<'a> fn(&OpParser<'a>, &mut Parts<'a>) -> PassResult<Vec<Part<'a>>>,
        for<'a> fn(&OpPrinter<'a>, &mut Parts<'a>),
    ),
    VerifyItem(fn(Attribute<'_>) -> PassResult),
    Alias(fn(Attribute<'_>) -> Option<String>),
    ParseItem(for<'a> fn(&Parser<'a>) -> PassResult<Attribute<'a>>),
    PrintItem(for<'a> fn(&Printer<'a>, Attribute<'a>)),
    ItemDirective(
        usize,
        for<'a> fn(&Parser<'a>, &mut Parts<'a>) -> PassResult<Vec<Part<'a>>>,
        for<'a> fn(&Printer<'a>, &mut Parts<'a>),
    ),
    Predicate(fn(Type<'_>) -> bool),
}

/// A dialect's callbacks, each with the position of its op, its item or its constraint.
#[doc(hidden)]
pub struct DialectCode {
    pub key: Key,
    pub hooks: &'static [(usize, Hook)],
    /// The rule sets that are its canonicalisations.
    pub rules: &'static [Rules],
    pub implementations: &'static [beaver_plan::Callback],
}

/// The first of some hooks that has this shape, with what the pattern binds.
macro_rules! find_hook {
    ($hooks:expr, $pattern:pat $(if $guard:expr)? => $found:expr) => {
        $hooks.iter().find_map(|hook| match *hook {
            $pattern $(if $guard)? => Some($found),
            _ => None,
        })
    };
}

pub(super) use find_hook;

/// What a callback returned, if it ran.
#[doc(hidden)]
pub fn outcome<T: Default, E: Into<PassError>>(returned: Option<Result<T, E>>) -> PassResult<T> {
    returned.map_or_else(|| Ok(T::default()), |returned| returned.map_err(Into::into))
}

#[doc(hidden)]
pub fn parsed_item<'a>(
    parser: &Parser<'a>,
    returned: Result<impl IntoAttribute<'a>, impl Into<PassError>>,
) -> PassResult<Attribute<'a>> {
    Ok(returned.map_err(Into::into)?.into_attribute(parser.builder())?)
}
