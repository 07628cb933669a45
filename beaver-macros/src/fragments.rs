//! Keeps the meaning of a `macro_rules!` fragment that passes through one of these macros.
//!
//! A fragment comes in invisible brackets, which rustc ignores in a procedural macro's output. So
//! with `$value` as `1 + 2`, `$value * 2` would come out as 5.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::Expr;

fn has_fragment(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::None || has_fragment(group.stream())))
}

/// Whether `tokens` are an expression that binds more loosely than what may surround it.
fn is_loose(tokens: TokenStream, next: Option<&TokenTree>) -> bool {
    match syn::parse2(tokens) {
        Ok(Expr::Binary(_) | Expr::Cast(_) | Expr::Range(_)) => true,
        // These may be types or patterns too, but not in front of a field or a method.
        Ok(Expr::Unary(_) | Expr::Reference(_)) => {
            matches!(next, Some(TokenTree::Punct(dot)) if dot.as_char() == '.' && dot.spacing() == proc_macro2::Spacing::Alone)
        }
        _ => false,
    }
}

fn bracketed(tokens: TokenStream) -> TokenStream {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let bracket = |(index, token): (usize, &TokenTree)| {
        let TokenTree::Group(group) = token else { return token.clone() };
        if group.delimiter() == Delimiter::None && is_loose(group.stream(), tokens.get(index + 1)) {
            return Group::new(Delimiter::Parenthesis, bracketed(group.stream())).into();
        }
        let mut copy = Group::new(group.delimiter(), bracketed(group.stream()));
        copy.set_span(group.span());
        copy.into()
    };
    tokens.iter().enumerate().map(bracket).collect()
}

/// Runs a macro. Fingerprints are taken inside `expand`, so they see the tokens as they were.
pub(crate) fn expand_with(
    input: proc_macro::TokenStream,
    expand: impl FnOnce(TokenStream) -> TokenStream,
) -> proc_macro::TokenStream {
    let input = TokenStream::from(input);
    if has_fragment(input.clone()) { bracketed(expand(input)) } else { expand(input) }.into()
}
