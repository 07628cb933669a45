//! LLVM's types as data, for comparing calling conventions and for writing glue code.

use crate::native::handles::Type;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum LlvmType {
    Void,
    Integer(u32),
    Float,
    Double,
    Pointer,
    Array(usize, Box<LlvmType>),
    Struct(Vec<LlvmType>),
    /// A type that Beaver does not pass, as MLIR spells it.
    Other(String),
}

impl LlvmType {
    pub(crate) fn of(kind: Type<'_>) -> Self {
        if let Some(bits) = kind.integer_width() {
            Self::Integer(bits)
        } else if let Some((length, element)) = kind.llvm_array() {
            Self::Array(length, Box::new(Self::of(element)))
        } else if let Some(fields) = kind.llvm_fields() {
            Self::Struct(fields.into_iter().map(Self::of).collect())
        } else if kind.is_f32() {
            Self::Float
        } else if kind.is_f64() {
            Self::Double
        } else if kind.is_llvm_pointer() {
            Self::Pointer
        } else {
            Self::Other(kind.to_string())
        }
    }

    /// The one type in which a function returns `results`.
    pub(crate) fn returning(mut results: Vec<Self>) -> Self {
        if results.len() > 1 { Self::Struct(results) } else { results.pop().unwrap_or(Self::Void) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LlvmFunctionType {
    pub(crate) result: LlvmType,
    pub(crate) parameters: Vec<LlvmType>,
    is_variadic: bool,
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

    /// The type in LLVM IR, with `name` where a declaration has it.
    pub(crate) fn named(&self, name: &str) -> String {
        let parameters = self.parameters.iter().map(ToString::to_string);
        let parameters: Vec<_> =
            parameters.chain(self.is_variadic.then(|| "...".to_owned())).collect();
        format!("{} {name}({})", self.result, parameters.join(", "))
    }
}

impl fmt::Display for LlvmType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => formatter.write_str("void"),
            Self::Integer(bits) => write!(formatter, "i{bits}"),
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
        formatter.write_str(&self.named(""))
    }
}
