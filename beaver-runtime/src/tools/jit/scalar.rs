//! The Rust types that stand for MLIR's scalars.

use crate::lowered::llvm_type::LlvmFunctionType;
use crate::lowered::signature::types::ScalarKind;

pub trait Sealed {}

/// An integer, float, `bool` or raw pointer.
pub trait Scalar: Copy + Sealed + 'static {
    #[doc(hidden)]
    const KIND: ScalarKind;

    /// How it travels in a register. Rust expects a narrow integer to be extended, and lowered
    /// code leaves its upper bits undefined.
    #[doc(hidden)]
    type Register;

    #[doc(hidden)]
    fn to_register(self) -> Self::Register;

    #[doc(hidden)]
    fn from_register(register: Self::Register) -> Self;

    #[doc(hidden)]
    fn to_slot(self) -> u64;

    #[doc(hidden)]
    fn from_slot(slot: u64) -> Self;
}

macro_rules! scalars {
    ($($(<$generic:ident>)? [$rust:ty] $kind:ident in $register:ty: $to_slot:expr, $from_slot:expr $(, $narrow:expr)?;)*) => {$(
        impl$(<$generic: 'static>)? Sealed for $rust {}

        impl$(<$generic: 'static>)? Scalar for $rust {
            const KIND: ScalarKind = ScalarKind::$kind;
            type Register = $register;

            #[inline]
            fn to_register(self) -> $register {
                self as $register
            }

            #[inline]
            fn from_register(register: $register) -> Self {
                $(let register = $narrow(register);)?
                register as Self
            }

            #[inline]
            fn to_slot(self) -> u64 {
                $to_slot(self)
            }

            #[inline]
            fn from_slot(slot: u64) -> Self {
                $from_slot(slot)
            }
        }
    )*};
}

macro_rules! integers {
    ($($rust:ty: $kind:ident in $register:ty),*) => {
        scalars!($([$rust] $kind in $register: |value| value as u64, |slot| slot as $rust;)*);
    };
}

integers!(i8: I8 in i32, u8: I8 in u32, i16: I16 in i32, u16: I16 in u32, i32: I32 in i32, u32: I32 in u32);
integers!(i64: I64 in i64, u64: I64 in u64, isize: Index in isize, usize: Index in usize);
scalars! {
    [bool] I1 in u32: u64::from, |slot| slot & 1 == 1, |register| register & 1 == 1;
    [f32] F32 in f32: |value: f32| value.to_bits().into(), |slot| f32::from_bits(slot as u32);
    [f64] F64 in f64: f64::to_bits, f64::from_bits;
    <T> [*const T] Pointer in *const T: |pointer: Self| pointer.expose_provenance() as u64, |slot| std::ptr::with_exposed_provenance(slot as usize);
    <T> [*mut T] Pointer in *mut T: |pointer: Self| pointer.expose_provenance() as u64, |slot| std::ptr::with_exposed_provenance_mut(slot as usize);
}

/// An `extern "C" fn` pointer of up to 16 [`Scalar`]s, which returns one or nothing.
pub trait HostFunction: Sealed {
    /// Its address, and its type.
    #[doc(hidden)]
    fn describe(self) -> (usize, LlvmFunctionType);
}
