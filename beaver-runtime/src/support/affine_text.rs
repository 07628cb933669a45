//! Finds the affine expressions that both divide and subtract in MLIR's text, and replaces some before MLIR reads them.
//!
//! Only its declaration says whether a name is a dimension, so each name is read as a symbol.

use super::affine_expr::AffineExpr;
use beaver_plan::__internal::{Lexeme, LexemeKind, Lexer, is_bytecode};
use std::borrow::Cow;
use std::ops::Range;

/// `text` with each expression that `replace` gives another for. Everything after one stays on its line.
pub(crate) fn replace_expressions(
    text: &[u8],
    replace: impl Fn(&AffineExpr) -> Option<AffineExpr>,
) -> Cow<'_, [u8]> {
    if is_bytecode(text) || memchr::memmem::find(text, b"floordiv").is_none() {
        return text.into();
    }
    let mut replaced = Vec::new();
    let mut copied = 0;
    for tokens in suspect_stretches(text) {
        let mut parser = Parser { text, tokens: &tokens, next: 0, names: Vec::new() };
        while let Some(start) = parser.seek_start() {
            let Some((expression, relation)) = parser.constraint() else {
                parser.next = start + 1;
                continue;
            };
            let Some(replacement) = replace(&expression) else { continue };
            let old = tokens[start].start..tokens[parser.next - 1].end;
            replaced.extend(&text[copied..old.start]);
            replaced.extend(format!("({}){relation}", parser.spell(&replacement)).bytes());
            replaced.extend(text[old.clone()].iter().filter(|byte| **byte == b'\n'));
            copied = old.end;
        }
    }
    if copied == 0 {
        return text.into();
    }
    replaced.extend(&text[copied..]);
    replaced.into()
}

/// Each run of tokens with a `floordiv` and a `-`, between punctuation that no expression has. A value's name is one token.
fn suspect_stretches(text: &[u8]) -> Vec<Vec<Range<usize>>> {
    let mut stretches = Vec::new();
    let mut tokens: Vec<Range<usize>> = Vec::new();
    let mut end_stretch = |tokens: &mut Vec<Range<usize>>| {
        let has = |wanted: &[u8]| tokens.iter().any(|token| &text[token.clone()] == wanted);
        if has(b"floordiv") && has(b"-") {
            stretches.push(tokens.clone());
        }
        tokens.clear();
    };
    // The body of a dialect's attribute is only text, until it names one of MLIR's own.
    let mut is_text = false;
    for Lexeme { kind, range, is_in_body } in Lexer::new(text) {
        if tokens.last().is_some_and(|last| range.start < last.end) {
            continue;
        }
        if matches!(&text[range.clone()], b"affine_map" | b"affine_set") {
            is_text = false;
        } else if !is_in_body {
            is_text = true;
        }
        match kind {
            _ if is_in_body && is_text => end_stretch(&mut tokens),
            LexemeKind::Punctuation(b'%') => tokens.push(value_name(text, range.start)),
            LexemeKind::Word => tokens.push(range),
            LexemeKind::Punctuation(byte) if b"()+-*<=>".contains(&byte) => tokens.push(range),
            _ => end_stretch(&mut tokens),
        }
    }
    end_stretch(&mut tokens);
    stretches
}

/// A name such as `%a-1` has dashes, but a number such as `%0` ends before one.
fn value_name(text: &[u8], start: usize) -> Range<usize> {
    let rest = &text[start + 1..];
    let is_number = rest.first().is_some_and(u8::is_ascii_digit);
    let is_in_name = |byte: &&u8| {
        byte.is_ascii_alphanumeric() || b"_$.#".contains(byte) || (**byte == b'-' && !is_number)
    };
    start..start + 1 + rest.iter().take_while(is_in_name).count()
}

struct Parser<'t> {
    text: &'t [u8],
    tokens: &'t [Range<usize>],
    next: usize,
    /// How each symbol is spelt.
    names: Vec<String>,
}

impl<'t> Parser<'t> {
    fn token(&self, position: usize) -> Option<&'t str> {
        str::from_utf8(&self.text[self.tokens.get(position)?.clone()]).ok()
    }

    fn take(&mut self, token: &str) -> bool {
        let is_next = self.token(self.next) == Some(token);
        self.next += usize::from(is_next);
        is_next
    }

    /// What follows an operator is only a part of an expression, and parentheses around it could change the whole.
    fn seek_start(&mut self) -> Option<usize> {
        self.names.clear();
        self.next = (self.next..self.tokens.len()).find(|position| {
            let before = position.checked_sub(1).and_then(|before| self.token(before));
            !matches!(before, Some("+" | "-" | "*" | "mod" | "floordiv" | "ceildiv"))
        })?;
        Some(self.next)
    }

    /// An expression, or the difference that MLIR makes of a comparison, with the text that compares it with zero.
    fn constraint(&mut self) -> Option<(AffineExpr, &'static str)> {
        let left = self.sum()?;
        let relation = self.tokens.get(self.next).map(|token| &self.text[token.start..]);
        let Some([first @ (b'<' | b'=' | b'>'), b'=', ..]) = relation else {
            return Some((left, ""));
        };
        self.next += 2;
        let right = self.sum()?;
        Some(match first {
            b'<' => (right - left, " >= 0"),
            b'>' => (left - right, " >= 0"),
            _ => (left - right, " == 0"),
        })
    }

    fn sum(&mut self) -> Option<AffineExpr> {
        let mut sum = self.product()?;
        loop {
            if self.take("+") {
                sum = sum + self.product()?;
            } else if self.take("-") {
                sum = sum - self.product()?;
            } else {
                return Some(sum);
            }
        }
    }

    fn product(&mut self) -> Option<AffineExpr> {
        let mut product = self.operand()?;
        loop {
            let combine = match self.token(self.next) {
                Some("*") => AffineExpr::Mul,
                Some("mod") => AffineExpr::Mod,
                Some("floordiv") => AffineExpr::FloorDiv,
                Some("ceildiv") => AffineExpr::CeilDiv,
                _ => return Some(product),
            };
            self.next += 1;
            product = combine(product.into(), self.operand()?.into());
        }
    }

    fn operand(&mut self) -> Option<AffineExpr> {
        let token = self.token(self.next)?;
        self.next += 1;
        let name = match token.as_bytes() {
            b"-" => return Some(-self.operand()?),
            b"(" => return self.sum().filter(|_| self.take(")")),
            [b'0', b'x', ..] => return i64::from_str_radix(&token[2..], 16).ok().map(Into::into),
            [b'0'..=b'9', ..] => return token.parse::<i64>().ok().map(Into::into),
            b"symbol" if self.take("(") => {
                let value = self.token(self.next)?;
                self.next += 1;
                self.take(")").then(|| format!("symbol({value})"))?
            }
            [b'%' | b'_' | b'a'..=b'z' | b'A'..=b'Z', ..] => token.to_owned(),
            _ => return None,
        };
        let position = self.names.iter().position(|known| *known == name).unwrap_or_else(|| {
            self.names.push(name);
            self.names.len() - 1
        });
        Some(AffineExpr::Symbol(position))
    }

    fn spell(&self, expression: &AffineExpr) -> String {
        let (left, operator, right) = match expression {
            AffineExpr::Dimension(position) | AffineExpr::Symbol(position) => {
                return self.names[*position].clone();
            }
            AffineExpr::Constant(value) => return value.to_string(),
            // MLIR groups a sum from the left, and a long one would otherwise nest deeply.
            AffineExpr::Add(left, right) => {
                return format!("{} + ({})", self.spell(left), self.spell(right));
            }
            AffineExpr::Mul(left, right) => (left, "*", right),
            AffineExpr::Mod(left, right) => (left, "mod", right),
            AffineExpr::FloorDiv(left, right) => (left, "floordiv", right),
            AffineExpr::CeilDiv(left, right) => (left, "ceildiv", right),
        };
        format!("({}) {operator} ({})", self.spell(left), self.spell(right))
    }
}
