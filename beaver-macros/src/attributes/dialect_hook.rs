//! Expands `#[dialect_hook]`, which lets a plan bring in dialects that are written in C++.

use super::expansion::{Expansion, with_function};
use super::signature::{behaviour, check_signature};
use proc_macro2::TokenStream;
use quote::quote;

pub(crate) fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    with_function("dialect_hook", item, |mut function| {
        let name = function.sig.ident.clone();
        let mut expansion = Expansion::new(
            "DialectHook",
            "dialect_hook",
            &["name"],
            arguments,
            &name,
            &mut function.attrs,
        );
        expansion.set_fingerprint(behaviour(&function));
        let checked = check_signature(
            &function.sig,
            Some(false),
            false,
            &format!("fn {name}(registry: &DialectRegistry)"),
        );
        if expansion.errors.keep(checked).is_some() {
            let private = expansion.private();
            expansion.definition.payload = quote!(#private::HookCode(#name));
        }
        expansion.finish(function)
    })
}
