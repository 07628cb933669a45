//! Finds the text of each function in a source without parsing it, and writes the source without some of their bodies.

use crate::support::{Digest, Hasher};
use beaver_plan::__internal::{Lexeme, LexemeKind as Kind, Lexer};
use memchr::{memchr_iter, memrchr};
use std::iter::Peekable;
use std::ops::Range;

/// Well below the depth at which a module must be kept off MLIR's threads, which a hollow one could not tell.
const DEEPEST: usize = 64;

/// The only op in a body that is left out. It ends a function of any type.
pub(crate) const STAND_IN: &str = "ub.unreachable";

/// A `func.func` that has a body, at the top of the source or inside one pair of braces.
pub(crate) struct FunctionText<'t> {
    pub(crate) name: &'t [u8],
    /// What its callers are checked against.
    pub(crate) header: &'t [u8],
    /// It covers its text, and all else that can change what that means. So two functions with one digest are parsed to
    /// the same op, but that their lines may have moved.
    pub(crate) digest: Digest,
    pub(crate) line: u32,
    /// What is between its braces.
    body: Range<usize>,
}

/// What follows `func.func`, up to the end of the op.
struct Extent {
    name: Range<usize>,
    body: Range<usize>,
    end: usize,
    has_locations: bool,
}

/// Reads up to the bracket that closes one that was just read, and returns it.
fn close(
    text: &[u8],
    lexemes: &mut impl Iterator<Item = Lexeme>,
    has_locations: &mut bool,
) -> Option<Lexeme> {
    let mut depth = 1;
    for lexeme in lexemes.filter(|lexeme| !lexeme.is_in_body) {
        match lexeme.kind {
            Kind::Punctuation(b'{' | b'(') if depth == DEEPEST => return None,
            Kind::Punctuation(b'{' | b'(') => depth += 1,
            Kind::Punctuation(b'}' | b')') if depth == 1 => return Some(lexeme),
            Kind::Punctuation(b'}' | b')') => depth -= 1,
            Kind::Word => *has_locations |= &text[lexeme.range] == b"loc",
            _ => {}
        }
    }
    None
}

/// It gives nothing for a declaration, and for any header that is unusual.
fn extent(text: &[u8], lexemes: &mut Peekable<Lexer<'_>>) -> Option<Extent> {
    let is = |lexeme: &Lexeme, spelling: &str| {
        lexeme.kind != Kind::String && &text[lexeme.range.clone()] == spelling.as_bytes()
    };
    lexemes.next_if(|lexeme| is(lexeme, "private") || is(lexeme, "public"));
    lexemes.next_if(|lexeme| is(lexeme, "@"))?;
    let name = lexemes.next_if(|lexeme| lexeme.kind == Kind::Word)?.range;
    let mut has_locations = false;
    let mut group = |lexemes: &mut Peekable<Lexer<'_>>, opening: &str| {
        let start = lexemes.next_if(|lexeme| is(lexeme, opening))?.range.end;
        Some(start..close(text, lexemes, &mut has_locations)?.range.start)
    };
    group(lexemes, "(")?;
    if lexemes.next_if(|lexeme| lexeme.kind == Kind::Arrow).is_some() {
        if lexemes.peek().is_some_and(|lexeme| is(lexeme, "(")) {
            group(lexemes, "(")?;
        } else {
            skip_type(lexemes)?;
        }
    }
    if lexemes.next_if(|lexeme| is(lexeme, "attributes")).is_some() {
        group(lexemes, "{")?;
    }
    let body = group(lexemes, "{")?;
    let location = match lexemes.next_if(|lexeme| is(lexeme, "loc")) {
        Some(_) => Some(group(lexemes, "(")?),
        None => None,
    };
    let end = location.as_ref().unwrap_or(&body).end + 1;
    Some(Extent { name, body, end, has_locations: has_locations || location.is_some() })
}

/// Reads a name, and the parameters that it may have.
fn skip_type(lexemes: &mut Peekable<Lexer<'_>>) -> Option<()> {
    lexemes.next_if(|lexeme| lexeme.kind == Kind::Punctuation(b'!'));
    lexemes.next_if(|lexeme| lexeme.kind == Kind::Word)?;
    let mut depth =
        usize::from(lexemes.next_if(|next| next.kind == Kind::Punctuation(b'<')).is_some());
    while depth > 0 {
        match lexemes.next()?.kind {
            Kind::Punctuation(b'<') if depth == DEEPEST => return None,
            Kind::Punctuation(b'<') => depth += 1,
            Kind::Punctuation(b'>') => depth -= 1,
            _ => {}
        }
    }
    Some(())
}

/// The functions of `text`, in order. The caller must check that the parsed module has each of them at its top.
pub(crate) fn function_texts(text: &[u8]) -> Vec<FunctionText<'_>> {
    let mut functions = Vec::new();
    // The rest has the aliases, the resources and the other symbols. Comments between functions are no part of it.
    let mut rest = Hasher::new("rest");
    let mut stretch = None::<Range<usize>>;
    let mut stretches = 0;
    let (mut line, mut counted, mut depth) = (1, 0, 0_usize);
    let mut lexemes = Lexer::new(text).peekable();
    while let Some(Lexeme { kind, range, is_in_body }) = lexemes.next() {
        let is_start = kind == Kind::Word && depth <= 1 && &text[range.clone()] == b"func.func";
        let mut ahead = (is_start && !is_in_body).then(|| lexemes.clone());
        let Some(found) = ahead.as_mut().and_then(|ahead| extent(text, ahead)) else {
            match kind {
                Kind::Punctuation(b'{') => depth += 1,
                Kind::Punctuation(b'}') => depth = depth.saturating_sub(1),
                _ => {}
            }
            let quote = usize::from(kind == Kind::String);
            stretch.get_or_insert(range.start - quote..0).end = text.len().min(range.end + quote);
            continue;
        };
        lexemes = ahead.unwrap_or(lexemes);
        if let Some(stretch) = stretch.take() {
            rest.field(Digest::of_bulk(&text[stretch]));
            stretches += 1;
        }
        line += memchr_iter(b'\n', &text[counted..range.start]).count() as u32;
        let column = text[..range.start].iter().rev().take_while(|byte| **byte != b'\n').count();
        // Each column is counted from the start of its line, which may be the whole source.
        if column > 1 << 12 {
            return Vec::new();
        }
        counted = range.start;
        // A location that is spelt out does not move with its function, and cannot be told from one that does.
        let fixed_line = if found.has_locations { line as usize } else { 0 };
        let mut own = Hasher::new("function");
        own.field(&text[range.start..found.end])
            .number(stretches)
            .number(column)
            .number(fixed_line);
        functions.push(FunctionText {
            name: &text[found.name],
            header: &text[range.start..found.body.start],
            digest: own.finish(),
            line,
            body: found.body,
        });
    }
    let rest = rest.field(Digest::of_bulk(&text[stretch.unwrap_or_default()])).finish();
    for function in &mut functions {
        function.digest = Hasher::new("text").field(function.digest).field(rest).finish();
    }
    functions
}

impl FunctionText<'_> {
    /// Whether the stand-in fits without moving what follows the function.
    pub(crate) fn has_several_lines(&self, text: &[u8]) -> bool {
        memrchr(b'\n', &text[self.body.clone()]).is_some()
    }
}

/// `text` with a stand-in for the body of each of `functions`. All else keeps its line and its column.
pub(crate) fn without_bodies<'f>(
    text: &[u8],
    functions: impl Iterator<Item = &'f FunctionText<'f>>,
) -> Vec<u8> {
    let mut hollow = Vec::new();
    let mut copied = 0;
    for FunctionText { body, .. } in functions {
        hollow.extend(&text[copied..body.start]);
        hollow.extend(STAND_IN.bytes());
        hollow.extend(memchr_iter(b'\n', &text[body.clone()]).map(|_| b'\n'));
        let last_line = text[body.clone()].iter().rev().take_while(|byte| **byte != b'\n');
        hollow.extend(last_line.map(|_| b' '));
        copied = body.end;
    }
    hollow.extend(&text[copied..]);
    hollow
}
