//! Finds the dense literals that a source spells in hexadecimal.

use beaver_plan::__internal::{Lexeme, LexemeKind as Kind, Lexer};
use std::ops::Range;

pub(crate) struct HexLiteral {
    pub(crate) digits: Range<usize>,
    /// What is between the brackets of its type, such as `2x3xi1`.
    pub(crate) shape: Option<Range<usize>>,
}

/// The word between the brackets, if `lexemes` is a type like `tensor<2x3xi1>`.
fn shape(lexemes: &[Lexeme]) -> Option<Range<usize>> {
    let kinds = [Kind::Word, Kind::Punctuation(b'<'), Kind::Word, Kind::Punctuation(b'>')];
    lexemes.iter().map(|lexeme| lexeme.kind).eq(kinds).then(|| lexemes[2].range.clone())
}

/// Leaves out those in comments, in strings and in the bodies of dialects' attributes.
pub(crate) fn hex_literals(text: &[u8]) -> Vec<HexLiteral> {
    /// A global has its type before the literal: `memref<4xi1> = dense<`.
    const BEFORE: usize = 7;
    let mut literals = Vec::new();
    if memchr::memmem::find(text, b"\"0x").is_none() {
        return literals;
    }
    let mut lexer = Lexer::new(text);
    let mut recent: Vec<Lexeme> = Vec::new();
    while let Some(lexeme) = lexer.next() {
        if let [earlier @ .., keyword, opening] = &recent[recent.len().saturating_sub(BEFORE)..]
            && (lexeme.kind, opening.kind, lexeme.is_in_body)
                == (Kind::String, Kind::Punctuation(b'<'), false)
            && &text[keyword.range.clone()] == b"dense"
            && text[lexeme.range.clone()].starts_with(b"0x")
        {
            let after = Vec::from_iter(lexer.clone().take(6));
            let is_typed = after.get(1).is_some_and(|colon| colon.kind == Kind::Punctuation(b':'));
            let of_global =
                earlier.split_last().filter(|(last, _)| last.kind == Kind::Punctuation(b'='));
            literals.push(HexLiteral {
                digits: lexeme.range.start + 2..lexeme.range.end,
                shape: if is_typed {
                    shape(&after[2..])
                } else {
                    of_global.and_then(|(_, ty)| shape(ty))
                },
            });
        }
        if recent.len() == 64 * BEFORE {
            recent.drain(..63 * BEFORE);
        }
        recent.push(lexeme);
    }
    literals
}

impl HexLiteral {
    /// The number of its elements and their type, if its shape is static.
    pub(crate) fn elements<'t>(&self, text: &'t [u8]) -> Option<(usize, &'t str)> {
        let shape = str::from_utf8(&text[self.shape.clone()?]).ok()?;
        let (sizes, element) =
            shape.split_at(shape.find(|letter: char| !letter.is_ascii_digit() && letter != 'x')?);
        let count = sizes
            .split_terminator('x')
            .try_fold(1usize, |count, size| count.checked_mul(size.parse().ok()?))?;
        Some((count, element))
    }
}
