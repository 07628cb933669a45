//! Reads the text of a type or an attribute, a token at a time.

use crate::ffi::{self, Parsed, Reported};
use crate::ir::{Attribute, Builder, PassResult, Session, Type, details_of, failure, guarded};
use crate::support::{Error, ErrorKind, Result};
use std::cell::Cell;
use std::fmt::Display;

/// Reads what follows the name of a type or an attribute. See the page on [text](crate::manual::text).
///
/// # Errors
///
/// A function that finds something else than it reads gives an error at that token. If MLIR has already taken a part of
/// the text by then, the parse fails even if the error is dropped.
pub struct Parser<'a> {
    pub(super) raw: ffi::Parser<'static>,
    builder: Builder<'a>,
    /// Whether MLIR has reported an error of its own.
    has_failed: Cell<bool>,
}

#[allow(
    clippy::missing_errors_doc,
    reason = "the type's documentation has the one rule for them all"
)]
impl<'a> Parser<'a> {
    pub(in crate::declared) fn new(raw: ffi::Parser<'_>, session: &'a Session) -> Self {
        Self { raw: raw.unbound(), builder: Builder::new(session), has_failed: Cell::new(false) }
    }

    /// Runs a user's parser, and reports its error or its panic at the token that it had come to.
    pub(in crate::declared) fn run<T>(
        &self,
        name: impl Display,
        parse: impl FnOnce() -> PassResult<T>,
    ) -> Parsed<T> {
        match guarded(format_args!("the parser of `{name}`"), parse) {
            _ if self.has_failed.get() => Err(Reported),
            Ok(parsed) => Ok(parsed),
            Err(error) => {
                let here = self.raw.location(self.raw.position());
                failure::own_place(&error, here).raise(&error.summary(), details_of(&error));
                Err(Reported)
            }
        }
    }

    /// Reads `what` with MLIR's parser, which would not stop at the end of a type or an attribute.
    pub(super) fn read<T>(&self, what: &str, read: impl FnOnce() -> Parsed<T>) -> Result<T> {
        if self.has_failed.get() || self.raw.is_at_end() {
            return Err(self.expected(what));
        }
        read().map_err(|Reported| {
            self.has_failed.set(true);
            self.expected(what)
        })
    }

    fn expected(&self, what: &str) -> Error {
        self.error(format!("expected {what}"))
    }

    pub(super) fn session(&self) -> &'a Session {
        self.builder.session
    }

    /// A builder of types and attributes. It makes no ops.
    pub fn builder(&self) -> &Builder<'a> {
        &self.builder
    }

    /// An error at the next token.
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Parse, message).located(self.raw.location(self.raw.position()))
    }

    /// The first character of the next token, which stays unread.
    pub fn peek(&self) -> Option<char> {
        self.raw.peek().map(char::from)
    }

    /// Reads this keyword or punctuation if it is next, and returns whether it was.
    pub fn eat(&self, token: &str) -> bool {
        !self.has_failed.get() && self.raw.eat(token)
    }

    /// Reads this keyword or punctuation.
    pub fn expect(&self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// Reads any keyword.
    pub fn keyword(&self) -> Result<String> {
        self.raw.keyword().map(str::to_owned).ok_or_else(|| self.expected("a keyword"))
    }

    /// Reads an integer, with its sign.
    pub fn integer(&self) -> Result<i64> {
        self.read("an integer", || self.raw.integer())
    }

    /// Reads a float, which has a point.
    pub fn float(&self) -> Result<f64> {
        self.read("a float", || self.raw.float())
    }

    /// Reads a string in quotes.
    pub fn string(&self) -> Result<String> {
        let text = self.read("a string", || self.raw.string())?;
        Ok(text.as_string().unwrap_or_default().into_owned())
    }

    /// Reads `@name`.
    pub fn symbol_name(&self) -> Result<String> {
        let name = self.read("a symbol's name", || self.raw.symbol_name())?;
        Ok(name.as_string().unwrap_or_default().into_owned())
    }

    /// Reads sizes such as the `4x?x` before an element type. There may be none. A `?` is [`DYNAMIC`](crate::ir::DYNAMIC).
    pub fn sizes(&self) -> Result<Vec<i64>> {
        Ok(self.read("sizes", || self.raw.sizes())?.dense_integers().unwrap_or_default())
    }

    /// Reads a type.
    pub fn ty(&self) -> Result<Type<'a>> {
        let ty = self.read("a type", || self.raw.optional_type())?;
        Ok(self.session().ty(ty.ok_or_else(|| self.expected("a type"))?))
    }

    /// Reads an attribute, with its type if it has one.
    pub fn attribute(&self) -> Result<Attribute<'a>> {
        let attribute = self.read("an attribute", || self.raw.attribute(false)?.ok_or(Reported))?;
        Ok(self.session().attribute(attribute))
    }

    /// Reads an attribute that is written without its type `ty`, such as an integer of any width.
    pub fn attribute_of(&self, ty: Type<'a>) -> Result<Attribute<'a>> {
        self.session().check_own(ty.session)?;
        Ok(self.session().attribute(self.read("an attribute", || self.raw.attribute_of(ty.raw))?))
    }

    /// Reads `open`, then what `each` reads any number of times with commas between, and then `close`.
    pub fn list<T>(
        &self,
        open: &str,
        close: &str,
        mut each: impl FnMut() -> Result<T>,
    ) -> Result<Vec<T>> {
        self.expect(open)?;
        let mut all = Vec::new();
        while !self.eat(close) {
            if !all.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            all.push(each()?);
        }
        Ok(all)
    }
}
