//! Reads a format's literals, fields and optional groups, and with them a declared type or attribute.

use super::print_item::{has_short_form, is_flag};
use crate::ffi::{Attr, Declared, Loaded, Parsed, Parser, Reported, SourcePosition};
use crate::ir::{declared_attribute, details_of, is_held};
use beaver_plan::__internal::dialect::{Element, Field, Holds, ItemForm};
use beaver_plan::__internal::{closest, quoted_list};

fn is_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_$.".contains(byte)
}

fn next_word(parser: &Parser<'_>) -> String {
    parser.upcoming().take_while(is_in_name).map(char::from).collect()
}

pub(super) fn expected(parser: &Parser<'_>, what: &str) -> Reported {
    parser.error(parser.end_of_line().unwrap_or(parser.position()), &format!("expected {what}"))
}

/// Whether the next token starts something that follows this op: its location, another op, or a block.
pub(super) fn is_after_op(parser: &Parser<'_>) -> bool {
    let after =
        |is_skipped: fn(&u8) -> bool| parser.upcoming().skip(1).find(|byte| !is_skipped(byte));
    match parser.upcoming().next() {
        Some(b'l') => parser.upcoming().take(4).eq(*b"loc("),
        _ if parser.end_of_line().is_none() => false,
        Some(b'%') => after(|byte| is_in_name(byte) || b"%-:, ".contains(byte)) == Some(b'='),
        Some(b'^') => matches!(after(|byte| is_in_name(byte) || *byte == b'-'), Some(b':' | b'(')),
        Some(b'"') => after(|byte| is_in_name(byte) || *byte == b'"') == Some(b'('),
        _ => false,
    }
}

/// Reads the fields of one op, type or attribute.
pub(super) struct Fields<'p, 'c> {
    parser: &'p Parser<'c>,
    dialect: &'c Loaded,
    fields: &'c [Field],
    /// What has been read, as a parameter would hold it.
    pub(super) values: Vec<Option<Attr<'c>>>,
}

/// What ops and items share in following a format.
pub(super) trait Reader<'p, 'c: 'p> {
    fn fields(&mut self) -> &mut Fields<'p, 'c>;

    /// Reads a variable or a directive, and returns whether it was there. Only if it `may_be_absent` is that no error.
    fn variable(&mut self, element: &Element, may_be_absent: bool) -> Parsed<bool>;

    fn element(&mut self, element: &Element, may_be_absent: bool) -> Parsed<bool> {
        let parser = self.fields().parser;
        match element {
            Element::Literal(text) if parser.eat(text) => Ok(true),
            Element::Literal(_) if may_be_absent => Ok(false),
            Element::Literal(text) => Err(expected(parser, &format!("`{text}`"))),
            Element::Spacing(_) => Ok(true),
            Element::Group { then, anchor, otherwise } => {
                self.group(then, *anchor, otherwise).map(|()| true)
            }
            _ => self.variable(element, may_be_absent),
        }
    }

    fn elements(&mut self, elements: &[Element]) -> Parsed<()> {
        for element in elements {
            self.element(element, false)?;
        }
        Ok(())
    }

    /// A group is there if its first element is.
    fn group(&mut self, then: &[Element], anchor: usize, otherwise: &[Element]) -> Parsed<()> {
        let first = then.iter().position(|element| !matches!(element, Element::Spacing(_)));
        let is_flag = is_flag(self.fields().fields, then, anchor);
        for (position, element) in then.iter().enumerate() {
            if let Element::Field(field) = *element
                && is_flag
            {
                let fields = self.fields();
                fields.values[field] = Some(fields.parser.context().boolean(true));
            } else if !self.element(element, Some(position) == first)? && Some(position) == first {
                if let Element::Field(field) = then[anchor] {
                    self.fields().leave_out(field);
                }
                return self.elements(otherwise);
            }
        }
        Ok(())
    }
}

impl<'p, 'c> Fields<'p, 'c> {
    pub(super) fn new(parser: &'p Parser<'c>, dialect: &'c Loaded, fields: &'c [Field]) -> Self {
        Self { parser, dialect, fields, values: vec![None; fields.len()] }
    }

    fn leave_out(&mut self, field: usize) {
        let context = self.parser.context();
        self.values[field] = Some(if self.fields[field].holds == Holds::Bool {
            context.boolean(false)
        } else {
            context.array(&[])
        });
    }

    pub(super) fn read(&mut self, position: usize, may_be_absent: bool) -> Parsed<bool> {
        let Field { name, holds, .. } = &self.fields[position];
        self.values[position] = match may_be_absent {
            true if is_after_op(self.parser) => None,
            true => self.held(holds, name, true)?,
            false => Some(self.required(holds, name)?),
        };
        Ok(self.values[position].is_some())
    }

    fn required(&self, holds: &Holds, name: &str) -> Parsed<Attr<'c>> {
        self.held(holds, name, false)?
            .ok_or_else(|| expected(self.parser, &self.wanted(holds, name)))
    }

    fn wanted(&self, holds: &Holds, name: &str) -> String {
        match holds {
            Holds::Declared(item)
                if let cases @ [_, ..] =
                    &declared_attribute(self.parser.context(), self.dialect, item).item().cases
                        [..] =>
            {
                format!("one of {} for `{name}`", quoted_list(cases))
            }
            _ => format!("{} for `{name}`", self.dialect.described.holds(holds)),
        }
    }

    /// Reads nothing if no such value starts here.
    fn held(&self, holds: &Holds, name: &str, may_be_absent: bool) -> Parsed<Option<Attr<'c>>> {
        let parser = self.parser;
        let context = self.parser.context();
        let start = self.parser.position();
        let value = match (holds, parser.upcoming().next()) {
            (Holds::Bool, _) => [true, false]
                .into_iter()
                .find(|value| parser.eat(&value.to_string()))
                .map(|value| context.boolean(value)),
            (Holds::Integer, Some(b'-' | b'0'..=b'9')) => Some(context.i64(parser.integer()?)),
            (Holds::Float, Some(b'-' | b'0'..=b'9')) => context.f64_type().float(parser.float()?),
            (Holds::Text, Some(b'"')) => Some(parser.string()?),
            (Holds::Type, _) => parser.optional_type()?.map(|ty| ty.to_attribute()),
            (Holds::Attribute, _)
            | (Holds::Symbol, Some(b'@'))
            | (Holds::Declared(_), Some(b'#')) => parser.attribute(may_be_absent)?,
            (Holds::Declared(item), next) => {
                match declared_attribute(context, self.dialect, item) {
                    declared if next == Some(b'<') && has_short_form(declared) => {
                        Some(parse_parameters(declared, parser, start)?)
                    }
                    declared => case(declared, parser),
                }
            }
            (Holds::List(inner), _) if parser.eat("[") => {
                let mut all = Vec::new();
                while !parser.eat("]") {
                    if !all.is_empty() && !parser.eat(",") {
                        return Err(expected(parser, "`,` or `]`"));
                    }
                    all.push(self.required(inner, name)?);
                }
                Some(context.array(&all))
            }
            (Holds::Optional(_), _) if parser.eat("?") => Some(context.array(&[])),
            (Holds::Optional(inner), _) => {
                self.held(inner, name, may_be_absent)?.map(|only| context.array(&[only]))
            }
            _ => None,
        };
        match value {
            Some(value) if !is_held(self.dialect, holds, value) => {
                Err(parser.error(start, &format!("expected {}", self.wanted(holds, name))))
            }
            _ => Ok(value),
        }
    }
}

impl<'p, 'c> Reader<'p, 'c> for Fields<'p, 'c> {
    fn fields(&mut self) -> &mut Self {
        self
    }

    fn variable(&mut self, element: &Element, may_be_absent: bool) -> Parsed<bool> {
        let Element::Field(field) = element else {
            unreachable!("only an op's format has other elements")
        };
        self.read(*field, may_be_absent)
    }
}

/// Reads one of an enum's cases, if one is next.
fn case<'c>(declared: Declared<'c>, parser: &Parser<'c>) -> Option<Attr<'c>> {
    let case = declared.item().cases.iter().find(|case| parser.eat(case))?;
    let context = parser.context();
    Some(declared.make(context, &[context.string(case)]))
}

/// Reads what follows the name of an item, which began at `start`.
fn parse_parameters<'c>(
    declared: Declared<'c>,
    parser: &Parser<'c>,
    start: SourcePosition,
) -> Parsed<Attr<'c>> {
    let item = declared.item();
    let mut fields = Fields::new(parser, declared.dialect, &item.parameters);
    if item.form == ItemForm::Enum {
        fields.element(&Element::Literal("<".to_owned()), false)?;
        let case = case(declared, parser)
            .ok_or_else(|| expected(parser, &format!("one of {}", quoted_list(&item.cases))))?;
        return fields.element(&Element::Literal(">".to_owned()), false).map(|_| case);
    }
    fields.elements(&declared.dialect.item_formats[declared.position])?;
    let values: Vec<_> = fields.values.into_iter().flatten().collect();
    declared.make_verified(parser.context(), &values).map_err(|error| {
        parser.location(start).raise(&error.summary(), details_of(&error));
        Reported
    })
}

pub(super) fn parse_item<'c>(
    dialect: &'c Loaded,
    parser: &Parser<'c>,
    is_type: bool,
) -> Parsed<Attr<'c>> {
    let definition = &dialect.described.definition;
    let start = parser.position();
    let name = next_word(parser);
    let position = definition.item(&name, is_type);
    let Some(position) = (if position.is_some() && parser.eat(&name) { position } else { None })
    else {
        let known = definition.items.iter().filter(|item| (item.form == ItemForm::Type) == is_type);
        let help = closest(&name, known.map(|item| item.name.as_str()))
            .map(|nearest| format!("; did you mean `{nearest}`?"));
        let what = if is_type { "type" } else { "attribute" };
        let message = format!(
            "the dialect `{}` has no {what} `{name}`{}",
            definition.name,
            help.unwrap_or_default()
        );
        return Err(parser.error(start, &message));
    };
    let item = parse_parameters(dialect.at(position), parser, start)?;
    if parser.is_at_end() {
        Ok(item)
    } else {
        Err(expected(parser, &format!("the end of `{}.{name}`", definition.name)))
    }
}
