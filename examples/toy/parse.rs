//! Text to a syntax tree.

use beaver_runtime::{Error, Location};

pub(crate) enum Definition {
    Struct(Token, Vec<Declaration>),
    Function(Token, Vec<Declaration>, Vec<Statement>),
}

/// A variable, a parameter or a field. It is a tensor, unless it names a struct.
pub(crate) struct Declaration {
    pub(crate) record: Option<Token>,
    pub(crate) name: Token,
}

pub(crate) enum Statement {
    /// It has a shape if one was written.
    Let(Declaration, Option<Vec<i64>>, Expression),
    Print(Token, Expression),
    Return(Token, Option<Expression>),
    Evaluate(Expression),
}

pub(crate) enum Expression {
    /// Its shape, and its elements in row-major order.
    Tensor(Token, Vec<i64>, Vec<f64>),
    Struct(Token, Vec<Expression>),
    Variable(Token),
    Field(Box<Expression>, Token),
    Call(Token, Vec<Expression>),
    Binary(Token, Box<[Expression; 2]>),
}

#[derive(Clone)]
pub(crate) struct Token {
    pub(crate) text: String,
    pub(crate) at: Location,
}

impl Token {
    pub(crate) fn error<T>(&self, message: impl Into<String>) -> Result<T, Error> {
        Err(Error::at(self.at.clone(), message))
    }
}

const END: &str = "the end of the file";

fn tokens(file: &str, text: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
        let code = line.split('#').next().unwrap_or_default().trim_end();
        let mut rest = code.trim_start();
        while let Some(first) = rest.chars().next() {
            let is_in_word = |c: char| {
                c.is_ascii_alphanumeric() || c == '_' || (c == '.' && first.is_ascii_digit())
            };
            let length = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()).max(first.len_utf8());
            let at = Location::new(file, number, (code.len() - rest.len() + 1) as u32);
            tokens.push(Token { text: rest[..length].to_owned(), at });
            rest = rest[length..].trim_start();
        }
    }
    let at = tokens.last().map_or_else(|| Location::new(file, 1, 1), |last| last.at.clone());
    tokens.push(Token { text: END.to_owned(), at });
    tokens
}

pub(crate) fn parse(file: &str, text: &str) -> Result<Vec<Definition>, Error> {
    let tokens = tokens(file, text);
    let mut definitions = Vec::new();
    let mut parser = Parser { tokens: &tokens };
    while parser.tokens[0].text != END {
        definitions.push(
            match parser.accept(&["def", "struct"]).map(|keyword| keyword.text).as_deref() {
                Some("def") => Definition::Function(
                    parser.name()?,
                    parser.expect("(").and_then(|_| parser.list(")", Parser::declaration))?,
                    parser.block(Parser::statement)?,
                ),
                Some(_) => Definition::Struct(parser.name()?, parser.block(Parser::declaration)?),
                None => return parser.expected("`def` or `struct`"),
            },
        );
    }
    if !definitions.iter().any(
        |definition| matches!(definition, Definition::Function(name, ..) if name.text == "main"),
    ) {
        return parser.next().error("the program has no `main`");
    }
    Ok(definitions)
}

struct Parser<'t> {
    /// Never empty, since the last is never taken.
    tokens: &'t [Token],
}

impl Parser<'_> {
    fn next(&mut self) -> Token {
        let token = self.tokens[0].clone();
        self.tokens = &self.tokens[usize::from(self.tokens.len() > 1)..];
        token
    }

    fn accept(&mut self, choices: &[&str]) -> Option<Token> {
        choices.contains(&self.tokens[0].text.as_str()).then(|| self.next())
    }

    fn expected<T>(&self, what: &str) -> Result<T, Error> {
        self.tokens[0].error(format!("expected {what}, found `{}`", self.tokens[0].text))
    }

    fn expect(&mut self, text: &str) -> Result<Token, Error> {
        self.accept(&[text]).map_or_else(|| self.expected(&format!("`{text}`")), Ok)
    }

    fn is_name(&self, ahead: usize) -> bool {
        self.tokens.get(ahead).is_some_and(|token| {
            token.text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
                && token.text != END
        })
    }

    fn name(&mut self) -> Result<Token, Error> {
        if self.is_name(0) { Ok(self.next()) } else { self.expected("a name") }
    }

    fn number(&mut self) -> Result<f64, Error> {
        let sign = if self.accept(&["-"]).is_some() { -1.0 } else { 1.0 };
        let Ok(value) = self.tokens[0].text.parse::<f64>() else { return self.expected("a value") };
        self.next();
        Ok(sign * value)
    }

    fn list<T>(
        &mut self,
        close: &str,
        item: fn(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut items = Vec::new();
        while self.accept(&[close]).is_none() {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// `{ item; item; }`
    fn block<T>(&mut self, item: fn(&mut Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        self.expect("{")?;
        let mut items = Vec::new();
        while self.accept(&["}"]).is_none() {
            items.push(item(self)?);
            self.expect(";")?;
        }
        Ok(items)
    }

    /// `name`, `var name` or `Struct name`
    fn declaration(&mut self) -> Result<Declaration, Error> {
        let is_typed = self.is_name(0) && self.is_name(1);
        let record =
            if is_typed { Some(self.next()) } else { None }.filter(|kind| kind.text != "var");
        Ok(Declaration { record, name: self.name()? })
    }

    fn size(&mut self) -> Result<i64, Error> {
        let Ok(size @ 1..) = self.tokens[0].text.parse::<i32>() else {
            return self.expected("a size");
        };
        self.next();
        Ok(size.into())
    }

    fn statement(&mut self) -> Result<Statement, Error> {
        if let Some(keyword) = self.accept(&["return"]) {
            let value = if self.tokens[0].text == ";" { None } else { Some(self.expression()?) };
            return Ok(Statement::Return(keyword, value));
        }
        if let Some(keyword) = self.accept(&["print"]) {
            return Ok(Statement::Print(keyword, self.expression()?));
        }
        if !self.is_name(0) || !self.is_name(1) {
            return self.expression().map(Statement::Evaluate);
        }
        let declaration = self.declaration()?;
        let shape = self.accept(&["<"]).map(|_| self.list(">", Self::size)).transpose()?;
        Ok(Statement::Let(declaration, shape, self.expect("=").and_then(|_| self.expression())?))
    }

    fn expression(&mut self) -> Result<Expression, Error> {
        self.chain(&["+", "-"], |parser| parser.chain(&["*", "/"], Self::access))
    }

    fn chain(
        &mut self,
        operators: &[&str],
        operand: fn(&mut Self) -> Result<Expression, Error>,
    ) -> Result<Expression, Error> {
        let mut left = operand(self)?;
        while let Some(operator) = self.accept(operators) {
            left = Expression::Binary(operator, Box::new([left, operand(self)?]));
        }
        Ok(left)
    }

    fn access(&mut self) -> Result<Expression, Error> {
        let mut record = self.atom()?;
        while self.accept(&["."]).is_some() {
            record = Expression::Field(Box::new(record), self.name()?);
        }
        Ok(record)
    }

    /// A number, or a list of literals of one shape.
    fn literal(&mut self) -> Result<(Vec<i64>, Vec<f64>), Error> {
        let Some(bracket) = self.accept(&["["]) else { return Ok((vec![], vec![self.number()?])) };
        let (shapes, elements): (Vec<_>, Vec<_>) =
            self.list("]", Self::literal)?.into_iter().unzip();
        match shapes.first() {
            Some(first) if shapes.iter().all(|shape| shape == first) => {
                Ok(([&[shapes.len() as i64], &first[..]].concat(), elements.concat()))
            }
            _ => bracket.error("a list needs one or more elements, all of one shape"),
        }
    }

    fn atom(&mut self) -> Result<Expression, Error> {
        let first = self.tokens[0].clone();
        if self.accept(&["("]).is_some() {
            self.expression().and_then(|inner| self.expect(")").map(|_| inner))
        } else if self.accept(&["{"]).is_some() {
            Ok(Expression::Struct(first, self.list("}", Self::expression)?))
        } else if self.name().is_err() {
            self.literal().map(|(shape, elements)| Expression::Tensor(first, shape, elements))
        } else if self.accept(&["("]).is_some() {
            Ok(Expression::Call(first, self.list(")", Self::expression)?))
        } else {
            Ok(Expression::Variable(first))
        }
    }
}
