//! The values that Rust and C can pass whole, or hold in a buffer.

use crate::artifact::llvm_type::LlvmType;
use crate::ffi::Type;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "only generated code can reach it")]
pub enum ScalarKind {
    I1,
    I8,
    I16,
    I32,
    I64,
    I128,
    F16,
    Bf16,
    F32,
    F64,
    Index,
    Pointer,
}

/// A scalar, or several that travel together.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "only generated code can reach it")]
pub enum DataType {
    Scalar(ScalarKind),
    Complex(ScalarKind),
    Vector(usize, ScalarKind),
    Array(usize, Box<DataType>),
    Struct(Vec<DataType>),
}

impl ScalarKind {
    fn of(ty: Type<'_>) -> Option<Self> {
        Some(match LlvmType::of(ty) {
            _ if ty.is_index() => Self::Index,
            // LLVM has no such float, so it is passed as its bits.
            _ if ty.is_float() && ty.bits() == Some(8) => Self::I8,
            LlvmType::Integer(1) => Self::I1,
            LlvmType::Integer(8) => Self::I8,
            LlvmType::Integer(16) => Self::I16,
            LlvmType::Integer(32) => Self::I32,
            LlvmType::Integer(64) => Self::I64,
            LlvmType::Integer(128) => Self::I128,
            LlvmType::Half => Self::F16,
            LlvmType::BrainFloat => Self::Bf16,
            LlvmType::Float => Self::F32,
            LlvmType::Double => Self::F64,
            LlvmType::Pointer => Self::Pointer,
            _ => return None,
        })
    }

    pub(crate) fn rust(self) -> &'static str {
        match self {
            Self::I1 => "bool",
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::I128 => "i128",
            Self::F16 => "f16",
            Self::Bf16 => "bf16",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::Index => "isize",
            Self::Pointer => "*mut ::core::ffi::c_void",
        }
    }

    pub(crate) fn llvm(self, index_bits: u32) -> LlvmType {
        match self {
            Self::I1 => LlvmType::Integer(1),
            Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::I128 => {
                LlvmType::Integer(8 * self.size() as u32)
            }
            Self::Index => LlvmType::Integer(index_bits),
            Self::F16 => LlvmType::Half,
            Self::Bf16 => LlvmType::BrainFloat,
            Self::F32 => LlvmType::Float,
            Self::F64 => LlvmType::Double,
            Self::Pointer => LlvmType::Pointer,
        }
    }

    /// In bytes, on a machine of 64 bits.
    pub(crate) fn size(self) -> usize {
        match self {
            Self::I1 | Self::I8 => 1,
            Self::I16 | Self::F16 | Self::Bf16 => 2,
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 | Self::Index | Self::Pointer => 8,
            Self::I128 => 16,
        }
    }

    /// Whether every C compiler has it, and passes it as LLVM does.
    pub(crate) fn is_native_to_c(self) -> bool {
        !matches!(self, Self::I128 | Self::F16 | Self::Bf16)
    }
}

impl DataType {
    pub(super) fn of(ty: Type<'_>) -> Option<Self> {
        if let Some(part) = ty.complex_part() {
            return ScalarKind::of(part).map(Self::Complex);
        }
        let found = if ty.is_fixed_vector() {
            let mut sizes = ty.shape()?.into_iter().rev().map(|size| size as usize);
            let innermost = Self::Vector(sizes.next().unwrap_or(1), ScalarKind::of(ty.element()?)?);
            sizes.fold(innermost, |inner, length| Self::Array(length, Box::new(inner)))
        } else if let Some(scalar) = ScalarKind::of(ty) {
            return Some(Self::Scalar(scalar));
        } else if !LlvmType::of(ty).can_be_passed() {
            return None;
        } else if let Some((length, element)) = ty.llvm_array() {
            if length == 0 {
                return None;
            }
            Self::Array(length, Box::new(Self::of(element)?))
        } else {
            let fields = ty.llvm_fields().filter(|fields| !fields.is_empty())?;
            Self::Struct(fields.into_iter().map(Self::of).collect::<Option<_>>()?)
        };
        Some(found).filter(|found| found.llvm(64).can_be_passed())
    }

    pub(crate) fn llvm(&self, index_bits: u32) -> LlvmType {
        match self {
            Self::Scalar(ty) => ty.llvm(index_bits),
            Self::Complex(part) => LlvmType::Struct(vec![part.llvm(index_bits); 2]),
            Self::Vector(lanes, ty) => LlvmType::Vector(*lanes, Box::new(ty.llvm(index_bits))),
            Self::Array(length, element) => {
                LlvmType::Array(*length, Box::new(element.llvm(index_bits)))
            }
            Self::Struct(fields) => {
                LlvmType::Struct(fields.iter().map(|field| field.llvm(index_bits)).collect())
            }
        }
    }

    /// Its scalars, in order.
    pub(crate) fn leaves(&self) -> Vec<ScalarKind> {
        match self {
            Self::Scalar(ty) => vec![*ty],
            Self::Complex(part) => vec![*part; 2],
            Self::Vector(lanes, ty) => vec![*ty; *lanes],
            Self::Array(length, element) => element.leaves().repeat(*length),
            Self::Struct(fields) => fields.iter().flat_map(Self::leaves).collect(),
        }
    }

    /// Whether a buffer of them is laid out as one of their scalars is. LLVM pads other vectors, and packs bits.
    pub(super) fn is_dense(&self) -> bool {
        match self {
            Self::Scalar(_) => true,
            Self::Complex(part) => *part != ScalarKind::I1,
            Self::Vector(lanes, ty) => lanes.is_power_of_two() && *ty != ScalarKind::I1,
            Self::Array(_, element) => {
                matches!(**element, Self::Vector(..) | Self::Array(..)) && element.is_dense()
            }
            Self::Struct(_) => false,
        }
    }

    /// In bytes, of one that [is dense](Self::is_dense).
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Scalar(ty) => ty.size(),
            other => other.leaves().into_iter().map(ScalarKind::size).sum(),
        }
    }

    /// The alignment that code assumes of a buffer of vectors, which is more than that of an array.
    pub(crate) fn vector_alignment(&self, index_bits: u32) -> Option<usize> {
        match self {
            Self::Vector(lanes, ScalarKind::Index) => Some(lanes * index_bits as usize / 8),
            Self::Vector(..) => Some(self.size()),
            Self::Array(_, element) => element.vector_alignment(index_bits),
            _ => None,
        }
    }

    /// The type that stands for it in a call through the JIT.
    pub(crate) fn rust(&self) -> String {
        match self {
            Self::Scalar(ty) => ty.rust().to_owned(),
            Self::Complex(part) => format!("Complex<{}>", part.rust()),
            Self::Vector(lanes, ty) => format!("[{}; {lanes}]", ty.rust()),
            Self::Array(length, element) => format!("[{}; {length}]", element.rust()),
            Self::Struct(fields) => {
                format!("struct({})", fields.iter().map(Self::rust).collect::<Vec<_>>().join(", "))
            }
        }
    }
}
