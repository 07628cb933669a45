//! The Rust types that stand for the values that a function takes and returns whole.

use crate::artifact::{DataType, ScalarKind};
use half::{bf16, f16};
use num_complex::Complex;

/// Keeps the traits of this module to Beaver's own types, and to those that derive them.
pub trait Sealed {}

/// A value that is passed whole: a number, a `bool` or a raw pointer, a [`Complex`] or an array of such values, or a
/// struct that [derives](macro@super::Scalar) it.
pub trait Scalar: Copy + Sealed + 'static {
    /// Whether Rust passes its `Register` as LLVM passes the value.
    #[doc(hidden)]
    const IS_DIRECT: bool;
    /// How it travels in a register. Rust expects a narrow integer to be extended, and lowered
    /// code leaves its upper bits undefined.
    #[doc(hidden)]
    type Register;
    #[doc(hidden)]
    fn data_type() -> DataType;
    #[doc(hidden)]
    fn to_register(self) -> Self::Register;
    #[doc(hidden)]
    fn from_register(register: Self::Register) -> Self;
    #[doc(hidden)]
    fn to_slots(self, put: &mut impl FnMut(u64));
    #[doc(hidden)]
    fn from_slots(next: &mut impl FnMut() -> u64) -> Self;
}

macro_rules! scalars {
    ($($(<$generic:ident>)? [$rust:ty] $kind:ident in $register:ty: $to_slot:expr, $from_slot:expr $(, $narrow:expr)?;)*) => {$(
        impl$(<$generic: 'static>)? Sealed for $rust {}

        impl$(<$generic: 'static>)? Scalar for $rust {
            const IS_DIRECT: bool = !matches!(ScalarKind::$kind, ScalarKind::F16 | ScalarKind::Bf16);
            type Register = $register;

            fn data_type() -> DataType {
                DataType::Scalar(ScalarKind::$kind)
            }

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
            fn to_slots(self, put: &mut impl FnMut(u64)) {
                put($to_slot(self));
            }

            #[inline]
            fn from_slots(next: &mut impl FnMut() -> u64) -> Self {
                $from_slot(next())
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
    [f16] F16 in f16: |value: f16| value.to_bits().into(), |slot| f16::from_bits(slot as u16);
    [bf16] Bf16 in bf16: |value: bf16| value.to_bits().into(), |slot| bf16::from_bits(slot as u16);
    [f32] F32 in f32: |value: f32| value.to_bits().into(), |slot| f32::from_bits(slot as u32);
    [f64] F64 in f64: f64::to_bits, f64::from_bits;
    <T> [*const T] Pointer in *const T: |pointer: Self| pointer.expose_provenance() as u64, |slot| std::ptr::with_exposed_provenance(slot as usize);
    <T> [*mut T] Pointer in *mut T: |pointer: Self| pointer.expose_provenance() as u64, |slot| std::ptr::with_exposed_provenance_mut(slot as usize);
}

/// Implements `Scalar` for a type that travels in memory.
macro_rules! composite {
    ([$($generics:tt)*] $rust:ty: $kind:expr, |$value:ident| $parts:expr, |$next:ident| $make:expr) => {
        impl<$($generics)*> Sealed for $rust {}

        impl<$($generics)*> Scalar for $rust {
            const IS_DIRECT: bool = false;
            type Register = Self;

            fn data_type() -> DataType {
                $kind
            }

            fn to_register(self) -> Self {
                self
            }

            fn from_register(register: Self) -> Self {
                register
            }

            fn to_slots(self, put: &mut impl FnMut(u64)) {
                let $value = self;
                for part in $parts { part.to_slots(put) }
            }

            fn from_slots($next: &mut impl FnMut() -> u64) -> Self {
                $make
            }
        }
    };
}

composite!([] u128: DataType::Scalar(ScalarKind::I128), |value| [value as u64, (value >> 64) as u64], |next| u128::from(next()) | u128::from(next()) << 64);
composite!([] i128: u128::data_type(), |value| [value as u128], |next| u128::from_slots(next) as i128);
composite!([T: Scalar] Complex<T>: DataType::Struct(vec![T::data_type(); 2]), |value| [value.re, value.im], |next| Complex::new(T::from_slots(next), T::from_slots(next)));
composite!([T: Scalar, const N: usize] [T; N]: DataType::Array(N, Box::new(T::data_type())), |value| value, |next| std::array::from_fn(|_| T::from_slots(next)));
