//! Writes what follows the name of a declared type or attribute.

use super::cases::write_word;
use super::write_value::{Place, case_of};
use super::writer::{Shown, Subject, Writer};
use crate::declared::callbacks::{Hook, find_hook};
use crate::declared::text::parts::Parts;
use crate::declared::text::printer::{Printer, run_printer};
use crate::ffi::{self, Attr, Declared};
use crate::ir::Session;
use beaver_plan::__internal::dialect::{Element, Holds, ItemForm};

struct ItemWriter<'h, 'c> {
    declared: Declared<'c>,
    hooks: &'h [Hook],
    item: Attr<'c>,
    shown: Shown<'c>,
}

impl<'h, 'c> ItemWriter<'h, 'c> {
    fn new(declared: Declared<'c>, hooks: &'h [Hook], item: Attr<'c>) -> Option<Self> {
        let (_, parameters) = item.declared_item()?;
        let fields = &declared.item().parameters;
        let value = |position: usize| match fields[position].holds {
            Holds::Optional(_) => parameters.element(position)?.element(0),
            _ => parameters.element(position),
        };
        let place = Place {
            dialect: declared.dialect,
            is_ods: declared.item().is_ods,
            is_in_op: false,
            is_qualified: false,
        };
        Some(Self {
            declared,
            hooks,
            item,
            shown: Shown { place, fields, values: (0..fields.len()).map(value).collect() },
        })
    }
}

impl<'c> Subject<'c> for ItemWriter<'_, 'c> {
    fn shown(&self) -> &Shown<'c> {
        &self.shown
    }

    fn has(&self, _: &Element) -> bool {
        false
    }

    fn write(&self, writer: &Writer<'_>, element: &'c Element, _: bool) {
        // A type has no lines of its own, and a line break is all else that its format can have.
        let Element::Custom { name, position, arguments } = element else {
            return writer.spacing(" ");
        };
        let Some(print) =
            find_hook!(self.hooks, Hook::ItemDirective(own, _, print) if own == *position => print)
        else {
            return;
        };
        let context = self.item.context();
        Session::without_ops(context, |session| {
            let field = |argument: &Element| {
                if let Element::Reference(inner) = argument {
                    inner.field()
                } else {
                    argument.field()
                }
            };
            let parts = Vec::from_iter(
                arguments.iter().filter_map(field).map(|field| self.shown.part(field, session)),
            );
            let mut parts = Parts(parts.into_iter());
            writer.each([()], |()| ());
            run_printer(name, context.unknown_location(), || {
                print(&Printer::new(*writer.printer), &mut parts)
            });
        });
    }
}

/// Whether the item has a parameter that its format would leave out.
pub(in crate::declared) fn is_unwritable<'c>(declared: Declared<'c>, item: Attr<'c>) -> bool {
    let format = &declared.dialect.item_formats[declared.position];
    format.iter().any(|element| matches!(element, Element::Group { .. }))
        && ItemWriter::new(declared, &[], item).is_some_and(|subject| subject.hides(format))
}

pub(in crate::declared) fn print_parameters<'c>(
    declared: Declared<'c>,
    hooks: &[Hook],
    item: Attr<'c>,
    printer: &ffi::Printer,
) {
    if let Some(print) = find_hook!(hooks, Hook::PrintItem(print) => print) {
        let context = item.context();
        return Session::without_ops(context, |session| {
            run_printer(&declared.item().name, context.unknown_location(), || {
                print(&Printer::new(*printer), session.attribute(item))
            })
        });
    }
    match item.declared_item() {
        Some((_, parameters)) if declared.item().form == ItemForm::Enum => {
            printer.text("<");
            write_word(&case_of(parameters), printer);
            printer.text(">");
        }
        _ => {
            if let Some(subject) = ItemWriter::new(declared, hooks, item) {
                Writer::run(
                    printer,
                    &subject.declared.dialect.item_formats[declared.position],
                    &subject,
                );
            }
        }
    }
}
