//! Describes a declared dialect in words, for its reference in Markdown and for messages.

use super::model::{
    Constraint, Count, Definition, Field, Group, Holds, Item, ItemForm, ItemName, Op, Sign, Trait,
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
    /// MLIR's own dialects have none.
    pub callback: Option<Callback>,

    pub definition: Definition,
}

impl Described {
    pub fn of(callback: Callback) -> Option<Self> {
        let definition = Definition::from_json(callback.0.dialect?.json);
        Some(Self { callback: Some(callback), definition })
    }

    /// The name of the dialect that declares `item`.
    pub fn dialect_of(&self, item: &ItemName) -> &str {
        match item.dialect.zip(self.callback) {
            Some((used, callback)) => callback.0.members[used].name(),
            None => &self.definition.name,
        }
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
            Constraint::Shared(shared) => {
                self.constraint(op, &self.definition.constraints[*shared])
            }
            Constraint::AnyOf(all) => {
                Vec::from_iter(all.iter().map(|each| self.constraint(op, each))).join(" or ")
            }
            Constraint::AllOf(all) => match &all[..] {
                [Constraint::Sign(Sign::Signless), Constraint::Width(width)] => {
                    format!("`i{width}`")
                }
                [kind, details @ ..] => {
                    let details = Vec::from_iter(details.iter().map(|each| self.detail(op, each)));
                    format!("{} {}", self.constraint(op, kind), details.join(" and "))
                }
                [] => self.constraint(op, &Constraint::Any),
            },
            Constraint::Kind(name) => kind_in_words(name),
            Constraint::Sign(Sign::Signless) => "a signless integer".to_owned(),
            Constraint::Sign(Sign::Signed) => "a signed integer".to_owned(),
            Constraint::Sign(Sign::Unsigned) => "an unsigned integer".to_owned(),
            Constraint::Sparse => "a sparse tensor".to_owned(),
            Constraint::Predicate(_, name) => format!("`{name}`"),
            Constraint::Like(variable, element) => {
                format!(
                    "the shape of `{}` with ({})",
                    op.variables[*variable].0,
                    self.constraint(op, element)
                )
            }
            Constraint::Element(_)
            | Constraint::Width(_)
            | Constraint::Rank(..)
            | Constraint::Inside(_) => {
                format!("a type {}", self.detail(op, constraint))
            }
        }
    }

    /// Words that narrow down a type which has just been named.
    fn detail(&self, op: &Op, constraint: &Constraint) -> String {
        match constraint {
            Constraint::Element(element) => format!("of ({})", self.constraint(op, element)),
            Constraint::Width(width) => format!("of {width} bits"),
            Constraint::Inside(all) => {
                format!(
                    "of ({})",
                    Vec::from_iter(all.iter().map(|each| self.constraint(op, each))).join(", ")
                )
            }
            Constraint::Rank(0, None) => "with a rank".to_owned(),
            Constraint::Rank(least, None) => format!("of rank {least} or more"),
            Constraint::Rank(least, Some(most)) if least == most => format!("of rank {least}"),
            Constraint::Rank(least, Some(most)) => format!("of rank {least} to {most}"),
            other => format!("that is ({})", self.constraint(op, other)),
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
            Holds::Unit => "`unit`".to_owned(),
            Holds::Index => "an `index`".to_owned(),
            Holds::SizedInteger(width, sign) => {
                format!("an `{}{width}`", ["i", "si", "ui"][*sign as usize])
            }
            Holds::F32 => "an `f32`".to_owned(),
            Holds::DenseArray(width) => format!("an `array<i{width}>`"),
            Holds::DenseElements => "dense elements".to_owned(),
            Holds::DenseFloats(width) => format!("an `array<f{width}>`"),
            Holds::AffineMap => "an affine map".to_owned(),
            Holds::SymbolName => "a symbol's name".to_owned(),
            Holds::NestedSymbol => "a reference to a symbol".to_owned(),
            Holds::Kind(name) => match name.strip_prefix("builtin.") {
                Some(kind) => format!("any {} attribute", kind.replace('_', " ")),
                None => format!("`#{name}`"),
            },
            Holds::Typed(_) => "an attribute with a type".to_owned(),
            Holds::TypeOf(_) => "a type".to_owned(),
            Holds::Case(item, _) => format!("a case of `{}`", self.definition.items[*item].name),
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
            _ if item.is_hand_written => {
                ("..".to_owned(), self.fields("Parameter", &item.parameters))
            }
            ItemForm::Enum => (format!("`<` {} `>`", item.cases.join(" | ")), Vec::new()),
            _ => (item_format(item).to_owned(), self.fields("Parameter", &item.parameters)),
        };
        section(&name, &item.docs, &format, &rows, &[])
    }

    /// A table in Markdown of the op's parts.
    pub fn parts(&self, op: &Op) -> String {
        table(&self.rows(op))
    }

    fn rows(&self, op: &Op) -> Vec<[String; 3]> {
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
        rows
    }

    fn op(&self, op: &Op) -> String {
        let parents = op.parents.iter().map(|parent| format!("parent = {parent}"));
        let traits: Vec<_> =
            op.traits.iter().map(|known| trait_name(*known).to_owned()).chain(parents).collect();
        section(
            &format!("{}.{}", self.definition.name, op.name),
            &op.docs,
            &if op.has(Trait::Generic) || op.has(Trait::Parses) {
                "..".to_owned()
            } else if op.has_function_text() {
                "@name(arguments) -> results { .. }".to_owned()
            } else {
                op_format(op)
            },
            &self.rows(op),
            &traits,
        )
    }

    /// The section of the reference for each op, type and attribute, by the name that it has in IR.
    pub fn pages(&self) -> Vec<(String, String)> {
        let Definition { name, items, ops, .. } = &self.definition;
        let sigil = |item: &Item| if item.form == ItemForm::Type { '!' } else { '#' };
        let items = items
            .iter()
            .map(|item| (format!("{}{name}.{}", sigil(item), item.name), self.item(item)));
        items.chain(ops.iter().map(|op| (format!("{name}.{}", op.name), self.op(op)))).collect()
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
        Trait::InfersTypes => "infers_types",
        Trait::FillsRegion => "fills_region",
        Trait::Properties => "properties",
        Trait::Generic => "generic",
        Trait::Parses => "parse",
        Trait::Prints => "print",
        Trait::Computes => "infer",
        Trait::NamesValues => "names",
        Trait::NamedResults => "named_results",
        Trait::SameShape => "same_shape",
        Trait::SameElementType => "same_element_type",
        Trait::Elementwise => "elementwise",
        Trait::Satisfies => "satisfies",
        Trait::Aliases => "alias",
        Trait::NoEffects => "effects()",
        Trait::Function => "function",
        Trait::Call => "call",
        Trait::Returns => "returns",
        Trait::Branches => "branches",
        Trait::Loops => "loops",
        Trait::Variable => "variable",
        Trait::Loads => "loads",
        Trait::Stores => "stores",
        Trait::Views => "views",
        Trait::Destinations => "destinations",
        Trait::Cast => "cast",
        Trait::Graph => "graph",
        Trait::AllocationScope => "allocation_scope",
        Trait::AffineScope => "affine_scope",
    }
}

fn kind_in_words(name: &str) -> String {
    match name.strip_prefix("builtin.") {
        Some("tensor") => "a ranked tensor".to_owned(),
        Some("memref") => "a ranked memref".to_owned(),
        Some("unranked_tensor") => "an unranked tensor".to_owned(),
        Some("unranked_memref") => "an unranked memref".to_owned(),
        Some(kind @ ("complex" | "function" | "tuple")) => format!("a {kind} type"),
        Some(scalar) => format!("`{scalar}`"),
        None if name.ends_with('.') => format!("a type of `{}`", name.trim_end_matches('.')),
        None => format!("`!{name}`"),
    }
}

fn table(rows: &[[String; 3]]) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let mut text = "\n| | Name | Is |\n|---|---|---|\n".to_owned();
    for [role, name, what] in rows {
        text += &format!("| {role} | `{name}` | {} |\n", what.replace('|', "\\|"));
    }
    text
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
    text += &table(rows);
    if !traits.is_empty() {
        text += &paragraph(&format!("Traits: {}.", crate::support::error::quoted_list(traits)));
    }
    text
}
