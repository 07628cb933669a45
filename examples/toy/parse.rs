//! Text to a syntax tree.

use beaver_runtime::{Error, Location};

pub(crate) struct Function {
    pub(crate) name: Token,
    pub(crate) parameters: Vec<Token>,
    pub(crate) body: Vec<Statement>,
}

pub(crate) enum Statement {
    Let(Token, Expression),
    Assign(Token, Expression),
    Print(Token, Expression),
    Return(Token, Expression),
    For(Token, [Expression; 2], Vec<Statement>),
}

pub(crate) enum Expression {
    Array(Token, Vec<f64>),
    Variable(Token),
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

pub(crate) fn parse(file: &str, text: &str) -> Result<Vec<Function>, Error> {
    let mut tokens = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        let code = line.split('#').next().unwrap_or_default().trim_end();
        let mut rest = code.trim_start();
        while let Some(first) = rest.chars().next() {
            let before_range = rest.split("..").next().unwrap_or_default();
            let word = before_range
                .find(|c: char| !c.is_ascii_alphanumeric() && !"_.".contains(c))
                .unwrap_or(before_range.len());
            let length = if rest.starts_with("..") { 2 } else { word.max(first.len_utf8()) };
            let at = Location::new(file, number, (code.len() - rest.len() + 1) as u32);
            tokens.push(Token { text: rest[..length].to_owned(), at });
            rest = rest[length..].trim_start();
        }
    }
    let at = tokens.last().map_or_else(|| Location::new(file, 1, 1), |last| last.at.clone());
    tokens.push(Token { text: END.to_owned(), at });
    let (mut parser, mut functions) = (Parser { tokens: &tokens }, Vec::new());
    while parser.tokens[0].text != END {
        parser.expect("fn")?;
        let name = parser.name()?;
        parser.expect("(")?;
        functions.push(Function {
            name,
            parameters: parser.list(")", Parser::name)?,
            body: parser.block()?,
        });
    }
    if !functions.iter().any(|function| function.name.text == "main") {
        return parser.next().error("the program has no `main`");
    }
    Ok(functions)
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

    fn name(&mut self) -> Result<Token, Error> {
        let text = &self.tokens[0].text;
        let is_name = text.starts_with(|c: char| c.is_ascii_alphabetic()) && text != END;
        if is_name { Ok(self.next()) } else { self.expected("a name") }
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

    fn block(&mut self) -> Result<Vec<Statement>, Error> {
        self.expect("{")?;
        std::iter::from_fn(|| self.accept(&["}"]).is_none().then(|| self.statement())).collect()
    }

    fn statement(&mut self) -> Result<Statement, Error> {
        let first = self.name()?;
        let statement = match first.text.as_str() {
            "for" => {
                let (counter, _, from) = (self.name()?, self.expect("in")?, self.expression()?);
                self.expect("..")?;
                return Ok(Statement::For(counter, [from, self.expression()?], self.block()?));
            }
            "print" => Statement::Print(first, self.expression()?),
            "return" => Statement::Return(first, self.expression()?),
            "let" => {
                Statement::Let(self.name()?, self.expect("=").and_then(|_| self.expression())?)
            }
            _ => Statement::Assign(first, self.expect("=").and_then(|_| self.expression())?),
        };
        self.expect(";").map(|_| statement)
    }

    fn expression(&mut self) -> Result<Expression, Error> {
        self.chain(&["+", "-"], |parser| parser.chain(&["*", "/"], Self::atom))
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

    fn atom(&mut self) -> Result<Expression, Error> {
        let first = self.tokens[0].clone();
        if self.accept(&["("]).is_some() {
            self.expression().and_then(|inner| self.expect(")").map(|_| inner))
        } else if self.accept(&["["]).is_some() {
            let values = self.list("]", Self::number)?;
            if values.is_empty() {
                first.error("an array cannot be empty")
            } else {
                Ok(Expression::Array(first, values))
            }
        } else if self.name().is_err() {
            Ok(Expression::Array(first, vec![self.number()?]))
        } else if self.accept(&["("]).is_some() {
            Ok(Expression::Call(first, self.list(")", Self::expression)?))
        } else {
            Ok(Expression::Variable(first))
        }
    }
}
