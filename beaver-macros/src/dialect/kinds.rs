//! Resolves the types in a declaration: what an operand may be, and what a parameter holds.

use super::names::{camel, in_mlir, plain};
use super::parse::{Kind, Member};
use crate::errors::Errors;
use beaver_plan::__internal::Problem;
use beaver_plan::__internal::dialect::{
    Constraint, Count, Field, Group, Holds, ItemForm, ItemName,
};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Ident, Path};

const CLASSES: [(&str, Constraint); 6] = [
    ("any", Constraint::Any),
    ("integer", Constraint::Integer),
    ("float", Constraint::Float),
    ("tensor", Constraint::Tensor),
    ("memref", Constraint::MemRef),
    ("vector", Constraint::Vector),
];
const BUILT_IN: [&str; 12] =
    ["index", "f16", "bf16", "f32", "f64", "f80", "f128", "i1", "i8", "i16", "i32", "i64"];
const PLAIN: [(&str, Holds); 7] = [
    ("bool", Holds::Bool),
    ("i64", Holds::Integer),
    ("f64", Holds::Float),
    ("String", Holds::Text),
    ("Type", Holds::Type),
    ("Attribute", Holds::Attribute),
    ("Symbol", Holds::Symbol),
];

fn is_built_in(name: &str) -> bool {
    let width =
        ["si", "ui", "i"].iter().find_map(|sign| name.strip_prefix(sign)?.parse::<u32>().ok());
    BUILT_IN.contains(&name) || width.is_some_and(|width| width < 1 << 24)
}

/// Whether a declaration with this name could not be told from one of MLIR's or Beaver's own.
pub(super) fn is_reserved(name: &str) -> bool {
    is_built_in(name)
        || CLASSES.iter().any(|(class, _)| *class == name)
        || PLAIN.iter().any(|(plain, _)| *plain == name)
        || ["Option", "Op"].contains(&name)
}

/// The names that a dialect's declarations can refer to.
#[derive(Default)]
pub(super) struct Scope {
    pub(super) items: Vec<(Ident, ItemForm)>,
    /// The modules of the other dialects that they have named.
    pub(super) dialects: Vec<Path>,
    /// Those dialects' items, as Rust types that must exist.
    pub(super) foreign: Vec<TokenStream>,
}

/// The module and the name in `other::Name`.
pub(super) fn split_path(path: &Path) -> Option<(Path, Ident)> {
    let mut module = path.clone();
    let name = module.segments.pop()?.ident;
    module.segments.pop_punct()?;
    Some((module, name))
}

impl Scope {
    fn item(&mut self, path: &Path, is_type: bool) -> Option<ItemName> {
        let Some((module, name)) = split_path(path) else {
            let found = self
                .items
                .iter()
                .find(|(name, form)| path.is_ident(name) && (*form == ItemForm::Type) == is_type);
            return found.map(|(name, _)| ItemName { dialect: None, name: in_mlir(name) });
        };
        let spelt = |path: &Path| path.to_token_stream().to_string();
        let position = self
            .dialects
            .iter()
            .position(|known| spelt(known) == spelt(&module))
            .unwrap_or(self.dialects.len());
        if position == self.dialects.len() {
            self.dialects.push(module.clone());
        }
        let view = camel(&name, "Type");
        self.foreign.push(if is_type {
            quote!(#module::#view)
        } else {
            quote!(#module::__parameters::#name)
        });
        Some(ItemName { dialect: Some(position), name: in_mlir(&name) })
    }

    fn unknown<'a>(
        &self,
        path: &Path,
        is_type: bool,
        others: impl Iterator<Item = &'a str>,
        errors: &mut Errors,
    ) {
        let name = path.to_token_stream().to_string();
        let declared = self.items.iter().filter(|(_, form)| (*form == ItemForm::Type) == is_type);
        let known: Vec<_> =
            declared.map(|(name, _)| plain(name)).chain(others.map(str::to_owned)).collect();
        let mut problem = Problem::unknown(
            format!("unknown type `{name}`"),
            &name,
            known.iter().map(String::as_str),
        );
        let is_other_kind = self.items.iter().any(|(declared, _)| *declared == name)
            || PLAIN.iter().any(|(plain, _)| *plain == name);
        if is_other_kind && is_type {
            problem = Problem::new(
                format!("no value can have the type `{name}`"),
                "mark it `#[attribute]`, or name a type of MLIR's, such as `i1`",
            );
        }
        errors.problem(path, problem);
    }

    pub(super) fn constraint(
        &mut self,
        kind: &Kind,
        variables: &[(String, Constraint)],
        errors: &mut Errors,
    ) -> Constraint {
        let path = match kind {
            Kind::Named(path) => path,
            Kind::Quoted(text) if !text.value().trim().is_empty() => {
                return Constraint::Exact(text.value().trim().to_owned());
            }
            _ => {
                errors.add(
                    kind,
                    "this is not one type",
                    "put `[..]` or `Option<..>` only once, around a type",
                );
                return Constraint::Any;
            }
        };
        let name = path.get_ident().map(plain).unwrap_or_default();
        let found = variables
            .iter()
            .position(|(variable, _)| *variable == name)
            .map(Constraint::Variable)
            .or_else(|| {
                CLASSES.into_iter().find(|(class, _)| *class == name).map(|(_, class)| class)
            })
            .or_else(|| is_built_in(&name).then(|| Constraint::Exact(name.clone())))
            .or_else(|| self.item(path, true).map(Constraint::Declared));
        found.unwrap_or_else(|| {
            let others = variables
                .iter()
                .map(|(name, _)| name.as_str())
                .chain(CLASSES.iter().map(|(class, _)| *class))
                .chain(BUILT_IN);
            self.unknown(path, true, others, errors);
            // A fixed type draws no second error from the format.
            Constraint::Exact("none".to_owned())
        })
    }

    pub(super) fn group(
        &mut self,
        member: &Member,
        variables: &[(String, Constraint)],
        errors: &mut Errors,
    ) -> Group {
        let (count, kind) = match &member.kind {
            Some(Kind::List(inner)) => (Count::Variadic, Some(&**inner)),
            Some(Kind::Optional(inner)) => (Count::Optional, Some(&**inner)),
            other => (Count::One, other.as_ref()),
        };
        let constraint = match kind {
            Some(kind) => self.constraint(kind, variables, errors),
            None => {
                errors.add(
                    &member.name,
                    format!("`{}` has no type", member.name),
                    "write `name: Type`",
                );
                Constraint::Any
            }
        };
        Group { name: plain(&member.name), count, constraint, ..Group::default() }
    }

    fn holds(&mut self, kind: &Kind, errors: &mut Errors) -> Holds {
        match kind {
            Kind::List(inner) => Holds::List(Box::new(self.holds(inner, errors))),
            Kind::Optional(inner) if matches!(**inner, Kind::Optional(_)) => {
                errors.add(
                    kind,
                    "an `Option` of an `Option` could not be told from `None` in text",
                    "keep one of them",
                );
                Holds::Attribute
            }
            Kind::Optional(inner) => Holds::Optional(Box::new(self.holds(inner, errors))),
            Kind::Quoted(_) => {
                errors.add(
                    kind,
                    "MLIR's text names a type of values, and not what an attribute holds",
                    "write `Attribute`, and check it with `verify`",
                );
                Holds::Attribute
            }
            Kind::Named(path) => {
                let found = PLAIN
                    .into_iter()
                    .find(|(plain, _)| path.is_ident(plain))
                    .map(|(_, holds)| holds);
                found.or_else(|| self.item(path, false).map(Holds::Declared)).unwrap_or_else(|| {
                    self.unknown(path, false, PLAIN.iter().map(|(plain, _)| *plain), errors);
                    Holds::Attribute
                })
            }
        }
    }

    pub(super) fn field(&mut self, member: &Member, errors: &mut Errors) -> Field {
        if member.kind.is_none() {
            errors.add(
                &member.name,
                format!("`{}` has no type", member.name),
                "write `name: Type`",
            );
        }
        Field {
            name: plain(&member.name),
            holds: member.kind.as_ref().map(|kind| self.holds(kind, errors)).unwrap_or_default(),
            ..Field::default()
        }
    }
}
