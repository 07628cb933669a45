//! What the scalars of a value mean, which its LLVM type does not say: their signs, their formats and their lanes.

use super::data::ScalarKind;
use crate::ffi::Type;
use crate::support::FloatFormat;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Number {
    Integer { bits: u32, is_unsigned: bool },
    Index,
    Float(FloatFormat),
    Pointer,
}

/// A scalar, a vector or the element of a buffer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Element {
    pub(crate) number: Number,
    pub(crate) is_complex: bool,
    /// The shape of a vector.
    pub(crate) lanes: Vec<usize>,
}

impl Number {
    pub(crate) fn of(ty: Type<'_>) -> Option<Self> {
        if ty.is_index() {
            Some(Self::Index)
        } else if let Some(bits) = ty.integer_width() {
            (1..=128).contains(&bits).then(|| Self::Integer { bits, is_unsigned: ty.is_unsigned() })
        } else if ty.is_float() {
            ty.float_format().map(Self::Float)
        } else {
            ty.is_llvm_pointer().then_some(Self::Pointer)
        }
    }

    pub(crate) fn bits(self) -> u32 {
        match self {
            Self::Integer { bits, .. } => bits,
            Self::Float(format) => format.bits(),
            Self::Index | Self::Pointer => 64,
        }
    }

    /// The bytes that it takes in a buffer.
    pub(crate) fn size(self) -> usize {
        self.bits().next_power_of_two().max(8) as usize / 8
    }

    /// The integer of that many bytes.
    pub(super) fn storage(self) -> ScalarKind {
        [ScalarKind::I8, ScalarKind::I16, ScalarKind::I32, ScalarKind::I64, ScalarKind::I128]
            [self.size().ilog2() as usize]
    }

    /// Whether it fills only some of its bytes, as a `bool` may not.
    pub(crate) fn is_padded(self) -> bool {
        self.bits() > 1 && self.bits() as usize != 8 * self.size()
    }
}

impl From<ScalarKind> for Number {
    fn from(ty: ScalarKind) -> Self {
        match ty {
            ScalarKind::Index => Self::Index,
            ScalarKind::Pointer => Self::Pointer,
            ScalarKind::I1 => Self::Integer { bits: 1, is_unsigned: false },
            ScalarKind::F16 => Self::Float(FloatFormat::F16),
            ScalarKind::Bf16 => Self::Float(FloatFormat::BF16),
            ScalarKind::F32 => Self::Float(FloatFormat::F32),
            ScalarKind::F64 => Self::Float(FloatFormat::F64),
            integer => Self::Integer { bits: 8 * integer.size() as u32, is_unsigned: false },
        }
    }
}

/// As MLIR spells it.
impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer { bits, is_unsigned } => {
                write!(formatter, "{}i{bits}", if *is_unsigned { "u" } else { "" })
            }
            Self::Index => formatter.write_str("index"),
            Self::Float(format) => formatter.write_str(format.name()),
            Self::Pointer => formatter.write_str("!llvm.ptr"),
        }
    }
}

impl Element {
    /// Of a value of this type, or of its elements if it is a buffer. A struct has none.
    pub(super) fn of(ty: Type<'_>) -> Option<Self> {
        let element = if ty.is_memref() || ty.is_tensor() { ty.element()? } else { ty };
        let part = element.complex_part();
        Some(Self {
            number: Number::of(part.unwrap_or(element.scalar()))?,
            is_complex: part.is_some(),
            lanes: element.sizes().into_iter().map(|size| size as usize).collect(),
        })
    }
}
