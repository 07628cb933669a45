//! Reads a literal, or `env!`, `concat!` or `stringify!` in its place.
//!
//! rustc does not expand a macro inside another's input, so these three are worked out here.

use crate::errors::error;
use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::parse::ParseStream;
use syn::parse::discouraged::Speculative;
use syn::punctuated::Punctuated;
use syn::{Lit, LitStr, Macro, Token};

const KNOWN: [&str; 3] = ["env", "concat", "stringify"];

fn name_of(call: &Macro) -> String {
    call.path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default()
}

/// The name of the macro that is called next, if one is.
pub(crate) fn peek_macro(input: ParseStream) -> Option<String> {
    input.fork().parse().ok().as_ref().map(name_of)
}

pub(crate) fn is_known_macro(input: ParseStream) -> bool {
    peek_macro(input).is_some_and(|name| KNOWN.contains(&name.as_str()))
}

pub(crate) fn literal(input: ParseStream) -> syn::Result<Lit> {
    let ahead = input.fork();
    let Ok(call) = ahead.parse::<Macro>() else { return input.parse() };
    input.advance_to(&ahead);
    let arguments = || {
        call.parse_body_with(|input: ParseStream| {
            Punctuated::<_, Token![,]>::parse_terminated_with(input, literal)
        })
    };
    let text = match name_of(&call).as_str() {
        "stringify" => call.tokens.to_string(),
        "concat" => arguments()?.iter().map(spelt).collect::<syn::Result<_>>()?,
        "env" => {
            let name = arguments()?.first().map(spelt).transpose()?.unwrap_or_default();
            let unset = |_| {
                error(
                    &call,
                    format!(
                        "the environment variable `{name}` is not set while this crate compiles"
                    ),
                    "set it in `build.rs`, or under `[env]` in `.cargo/config.toml`",
                )
            };
            std::env::var(&name).map_err(unset)?
        }
        other => {
            let help = if other.starts_with("include") {
                "embed a file with `file(\"..\")`"
            } else {
                "write a literal, or use `env!` or `concat!`"
            };
            return Err(error(
                &call,
                format!("this must be known at compile time, and a macro cannot expand `{other}!`"),
                help,
            ));
        }
    };
    Ok(Lit::Str(LitStr::new(&text, call.delimiter.span().join())))
}

/// A literal as `concat!` writes it.
fn spelt(literal: &Lit) -> syn::Result<String> {
    Ok(match literal {
        Lit::Str(text) => text.value(),
        Lit::Char(character) => character.value().to_string(),
        Lit::Int(number) => number.base10_digits().to_owned(),
        Lit::Float(number) => number.base10_digits().to_owned(),
        Lit::Bool(flag) => flag.value.to_string(),
        other => {
            return Err(error(
                other,
                "this cannot be part of a string",
                "give a string or a number",
            ));
        }
    })
}

/// Items that make Cargo rebuild when a variable changes that `tokens` read with `env!`.
pub(crate) fn track_environment(tokens: TokenStream) -> TokenStream {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let mut items = TokenStream::new();
    for (index, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else { continue };
        if matches!(&tokens[..index], [.., TokenTree::Ident(name), TokenTree::Punct(bang)] if name == "env" && bang.as_char() == '!')
        {
            let name = group.stream().into_iter().take_while(|token| token.to_string() != ",");
            items.extend(quote!(
                const _: ::core::option::Option<&str> = ::core::option_env!(#(#name)*);
            ));
        }
        items.extend(track_environment(group.stream()));
    }
    items
}
