//! The words of `defdialect!` for constraints and for what attributes hold. The macro reads them, and an import writes them.

use super::model::{Constraint, Holds, Sign};
use super::type_text::integer_name;

/// The names of the classes of types. No declaration may take one of the first six.
#[doc(hidden)]
pub const CLASSES: [&str; 16] = [
    "any", "integer", "float", "tensor", "memref", "vector", "shaped", "signless", "signed",
    "unsigned", "complex", "tuple", "function", "ranked", "unranked", "sparse",
];

/// The names of what an attribute holds, apart from the integers that are named for their width.
#[doc(hidden)]
pub const HELD: [&str; 18] = [
    "bool",
    "i64",
    "f64",
    "f32",
    "index",
    "String",
    "Type",
    "Attribute",
    "Unit",
    "Symbol",
    "NestedSymbol",
    "SymbolName",
    "DenseElements",
    "AffineMap",
    "Dictionary",
    "IntegerAttr",
    "FloatAttr",
    "ArrayAttr",
];

#[doc(hidden)]
pub fn class(name: &str) -> Option<Constraint> {
    use Constraint::*;
    let kind = |name: &str| Kind(format!("builtin.{name}"));
    Some(match name {
        "any" => Any,
        "integer" => Integer,
        "float" => Float,
        "tensor" => Tensor,
        "memref" => MemRef,
        "vector" => Vector,
        "shaped" => AnyOf(vec![Tensor, MemRef, Vector]),
        "signless" => Constraint::Sign(self::Sign::Signless),
        "signed" => Constraint::Sign(self::Sign::Signed),
        "unsigned" => Constraint::Sign(self::Sign::Unsigned),
        "complex" | "tuple" | "function" => kind(name),
        "ranked" => Rank(0, None),
        "unranked" => AnyOf(vec![kind("unranked_tensor"), kind("unranked_memref")]),
        "sparse" => Sparse,
        _ => return None,
    })
}

#[doc(hidden)]
pub fn held(name: &str) -> Option<Holds> {
    let kind = |name: &str| Holds::Kind(format!("builtin.{name}"));
    Some(match name {
        "bool" => Holds::Bool,
        "i64" => Holds::Integer,
        "f64" => Holds::Float,
        "f32" => Holds::F32,
        "index" => Holds::Index,
        "String" => Holds::Text,
        "Type" => Holds::Type,
        "Attribute" => Holds::Attribute,
        "Unit" => Holds::Unit,
        "Symbol" => Holds::Symbol,
        "NestedSymbol" => Holds::NestedSymbol,
        "SymbolName" => Holds::SymbolName,
        "DenseElements" => Holds::DenseElements,
        "AffineMap" => Holds::AffineMap,
        "Dictionary" => kind("dictionary"),
        "IntegerAttr" => kind("integer"),
        "FloatAttr" => kind("float"),
        "ArrayAttr" => kind("array"),
        // Rust's `u8` is MLIR's `ui8`.
        _ => match integer_name(name).or_else(|| integer_name(&name.replacen('u', "ui", 1)))? {
            (_, 0) => return None,
            ("i", 1) => Holds::Bool,
            ("i", width) => Holds::SizedInteger(width, Sign::Signless),
            ("si", width) => Holds::SizedInteger(width, Sign::Signed),
            (_, width) => Holds::SizedInteger(width, Sign::Unsigned),
        },
    })
}
