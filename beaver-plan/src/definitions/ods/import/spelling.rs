//! Spells constraints, attributes and formats as `defdialect!` does, inside one dialect's module.

use super::items::read_enum;
use super::library::{Library, dialect_of, kind_of};
use super::names::{Taken, camel, module};
use crate::definitions::dialect::model::{Constraint, Field, Holds, Literal, Sign};
use crate::definitions::dialect::syntax::syntax_tokens;
use crate::definitions::dialect::type_text::is_scalar_name;
use crate::definitions::dialect::words::{CLASSES, HELD, class, held};
use std::collections::{BTreeMap, BTreeSet};

/// What all the modules of one import share.
#[derive(Default)]
pub(super) struct Links {
    /// The name in Rust of each imported type or attribute, by whether it is a type and by its name in MLIR.
    items: BTreeMap<(bool, String), String>,
    /// The names in each module.
    pub(super) taken: BTreeMap<String, Taken>,
    /// Each dialect, with one whose module it names. Rust would refuse a cycle.
    uses: BTreeSet<(String, String)>,
    /// The dialects that have been named, in order.
    pub(super) wanted: Vec<String>,
}

impl Links {
    pub(super) fn new(library: &Library<'_>) -> Self {
        let mut links = Self::default();
        for dialect in library.dialect_names().filter(|name| library.is_imported(name)) {
            let mut taken = Taken::for_items();
            for item in library.imported_items(dialect) {
                let is_type = item.is("TypeDef");
                let kind = kind_of(item);
                let name = taken.claim(
                    &camel(&kind[dialect.len()..]),
                    &[if is_type { "Type" } else { "Attr" }],
                );
                links.items.insert((is_type, kind), name);
            }
            links.taken.insert(dialect.to_owned(), taken);
        }
        links
    }

    pub(super) fn item(&self, kind: &str, is_type: bool) -> Option<&String> {
        self.items.get(&(is_type, kind.to_owned()))
    }

    fn reaches(&self, from: &str, to: &str) -> bool {
        from == to || self.uses.iter().any(|(user, used)| user == from && self.reaches(used, to))
    }

    /// Has `used` imported too, and returns whether `user` may name its module.
    pub(super) fn link(&mut self, user: &str, used: &str) -> bool {
        if !self.wanted.iter().any(|known| known == used) {
            self.wanted.push(used.to_owned());
        }
        let is_allowed = !self.reaches(used, user);
        if is_allowed {
            self.uses.insert((user.to_owned(), used.to_owned()));
        }
        is_allowed
    }
}

pub(super) struct Speller<'l, 'r> {
    pub(super) library: &'l Library<'r>,
    pub(super) links: &'l mut Links,
    pub(super) dialect: &'l str,
    /// The name of each of its named constraints.
    pub(super) shared: Vec<String>,
    /// The enums that it has named, by their positions in the library, with their names and those of their cases.
    pub(super) enums: Vec<(usize, String, Vec<String>)>,
    /// The dialects that it names only in quotes, and that must come along.
    pub(super) quoted: BTreeSet<String>,
    /// The summaries of the predicates in C++ that it has met since this was last emptied.
    pub(super) unchecked: Vec<String>,
}

/// How tightly a spelling holds together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Union,
    Term,
}

impl Speller<'_, '_> {
    pub(super) fn claim(&mut self, name: &str, suffixes: &[&str]) -> String {
        self.links.taken.entry(self.dialect.to_owned()).or_default().claim(name, suffixes)
    }

    /// The path of an imported type or attribute, unless its module could not be named from here.
    fn path(&mut self, kind: &str, is_type: bool) -> Option<String> {
        let name = self.links.item(kind, is_type)?.clone();
        match kind.split('.').next()? {
            own if own == self.dialect => Some(name),
            other if self.links.link(self.dialect, other) => {
                Some(format!("{}::{name}", module(&self.library.new_name(other))))
            }
            _ => None,
        }
    }

    fn kind(&mut self, kind: &str, is_type: bool) -> String {
        let quoted =
            format!("{}{}<..>", if is_type { '!' } else { '#' }, self.new_kind(kind, is_type));
        self.path(kind, is_type).unwrap_or_else(|| format!("{quoted:?}"))
    }

    /// What is only in C++ stays with the dialect of the old name.
    fn new_kind(&self, kind: &str, is_type: bool) -> String {
        if self.links.item(kind, is_type).is_some() {
            self.library.new_name(kind)
        } else {
            kind.to_owned()
        }
    }

    fn exact(&mut self, text: &str) -> String {
        let Some(whole) = text.strip_prefix('!') else {
            return if is_scalar_name(text) { text.to_owned() } else { format!("{text:?}") };
        };
        let (kind, parameters) = whole.split_at(whole.find('<').unwrap_or(whole.len()));
        let item =
            self.library.item_named(kind, true).filter(|_| self.links.item(kind, true).is_some());
        match item.map(|item| (dialect_of(item), item.parameters().next())) {
            Some((own, None)) if own == self.dialect => return self.kind(kind, true),
            Some((other, _)) if other != self.dialect && self.links.link(self.dialect, other) => {
                _ = self.quoted.insert(other.to_owned())
            }
            _ => {}
        }
        format!("{:?}", format!("!{}{parameters}", self.new_kind(kind, true)))
    }

    fn builtin(name: &str) -> String {
        match name {
            "tensor" | "memref" => format!("{name} & ranked"),
            "unranked_tensor" => "tensor & unranked".to_owned(),
            "unranked_memref" => "memref & unranked".to_owned(),
            _ if is_scalar_name(name) || class(name).is_some() => name.to_owned(),
            _ => format!("{name:?}"),
        }
    }

    fn all_of(&mut self, all: &[Constraint], variables: &[(String, Constraint)]) -> String {
        if let [sign @ (Constraint::Sign(_) | Constraint::Integer), Constraint::Width(width)] = all
        {
            return match sign {
                Constraint::Sign(sign) => format!("{}{width}", ["i", "si", "ui"][*sign as usize]),
                _ => format!("integer & width({width})"),
            };
        }
        let is_element = |part: &&Constraint| matches!(part, Constraint::Element(_));
        // A dialect's type need have neither elements nor a rank. The first type inside it is the nearest thing.
        let is_declared = |part: &Constraint| matches!(part, Constraint::Kind(kind) if !kind.starts_with("builtin."));
        let is_declared = all.iter().any(is_declared);
        let mut terms: Vec<String> = Vec::new();
        for part in all.iter().filter(|part| !is_element(part)).chain(all.iter().filter(is_element))
        {
            let holder = terms.iter_mut().find(|term| {
                ["tensor", "memref", "vector", "complex", "shaped"].contains(&term.as_str())
            });
            match (part, holder) {
                (Constraint::Element(inner), _) if is_declared => {
                    terms.push(format!("any<{}>", self.constraint(inner, variables)))
                }
                (Constraint::Rank(..), _) if is_declared => {
                    self.unchecked.push("its rank".to_owned())
                }
                (Constraint::Element(inner), Some(holder)) => {
                    *holder += &format!("<{}>", self.constraint(inner, variables))
                }
                (Constraint::Kind(name), _) if let Some(name) = name.strip_prefix("builtin.") => {
                    terms.extend(Self::builtin(name).split(" & ").map(str::to_owned))
                }
                _ => terms.push(self.bound(part, variables, Binding::Term)),
            }
        }
        let mut seen = BTreeSet::from(["any".to_owned()]);
        if terms.iter().any(|term| term.starts_with("rank(")) {
            seen.insert("ranked".to_owned());
        }
        terms.retain(|term| seen.insert(term.clone()));
        if terms.is_empty() { "any".to_owned() } else { terms.join(" & ") }
    }

    fn bound(
        &mut self,
        constraint: &Constraint,
        variables: &[(String, Constraint)],
        binding: Binding,
    ) -> String {
        if let Some(name) =
            CLASSES.into_iter().find(|name| class(name).as_ref() == Some(constraint))
        {
            return name.to_owned();
        }
        let mut each = |all: &[Constraint]| {
            Vec::from_iter(all.iter().map(|one| self.constraint(one, variables)))
        };
        match constraint {
            Constraint::AnyOf(all) if binding == Binding::Term => {
                format!("({})", each(all).join(" | "))
            }
            Constraint::AnyOf(all) => each(all).join(" | "),
            Constraint::Inside(all) => format!("any<{}>", each(all).join(", ")),
            Constraint::AllOf(all) => self.all_of(all, variables),
            Constraint::Element(inner) => format!("shaped<{}>", self.constraint(inner, variables)),
            Constraint::Like(variable, inner) => {
                format!("like({}, {})", variables[*variable].0, self.constraint(inner, variables))
            }
            Constraint::Exact(text) => self.exact(text),
            Constraint::Kind(name) if let Some(name) = name.strip_prefix("builtin.") => {
                Self::builtin(name)
            }
            Constraint::Kind(name) if !name.ends_with('.') => self.kind(name, true),
            Constraint::Variable(variable) => variables[*variable].0.clone(),
            Constraint::Shared(position) => self.shared[*position].clone(),
            Constraint::Width(width) => format!("width({width})"),
            Constraint::Rank(least, None) => format!("rank({least}..)"),
            Constraint::Rank(least, Some(most)) if least == most => format!("rank({least})"),
            Constraint::Rank(least, Some(most)) => format!("rank({least}..={most})"),
            Constraint::Predicate(_, summary) | Constraint::Kind(summary) => {
                self.unchecked.push(summary.clone());
                "any".to_owned()
            }
            _ => "any".to_owned(),
        }
    }

    pub(super) fn constraint(
        &mut self,
        constraint: &Constraint,
        variables: &[(String, Constraint)],
    ) -> String {
        self.bound(constraint, variables, Binding::Union)
    }

    /// The position among `enums` of one of the library's, which this module then declares.
    fn enumeration(&mut self, cases: usize) -> usize {
        if let Some(position) = self.enums.iter().position(|(known, ..)| *known == cases) {
            return position;
        }
        let record = self.library.enums[cases];
        let wanted = camel(record.text("className"));
        let is_taken = self.links.items.iter().any(|((_, kind), name)| {
            *name == wanted && kind.split('.').next() == Some(self.dialect)
        });
        let name = self.claim(&if is_taken { format!("{wanted}Case") } else { wanted }, &[]);
        let mut taken = Taken::with(&["Self"]);
        self.enums.push((
            cases,
            name,
            read_enum(record)
                .1
                .into_iter()
                .map(|symbol| taken.claim(&camel(symbol), &[]))
                .collect(),
        ));
        self.enums.len() - 1
    }

    pub(super) fn holds(&mut self, holds: &Holds, variables: &[(String, Constraint)]) -> String {
        if let Some(name) = HELD.into_iter().find(|name| held(name).as_ref() == Some(holds)) {
            return name.to_owned();
        }
        match holds {
            Holds::List(inner) => format!("[{}]", self.holds(inner, variables)),
            Holds::Optional(inner) => format!("Option<{}>", self.holds(inner, variables)),
            Holds::SizedInteger(width, Sign::Unsigned) => format!("u{width}"),
            Holds::SizedInteger(width, sign) => {
                format!("{}{width}", if *sign == Sign::Signed { "si" } else { "i" })
            }
            Holds::DenseArray(1) => "Array<bool>".to_owned(),
            Holds::DenseArray(width) => format!("Array<i{width}>"),
            Holds::DenseFloats(width) => format!("Array<f{width}>"),
            Holds::Typed(constraint) => {
                format!("Typed<{}>", self.constraint(constraint, variables))
            }
            Holds::TypeOf(constraint) => {
                format!("Type<{}>", self.constraint(constraint, variables))
            }
            Holds::Kind(kind) => self.kind(kind, false),
            Holds::Case(cases, _) => {
                let position = self.enumeration(*cases);
                self.enums[position].1.clone()
            }
            _ => "Attribute".to_owned(),
        }
    }

    fn case(&mut self, cases: usize, spelling: &str) -> String {
        let position = self.enumeration(cases);
        let (_, name, symbols) = &self.enums[position];
        let case =
            read_enum(self.library.enums[cases]).0.cases.iter().position(|known| known == spelling);
        format!("{name}::{}", symbols[case.unwrap_or(0)])
    }

    fn default(&mut self, holds: &Holds, literal: &Literal) -> String {
        match (literal, holds) {
            (Literal::Text(case), Holds::Case(cases, _)) => self.case(*cases, case),
            (Literal::Text(case), Holds::Kind(kind))
                if let Some(item) = self.library.item_named(kind, false) =>
            {
                if let Some(cases) =
                    self.library.enum_inside(item).filter(|_| dialect_of(item) == self.dialect)
                {
                    return self.case(cases, case);
                }
                let tokens = syntax_tokens(item.text("assemblyFormat"));
                let body = Vec::from_iter(tokens.iter().map(|token| {
                    if token.starts_with('$') { case } else { token.trim_matches('`') }
                }));
                let kind = self.new_kind(kind, false);
                let text = match kind.split_once('.') {
                    Some((dialect, name)) if !body.concat().starts_with('<') => {
                        format!("#{dialect}<{name} {}>", body.join(" "))
                    }
                    _ => format!("#{kind}{}", body.concat()),
                };
                format!("{text:?}")
            }
            (Literal::Text(text), _) => format!("{text:?}"),
            (Literal::Bool(value), _) => value.to_string(),
            (Literal::Integer(value), _) => value.to_string(),
            (Literal::Float(value), _) => format!("{value:?}"),
            (Literal::List(_), _) => "[]".to_owned(),
        }
    }

    /// What follows the colon of an attribute or a parameter.
    pub(super) fn field(&mut self, field: &Field, variables: &[(String, Constraint)]) -> String {
        let mut text = self.holds(&field.holds, variables);
        text += &match field.bounds {
            (None, None) => String::new(),
            (Some(least), None) => format!(" in {least}.."),
            (least, Some(most)) => {
                format!(" in {}..={most}", least.map(|least| least.to_string()).unwrap_or_default())
            }
        };
        if let Some(literal) = &field.default {
            text += &format!(" = {}", self.default(field.present(), literal));
        }
        text
    }
}

/// A format as a literal of Rust, spaced as people write it. `names` has each variable's name in ODS and in Rust.
pub(super) fn format_literal(format: &str, names: &[(String, String)]) -> String {
    let mut text = String::new();
    let mut previous = "(";
    for token in syntax_tokens(format) {
        let takes_arguments = ["type", "functional-type", "qualified", "ref", "oilist", "struct"];
        let is_call = token == "(" && takes_arguments.contains(&previous);
        if !(is_call || previous == "(" || [")", "^", "?", ","].contains(&token)) {
            text.push(' ');
        }
        match names.iter().find(|(old, _)| token.strip_prefix('$') == Some(old)) {
            Some((_, new)) => text += &format!("${new}"),
            None => text += token,
        }
        previous = token;
    }
    format!("{text:?}")
}
