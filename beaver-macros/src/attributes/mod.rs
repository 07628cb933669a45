//! The attributes that declare callbacks, and what they share.

pub(crate) mod dialect_hook;
pub(crate) mod extension;
pub(crate) mod pass;
pub(crate) mod transform_op;

use crate::definition::Definition;
use crate::errors::{Errors, error};
use crate::fingerprint::fingerprint;
use crate::paths::Beaver;
use crate::syntax::{Field, Value, checked_fields};
use crate::version;
use beaver_plan::__private::Validator;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, FnArg, Ident, ItemFn, ReturnType, Signature, Token, Type, Visibility};

/// An attribute being expanded.
struct Expansion {
    beaver: Beaver,
    errors: Errors,
    arguments: Vec<Field>,
    definition: Definition,
    spent_versions: TokenStream,
}

impl Expansion {
    /// Reads the attribute's arguments, of which `known` are allowed, and the item's name and version.
    fn new(
        kind: &'static str,
        attribute: &str,
        known: &[&str],
        arguments: TokenStream,
        item: &Ident,
        attributes: &mut Vec<Attribute>,
    ) -> Self {
        let mut errors = Errors::default();
        let arguments = errors.keep(parse_arguments.parse2(arguments)).unwrap_or_default();
        let owner = format!("#[{attribute}]");
        let arguments: Vec<_> = checked_fields(&arguments, &owner, Some(known), &mut errors)
            .into_iter()
            .cloned()
            .collect();
        let (version, spent_versions) = version::take(attributes, item, &mut errors);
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

    fn argument(&self, key: &str) -> Option<Value> {
        self.arguments.iter().find(|field| field.key == key).map(|field| field.value.clone())
    }

    fn flag(&mut self, key: &str) -> bool {
        self.argument(key).and_then(|value| self.errors.keep(value.boolean())).unwrap_or(false)
    }

    fn list(&mut self, key: &str) -> Vec<Value> {
        self.argument(key)
            .and_then(|value| self.errors.keep(value.list().map(<[_]>::to_vec)))
            .unwrap_or_default()
    }

    fn dialects(&mut self, key: &str) -> Vec<String> {
        let names = self.list(key);
        names.iter().filter_map(|name| self.errors.keep(dialect_name(name))).collect()
    }

    /// Takes the fingerprint of `code` and of every argument but the name.
    fn set_fingerprint(&mut self, code: TokenStream) {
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

    fn private(&self) -> TokenStream {
        self.beaver.private(Span::call_site())
    }

    /// Replaces `function` by a `Callback` of its name, which holds it.
    fn finish(self, mut function: ItemFn) -> TokenStream {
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
        let (errors, spent_versions) = (self.errors.into_tokens(), self.spent_versions);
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

pub(crate) fn dialect_name(value: &Value) -> syn::Result<String> {
    let name = value.string()?;
    match name.split_once('.') {
        Some((dialect, _)) => Err(error(
            value,
            format!("`{name}` is an op, not a dialect"),
            format!("write \"{dialect}\""),
        )),
        None => Ok(name),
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
fn with_function(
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
            let problem = beaver_plan::__private::Problem::new(
                format!("`#[{attribute}]` cannot go on this item"),
                help,
            );
            let error = syn::Error::new(Span::call_site(), problem).into_compile_error();
            quote!(#error #item)
        }
    }
}

/// The part of a function that its fingerprint covers: not its name, visibility or attributes.
fn behaviour(function: &ItemFn) -> TokenStream {
    let ItemFn { sig: Signature { inputs, output, .. }, block, .. } = function;
    quote!(fn callback(#inputs) #output #block)
}

fn is_reference(argument: &FnArg, mutable: bool) -> bool {
    let FnArg::Typed(argument) = argument else { return false };
    let mut kind = &*argument.ty;
    while let Type::Group(group) = kind {
        kind = &group.elem;
    }
    matches!(kind, Type::Reference(reference) if reference.mutability.is_some() == mutable)
}

/// Refuses what can be told from the tokens alone, since rustc's own errors would be about
/// generated code. `context` is whether the first parameter is a `&mut` or a `&`, if there is one.
fn check_signature(
    signature: &Signature,
    context: Option<bool>,
    returns: bool,
    wanted: &str,
) -> syn::Result<()> {
    let refuse = |tokens: &dyn ToTokens, message: &str| {
        Err(error(tokens, message, format!("write `{wanted}`")))
    };
    if let Some(keyword) = &signature.asyncness {
        return refuse(keyword, "a callback cannot be `async`");
    }
    if matches!(signature.safety, syn::Safety::Unsafe(_)) {
        return refuse(&signature.safety, "a callback cannot be `unsafe`");
    }
    if let Some(generic) = signature
        .generics
        .params
        .iter()
        .find(|generic| !matches!(generic, syn::GenericParam::Lifetime(_)))
    {
        return refuse(generic, "a callback cannot be generic");
    }
    match (context, signature.inputs.first()) {
        (Some(_), None) => return refuse(&signature.ident, "this callback takes no context"),
        (Some(mutable), Some(first)) if !is_reference(first, mutable) => {
            return refuse(first, "this is not the callback's context");
        }
        _ => {}
    }
    match (&signature.output, returns) {
        (ReturnType::Default, true) => refuse(&signature.ident, "this callback returns nothing"),
        (ReturnType::Type(_, output), false) => refuse(output, "this callback must return nothing"),
        _ => Ok(()),
    }
}

/// The name and type of a parameter.
fn parameter(argument: &FnArg) -> syn::Result<(Ident, Type)> {
    match argument {
        FnArg::Typed(typed) if let syn::Pat::Ident(name) = &*typed.pat => {
            Ok((name.ident.clone(), (*typed.ty).clone()))
        }
        _ => Err(error(argument, "this parameter has no plain name", "write `name: Type`")),
    }
}
