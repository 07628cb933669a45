//! Hands a declared dialect to MLIR, with the functions through which MLIR calls back.

use super::answers::OpInterfaces;
use super::callbacks::{RawFold, callbacks};
use super::declared::{Declared, Loaded, RawDeclared, SymbolTables};
use super::interfaces::{INTERFACE_FUNCTIONS, InterfaceFunctions};
use super::parser::{OpParser, Parser};
use super::printer::{OpPrinter, Printer};
use crate::ffi::boundary::string_ref;

use crate::ffi::handles::{Attr, Ctx, Loc, Op, Region, Rewriter, Type};
use crate::ffi::rewrite::Verdict;

use beaver_plan::__internal::dialect::{self as model, ItemForm, Trait, needs_segments};
use mlir_sys::*;
use std::ffi::{c_int, c_void};
use std::ptr::{null, null_mut};

type Data = *mut c_void;

#[repr(C)]
struct OpTraits {
    pure: bool,
    has_regions: bool,
    commutative: bool,
    constant: bool,
    terminator: bool,
    no_terminator: bool,
    isolated: bool,
    symbol: bool,
    symbol_table: bool,
    uses_symbols: bool,
    no_inline: bool,
    has_parents: bool,
    folds: bool,
    canonicalises: bool,
    properties: bool,
    names_values: bool,
    same_shape: bool,
    same_element_type: bool,
    elementwise: bool,
    verifies: bool,
    graph: bool,
    allocation_scope: bool,
    affine_scope: bool,
    has_function_text: bool,
    single_block: bool,
    symbol_name: c_int,
    has: OpInterfaces,
}

/// The shim takes a negative number for none.
fn position_of(fields: &[model::Field], is_wanted: impl Fn(&model::Field) -> bool) -> c_int {
    fields.iter().position(is_wanted).map_or(-1, |position| position as c_int)
}

impl OpTraits {
    fn of(op: &model::Op, has: OpInterfaces) -> Self {
        Self {
            has,
            pure: op.has(Trait::Pure) || op.has(Trait::Constant),
            has_regions: !op.regions.is_empty(),
            commutative: op.has(Trait::Commutative),
            constant: op.has(Trait::Constant),
            terminator: op.has(Trait::Terminator),
            no_terminator: op.has(Trait::NoTerminator),
            isolated: op.has(Trait::Isolated),
            symbol: op.has(Trait::Symbol),
            symbol_table: op.has(Trait::SymbolTable),
            no_inline: op.has(Trait::NoInline),
            has_parents: !op.parents.is_empty(),
            graph: op.has(Trait::Graph),
            allocation_scope: op.has(Trait::AllocationScope),
            affine_scope: op.has(Trait::AffineScope),
            has_function_text: op.has_function_text(),
            single_block: has.function && op.regions.iter().any(|body| body.most_blocks.is_some()),
            folds: op.has(Trait::Folds) || op.has(Trait::Constant),
            canonicalises: op.has(Trait::Canonicalises),

            uses_symbols: has.call || op.attributes.iter().any(model::Field::must_resolve),
            properties: op.has(Trait::Properties),
            names_values: op.has(Trait::NamesValues) || op.has(Trait::NamedResults),
            same_shape: op.has(Trait::SameShape),
            same_element_type: op.has(Trait::SameElementType),
            elementwise: op.has(Trait::Elementwise),
            verifies: op.has(Trait::Verifies) || op.has(Trait::Satisfies),
            symbol_name: position_of(&op.attributes, |field| {
                Some(&field.name) == op.symbol_attribute.as_ref()
            }),
        }
    }
}

callbacks! {
    FUNCTIONS: Functions;
    fn verify(declared, op: MlirOperation, after_regions: bool) -> bool, Op::new(op).location(), false, {
        declared.dialect.behaviour.verify(declared, Op::new(op), after_regions)
    }
    fn verify_symbols(declared, op: MlirOperation, tables: SymbolTables) -> bool, Op::new(op).location(), false, {
        declared.dialect.behaviour.verify_symbols(declared, Op::new(op), tables)
    }
    fn fold(declared, op: MlirOperation, constants: *const MlirAttribute, count: usize, results: *mut RawFold) -> bool, Op::new(op).location(), false, {
        let (op, mut constants) = (Op::new(op), (0..count).map(|index| Attr::optional(*constants.add(index))));
        let folds = declared.dialect.behaviour.fold(declared, op, &mut constants);
        let Some(folds) = folds.filter(|folds| folds.len() == op.results().len()) else { return false };
        for (index, fold) in folds.iter().enumerate() {
            *results.add(index) = RawFold::of(*fold);
        }
        !folds.is_empty()
    }
    fn canonicalise(declared, op: MlirOperation, rewriter: MlirRewriterBase) -> Verdict, Op::new(op).location(), Verdict::Stop, {
        declared.dialect.behaviour.canonicalise(declared, Op::new(op), Rewriter::new(rewriter))
    }
    fn parse_op(declared, parser: Data, state: Data) -> bool, Parser::new(parser, None).context().unknown_location(), false, {
        declared.dialect.behaviour.parse_op(declared, &OpParser::new(parser, state)).is_ok()
    }
    fn print_op(declared, op: MlirOperation, printer: Data, with_prefix: bool) -> (), Op::new(op).location(), (), {
        declared.dialect.behaviour.print_op(declared, Op::new(op), &OpPrinter::new(printer), with_prefix)
    }
    fn name_values(declared, op: MlirOperation, region: MlirRegion, set: Data) -> (), Op::new(op).location(), (), {
        for (value, name) in declared.dialect.behaviour.names(declared, Op::new(op), Region::optional(region)) {
            beaverNameValue(set, value.0, string_ref(&name));
        }
    }
    fn parse_item(declared, parser: Data, end: *const u8, is_type: bool, own: MlirType) -> MlirAttribute, Parser::new(parser, None).context().unknown_location(), MlirAttribute { ptr: null() }, {
        let parsed = declared.dialect.behaviour.parse_item(declared.dialect, &Parser::new(parser, Some(end)), is_type, Type::optional(own));
        parsed.map_or(MlirAttribute { ptr: null() }, |item| item.0)
    }
    fn print_item(declared, item: MlirAttribute, printer: Data) -> (), Attr::new(item).context().unknown_location(), (), {
        let printer = Printer::new(printer);
        printer.text(&declared.item().name);
        declared.dialect.behaviour.print_parameters(declared, Attr::new(item), &printer)
    }
    fn alias(declared, item: MlirAttribute) -> MlirAttribute, Attr::new(item).context().unknown_location(), MlirAttribute { ptr: null() }, {
        let item = Attr::new(item);
        declared.dialect.behaviour.alias(declared, item).map_or(MlirAttribute { ptr: null() }, |name| item.context().string(&name).0)
    }
    fn constant(declared, value: MlirAttribute, ty: MlirType, at: MlirLocation) -> MlirOperation, Loc::new(at), MlirOperation { ptr: null_mut() }, {
        let made = declared.dialect.behaviour.constant(declared.dialect, Attr::new(value), Type::new(ty), Loc::new(at));
        made.map_or(MlirOperation { ptr: null_mut() }, |op| op.release().0)
    }
}

unsafe extern "C" {
    fn beaverDialectCreate(
        context: MlirContext,
        name: MlirStringRef,
        functions: *const Functions,
        interfaces: *const InterfaceFunctions,
        data: Data,
        release: unsafe extern "C" fn(Data),
        has_aliases: bool,
    );
    fn beaverDialectAddItem(
        context: MlirContext,
        dialect: MlirStringRef,
        name: MlirStringRef,
        position: usize,
        is_type: bool,
        self_type: c_int,
        has_layout: bool,
    );
    fn beaverDialectAddOp(
        context: MlirContext,
        dialect: MlirStringRef,
        name: MlirStringRef,
        position: usize,
        traits: *const OpTraits,
        count: usize,
        attributes: *const MlirStringRef,
        default_dialect: MlirStringRef,
    ) -> bool;
    fn beaverNameValue(set: Data, value: MlirValue, name: MlirStringRef);
}

unsafe extern "C" fn release(data: Data) {
    // SAFETY: `add_dialect` made the box, and the shim releases it once.
    drop(unsafe { Box::from_raw(data.cast::<Loaded>()) });
}

impl<'c> Ctx<'c> {
    /// No pass may be running. An error is the end of a sentence about the dialect.
    pub(crate) fn add_dialect(self, dialect: Loaded) -> Result<&'c Loaded, &'static str> {
        let context = self;
        if context.has_loaded(dialect.name()) {
            return Err("which already exists");
        }
        let data = Box::into_raw(Box::new(dialect)).cast::<c_void>();
        // SAFETY: the context keeps the dialect and so its name, the name is new, and the shim copies the rest.
        unsafe {
            let dialect = &*data.cast::<Loaded>();
            let definition = &dialect.described.definition;
            let name = string_ref(dialect.name());
            beaverDialectCreate(
                context.0,
                name,
                &FUNCTIONS,
                &INTERFACE_FUNCTIONS,
                data,
                release,
                dialect.has_aliases,
            );
            for (position, item) in
                definition.items.iter().enumerate().filter(|(_, item)| item.numbering.is_none())
            {
                let full_name = format!("{}.{}", definition.name, item.name);
                let self_type = position_of(&item.parameters, |field| field.is_self_type);
                beaverDialectAddItem(
                    context.0,
                    name,
                    string_ref(&full_name),
                    position,
                    item.form == ItemForm::Type,
                    self_type,
                    dialect.has_layout[position],
                );
            }
            for (position, (op, full_name)) in
                definition.ops.iter().zip(&dialect.op_names).enumerate()
            {
                let mut own =
                    Vec::from_iter(op.attributes.iter().map(|field| string_ref(&field.name)));
                for (groups, sizes) in
                    [(&op.operands, "operandSegmentSizes"), (&op.results, "resultSegmentSizes")]
                {
                    if needs_segments(groups) {
                        own.push(string_ref(sizes));
                    }
                }
                let bare = string_ref(op.default_dialect.as_deref().unwrap_or_default());
                if !beaverDialectAddOp(
                    context.0,
                    name,
                    string_ref(full_name),
                    position,
                    &OpTraits::of(op, dialect.interfaces[position]),
                    own.len(),
                    own.as_ptr(),
                    bare,
                ) {
                    return Err(
                        "whose default dialect is one more than the 256 that a process can have",
                    );
                }
            }
            Ok(dialect)
        }
    }
}
