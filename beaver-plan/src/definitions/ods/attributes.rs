//! Turns ODS's attributes and properties into fields, and its enums into items.
//!
//! An attribute of a kind that the model has no word for holds any attribute, and MLIR checks it.

use super::records::Record;
use crate::definitions::dialect::model::{Fallback, Field, Holds, Item, ItemForm, Numbering, Sign};

/// Reads the fields of one dialect's ops, and adds the enums that they use to its items.
pub(super) struct Fields<'d>(pub(super) &'d mut Vec<Item>);

/// The record and those that it wraps, outermost first.
pub(super) fn layers(record: Record<'_>) -> impl Iterator<Item = Record<'_>> {
    std::iter::successors(Some(record), |outer| {
        outer.record("baseAttr").or_else(|| outer.record("baseProperty"))
    })
}

impl Fields<'_> {
    pub(super) fn field(&mut self, record: Record<'_>, name: &str) -> Field {
        let is_property = record.is("Property");
        let holds = if is_property { self.property(record) } else { self.attribute(record) };
        let default = record.code("defaultValue");
        let fallback = self.fallback(&holds, &default);
        let is_optional = record.integer("isOptional") != 0 || record.is("OptionalProp");
        let (holds, fallback) = match fallback {
            None if is_optional => (Holds::Optional(Box::new(holds)), None),
            None if !default.is_empty() => (holds, Some(Fallback::Filled)),
            fallback => (holds, fallback),
        };
        Field { name: name.to_owned(), holds, fallback, is_property, ..Field::default() }
    }

    fn fallback(&self, holds: &Holds, default: &str) -> Option<Fallback> {
        let number = match (holds, default) {
            (Holds::Unit, _) | (Holds::Bool, "false") => 0,
            (Holds::Bool, "true") => 1,
            (Holds::List(_) | Holds::DenseArray(_), "{}") => return Some(Fallback::EmptyList),
            (Holds::Case(..), "{}") => 0,
            (Holds::Case(item, _), _) => {
                let Item { cases, numbering, .. } = &self.0[*item];
                let case =
                    cases.iter().position(|case| default.rsplit("::").next() == Some(case))?;
                numbering.as_ref()?.values[case] as i64
            }
            (Holds::Integer | Holds::Index | Holds::SizedInteger(..), _) => default.parse().ok()?,
            _ => return None,
        };
        Some(Fallback::Number(number))
    }

    fn property(&mut self, record: Record<'_>) -> Holds {
        match layers(record).find_map(|layer| layer.record("enum")) {
            Some(cases) => Holds::Case(self.item(cases), None),
            None if record.code("storageType") == "bool" => Holds::Unit,
            None if record.code("storageType").contains("int64_t") => Holds::Integer,
            None => Holds::Attribute,
        }
    }

    fn attribute(&mut self, record: Record<'_>) -> Holds {
        if let Some(case) = layers(record).find_map(|layer| self.case(layer)) {
            return case;
        }
        let inner = |field| layers(record).find_map(|layer| layer.record(field));
        let value_type = inner("valueType").map_or("", Record::name);
        match record.code("storageType").as_str() {
            "UnitAttr" => Holds::Unit,
            "BoolAttr" => Holds::Bool,
            "IntegerAttr" => inner("valueType").map_or(Holds::Attribute, integer),
            "FloatAttr" if value_type == "F32" => Holds::F32,
            "FloatAttr" if value_type == "F64" => Holds::Float,
            "StringAttr" => Holds::Text,
            "FlatSymbolRefAttr" => Holds::Symbol,
            "TypeAttr" => Holds::Type,
            "AffineMapAttr" => Holds::AffineMap,
            "DenseBoolArrayAttr" => Holds::DenseArray(1),
            "DenseI8ArrayAttr" => Holds::DenseArray(8),
            "DenseI16ArrayAttr" => Holds::DenseArray(16),
            "DenseI32ArrayAttr" => Holds::DenseArray(32),
            "DenseI64ArrayAttr" => Holds::DenseArray(64),
            "DenseIntElementsAttr" | "DenseFPElementsAttr" | "DenseElementsAttr" => {
                Holds::DenseElements
            }
            "ArrayAttr" => {
                let element = inner("elementAttr").map(|element| self.attribute(element));
                Holds::List(Box::new(element.unwrap_or_default()))
            }
            _ => Holds::Attribute,
        }
    }

    fn case(&mut self, record: Record<'_>) -> Option<Holds> {
        if let Some(cases) = record.record("enum") {
            return Some(Holds::Case(self.item(cases), Some(record.text("attrName").to_owned())));
        }
        if record.is("EnumInfo") {
            return Some(Holds::Case(self.item(record), None));
        }
        // Some of LLVM's enums are the one parameter of an attribute that was written out by hand.
        let class = record.code("storageType");
        let attribute = record.beside("AttrDef").find(|other| other.code("cppType") == class)?;
        let parameter = format!("::{}", attribute.sole_parameter()?);
        let cases =
            record.beside("EnumInfo").find(|cases| cases.code("cppType").ends_with(&parameter))?;
        Some(Holds::Case(self.item(cases), Some(attribute.text("attrName").to_owned())))
    }

    /// The position of the item for an enum.
    fn item(&mut self, record: Record<'_>) -> usize {
        let namespace = record.code("cppNamespace");
        let is_owner = |dialect: &Record<'_>| {
            format!("{namespace}::").starts_with(&format!("{}::", dialect.code("cppNamespace")))
        };
        let owner =
            record.beside("Dialect").find(is_owner).map_or("", |dialect| dialect.text("name"));
        let cases = || record.records("enumerants");
        let values = case_numbers(record);
        let item = Item {
            name: record.text("className").to_owned(),
            form: ItemForm::Enum,
            cases: cases().map(|case| case.text("symbol").to_owned()).collect(),
            numbering: Some(Numbering {
                owner: owner.to_owned(),
                width: record.integer("bitwidth") as u32,
                values,
                is_flags: record.is("BitEnumBase"),
                ..Numbering::default()
            }),
            ..Item::default()
        };
        self.0.iter().position(|known| *known == item).unwrap_or_else(|| {
            self.0.push(item);
            self.0.len() - 1
        })
    }
}

fn integer(ty: Record<'_>) -> Holds {
    match ty.integer("bitwidth") as u32 {
        _ if ty.name() == "Index" => Holds::Index,
        1 if ty.is("I") => Holds::Bool,
        64 if ty.is("I") => Holds::Integer,
        width if ty.is("I") => Holds::SizedInteger(width, Sign::Signless),
        width if ty.is("SI") => Holds::SizedInteger(width, Sign::Signed),
        width if ty.is("UI") => Holds::SizedInteger(width, Sign::Unsigned),
        _ => Holds::Attribute,
    }
}

pub(super) fn case_numbers(cases: Record<'_>) -> Vec<u64> {
    // As in C++, a case with no number of its own follows the one before it.
    let mut values: Vec<u64> = Vec::new();
    for case in cases.records("enumerants") {
        let next = values.last().map_or(0, |last| last + 1);
        values.push(u64::try_from(case.integer("value")).unwrap_or(next));
    }
    values
}
