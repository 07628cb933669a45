//! Lays the drafts out as the source of a `defdialect!`. rustfmt leaves the inside of a macro alone, so this wraps lines itself.

use super::draft::{Draft, Named};
use super::items::{read_enum, read_item};
use super::library::{Library, full_name, kind_of};
use super::names::{Taken, camel, module, one_line, snake, without_prefix};
use super::ops::read_op;
use super::spelling::{Links, Speller, format_literal};
use crate::config::catalogue::entries::catalogue;
use crate::definitions::dialect::model::{
    Count, EFFECTS, Group, Item, ItemForm, Op, Region, Sizing, Target, Trait,
};
use crate::definitions::dialect::reference::trait_name;
use crate::definitions::ods::records::Record;
use std::collections::{BTreeMap, BTreeSet};

const INDENT: &str = "        ";
/// What is left of 100 columns.
const WIDTH: usize = 100 - INDENT.len();
/// What each comment on missing C++ starts with.
const TODO: &str = "// TODO: write ";

/// `text` as lines that start with `first` and then with `later`.
fn wrapped(first: &str, later: &str, text: &str) -> String {
    let mut lines = vec![first.to_owned()];
    for word in one_line(text).split(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() <= WIDTH || line.len() == first.len() => {
                *line += &format!("{word} ")
            }
            _ => lines.push(format!("{later}{word} ")),
        }
    }
    lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
}

fn docs(text: &str) -> String {
    if one_line(text).is_empty() { String::new() } else { wrapped("/// ", "/// ", text) }
}

/// Short marks share a line, and one with a value has its own.
fn marks(all: &[String]) -> String {
    let (valued, flags): (Vec<_>, Vec<_>) =
        all.iter().map(String::as_str).partition(|mark| mark.contains('='));
    let lines = Some(flags.join(", "))
        .filter(|line| !line.is_empty())
        .into_iter()
        .chain(valued.into_iter().map(str::to_owned));
    lines.map(|line| format!("#[{line}]\n")).collect()
}

/// A list between brackets, on one line if that fits beside `used` columns.
fn listed(open: &str, members: &[String], close: &str, used: usize) -> String {
    let line = format!("{open}{}{close}", members.join(", "));
    if used + line.len() < WIDTH || members.is_empty() {
        return line;
    }
    format!(
        "{}\n{}{}",
        open.trim_end(),
        String::from_iter(members.iter().map(|member| format!("    {member},\n"))),
        close.trim_start()
    )
}

fn member(marks: &[String], rest: String) -> String {
    if marks.is_empty() { rest } else { format!("#[{}] {rest}", marks.join(", ")) }
}

fn name_mark(spelling: &str, default: &str) -> Vec<String> {
    if spelling == default { Vec::new() } else { vec![format!("name = {spelling:?}")] }
}

fn region(own: &Region, name: &str, is_single_block: bool) -> String {
    let mut marks = Vec::new();
    if own.is_variadic {
        marks.push("variadic".to_owned());
    }
    match (own.least_blocks, own.most_blocks) {
        (0, None) => {}
        (0, Some(1)) if is_single_block => {}
        (0, Some(most)) => marks.push(format!("blocks = ..={most}")),
        (least, None) => marks.push(format!("blocks = {least}..")),
        (least, Some(most)) if least == most => marks.push(format!("blocks = {least}")),
        (least, Some(most)) => marks.push(format!("blocks = {least}..={most}")),
    }
    member(
        &marks,
        format!("{name}({})", if own.arguments.is_empty() { "" } else { "arguments: [any]" }),
    )
}

/// An op's declaration in parts, so that ops can be compared.
struct Written {
    comments: String,
    marks: Vec<String>,
    name: String,
    /// All that follows the name.
    signature: String,
}

struct Module<'l, 'r> {
    speller: Speller<'l, 'r>,
    /// The name in Rust of each op, by its full name.
    ops: BTreeMap<String, String>,
}

impl<'r> Module<'_, 'r> {
    fn comments(&mut self, summary: &str, left: &[String]) -> String {
        let unchecked = BTreeSet::from_iter(std::mem::take(&mut self.speller.unchecked));
        let checks = unchecked.iter().map(|summary| format!("a constraint for \"{summary}\""));
        let mut seen = BTreeSet::new();
        let left = left.iter().cloned().chain(checks).filter(|what| seen.insert(what.clone()));
        docs(summary)
            + &String::from_iter(left.map(|what| wrapped(TODO, "// ", &format!("{what}."))))
    }

    fn enumeration(&self, (cases, name, symbols): &(usize, String, Vec<String>)) -> String {
        let (item, _) = read_enum(self.speller.library.enums[*cases]);
        let numbering = item.numbering.unwrap_or_default();
        let mut own = Vec::from_iter(
            numbering.separator.iter().map(|separator| format!("separator = {separator:?}")),
        );
        if numbering.prefers_groups {
            own.push("prefer_groups".to_owned());
        }
        let case = |((symbol, spelling), number): ((&String, &String), &u64)| {
            member(
                &name_mark(spelling, &heck::AsSnakeCase(symbol).to_string()),
                format!("{symbol} = {number}"),
            )
        };
        let cases =
            Vec::from_iter(symbols.iter().zip(&item.cases).zip(&numbering.values).map(case));
        let head = format!(
            "{} {name}: i{}",
            if numbering.is_flags { "flags" } else { "enum" },
            numbering.width
        );
        format!(
            "{}{}{head}{}\n",
            docs(&item.docs),
            marks(&own),
            listed(" { ", &cases, " }", head.len())
        )
    }

    fn item(&mut self, Draft { record, model: item, left }: &Draft<'r, Item>) -> String {
        let is_type = item.form == ItemForm::Type;
        let name = self.speller.links.item(&kind_of(*record), is_type).cloned().unwrap_or_default();
        let has_keys = item.syntax.as_ref().is_some_and(|format| format.contains("struct"));
        let mut taken = Taken::with(&["of", "new"]);
        let names = Vec::from_iter(
            item.parameters
                .iter()
                .map(|field| (field.name.clone(), taken.claim(&snake(&field.name), &[]))),
        );
        let mut members = Vec::new();
        for (field, (_, name)) in item.parameters.iter().zip(&names) {
            let mut marks = if has_keys { name_mark(&field.name, name) } else { Vec::new() };
            if field.is_self_type {
                marks.push("self_type".to_owned());
            }
            members.push(member(&marks, format!("{name}: {}", self.speller.field(field, &[]))));
        }
        let mut own = name_mark(&item.name, &heck::AsSnakeCase(&name).to_string());
        own.extend(item.alias.iter().map(|alias| format!("alias = {alias:?}")));
        own.extend(
            item.syntax
                .iter()
                .map(|format| format!("assembly_format = {}", format_literal(format, &names))),
        );
        let head = format!("{} {name}", if is_type { "type" } else { "attribute" });
        let body = if members.is_empty() {
            ";".to_owned()
        } else {
            listed(" { ", &members, " }", head.len())
        };
        format!("{}{}{head}{body}\n", self.comments(&item.docs, left), marks(&own))
    }

    fn op_path(&self, name: &str) -> String {
        self.ops
            .get(name)
            .cloned()
            .unwrap_or_else(|| format!("{:?}", self.speller.library.new_name(name)))
    }

    fn op_marks(&self, op: &Op, names: &[(String, String)]) -> Vec<String> {
        let word = |known: &Trait| trait_name(*known).strip_prefix("effects(")?.strip_suffix(')');
        let effects = Vec::from_iter(op.traits.iter().filter_map(word));
        let flags =
            op.traits.iter().filter(|known| word(known).is_none() && **known != Trait::Properties);
        let mut marks = Vec::from_iter(flags.map(|known| trait_name(*known).to_owned()));
        if !effects.is_empty() {
            marks.insert(0, format!("effects({})", effects.join(", ")));
        }
        marks.extend(op.resource.iter().map(|name| format!("resource = {name:?}")));
        for (mark, sizing) in [("segments", Sizing::Counted), ("equal_lengths", Sizing::Equal)] {
            let roles = [("operands", &op.operands), ("results", &op.results)];
            let roles = roles
                .iter()
                .filter(|(_, groups)| groups.first().is_some_and(|first| first.sizing == sizing));
            let roles = Vec::from_iter(roles.map(|(role, _)| *role));
            if !roles.is_empty() {
                marks.push(format!("{mark}({})", roles.join(", ")));
            }
        }
        match &Vec::from_iter(op.parents.iter().map(|parent| self.op_path(parent)))[..] {
            [] => {}
            [only] => marks.push(format!("parent = {only}")),
            several => marks.push(format!("parent = [{}]", several.join(", "))),
        }
        marks.extend(
            op.implicit_terminator
                .iter()
                .map(|last| format!("implicit_terminator = {}", self.op_path(last))),
        );
        marks.extend(
            op.default_dialect
                .iter()
                .map(|name| format!("default_dialect = {:?}", self.speller.library.new_name(name))),
        );
        marks.extend(
            op.syntax
                .iter()
                .map(|format| format!("assembly_format = {}", format_literal(format, names))),
        );
        marks
    }

    fn group(&mut self, op: &Op, group: &Group) -> String {
        let ty = self.speller.constraint(&group.constraint, &op.variables);
        match group.count {
            _ if group.lengths.is_some() => format!("[[{ty}]]"),
            Count::One => ty,
            Count::Optional => format!("Option<{ty}>"),
            Count::Variadic => format!("[{ty}]"),
        }
    }

    fn arguments(&mut self, op: &Op, rust_name: &dyn Fn(&str) -> String) -> Vec<String> {
        let mut arguments = Vec::new();
        for name in &op.order {
            if let Some(group) = op.operands.iter().find(|group| group.name == *name) {
                let lengths = group.lengths.iter().map(|lengths| format!("lengths = {lengths:?}"));
                let marks = Vec::from_iter(lengths.chain(effect_marks(group)));
                arguments.push(member(
                    &marks,
                    format!("{}: {}", rust_name(name), self.group(op, group)),
                ));
            } else if let Some(field) = op.attributes.iter().find(|field| field.name == *name) {
                let mut marks =
                    [vec!["attribute".to_owned()], name_mark(name, &rust_name(name))].concat();
                if field.target == Target::Unchecked {
                    marks.push("unchecked".to_owned());
                }
                arguments.push(member(
                    &marks,
                    format!("{}: {}", rust_name(name), self.speller.field(field, &op.variables)),
                ));
            }
        }
        let list = |group: &Group| if group.count == Count::One { "" } else { ": [Block]" };
        arguments.extend(
            op.successors
                .iter()
                .map(|group| format!("#[successor] {}{}", rust_name(&group.name), list(group))),
        );
        arguments
    }

    fn op(&mut self, Draft { record, model: op, left }: &Draft<'r, Op>) -> Written {
        // An attribute keeps its name in MLIR, so no other part may be given that one in Rust.
        let mut taken = Taken::with(&["of", "pattern"]);
        let parts = op.attributes.iter().map(|field| &field.name);
        let parts = parts.chain(
            op.operands.iter().chain(&op.results).chain(&op.successors).map(|group| &group.name),
        );
        let parts = parts.chain(op.regions.iter().map(|region| &region.name));
        let names =
            Vec::from_iter(parts.map(|name| (name.clone(), taken.claim(&snake(name), &[]))));
        let rust_name = |name: &str| {
            names
                .iter()
                .find(|(old, _)| old == name)
                .map(|(_, new)| new.clone())
                .unwrap_or_default()
        };

        let mut variables = Vec::new();
        for (name, bound) in &op.variables {
            let bound = self.speller.constraint(bound, &op.variables);
            variables.push(if bound == "any" { name.clone() } else { format!("{name}: {bound}") });
        }
        let mut results = Vec::new();
        for group in &op.results {
            let name = rust_name(&group.name);
            let mut marks = if op.has(Trait::NamedResults) {
                name_mark(&group.name, &name)
            } else {
                Vec::new()
            };
            marks.extend(effect_marks(group));
            results.push(member(&marks, format!("{name}: {}", self.group(op, group))));
        }
        let mut after = match &results[..] {
            [] => String::new(),
            [only]
                if let Some(ty) =
                    only.strip_prefix("result: ").filter(|ty| !ty.starts_with('(')) =>
            {
                format!(" -> {ty}")
            }
            several => listed(" -> (", several, ")", 1),
        };
        let regions = Vec::from_iter(
            op.regions
                .iter()
                .map(|own| region(own, &rust_name(&own.name), op.implicit_terminator.is_some())),
        );
        let last_line = after.lines().last().map_or(0, str::len);
        after += &if regions.is_empty() {
            ";".to_owned()
        } else {
            listed(" { ", &regions, " }", last_line + 1)
        };
        let name = self.op_path(&full_name(*record));
        let before = if variables.is_empty() {
            String::new()
        } else {
            listed("<", &variables, ">", name.len() + 4)
        };
        let used = name.len()
            + 3
            + before.lines().last().map_or(0, str::len)
            + after.lines().next().map_or(0, str::len);
        let signature =
            format!("{before}{}{after}", listed("(", &self.arguments(op, &rust_name), ")", used));
        let marks = [self.op_marks(op, &names), name_mark(&op.name, &name)].concat();
        Written { comments: self.comments(&op.docs, left), marks, name, signature }
    }

    /// Keeps a class of TableGen's where its ops differ only in their names and their marks.
    fn ops(&mut self, drafts: &[Draft<'r, Op>]) -> Vec<String> {
        let written = Vec::from_iter(drafts.iter().map(|draft| self.op(draft)));
        let mut classes: BTreeMap<&str, (String, Vec<String>)> = BTreeMap::new();
        let mut class_names = Taken::default();
        let mut blocks = Vec::new();
        for (draft, op) in drafts.iter().zip(&written) {
            let class = draft.record.class();
            let peers = Vec::from_iter(
                drafts
                    .iter()
                    .zip(&written)
                    .filter(|(other, _)| other.record.class() == class)
                    .map(|(_, peer)| peer),
            );
            let Written { comments, name, signature, .. } = op;
            if peers.len() < 2
                || signature == "();"
                || peers.iter().any(|peer| peer.signature != *signature)
            {
                blocks.push(format!("{comments}{}op {name}{signature}\n", marks(&op.marks)));
                continue;
            }
            let (class, shared) = classes.entry(class).or_insert_with(|| {
                let name = class_names.claim(&camel(without_prefix(class)), &[]);
                let shared = Vec::from_iter(
                    op.marks
                        .iter()
                        .filter(|mark| peers.iter().all(|peer| peer.marks.contains(mark)))
                        .cloned(),
                );
                blocks.push(format!("{}class {name}{signature}\n", marks(&shared)));
                (name, shared)
            });
            let own =
                Vec::from_iter(op.marks.iter().filter(|mark| !shared.contains(mark)).cloned());
            blocks.push(format!("{comments}{}op {name}: {class};\n", marks(&own)));
        }
        blocks
    }

    /// The attributes of the module. Each dialect that it depends on is loaded with it.
    fn settings(&mut self, record: Record<'r>) -> String {
        let Speller { library, dialect, .. } = self.speller;
        let name = library.new_name(dialect);
        let mut marks = name_mark(&name, module(&name).trim_start_matches("r#"));
        if record.integer("usePropertiesForAttributes") != 0 {
            marks.push("properties".to_owned());
        }
        let mut upstream = BTreeSet::new();
        for class in record.texts("dependentDialects") {
            let namespace = class.rsplit("::").nth(1).unwrap_or_default().to_lowercase();
            let is_it = |name: &&str| {
                library.dialect(name).is_some_and(|other| {
                    other.text("cppNamespace").to_lowercase().ends_with(&format!("::{namespace}"))
                })
            };
            match library.dialect_names().find(is_it).filter(|other| library.is_imported(other)) {
                Some(other) if self.speller.links.link(dialect, other) => {
                    _ = self.speller.quoted.insert(other.to_owned())
                }
                None if catalogue().dialects.contains(&&*namespace) => {
                    _ = upstream.insert(format!("{namespace:?}"))
                }
                _ => {}
            }
        }
        let used = BTreeSet::from_iter(
            self.speller.quoted.iter().map(|other| module(&library.new_name(other))),
        );
        for (mark, names) in [("creates", upstream), ("uses", used)]
            .into_iter()
            .filter(|(_, names)| !names.is_empty())
        {
            marks.push(format!("{mark} = [{}]", Vec::from_iter(names).join(", ")));
        }
        marks.iter().map(|mark| format!("#[{mark}]\n")).collect()
    }
}

fn indented(text: &str, indent: &str) -> String {
    text.lines()
        .map(|line| if line.is_empty() { "\n".to_owned() } else { format!("{indent}{line}\n") })
        .collect()
}

fn write_module<'r>(
    library: &Library<'r>,
    links: &mut Links,
    dialect: &str,
    record: Record<'r>,
) -> String {
    let mut named = Named::default();
    let items =
        Vec::from_iter(library.imported_items(dialect).map(|item| read_item(library, item)));
    let ops = Vec::from_iter(library.ops_of(dialect).map(|op| read_op(library, op, &mut named)));
    let speller = Speller {
        library,
        links,
        dialect,
        shared: Vec::new(),
        enums: Vec::new(),
        quoted: BTreeSet::new(),
        unchecked: Vec::new(),
    };
    let mut writer = Module { speller, ops: BTreeMap::new() };
    let mut functions = Taken::with(&["dialect", "self", "super", "crate"]);
    for op in &ops {
        writer.ops.insert(full_name(op.record), functions.claim(&snake(&op.model.name), &["Op"]));
    }
    let items = Vec::from_iter(items.iter().map(|item| writer.item(item)));
    let mut constraints = Vec::new();
    for (record, constraint) in named.records.iter().zip(&named.dialect.constraints) {
        let name = writer.speller.claim(&camel(without_prefix(record.name())), &[]);
        let text = writer.speller.constraint(constraint, &[]);
        constraints.push(format!(
            "{}constraint {name} = {text};\n",
            writer.comments(record.text("summary"), &[])
        ));
        writer.speller.shared.push(name);
    }
    let ops = writer.ops(&ops);
    let enums = Vec::from_iter(writer.speller.enums.iter().map(|cases| writer.enumeration(cases)));
    let head = format!(
        "{}{}pub mod {} {{",
        docs(record.text("summary")),
        writer.settings(record),
        module(&library.new_name(dialect))
    );
    format!(
        "{}{}    }}\n",
        indented(&head, "    "),
        indented(&[enums, items, constraints, ops].concat().join("\n"), INDENT)
    )
}

/// The source, each dialect in it with its number of ops, and how many things are left to write.
pub(super) fn write(
    library: &Library<'_>,
    roots: &[&str],
) -> (String, Vec<(String, usize)>, usize) {
    let mut links = Links::new(library);
    links.wanted = roots.iter().map(|name| (*name).to_owned()).collect();
    let mut modules = Vec::new();
    while let Some(dialect) = links.wanted.get(modules.len()).cloned() {
        modules.push(
            library
                .dialect(&dialect)
                .map(|record| write_module(library, &mut links, &dialect, record))
                .unwrap_or_default(),
        );
    }
    let source = format!("beaver_runtime::defdialect! {{\n{}}}\n", modules.join("\n"));
    let left = source.lines().filter(|line| line.trim_start().starts_with(TODO)).count();
    (
        source,
        links
            .wanted
            .iter()
            .map(|name| (library.new_name(name), library.ops_of(name).count()))
            .collect(),
        left,
    )
}

fn effect_marks(group: &Group) -> impl Iterator<Item = String> {
    EFFECTS
        .iter()
        .filter(|(_, effect)| group.effects.contains(effect))
        .map(|(word, _)| (*word).to_owned())
}
