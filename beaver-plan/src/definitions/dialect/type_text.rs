//! Finds the mistakes in a quoted type while a crate compiles, where there is no MLIR to ask.
//!
//! It knows the built-in types. It leaves alone the attributes inside them and the parameters of a dialect's types, so
//! it refuses nothing that MLIR would parse. What it misses is reported when the dialect is loaded.

use crate::support::error::Problem;

const FLOATS: [&str; 18] = [
    "f16",
    "bf16",
    "tf32",
    "f32",
    "f64",
    "f80",
    "f128",
    "f4E2M1FN",
    "f6E2M3FN",
    "f6E3M2FN",
    "f8E3M4",
    "f8E4M3",
    "f8E4M3FN",
    "f8E4M3FNUZ",
    "f8E4M3B11FNUZ",
    "f8E5M2",
    "f8E5M2FNUZ",
    "f8E8M0FNU",
];
const OTHERS: [&str; 7] = ["index", "none", "tensor", "memref", "vector", "complex", "tuple"];

/// The sign and the width in a name such as `ui8`.
#[doc(hidden)]
pub fn integer_name(name: &str) -> Option<(&'static str, u32)> {
    let width = |sign| name.strip_prefix(sign)?.parse().ok().filter(|width| *width < 1 << 24);
    ["si", "ui", "i"].into_iter().find_map(|sign| Some((sign, width(sign)?)))
}

#[doc(hidden)]
pub fn is_scalar_name(name: &str) -> bool {
    name == "index" || FLOATS.contains(&name) || integer_name(name).is_some()
}

struct Reader<'t> {
    rest: &'t str,
    /// The full name of each type of a dialect that it has met.
    named: Vec<String>,
}

impl<'t> Reader<'t> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expected<T>(&self, what: &str) -> Result<T, Problem> {
        let found = if self.rest.is_empty() {
            "at its end".to_owned()
        } else {
            format!("before `{}`", self.rest)
        };
        Err(Problem::new(
            format!("expected {what} {found}"),
            "write it as MLIR prints it, as in `tensor<4x?xf32>`",
        ))
    }

    fn expect(&mut self, token: &str) -> Result<(), Problem> {
        if self.eat(token) { Ok(()) } else { self.expected(&format!("`{token}`")) }
    }

    fn take(&mut self, is_wanted: impl Fn(char) -> bool) -> &'t str {
        let text = self.rest.trim_start();
        let (taken, rest) = text.split_at(text.find(|c| !is_wanted(c)).unwrap_or(text.len()));
        self.rest = rest;
        taken
    }

    fn word(&mut self) -> &'t str {
        self.take(|c| c.is_ascii_alphanumeric() || "_$.".contains(c))
    }

    /// Skips to just after the `>` that closes the brackets which it is in.
    fn skip_inside(&mut self) -> Result<(), Problem> {
        let mut depth = 1;
        while depth > 0 {
            if self.eat("\"") {
                while !self.eat("\"") {
                    self.eat("\\");
                    self.skip_one()?;
                }
            } else if self.eat("<") {
                depth += 1;
            } else if !self.eat("->") && !self.eat(">=") {
                depth -= usize::from(self.rest.starts_with('>'));
                self.skip_one()?;
            }
        }
        Ok(())
    }

    fn skip_one(&mut self) -> Result<(), Problem> {
        let Some(next) = self.rest.chars().next() else { return self.expected("`>`") };
        self.rest = &self.rest[next.len_utf8()..];
        Ok(())
    }

    fn list(&mut self, end: &str) -> Result<(), Problem> {
        if self.eat(end) {
            return Ok(());
        }
        self.ty()?;
        while self.eat(",") {
            self.ty()?;
        }
        self.expect(end)
    }

    fn shaped(&mut self, kind: &str) -> Result<(), Problem> {
        let is_vector = kind == "vector";
        if !is_vector && self.eat("*") {
            self.expect("x")?;
        } else {
            loop {
                let is_scalable = is_vector && self.eat("[");
                let size = self.take(|c| c.is_ascii_digit() || c == '?');
                if size.is_empty() && !is_scalable {
                    break;
                }
                if is_vector && !size.parse().is_ok_and(|size: u64| size > 0) {
                    return Err(Problem::new(
                        format!("a vector cannot have the size `{size}`"),
                        "give it a positive one",
                    ));
                }
                if is_scalable {
                    self.expect("]")?;
                }
                self.expect("x")?;
            }
        }
        let element = self.ty()?;
        let is_refused = match kind {
            "vector" => !is_scalar_name(element) && element != "!",
            "tensor" => ["tensor", "memref", "tuple", "none", "("].contains(&element),
            _ => ["tensor", "tuple", "none", "("].contains(&element),
        };
        if is_refused {
            return Err(Problem::new(
                format!("a {kind} cannot have such elements"),
                "give it integers or floats",
            ));
        }
        if !is_vector && self.eat(",") { self.skip_inside() } else { self.expect(">") }
    }

    /// Reads a type, and returns its first token.
    fn ty(&mut self) -> Result<&'t str, Problem> {
        if self.eat("(") {
            self.list(")")?;
            self.expect("->")?;
            if self.eat("(") {
                self.list(")")?
            } else {
                self.ty().map(drop)?
            }
            return Ok("(");
        }
        if self.eat("!") {
            let name = self.word();
            if self.eat("<") {
                self.skip_inside()?;
            } else if !name.contains('.') {
                return Err(Problem::new(
                    format!("`!{name}` has no dialect"),
                    "write `!dialect.name`",
                ));
            }
            self.named.push(name.to_owned());
            return Ok("!");
        }
        let name = self.word();
        match name {
            "" => return self.expected("a type"),
            "none" => {}
            "tensor" | "memref" | "vector" => self.expect("<").and_then(|()| self.shaped(name))?,
            "tuple" => self.expect("<").and_then(|()| self.list(">"))?,
            "complex" => {
                self.expect("<")?;
                if !self.ty().map(|part| is_scalar_name(part) && part != "index")? {
                    return Err(Problem::new(
                        "a complex number cannot have such parts",
                        "give it floats or integers",
                    ));
                }
                self.expect(">")?;
            }
            _ if is_scalar_name(name) => {}
            _ => {
                let known =
                    FLOATS.into_iter().chain(OTHERS).chain(["i1", "i8", "i16", "i32", "i64"]);
                return Err(Problem::unknown(format!("there is no type `{name}`"), name, known));
            }
        }
        Ok(name)
    }
}

/// The full names of the dialects' types in `text`.
///
/// # Errors
///
/// If it is not a type.
#[doc(hidden)]
pub fn check_type_text(text: &str) -> Result<Vec<String>, Problem> {
    let mut reader = Reader { rest: text, named: Vec::new() };
    reader.ty()?;
    if reader.rest.trim().is_empty() { Ok(reader.named) } else { reader.expected("the end") }
}
