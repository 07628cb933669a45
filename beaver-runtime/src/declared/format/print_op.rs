//! Writes a declared op in its format.

use super::short::{short_kind, write_short};
use super::write_value::Place;
use super::writer::{Shown, Subject, Writer};
use crate::declared::callbacks::{Hook, find_hook};
use crate::declared::text::parts::{Part, Parts};
use crate::declared::text::printer::{self, run_printer, shows_terminator};
use crate::ffi::{Attributes, Declared, Op, OpPrinter, Region, Value};
use crate::ir::{self, Role, Runs, Session, check_structure};
use beaver_plan::__internal::dialect::{Element, Group, Trait, Typed, needs_segments};
use smallvec::SmallVec;
use std::ops::Range;

struct OpWriter<'p, 'c> {
    printer: &'p OpPrinter,
    declared: Declared<'c>,
    hooks: &'p [Hook],
    op: Op<'c>,
    shown: Shown<'c>,
    operands: Runs,
    results: Runs,
    successors: Runs,
}

fn within<T>(all: impl Iterator<Item = T>, run: &Range<usize>) -> impl Iterator<Item = T> {
    all.take(run.end).skip(run.start)
}

impl<'c> OpWriter<'_, 'c> {
    fn values(&self, typed: Typed) -> impl Iterator<Item = Value<'c>> + use<'c> {
        let op = self.op;
        let (run, is_operand) = match typed {
            Typed::Operand(group) => (self.operands[group].clone(), true),
            Typed::Result(group) => (self.results[group].clone(), false),
            Typed::Operands => (0..op.operands().len(), true),
            Typed::Results => (0..op.results().len(), false),
        };
        run.filter_map(
            move |index| if is_operand { op.operand_at(index) } else { op.result_at(index) },
        )
    }

    fn group(&self, typed: Typed) -> Option<&'c Group> {
        match typed {
            Typed::Operand(group) => Some(&self.declared.op().operands[group]),
            Typed::Result(group) => Some(&self.declared.op().results[group]),
            _ => None,
        }
    }

    fn regions(&self, position: usize) -> impl Iterator<Item = Region<'c>> + use<'c> {
        let count = if self.declared.op().regions[position].is_variadic { usize::MAX } else { 1 };
        self.op.regions().skip(position).take(count)
    }

    /// Writes the values of `typed` or their types. Each list of a list of lists is in brackets.
    fn list(&self, writer: &Writer<'_>, typed: Typed, write: impl Fn(Value<'c>)) {
        let Some(lengths) = self.group(typed).and_then(|group| group.lengths.as_ref()) else {
            return writer.each(self.values(typed), write);
        };
        let mut rest = self.values(typed);
        let lengths =
            self.op.attribute(lengths).and_then(|all| all.dense_integers()).unwrap_or_default();
        let lists = Vec::from_iter(
            lengths.into_iter().map(|length| Vec::from_iter(rest.by_ref().take(length as usize))),
        );
        writer.each(lists, |list| {
            writer.spacing("(");
            writer.each(list, &write);
            self.printer.text(")");
        });
    }

    /// Adds the attributes that `elements` show or imply.
    fn add_shown(&self, elements: &'c [Element], names: &mut SmallVec<[&'c str; 8]>) {
        let op = self.declared.op();
        for element in elements {
            match element {
                Element::Operand(group) => {
                    names.push(Role::Operand.segments());
                    if let Some(lengths) = &op.operands[*group].lengths {
                        names.push(lengths);
                    }
                }
                Element::Custom { arguments, .. } => self.add_shown(arguments, names),
                Element::Group { then, otherwise, .. } => {
                    self.add_shown(then, names);
                    self.add_shown(otherwise, names);
                }
                Element::Clauses(clauses) => {
                    for clause in clauses {
                        self.add_shown(clause, names);
                    }
                }
                Element::Types(Typed::Results)
                | Element::FunctionType(Typed::Results, _)
                | Element::FunctionType(_, Typed::Results) => {
                    names.retain(|name| *name != Role::Result.segments())
                }
                Element::Literal(_) | Element::Spacing(_) => {}
                _ if let Some(field) = element.field() => names.push(&op.attributes[field].name),
                _ => {}
            }
        }
    }

    fn dictionary(&self, which: Attributes, with_keyword: bool) {
        let wanted = self.declared.op();
        if wanted.attributes.is_empty()
            && !needs_segments(&wanted.operands)
            && !needs_segments(&wanted.results)
        {
            return self.printer.dictionary(self.op, which, with_keyword, &[]);
        }
        let mut names = SmallVec::from_elem(Role::Result.segments(), 1);
        self.add_shown(&self.declared.dialect.op_formats[self.declared.position], &mut names);
        let at_default = self
            .shown
            .fields
            .iter()
            .enumerate()
            .filter(|(position, _)| self.shown.is_at_default(*position));
        // ODS leaves a default out of `attr-dict`, and not out of `prop-dict`.
        if !matches!(which, Attributes::Properties) {
            names.extend(at_default.map(|(_, field)| field.name.as_str()));
        }
        self.printer.dictionary(self.op, which, with_keyword, &names);
    }

    fn part<'a>(&self, argument: &Element, session: &'a Session) -> Part<'a> {
        let values = |typed| self.values(typed).map(|raw| session.value(raw));
        match *argument {
            Element::Reference(ref inner) => self.part(inner, session),
            Element::Operand(group) => Part::Values(values(Typed::Operand(group)).collect()),
            Element::Types(typed) => Part::Types(values(typed).map(ir::Value::ty).collect()),
            Element::Successor(group) => Part::Blocks(
                session.op(self.op).successors()[self.successors[group].clone()].to_vec(),
            ),
            Element::Region(position) => Part::Regions(
                self.regions(position)
                    .map(|raw| ir::Region { raw: raw.unbound(), session })
                    .collect(),
            ),
            Element::Field(field) => self.shown.part(field, session),
            _ => Part::Values(values(Typed::Operands).collect()),
        }
    }

    fn directive(&self, name: &str, position: usize, arguments: &[Element]) {
        let Some(print) =
            find_hook!(self.hooks, Hook::OpDirective(own, _, print) if own == position => print)
        else {
            return;
        };
        let session = Session::for_reading(self.op.scope());
        let mut parts = Parts(
            Vec::from_iter(arguments.iter().map(|argument| self.part(argument, &session)))
                .into_iter(),
        );
        let printer =
            printer::OpPrinter::new(*self.printer, session.op(self.op), self.declared.op());
        run_printer(name, self.op.location(), || print(&printer, &mut parts));
    }
}

impl<'c> Subject<'c> for OpWriter<'_, 'c> {
    fn shown(&self) -> &Shown<'c> {
        &self.shown
    }

    fn has(&self, part: &Element) -> bool {
        match *part {
            Element::Operand(group) => !self.operands[group].is_empty(),
            Element::Types(typed) => self.values(typed).next().is_some(),
            Element::FunctionType(inputs, outputs) => {
                self.values(inputs).chain(self.values(outputs)).next().is_some()
            }
            Element::Successor(group) => !self.successors[group].is_empty(),
            Element::Region(position) if self.declared.op().regions[position].is_variadic => {
                self.regions(position).next().is_some()
            }
            Element::Region(position) => {
                self.regions(position).any(|region| region.blocks().next().is_some())
            }
            _ => self.op.operands().len() > 0,
        }
    }

    fn write(&self, writer: &Writer<'_>, element: &'c Element, is_qualified: bool) {
        let Self { printer, op, .. } = *self;
        let declared = self.declared.op();
        match *element {
            Element::Operand(group) => {
                self.list(writer, Typed::Operand(group), |value| printer.operand(value))
            }
            Element::Operands => writer.each(op.operands(), |value| printer.operand(value)),
            Element::Region(position) => writer.each(self.regions(position), |region| {
                let is_implied = declared.is_ods
                    || declared.has(Trait::SymbolTable)
                    || declared.regions[position].least_blocks > 0;
                let shows_empty_block = !is_implied && declared.implicit_terminator.is_none();
                printer.region(region, true, shows_terminator(declared, region), shows_empty_block)
            }),
            Element::Successor(group) => writer
                .each(within(op.successors(), &self.successors[group]), |block| {
                    printer.successor(block)
                }),
            Element::Types(typed) => {
                let has_one_kind = |group| short_kind(self.declared, group).is_some();
                if declared.is_ods && !is_qualified && self.group(typed).is_some_and(has_one_kind) {
                    self.list(writer, typed, |value| {
                        write_short(printer, value.ty().to_attribute())
                    })
                } else {
                    self.list(writer, typed, |value| printer.ty(value.ty()))
                }
            }
            Element::FunctionType(inputs, outputs) => {
                let [inputs, outputs] = [inputs, outputs]
                    .map(|typed| SmallVec::<[_; 4]>::from_iter(self.values(typed).map(Value::ty)));
                writer.each([op.context().function_type(&inputs, &outputs)], |ty| printer.ty(ty));
            }
            Element::Attributes { with_keyword } => {
                let format = &self.declared.dialect.op_formats[self.declared.position];
                self.dictionary(
                    if format.iter().any(|element| matches!(element, Element::Properties)) {
                        Attributes::Others
                    } else {
                        Attributes::All
                    },
                    with_keyword,
                )
            }
            Element::Properties => self.dictionary(Attributes::Properties, false),
            Element::Custom { ref name, position, ref arguments } => {
                writer.each([()], |()| self.directive(name, position, arguments))
            }
            _ => {
                printer.newline();
                writer.spacing("");
            }
        }
    }
}

fn subject<'p, 'c>(
    declared: Declared<'c>,
    hooks: &'p [Hook],
    op: Op<'c>,
    printer: &'p OpPrinter,
) -> Option<OpWriter<'p, 'c>> {
    let wanted = declared.op();
    let place = Place {
        dialect: declared.dialect,
        is_ods: wanted.is_ods,
        is_in_op: true,
        is_qualified: false,
    };
    let values = wanted.attributes.iter().map(|field| op.attribute(&field.name)).collect();
    Some(OpWriter {
        printer,
        declared,
        hooks,
        op,
        shown: Shown { place, fields: &wanted.attributes, values },
        operands: Role::Operand.runs_of(op, &wanted.operands, op.operands().len()).ok()?,
        results: Role::Result.runs_of(op, &wanted.results, op.results().len()).ok()?,
        successors: Role::Successor.runs_of(op, &wanted.successors, op.successors().len()).ok()?,
    })
}

/// MLIR has verified the op, unless it was told not to. One that its text could not show in full is written in the
/// generic form, which hides nothing.
pub(in crate::declared) fn print_op<'c>(
    declared: Declared<'c>,
    hooks: &[Hook],
    op: Op<'c>,
    printer: &OpPrinter,
    with_prefix: bool,
) {
    let wanted = declared.op();
    let name = if with_prefix { declared.op_name() } else { &wanted.name };
    let runs_rust =
        hooks.iter().any(|hook| matches!(hook, Hook::PrintOp(_) | Hook::OpDirective(..)));
    if wanted.has(Trait::Generic) || (runs_rust && check_structure(declared.into(), op).is_err()) {
        return printer.generic(op);
    }
    if let Some(print) = find_hook!(hooks, Hook::PrintOp(print) => print) {
        printer.text(name);
        let session = Session::for_reading(op.scope());
        let own = printer::OpPrinter::new(*printer, session.op(op), wanted);
        return run_printer(declared.op_name(), op.location(), || print(&own, session.op(op)));
    }
    let format = &declared.dialect.op_formats[declared.position];
    let Some(subject) =
        subject(declared, hooks, op, printer).filter(|subject| !subject.hides(format))
    else {
        return printer.generic(op);
    };
    printer.text(name);
    Writer::run(printer, format, &subject);
}
