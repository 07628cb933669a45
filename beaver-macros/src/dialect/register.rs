//! Emits a dialect's module, and the callback that holds its definition and its code.
//!
//! The callback is written outside the module, where the paths that the user wrote mean what they say.

use super::builders::Writer;
use super::check::Checked;
use super::hooks::hooks;
use super::settings::Settings;
use crate::definition::Definition;
use crate::errors::Errors;
use crate::paths::Beaver;
use crate::syntax::{first_span, pass_of_rules};
use crate::version;
use beaver_plan::__internal::dialect::Trait;
use beaver_plan::Version;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Path;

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

pub(super) fn expand(
    mut checked: Checked,
    settings: &Settings,
    beaver: &Beaver,
    errors: &mut Errors,
) -> TokenStream {
    let (name, visibility) = (checked.declared.name.clone(), checked.declared.visibility.clone());
    let mut attributes = std::mem::take(&mut checked.declared.attributes);

    let writer = Writer::new(&checked, beaver);
    let (hooks, fingerprint) = hooks(&writer);
    let rule_sets = &settings.rule_sets;
    let implements = Vec::from_iter(
        settings.implements.iter().map(|module| quote_spanned!(first_span(module)=> #module)),
    );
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
    callback.payload = quote!(#support::DialectCode { key: #name::__KEY, hooks: &[#(#hooks),*], rules: &[#(#rule_sets::rules()),*], implementations: &[#(#implements),*] });
    callback.includes =
        rule_sets.iter().map(|set| pass_of_rules(set.clone()).into_token_stream()).collect();
    callback.includes.extend(implements.iter().cloned());
    let root_checks =
        rule_sets.iter().map(|set| check_roots(beaver, set, text)).chain(implements.iter().map(
            |module| beaver.const_check(first_span(module), quote!(check_implementations(#module))),
        ));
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
        #[allow(dead_code, unreachable_pub, unreachable_code, unused_imports, unused_lifetimes, non_upper_case_globals, clippy::all, clippy::pedantic, clippy::nursery)]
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
