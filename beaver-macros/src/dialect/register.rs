//! Emits a dialect's module, and the callback that holds its definition and its code.
//!
//! The callback is written outside the module, where the paths that the user wrote mean what they say.

use super::builders::Writer;
use super::check::{Checked, text_of};
use super::names::camel;
use super::traits::{Traits, one_or_more};
use crate::definition::Definition;
use crate::errors::Errors;
use crate::fingerprint::fingerprint_of_tokens;
use crate::paths::Beaver;
use crate::sources::Sources;
use crate::syntax::{Value, dialect_name, first_span, pass_of_rules};
use crate::version;
use beaver_plan::__internal::dialect::{ItemForm, Trait, trait_name};
use beaver_plan::Version;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Attribute, Expr, Ident, Lit, Meta, Path};

fn doc_line(attribute: &Attribute) -> Option<&syn::LitStr> {
    match &attribute.meta {
        Meta::NameValue(pair)
            if pair.path.is_ident("doc")
                && let Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) = &pair.value =>
        {
            Some(text)
        }
        _ => None,
    }
}

/// Removes `#[creates = [..]]` from `attributes`, and reads it.
fn take_creates(attributes: &mut Vec<Attribute>, errors: &mut Errors) -> Vec<String> {
    let read = |attribute: Attribute| {
        let value: Value =
            syn::parse2(attribute.meta.require_name_value()?.value.to_token_stream())?;
        value.list()?.iter().map(dialect_name).collect::<syn::Result<Vec<_>>>()
    };
    attributes
        .extract_if(.., |attribute| attribute.path().is_ident("creates"))
        .filter_map(|attribute| errors.keep(read(attribute)))
        .flatten()
        .collect()
}

/// Removes `#[canonicalize = ..]` from `attributes`, and reads the modules of the rule sets that it names.
fn take_rule_sets(attributes: &mut Vec<Attribute>, errors: &mut Errors) -> Vec<Path> {
    let mut sets = Vec::new();
    for attribute in attributes.extract_if(.., |each| each.path().is_ident("canonicalize")) {
        let Some(pair) = errors.keep(attribute.meta.require_name_value()) else { continue };
        for set in one_or_more(&pair.value) {
            match set {
                Expr::Path(module) => sets.push(module.path),
                other => errors.add(
                    other,
                    "a dialect's `canonicalize` names rule sets",
                    "write the path of a module of `defrules!`, and put a function on its op",
                ),
            }
        }
    }
    sets
}

/// An item that fails the build if the rule set `set` has a root that is no op of `dialect`.
fn check_roots(beaver: &Beaver, set: &Path, dialect: &str) -> TokenStream {
    let span = first_span(set);
    let private = beaver.private(span);
    let message = format!(
        "a rule of this set has a root that is no op of `{dialect}`\n\
         help: move that rule to another set, and run it as a step with `rules`"
    );
    quote_spanned! {span=>
        const _: () = ::core::assert!(#private::rules::has_roots_in(#set::rules(), #dialect), #message);
    }
}

/// A variant of the runtime's `Hook`, which hands `code` the view that it takes.
fn hook(
    writer: &Writer<'_>,
    view: &TokenStream,
    variant: &str,
    role: Trait,
    code: &Expr,
) -> TokenStream {
    let Writer { ir, support, root, .. } = writer;
    let [function, handle, builder] =
        ["function", "handle", "builder"].map(|name| Ident::new(name, Span::mixed_site()));
    let variant = Ident::new(variant, Span::call_site());
    let result = quote!(::core::result::Result);
    let typed =
        |kind: TokenStream| quote_spanned!(first_span(code)=> let #function: #kind = #code;);
    match role {
        Trait::Folds => {
            let typed =
                typed(quote!(for<'a> fn(#view<'a>) -> ::core::option::Option<#ir::Folded<'a>>));
            quote!(#support::Hook::Fold(|#handle| { #typed #function(#view::of(#handle)?) }))
        }
        Trait::Canonicalises => {
            let typed = typed(quote!(for<'a> fn(&#ir::Builder<'a>, #view<'a>) -> #result<(), _>));
            quote!(#support::Hook::Canonicalise(|#builder, #handle| -> #root::PassResult { #typed #support::outcome(#view::of(#handle).map(|#handle| #function(#builder, #handle))) }))
        }
        _ => {
            let typed = typed(quote!(for<'a> fn(#view<'a>) -> #result<(), _>));
            quote!(#support::Hook::#variant(|#handle| { #typed #support::outcome(#view::of(#handle).map(#function)) }))
        }
    }
}

/// Each callback with the position of its owner, and the fingerprint of them all.
fn hooks(writer: &Writer<'_>) -> (Vec<TokenStream>, String) {
    let Checked { declared, item_traits, op_traits, .. } = writer.checked;
    let items =
        declared.items.iter().zip(item_traits).enumerate().map(|(position, (item, traits))| {
            match item.form {
                ItemForm::Type => (position, camel(&item.name, "Type"), "VerifyType", traits),
                _ => (position, camel(&item.name, "Attr"), "VerifyAttribute", traits),
            }
        });
    let ops = declared
        .ops
        .iter()
        .zip(op_traits)
        .enumerate()
        .map(|(position, (op, traits))| (position, camel(&op.name, "Op"), "VerifyOp", traits));
    let module = &declared.name;
    let mut sources = Sources::around(&declared.name);
    let mut hooks = Vec::new();
    let mut prints = Vec::new();
    for (position, view, verifier, Traits { callbacks, .. }) in items.chain(ops) {
        for (role, code) in callbacks {
            let hook = hook(writer, &quote!(#module::#view), verifier, *role, code);
            hooks.push(quote!((#position, #hook)));
            prints.push(format!("{view} {} {}", trait_name(*role), sources.fingerprint(code)));
        }
    }
    let fingerprint = if prints.is_empty() {
        String::new()
    } else {
        fingerprint_of_tokens(TokenStream::new(), &prints)
    };
    (hooks, fingerprint)
}

pub(super) fn expand(mut checked: Checked, beaver: &Beaver, errors: &mut Errors) -> TokenStream {
    let (name, visibility) = (checked.declared.name.clone(), checked.declared.visibility.clone());
    let mut attributes = std::mem::take(&mut checked.declared.attributes);
    checked.definition.docs = text_of(attributes.iter().filter_map(doc_line));
    checked.definition.creates = take_creates(&mut attributes, errors);
    let writer = Writer::new(&checked, beaver);
    let (hooks, fingerprint) = hooks(&writer);
    let rule_sets = take_rule_sets(&mut attributes, errors);
    let has_version = version::is_given(&attributes);
    if !has_version && !hooks.is_empty() {
        errors.add(
            &name,
            "this dialect has callbacks, and no version",
            "add `#[version(1)]`, and raise it whenever their behaviour changes",
        );
    }
    let (version, spent_versions) = if has_version {
        version::take(&mut attributes, &name, errors)
    } else {
        (Version::Integer(0), TokenStream::new())
    };

    let Checked { definition, scope, .. } = &checked;
    let Writer { support, root, .. } = &writer;
    let text = &definition.name;
    let private = beaver.private(Span::call_site());
    let digest = definition.digest();
    let json = definition.to_json();
    let key = digest.as_bytes().first_chunk().copied().map_or(0, u128::from_le_bytes);
    let digest = digest.to_string();
    let anchors = definition
        .ops
        .iter()
        .filter(|op| op.has(Trait::Isolated))
        .map(|op| format!("{text}.{}", op.name));
    let mut callback = Definition::new("Dialect", text.clone(), version, name.span());
    (callback.fingerprint, callback.creates) = (fingerprint, definition.creates.clone());
    callback.members = scope
        .dialects
        .iter()
        .map(|module| quote_spanned!(first_span(module)=> #module::__DIALECT))
        .collect();
    callback.dialect = quote!(::core::option::Option::Some(&#private::DialectFacts { digest: #digest, anchors: &[#(#anchors),*], json: #json }));
    callback.payload = quote!(#support::DialectCode { key: #name::__KEY, hooks: &[#(#hooks),*], rules: &[#(#rule_sets::rules()),*] });
    callback.includes =
        rule_sets.iter().map(|set| pass_of_rules(set.clone()).into_token_stream()).collect();
    let root_checks = rule_sets.iter().map(|set| check_roots(beaver, set, text));
    let callback = callback.expression(beaver);
    let registration = beaver.register(quote!(#name::__DIALECT));

    let contents = writer.module_contents();
    let foreign = &scope.foreign;
    let conditions: Vec<_> =
        attributes.iter().filter(|attribute| attribute.path().is_ident("cfg")).collect();
    let outside = quote!(super);
    let about = if definition.docs.is_empty() {
        vec![format!("The `{text}` dialect.")]
    } else {
        Vec::new()
    };
    quote! {
        #spent_versions

        #(#[doc = #about])*
        #(#attributes)*
        #[allow(dead_code, unreachable_pub, unreachable_code, unused_imports, unused_lifetimes, clippy::all, clippy::pedantic, clippy::nursery)]
        #visibility mod #name {
            use #outside::*;

            #[doc(hidden)]
            pub struct __Dialect;
            #[doc(hidden)]
            pub const __DIALECT: #root::Callback = <__Dialect as #support::OfDialect>::DIALECT;
            #[doc(hidden)]
            pub const __KEY: #support::Key = #support::Key { name: #text, digest: #key };

            /// This dialect, for `Plan::add_dialect`.
            pub fn dialect() -> #root::Dialect {
                #private::declared_dialect(__DIALECT)
            }

            #contents
        }

        #(#conditions)*
        const _: () = {
            impl #support::OfDialect for #name::__Dialect {
                const DIALECT: #root::Callback = #callback;
            }
            #(let _: ::core::option::Option<#foreign<'static>>;)*
            #(#root_checks)*
            #registration
        };
    }
}
