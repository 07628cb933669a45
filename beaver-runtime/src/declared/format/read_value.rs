//! Reads one attribute of an op, or one parameter of an item. It takes the longer spellings of each too.

use super::cases::read_case;
use super::short::{Kind, kind_named, read_short, sole_kind, starts_with_bracket};
use super::write_value::Place;
use crate::ffi::{Attr, Declared, Parsed, Parser, Reported};
use crate::ir::{declared_attribute, integer_type, is_held};
use beaver_plan::__internal::dialect::{Holds, ItemForm};
use beaver_plan::__internal::quoted_list;

pub(super) fn expected(parser: &Parser<'_>, what: &str) -> Reported {
    parser.error(parser.end_of_line().unwrap_or(parser.position()), &format!("expected {what}"))
}

/// Reads one of a plain enum's cases, if one is next.
pub(super) fn read_plain_case<'c>(
    declared: Declared<'c>,
    parser: &Parser<'c>,
) -> Parsed<Option<Attr<'c>>> {
    let context = parser.context();
    let position = read_case(declared.item(), parser)?;
    Ok(position.map(|position| {
        declared.make(context, &[context.string(&declared.item().cases[position as usize])])
    }))
}

/// Reads a value of one field, or nothing if no such value starts here.
pub(super) struct ValueReader<'p, 'c> {
    pub(super) parser: &'p Parser<'c>,
    pub(super) place: Place<'c>,
    pub(super) name: &'p str,
}

impl<'c> ValueReader<'_, 'c> {
    pub(super) fn required(&self, holds: &'c Holds) -> Parsed<Attr<'c>> {
        self.optional(holds, false)?.ok_or_else(|| expected(self.parser, &self.wanted(holds)))
    }

    fn wanted(&self, holds: &Holds) -> String {
        let dialect = self.place.dialect;
        let cases = match holds {
            Holds::Declared(item) => {
                &declared_attribute(self.parser.context(), dialect, item).item().cases[..]
            }
            Holds::Case(item, _) => &dialect.described.definition.items[*item].cases,
            _ => &[],
        };
        match cases {
            [] => format!("{} for `{}`", dialect.described.holds(holds), self.name),
            _ => format!("one of {} for `{}`", quoted_list(cases), self.name),
        }
    }

    /// Reads what follows a `[`.
    fn bracketed(
        &self,
        inner: &Holds,
        read: impl Fn() -> Parsed<Option<Attr<'c>>>,
    ) -> Parsed<Vec<Attr<'c>>> {
        let mut all = Vec::new();
        while !self.parser.eat("]") {
            if !all.is_empty() && !self.parser.eat(",") {
                return Err(expected(self.parser, "`,` or `]`"));
            }
            all.push(read()?.ok_or_else(|| expected(self.parser, &self.wanted(inner)))?);
        }
        Ok(all)
    }

    /// Reads elements with commas between them. A comma before anything else is the format's own.
    fn bare_list(&self, inner: &'c Holds) -> Parsed<Attr<'c>> {
        let mut all = Vec::from_iter(self.optional(inner, true)?);
        while !all.is_empty() && !self.is_before_key() && self.parser.eat(",") {
            all.push(self.required(inner)?);
        }
        Ok(self.parser.context().array(&all))
    }

    /// Whether the text goes on with `, key =`.
    fn is_before_key(&self) -> bool {
        let is_skipped =
            |byte: &u8| byte.is_ascii_alphanumeric() || byte.is_ascii_whitespace() || *byte == b'_';
        self.parser.upcoming().skip(1).find(|byte| !is_skipped(byte)) == Some(b'=')
    }

    /// Reads a short form. One that may be absent is there only if a bracket or a case starts it.
    fn short(
        &self,
        kind: Kind<'_>,
        is_type: bool,
        may_be_absent: bool,
    ) -> Parsed<Option<Attr<'c>>> {
        let parser = self.parser;
        let owner = parser.context().declared(kind.0);
        let item = owner
            .and_then(|owner| Some(owner.at(owner.described.definition.item(kind.1, is_type)?)));
        let starts = match (parser.peek(), item) {
            (Some(b'<' | b'(' | b'[' | b'{' | b'"'), _) if self.place.is_ods => {
                parser.peek() == Some(b'<')
                    || !may_be_absent
                    || item.is_some_and(|item| self.may_start(item))
            }
            (Some(b'<'), Some(item)) => starts_with_bracket(item) || item.item().is_hand_written,
            (next, _) if !self.place.is_ods => next == Some(b'<'),
            (None | Some(b'>' | b')' | b']' | b'}' | b',' | b':'), _) => false,
            (_, item) => !may_be_absent || item.is_some_and(|item| self.may_start(item)),
        };
        if starts { read_short(parser, kind, is_type).map(Some) } else { Ok(None) }
    }

    /// Whether the next token is the first literal of an item's format, or a case of the enum that it starts with.
    fn may_start(&self, item: Declared<'c>) -> bool {
        use beaver_plan::__internal::dialect::Element;
        let is_next = |text: &str| self.parser.upcoming().take(text.len()).eq(text.bytes());
        let format = &item.dialect.item_formats[item.position];
        match format.iter().find(|element| !matches!(element, Element::Spacing(_))) {
            Some(Element::Literal(first)) => is_next(first),
            Some(Element::Field(field))
                if let Holds::Case(cases, _) = item.item().parameters[*field].holds =>
            {
                item.dialect.described.definition.items[cases]
                    .cases
                    .iter()
                    .any(|case| is_next(case))
            }
            _ => false,
        }
    }

    fn unchecked(&self, holds: &'c Holds, may_be_absent: bool) -> Parsed<Option<Attr<'c>>> {
        let Self { parser, place, .. } = *self;
        let context = parser.context();
        let next = parser.peek();
        let is_number = matches!(next, Some(b'-' | b'0'..=b'9'));
        let number = |ty| if is_number { parser.attribute_of(ty).map(Some) } else { Ok(None) };
        Ok(match (holds, next) {
            (Holds::Bool, Some(b'0' | b'1')) if place.is_ods => {
                Some(context.boolean(parser.integer()? != 0))
            }
            (Holds::Bool, _) => [("true", true), ("false", false)]
                .into_iter()
                .find(|(word, _)| parser.eat(word))
                .map(|(_, value)| context.boolean(value)),
            (Holds::Integer, _) if is_number => Some(context.i64(parser.integer()?)),
            (Holds::Index | Holds::SizedInteger(..), _) => {
                integer_type(context, holds).map_or(Ok(None), number)?
            }
            (Holds::Float, _) if is_number => context.f64_type().float(parser.float()?),
            (Holds::F32, _) => number(context.f32_type())?,
            (Holds::Text, Some(b'"')) => Some(parser.string()?),
            (Holds::SymbolName, Some(b'@')) => Some(parser.symbol_name()?),
            (Holds::TypeOf(constraint), _)
                if next != Some(b'!')
                    && let Some(kind) = sole_kind(place.dialect, None, constraint) =>
            {
                self.short(kind, true, may_be_absent)?
            }
            (Holds::Type | Holds::TypeOf(_), _) => {
                parser.optional_type()?.map(|ty| ty.to_attribute())
            }
            (&Holds::Case(position, _), _) => {
                let item = &place.dialect.described.definition.items[position];
                let width = item.numbering.as_ref().map_or(64, |numbering| numbering.width);
                read_case(item, parser)?.and_then(|number| {
                    let make = || context.integer_type(width).integer(number).map(Attr::unbound);
                    let known = place.dialect.cases[position].get(number as usize);
                    known.map_or_else(make, |known| *known.get_or_init(make))
                })
            }
            (Holds::Optional(_), _) if parser.eat("?") => Some(context.array(&[])),
            (Holds::Optional(inner), _) => {
                self.optional(inner, may_be_absent)?.map(|only| context.array(&[only]))
            }
            (Holds::List(inner), _) if place.is_ods && !place.is_in_op => {
                Some(self.bare_list(inner)?)
                    .filter(|list| !may_be_absent || list.element(0).is_some())
            }
            (_, Some(b'#')) => parser.attribute(may_be_absent)?,
            (Holds::Declared(name), _) => match declared_attribute(context, place.dialect, name) {
                declared if declared.item().form == ItemForm::Enum && next != Some(b'<') => {
                    read_plain_case(declared, parser)?
                }
                declared => {
                    self.short((declared.dialect.name(), &name.name), false, may_be_absent)?
                }
            },
            (Holds::Kind(name), _) if let Some(kind) = kind_named(name) => {
                self.short(kind, false, may_be_absent)?
            }
            (Holds::DenseArray(width), _) if parser.eat("[") => {
                let inner = if *width == 1 { &Holds::Bool } else { &Holds::Integer };
                let all = self.bracketed(inner, || self.unchecked(inner, false))?;
                let value =
                    |each: &Attr<'_>| each.as_bool().map(i64::from).or_else(|| each.as_integer());
                let made =
                    context.dense_array(*width, &Vec::from_iter(all.iter().filter_map(value)));
                Some(made.ok_or_else(|| expected(parser, &self.wanted(holds)))?)
            }
            (Holds::DenseFloats(width), _) if parser.eat("[") => {
                let all = self.bracketed(&Holds::Float, || self.unchecked(&Holds::Float, false))?;
                Some(context.dense_floats(
                    *width,
                    &Vec::from_iter(all.iter().filter_map(|each| each.as_float())),
                ))
            }
            (Holds::List(_), Some(b'[')) if place.is_ods && place.is_in_op => {
                parser.attribute(false)?
            }
            (Holds::List(inner), _) if parser.eat("[") => {
                Some(context.array(&self.bracketed(inner, || self.optional(inner, false))?))
            }
            (Holds::Symbol | Holds::NestedSymbol, Some(b'@'))
            | (Holds::DenseArray(_) | Holds::DenseFloats(_), Some(b'a')) => {
                parser.attribute(false)?
            }
            (
                Holds::Attribute
                | Holds::Kind(_)
                | Holds::Typed(_)
                | Holds::Unit
                | Holds::DenseElements
                | Holds::AffineMap,
                _,
            ) => parser.attribute(may_be_absent)?,
            _ => None,
        })
    }

    pub(super) fn optional(
        &self,
        holds: &'c Holds,
        may_be_absent: bool,
    ) -> Parsed<Option<Attr<'c>>> {
        let start = self.parser.position();
        match self.unchecked(holds, may_be_absent)? {
            // A case has been looked up by its name.
            Some(value)
                if !matches!(holds, Holds::Case(..))
                    && !is_held(self.place.dialect, holds, value) =>
            {
                Err(self.parser.error(start, &format!("expected {}", self.wanted(holds))))
            }
            value => Ok(value),
        }
    }
}
