//! The list of MLIR's built-in float types.

use std::fmt;

macro_rules! kinds {
    ($($kind:ident $name:literal $width:literal $precision:literal,)*) => {
        /// One of MLIR's built-in float types. It displays as MLIR writes it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum FloatKind {
            $(#[doc = concat!("`", $name, "`.")] $kind,)*
        }

        impl FloatKind {
            /// Every kind, from the narrowest to the widest.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            /// The number of bits of a value.
            pub fn width(self) -> u32 {
                match self { $(Self::$kind => $width,)* }
            }

            /// The number of bits of its mantissa, counting the leading one as MLIR does. For `f32` that is 24.
            pub fn mantissa_width(self) -> u32 {
                match self { $(Self::$kind => $precision,)* }
            }

            pub(crate) fn name(self) -> &'static str {
                match self { $(Self::$kind => $name,)* }
            }
        }
    };
}

// `shim/builtin.cpp` lists the types in this order.
kinds! {
    F4E2M1FN "f4E2M1FN" 4 2,
    F6E2M3FN "f6E2M3FN" 6 4,
    F6E3M2FN "f6E3M2FN" 6 3,
    F8E3M4 "f8E3M4" 8 5,
    F8E4M3 "f8E4M3" 8 4,
    F8E4M3FN "f8E4M3FN" 8 4,
    F8E4M3FNUZ "f8E4M3FNUZ" 8 4,
    F8E4M3B11FNUZ "f8E4M3B11FNUZ" 8 4,
    F8E5M2 "f8E5M2" 8 3,
    F8E5M2FNUZ "f8E5M2FNUZ" 8 3,
    F8E8M0FNU "f8E8M0FNU" 8 1,
    BF16 "bf16" 16 8,
    F16 "f16" 16 11,
    TF32 "tf32" 19 11,
    F32 "f32" 32 24,
    F64 "f64" 64 53,
    F80 "f80" 80 64,
    F128 "f128" 128 113,
}

impl fmt::Display for FloatKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
