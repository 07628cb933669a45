//! Reads an op's attribute, or a parameter of a type or an attribute.
//!
//! A draft's `Holds::Case` has the position of its enum in the library, and its default has the cases' spellings.

use super::library::{Library, dialect_of, kind_of};
use crate::definitions::dialect::model::{
    Constraint, Fallback, Field, Holds, Literal, Sign, Target,
};
use crate::definitions::dialect::words::held;
use crate::definitions::ods::attributes::{Fields, case_numbers, layers};
use crate::definitions::ods::constraints::class;
use crate::definitions::ods::records::Record;

/// What one of MLIR's own classes holds, unless ODS says more about it.
fn builtin(class: &str) -> Option<Holds> {
    let array = |width| Some(Holds::DenseArray(width));
    match class {
        "StringAttr" | "StringRef" | "std::string" => Some(Holds::Text),
        "FlatSymbolRefAttr" => Some(Holds::Symbol),
        "SymbolRefAttr" => Some(Holds::NestedSymbol),
        "DictionaryAttr" => held("Dictionary"),
        "IntegerAttr" | "FloatAttr" | "ArrayAttr" | "Attribute" | "Type" | "bool" => held(class),
        "BoolAttr" => Some(Holds::Bool),
        "TypeAttr" => Some(Holds::Type),
        "AffineMapAttr" => Some(Holds::AffineMap),
        "TypedAttr" | "ElementsAttr" => Some(Holds::Typed(Constraint::Any)),
        "DenseElementsAttr" | "DenseIntElementsAttr" | "DenseFPElementsAttr" => {
            Some(Holds::DenseElements)
        }
        "DenseBoolArrayAttr" => array(1),
        "DenseF32ArrayAttr" => Some(Holds::DenseFloats(32)),
        "DenseF64ArrayAttr" => Some(Holds::DenseFloats(64)),
        "int" => held("i32"),
        "unsigned" | "unsignedint" => held("u32"),
        "size_t" | "std::size_t" => held("u64"),
        "APInt" => Some(Holds::Integer),
        "float" => Some(Holds::F32),
        "double" | "APFloat" => Some(Holds::Float),
        _ if let Some(width) =
            class.strip_prefix("DenseI").and_then(|rest| rest.strip_suffix("ArrayAttr")) =>
        {
            array(width.parse().ok()?)
        }
        _ => held(
            &class
                .trim_start_matches("std::")
                .strip_suffix("_t")?
                .replacen("uint", "u", 1)
                .replacen("int", "i", 1),
        ),
    }
}

/// An integer as C++ writes it.
fn integer(code: &str) -> Option<i64> {
    let code = code.trim_end_matches(['u', 'U', 'l', 'L']);
    match (code.strip_prefix("0x"), code.strip_prefix('0')) {
        (Some(digits), _) => i64::from_str_radix(digits, 16).ok(),
        (_, Some(digits)) if !digits.is_empty() => i64::from_str_radix(digits, 8).ok(),
        _ => code.parse().ok(),
    }
}

/// The C++ at each leaf of a predicate that must all hold.
fn conditions(predicate: Record<'_>) -> Vec<String> {
    if predicate.record("kind").is_some_and(|kind| kind.name() == "PredCombinerAnd") {
        return predicate.records("children").flat_map(conditions).collect();
    }
    vec![predicate.code("predExpr")]
}

/// Sets the bounds that a `ConfinedAttr` has, and returns whether it has no other condition.
fn confine(confined: Record<'_>, field: &mut Field) -> bool {
    let of = |record: Option<Record<'_>>| {
        record.and_then(|record| record.record("predicate")).map(conditions).unwrap_or_default()
    };
    let base = of(confined.record("baseAttr"));
    let is_integer =
        matches!(field.present(), Holds::Integer | Holds::Index | Holds::SizedInteger(..));
    let mut is_whole = true;
    for code in of(Some(confined)).iter().filter(|code| !base.contains(code)) {
        let test = code.trim_matches(['(', ')']).replacen("cast<IntegerAttr>($_self).", "", 1);
        let bound = |prefix| test.strip_prefix(prefix).and_then(|number| number.parse().ok());
        match (test.as_str(), bound("getInt()>="), bound("getInt()<=")) {
            _ if !is_integer => is_whole = false,
            ("getValue().isStrictlyPositive", ..) => field.bounds.0 = Some(1),
            ("!getValue().isNegative", ..) => field.bounds.0 = Some(0),
            (_, Some(least), _) => field.bounds.0 = Some(least),
            (_, _, Some(most)) => field.bounds.1 = Some(most),
            _ => is_whole = false,
        }
    }
    is_whole
}

impl<'r> Library<'r> {
    fn case_spelling(&self, cases: usize, code: &str) -> Option<Literal> {
        let record = self.enums[cases];
        let symbol = code.rsplit("::").next();
        let mut numbered = record.records("enumerants").zip(case_numbers(record));
        let (case, _) = numbered.find(|(case, number)| {
            symbol == Some(case.text("symbol")) || (code == "{}" && *number == 0)
        })?;
        Some(Literal::Text(case.whole_text("str").to_owned()))
    }

    /// The value of a default that is plain enough C++.
    fn literal(&self, holds: &Holds, record: Record<'r>) -> Option<Literal> {
        let code = record.code("defaultValue");
        let is_empty = code == "{}" || code.ends_with("()");
        let number =
            code.strip_suffix(')').and_then(|cast| cast.rsplit('(').next()).unwrap_or(&code);
        match holds {
            Holds::Bool if is_empty || code == "0" || code == "1" => {
                Some(Literal::Bool(code == "1"))
            }
            Holds::Bool => code.parse().ok().map(Literal::Bool),
            Holds::Integer | Holds::Index | Holds::SizedInteger(..) if is_empty => {
                Some(Literal::Integer(0))
            }
            Holds::SizedInteger(_, Sign::Unsigned) => {
                integer(number).filter(|number| *number >= 0).map(Literal::Integer)
            }
            Holds::Integer | Holds::Index | Holds::SizedInteger(..) => {
                integer(number).map(Literal::Integer)
            }
            Holds::Float | Holds::F32 => code
                .trim_end_matches('f')
                .parse()
                .ok()
                .filter(|number: &f64| number.is_finite())
                .map(Literal::Float),
            Holds::Text => {
                let text = record.text("defaultValue").strip_prefix('"')?.strip_suffix('"')?;
                if text.contains(['\\', '"']) { None } else { Some(Literal::Text(text.to_owned())) }
            }
            Holds::List(_) | Holds::DenseArray(_) | Holds::DenseFloats(_) if is_empty => {
                Some(Literal::List(Vec::new()))
            }
            Holds::Case(cases, _) => self.case_spelling(*cases, &code),
            Holds::Kind(kind) => {
                self.case_spelling(self.enum_inside(self.item_named(kind, false)?)?, &code)
            }
            _ => None,
        }
    }

    fn attribute_holds(&self, record: Record<'r>, op: Record<'r>) -> Option<Holds> {
        for layer in layers(record) {
            if layer.name() == "SymbolNameAttr" {
                return Some(Holds::SymbolName);
            } else if layer.is("AttrDef") && dialect_of(layer) != "builtin" {
                return Some(Holds::Kind(kind_of(layer)));
            } else if let Some(cases) =
                layer.record("enum").or(Some(layer).filter(|own| own.is("EnumInfo")))
            {
                return self
                    .enum_of_class(&cases.code("cppType"), op)
                    .map(|cases| Holds::Case(cases, None));
            } else if let Some(element) = layer.record("elementAttr") {
                return Some(Holds::List(Box::new(
                    self.attribute_holds(element, op).unwrap_or_default(),
                )));
            }
        }
        let class = record.code("storageType");
        match Fields(&mut Vec::new()).field(record, "").present() {
            Holds::Attribute | Holds::Case(..) => self
                .item_of_class(&class, op)
                .map(|item| Holds::Kind(kind_of(item)))
                .or_else(|| builtin(&class)),
            known => Some(known.clone()),
        }
    }

    pub(super) fn attribute(
        &self,
        record: Record<'r>,
        name: &str,
        op: Record<'r>,
        left: &mut Vec<String>,
    ) -> Field {
        let holds = self.attribute_holds(record, op);
        let mut field = Field {
            name: name.to_owned(),
            holds: holds.clone().unwrap_or_default(),
            ..Field::default()
        };
        let mut is_whole = holds.is_some()
            && !layers(record).any(|layer| {
                layer.is("AnyAttrOf") || layer.is("StringBasedAttr") && layer.is_anonymous()
            });
        for confined in layers(record).filter(|layer| layer.is("ConfinedAttr")) {
            is_whole &= confine(confined, &mut field);
        }
        if !is_whole {
            left.push(format!("a check that `{name}` is \"{}\"", record.text("summary")));
        }
        if matches!(field.holds.innermost(), Holds::Symbol | Holds::NestedSymbol) {
            field.target = Target::Unchecked;
        }
        if field.holds == Holds::Unit {
            field.fallback = Some(Fallback::Number(0));
            return field;
        }
        let has_default = !["", "std::nullopt", "nullptr"].contains(&&*record.code("defaultValue"));
        field.default = if has_default { self.literal(&field.holds, record) } else { None };
        if has_default && field.default.is_none() {
            left.push(format!(
                "the default of `{name}`, which was `{}`",
                record.text("defaultValue")
            ));
        }
        if record.integer("isOptional") != 0
            || record.is("OptionalProp")
            || (has_default && field.default.is_none())
        {
            field.holds = Holds::Optional(Box::new(field.holds));
        }
        field
    }

    fn parameter_holds(&self, code: &str, item: Record<'r>) -> Option<Holds> {
        let inside = |wrappers: &[&str]| {
            wrappers.iter().find_map(|wrapper| code.strip_prefix(wrapper)?.strip_suffix('>'))
        };
        if let Some(inner) = inside(&["std::optional<"]) {
            return Some(Holds::Optional(Box::new(self.parameter_holds(inner, item)?)));
        }
        if let Some(inner) = inside(&["ArrayRef<", "SmallVector<", "std::vector<"]) {
            return Some(Holds::List(Box::new(self.parameter_holds(inner, item)?)));
        }
        Some(match self.item_of_class(code, item) {
            Some(ty) if ty.is("TypeDef") => Holds::TypeOf(Constraint::Kind(kind_of(ty))),
            Some(attribute) => Holds::Kind(kind_of(attribute)),
            None if let Some(known) = builtin(code) => known,
            None if let Some(cases) = self.enum_of_class(code, item) => Holds::Case(cases, None),
            None if let Some(constraint) = class(item, code) => Holds::TypeOf(constraint),
            None if code.ends_with("Type") || code.ends_with("TypeInterface") => Holds::Type,
            None if code.ends_with("AttrInterface") => Holds::Attribute,
            // C++ makes a class for an enum's integers.
            None => Holds::Case(self.enum_of_class(code.strip_suffix("Attr")?, item)?, None),
        })
    }

    /// It also says whether the text of the parameter is known.
    pub(super) fn parameter(
        &self,
        (name, class, record): (&str, String, Option<Record<'r>>),
        item: Record<'r>,
        left: &mut Vec<String>,
    ) -> (Field, bool) {
        let holds = self.parameter_holds(&class, item);
        let has_own_text =
            record.is_some_and(|own| !own.text("parser").is_empty() && !own.is("EnumParameter"));
        let is_known = holds.is_some() && !has_own_text;
        if holds.is_none() {
            left.push(format!("what `{name}` holds, which was a `{class}`"));
        }
        let mut field =
            Field { name: name.to_owned(), holds: holds.unwrap_or_default(), ..Field::default() };
        let Some(record) = record.filter(|own| !own.text("defaultValue").is_empty()) else {
            return (field, is_known);
        };
        field.is_self_type = record.is("AttributeSelfTypeParameter");
        if field.is_self_type || matches!(field.holds, Holds::Optional(_)) {
            return (field, is_known);
        }
        // A null attribute is absent, and not empty.
        field.default =
            if class.ends_with("Attr") { None } else { self.literal(&field.holds, record) };
        if field.default.is_none() {
            if !record.code("defaultValue").ends_with("()") {
                left.push(format!(
                    "the default of `{name}`, which was `{}`",
                    record.text("defaultValue")
                ));
            }
            field.holds = Holds::Optional(Box::new(field.holds));
        }
        (field, is_known)
    }
}
