//! Checks a callback's signature, so that a mistake is reported on the user's own tokens.

use crate::errors::error;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{FnArg, Ident, ItemFn, ReturnType, Signature, Type};

/// The part of a function that its fingerprint covers: not its name, visibility or attributes.
pub(super) fn behaviour(function: &ItemFn) -> TokenStream {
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
pub(super) fn check_signature(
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
pub(super) fn parameter(argument: &FnArg) -> syn::Result<(Ident, Type)> {
    match argument {
        FnArg::Typed(typed) if let syn::Pat::Ident(name) = &*typed.pat => {
            Ok((name.ident.clone(), (*typed.ty).clone()))
        }
        _ => Err(error(argument, "this parameter has no plain name", "write `name: Type`")),
    }
}
