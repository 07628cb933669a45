//! Rust function types as descriptions of compiled functions. All these traits are sealed.

use super::buffer::{Buffer, Returned};
use super::frame::Frame;
use super::scalar::{HostFunction, Scalar, Sealed};
use crate::base::error::Result;
use crate::lowered::llvm_type::{LlvmFunctionType, LlvmType};
use crate::lowered::signature::types::ScalarKind;
use std::marker::PhantomData;

/// In a function's type, a buffer of rank `N` that the code only reads.
///
/// Pass a [`View`](super::View), an `ndarray` view, or a slice if `N` is 1 or the shape is static.
pub struct In<T, const N: usize>(PhantomData<T>);

/// In a function's type, a buffer of rank `N` that the code may write. It needs `&mut`.
///
/// Pass a [`ViewMut`](super::ViewMut), an `ndarray` view, or a slice if `N` is 1 or the shape is static.
pub struct InOut<T, const N: usize>(PhantomData<T>);

/// What a Rust type asks of the IR.
#[derive(Clone, Copy)]
pub enum Expected {
    Scalar(ScalarKind),
    Buffer { element: ScalarKind, rank: usize, is_writable: bool },
}

/// A parameter in a function's type: a [`Scalar`], [`In`] or [`InOut`].
pub trait Parameter: Sealed {
    #[doc(hidden)]
    const EXPECTED: Expected;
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

/// One result: a [`Scalar`] or a [`Buffer`].
pub trait Output: Sealed + Sized {
    #[doc(hidden)]
    const EXPECTED: Expected;

    /// # Safety
    ///
    /// The next result must be a valid one of this type.
    #[doc(hidden)]
    unsafe fn take(returned: &mut Returned) -> Self;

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
    const EXPECTED: &[Expected];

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
    const PARAMETERS: &[Expected];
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
    fn push_all(arguments: Self::Arguments, frame: &mut Frame<'_>);

    /// # Safety
    ///
    /// `address` must be a function of these parameters that returns an `R`.
    #[doc(hidden)]
    unsafe fn call_directly<R>(address: usize, arguments: Self::Arguments) -> R;
}

impl<T: Scalar> Parameter for T {
    const EXPECTED: Expected = Expected::Scalar(T::KIND);
}

impl<T, const N: usize> Sealed for In<T, N> {}

impl<T: Scalar, const N: usize> Parameter for In<T, N> {
    const EXPECTED: Expected = Expected::Buffer { element: T::KIND, rank: N, is_writable: false };
}

impl<T, const N: usize> Sealed for InOut<T, N> {}

impl<T: Scalar, const N: usize> Parameter for InOut<T, N> {
    const EXPECTED: Expected = Expected::Buffer { element: T::KIND, rank: N, is_writable: true };
}

impl<T: Scalar> Argument<T> for T {
    fn pass(self, frame: &mut Frame<'_>) -> Result<()> {
        frame.push_scalar(self.to_slot());
        Ok(())
    }
}

impl<T: Scalar> Output for T {
    const EXPECTED: Expected = Expected::Scalar(T::KIND);

    unsafe fn take(returned: &mut Returned) -> Self {
        Self::from_slot(returned.next_slot())
    }

    #[inline]
    unsafe fn call_alone<F: ScalarFunctionType>(
        address: usize,
        arguments: F::Arguments,
    ) -> Result<Self, F::Arguments> {
        // SAFETY: the caller vouches for the function, whose one scalar comes back in a register.
        Ok(Self::from_register(unsafe { F::call_directly(address, arguments) }))
    }
}

impl<T, const N: usize> Sealed for Buffer<T, N> {}

impl<T: Scalar, const N: usize> Output for Buffer<T, N> {
    const EXPECTED: Expected = Expected::Buffer { element: T::KIND, rank: N, is_writable: true };

    unsafe fn take(returned: &mut Returned) -> Self {
        // SAFETY: the caller vouches for the result.
        unsafe { Self::take_from(returned) }
    }
}

impl<T: Output> Results for T {
    const EXPECTED: &[Expected] = &[<T as Output>::EXPECTED];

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
    const EXPECTED: &[Expected] = &[];

    unsafe fn take_all(_: &mut Returned) {}

    #[inline]
    unsafe fn call_plainly<F: ScalarFunctionType>(
        address: usize,
        arguments: F::Arguments,
    ) -> Result<Self, F::Arguments> {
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
            const PARAMETERS: &[Expected] = &[$(<$parameter as Parameter>::EXPECTED),*];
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

            fn push_all(($($value,)*): Self::Arguments, _frame: &mut Frame<'_>) {
                $(_frame.push_scalar($value.to_slot());)*
            }

            #[inline]
            unsafe fn call_directly<Register>(address: usize, ($($value,)*): Self::Arguments) -> Register {
                // SAFETY: the caller vouches for the function, and LLVM passes scalars as C does.
                unsafe { std::mem::transmute::<usize, unsafe extern "C" fn($($parameter::Register),*) -> Register>(address)($($value.to_register()),*) }
            }
        }

        for_arity!(@host extern "C" fn($($parameter),*) -> R, $($parameter)*);
        for_arity!(@host unsafe extern "C" fn($($parameter),*) -> R, $($parameter)*);
    };
    (@results $($parameter:ident)*) => {
        impl<$($parameter),*> Sealed for ($($parameter,)*) {}

        impl<$($parameter: Output),*> Results for ($($parameter,)*) {
            const EXPECTED: &[Expected] = &[$(<$parameter as Output>::EXPECTED),*];

            unsafe fn take_all(returned: &mut Returned) -> Self {
                ($(
                    // SAFETY: the caller vouches for each result, and they are taken in order.
                    unsafe { $parameter::take(returned) },
                )*)
            }
        }
    };
    (@host $pointer:ty, $($parameter:ident)*) => {
        impl<R, $($parameter),*> Sealed for $pointer {}

        impl<R: Results, $($parameter: Scalar),*> HostFunction for $pointer {
            fn describe(self) -> (usize, LlvmFunctionType) {
                let result = match const { R::EXPECTED } {
                    [] => LlvmType::Void,
                    [Expected::Scalar(kind)] => kind.llvm(64),
                    _ => LlvmType::Other("<a result that C cannot return>".to_owned()),
                };
                (self as usize, LlvmFunctionType::new(result, vec![$($parameter::KIND.llvm(64)),*]))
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
