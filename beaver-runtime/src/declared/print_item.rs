//! Writes a format's literals and fields, and with them a declared type or attribute.

use crate::ffi::{Attr, Declared, Printer};
use beaver_plan::__internal::dialect::{Element, Field, Holds, ItemForm, flattened};
use std::cell::Cell;

#[derive(Clone, Copy, PartialEq, Eq)]
enum After {
    Word,
    Punctuation,
    /// An opening bracket, or spacing that the format gave itself.
    Gap,
}

/// Spaces a format's elements as MLIR's own formats do.
pub(super) struct Writer<'p> {
    pub(super) printer: &'p Printer,
    format: &'p [Element],
    after: Cell<After>,
}

/// Whether a field has something to show, as the anchor of a group.
pub(super) fn is_present(value: Attr<'_>) -> bool {
    value.as_bool().unwrap_or_else(|| value.elements().is_some_and(|all| !all.is_empty()))
}

/// Whether an anchor is a `bool` for which the rest of its group already speaks.
pub(super) fn is_flag(fields: &[Field], then: &[Element], anchor: usize) -> bool {
    matches!(then[anchor], Element::Field(field) if fields[field].holds == Holds::Bool)
        && then[..anchor].iter().any(|element| matches!(element, Element::Literal(_)))
}

/// Whether an attribute can be written from its `<` on, where its declaration is known.
pub(super) fn has_short_form(declared: Declared<'_>) -> bool {
    matches!(declared.dialect.item_formats[declared.position].first(), Some(Element::Literal(first)) if first == "<")
}

impl<'p> Writer<'p> {
    pub(super) fn new(printer: &'p Printer, format: &'p [Element]) -> Self {
        Self { printer, format, after: Cell::new(After::Word) }
    }

    pub(super) fn literal(&self, text: &str) {
        let hugging = if self.after.get() == After::Word { "<>(){}[]," } else { ">)}]," };
        if self.after.get() != After::Gap && !(text.len() == 1 && hugging.contains(text)) {
            self.printer.text(" ");
        }
        self.printer.text(text);
        self.after.set(match text {
            "<" | "(" | "{" | "[" => After::Gap,
            _ if text.starts_with(|c: char| c == '_' || c.is_alphabetic()) => After::Word,
            _ => After::Punctuation,
        });
    }

    pub(super) fn spacing(&self, text: &str) {
        self.printer.text(text);
        self.after.set(After::Gap);
    }

    /// Writes `all` with commas between them, and nothing if there are none.
    pub(super) fn each<T>(&self, all: impl IntoIterator<Item = T>, write: impl Fn(T)) {
        for (index, one) in all.into_iter().enumerate() {
            match self.after.replace(After::Word) {
                _ if index > 0 => self.printer.text(", "),
                After::Gap => {}
                _ => self.printer.text(" "),
            }
            write(one);
        }
    }

    /// Whether the next thing after a field may be a colon.
    fn is_before_colon(&self, field: usize) -> bool {
        let is_colon = |element: &Element| matches!(element, Element::Literal(text) if text == ":");
        let has = |element: &Element, wanted: &dyn Fn(&Element) -> bool| {
            flattened(std::slice::from_ref(element)).into_iter().any(wanted)
        };
        let from_field = self
            .format
            .iter()
            .skip_while(|element| !has(element, &|inner| *inner == Element::Field(field)));
        from_field
            .take_while(|element| is_colon(element) || !matches!(element, Element::Literal(_)))
            .any(|element| has(element, &is_colon))
    }

    pub(super) fn field(&self, position: usize, holds: &Holds, value: Attr<'_>) {
        self.each([value], |value| self.held(holds, value, Some(position)));
    }

    /// `field` is given unless the value is inside a list.
    fn held(&self, holds: &Holds, value: Attr<'_>, field: Option<usize>) {
        let printer = self.printer;
        match holds {
            Holds::Integer if let Some(integer) = value.as_integer() => {
                printer.text(&integer.to_string())
            }
            Holds::Float if let Some(float) = value.as_float() => printer.float(float),
            Holds::Text if let Some(text) = value.string_bytes() => printer.string(text),
            Holds::Type if let Some(ty) = value.as_type() => printer.ty(ty),
            Holds::Declared(_)
                if let Some((declared, parameters)) = value.declared()
                    && has_short_form(declared) =>
            {
                match declared.item().form {
                    ItemForm::Enum => printer.text(&case_of(parameters)),
                    _ => print_parameters(declared, parameters, printer),
                }
            }
            Holds::List(inner) if let Some(all) = value.elements() => {
                printer.text("[");
                for (index, element) in all.into_iter().enumerate() {
                    printer.text(if index == 0 { "" } else { ", " });
                    self.held(inner, element, None);
                }
                printer.text("]");
            }
            Holds::Optional(inner) if let Some(all) = value.elements() => match all.first() {
                Some(only) => self.held(inner, *only, field),
                None => printer.text("?"),
            },
            _ => printer.attribute(value, field.is_some_and(|field| self.is_before_colon(field))),
        }
    }

    fn item_elements(&self, fields: &[Field], values: &[Attr<'_>], elements: &[Element]) {
        for element in elements {
            match element {
                Element::Literal(text) => self.literal(text),
                // A type has no lines of its own.
                Element::Spacing(text) => self.spacing(if text.is_empty() { "" } else { " " }),
                &Element::Field(field) => self.field(field, &fields[field].holds, values[field]),
                Element::Group { then, anchor, otherwise } => match then[*anchor] {
                    Element::Field(field) if is_present(values[field]) => {
                        let skipped = usize::from(is_flag(fields, then, *anchor));
                        self.item_elements(fields, values, &then[..*anchor]);
                        self.item_elements(fields, values, &then[anchor + skipped..]);
                    }
                    _ => self.item_elements(fields, values, otherwise),
                },
                _ => unreachable!("only an op's format has other elements"),
            }
        }
    }
}

fn case_of(parameters: Attr<'_>) -> String {
    parameters
        .elements()
        .and_then(|all| Some(all.first()?.as_string()?.into_owned()))
        .unwrap_or_default()
}

fn print_parameters(declared: Declared<'_>, parameters: Attr<'_>, printer: &Printer) {
    if declared.item().form == ItemForm::Enum {
        return printer.text(&format!("<{}>", case_of(parameters)));
    }
    let format = &declared.dialect.item_formats[declared.position];
    Writer::new(printer, format).item_elements(
        &declared.item().parameters,
        &parameters.elements().unwrap_or_default(),
        format,
    );
}

pub(super) fn print_item(declared: Declared<'_>, parameters: Attr<'_>, printer: &Printer) {
    printer.text(&declared.item().name);
    print_parameters(declared, parameters, printer);
}
