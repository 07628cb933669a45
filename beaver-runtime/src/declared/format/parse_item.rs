//! Reads a declared type or attribute.

use super::read_value::{expected, read_plain_case};
use super::reader::{Fields, Reader, is_in_name};
use super::write_value::Place;
use crate::declared::callbacks::{Hook, find_hook};
use crate::declared::text::parser::Parser;
use crate::declared::text::parts::{Part, Parts};
use crate::ffi::{self, Attr, Declared, Loaded, Parsed, Reported, SourcePosition, Type};
use crate::ir::{Session, details_of};
use beaver_plan::__internal::dialect::{Element, Holds, ItemForm};
use beaver_plan::__internal::{closest, quoted_list};

struct ItemReader<'p, 'c> {
    fields: Fields<'p, 'c>,
    hooks: &'p [Hook],
}

impl<'p, 'c> Reader<'p, 'c> for ItemReader<'p, 'c> {
    fn fields(&mut self) -> &mut Fields<'p, 'c> {
        &mut self.fields
    }

    fn variable(
        &mut self,
        element: &'c Element,
        may_be_absent: bool,
        is_qualified: bool,
    ) -> Parsed<bool> {
        let Element::Custom { name, position, arguments } = element else {
            return element
                .field()
                .map_or(Ok(false), |field| self.fields.read(field, may_be_absent, is_qualified));
        };
        let parse =
            find_hook!(self.hooks, Hook::ItemDirective(own, parse, _) if own == *position => parse)
                .ok_or(Reported)?;
        let raw = *self.fields.parser;
        Session::without_ops(raw.context(), |session| {
            let earlier = |argument: &Element| {
                if let Element::Reference(inner) = argument { inner.field() } else { None }
            };
            let given = Vec::from_iter(
                arguments.iter().filter_map(earlier).map(|field| self.fields.part(field, session)),
            );
            let parser = Parser::new(raw, session);
            parser.run(name, || {
                let mut has_any = false;
                for (field, part) in arguments
                    .iter()
                    .filter_map(Element::field)
                    .zip(parse(&parser, &mut Parts(given.into_iter()))?)
                {
                    if let Part::Given(given) = part {
                        has_any |= self.fields.set(field, &given, parser.builder())?;
                    }
                }
                Ok(has_any)
            })
        })
    }
}

/// Reads what follows the name of an item, which began at `start`. `own` is the type after an attribute.
pub(in crate::declared) fn parse_parameters<'c>(
    declared: Declared<'c>,
    hooks: &[Hook],
    parser: &ffi::Parser<'c>,
    start: SourcePosition,
    own: Option<Type<'c>>,
) -> Parsed<Attr<'c>> {
    let item = declared.item();
    let context = parser.context();
    if let Some(parse) = find_hook!(hooks, Hook::ParseItem(parse) => parse) {
        return Session::without_ops(context, |session| {
            let parser = Parser::new(*parser, session);
            parser.run(&item.name, || Ok(parse(&parser)?.raw))
        });
    }
    if item.form == ItemForm::Enum {
        let expect = |token| {
            if parser.eat(token) { Ok(()) } else { Err(expected(parser, &format!("`{token}`"))) }
        };
        expect("<")?;
        let case = read_plain_case(declared, parser)?
            .ok_or_else(|| expected(parser, &format!("one of {}", quoted_list(&item.cases))))?;
        return expect(">").map(|()| case);
    }
    let place = Place {
        dialect: declared.dialect,
        is_ods: item.is_ods,
        is_in_op: false,
        is_qualified: false,
    };
    let mut reader = ItemReader { fields: Fields::new(parser, place, &item.parameters), hooks };
    reader.elements(&declared.dialect.item_formats[declared.position])?;
    let mut values = Vec::with_capacity(item.parameters.len());
    for (field, value) in item.parameters.iter().zip(reader.fields.values) {
        values.push(match value.or_else(|| declared.dialect.default_of(field)) {
            value if matches!(field.holds, Holds::Optional(_)) => context.array(value.as_slice()),
            _ if field.is_self_type && value.is_none() => {
                own.unwrap_or_else(|| context.none_type()).to_attribute()
            }
            Some(value) => value,
            None => {
                return Err(parser.error(
                    start,
                    &format!("`{}` needs its parameter `{}`", item.name, field.name),
                ));
            }
        });
    }
    declared.make_verified(context, &values).map_err(|error| {
        parser.location(start).raise(&error.summary(), details_of(&error));
        Reported
    })
}

pub(in crate::declared) fn parse_item<'c>(
    dialect: &'c Loaded,
    parser: &ffi::Parser<'c>,
    is_type: bool,
    own: Option<Type<'c>>,
) -> Parsed<Attr<'c>> {
    let definition = &dialect.described.definition;
    let start = parser.position();
    let name = parser.keyword().unwrap_or_default();
    let Some(position) = definition.item(name, is_type) else {
        let name = if name.is_empty() {
            parser.upcoming().take_while(is_in_name).map(char::from).collect()
        } else {
            name.to_owned()
        };
        let known = definition
            .items
            .iter()
            .filter(|item| (item.form == ItemForm::Type) == is_type && item.numbering.is_none());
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
    let item = dialect.behaviour.parse_parameters(dialect.at(position), parser, start, own)?;
    if parser.is_at_end() {
        Ok(item)
    } else {
        Err(expected(parser, &format!("the end of `{}.{name}`", definition.name)))
    }
}
