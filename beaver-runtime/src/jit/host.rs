//! Rust functions that compiled code calls.

use super::scalar::{Scalar, Sealed};
use super::types::{Expected, Results};
use crate::artifact::{LlvmFunctionType, LlvmType};

/// Calls the function at an address, with its arguments and its result in slots.
pub(super) type Caller = unsafe extern "C" fn(usize, *const u64, *mut u64);

#[derive(Clone, Debug)]
pub struct Host {
    pub(super) address: usize,
    pub(super) ty: LlvmFunctionType,
    pub(super) caller: Caller,
}

/// An `extern "C" fn` pointer of up to 16 [`Scalar`]s, which returns one or nothing.
pub trait HostFunction: Sealed {
    #[doc(hidden)]
    fn describe(self) -> Host;
}

macro_rules! host_function {
    ($pointer:ty, $($parameter:ident)*) => {
        impl<R, $($parameter),*> Sealed for $pointer {}

        impl<R: Results, $($parameter: Scalar),*> HostFunction for $pointer {
            fn describe(self) -> Host {
                #[allow(unused_mut, unused_variables, reason = "a function may have no parameters")]
                unsafe extern "C" fn call<R: Results, $($parameter: Scalar),*>(address: usize, mut arguments: *const u64, mut result: *mut u64) {
                    // SAFETY: the address is that of a function of this type, and the adapter has a slot for each scalar.
                    unsafe {
                        let mut next = || {
                            arguments = arguments.add(1);
                            arguments.sub(1).read()
                        };
                        let function = std::mem::transmute::<usize, unsafe extern "C" fn($($parameter),*) -> R>(address);
                        function($($parameter::from_slots(&mut next)),*).give_all(&mut |slot| {
                            result.write(slot);
                            result = result.add(1);
                        });
                    }
                }
                let result = match &R::expected()[..] {
                    [] => LlvmType::Void,
                    [Expected::Value(ty)] => ty.llvm(64),
                    _ => LlvmType::Other("<a result that C cannot return>".to_owned()),
                };
                let ty = LlvmFunctionType::new(result, vec![$($parameter::data_type().llvm(64)),*]);
                Host { address: self as usize, ty, caller: call::<R, $($parameter),*> }
            }
        }
    };
}

macro_rules! up_to {
    ($($first:ident $($rest:ident)*)?) => {
        host_function!(extern "C" fn($($first, $($rest),*)?) -> R, $($first $($rest)*)?);
        host_function!(unsafe extern "C" fn($($first, $($rest),*)?) -> R, $($first $($rest)*)?);
        $(up_to!($($rest)*);)?
    };
}

up_to!(P1 P2 P3 P4 P5 P6 P7 P8 P9 P10 P11 P12 P13 P14 P15 P16);
