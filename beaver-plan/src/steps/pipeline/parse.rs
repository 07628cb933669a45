//! Parses pipeline text into unchecked steps.

use super::options::split_options;
use crate::config::settings::ROOT;
use crate::steps::step::{Draft, Step, new_step};
use crate::support::error::Problem;

/// Parses `text`, whose scopes may nest `levels` deep.
pub(crate) fn parse(text: &str, levels: usize) -> Result<Vec<Step>, Problem> {
    let mut parser = Parser { text, rest: text };
    let steps = parser.list(levels)?;
    match parser.peek() {
        None => Ok(steps),
        Some(_) => Err(parser.error("this `)` closes no scope", "remove it")),
    }
}

/// The inside of `builtin.module(...)` if that is all of `text`, and otherwise `text`.
pub(crate) fn strip_outer_module(text: &str) -> &str {
    let inside = || {
        let text = text.trim_matches(is_space).trim_end_matches(',').trim_end_matches(is_space);
        let inside = text.strip_prefix(ROOT)?.trim_start_matches(is_space);
        let inside = inside.strip_prefix('(')?.strip_suffix(')')?;
        // In `builtin.module(a),builtin.module(b)` the first and last brackets are no pair.
        let mut scopes = 0usize;
        let mut braces = 0usize;
        for byte in inside.bytes() {
            match byte {
                b'{' => braces += 1,
                b'}' => braces = braces.checked_sub(1)?,
                b'(' if braces == 0 => scopes += 1,
                b')' if braces == 0 => scopes = scopes.checked_sub(1)?,
                _ => {}
            }
        }
        Some(inside)
    };
    inside().unwrap_or(text)
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start_matches(is_space);
        self.rest.chars().next()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn list(&mut self, levels: usize) -> Result<Vec<Step>, Problem> {
        let mut steps = Vec::new();
        while !matches!(self.peek(), None | Some(')')) {
            steps.push(self.step(levels)?);
            match self.peek() {
                Some(',') => drop(self.take(1)),
                None | Some(')') => break,
                Some(_) => return Err(self.error("expected `,`", "separate passes with commas")),
            }
        }
        Ok(steps)
    }

    fn step(&mut self, levels: usize) -> Result<Step, Problem> {
        let end = self.rest.find(|c| is_space(c) || "(){},".contains(c));
        let name = self.take(end.unwrap_or(self.rest.len())).to_owned();
        if name.is_empty() {
            return Err(self.error("expected the name of a pass", "add one, or remove this"));
        }
        match self.peek() {
            Some('(') => self.scope(name, levels),
            Some('{') => Ok(named_step(&name, self.braced()?)),
            _ => Ok(Draft::Named(name).into()),
        }
    }

    fn scope(&mut self, op: String, levels: usize) -> Result<Step, Problem> {
        let levels = levels.checked_sub(1).ok_or_else(crate::support::limits::too_deep)?;
        let opening = self.rest;
        self.take(1);
        let steps = self.list(levels)?;
        if self.peek().is_none() {
            self.rest = opening;
            return Err(self.error("this `(` is never closed", "end the scope with `)`"));
        }
        self.take(1);
        Ok(Draft::Nested { op, steps }.into())
    }

    /// Like MLIR, counts braces even inside quotes.
    fn braced(&mut self) -> Result<&'a str, Problem> {
        let mut depth = 0usize;
        for (index, byte) in self.rest.bytes().enumerate() {
            match byte {
                b'{' => depth += 1,
                b'}' if depth == 1 => return Ok(&self.take(index + 1)[1..index]),
                b'}' => depth -= 1,
                _ => {}
            }
        }
        Err(self.error("this `{` is never closed", "end the options with `}`"))
    }

    /// Quotes the text around the current position, since a span cannot point inside a string.
    fn error(&self, message: &str, help: &str) -> Problem {
        const CONTEXT: usize = 40;
        let read = &self.text[..self.text.len() - self.rest.len()];
        let line: Vec<_> = read.chars().rev().take_while(|&c| c != '\n').take(CONTEXT).collect();
        let before: String = line.iter().rev().collect();
        let after: String = self.rest.chars().take_while(|&c| c != '\n').take(CONTEXT).collect();
        let indent = " ".repeat(line.len());
        Problem::new(format!("malformed pipeline: {message}\n  {before}{after}\n  {indent}^"), help)
    }
}

/// The pass `name`, with `options` as they stand between its braces or after its flag.
#[doc(hidden)]
pub fn named_step(name: &str, options: &str) -> Step {
    new_step(Draft::Named(name.to_owned()), split_options(options), None)
}
