//! The dialects, ops, types, attributes and enums in all the files of one import.

use crate::config::catalogue::entries::catalogue;
use crate::definitions::ods::ops::class_of;
use crate::definitions::ods::records::Record;
use serde_json::Value;
use std::collections::BTreeSet;

pub(super) struct Library<'r> {
    dialects: Vec<Record<'r>>,
    ops: Vec<Record<'r>>,
    /// Types and attributes.
    items: Vec<Record<'r>>,
    pub(super) enums: Vec<Record<'r>>,
    /// A dialect that is imported under another name, and that name.
    pub(super) renamed: Option<(&'r str, String)>,
    /// The types and attributes of that dialect whose text is in C++, each as whether it is a type and its full name.
    pub(super) in_cpp: BTreeSet<(bool, String)>,
}

pub(super) fn dialect_of<'r>(record: Record<'r>) -> &'r str {
    record
        .record("opDialect")
        .or_else(|| record.record("dialect"))
        .map_or("", |dialect| dialect.text("name"))
}

/// The full name of a type or an attribute.
pub(super) fn kind_of(item: Record<'_>) -> String {
    match item.text("mnemonic") {
        "" => format!("{}.{}", dialect_of(item), heck::AsSnakeCase(item.text("cppClassName"))),
        mnemonic => format!("{}.{mnemonic}", dialect_of(item)),
    }
}

pub(super) fn full_name(op: Record<'_>) -> String {
    format!("{}.{}", dialect_of(op), op.text("opName"))
}

/// The record that a C++ name means. One that leaves out namespaces means the nearest to `beside`.
fn by_class<'r>(
    all: &[Record<'r>],
    class: &str,
    beside: Record<'_>,
    own: impl Fn(Record<'r>) -> String,
) -> Option<Record<'r>> {
    let suffix = format!("::{}", class.trim_start_matches("::"));
    let namespace =
        |record: Record<'_>| record.record("dialect").unwrap_or(record).code("cppNamespace");
    let found =
        all.iter().copied().filter(|record| format!("::{}", own(*record)).ends_with(&suffix));
    found.min_by_key(|record| namespace(*record) != namespace(beside))
}

impl<'r> Library<'r> {
    pub(super) fn new(files: &'r [Value]) -> Self {
        let all = |class, key: &dyn Fn(Record<'r>) -> String| {
            let mut seen = BTreeSet::new();
            let records = files.iter().flat_map(|file| Record::instances(file, class));
            let mut records = Vec::from_iter(records.filter(|record| seen.insert(key(*record))));
            records.sort_by_key(|record| record.place());
            records
        };
        Self {
            dialects: all("Dialect", &|dialect| dialect.text("name").to_owned()),
            ops: all("Op", &full_name),
            items: all("AttrOrTypeDef", &|item| {
                format!("{} {}", item.is("TypeDef"), kind_of(item))
            }),
            enums: all("EnumInfo", &|cases| cases.code("cppType")),
            renamed: None,
            in_cpp: BTreeSet::new(),
        }
    }

    pub(super) fn dialect_names(&self) -> impl Iterator<Item = &'r str> {
        self.dialects.iter().map(|dialect| dialect.text("name"))
    }

    pub(super) fn dialect(&self, name: &str) -> Option<Record<'r>> {
        self.dialects.iter().copied().find(|dialect| dialect.text("name") == name)
    }

    /// Whether the import declares this dialect, which it does not for those that MLIR has.
    pub(super) fn is_imported(&self, name: &str) -> bool {
        let is_renamed = self.renamed.as_ref().is_some_and(|(old, _)| *old == name);
        self.dialect(name).is_some() && (is_renamed || !catalogue().dialects.contains(&name))
    }

    /// The name of a dialect, or the full name of something in it, as the import declares it.
    pub(super) fn new_name(&self, name: &str) -> String {
        match &self.renamed {
            Some((old, new)) if name.split('.').next() == Some(old) => {
                format!("{new}{}", &name[old.len()..])
            }
            _ => name.to_owned(),
        }
    }

    pub(super) fn ops_of(&self, dialect: &str) -> impl Iterator<Item = Record<'r>> {
        self.ops.iter().copied().filter(move |op| dialect_of(*op) == dialect)
    }

    pub(super) fn items_of(&self, dialect: &str) -> impl Iterator<Item = Record<'r>> {
        self.items.iter().copied().filter(move |item| dialect_of(*item) == dialect)
    }

    /// The types and attributes that the import declares. One of MLIR's whose text is in C++ is there already, and a copy
    /// would only lack that text.
    pub(super) fn imported_items(&self, dialect: &str) -> impl Iterator<Item = Record<'r>> {
        let is_linked = catalogue().dialects.contains(&dialect);
        self.items_of(dialect).filter(move |item| {
            !is_linked || !self.in_cpp.contains(&(item.is("TypeDef"), kind_of(*item)))
        })
    }

    pub(super) fn item_named(&self, kind: &str, is_type: bool) -> Option<Record<'r>> {
        self.items_of(kind.split('.').next()?)
            .find(|item| item.is("TypeDef") == is_type && kind_of(*item) == kind)
    }

    /// A built-in type or attribute is none of these.
    pub(super) fn item_of_class(&self, class: &str, beside: Record<'_>) -> Option<Record<'r>> {
        let is_builtin =
            |item: &Record<'_>| dialect_of(*item) == "builtin" && item.code("cppType") == class;
        if self.items.iter().any(is_builtin) || ["Type", "Attribute"].contains(&class) {
            return None;
        }
        let found = by_class(&self.items, class, beside, |item| item.code("cppType"))?;
        // A bare name that is not of this dialect is MLIR's own, such as `StringAttr`.
        let is_meant = class.contains("::") || dialect_of(found) == dialect_of(beside);
        if is_meant && dialect_of(found) != "builtin" { Some(found) } else { None }
    }

    pub(super) fn enum_of_class(&self, class: &str, beside: Record<'_>) -> Option<usize> {
        let found =
            by_class(&self.enums, class, beside, |cases| cases.code("cppType"))?.code("cppType");
        self.enums.iter().position(|cases| cases.code("cppType") == found)
    }

    /// The enum that is the one parameter of an attribute.
    pub(super) fn enum_inside(&self, attribute: Record<'r>) -> Option<usize> {
        let [(_, class, _)] = &Vec::from_iter(attribute.parameters())[..] else { return None };
        self.enum_of_class(class, attribute)
    }

    pub(super) fn op_of_class(&self, class: &str, beside: Record<'_>) -> Option<Record<'r>> {
        by_class(&self.ops, class, beside, class_of)
    }
}
