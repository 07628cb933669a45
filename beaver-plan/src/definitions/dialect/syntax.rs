//! Reads `#[syntax = ".."]`, which is the commonly used part of the assembly format of MLIR's ODS.
//!
//! The result is a list of elements, which the runtime interprets both to parse and to print. An op without a format
//! gets a default one here, so the runtime has a single way.

#![allow(
    missing_docs,
    clippy::missing_errors_doc,
    reason = "only Beaver's own crates see these items"
)]

use super::model::{Count, Field, Item, ItemForm, Op, SYMBOL_NAME, Trait, needs_segments};
use crate::support::error::Problem;

/// The values whose types an element stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Typed {
    Operand(usize),
    Result(usize),
    Operands,
    Results,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Element {
    /// A keyword or punctuation.
    Literal(String),
    /// Nothing, a space or a line break, in place of the usual spacing.
    Spacing(&'static str),
    Operand(usize),
    Operands,
    /// An op's attribute, or an item's parameter.
    Field(usize),
    Region(usize),
    Successor(usize),
    Types(Typed),
    FunctionType(Typed, Typed),
    Attributes {
        with_keyword: bool,
    },
    /// `then` is there if its element at `anchor` has something to show.
    Group {
        then: Vec<Element>,
        anchor: usize,
        otherwise: Vec<Element>,
    },
}

const PUNCTUATION: [&str; 16] =
    ["->", ":", ",", "=", "<", ">", "(", ")", "{", "}", "[", "]", "?", "+", "*", "|"];
const DIRECTIVES: [&str; 11] = [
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
        op.has(Trait::Symbol).then(|| format!("${SYMBOL_NAME}")),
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
    let is_bare = item.parameters.is_empty() && item.form != ItemForm::Enum;
    item.syntax.as_deref().unwrap_or(if is_bare { "" } else { "`<` params `>`" })
}

pub fn op_syntax(op: &Op) -> Result<Vec<Element>, Problem> {
    Reader { tokens: &syntax_tokens(&op_format(op)), op: Some(op), fields: &op.attributes }.whole()
}

pub fn item_syntax(item: &Item) -> Result<Vec<Element>, Problem> {
    Reader { tokens: &syntax_tokens(item_format(item)), op: None, fields: &item.parameters }.whole()
}

struct Reader<'a> {
    tokens: &'a [&'a str],
    op: Option<&'a Op>,
    fields: &'a [Field],
}

fn with_commas(runs: impl Iterator<Item = Vec<Element>>) -> Vec<Element> {
    runs.collect::<Vec<_>>().join(&Element::Literal(",".to_owned()))
}

fn literal(quoted: &str) -> Result<Element, Problem> {
    let text = quoted[1..].strip_suffix('`').ok_or_else(|| {
        Problem::new("a `` ` `` in the format is never closed", "end the literal with another")
    })?;
    let is_keyword = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_$.".contains(c));
    match text {
        "" => Ok(Element::Spacing("")),
        " " => Ok(Element::Spacing(" ")),
        "\n" | "\\n" => Ok(Element::Spacing("\n")),
        _ if is_keyword || PUNCTUATION.contains(&text) => Ok(Element::Literal(text.to_owned())),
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

    fn whole(mut self) -> Result<Vec<Element>, Problem> {
        let mut elements = Vec::new();
        while !self.tokens.is_empty() {
            elements.extend(self.elements()?);
        }
        Ok(elements)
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
        let fields = self.fields.iter().enumerate();
        Ok(vec![match (token, self.op) {
            _ if token.starts_with('`') => literal(token)?,
            _ if token.starts_with('$') => self.variable(&token[1..])?,
            ("(", _) => self.group()?,
            ("qualified", _) => return self.bracketed(Self::elements),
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
            ("params", None) => {
                return Ok(with_commas(fields.map(|(field, _)| vec![Element::Field(field)])));
            }
            ("struct", None) => {
                self.bracketed(|reader| reader.expect("params"))?;
                let entry = |(position, field): (usize, &Field)| {
                    vec![
                        Element::Literal(field.name.clone()),
                        Element::Literal("=".to_owned()),
                        Element::Field(position),
                    ]
                };
                return Ok(with_commas(fields.map(entry)));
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
        let mut then = Vec::new();
        let mut anchors = Vec::new();
        let mut otherwise = Vec::new();
        while !self.eat(")") {
            then.extend(self.elements()?);
            if self.eat("^") {
                anchors.push(then.len().saturating_sub(1));
            }
        }
        if self.eat(":") {
            self.expect("(")?;
            while !self.eat(")") {
                otherwise.extend(self.elements()?);
            }
        }
        self.expect("?")?;
        match anchors[..] {
            [anchor] if !then.is_empty() => Ok(Element::Group { then, anchor, otherwise }),
            _ => Err(Problem::new(
                "an optional group needs exactly one anchor",
                "put `^` after the variable that decides whether it is there",
            )),
        }
    }
}

/// Fixed successors stand between commas. Any that vary have brackets, so that none is mistaken for the next.
fn successors(op: &Op) -> Vec<Element> {
    let bracket = |text: &str| Element::Literal(text.to_owned());
    with_commas(op.successors.iter().enumerate().map(|(position, group)| match group.count {
        Count::One => vec![Element::Successor(position)],
        _ => vec![Element::Spacing(" "), bracket("["), Element::Successor(position), bracket("]")],
    }))
}

/// `elements`, and all that is inside their groups.
pub fn flattened(elements: &[Element]) -> Vec<&Element> {
    let mut all = Vec::new();
    for element in elements {
        all.push(element);
        if let Element::Group { then, otherwise, .. } = element {
            all.extend([flattened(then), flattened(otherwise)].concat());
        }
    }
    all
}
