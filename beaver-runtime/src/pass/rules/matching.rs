//! What the left side of a rule calls. Each trait is there to word the error for a pattern that cannot stand in its place.

use super::numbers::scalar_constant;
use crate::ir::{Attribute, Give, Given, MixedSize, Op, Type, Value, View};

/// A tuple of `N` arguments.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "this op does not take {N} argument(s)",
    label = "it takes `{Self}`",
    note = "give a pattern for each argument of its builder function but the result types; `_` matches anything"
)]
pub trait Counted<const N: usize> {
    type Same;

    fn same(self) -> Self::Same;
}

macro_rules! counted {
    () => { counted!(@tuple); };
    ($first:ident $($rest:ident)*) => {
        counted!(@tuple $first $($rest)*);
        counted!($($rest)*);
    };
    (@tuple $($kind:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<$($kind),*> Counted<{ <[&str]>::len(&[$(stringify!($kind)),*]) }> for ($($kind,)*) {
            type Same = Self;

            #[inline]
            fn same(self) -> Self {
                self
            }
        }
    };
}

counted!(A B C D E F G H I J K L M O P Q);

#[doc(hidden)]
#[inline]
pub fn counted<const N: usize, L: Counted<N>>(list: L) -> L::Same {
    list.same()
}

/// An argument that may be one value.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "this argument is a `{Self}`, so no op or constant can stand for it",
    label = "this matches one value",
    note = "match an attribute with a name, a literal or a path, and a list with `[a, b]`"
)]
pub trait Operand<'a> {
    fn value(&self) -> Option<Value<'a>>;
}

impl<'a> Operand<'a> for Value<'a> {
    #[inline]
    fn value(&self) -> Option<Value<'a>> {
        Some(*self)
    }
}

impl<'a> Operand<'a> for Option<Value<'a>> {
    fn value(&self) -> Option<Value<'a>> {
        *self
    }
}

impl<'a> Operand<'a> for MixedSize<'a> {
    fn value(&self) -> Option<Value<'a>> {
        if let Self::Dynamic(value) = self { Some(*value) } else { None }
    }
}

#[doc(hidden)]
#[inline]
pub fn defined_by<'a, V: View<'a>, O: Operand<'a>>(operand: &O) -> Option<(V, Value<'a>)> {
    let value = operand.value()?;
    Some((value.defined_by()?, value))
}

#[doc(hidden)]
#[inline]
pub fn constant_in<'a>(operand: &impl Operand<'a>) -> Option<Attribute<'a>> {
    scalar_constant(operand.value()?)
}

#[doc(hidden)]
pub fn has_one_result(op: Op<'_>) -> bool {
    op.raw.results().len() == 1
}

#[doc(hidden)]
pub fn has_only_defaults(op: Op<'_>, except: &[&str]) -> bool {
    crate::ir::has_only_defaults(op, except)
}

#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "this argument is a `{Self}`, which is not a list",
    label = "this matches a list",
    note = "remove the brackets"
)]
pub trait List {
    type Item;

    fn items(&self) -> &[Self::Item];
}

impl<T> List for Vec<T> {
    type Item = T;

    fn items(&self) -> &[T] {
        self
    }
}

#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "this argument is a `{Self}`, which is not optional",
    label = "this matches an `Option`",
    note = "match it without `Some` or `None`"
)]
pub trait Optional {
    type Part;

    fn part(&self) -> Option<&Self::Part>;
}

impl<T> Optional for Option<T> {
    type Part = T;

    fn part(&self) -> Option<&T> {
        self.as_ref()
    }
}

#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "this argument is a `{Self}`, and cannot equal a `{Other}`",
    label = "expected a `{Self}`",
    note = "check the order of the arguments; a constant operand is written `constant(..)`, and an optional part `Some(..)`"
)]
pub trait Same<Other> {
    fn is(&self, other: &Other) -> bool;
}

#[diagnostic::do_not_recommend]
impl<T: PartialEq> Same<T> for T {
    #[inline]
    fn is(&self, other: &T) -> bool {
        self == other
    }
}

#[diagnostic::do_not_recommend]
impl Same<&str> for String {
    fn is(&self, other: &&str) -> bool {
        self == other
    }
}

#[diagnostic::do_not_recommend]
impl Same<i64> for MixedSize<'_> {
    fn is(&self, other: &i64) -> bool {
        self.constant() == Some(*other)
    }
}

/// `other` comes first, so that rustc knows its type before it picks an implementation, and gives that trait's error.
#[doc(hidden)]
#[inline]
pub fn same<T: Same<Other>, Other>(other: &Other, subject: &T) -> bool {
    subject.is(other)
}

/// An op's first two arguments. Only two of one type have a second order, and the others get [`AnyPair`]'s method.
#[doc(hidden)]
pub struct Pair<'r, A, B>(pub &'r A, pub &'r B);

impl<'r, 'a> Pair<'r, Value<'a>, Value<'a>> {
    #[inline]
    pub fn orders(self, commutes: bool) -> impl Iterator<Item = (&'r Value<'a>, &'r Value<'a>)> {
        let count = 1 + usize::from(commutes && self.0 != self.1);
        [(self.0, self.1), (self.1, self.0)].into_iter().take(count)
    }
}

#[doc(hidden)]
pub trait AnyPair {
    type Order;

    fn orders(self, commutes: bool) -> [Self::Order; 1];
}

impl<'r, A, B> AnyPair for Pair<'r, A, B> {
    type Order = (&'r A, &'r B);

    #[inline]
    fn orders(self, _: bool) -> [Self::Order; 1] {
        [(self.0, self.1)]
    }
}

/// Asks a question of something whose type the macro does not know. A type that has no answer gets [`AnyProbe`]'s.
#[doc(hidden)]
pub struct Probe<'r, T>(pub &'r T);

impl Probe<'_, f64> {
    /// The two zeros are equal, and are not the same.
    pub fn has_sign_of(self, other: &f64) -> bool {
        self.0.is_sign_negative() == other.is_sign_negative()
    }
}

impl<'a> Probe<'_, Value<'a>> {
    #[inline]
    pub fn value_type(self) -> Option<Type<'a>> {
        Some(self.0.ty())
    }
}

impl<T: Give<'static> + Clone> Probe<'_, T> {
    pub fn given(self) -> Option<Given<'static>> {
        Some(self.0.clone().give())
    }
}

#[doc(hidden)]
pub trait AnyProbe: Sized {
    #[inline]
    fn has_sign_of<T>(self, _: &T) -> bool {
        true
    }

    fn value_type<'a>(self) -> Option<Type<'a>> {
        None
    }

    fn given(self) -> Option<Given<'static>> {
        None
    }
}

impl<T> AnyProbe for Probe<'_, T> {}

/// Whether a rule matches an op whatever this getter gives.
#[doc(hidden)]
pub const fn is_dropped(getter: &str) -> bool {
    matches!(getter.as_bytes(), b"overflow_flags" | b"fastmath" | b"fastmath_flags" | b"is_exact")
}
