//! Rust function types as descriptions of compiled functions. All these traits are sealed.
//!
//! A `FunctionType` lists what it expects, which is held against the IR's signature once, when the function is looked
//! up. On each call, `Arguments` puts the values into a frame, and `Results` reads what comes back.

use super::buffer::{Buffer, Returned, UnrankedBuffer};
use super::frame::Frame;
use super::scalar::{Scalar, Sealed};
use crate::artifact::DataType;
use crate::support::Result;
use std::marker::PhantomData;

/// In a function's type, a buffer of rank `N` that the code only reads.
///
/// Pass a [`View`](super::View), an `ndarray` view, or a slice if `N` is 1 or the shape is static.
/// Any `N` serves for an unranked memref or tensor.
pub struct In<T, const N: usize>(PhantomData<T>);

/// In a function's type, a buffer of rank `N` that the code may write. It needs `&mut`.
///
/// Pass a [`ViewMut`](super::ViewMut), an `ndarray` view, or a slice if `N` is 1 or the shape is static.
/// Any `N` serves for an unranked memref or tensor.
pub struct InOut<T, const N: usize>(PhantomData<T>);

/// What a Rust type asks of the IR.
pub enum Expected {
    Value(DataType),
    /// `size` is that of an element.
    Buffer {
        element: DataType,
        size: usize,
        rank: Rank,
        is_writable: bool,
    },
}

#[derive(Clone, Copy)]
pub enum Rank {
    /// An argument of this rank, which also serves for an unranked one.
    Given(usize),
    Exactly(usize),
    Unranked,
}

fn buffer_of<T: Scalar>(rank: Rank, is_writable: bool) -> Expected {
    Expected::Buffer { element: T::data_type(), size: size_of::<T>(), rank, is_writable }
}

/// A parameter in a function's type: a [`Scalar`], [`In`] or [`InOut`].
pub trait Parameter: Sealed {
    #[doc(hidden)]
    fn expected() -> Expected;
}

/// A value that can be passed for the parameter `P`.
pub trait Argument<P> {
    #[doc(hidden)]
    fn pass(self, frame: &mut Frame<'_>) -> Result<()>;
}

/// A tuple of values that can be passed to a function of type `F`.
pub trait Arguments<F> {
    #[doc(hidden)]
    fn push_all(self, frame: &mut Frame<'_>) -> Result<()>;
}

/// One result: a [`Scalar`], a [`Buffer`] or an [`UnrankedBuffer`].
pub trait Output: Sealed + Sized {
    #[doc(hidden)]
    fn expected() -> Expected;

    /// # Safety
    ///
    /// The next result must be a valid one of this type.
    #[doc(hidden)]
    unsafe fn take(returned: &mut Returned) -> Self;

    /// Hands over the result of a host function.
    #[doc(hidden)]
    fn give(self, _put: &mut impl FnMut(u64)) {}

    /// Calls without a trampoline where that is possible, and else gives the arguments back.
    ///
    /// # Safety
    ///
    /// `address` must be a function of type `F` that returns only this.
    #[doc(hidden)]
    unsafe fn call_alone<F: ScalarFunctionType>(
        _address: usize,
        arguments: F::Arguments,
    ) -> Result<Self, F::Arguments> {
        Err(arguments)
    }
}

/// What a function returns: `()`, an [`Output`], or a tuple of them.
pub trait Results: Sealed + Sized {
    #[doc(hidden)]
    fn expected() -> Vec<Expected>;

    /// Hands over the result of a host function.
    #[doc(hidden)]
    fn give_all(self, _put: &mut impl FnMut(u64)) {}

    /// # Safety
    ///
    /// The results must be valid ones of these types.
    #[doc(hidden)]
    unsafe fn take_all(returned: &mut Returned) -> Self;

    /// As [`Output::call_alone`].
    ///
    /// # Safety
    ///
    /// `address` must be a function of type `F` that returns these.
    #[doc(hidden)]
    unsafe fn call_plainly<F: ScalarFunctionType>(
        _address: usize,
        arguments: F::Arguments,
    ) -> Result<Self, F::Arguments> {
        Err(arguments)
    }
}

/// A `fn(..) -> ..` of up to 16 [`Parameter`]s.
pub trait FunctionType: Sealed {
    /// Its results.
    type Results: Results;

    #[doc(hidden)]
    fn parameters() -> Vec<Expected>;
}

/// A [`FunctionType`] whose parameters are all [`Scalar`]s, so that no call can mismatch.
#[diagnostic::on_unimplemented(
    message = "`call` takes only scalars",
    note = "a buffer's shape is checked at each call, so use `try_call`"
)]
pub trait ScalarFunctionType: FunctionType {
    /// The tuple of its parameters.
    type Arguments;
    #[doc(hidden)]
    const IS_DIRECT: bool;

    #[doc(hidden)]
    fn push_all(arguments: Self::Arguments, frame: &mut Frame<'_>);

    /// # Safety
    ///
    /// `address` must be a function of these parameters that returns an `R`.
    #[doc(hidden)]
    unsafe fn call_directly<R>(address: usize, arguments: Self::Arguments) -> R;
}

impl<T: Scalar> Parameter for T {
    fn expected() -> Expected {
        Expected::Value(T::data_type())
    }
}

impl<T, const N: usize> Sealed for In<T, N> {}

impl<T: Scalar, const N: usize> Parameter for In<T, N> {
    fn expected() -> Expected {
        buffer_of::<T>(Rank::Given(N), false)
    }
}

impl<T, const N: usize> Sealed for InOut<T, N> {}

impl<T: Scalar, const N: usize> Parameter for InOut<T, N> {
    fn expected() -> Expected {
        buffer_of::<T>(Rank::Given(N), true)
    }
}

impl<T: Scalar> Argument<T> for T {
    fn pass(self, frame: &mut Frame<'_>) -> Result<()> {
        frame.push_value(self);
        Ok(())
    }
}

impl<T: Scalar> Output for T {
    fn expected() -> Expected {
        Expected::Value(T::data_type())
    }

    unsafe fn take(returned: &mut Returned) -> Self {
        Self::from_slots(&mut || returned.next_slot())
    }

    fn give(self, put: &mut impl FnMut(u64)) {
        self.to_slots(put);
    }

    #[inline]
    unsafe fn call_alone<F: ScalarFunctionType>(
        address: usize,
        arguments: F::Arguments,
    ) -> Result<Self, F::Arguments> {
        if !(T::IS_DIRECT && F::IS_DIRECT) {
            return Err(arguments);
        }
        // SAFETY: the caller vouches for the function, whose one scalar comes back in a register.
        Ok(Self::from_register(unsafe { F::call_directly(address, arguments) }))
    }
}

impl<T, const N: usize> Sealed for Buffer<T, N> {}

impl<T: Scalar, const N: usize> Output for Buffer<T, N> {
    fn expected() -> Expected {
        buffer_of::<T>(Rank::Exactly(N), true)
    }

    unsafe fn take(returned: &mut Returned) -> Self {
        // SAFETY: the caller vouches for the result.
        unsafe { Self::take_from(returned) }
    }
}

impl<T> Sealed for UnrankedBuffer<T> {}

impl<T: Scalar> Output for UnrankedBuffer<T> {
    fn expected() -> Expected {
        buffer_of::<T>(Rank::Unranked, true)
    }

    unsafe fn take(returned: &mut Returned) -> Self {
        // SAFETY: the caller vouches for the result.
        unsafe { Self::take_from(returned, None) }
    }
}

impl<T: Output> Results for T {
    fn expected() -> Vec<Expected> {
        vec![<T as Output>::expected()]
    }

    fn give_all(self, put: &mut impl FnMut(u64)) {
        self.give(put);
    }

    unsafe fn take_all(returned: &mut Returned) -> Self {
        // SAFETY: the caller vouches for the result.
        unsafe { T::take(returned) }
    }

    #[inline]
    unsafe fn call_plainly<F: ScalarFunctionType>(
        address: usize,
        arguments: F::Arguments,
    ) -> Result<Self, F::Arguments> {
        // SAFETY: the caller vouches for the function.
        unsafe { T::call_alone::<F>(address, arguments) }
    }
}

impl Sealed for () {}

impl Results for () {
    fn expected() -> Vec<Expected> {
        Vec::new()
    }

    unsafe fn take_all(_: &mut Returned) {}

    #[inline]
    unsafe fn call_plainly<F: ScalarFunctionType>(
        address: usize,
        arguments: F::Arguments,
    ) -> Result<Self, F::Arguments> {
        if !F::IS_DIRECT {
            return Err(arguments);
        }
        // SAFETY: the caller vouches for the function, which returns nothing.
        unsafe { F::call_directly::<()>(address, arguments) };
        Ok(())
    }
}

macro_rules! for_arity {
    ($($parameter:ident $given:ident $value:ident),*) => {
        impl<R, $($parameter),*> Sealed for fn($($parameter),*) -> R {}

        impl<R: Results, $($parameter: Parameter),*> FunctionType for fn($($parameter),*) -> R {
            type Results = R;

            fn parameters() -> Vec<Expected> {
                vec![$(<$parameter as Parameter>::expected()),*]
            }
        }

        impl<R, $($parameter, $given: Argument<$parameter>),*> Arguments<fn($($parameter),*) -> R> for ($($given,)*) {
            fn push_all(self, _frame: &mut Frame<'_>) -> Result<()> {
                let ($($value,)*) = self;
                $($value.pass(_frame)?;)*
                Ok(())
            }
        }

        impl<R: Results, $($parameter: Scalar),*> ScalarFunctionType for fn($($parameter),*) -> R {
            type Arguments = ($($parameter,)*);
            const IS_DIRECT: bool = true $(&& $parameter::IS_DIRECT)*;

            fn push_all(($($value,)*): Self::Arguments, _frame: &mut Frame<'_>) {
                $(_frame.push_value($value);)*
            }

            #[inline]
            unsafe fn call_directly<Register>(address: usize, ($($value,)*): Self::Arguments) -> Register {
                // SAFETY: the caller vouches for the function, and LLVM passes scalars as C does.
                unsafe { std::mem::transmute::<usize, unsafe extern "C" fn($($parameter::Register),*) -> Register>(address)($($value.to_register()),*) }
            }
        }
    };
    (@results $($parameter:ident)*) => {
        impl<$($parameter),*> Sealed for ($($parameter,)*) {}

        impl<$($parameter: Output),*> Results for ($($parameter,)*) {
            fn expected() -> Vec<Expected> {
                vec![$(<$parameter as Output>::expected()),*]
            }

            unsafe fn take_all(returned: &mut Returned) -> Self {
                ($(
                    // SAFETY: the caller vouches for each result, and they are taken in order.
                    unsafe { $parameter::take(returned) },
                )*)
            }
        }
    };
}

macro_rules! up_to {
    () => { for_arity!(); };
    ($parameter:ident $given:ident $value:ident $(, $parameters:ident $givens:ident $values:ident)*) => {
        for_arity!($parameter $given $value $(, $parameters $givens $values)*);
        for_arity!(@results $parameter $($parameters)*);
        up_to!($($parameters $givens $values),*);
    };
}

up_to!(P1 A1 a, P2 A2 b, P3 A3 c, P4 A4 d, P5 A5 e, P6 A6 f, P7 A7 g, P8 A8 h, P9 A9 i, P10 A10 j, P11 A11 k, P12 A12 l, P13 A13 m, P14 A14 n, P15 A15 o, P16 A16 p);
