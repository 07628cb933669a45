//! Describes a declared dialect in words, for its reference in Markdown and for messages.

use super::model::{
    Constraint, Count, Definition, Field, Group, Holds, Item, ItemForm, ItemName, Op, Trait,
};
use super::syntax::{item_format, op_format};
use crate::callbacks::callback::{Callback, CallbackKind};
use crate::callbacks::registered::callbacks_of_kind;

/// Every dialect that `defdialect!` has declared in this program, sorted by name.
#[doc(hidden)]
pub fn declared_dialects() -> Vec<Callback> {
    callbacks_of_kind(CallbackKind::Dialect)
}

/// A dialect's definition, with the callback that knows which others it uses.
#[doc(hidden)]
pub struct Described {
    pub callback: Callback,
    pub definition: Definition,
}

impl Described {
    pub fn of(callback: Callback) -> Option<Self> {
        Some(Self { callback, definition: Definition::from_json(callback.0.dialect?.json) })
    }

    /// The name of the dialect that declares `item`.
    pub fn dialect_of(&self, item: &ItemName) -> &'static str {
        item.dialect.map_or(self.callback, |used| self.callback.0.members[used]).name()
    }

    fn full_name(&self, item: &ItemName) -> String {
        format!("{}.{}", self.dialect_of(item), item.name)
    }

    pub fn constraint(&self, op: &Op, constraint: &Constraint) -> String {
        match constraint {
            Constraint::Any => "any type".to_owned(),
            Constraint::Integer => "an integer type".to_owned(),
            Constraint::Float => "a floating-point type".to_owned(),
            Constraint::Tensor => "a tensor".to_owned(),
            Constraint::MemRef => "a memref".to_owned(),
            Constraint::Vector => "a vector".to_owned(),
            Constraint::Exact(text) => format!("`{text}`"),
            Constraint::Declared(item) => format!("`!{}`", self.full_name(item)),
            Constraint::Variable(variable) => format!(
                "`{}`, which is {}",
                op.variables[*variable].0,
                self.constraint(op, &op.variables[*variable].1)
            ),
        }
    }

    pub fn holds(&self, holds: &Holds) -> String {
        match holds {
            Holds::Bool => "`true` or `false`".to_owned(),
            Holds::Integer => "an `i64`".to_owned(),
            Holds::Float => "an `f64`".to_owned(),
            Holds::Text => "a string".to_owned(),
            Holds::Type => "a type".to_owned(),
            Holds::Attribute => "any attribute".to_owned(),
            Holds::Symbol => "a symbol".to_owned(),
            Holds::Declared(item) => format!("`#{}`", self.full_name(item)),
            Holds::List(inner) => format!("a list, each {}", self.holds(inner)),
            Holds::Optional(inner) => format!("optionally {}", self.holds(inner)),
        }
    }

    fn fields(&self, role: &str, fields: &[Field]) -> Vec<[String; 3]> {
        fields
            .iter()
            .map(|field| [role.to_owned(), field.name.clone(), self.holds(&field.holds)])
            .collect()
    }

    fn item(&self, item: &Item) -> String {
        let name = format!(
            "{}{}.{}",
            if item.form == ItemForm::Type { '!' } else { '#' },
            self.definition.name,
            item.name
        );
        let (format, rows) = match item.form {
            ItemForm::Enum => (format!("`<` {} `>`", item.cases.join(" | ")), Vec::new()),
            _ => (item_format(item).to_owned(), self.fields("Parameter", &item.parameters)),
        };
        section(&name, &item.docs, &format, &rows, &[])
    }

    fn op(&self, op: &Op) -> String {
        let count = |group: &Group| ["", "optionally ", "any number, each "][group.count as usize];
        let row = |role: &str, group: &Group| {
            [
                role.to_owned(),
                group.name.clone(),
                format!("{}{}", count(group), self.constraint(op, &group.constraint)),
            ]
        };
        let mut rows: Vec<_> = op.operands.iter().map(|group| row("Operand", group)).collect();
        rows.extend(self.fields("Attribute", &op.attributes));
        rows.extend(op.results.iter().map(|group| row("Result", group)));
        for region in &op.regions {
            rows.push(["Region".to_owned(), region.name.clone(), String::new()]);
            rows.extend(
                region
                    .arguments
                    .iter()
                    .map(|group| row(&format!("Argument of `{}`", region.name), group)),
            );
        }
        let blocks =
            |group: &Group| if group.count == Count::One { "a block" } else { "blocks" }.to_owned();
        rows.extend(
            op.successors
                .iter()
                .map(|group| ["Successor".to_owned(), group.name.clone(), blocks(group)]),
        );
        let parents = op.parents.iter().map(|parent| format!("parent = {parent}"));
        let traits: Vec<_> =
            op.traits.iter().map(|known| trait_name(*known).to_owned()).chain(parents).collect();
        section(
            &format!("{}.{}", self.definition.name, op.name),
            &op.docs,
            &op_format(op),
            &rows,
            &traits,
        )
    }

    pub fn markdown(&self) -> String {
        let Definition { name, docs, items, ops, .. } = &self.definition;
        let of_types = |wanted: bool| {
            items
                .iter()
                .filter(|item| (item.form == ItemForm::Type) == wanted)
                .map(|item| self.item(item))
                .collect()
        };
        let chapters: [(_, String); 3] = [
            ("Types", of_types(true)),
            ("Attributes", of_types(false)),
            ("Ops", ops.iter().map(|op| self.op(op)).collect()),
        ];
        let chapters = chapters
            .iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(title, text)| format!("\n## {title}\n{text}"));
        format!("# The `{name}` dialect\n{}{}", paragraph(docs), chapters.collect::<String>())
    }
}

/// A trait as `defdialect!` spells it.
#[doc(hidden)]
pub fn trait_name(known: Trait) -> &'static str {
    match known {
        Trait::Pure => "pure",
        Trait::Reads => "effects(read)",
        Trait::Writes => "effects(write)",
        Trait::Allocates => "effects(allocate)",
        Trait::Frees => "effects(free)",
        Trait::Commutative => "commutative",
        Trait::Constant => "constant",
        Trait::Terminator => "terminator",
        Trait::NoTerminator => "no_terminator",
        Trait::Isolated => "isolated",
        Trait::Symbol => "symbol",
        Trait::SymbolTable => "symbol_table",
        Trait::NoInline => "no_inline",
        Trait::Folds => "fold",
        Trait::Verifies => "verify",
        Trait::Canonicalises => "canonicalize",
    }
}

fn paragraph(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("\n{text}\n") }
}

fn section(
    name: &str,
    docs: &str,
    format: &str,
    rows: &[[String; 3]],
    traits: &[String],
) -> String {
    let mut text = format!(
        "\n### `{name}`\n{}\n```text\n{}\n```\n",
        paragraph(docs),
        format!("{name} {format}").trim_end()
    );
    if !rows.is_empty() {
        text += "\n| | Name | Is |\n|---|---|---|\n";
        text.extend(rows.iter().map(|[role, name, what]| {
            format!("| {role} | `{name}` | {} |\n", what.replace('|', "\\|"))
        }));
    }
    if !traits.is_empty() {
        text += &paragraph(&format!("Traits: {}.", crate::support::error::quoted_list(traits)));
    }
    text
}
