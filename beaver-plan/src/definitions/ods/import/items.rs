//! Reads a type, an attribute or an enum.

use super::draft::{Draft, note_flags};
use super::library::{Library, kind_of};
use crate::definitions::dialect::model::{Item, ItemForm, Numbering};
use crate::definitions::dialect::syntax_rules::check_item_syntax;
use crate::definitions::ods::attributes::case_numbers;
use crate::definitions::ods::records::Record;

/// The first thing that a draft lacks, where the text of the original was in C++.
pub(super) const TEXT: &str = "its parser and its printer";

/// The traits that every declared type or attribute has, or that say nothing about it.
const IMPLIED: [&str; 4] =
    ["MemRefElementTypeInterface", "OpAsmTypeInterface", "OpAsmAttrInterface", "TypedAttr"];

/// The model has the spelling of each case. The second list has their names in C++.
pub(super) fn read_enum(record: Record<'_>) -> (Item, Vec<&str>) {
    let is_flags = record.is("BitEnumBase");
    let mut numbering = Numbering {
        width: (record.integer("bitwidth") as u32).clamp(2, 64),
        is_flags,
        ..Numbering::default()
    };
    if is_flags {
        numbering.separator =
            Some(record.whole_text("separator").to_owned()).filter(|separator| separator != "|");
        numbering.prefers_groups = record.integer("printBitEnumPrimaryGroups") != 0;
    }
    let mut item =
        Item { form: ItemForm::Enum, docs: record.text("summary").to_owned(), ..Item::default() };
    let mut symbols = Vec::new();
    for (case, number) in record.records("enumerants").zip(case_numbers(record)) {
        let spelling = case.whole_text("str").to_owned();
        // C++ lets two cases have one number, and only the first is ever printed.
        if !item.cases.contains(&spelling) && (is_flags || !numbering.values.contains(&number)) {
            item.cases.push(spelling);
            numbering.values.push(number & (u64::MAX >> (64 - numbering.width)));
            symbols.push(case.text("symbol"));
        }
    }
    item.numbering = Some(numbering);
    (item, symbols)
}

pub(super) fn read_item<'r>(library: &Library<'r>, record: Record<'r>) -> Draft<'r, Item> {
    let name = kind_of(record).split_once('.').map(|(_, name)| name.to_owned()).unwrap_or_default();
    let form = if record.is("TypeDef") { ItemForm::Type } else { ItemForm::Attribute };
    let mut item = Item {
        name,
        form,
        docs: record.text("summary").to_owned(),
        is_ods: true,
        ..Item::default()
    };
    let mut left = Vec::new();
    let mut has_text = record.integer("hasCustomAssemblyFormat") == 0;
    for parameter in record.parameters() {
        let (field, is_known) = library.parameter(parameter, record, &mut left);
        item.parameters.push(field);
        has_text &= is_known;
    }
    let format = record.text("assemblyFormat");
    item.syntax = Some(format.to_owned()).filter(|format| !format.is_empty());
    if !has_text || format.contains("custom<") || !check_item_syntax(&item).is_empty() {
        item.syntax = None;
        left.insert(0, TEXT.to_owned());
    }
    if record.integer("genMnemonicAlias") != 0 {
        item.alias = Some(item.name.clone());
    } else if record.text("extraClassDeclaration").contains("getAlias") {
        left.push("its `alias`".to_owned());
    }
    note_flags(record, &[("genVerifyDecl", "its `verify`")], &mut left);
    let traits = record.records("traits").map(|known| match known.text("cppInterfaceName") {
        "" => known.text("trait"),
        interface => interface,
    });
    left.extend(
        traits
            .filter(|name| !name.is_empty() && !IMPLIED.contains(name))
            .map(|name| format!("what `{name}` did")),
    );
    Draft { record, model: item, left }
}

pub(super) fn lacks_text<'r>(library: &Library<'r>, record: Record<'r>) -> bool {
    read_item(library, record).left.first().is_some_and(|first| first == TEXT)
}
