//! Turns ODS's predicates on types into constraints.
//!
//! A predicate is a tree whose leaves are C++. A leaf that is not known here is taken to hold, so a constraint may accept
//! a type that MLIR's verifier then refuses, but never refuses one that it would accept.

use super::records::Record;
use crate::definitions::dialect::model::{Constraint, Sign};
use Constraint::{AllOf, Any, AnyOf, Element, Kind, Rank, Width};

pub(super) fn constraint_of(ty: Record<'_>) -> Constraint {
    ty.record("predicate").map_or(Any, predicate)
}

fn predicate(record: Record<'_>) -> Constraint {
    if record.is("CPred") {
        return leaf(record, &record.code("predExpr")).unwrap_or(Any);
    }
    let children = record.records("children").map(predicate);
    match record.record("kind").map_or("", Record::name) {
        "PredCombinerAnd" => all_of(children),
        "PredCombinerOr" => any_of(children),
        // The substitution inside it says that the leaves are about the element.
        "PredCombinerConcat" if record.code("suffix").ends_with(".getElementType())") => {
            all_of(children)
        }
        "PredCombinerSubstLeaves" if is_element(&record.code("replacement")) => {
            match all_of(children) {
                Any => Any,
                element => Element(Box::new(element)),
            }
        }
        _ => Any,
    }
}

/// Whether the constraint that is read from a predicate says all that the predicate does.
pub(super) fn is_understood(record: Record<'_>) -> bool {
    let code = record.code("predExpr");
    if record.is("CPred") {
        return code == "(true)"
            || (!code.contains("hasStaticShape")
                && leaf(record, &code).is_some_and(|known| known != Any));
    }
    let is_known = match record.record("kind").map_or("", Record::name) {
        "PredCombinerAnd" | "PredCombinerOr" => true,
        "PredCombinerConcat" => record.code("suffix").ends_with(".getElementType())"),
        "PredCombinerSubstLeaves" => is_element(&record.code("replacement")),
        _ => false,
    };
    is_known && record.records("children").all(is_understood)
}

fn is_element(code: &str) -> bool {
    let of = |class: &str| code == format!("cast<{class}>($_self).getElementType()");
    code == "elementType" || ["ShapedType", "VectorType", "ComplexType"].into_iter().any(of)
}

pub(super) fn all_of(parts: impl IntoIterator<Item = Constraint>) -> Constraint {
    let mut all = Vec::new();
    for part in parts {
        for each in if let AllOf(inner) = part { inner } else { vec![part] } {
            if each != Any && !all.contains(&each) {
                all.push(each);
            }
        }
    }
    // Only a shaped type has a rank, so a kind that comes before says all that `shaped` would.
    if all.len() > 1 && all[0] != shaped() {
        all.retain(|each| *each != shaped());
    }
    match all.len() {
        0 | 1 => all.pop().unwrap_or(Any),
        _ => AllOf(all),
    }
}

fn any_of(parts: impl IntoIterator<Item = Constraint>) -> Constraint {
    let mut all = Vec::new();
    for part in parts {
        for each in if let AnyOf(inner) = part { inner } else { vec![part] } {
            if !all.contains(&each) {
                all.push(each);
            }
        }
    }
    match all.len() {
        _ if all.contains(&Any) => Any,
        0 | 1 => all.pop().unwrap_or(Any),
        _ => AnyOf(all),
    }
}

fn shaped() -> Constraint {
    AnyOf(vec![Constraint::Tensor, Constraint::MemRef, Constraint::Vector])
}

fn kind(name: &str) -> Constraint {
    Kind(name.to_owned())
}

fn leaf(record: Record<'_>, code: &str) -> Option<Constraint> {
    let code = code.strip_prefix('(')?.strip_suffix(')')?;
    if let Some(classes) = code.strip_prefix("isa<").and_then(|rest| rest.strip_suffix(">($_self)"))
    {
        return Some(any_of(classes.split(',').map(|name| class(record, name).unwrap_or(Any))));
    }
    if let Some((class, test)) = code.split_once(">($_self).getRank()")
        && class.starts_with("cast<")
        && !class.contains("::")
    {
        let rank = test.trim_start_matches(['=', '>']).parse().ok()?;
        return Some(match test.trim_end_matches(|digit: char| digit.is_ascii_digit()) {
            "==" => Rank(rank, Some(rank)),
            ">" => Rank(rank + 1, None),
            _ => Rank(rank, None),
        });
    }
    if let Some(call) = code.strip_prefix("$_self.is") {
        return scalar(call.strip_suffix(')')?.split_once('(')?);
    }
    Some(match code {
        "cast<ShapedType>($_self).hasRank()" | "cast<ShapedType>($_self).hasStaticShape()" => {
            Rank(0, None)
        }
        "$_self.hasTrait<ValueSemantics>()" => AnyOf(vec![Constraint::Tensor, Constraint::Vector]),
        "LLVM::isCompatibleVectorType($_self)" => Constraint::Vector,
        "LLVM::isCompatibleFloatingPointType($_self)" => {
            AnyOf(vec![Constraint::Float, kind("llvm.ppc_fp128")])
        }
        "tosa::isa_tosa_shape_type($_self)" => kind("tosa.shape"),
        _ if code.starts_with("!!sparse_tensor::getSparseTensorEncoding($_self)") => {
            Constraint::Sparse
        }
        _ => return None,
    })
}

/// A test such as `isSignlessInteger(32)`, by its name after `is` and its argument.
fn scalar((test, width): (&str, &str)) -> Option<Constraint> {
    let integer = match test {
        "Integer" => Constraint::Integer,
        "SignlessInteger" => Constraint::Sign(Sign::Signless),
        "SignedInteger" => Constraint::Sign(Sign::Signed),
        "UnsignedInteger" => Constraint::Sign(Sign::Unsigned),
        "SignlessIntOrIndex" => {
            AnyOf(vec![Constraint::Sign(Sign::Signless), kind("builtin.index")])
        }
        "Index" | "BF16" | "TF32" | "F16" | "F32" | "F64" | "F80" | "F128" => {
            return Some(Kind(format!("builtin.{}", test.to_lowercase())));
        }
        _ => return None,
    };
    Some(all_of([integer, width.parse().map_or(Any, Width)]))
}

pub(super) fn class(record: Record<'_>, name: &str) -> Option<Constraint> {
    Some(match name {
        "IntegerType" => Constraint::Integer,
        "FloatType" => Constraint::Float,
        "TensorType" => Constraint::Tensor,
        "BaseMemRefType" => Constraint::MemRef,
        "VectorType" | "FixedVectorType" | "ScalableVectorType" => Constraint::Vector,
        "ShapedType" => shaped(),
        "RankedTensorType" => kind("builtin.tensor"),
        "UnrankedTensorType" => kind("builtin.unranked_tensor"),
        "MemRefType" => kind("builtin.memref"),
        "UnrankedMemRefType" => kind("builtin.unranked_memref"),
        "IndexType" => kind("builtin.index"),
        "ComplexType" => kind("builtin.complex"),
        "FunctionType" => kind("builtin.function"),
        "TupleType" => kind("builtin.tuple"),
        "NoneType" => kind("builtin.none"),
        "BFloat16Type" => kind("builtin.bf16"),
        "LLVM::LLVMPointerType" => kind("llvm.ptr"),
        "LLVM::LLVMStructType" => kind("llvm.struct"),
        "LLVM::LLVMArrayType" => kind("llvm.array"),
        "LLVM::LLVMTokenType" => kind("llvm.token"),
        "quant::QuantizedType" => kind("quant."),
        _ if let Some(format) =
            name.strip_prefix("Float").and_then(|rest| rest.strip_suffix("Type"))
            && format.starts_with(|first: char| first.is_ascii_digit()) =>
        {
            Kind(format!("builtin.f{format}"))
        }
        _ => {
            let definition = record.beside("TypeDef").find(|ty| ty.code("cppType") == name)?;
            kind(definition.text("typeName"))
        }
    })
}
