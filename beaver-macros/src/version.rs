//! `#[version(..)]`, which the attribute beside it reads.

use crate::errors::{Errors, error};
use crate::literals::track_environment;
use beaver_plan::Version;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Lit};

const CALLBACK_ATTRIBUTES: [&str; 6] =
    ["pass", "lowering", "implementations", "dialect_hook", "transform_op", "transform_extension"];

/// The constant that a callback's attribute hangs the spent `#[version]` on.
const SPENT: &str = "__BEAVER_VERSION";

fn is_named(attribute: &Attribute, name: &str) -> bool {
    attribute.path().segments.last().is_some_and(|segment| segment.ident == name)
}

pub(crate) fn expand(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let split =
        |input: ParseStream| Ok((Attribute::parse_outer(input)?, input.parse::<TokenStream>()?));
    let Ok((attributes, rest)) = split.parse2(item.clone()) else { return item };
    if rest.clone().into_iter().nth(1).is_some_and(|name| name.to_string() == SPENT) {
        return TokenStream::new();
    }
    if attributes
        .iter()
        .any(|attribute| CALLBACK_ATTRIBUTES.iter().any(|name| is_named(attribute, name)))
    {
        // This one came first. It is already expanded, so it stays behind as a mark only.
        return quote!(#(#attributes)* #[__beaver_version(#arguments)] #rest);
    }
    let message = "`#[version]` has no effect here";
    let mut tokens =
        error(arguments, message, "add `#[pass]`, or remove the version").into_compile_error();
    tokens.extend(item);
    tokens
}

pub(crate) fn is_given(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| is_named(attribute, "version"))
}

/// Removes the version attributes from `attributes`, and reads the one that there must be.
///
/// Also returns items that let those attributes expand, so that their import is not unused.
pub(crate) fn take(
    attributes: &mut Vec<Attribute>,
    owner: impl ToTokens,
    errors: &mut Errors,
) -> (Version, TokenStream) {
    let is_version = |attribute: &mut Attribute| {
        is_named(attribute, "version") || is_named(attribute, "__beaver_version")
    };
    let found: Vec<_> = attributes.extract_if(.., is_version).collect();
    let version = match found.first() {
        Some(attribute) => errors.keep(read(attribute)),
        None => {
            let help = "add `#[version(1)]`, and raise it whenever its behaviour changes";
            errors.add(owner, "this callback has no version", help);
            None
        }
    };
    for extra in found.iter().skip(1) {
        errors.add(extra, "this callback has two versions", "keep one `#[version]`");
    }
    let spent = quote::format_ident!("{SPENT}");
    let tracked = track_environment(quote!(#(#found)*));
    let paths =
        found.iter().filter(|attribute| is_named(attribute, "version")).map(Attribute::path);
    (
        version.unwrap_or(Version::Integer(0)),
        quote!(#tracked #(#[#paths()] const #spent: () = ();)*),
    )
}

fn read(attribute: &Attribute) -> syn::Result<Version> {
    let version = match attribute.parse_args_with(crate::literals::literal) {
        Ok(Lit::Int(number)) => number.base10_parse().ok().map(Version::Integer),
        Ok(Lit::Str(text)) if !text.value().trim().is_empty() => Some(text.value().into()),
        _ => None,
    };
    version.ok_or_else(|| {
        let arguments = attribute
            .meta
            .require_list()
            .ok()
            .map(|list| list.tokens.clone())
            .filter(|tokens| !tokens.is_empty());
        error(
            arguments.unwrap_or_else(|| attribute.to_token_stream()),
            "a version is one whole number or one string that is not empty",
            "write `#[version(1)]` or `#[version(\"1.0\")]`",
        )
    })
}
