//! Cuts a macro's input into pieces that are parsed one by one, so that a mistake in one hides no other.

use crate::errors::error;
use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser};

pub(crate) fn is_word(token: Option<&TokenTree>, word: &str) -> bool {
    matches!(token, Some(TokenTree::Ident(found)) if found == word)
}

pub(crate) fn is_punct(token: &TokenTree, wanted: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == wanted)
}

fn is_braces(token: &TokenTree) -> bool {
    let TokenTree::Group(group) = token else { return false };
    let inside: Vec<_> = group.stream().into_iter().take(2).collect();
    group.delimiter() == Delimiter::Brace
        || (group.delimiter() == Delimiter::None
            && matches!(&inside[..], [only] if is_braces(only)))
}

/// Cuts `tokens` after each `;`, which is dropped, and after the braces that end a piece.
/// `ends_with_braces` is given the piece so far, and the token after the braces.
pub(crate) fn split(
    tokens: TokenStream,
    ends_with_braces: impl Fn(&[TokenTree], Option<&TokenTree>) -> bool,
) -> Vec<Vec<TokenTree>> {
    let mut pieces = vec![Vec::new()];
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        let last = pieces.len() - 1;
        let is_semicolon = is_punct(&token, ';');
        let is_body = is_braces(&token) && ends_with_braces(&pieces[last], tokens.peek());
        if !is_semicolon {
            pieces[last].push(token);
        }
        if is_semicolon || is_body {
            pieces.push(Vec::new());
        }
    }
    pieces.retain(|piece| !piece.is_empty());
    pieces
}

/// Parses a piece. An error at its end is put on its last token, not on the whole macro.
pub(crate) fn parse_piece<T>(
    piece: Vec<TokenTree>,
    parser: impl FnOnce(ParseStream) -> syn::Result<T>,
) -> syn::Result<T> {
    let last = piece.last().map_or_else(Span::call_site, TokenTree::span);
    let mut group = proc_macro2::Group::new(Delimiter::Parenthesis, piece.into_iter().collect());
    group.set_span(last);
    let unwrap = |input: ParseStream| {
        let inside;
        syn::parenthesized!(inside in input);
        let parsed = parser(&inside)?;
        match inside.parse::<Option<TokenTree>>()? {
            Some(extra) => {
                Err(error(extra, "expected `;` before this", "end each statement with `;`"))
            }
            None => Ok(parsed),
        }
    };
    unwrap.parse2(TokenTree::from(group).into())
}
