//! How a declared name is spelt in MLIR's text and in generated Rust.

use crate::errors::Errors;
use beaver_plan::__internal::dialect::is_keyword;
use std::collections::BTreeSet;
use syn::ext::IdentExt;
use syn::{Ident, LitStr};

pub(super) fn plain(name: &Ident) -> String {
    name.unraw().to_string()
}

/// `FixedPoint` as `fixed_point`, and `GPUBuffer` as `gpu_buffer`.
pub(super) fn in_mlir(name: &Ident) -> String {
    heck::AsSnakeCase(plain(name)).to_string()
}

/// The name of a function or a parameter, which may be a keyword.
pub(super) fn in_rust(name: &Ident) -> Ident {
    match plain(name).as_str() {
        path @ ("self" | "Self" | "super" | "crate" | "_") => {
            Ident::new(&format!("{path}_"), name.span())
        }
        other => Ident::new_raw(other, name.span()),
    }
}

/// The name of a Rust type or variant, as `AddOp` is for `add`.
pub(crate) fn camel(name: &Ident, suffix: &str) -> Ident {
    let text = plain(name);
    let camel = if text.starts_with(char::is_uppercase) {
        text
    } else {
        heck::AsUpperCamelCase(text).to_string()
    };
    in_rust(&Ident::new(
        &format!(
            "{}{suffix}",
            if camel.starts_with(char::is_alphabetic) { camel } else { format!("N{camel}") }
        ),
        name.span(),
    ))
}

/// Names that are already taken, in one of the places where two must not meet.
#[derive(Default)]
pub(super) struct Taken(BTreeSet<String>);

impl Taken {
    pub(super) fn by_beaver(names: &[&str]) -> Self {
        Self(names.iter().map(|name| format!("!{name}")).collect())
    }

    /// Whether `name` is free, under each of its `spellings`.
    pub(super) fn claim(
        &mut self,
        name: &Ident,
        spellings: &[String],
        errors: &mut Errors,
    ) -> bool {
        if !plain(name).is_ascii() {
            errors.add(name, "a name in MLIR is ASCII", "rename it");
        } else if spellings.iter().any(|spelling| self.0.contains(&format!("!{spelling}"))) {
            errors.add(name, format!("the name `{}` is reserved here", plain(name)), "rename it");
        } else if spellings.iter().any(|spelling| self.0.contains(spelling)) {
            errors.add(
                name,
                format!("the name `{}` is declared twice", plain(name)),
                "rename one of them",
            );
        } else {
            self.0.extend(spellings.iter().cloned());
            return true;
        }
        false
    }
}

/// The name of an op, which follows its dialect's in one word and so may start with a digit.
pub(super) fn op_spelling(given: Option<&LitStr>, default: String, errors: &mut Errors) -> String {
    match given.map(LitStr::value) {
        Some(name) if !name.is_empty() && is_keyword(&format!("dialect.{name}")) => name,
        _ => spelling(given, default, errors),
    }
}

/// The name that `#[name = ".."]` gives, or else `default`.
pub(super) fn spelling(given: Option<&LitStr>, default: String, errors: &mut Errors) -> String {
    match given {
        Some(text) if is_keyword(&text.value()) => return text.value(),
        Some(text) => errors.add(
            text,
            "MLIR cannot read this name",
            "start with a letter, and go on with letters, digits, `_`, `$` and `.`",
        ),
        None => {}
    }
    default
}
