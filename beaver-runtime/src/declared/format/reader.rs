//! Reads a format's literals, fields, optional groups and clauses, for ops and items alike.

use super::read_value::{ValueReader, expected};
use super::write_value::Place;
use crate::declared::text::parts::Part;
use crate::ffi::{Attr, Parsed, Parser};
use crate::ir::{Builder, Given, Session};
use crate::support::Result;
use beaver_plan::__internal::dialect::{Element, Field, Holds, flattened};
use beaver_plan::__internal::quoted_list;
use smallvec::SmallVec;

pub(super) fn is_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_$.".contains(byte)
}

/// Whether the next token starts something that follows this op: its location, another op, or a block.
pub(super) fn is_after_op(parser: &Parser<'_>) -> bool {
    let after =
        |is_skipped: fn(&u8) -> bool| parser.upcoming().skip(1).find(|byte| !is_skipped(byte));
    match parser.peek() {
        Some(b'l') => parser.upcoming().take(4).eq(*b"loc("),
        _ if parser.end_of_line().is_none() => false,
        Some(b'%') => after(|byte| is_in_name(byte) || b"%-:, ".contains(byte)) == Some(b'='),
        Some(b'^') => matches!(after(|byte| is_in_name(byte) || *byte == b'-'), Some(b':' | b'(')),
        Some(b'"') => after(|byte| is_in_name(byte) || *byte == b'"') == Some(b'('),
        _ => false,
    }
}

/// The fields of one op, type or attribute.
pub(super) struct Fields<'p, 'c> {
    pub(super) parser: &'p Parser<'c>,
    place: Place<'c>,
    fields: &'c [Field],
    /// What has been read. An optional field has the value itself, if it is there.
    pub(super) values: SmallVec<[Option<Attr<'c>>; 4]>,
}

/// What ops and items share in following a format.
pub(super) trait Reader<'p, 'c: 'p> {
    fn fields(&mut self) -> &mut Fields<'p, 'c>;

    /// Reads a variable or a directive, and returns whether it was there. Only if it `may_be_absent` is that no error.
    fn variable(
        &mut self,
        element: &'c Element,
        may_be_absent: bool,
        is_qualified: bool,
    ) -> Parsed<bool>;

    fn element(&mut self, element: &'c Element, may_be_absent: bool) -> Parsed<bool> {
        let parser = self.fields().parser;
        match element {
            Element::Literal(text) if parser.eat(text) => {}
            Element::Literal(_) if may_be_absent => return Ok(false),
            Element::Literal(text) => return Err(expected(parser, &format!("`{text}`"))),
            Element::Spacing(_) => {}
            Element::Flag(field) => self.fields().raise(*field),
            Element::Group { then, otherwise, .. } => return self.group(then, otherwise),
            Element::Clauses(clauses) => self.clauses(clauses)?,
            Element::Entries { fields, has_keys } => {
                return self.fields().entries(fields, *has_keys, may_be_absent);
            }
            Element::Qualified(inner) => return self.variable(inner, may_be_absent, true),
            _ => return self.variable(element, may_be_absent, false),
        }
        Ok(true)
    }

    fn elements(&mut self, elements: &'c [Element]) -> Parsed<()> {
        let parser = self.fields().parser;
        for element in elements {
            // Half of a format is literals, which a call of `element` would make twice as slow.
            if !matches!(element, Element::Literal(text) if parser.eat(text)) {
                self.element(element, false)?;
            }
        }
        Ok(())
    }

    /// A group is there if its first element is.
    fn group(&mut self, then: &'c [Element], otherwise: &'c [Element]) -> Parsed<bool> {
        let first =
            then.iter().position(|element| !matches!(element, Element::Spacing(_))).unwrap_or(0);
        let is_there = self.element(&then[first], true)?;
        self.fields().leave_out(if is_there { otherwise } else { then });
        self.elements(if is_there { &then[first + 1..] } else { otherwise })?;
        Ok(is_there)
    }

    fn clauses(&mut self, clauses: &'c [Vec<Element>]) -> Parsed<()> {
        let parser = self.fields().parser;
        let mut is_read = vec![false; clauses.len()];
        loop {
            let start = parser.position();
            let opens = |(position, clause): (usize, &'c Vec<Element>)| {
                let mut rest = clause.iter();
                match rest.find(|element| !matches!(element, Element::Spacing(_))) {
                    Some(Element::Literal(keyword)) if parser.eat(keyword) => {
                        Some((position, keyword, rest.as_slice()))
                    }
                    _ => None,
                }
            };
            let Some((position, keyword, rest)) = clauses.iter().enumerate().find_map(opens) else {
                break;
            };
            if std::mem::replace(&mut is_read[position], true) {
                return Err(parser.error(start, &format!("the clause `{keyword}` is given twice")));
            }
            self.elements(rest)?;
        }
        for (clause, _) in clauses.iter().zip(is_read).filter(|(_, is_read)| !is_read) {
            self.fields().leave_out(clause);
        }
        Ok(())
    }
}

impl<'p, 'c> Fields<'p, 'c> {
    #[inline]
    pub(super) fn new(parser: &'p Parser<'c>, place: Place<'c>, fields: &'c [Field]) -> Self {
        let count = fields.len();
        let values = if count <= 4 {
            SmallVec::from_buf_and_len([None; 4], count)
        } else {
            SmallVec::from_elem(None, count)
        };
        Self { parser, place, fields, values }
    }

    fn raise(&mut self, field: usize) {
        let context = self.parser.context();
        self.values[field] = Some(if self.fields[field].holds == Holds::Unit {
            context.unit()
        } else {
            context.boolean(true)
        });
    }

    /// A truth value or a list that has no default is false or empty where the text leaves it out.
    fn leave_out(&mut self, elements: &[Element]) {
        let is_implied = |field: &Field| {
            field.is_required() && matches!(field.holds, Holds::Bool | Holds::List(_))
        };
        if !self.fields.iter().any(is_implied) {
            return;
        }
        let context = self.parser.context();
        for position in flattened(elements).into_iter().filter_map(Element::field) {
            let field = &self.fields[position];
            if is_implied(field) && self.values[position].is_none() {
                self.values[position] = Some(if field.holds == Holds::Bool {
                    context.boolean(false)
                } else {
                    context.array(&[])
                });
            }
        }
    }

    pub(super) fn read(
        &mut self,
        position: usize,
        may_be_absent: bool,
        is_qualified: bool,
    ) -> Parsed<bool> {
        let field = &self.fields[position];
        let reader = ValueReader {
            parser: self.parser,
            place: Place { is_qualified, ..self.place },
            name: &field.name,
        };
        let is_optional = matches!(field.holds, Holds::Optional(_));
        let value = if may_be_absent || (is_optional && self.place.is_ods) {
            if is_after_op(self.parser) { None } else { reader.optional(&field.holds, true)? }
        } else {
            Some(reader.required(&field.holds)?)
        };
        self.values[position] =
            if is_optional { value.and_then(|array| array.element(0)) } else { value };
        Ok(value.is_some())
    }

    /// The entry whose key is next, which it reads.
    fn keyed(&self, entries: &'c [Element]) -> Option<&'c Element> {
        entries.iter().find(|entry| {
            entry.field().is_some_and(|field| self.parser.eat(&self.fields[field].name))
        })
    }

    fn entries(
        &mut self,
        entries: &'c [Element],
        has_keys: bool,
        may_be_absent: bool,
    ) -> Parsed<bool> {
        let parser = self.parser;
        let keys = |fields: &[Field]| {
            quoted_list(entries.iter().filter_map(Element::field).map(|field| &fields[field].name))
        };
        let mut read = SmallVec::<[usize; 8]>::new();
        let mut unread = entries.iter();
        while read.len() < entries.len() && (read.is_empty() || parser.eat(",")) {
            let start = parser.position();
            let entry = if has_keys { self.keyed(entries) } else { unread.next() };
            let Some((entry, field)) = entry.and_then(|entry| Some((entry, entry.field()?))) else {
                if read.is_empty()
                    && !parser
                        .peek()
                        .is_some_and(|next| next.is_ascii_alphabetic() && !may_be_absent)
                {
                    break;
                }
                return Err(expected(parser, &format!("one of {}", keys(self.fields))));
            };
            if read.contains(&field) {
                return Err(
                    parser.error(start, &format!("`{}` is given twice", self.fields[field].name))
                );
            }
            if has_keys && !parser.eat("=") {
                return Err(expected(parser, "`=`"));
            }
            let is_optional = !has_keys && read.is_empty() && !self.fields[field].is_required();
            if !self.read(field, is_optional, matches!(entry, Element::Qualified(_)))? {
                break;
            }
            read.push(field);
        }
        Ok(!read.is_empty())
    }

    /// What a `ref` gives a directive.
    pub(super) fn part<'a>(&self, position: usize, session: &'a Session) -> Part<'a> {
        Part::field(self.place.dialect, &self.fields[position], self.values[position], session)
    }

    /// Keeps what a directive has parsed for a field, and returns whether there is anything.
    pub(super) fn set<'a>(
        &mut self,
        position: usize,
        given: &Given<'a>,
        builder: &Builder<'a>,
    ) -> Result<bool> {
        let field = &self.fields[position];
        let dialect = builder
            .session
            .context
            .declared(self.place.dialect.name())
            .expect("it is being parsed");
        // The getter of an optional field with a default has no `Option`, and so neither has the directive.
        let holds = if field.default.is_some() { field.present() } else { &field.holds };
        self.values[position] = builder.field_value(dialect.into(), holds, given)?;
        Ok(self.values[position].is_some())
    }
}
