//! Expands `#[transform_extension]`, which groups Transform ops with the types, constraints and dialects that they
//! need.

use super::expansion::{Expansion, with_function};
use super::signature::{behaviour, check_signature};
use crate::definition::declared;
use crate::syntax::first_span;
use proc_macro2::TokenStream;
use quote::quote;

pub(crate) fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    with_function("transform_extension", item, |mut function| {
        let name = function.sig.ident.clone();
        let known = ["name", "ops", "types", "constraints", "depends", "generates"];
        let mut expansion = Expansion::new(
            "Extension",
            "transform_extension",
            &known,
            arguments,
            &name,
            &mut function.attrs,
        );
        expansion.set_fingerprint(behaviour(&function));
        let mut checks = TokenStream::new();
        for op in paths(&mut expansion, "ops") {
            let callback = declared(&expansion.beaver, &op);
            checks.extend(
                expansion.beaver.const_check(first_span(&op), quote!(check_member(#callback))),
            );
            expansion.definition.members.push(callback);
        }
        let (types, constraints) =
            (predicates(&mut expansion, "types"), predicates(&mut expansion, "constraints"));
        let (depends, generates) = (expansion.dialects("depends"), expansion.dialects("generates"));
        let wanted = format!("fn {name}(setup: &mut ExtensionSetup) -> PassResult");
        if expansion
            .errors
            .keep(check_signature(&function.sig, Some(true), true, &wanted))
            .is_some()
        {
            let private = expansion.private();
            expansion.definition.payload = quote! {
                #private::ExtensionCode {
                    types: #types,
                    constraints: #constraints,
                    depends: &[#(#depends),*],
                    generates: &[#(#generates),*],
                    set_up: #name,
                }
            };
        }
        checks.extend(expansion.finish(function));
        checks
    })
}

fn paths(expansion: &mut Expansion, key: &str) -> Vec<syn::Path> {
    expansion
        .list(key)
        .iter()
        .filter_map(|value| expansion.errors.keep(value.path().cloned()))
        .collect()
}

/// A list of functions, each with the name that schedules know it by.
fn predicates(expansion: &mut Expansion, key: &str) -> TokenStream {
    let paths = paths(expansion, key);
    let names: Vec<_> =
        paths.iter().filter_map(|path| Some(path.segments.last()?.ident.to_string())).collect();
    expansion.definition.provides.extend(names.iter().cloned());
    quote!(&[#((#names, #paths)),*])
}
