//! Reads a format, in the language of ODS's `assemblyFormat`.
//!
//! An op or an item without a format gets a default one here, so the runtime has a single way.

#![allow(
    missing_docs,
    clippy::missing_errors_doc,
    reason = "only Beaver's own crates see these items"
)]

use super::elements::{Element, Typed};
use super::model::{Count, Field, Holds, Item, ItemForm, Op, Trait, needs_segments};
use super::spacing::spaced;
use crate::support::error::Problem;

const PUNCTUATION: [&str; 19] = [
    "->", ":", ",", "=", "<", ">", "(", ")", "{", "}", "[", "]", "?", "+", "*", "|", "-", "/",
    "...",
];
const DIRECTIVES: [&str; 15] = [
    "prop-dict",
    "oilist",
    "custom",
    "ref",
    "attr-dict",
    "attr-dict-with-keyword",
    "type",
    "functional-type",
    "qualified",
    "operands",
    "results",
    "regions",
    "successors",
    "params",
    "struct",
];

/// The format's tokens. Spacing between them means nothing, so the digest has them joined by one space.
pub fn syntax_tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start();
        let in_word = |c: char| c.is_alphanumeric() || "_-$".contains(c);
        let length = match text.chars().next() {
            None => return tokens,
            Some('`') => text[1..].find('`').map_or(text.len(), |end| end + 2),
            Some(first) if in_word(first) => text.find(|c| !in_word(c)).unwrap_or(text.len()),
            Some(other) => other.len_utf8(),
        };
        tokens.push(&text[..length]);
        text = &text[length..];
    }
}

/// The format of `op`: its own, or else the one that every op has.
pub(super) fn op_format(op: &Op) -> String {
    if let Some(own) = &op.syntax {
        return own.clone();
    }
    let bracketed = |group: &super::model::Group| {
        if group.count == Count::One {
            format!("${}", group.name)
        } else {
            format!("` ` `[` ${} `]`", group.name)
        }
    };
    let has_types = !op.operands.is_empty() || !op.results.is_empty();
    let parts = [
        op.symbol_name().map(|name| format!("${name}")),
        needs_segments(&op.operands)
            .then(|| op.operands.iter().map(bracketed).collect::<Vec<_>>().join(" `,` ")),
        (!needs_segments(&op.operands) && !op.operands.is_empty()).then(|| "operands".to_owned()),
        (!op.successors.is_empty()).then(|| "successors".to_owned()),
        Some(
            if has_types || op.regions.is_empty() { "attr-dict" } else { "attr-dict-with-keyword" }
                .to_owned(),
        ),
        has_types.then(|| "`:` functional-type(operands, results)".to_owned()),
        (!op.regions.is_empty()).then(|| "regions".to_owned()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

pub(super) fn item_format(item: &Item) -> &str {
    let is_bare =
        item.parameters.iter().all(|field| field.is_self_type) && item.form != ItemForm::Enum;
    item.syntax.as_deref().unwrap_or(if is_bare { "" } else { "`<` params `>`" })
}

/// An op whose text is not a format has no elements.
pub fn op_syntax(op: &Op) -> Result<Vec<Element>, Problem> {
    if op.has(Trait::Generic) || op.has(Trait::Parses) || op.has_function_text() {
        return Ok(Vec::new());
    }
    Reader::read(&op_format(op), Some(op), &op.attributes, op.is_ods)
}

pub fn item_syntax(item: &Item) -> Result<Vec<Element>, Problem> {
    Reader::read(item_format(item), None, &item.parameters, item.is_ods)
}

struct Reader<'a> {
    tokens: &'a [&'a str],
    op: Option<&'a Op>,
    fields: &'a [Field],
    is_ods: bool,
    /// How many `custom` directives have been read.
    directives: usize,
}

pub fn is_keyword(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_$.".contains(c))
}

fn with_commas(runs: impl Iterator<Item = Vec<Element>>) -> Vec<Element> {
    runs.collect::<Vec<_>>().join(&Element::Literal(",".to_owned()))
}

fn literal(quoted: &str) -> Result<Vec<Element>, Problem> {
    let text = quoted[1..].strip_suffix('`').ok_or_else(|| {
        Problem::new("a `` ` `` in the format is never closed", "end the literal with another")
    })?;
    match text {
        "" => Ok(vec![Element::Spacing("")]),
        "\n" | "\\n" => Ok(vec![Element::Spacing("\n")]),
        _ if text.bytes().all(|byte| byte == b' ') => Ok(vec![Element::Spacing(" "); text.len()]),
        _ if is_keyword(text) || PUNCTUATION.contains(&text) => {
            Ok(vec![Element::Literal(text.to_owned())])
        }
        _ => Err(Problem::new(
            format!("`{text}` cannot be a literal of a format"),
            format!("write one keyword, or one of {}", PUNCTUATION.join(" ")),
        )),
    }
}

impl<'a> Reader<'a> {
    fn eat(&mut self, wanted: &str) -> bool {
        let is_next = self.tokens.first() == Some(&wanted);
        self.tokens = &self.tokens[usize::from(is_next)..];
        is_next
    }

    fn unexpected(&self, wanted: &str) -> Problem {
        let found = self
            .tokens
            .first()
            .map_or("its end".to_owned(), |token| format!("`{}`", token.trim_matches('`')));
        Problem::new(
            format!("the format has {found} where {wanted} should be"),
            "put keywords and punctuation between backticks",
        )
    }

    fn expect(&mut self, wanted: &str) -> Result<(), Problem> {
        if self.eat(wanted) { Ok(()) } else { Err(self.unexpected(&format!("`{wanted}`"))) }
    }

    fn read(
        format: &str,
        op: Option<&Op>,
        fields: &[Field],
        is_ods: bool,
    ) -> Result<Vec<Element>, Problem> {
        let mut reader =
            Reader { tokens: &syntax_tokens(format), op, fields, is_ods, directives: 0 };
        let mut elements = Vec::new();
        while !reader.tokens.is_empty() {
            elements.extend(reader.elements()?);
        }
        let parameters = if op.is_none() { Some(fields) } else { None };
        Ok(if is_ods { spaced(elements, parameters) } else { elements })
    }

    /// The next element, or the several that a directive stands for.
    fn elements(&mut self) -> Result<Vec<Element>, Problem> {
        let is_element = |token: &&&str| {
            token.starts_with(['`', '$', '(']) || token.starts_with(char::is_alphabetic)
        };
        let Some(&token) = self.tokens.first().filter(is_element) else {
            return Err(self.unexpected("an element"));
        };
        self.tokens = &self.tokens[1..];

        Ok(vec![match (token, self.op) {
            _ if token.starts_with('`') => return literal(token),
            _ if token.starts_with('$') => self.variable(&token[1..])?,
            ("(", _) => self.group()?,
            ("qualified", _) => {
                let qualify = |inner| match inner {
                    Element::Field(_) | Element::Types(_) => Element::Qualified(Box::new(inner)),
                    other => other,
                };
                return Ok(self.bracketed(Self::elements)?.into_iter().map(qualify).collect());
            }
            ("custom", _) => self.custom()?,
            ("oilist", Some(_)) => self.clauses()?,
            ("prop-dict", Some(op)) if op.has(Trait::Properties) => Element::Properties,
            ("prop-dict", Some(_)) => {
                return Err(Problem::new(
                    "`prop-dict` shows properties, and this op has none",
                    "mark it `#[properties]`",
                ));
            }
            ("ref", _) => {
                return Err(Problem::new(
                    "`ref` stands only among the arguments of `custom`",
                    "remove it",
                ));
            }
            ("attr-dict" | "attr-dict-with-keyword", Some(_)) => {
                Element::Attributes { with_keyword: token != "attr-dict" }
            }
            ("operands", Some(_)) => Element::Operands,
            ("type", Some(_)) => Element::Types(self.bracketed(Self::typed)?),
            ("functional-type", Some(_)) => self.bracketed(|reader| {
                let inputs = reader.typed()?;
                reader.expect(",")?;
                Ok(Element::FunctionType(inputs, reader.typed()?))
            })?,
            ("regions", Some(op)) => {
                return Ok(with_commas(
                    (0..op.regions.len()).map(|region| vec![Element::Region(region)]),
                ));
            }
            ("successors", Some(op)) => return Ok(successors(op)),
            ("params", None) if self.is_ods => {
                Element::Entries { fields: self.parameters(), has_keys: false }
            }
            ("params", None) => {
                return Ok(with_commas(self.parameters().into_iter().map(|field| vec![field])));
            }
            ("struct", None) => {
                Element::Entries { fields: self.bracketed(Self::entries)?, has_keys: true }
            }
            _ if DIRECTIVES.contains(&token) => {
                return Err(Problem::new(
                    format!("`{token}` has no meaning here"),
                    "an op's format and a type's have different directives",
                ));
            }
            _ => {
                return Err(Problem::unknown(
                    format!("a format has no directive `{token}`"),
                    token,
                    DIRECTIVES,
                ));
            }
        }])
    }

    fn bracketed<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        self.expect("(")?;
        let inside = read(self)?;
        self.expect(")").map(|()| inside)
    }

    fn parameters(&self) -> Vec<Element> {
        (0..self.fields.len())
            .filter(|field| !self.fields[*field].is_self_type)
            .map(Element::Field)
            .collect()
    }

    fn entries(&mut self) -> Result<Vec<Element>, Problem> {
        if self.eat("params") {
            return Ok(self.parameters());
        }
        let mut fields = self.elements()?;
        while self.eat(",") {
            fields.extend(self.elements()?);
        }
        if fields.iter().any(|entry| entry.field().is_none()) {
            return Err(Problem::new(
                "`struct` holds only parameters",
                "write `struct(params)` or `struct($a, $b)`",
            ));
        }
        Ok(fields)
    }

    /// What follows `custom`.
    fn custom(&mut self) -> Result<Element, Problem> {
        self.expect("<")?;
        let [name, ">", "(", rest @ ..] = self.tokens else {
            return Err(Problem::new(
                "`custom` names a directive",
                "write `custom<Name>($argument, ..)`",
            ));
        };
        self.tokens = rest;
        let mut arguments = Vec::new();
        while !self.eat(")") {
            if !arguments.is_empty() {
                self.expect(",")?;
            }
            let is_reference = self.eat("ref");
            let read =
                if is_reference { self.bracketed(Self::elements)? } else { self.elements()? };
            let argument = match &read[..] {
                [Element::Qualified(inner)] => (**inner).clone(),
                [one] if one.is_part() => one.clone(),
                _ => {
                    return Err(Problem::new(
                        format!("an argument of `custom<{name}>` is not a variable or `type(..)`"),
                        "to handle more than those, give the whole of it `parse` and `print`",
                    ));
                }
            };
            arguments.push(if is_reference {
                Element::Reference(Box::new(argument))
            } else {
                argument
            });
        }
        self.directives += 1;
        Ok(Element::Custom { name: (*name).to_owned(), position: self.directives - 1, arguments })
    }

    /// What follows `oilist`.
    fn clauses(&mut self) -> Result<Element, Problem> {
        self.expect("(")?;
        let mut clauses = Vec::new();
        loop {
            let mut clause = Vec::new();
            while !matches!(self.tokens, ["|" | ")", ..]) {
                clause.extend(self.elements()?);
            }
            match clause[..] {
                [Element::Literal(_), Element::Field(field)]
                    if self.fields[field].holds == Holds::Unit =>
                {
                    clause[1] = Element::Flag(field);
                }
                [Element::Literal(_), ..] => {}
                _ => {
                    return Err(Problem::new(
                        "a clause of `oilist` starts with a keyword",
                        "put one before it, between backticks",
                    ));
                }
            }
            clauses.push(clause);
            if !self.eat("|") {
                return self.expect(")").map(|()| Element::Clauses(clauses));
            }
        }
    }

    fn typed(&mut self) -> Result<Typed, Problem> {
        let op = self.op.expect("only an op's format has types");
        let mut known =
            vec![("operands".to_owned(), Typed::Operands), ("results".to_owned(), Typed::Results)];
        known.extend(
            op.operands
                .iter()
                .zip(0..)
                .map(|(group, position)| (format!("${}", group.name), Typed::Operand(position))),
        );
        known.extend(
            op.results
                .iter()
                .zip(0..)
                .map(|(group, position)| (format!("${}", group.name), Typed::Result(position))),
        );
        let token = self.tokens.first().copied().unwrap_or_default();
        let found = known.iter().find(|(name, _)| self.eat(name)).map(|(_, typed)| *typed);
        found.ok_or_else(|| {
            Problem::unknown(
                format!("`{token}` is not an operand or a result"),
                token,
                known.iter().map(|(name, _)| name.as_str()),
            )
        })
    }

    fn variable(&self, name: &str) -> Result<Element, Problem> {
        let mut known: Vec<_> = self
            .fields
            .iter()
            .zip(0..)
            .map(|(field, position)| (field.name.as_str(), Element::Field(position)))
            .collect();
        if let Some(op) = self.op {
            if op.results.iter().any(|result| result.name == name) {
                return Err(Problem::new(
                    format!("a format shows only the type of the result `{name}`"),
                    format!("write `type(${name})`"),
                ));
            }
            known.extend(
                op.operands
                    .iter()
                    .zip(0..)
                    .map(|(group, position)| (group.name.as_str(), Element::Operand(position))),
            );
            known.extend(
                op.regions
                    .iter()
                    .zip(0..)
                    .map(|(region, position)| (region.name.as_str(), Element::Region(position))),
            );
            known.extend(
                op.successors
                    .iter()
                    .zip(0..)
                    .map(|(group, position)| (group.name.as_str(), Element::Successor(position))),
            );
        }
        let found =
            known.iter().find(|(known, _)| *known == name).map(|(_, element)| element.clone());
        found.ok_or_else(|| {
            Problem::unknown(
                format!("the format names `${name}`, which is not declared"),
                name,
                known.iter().map(|(name, _)| *name),
            )
        })
    }

    /// What follows the `(` of `( .. ^ .. )?` or `( .. ^ .. ):( .. )?`.
    fn group(&mut self) -> Result<Element, Problem> {
        let mut anchors = Vec::new();
        let then = self.branch(&mut anchors)?;
        let in_then = anchors.len();
        let mut otherwise = Vec::new();
        if self.eat(":") {
            self.expect("(")?;
            otherwise = self.branch(&mut anchors)?;
        }
        self.expect("?")?;
        match (anchors.pop(), anchors.is_empty() && !then.is_empty()) {
            (Some(anchor), true) => Ok(Element::Group {
                then,
                otherwise,
                anchor: Box::new(anchor),
                is_inverted: in_then == 0,
            }),
            _ => Err(Problem::new(
                "an optional group needs exactly one anchor",
                "put `^` after the variable that decides whether it is there",
            )),
        }
    }

    fn branch(&mut self, anchors: &mut Vec<Element>) -> Result<Vec<Element>, Problem> {
        let mut elements = Vec::new();
        while !self.eat(")") {
            elements.extend(self.elements()?);
            if !self.eat("^") {
                continue;
            }
            anchors.extend(elements.last().cloned());
            let has_literal = elements.iter().any(|element| matches!(element, Element::Literal(_)));
            if let Some(last) = elements.last_mut()
                && let Element::Field(field) = *last
                && has_literal
                && self.is_flag(&self.fields[field])
            {
                *last = Element::Flag(field);
            }
        }
        Ok(elements)
    }

    fn is_flag(&self, field: &Field) -> bool {
        field.holds == Holds::Unit
            || (field.holds == Holds::Bool && !self.is_ods && field.default.is_none())
    }
}

/// Fixed successors stand between commas. Any that vary have brackets, so that none is mistaken for the next.
fn successors(op: &Op) -> Vec<Element> {
    let bracket = |text: &str| Element::Literal(text.to_owned());
    with_commas(op.successors.iter().enumerate().map(|(position, group)| match group.count {
        Count::One => vec![Element::Successor(position)],
        _ if op.is_ods => vec![Element::Successor(position)],
        _ => vec![Element::Spacing(" "), bracket("["), Element::Successor(position), bracket("]")],
    }))
}
