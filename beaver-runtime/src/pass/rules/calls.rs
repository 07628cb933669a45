//! Calls a builder function with what a rule has bound, whatever its number of parameters.

use super::attempt::{Attempt, Step, Stop};
use crate::ir::view::Arguments;
use crate::ir::{Attribute, Builder, IntoAttribute, MixedSize, Op, Type, Value, View, refuse};
use crate::support::Result;
use std::marker::PhantomData;

/// Something that can be given for a parameter of the type `P`.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "this argument must be a `{P}`, and is a `{Self}`",
    label = "expected a `{P}`",
    note = "check the order of the arguments; a constant operand is written `constant(..)`"
)]
pub trait Fits<'r, 'a, P> {
    fn fit(&'r self, builder: &Builder<'a>) -> Result<P>;
}

macro_rules! fits {
    ($([$($generics:tt)*] $given:ty => $parameter:ty, |$own:ident, $builder:pat_param| $convert:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<'r, 'a, $($generics)*> Fits<'r, 'a, $parameter> for $given {
            #[inline]
            fn fit(&'r self, $builder: &Builder<'a>) -> Result<$parameter> {
                let $own = self;
                $convert
            }
        }
    )*};
}

fits! {
    [T: Clone] T => T, |same, _| Ok(same.clone());
    [T: Clone] T => Option<T>, |present, _| Ok(Some(present.clone()));
    [T] Vec<T> => &'r [T], |list, _| Ok(list);
    [T, const N: usize] [T; N] => &'r [T], |list, _| Ok(list);
    [T] Option<Vec<T>> => Option<&'r [T]>, |list, _| Ok(list.as_deref());
    [] String => &'r str, |text, _| Ok(text);
    [] Option<String> => Option<&'r str>, |text, _| Ok(text.as_deref());
    [] &str => Type<'a>, |text, builder| builder.parse_type(text);
    [] i64 => MixedSize<'a>, |number, _| Ok(MixedSize::Static(*number));
    [] Value<'a> => MixedSize<'a>, |value, _| Ok(MixedSize::Dynamic(*value));
    [V: View<'a>] V => Value<'a>, |view, _| only_result(**view);
}

#[doc(hidden)]
#[inline]
pub fn fit<'r, 'a, T: Fits<'r, 'a, P>, P>(attempt: &Attempt<'_, 'a>, given: &'r T) -> Result<P> {
    given.fit(attempt.builder)
}

/// A parameter whose getter gives a `T`, or a list of parameters if that is a tuple.
///
/// Where a getter gives any attribute, the builder function is generic, so rustc cannot tell from it what to convert
/// an argument to. Each other parameter gets [`AnyParameter`]'s method.
#[doc(hidden)]
pub struct Parameter<T>(PhantomData<T>);

impl<'a> Parameter<Attribute<'a>> {
    pub fn fit<T: IntoAttribute<'a> + Clone>(
        self,
        attempt: &Attempt<'_, 'a>,
        given: &T,
    ) -> Result<Attribute<'a>> {
        given.clone().into_attribute(attempt.builder)
    }
}

#[doc(hidden)]
pub trait AnyParameter: Sized {
    #[inline]
    fn fit<'r, 'a, T: Fits<'r, 'a, P>, P>(
        self,
        attempt: &Attempt<'_, 'a>,
        given: &'r T,
    ) -> Result<P> {
        fit(attempt, given)
    }
}

impl<T> AnyParameter for Parameter<T> {}

#[doc(hidden)]
pub fn parameters<'a, V: Arguments<'a>>() -> Parameter<V::List> {
    Parameter(PhantomData)
}

impl Parameter<()> {
    /// The result types come after the list.
    pub fn split(self) -> (Self, Self) {
        (Self(PhantomData), self)
    }
}

fn only_result(op: Op<'_>) -> Result<Value<'_>> {
    let count = op.raw.results().len();
    if count != 1 {
        let message = format!("`{}` has {count} results, and stands for one value", op.name());
        return refuse(
            message,
            "name the result after it, as in `arith::addui_extended(x, y).sum`",
        );
    }
    Ok(op.session.value(op.raw.result()))
}

/// What a builder function returns.
#[doc(hidden)]
pub trait Made<'a> {
    fn op(self) -> Option<Op<'a>>;
}

impl<'a> Made<'a> for Value<'a> {
    fn op(self) -> Option<Op<'a>> {
        self.defining_op()
    }
}

impl<'a, V: View<'a>> Made<'a> for V {
    fn op(self) -> Option<Op<'a>> {
        Some(*self)
    }
}

/// Marks a call that has all of a function's arguments.
#[doc(hidden)]
pub struct Whole;

/// Marks a call that leaves out the result type at the end.
#[doc(hidden)]
pub struct Untyped;

/// A builder function that can be called with the tuple `A`.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "this op's builder function does not take these arguments",
    label = "wrong number of arguments",
    note = "give each argument of the function in its order; only a last result type may be left out"
)]
pub trait Makes<'t, 'a, A, Form> {
    /// How many arguments `A` has.
    const COUNT: usize;

    /// Gives `None` if it needs a result type, and has none.
    fn call(
        self,
        builder: &'t Builder<'a>,
        given: A,
        ty: Option<Type<'a>>,
    ) -> Option<Result<Option<Op<'a>>>>;
}

macro_rules! makes {
    () => { makes!(@tuple); };
    ($first:ident $($rest:ident)*) => {
        makes!(@tuple $first $($rest)*);
        makes!($($rest)*);

        impl<$first, $($rest),*> Parameter<($first, $($rest,)*)> {
            pub fn split(self) -> (Parameter<$first>, Parameter<($($rest,)*)>) {
                (Parameter(PhantomData), Parameter(PhantomData))
            }
        }
    };
    (@tuple $($kind:ident)*) => {
        #[diagnostic::do_not_recommend]
        #[allow(non_snake_case, reason = "each argument is named for its type")]
        impl<'t, 'a: 't, Function, R: Made<'a>, $($kind),*> Makes<'t, 'a, ($($kind,)*), Whole> for Function
        where
            Function: FnOnce(&'t Builder<'a>, $($kind),*) -> Result<R>,
        {
            const COUNT: usize = <[&str]>::len(&[$(stringify!($kind)),*]);

            #[inline]
            fn call(self, builder: &'t Builder<'a>, ($($kind,)*): ($($kind,)*), _: Option<Type<'a>>) -> Option<Result<Option<Op<'a>>>> {
                Some(self(builder, $($kind),*).map(R::op))
            }
        }

        #[diagnostic::do_not_recommend]
        #[allow(non_snake_case, reason = "each argument is named for its type")]
        impl<'t, 'a: 't, Function, R: Made<'a>, $($kind),*> Makes<'t, 'a, ($($kind,)*), Untyped> for Function
        where
            Function: FnOnce(&'t Builder<'a>, $($kind,)* Type<'a>) -> Result<R>,
        {
            const COUNT: usize = <[&str]>::len(&[$(stringify!($kind)),*]);

            #[inline]
            fn call(self, builder: &'t Builder<'a>, ($($kind,)*): ($($kind,)*), ty: Option<Type<'a>>) -> Option<Result<Option<Op<'a>>>> {
                Some(self(builder, $($kind,)* ty?).map(R::op))
            }
        }
    };
}

makes!(A B C D E F G H I J K L M N O P);

impl<'t, 'a> Attempt<'t, 'a> {
    /// Makes an op. `wanted` is the type that its place needs. The arguments come first, so that rustc counts them before
    /// it picks an implementation, and gives that trait's error.
    #[inline]
    pub fn make<V: Arguments<'a>, F: Makes<'t, 'a, A, Form>, A, Form>(
        &self,
        given: A,
        function: F,
        wanted: Option<Type<'a>>,
    ) -> Step<V> {
        // An attribute that holds a type would pass for a result type that is left out.
        if let Some(missing) = V::NAMES.get(F::COUNT) {
            refuse(format!("`{}` is given no `{missing}`", V::NAME), "add it to the arguments")?
        }
        let made = function.call(self.builder, given, wanted).ok_or(Stop::Untyped(V::NAME))??;
        let Some(view) = made.and_then(V::of) else {
            let message = format!("the function made no `{}`", V::NAME);
            return Ok(refuse(message, "name the op by its own builder function")?);
        };
        self.note_made(*view);
        Ok(view)
    }

    pub fn only_result(&self, op: Op<'a>) -> Step<Value<'a>> {
        Ok(only_result(op)?)
    }
}
