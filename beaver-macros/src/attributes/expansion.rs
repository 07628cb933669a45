//! The steps that every callback attribute shares: reading its arguments, its name and its version, and replacing
//! the item by a registered constant.

use crate::definition::Definition;
use crate::errors::Errors;
use crate::fingerprint::fingerprint;
use crate::literals::track_environment;
use crate::paths::Beaver;
use crate::syntax::{Field, Value, checked_fields, dialect_name};
use crate::version;
use beaver_plan::__internal::Validator;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Ident, ItemFn, Token, Visibility};

/// An attribute being expanded.
pub(super) struct Expansion {
    pub(super) beaver: Beaver,
    pub(super) errors: Errors,
    arguments: Vec<Field>,
    pub(super) definition: Definition,
    pub(super) spent_versions: TokenStream,
}

impl Expansion {
    /// Reads the attribute's arguments, of which `known` are allowed, and the item's name and version.
    pub(super) fn new(
        kind: &'static str,
        attribute: &str,
        known: &[&str],
        arguments: TokenStream,
        item: &Ident,
        attributes: &mut Vec<Attribute>,
    ) -> Self {
        let mut errors = Errors::default();
        let tracked = track_environment(arguments.clone());
        let arguments = errors.keep(parse_arguments.parse2(arguments)).unwrap_or_default();
        let owner = format!("#[{attribute}]");
        let arguments: Vec<_> = checked_fields(&arguments, &owner, Some(known), &mut errors)
            .into_iter()
            .cloned()
            .collect();
        let (version, mut spent_versions) = version::take(attributes, item, &mut errors);
        spent_versions.extend(tracked);
        let given = arguments.iter().find(|field| field.key == "name").map(|field| &field.value);
        let name = match given.and_then(|name| errors.keep(name.string())) {
            Some(name) => name,
            None if known.contains(&"name") => kebab_case(&item.unraw().to_string()),
            None => item.unraw().to_string(),
        };
        if let Err(problem) = Validator::check_definition(&name, &version)
            && (kind == "Pass" || given.is_some())
        {
            errors.problem(
                given.map_or_else(|| item.to_token_stream(), ToTokens::to_token_stream),
                problem,
            );
        }
        let definition = Definition::new(kind, name, version, item.span());
        Self { beaver: Beaver::find(), errors, arguments, definition, spent_versions }
    }

    pub(super) fn argument(&self, key: &str) -> Option<Value> {
        self.arguments.iter().find(|field| field.key == key).map(|field| field.value.clone())
    }

    pub(super) fn flag(&mut self, key: &str) -> bool {
        self.argument(key).and_then(|value| self.errors.keep(value.boolean())).unwrap_or(false)
    }

    pub(super) fn list(&mut self, key: &str) -> Vec<Value> {
        self.argument(key)
            .and_then(|value| self.errors.keep(value.list().map(<[_]>::to_vec)))
            .unwrap_or_default()
    }

    pub(super) fn dialects(&mut self, key: &str) -> Vec<String> {
        let names = self.list(key);
        let names: Vec<_> =
            names.iter().filter_map(|name| self.errors.keep(dialect_name(name))).collect();
        self.definition.creates.extend(names.iter().cloned());
        names
    }

    /// Takes the fingerprint of `code` and of every argument but the name.
    pub(super) fn set_fingerprint(&mut self, code: TokenStream) {
        let mut settings: Vec<_> = self
            .arguments
            .iter()
            .filter(|field| field.key != "name")
            .map(|field| {
                let value = field
                    .value
                    .to_token_stream()
                    .to_string()
                    .replace(char::is_whitespace, "")
                    .replace(",]", "]");
                format!("{}={value}", field.key)
            })
            .collect();
        settings.sort();
        self.definition.fingerprint = fingerprint(code, &settings);
    }

    pub(super) fn private(&self) -> TokenStream {
        self.beaver.private(Span::call_site())
    }

    /// Replaces `function` by a `Callback` of its name, which holds it.
    pub(super) fn finish(self, mut function: ItemFn) -> TokenStream {
        let root = self.beaver.root(Span::call_site());
        let callback = self.definition.expression(&self.beaver);
        let is_outward = |attribute: &mut Attribute| {
            matches!(attribute.style, syn::AttrStyle::Outer)
                && ["doc", "deprecated"].iter().any(|name| attribute.path().is_ident(name))
        };
        let outward: Vec<_> = function.attrs.extract_if(.., is_outward).collect();
        let visibility = std::mem::replace(&mut function.vis, Visibility::Inherited);
        let name = &function.sig.ident;
        let registration = self.beaver.register(quote!(#name));
        let errors = self.errors.into_tokens();
        let spent_versions = self.spent_versions;
        quote! {
            #errors
            #spent_versions
            #(#outward)*
            #[allow(non_upper_case_globals)]
            #visibility const #name: #root::Callback = {
                #[allow(dead_code)]
                #function
                #callback
            };
            #registration
        }
    }
}

/// Parses `key = value, flag, ..`.
fn parse_arguments(input: ParseStream) -> syn::Result<Vec<Field>> {
    let mut fields = Vec::new();
    while !input.is_empty() {
        let key = Ident::parse_any(input)
            .map_err(|_| input.error("expected `key = value`, as in `name = \"my-pass\"`"))?;
        let value = if input.parse::<Option<Token![=]>>()?.is_some() {
            input.parse()?
        } else {
            Value::flag(&key)
        };
        fields.push(Field { key: key.to_string(), key_token: key.into(), value });
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(fields)
}

fn kebab_case(name: &str) -> String {
    let mut kebab = String::new();
    for c in name.chars() {
        if c.is_uppercase() && !kebab.is_empty() {
            kebab.push('-');
        }
        kebab.extend(if c == '_' { '-' } else { c }.to_lowercase());
    }
    kebab
}

/// Calls `expand` with the function that `item` must be.
pub(super) fn with_function(
    attribute: &str,
    item: TokenStream,
    expand: impl FnOnce(ItemFn) -> TokenStream,
) -> TokenStream {
    match syn::parse2(item.clone()) {
        Ok(function) => expand(function),
        Err(_) => {
            let help = if attribute == "pass" {
                "put it on a function, or on the `impl` block of a type with state"
            } else {
                "put it on a function"
            };
            let problem = beaver_plan::__internal::Problem::new(
                format!("`#[{attribute}]` cannot go on this item"),
                help,
            );
            let error = syn::Error::new(Span::call_site(), problem).into_compile_error();
            quote!(#error #item)
        }
    }
}
