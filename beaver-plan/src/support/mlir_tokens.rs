//! Finds names in a schedule or a dialect without LLVM.

use super::lexer::{Kind, Lexer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Token<'a> {
    Word(&'a str),
    /// The text between quotes, with its escapes as written.
    String(&'a str),
    Punctuation(char),
}

/// The tokens of `text`, without comments.
pub(crate) fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    for lexeme in Lexer::new(text.as_bytes()) {
        match lexeme.kind {
            Kind::Word => tokens.extend(text.get(lexeme.range).map(Token::Word)),
            Kind::String => tokens.extend(text.get(lexeme.range).map(Token::String)),
            Kind::Arrow => tokens.extend(['-', '>'].map(Token::Punctuation)),
            Kind::Punctuation(byte) => tokens.push(Token::Punctuation(byte.into())),
        }
    }
    tokens
}

/// The symbols that ops named `op` define, in custom or generic form.
pub(crate) fn symbols_defined_by<'a>(tokens: &[Token<'a>], op: &str) -> Vec<&'a str> {
    use Token::{Punctuation, String, Word};
    let short_name = op.rsplit('.').next().unwrap_or(op);
    let symbol_after = |index: usize| {
        let rest = &tokens[index + 1..];
        match tokens[index] {
            Word(name) if name == op || name == short_name => match rest {
                [Punctuation('@'), Word(name) | String(name), ..]
                | [Word(_), Punctuation('@'), Word(name) | String(name), ..] => Some(*name),
                _ => None,
            },
            String(name) if name == op => rest.windows(3).find_map(|window| match window {
                [Word("sym_name"), Punctuation('='), String(name)] => Some(*name),
                _ => None,
            }),
            _ => None,
        }
    };
    (0..tokens.len()).filter_map(symbol_after).collect()
}

/// Whether `name` occurs as a bare word or a whole string.
pub(crate) fn mentions(tokens: &[Token<'_>], name: &str) -> bool {
    tokens.contains(&Token::Word(name)) || tokens.contains(&Token::String(name))
}
