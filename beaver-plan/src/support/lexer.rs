//! Splits MLIR's text where MLIR does, for all that looks at a source before it is parsed.
//!
//! It tells words, strings and punctuation apart, and no more. The one subtlety is the body of a dialect's attribute or
//! type, as in `#x.path<a//b>`. MLIR finds its end by counting brackets outside strings, so no comment starts in there.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Kind {
    /// A name, a keyword or a number, without any sigil.
    Word,
    /// Its range is that of the text between the quotes.
    String,
    Arrow,
    Punctuation(u8),
}

#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Lexeme {
    pub kind: Kind,
    pub range: Range<usize>,
    /// Whether it is in the body of a dialect's attribute or type, whose brackets belong to it.
    pub is_in_body: bool,
}

#[derive(Clone)]
#[doc(hidden)]
pub struct Lexer<'t> {
    text: &'t [u8],
    position: usize,
    /// Where a `<` would open a body.
    name_end: usize,
    /// How many brackets of a body are open.
    body_depth: usize,
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$')
}

impl<'t> Lexer<'t> {
    pub fn new(text: &'t [u8]) -> Self {
        Self { text, position: 0, name_end: usize::MAX, body_depth: 0 }
    }

    /// Goes on from `position`, which must be between two lexemes that are outside any body.
    pub fn skip_to(&mut self, position: usize) {
        self.position = position;
    }

    fn rest(&self) -> &'t [u8] {
        self.text.get(self.position..).unwrap_or_default()
    }

    /// Goes past the closing quote, and returns where that is. A string that its line does not close ends with the line.
    fn finish_string(&mut self) -> usize {
        loop {
            // Weights make strings of many megabytes.
            let length =
                memchr::memchr3(b'"', b'\n', b'\\', self.rest()).unwrap_or(self.rest().len());
            let end = (self.position + length).min(self.text.len());
            self.position = end + 1;
            if self.text.get(end) != Some(&b'\\') {
                return end;
            }
            self.position += 1;
        }
    }
}

impl Iterator for Lexer<'_> {
    type Item = Lexeme;

    fn next(&mut self) -> Option<Lexeme> {
        loop {
            let start = self.position;
            let first = *self.text.get(start)?;
            self.position += 1;
            let mut is_in_body = self.body_depth > 0;
            let kind = match (first, self.text.get(self.position)) {
                (b' ' | b'\t' | b'\n' | b'\r' | 0, _) => continue,
                (b'/', Some(b'/')) if !is_in_body => {
                    self.position +=
                        memchr::memchr2(b'\n', b'\r', self.rest()).unwrap_or(self.rest().len());
                    continue;
                }
                (b'"', _) => {
                    return Some(Lexeme {
                        kind: Kind::String,
                        range: start + 1..self.finish_string(),
                        is_in_body,
                    });
                }
                (b'-', Some(b'>')) => {
                    self.position += 1;
                    Kind::Arrow
                }
                _ if is_in_word(&first) => {
                    self.position += self.rest().iter().take_while(|byte| is_in_word(byte)).count();
                    Kind::Word
                }
                (b'#' | b'!', _) if !is_in_body => {
                    // Unlike a word, the name after a sigil may have dashes.
                    let length = self
                        .rest()
                        .iter()
                        .take_while(|byte| is_in_word(byte) || **byte == b'-')
                        .count();
                    self.name_end = self.position + length;
                    Kind::Punctuation(first)
                }
                (b'<' | b'(' | b'[' | b'{', _)
                    if is_in_body || (first == b'<' && start == self.name_end) =>
                {
                    is_in_body = true;
                    self.body_depth += 1;
                    Kind::Punctuation(first)
                }
                (b'>' | b')' | b']' | b'}', _) if is_in_body => {
                    self.body_depth -= 1;
                    Kind::Punctuation(first)
                }
                _ => Kind::Punctuation(first),
            };
            return Some(Lexeme { kind, range: start..self.position, is_in_body });
        }
    }
}

/// The deepest that any one kind of bracket nests. MLIR's parser recurses on each kind.
#[doc(hidden)]
pub fn bracket_depth(text: &[u8]) -> usize {
    const OPENING: &[u8] = b"<([{";
    const CLOSING: &[u8] = b">)]}";
    let mut open: Vec<usize> = Vec::new();
    let mut depths = [0; 4];
    let mut deepest = 0;
    // A dialect's parser may read a body again, with comments, so a bracket that one hides stays open until the body ends.
    let mut hidden = 0;
    let mut comment_end = 0;
    for Lexeme { kind, range, is_in_body } in Lexer::new(text) {
        if !is_in_body {
            (hidden, comment_end) = (0, 0);
        }
        let Kind::Punctuation(byte) = kind else { continue };
        let next = text.get(range.end);
        if byte == b'/' && next == Some(&b'/') && range.start >= comment_end {
            comment_end = memchr::memchr(b'\n', &text[range.end..])
                .map_or(text.len(), |length| range.end + length);
        } else if let Some(bracket) = OPENING.iter().position(|opening| *opening == byte) {
            // A constraint of an integer set compares with `<=` and `>=`.
            if is_in_body || byte != b'<' || next != Some(&b'=') {
                open.push(bracket);
                depths[bracket] += 1;
                deepest = deepest
                    .max(depths[bracket] + if range.start < comment_end { 0 } else { hidden });
            }
        } else if let Some(bracket) = CLOSING.iter().position(|closing| *closing == byte) {
            // An op's own syntax may have a `<` or a `>` that is no bracket.
            while byte != b'>' && open.pop_if(|last| *last == 0).is_some() {
                depths[0] -= 1;
            }
            if open.pop_if(|last| *last == bracket).is_some() {
                depths[bracket] -= 1;
                hidden += usize::from(range.start < comment_end);
            }
        }
    }
    deepest
}
