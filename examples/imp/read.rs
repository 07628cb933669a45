//! Source text to the `imp` dialect, in one pass. Every value is an `i64`, and operators apply from left to right.
//!
//! ```text
//! function = ["pub"] "fn" name "(" names ")" block
//! block    = "{" { ( "var" name "=" value | name "=" value | value ) ";" } value "}"
//! value    = operand { ( "+" | "-" | "*" | "&" | "<" ) operand }
//! operand  = number | name | name "(" values ")" | "(" value ")"
//!          | "if" value block "else" block | "for" name "in" value [ "with" name "=" value ] block
//! ```

use super::dialect::imp;
use beaver_runtime::dialects::arith::{self, CmpIPredicate};
use beaver_runtime::ir::{Builder, FunctionType, Position, Region, Value};
use beaver_runtime::{Error, Location};

struct Reader<'s, 'a> {
    b: &'s Builder<'a>,
    /// The words that are left, from the last to the next.
    words: Vec<(&'s str, Location)>,
    /// The place of the word that was taken last.
    at: Location,
    /// What is in scope, the innermost last. A variable is its cell.
    names: Vec<(&'s str, Value<'a>)>,
}

pub(crate) fn program(b: &Builder<'_>, file: &str, text: &str) -> Result<(), Error> {
    let mut words = Vec::new();
    for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
        let code = line.split('#').next().unwrap_or_default().trim_end();
        let mut rest = code.trim_start();
        while let Some(first) = rest.chars().next() {
            let length =
                rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
            let (word, after) = rest.split_at(length.max(first.len_utf8()));
            words.push((word, Location::new(file, number, (code.len() - rest.len() + 1) as u32)));
            rest = after.trim_start();
        }
    }
    words.reverse();
    let mut reader = Reader { b, words, at: Location::new(file, 1, 1), names: Vec::new() };
    while !reader.words.is_empty() {
        reader.function()?;
    }
    Ok(())
}

impl<'s, 'a> Reader<'s, 'a> {
    fn error<T>(&self, message: String) -> Result<T, Error> {
        Err(Error::at(self.at.clone(), message))
    }

    fn next(&mut self) -> Result<&'s str, Error> {
        let Some((word, at)) = self.words.pop() else {
            return self.error("the file ends too soon".to_owned());
        };
        self.b.locate(Some(&at));
        self.at = at;
        Ok(word)
    }

    fn peek(&self, ahead: usize) -> &'s str {
        self.words.iter().rev().nth(ahead).map_or("", |(word, _)| word)
    }

    fn accept(&mut self, word: &str) -> bool {
        self.peek(0) == word && self.next().is_ok()
    }

    fn expect(&mut self, wanted: &str) -> Result<(), Error> {
        let word = self.next()?;
        if word == wanted {
            Ok(())
        } else {
            self.error(format!("expected `{wanted}`, and found `{word}`"))
        }
    }

    fn list<T>(&mut self, item: fn(&mut Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        self.expect("(")?;
        let mut items = Vec::new();
        while !self.accept(")") {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn named(&self, name: &str) -> Result<Value<'a>, Error> {
        let found = self.names.iter().rev().find(|(known, _)| *known == name);
        found.map_or_else(|| self.error(format!("there is no `{name}`")), |(_, value)| Ok(*value))
    }

    fn function(&mut self) -> Result<(), Error> {
        let b = self.b;
        let is_public = self.accept("pub");
        self.expect("fn")?;
        let name = self.next()?;
        let parameters = self.list(Self::next)?;
        let function = imp::func(
            b,
            name,
            *FunctionType::new(b, &vec![b.i64(); parameters.len()], &[b.i64()])?,
        )?;
        if !is_public {
            b.set_attribute(*function, "sym_visibility", "private")?;
        }
        self.block(function.body(), &parameters, |b, value| imp::ret(b, &[value]).map(drop))
    }

    /// Fills a region, whose arguments get `names`. `end` hands on the block's value.
    fn block(
        &mut self,
        region: Region<'a>,
        names: &[&'s str],
        end: impl Fn(&Builder<'a>, Value<'a>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let outer = self.names.len();
        self.names.extend(names.iter().copied().zip(region.arguments()));
        self.expect("{")?;
        self.b.at(Position::Exit(region.entry()?), |b| {
            loop {
                let is_new = self.accept("var");
                let target =
                    if self.peek(1) == "=" { Some((self.next()?, self.next()?).0) } else { None };
                let value = self.value()?;
                match target {
                    Some(name) if is_new => {
                        let cell = imp::var(b, *imp::CellType::new(b, b.i64())?)?;
                        imp::set(b, value, cell)?;
                        self.names.push((name, cell));
                    }
                    Some(name) => _ = imp::set(b, value, self.named(name)?)?,
                    None if self.accept("}") => return end(b, value),
                    None => {}
                }
                self.expect(";")?;
            }
        })?;
        self.names.truncate(outer);
        Ok(())
    }

    fn value(&mut self) -> Result<Value<'a>, Error> {
        let b = self.b;
        let mut left = self.operand()?;
        while ["+", "-", "*", "&", "<"].contains(&self.peek(0)) {
            left = match (self.next()?, self.operand()?) {
                ("+", right) => arith::addi(b, left, right)?,
                ("-", right) => arith::subi(b, left, right)?,
                ("*", right) => arith::muli(b, left, right)?,
                ("&", right) => arith::andi(b, left, right)?,
                (_, right) => {
                    arith::extui(b, arith::cmpi(b, CmpIPredicate::Slt, left, right)?, b.i64())?
                }
            };
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Value<'a>, Error> {
        let b = self.b;
        let give = |b: &Builder<'a>, value| imp::give(b, &[value]).map(drop);
        match self.next()? {
            "(" => self.value().and_then(|value| self.expect(")").map(|()| value)),
            "if" => {
                let holds =
                    arith::cmpi(b, CmpIPredicate::Ne, self.value()?, b.integer(0, b.i64())?)?;
                let when = imp::when(b, holds, &[b.i64()])?;
                self.block(when.then(), &[], give)?;
                self.expect("else")?;
                self.block(when.otherwise(), &[], give).and_then(|()| when.result(0))
            }
            "for" => {
                let counter = self.next()?;
                let count = self.expect("in").and_then(|()| self.value())?;
                let (carried, start) = if self.accept("with") {
                    (self.next()?, self.expect("=").and_then(|()| self.value())?)
                } else {
                    ("", b.integer(0, b.i64())?)
                };
                let repeat = imp::repeat(b, count, &[start], &[b.i64()], &[b.i64()])?;
                self.block(repeat.body(), &[counter, carried], give).and_then(|()| repeat.result(0))
            }
            word if let Ok(number) = word.parse() => b.integer(number, b.i64()),
            name if self.peek(0) == "(" => {
                imp::call(b, name, &self.list(Self::value)?, &[b.i64()])?.result(0)
            }
            name => match self.named(name)? {
                cell if imp::CellType::of(cell.ty()).is_some() => imp::get(b, cell, b.i64()),
                value => Ok(value),
            },
        }
    }
}
