//! Types and attributes without their prefix, as in `<10>`, where the declaration says which one is meant.
//!
//! MLIR gives no way to call the parser or the printer of one of its own that way. So those go through their full text.

use crate::ffi::{Attr, Declared, Loaded, Parsed, Parser, Printer};
use beaver_plan::__internal::dialect::{self as model, Constraint, Count, Element, Group};

const PUNCTUATION: [&str; 19] = [
    "<", ">", "(", ")", "[", "]", "{", "}", "->", ",", ":", "=", "?", "*", "+", "|", "-", "/",
    "...",
];

/// The name of a dialect, and that of one of its types or attributes.
pub(super) type Kind<'c> = (&'c str, &'c str);

pub(super) fn kind_named(name: &str) -> Option<Kind<'_>> {
    name.split_once('.').filter(|(dialect, _)| *dialect != "builtin")
}

/// The one kind of type that meets `constraint`, unless there are several or it is built in.
pub(super) fn sole_kind<'c>(
    dialect: &'c Loaded,
    op: Option<&'c model::Op>,
    constraint: &'c Constraint,
) -> Option<Kind<'c>> {
    match constraint {
        Constraint::Declared(name) => Some((dialect.described.dialect_of(name), &name.name)),
        Constraint::Kind(name) => kind_named(name),
        Constraint::Exact(text) => kind_named(text.strip_prefix('!')?.split('<').next()?),
        Constraint::Variable(variable) => sole_kind(dialect, op, &op?.variables[*variable].1),
        Constraint::Shared(shared) => {
            sole_kind(dialect, op, &dialect.described.definition.constraints[*shared])
        }
        Constraint::AllOf(all) => all.iter().find_map(|each| sole_kind(dialect, op, each)),
        _ => None,
    }
}

/// The kind of the one value in a group of an op's, if there is a sole one.
#[inline]
pub(super) fn short_kind<'c>(declared: Declared<'c>, group: &'c Group) -> Option<Kind<'c>> {
    let dialect = declared.dialect;
    let has_any = |op: &model::Op| {
        let mut groups = op.operands.iter().chain(&op.results);
        groups.any(|group| sole_kind(dialect, Some(op), &group.constraint).is_some())
    };
    let of_each = dialect
        .has_short_types
        .get_or_init(|| dialect.described.definition.ops.iter().map(has_any).collect());
    if !of_each[declared.position] || group.count != Count::One {
        return None;
    }
    sole_kind(dialect, Some(declared.op()), &group.constraint)
}

/// Whether the text of an item goes on with `<`, so that no other token could be taken for its start.
pub(super) fn starts_with_bracket(declared: Declared<'_>) -> bool {
    let format = &declared.dialect.item_formats[declared.position];
    !declared.item().is_hand_written
        && matches!(format.first(), Some(Element::Literal(first)) if first == "<")
}

/// Reads one token, or all between a pair of brackets. An alias there is replaced by what it stands for.
fn balanced_text(parser: &Parser<'_>) -> Parsed<String> {
    let mut text = String::new();
    let mut depth = 0;
    while text.is_empty() || depth > 0 {
        let start = parser.position();
        if matches!(parser.peek(), Some(b'#' | b'!')) {
            text.extend(parser.attribute(false)?.map(|resolved| resolved.to_string()));
            continue;
        }
        match PUNCTUATION.into_iter().find(|token| parser.eat(token)) {
            Some("<" | "(" | "[" | "{") => depth += 1,
            Some(">" | ")" | "]" | "}") => depth -= 1,
            Some(_) => {}
            None if parser.peek().is_none() => {
                return Err(parser.error(start, "expected a closing bracket"));
            }
            None => parser.skip()?,
        }
        text += &parser.text_since(start);
    }
    Ok(text)
}

/// Reads a type, which it gives as an attribute, or else an attribute.
pub(super) fn read_short<'c>(
    parser: &Parser<'c>,
    (dialect, name): Kind<'_>,
    is_type: bool,
) -> Parsed<Attr<'c>> {
    let context = parser.context();
    let start = parser.position();
    if let Some(owner) = context.declared(dialect)
        && let Some(position) = owner.described.definition.item(name, is_type)
    {
        return owner.behaviour.parse_parameters(owner.at(position), parser, start, None);
    }
    let text = format!(
        "{}{dialect}<{name} {}\n>",
        if is_type { '!' } else { '#' },
        balanced_text(parser)?
    );
    let (parsed, diagnostics) = context.capturing(|| context.parse_attribute(&text));
    parsed.ok_or_else(|| {
        parser.error(
            start,
            diagnostics.first().map_or("expected a type or an attribute", |first| &first.message),
        )
    })
}

/// Writes a type, which is given as an attribute, or else an attribute.
pub(super) fn write_short(printer: &Printer, value: Attr<'_>) {
    printer.short(value, || {
        if let Some((declared, _)) = value.declared_item() {
            return declared.dialect.behaviour.print_parameters(declared, value, printer);
        }
        let kind =
            String::from_utf8_lossy(value.as_type().map_or_else(|| value.kind(), |ty| ty.kind()));
        let Some((dialect, name)) = kind_named(&kind) else { return };
        let text = value.to_string();
        let suffix = value.own_type().map(|ty| format!(" : {ty}")).unwrap_or_default();
        let body = text
            .strip_suffix(&suffix)
            .and_then(|text| text.get(1..)?.strip_prefix(dialect))
            .unwrap_or_default();
        let inside = body.strip_prefix('.').or_else(|| body.strip_prefix('<')?.strip_suffix('>'));
        printer.text(inside.and_then(|inside| inside.strip_prefix(name)).unwrap_or_default());
    });
}
