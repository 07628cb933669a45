//! Takes Beaver's own attributes off a dialect's module.

use super::marks::{one_or_more, string_in};
use crate::errors::Errors;
use crate::syntax::{Value, dialect_name};
use quote::ToTokens;
use syn::{Attribute, Expr, LitStr, Meta, Path};

#[derive(Default)]
pub(super) struct Settings {
    pub(super) docs: String,
    pub(super) name: Option<LitStr>,
    pub(super) has_properties: bool,
    pub(super) creates: Vec<String>,
    /// The modules of the rule sets that are its canonicalisations.
    pub(super) rule_sets: Vec<Path>,
    /// The modules of the dialects that come along with it.
    pub(super) uses: Vec<Path>,
    /// The modules of implementations that are part of it.
    pub(super) implements: Vec<Path>,
}

pub(super) fn text_of<'a>(docs: impl IntoIterator<Item = &'a syn::LitStr>) -> String {
    let lines: Vec<_> = docs.into_iter().map(syn::LitStr::value).collect();
    lines
        .iter()
        .map(|line| line.strip_prefix(' ').unwrap_or(line))
        .collect::<Vec<_>>()
        .join("\n")
        .trim()
        .to_owned()
}

fn modules(value: &Expr, message: &str, help: &str, errors: &mut Errors) -> Vec<Path> {
    let mut paths = Vec::new();
    for each in one_or_more(value) {
        match each {
            Expr::Path(module) => paths.push(module.path),
            other => errors.add(other, message, help),
        }
    }
    paths
}

impl Settings {
    pub(super) fn take(attributes: &mut Vec<Attribute>, errors: &mut Errors) -> Self {
        let mut settings = Self::default();
        let is_own = |attribute: &mut Attribute| {
            ["name", "properties", "creates", "canonicalize", "uses", "implements"]
                .iter()
                .any(|name| attribute.path().is_ident(name))
        };
        for attribute in attributes.extract_if(.., is_own) {
            if matches!(&attribute.meta, Meta::Path(flag) if flag.is_ident("properties")) {
                settings.has_properties = true;
            } else if let Some(pair) = errors.keep(attribute.meta.require_name_value()) {
                settings.set(&pair.path, &pair.value, errors);
            }
        }
        let docs = attributes.iter().filter(|attribute| attribute.path().is_ident("doc"));
        settings.docs =
            text_of(docs.filter_map(|doc| string_in(&doc.meta.require_name_value().ok()?.value)));
        settings
    }

    fn set(&mut self, name: &Path, value: &Expr, errors: &mut Errors) {
        if name.is_ident("creates") {
            let read = || {
                syn::parse2::<Value>(value.to_token_stream())?
                    .list()?
                    .iter()
                    .map(dialect_name)
                    .collect::<syn::Result<Vec<_>>>()
            };
            self.creates.extend(errors.keep(read()).into_iter().flatten());
        } else if name.is_ident("canonicalize") {
            let help = "write the path of a module of `defrules!`, and put a function on its op";
            self.rule_sets.extend(modules(
                value,
                "a dialect's `canonicalize` names rule sets",
                help,
                errors,
            ));
        } else if name.is_ident("implements") {
            let help = "write the path of a module that has `#[implementations]`";
            self.implements.extend(modules(
                value,
                "`implements` names modules of implementations",
                help,
                errors,
            ));
        } else if name.is_ident("uses") {
            self.uses.extend(modules(
                value,
                "`uses` names declared dialects",
                "write the path of each one's module",
                errors,
            ));
        } else if name.is_ident("name") && string_in(value).is_some() {
            self.name = string_in(value).cloned();
        } else {
            errors.add(
                name,
                "this is not written like this",
                "write `#[name = \"..\"]` or `#[properties]`",
            );
        }
    }
}
