//! Writes one attribute of an op, or one parameter of an item.

use super::cases::{write_case, write_word};
use super::short::{kind_named, sole_kind, starts_with_bracket, write_short};
use crate::ffi::{Attr, Loaded, Printer};
use crate::ir::number_in;
use beaver_plan::__internal::dialect::{Holds, ItemForm};

/// Where a value stands, which decides on its text.
#[derive(Clone, Copy)]
pub(super) struct Place<'c> {
    pub(super) dialect: &'c Loaded,
    pub(super) is_ods: bool,
    pub(super) is_in_op: bool,
    pub(super) is_qualified: bool,
}

pub(super) fn case_of(parameters: Attr<'_>) -> String {
    parameters.element(0).and_then(Attr::as_string).unwrap_or_default().into_owned()
}

fn write_list<T>(printer: &Printer, has_brackets: bool, all: Vec<T>, write: impl Fn(T)) {
    printer.text(if has_brackets { "[" } else { "" });
    for (position, each) in all.into_iter().enumerate() {
        printer.text(if position == 0 { "" } else { ", " });
        write(each);
    }
    printer.text(if has_brackets { "]" } else { "" });
}

impl Place<'_> {
    pub(super) fn shortens(self) -> bool {
        self.is_ods && !self.is_qualified
    }

    /// `is_before_colon` says whether the next token may be a colon, which some attributes would take for their own.
    pub(super) fn write(
        self,
        printer: &Printer,
        holds: &Holds,
        value: Attr<'_>,
        is_before_colon: bool,
    ) {
        match holds {
            Holds::Bool | Holds::Integer | Holds::Index | Holds::SizedInteger(..) => {
                printer.without_type(value)
            }
            Holds::Float | Holds::F32 if self.is_ods || *holds == Holds::F32 => {
                printer.without_type(value)
            }
            Holds::Float if let Some(float) = value.as_float() => printer.float(float),
            Holds::Text if let Some(text) = value.string_bytes() => printer.string(text),
            Holds::SymbolName if let Some(name) = value.string_bytes() => printer.symbol_name(name),
            Holds::TypeOf(constraint)
                if self.shortens()
                    && !self.is_in_op
                    && sole_kind(self.dialect, None, constraint).is_some() =>
            {
                write_short(printer, value)
            }
            Holds::Type | Holds::TypeOf(_) if let Some(ty) = value.as_type() => printer.ty(ty),
            Holds::Case(item, _)
                if let Some(number) = number_in(self.dialect.into(), holds, value) =>
            {
                let item = &self.dialect.described.definition.items[*item];
                write_case(item, number as u64, self.is_ods && self.is_in_op, printer)
            }
            Holds::Declared(_) if self.shortens() => write_short(printer, value),
            Holds::Kind(name) if self.shortens() && kind_named(name).is_some() => {
                write_short(printer, value)
            }
            Holds::Declared(_)
                if let Some((declared, parameters)) = value.declared()
                    && !self.is_ods
                    && starts_with_bracket(declared) =>
            {
                match declared.item().form {
                    ItemForm::Enum => write_word(&case_of(parameters), printer),
                    _ => declared.dialect.behaviour.print_parameters(declared, value, printer),
                }
            }
            Holds::DenseArray(width)
                if !self.is_qualified
                    && let Some(all) = value.integers() =>
            {
                let word = |number: i64| {
                    if *width == 1 { (number != 0).to_string() } else { number.to_string() }
                };
                write_list(printer, true, all, |number| printer.text(&word(number)))
            }
            Holds::DenseFloats(_)
                if !self.is_qualified
                    && let Some(all) = value.floats() =>
            {
                write_list(printer, true, all, |number| printer.float(number))
            }
            Holds::List(inner)
                if !(self.is_ods && self.is_in_op)
                    && let Some(all) = value.elements() =>
            {
                write_list(printer, !self.is_ods, all, |each| {
                    self.write(printer, inner, each, false)
                })
            }
            Holds::Optional(inner) if let Some(all) = value.elements() => match all.first() {
                Some(only) => self.write(printer, inner, *only, is_before_colon),
                None => printer.text("?"),
            },
            _ => printer.attribute(value, is_before_colon),
        }
    }
}
