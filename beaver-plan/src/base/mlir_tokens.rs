//! Just enough of MLIR's lexer to find names in a schedule or dialect without LLVM.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Token<'a> {
    Word(&'a str),
    /// The text between quotes, with its escapes as written.
    String(&'a str),
    Punctuation(char),
}

/// The tokens of `text`, without comments.
pub(crate) fn tokens(mut text: &str) -> Vec<Token<'_>> {
    let in_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '$');
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start();
        let Some(first) = text.chars().next() else { return tokens };
        if text.starts_with("//") {
            text = text.split_once('\n').map_or("", |(_, rest)| rest);
        } else if let Some(rest) = text.strip_prefix('"') {
            let mut escaped = false;
            let closes = |c| {
                let closes = c == '"' && !escaped;
                escaped = c == '\\' && !escaped;
                closes
            };
            let (inside, rest) = rest.split_once(closes).unwrap_or((rest, ""));
            tokens.push(Token::String(inside));
            text = rest;
        } else if in_word(first) {
            let (word, rest) = text.split_at(text.find(|c| !in_word(c)).unwrap_or(text.len()));
            tokens.push(Token::Word(word));
            text = rest;
        } else {
            tokens.push(Token::Punctuation(first));
            text = &text[first.len_utf8()..];
        }
    }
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
