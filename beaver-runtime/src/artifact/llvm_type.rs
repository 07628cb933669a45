//! LLVM's types as data, for comparing calling conventions and for writing glue code.

use crate::ffi::Type;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum LlvmType {
    Void,
    Integer(u32),
    Half,
    BrainFloat,
    Float,
    Double,
    Pointer,
    Array(usize, Box<LlvmType>),
    Vector(usize, Box<LlvmType>),
    Struct(Vec<LlvmType>),
    /// A type that Beaver does not pass, as MLIR spells it.
    Other(String),
}

impl LlvmType {
    pub(crate) fn of(ty: Type<'_>) -> Self {
        Self::within(ty, 0)
    }

    fn within(ty: Type<'_>, depth: usize) -> Self {
        // A named struct can hold itself.
        const DEEPEST: usize = 16;
        let inner = |ty| Self::within(ty, depth + 1);
        if let Some(bits) = ty.integer_width() {
            Self::Integer(bits)
        } else if let Some((length, element)) = ty.llvm_array() {
            Self::Array(length, Box::new(inner(element)))
        } else if depth < DEEPEST
            && let Some(fields) = ty.llvm_fields()
        {
            Self::Struct(fields.into_iter().map(inner).collect())
        } else if ty.is_fixed_vector()
            && let Some((&[lanes], element)) = ty.shape().as_deref().zip(ty.element())
        {
            Self::Vector(lanes as usize, Box::new(inner(element)))
        } else if ty.is_f16() {
            Self::Half
        } else if ty.is_bf16() {
            Self::BrainFloat
        } else if ty.is_f32() {
            Self::Float
        } else if ty.is_f64() {
            Self::Double
        } else if ty.is_llvm_pointer() {
            Self::Pointer
        } else {
            Self::Other(ty.to_string())
        }
    }

    /// The types of its fields, elements or lanes, unless it is a scalar.
    pub(crate) fn members(&self) -> Option<Vec<&Self>> {
        match self {
            Self::Void => Some(Vec::new()),
            Self::Array(length, element) | Self::Vector(length, element) => {
                Some(vec![element; *length])
            }
            Self::Struct(fields) => Some(fields.iter().collect()),
            _ => None,
        }
    }

    /// Its scalars, in order.
    pub(crate) fn leaves(&self) -> Vec<&Self> {
        self.members().map_or_else(
            || vec![self],
            |members| members.into_iter().flat_map(Self::leaves).collect(),
        )
    }

    /// Whether glue code can take it apart, which it does one scalar at a time.
    pub(crate) fn can_be_passed(&self) -> bool {
        const MOST_SCALARS: usize = 4096;
        self.scalar_count().is_some_and(|count| count <= MOST_SCALARS)
    }

    fn scalar_count(&self) -> Option<usize> {
        match self {
            Self::Array(length, element) | Self::Vector(length, element) => {
                length.checked_mul(element.scalar_count()?.max(1))
            }
            Self::Struct(fields) => fields
                .iter()
                .try_fold(0usize, |count, field| count.checked_add(field.scalar_count()?)),
            Self::Other(_) => None,
            _ => Some(1),
        }
    }

    /// How many eight-byte slots its scalars take.
    pub(crate) fn slots(&self) -> usize {
        self.leaves().into_iter().map(|leaf| if *leaf == Self::Integer(128) { 2 } else { 1 }).sum()
    }

    /// The one type in which a function returns `results`.
    pub(crate) fn returning(mut results: Vec<Self>) -> Self {
        if results.len() > 1 { Self::Struct(results) } else { results.pop().unwrap_or(Self::Void) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LlvmFunctionType {
    pub(crate) result: LlvmType,
    pub(crate) parameters: Vec<LlvmType>,
    pub(crate) is_variadic: bool,
}

impl LlvmFunctionType {
    pub(crate) fn new(result: LlvmType, parameters: Vec<LlvmType>) -> Self {
        Self { result, parameters, is_variadic: false }
    }

    /// Reads an `!llvm.func`.
    pub(crate) fn of(function: Type<'_>) -> Self {
        let (parameters, results) = function.signature().unwrap_or_default();
        let convert = |types: Vec<Type<'_>>| types.into_iter().map(LlvmType::of).collect();
        Self {
            result: LlvmType::returning(convert(results)),
            parameters: convert(parameters),
            is_variadic: function.is_llvm_variadic(),
        }
    }
}

impl fmt::Display for LlvmType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => formatter.write_str("void"),
            Self::Integer(bits) => write!(formatter, "i{bits}"),
            Self::Half => formatter.write_str("half"),
            Self::BrainFloat => formatter.write_str("bfloat"),
            Self::Vector(lanes, element) => write!(formatter, "<{lanes} x {element}>"),
            Self::Float => formatter.write_str("float"),
            Self::Double => formatter.write_str("double"),
            Self::Pointer => formatter.write_str("ptr"),
            Self::Array(length, element) => write!(formatter, "[{length} x {element}]"),
            Self::Struct(fields) => {
                let fields: Vec<_> = fields.iter().map(ToString::to_string).collect();
                write!(formatter, "{{{}}}", fields.join(", "))
            }
            Self::Other(text) => formatter.write_str(text),
        }
    }
}

impl fmt::Display for LlvmFunctionType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters = self.parameters.iter().map(ToString::to_string);
        let mut parameters: Vec<_> = parameters.collect();
        if self.is_variadic {
            parameters.push("...".to_owned());
        }
        write!(formatter, "{} ({})", self.result, parameters.join(", "))
    }
}
