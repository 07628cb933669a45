//! Names in Rust for what ODS has named, and users' text as comments.

use crate::definitions::dialect::type_text::is_scalar_name;
use crate::definitions::dialect::words::HELD;
use heck::{ToSnakeCase, ToUpperCamelCase};
use std::collections::BTreeSet;

/// A module cannot have one of these as it stands. The macro takes them anywhere else.
const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum extern false final fn for gen \
    if impl in let loop macro match mod move mut override priv pub ref return static struct trait true try type typeof \
    unsafe unsized use virtual where while yield";

fn ascii(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

fn with_letter(name: String, letter: char) -> String {
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        name
    } else {
        format!("{letter}{name}")
    }
}

pub(super) fn snake(name: &str) -> String {
    with_letter(ascii(name).to_snake_case(), 'n')
}

pub(super) fn camel(name: &str) -> String {
    with_letter(ascii(name).to_upper_camel_case(), 'N')
}

pub(super) fn module(dialect: &str) -> String {
    match with_letter(ascii(dialect).to_lowercase(), 'n') {
        name if ["self", "super", "crate"].contains(&&*name) => format!("{name}_"),
        name if KEYWORDS.split_whitespace().any(|keyword| keyword == name) => format!("r#{name}"),
        name => name,
    }
}

/// A record's name, without the prefix that TableGen's one namespace needs.
pub(super) fn without_prefix(name: &str) -> &str {
    name.split_once('_').map_or(name, |(_, rest)| rest)
}

/// The names that are in use in one scope.
#[derive(Default)]
pub(super) struct Taken(BTreeSet<String>);

impl Taken {
    pub(super) fn with(names: &[&str]) -> Self {
        Self(names.iter().map(|name| (*name).to_owned()).collect())
    }

    /// For a dialect's types, attributes, enums and constraints.
    pub(super) fn for_items() -> Self {
        Self::with(
            &[&HELD[..], &["Option", "Op", "Array", "Typed", "Self", "Block", "T", "U", "V", "W"]]
                .concat(),
        )
    }

    /// `name`, or that with a number, so that it is free with each of the `suffixes` that generated code gives it.
    pub(super) fn claim(&mut self, name: &str, suffixes: &[&str]) -> String {
        // Two names that differ only in their underscores would have one view.
        let forms = |name: &str| {
            let forms = suffixes.iter().map(|suffix| format!("{}{suffix}", camel(name)));
            Vec::from_iter(forms.chain([name.to_owned()]))
        };
        let mut candidates =
            std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{name}{number}")));
        let is_free = |own: &String| {
            (suffixes.is_empty() || !is_scalar_name(own))
                && !forms(own).iter().any(|form| self.0.contains(form))
        };
        let free = candidates.find(is_free).unwrap_or_default();
        self.0.extend(forms(&free));
        free
    }
}

/// Text for a comment, on one line and with nothing that changes the direction of the text or opens a block of code.
pub(super) fn one_line(text: &str) -> String {
    let is_hidden =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let visible = text.replace(is_hidden, " ").replace("```", "`").replace("~~~", "~");
    Vec::from_iter(visible.split_whitespace()).join(" ")
}
