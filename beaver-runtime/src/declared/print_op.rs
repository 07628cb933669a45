//! Writes a declared op in its format.

use super::print_item::{Writer, is_flag, is_present};
use crate::ffi::{Attr, Declared, Op, OpPrinter, Type, Value};
use crate::ir::{Role, Runs, check_parts};
use beaver_plan::__internal::dialect::{
    self as model, Element, Holds, SYMBOL_NAME, Trait, Typed, flattened,
};

struct OpWriter<'p, 'c> {
    writer: Writer<'p>,
    printer: &'p OpPrinter,
    declared: &'c model::Op,
    format: &'c [Element],
    op: Op<'c>,
    operands: Runs,
    results: Runs,
    successors: Runs,
}

/// Whether a field is written as `@name`.
pub(super) fn is_symbol_name(op: &model::Op, field: usize) -> bool {
    op.has(Trait::Symbol) && op.attributes[field].name == SYMBOL_NAME
}

impl<'c> OpWriter<'_, 'c> {
    fn values(&self, typed: Typed) -> Vec<Value<'c>> {
        match typed {
            Typed::Operand(group) => self
                .op
                .operands()
                .take(self.operands[group].end)
                .skip(self.operands[group].start)
                .collect(),
            Typed::Result(group) => self
                .op
                .results()
                .take(self.results[group].end)
                .skip(self.results[group].start)
                .collect(),
            Typed::Operands => self.op.operands().collect(),
            Typed::Results => self.op.results().collect(),
        }
    }

    fn types(&self, typed: Typed) -> Vec<Type<'c>> {
        self.values(typed).into_iter().map(Value::ty).collect()
    }

    /// An attribute as a parameter would hold it.
    fn field(&self, position: usize) -> Attr<'c> {
        let field = &self.declared.attributes[position];
        match (self.op.attribute(&field.name), &field.holds) {
            (value, Holds::Optional(_)) | (value @ None, _) => {
                self.op.context().array(value.as_slice())
            }
            (Some(value), _) => value,
        }
    }

    fn is_present(&self, anchor: &Element) -> bool {
        match *anchor {
            Element::Operand(group) => !self.operands[group].is_empty(),
            Element::Operands => self.op.operands().len() > 0,
            Element::Types(typed) => !self.values(typed).is_empty(),
            Element::Successor(group) => !self.successors[group].is_empty(),
            Element::Region(region) => {
                self.op.regions().nth(region).is_some_and(|region| region.blocks().next().is_some())
            }
            Element::Field(field) => is_present(self.field(field)),
            _ => true,
        }
    }

    /// The attributes that the rest of the format shows or implies.
    fn shown(&self) -> Vec<&'c str> {
        let mut shown = Vec::new();
        let mut has_flat_results = false;
        for element in flattened(self.format) {
            match *element {
                Element::Field(field) => shown.push(self.declared.attributes[field].name.as_str()),
                Element::Operand(_) if model::needs_segments(&self.declared.operands) => {
                    shown.push(Role::Operand.segments())
                }
                Element::Types(Typed::Results)
                | Element::FunctionType(Typed::Results, _)
                | Element::FunctionType(_, Typed::Results) => has_flat_results = true,
                _ => {}
            }
        }
        if !has_flat_results && model::needs_segments(&self.declared.results) {
            shown.push(Role::Result.segments());
        }
        shown
    }

    fn elements(&self, elements: &[Element]) {
        for element in elements {
            self.element(element);
        }
    }

    fn element(&self, element: &Element) {
        let Self { writer, printer, op, .. } = self;
        match *element {
            Element::Literal(ref text) => writer.literal(text),
            Element::Spacing("\n") => {
                printer.newline();
                writer.spacing("");
            }
            Element::Spacing(text) => writer.spacing(text),
            Element::Operand(group) => {
                writer.each(self.values(Typed::Operand(group)), |value| printer.operand(value))
            }
            Element::Operands => writer.each(op.operands(), |value| printer.operand(value)),
            Element::Field(field) if is_symbol_name(self.declared, field) => {
                writer.each(op.symbol_name_bytes(), |name| printer.symbol_name(name))
            }
            Element::Field(field) => {
                writer.field(field, &self.declared.attributes[field].holds, self.field(field))
            }
            Element::Region(region) => writer.each(op.regions().nth(region), |region| {
                printer.region(region, !self.declared.has(Trait::SymbolTable))
            }),
            Element::Successor(group) => {
                let run = &self.successors[group];
                writer.each(op.successors().take(run.end).skip(run.start), |block| {
                    printer.successor(block)
                });
            }
            Element::Types(typed) => writer.each(self.types(typed), |ty| printer.ty(ty)),
            Element::FunctionType(inputs, outputs) => {
                writer.each(
                    [op.context().function_type(&self.types(inputs), &self.types(outputs))],
                    |ty| printer.ty(ty),
                );
            }
            Element::Attributes { with_keyword } => {
                printer.dictionary(*op, with_keyword, &self.shown())
            }
            Element::Group { ref then, anchor, .. } if self.is_present(&then[anchor]) => {
                self.elements(&then[..anchor]);
                self.elements(
                    &then[anchor + usize::from(is_flag(&self.declared.attributes, then, anchor))..],
                );
            }
            Element::Group { ref otherwise, .. } => self.elements(otherwise),
        }
    }
}

/// An op that breaks its declaration is written in the generic form, which hides nothing.
pub(super) fn print_op<'c>(declared: Declared<'c>, op: Op<'c>, printer: &OpPrinter) {
    let wanted = declared.op();
    let format = &declared.dialect.op_formats[declared.position];
    let writer = check_parts(declared, op).and_then(|_| {
        Ok(OpWriter {
            writer: Writer::new(printer, format),
            printer,
            declared: wanted,
            format,
            op,
            operands: Role::Operand.runs_of(op, &wanted.operands, op.operands().len())?,
            results: Role::Result.runs_of(op, &wanted.results, op.results().len())?,
            successors: Role::Successor.runs_of(op, &wanted.successors, op.successors().len())?,
        })
    });
    let Ok(writer) = writer else { return printer.generic(op) };
    printer.text(declared.op_name());
    writer.elements(format);
}
