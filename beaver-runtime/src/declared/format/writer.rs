//! Writes a format's literals, fields, optional groups and clauses, for ops and items alike.

use super::write_value::Place;
use crate::declared::text::parts::Part;
use crate::ffi::{Attr, Printer};
use crate::ir::Session;
use beaver_plan::__internal::dialect::{Element, Field, Holds};
use smallvec::SmallVec;
use std::cell::Cell;

#[derive(Clone, Copy, PartialEq, Eq)]
enum After {
    Word,
    Punctuation,
    /// An opening bracket, or spacing that the format gave itself.
    Gap,
}

/// The fields of one op or item. An optional one has the value itself, if it is there.
pub(super) struct Shown<'c> {
    pub(super) place: Place<'c>,
    pub(super) fields: &'c [Field],
    pub(super) values: SmallVec<[Option<Attr<'c>>; 4]>,
}

impl Shown<'_> {
    pub(super) fn is_at_default(&self, position: usize) -> bool {
        self.values[position].is_some_and(|value| {
            self.place.dialect.default_of(&self.fields[position]) == Some(value)
        })
    }

    /// Whether a field has something to show, as the anchor of a group.
    pub(super) fn is_present(&self, position: usize) -> bool {
        let field = &self.fields[position];
        let Some(value) = self.values[position] else { return false };
        match field.holds {
            _ if field.default.is_some() => !self.is_at_default(position),
            Holds::Bool => value.as_bool() == Some(true),
            Holds::List(_) => value.element(0).is_some(),
            _ => true,
        }
    }

    /// What a directive is given for a field.
    pub(super) fn part<'a>(&self, position: usize, session: &'a Session) -> Part<'a> {
        Part::field(self.place.dialect, &self.fields[position], self.values[position], session)
    }
}

/// What only an op or only an item has.
pub(super) trait Subject<'c> {
    fn shown(&self) -> &Shown<'c>;

    /// Whether a part that is no field has something to show.
    fn has(&self, part: &Element) -> bool;

    fn write(&self, writer: &Writer<'_>, element: &'c Element, is_qualified: bool);

    fn is_present(&self, element: &Element) -> bool {
        match element {
            Element::Field(field) | Element::Flag(field) => self.shown().is_present(*field),
            Element::Qualified(inner) => self.is_present(inner),
            Element::Entries { fields: all, .. } | Element::Custom { arguments: all, .. } => {
                self.has_any(all)
            }
            Element::Group { then, otherwise, .. } => self.has_any(then) || self.has_any(otherwise),
            Element::Clauses(clauses) => clauses.iter().any(|clause| self.has_any(clause)),
            Element::FunctionType(..) => self.has(element),
            _ => element.is_part() && self.has(element),
        }
    }

    fn has_any(&self, elements: &[Element]) -> bool {
        elements.iter().any(|element| self.is_present(element))
    }

    /// Whether following `elements` would leave out something that is there.
    fn hides(&self, elements: &[Element]) -> bool {
        elements.iter().any(|element| match element {
            Element::Group { then, otherwise, anchor, is_inverted } => {
                let (taken, left) = if self.is_present(anchor) != *is_inverted {
                    (then, otherwise)
                } else {
                    (otherwise, then)
                };
                self.hides(taken)
                    || left.iter().any(|part| self.is_present(part) && !taken.contains(part))
            }
            Element::Clauses(clauses) => clauses.iter().any(|clause| self.hides(clause)),
            _ => false,
        })
    }
}

/// Puts the spaces between a format's elements, unless the format has each of them already.
pub(super) struct Writer<'p> {
    pub(super) printer: &'p Printer,
    format: &'p [Element],
    is_spaced: bool,
    after: Cell<After>,
}

impl<'p> Writer<'p> {
    pub(super) fn run<'c>(printer: &'p Printer, format: &'c [Element], subject: &impl Subject<'c>) {
        let is_spaced = subject.shown().place.is_ods;
        Writer { printer, format, is_spaced, after: Cell::new(After::Word) }
            .elements(format, subject);
    }

    fn literal(&self, text: &str) {
        if self.is_spaced {
            return self.printer.text(text);
        }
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
                After::Word | After::Punctuation if !self.is_spaced => self.printer.text(" "),
                _ => {}
            }
            write(one);
        }
    }

    /// Whether the next thing after a field may be a colon.
    fn is_before_colon(&self, field: usize) -> bool {
        let is_colon = |element: &Element| matches!(element, Element::Literal(text) if text == ":");
        let has_field = |element: &&Element| {
            element.flattened().into_iter().any(|inner| inner.field() == Some(field))
        };
        let from_field = self.format.iter().skip_while(|element| !has_field(element));
        from_field
            .take_while(|element| is_colon(element) || !matches!(element, Element::Literal(_)))
            .any(|element| element.flattened().into_iter().any(is_colon))
    }

    fn value(&self, shown: &Shown<'_>, position: usize, is_qualified: bool) {
        let field = &shown.fields[position];
        let place = Place { is_qualified, ..shown.place };
        match shown.values[position].or_else(|| place.dialect.default_of(field)) {
            Some(value) => {
                let may_take_type = matches!(
                    field.holds.innermost(),
                    Holds::Attribute | Holds::Declared(_) | Holds::Kind(_)
                );
                let is_before_colon =
                    !place.is_ods && may_take_type && self.is_before_colon(position);
                place.write(self.printer, field.present(), value, is_before_colon)
            }
            None if place.is_ods => {}
            None => self.printer.text("?"),
        }
    }

    /// ODS leaves out each entry that is absent or at its default.
    fn entries(&self, shown: &Shown<'_>, entries: &[Element], has_keys: bool) {
        let fields = entries
            .iter()
            .filter_map(|entry| Some((entry.field()?, matches!(entry, Element::Qualified(_)))));
        let is_written = |(field, _): &(usize, bool)| match shown.fields[*field].is_required() {
            false if shown.place.is_ods || shown.fields[*field].default.is_some() => {
                shown.is_present(*field)
            }
            _ => true,
        };
        self.each(fields.filter(is_written), |(field, is_qualified)| {
            if has_keys {
                self.printer.text(&shown.fields[field].name);
                self.printer.text(" = ");
            }
            self.value(shown, field, is_qualified);
        });
    }

    fn elements<'c>(&self, elements: &'c [Element], subject: &impl Subject<'c>) {
        for element in elements {
            self.element(element, subject, false);
        }
    }

    fn element<'c>(&self, element: &'c Element, subject: &impl Subject<'c>, is_qualified: bool) {
        match element {
            Element::Literal(text) => self.literal(text),
            Element::Spacing(text) if *text != "\n" => self.spacing(text),
            Element::Flag(_) => {}
            Element::Field(field) => {
                self.each([*field], |field| self.value(subject.shown(), field, is_qualified))
            }
            Element::Qualified(inner) => self.element(inner, subject, true),
            Element::Entries { fields, has_keys } => {
                self.entries(subject.shown(), fields, *has_keys)
            }
            Element::Clauses(clauses) => {
                for clause in clauses.iter().filter(|clause| subject.has_any(clause)) {
                    self.elements(clause, subject);
                }
            }
            Element::Group { then, otherwise, anchor, is_inverted } => self.elements(
                if subject.is_present(anchor) != *is_inverted { then } else { otherwise },
                subject,
            ),
            _ => subject.write(self, element, is_qualified),
        }
    }
}
