//! MLIR's printer, while it waits for a declared op, type or attribute to be written.

use crate::ffi::boundary::{catch, string_ref};
use crate::ffi::handles::{Attr, Block, Op, Region, Type, Value, methods};
use mlir_sys::*;
use std::ffi::c_void;
use std::ops::Deref;

type Data = *mut c_void;

unsafe extern "C" {
    fn beaverPrinterText(printer: Data, text: MlirStringRef);
    fn beaverPrinterString(printer: Data, text: MlirStringRef, is_symbol: bool);
    fn beaverPrinterFloat(printer: Data, value: f64);
    fn beaverPrinterType(printer: Data, ty: MlirType);
    fn beaverPrinterAttribute(printer: Data, attribute: MlirAttribute, is_before_colon: bool);
    fn beaverPrinterNewline(printer: Data);
    fn beaverPrinterOperand(printer: Data, value: MlirValue);
    fn beaverPrinterSuccessor(printer: Data, block: MlirBlock);
    fn beaverPrinterRegion(
        printer: Data,
        region: MlirRegion,
        shows_arguments: bool,
        shows_terminators: bool,
        shows_empty_block: bool,
    );
    fn beaverPrinterArgument(printer: Data, value: MlirValue);
    fn beaverPrinterWithoutType(printer: Data, attribute: MlirAttribute);
    fn beaverPrinterShort(
        printer: Data,
        item: MlirAttribute,
        write: unsafe extern "C" fn(Data),
        data: Data,
    );
    fn beaverPrinterDictionary(
        printer: Data,
        op: MlirOperation,
        with_keyword: bool,
        own: bool,
        others: bool,
        count: usize,
        shown: *const MlirStringRef,
    );
    fn beaverPrinterGeneric(printer: Data, op: MlirOperation);
}

/// It is only ever lent for the length of one callback.
#[derive(Clone, Copy)]
pub(crate) struct Printer(Data);

/// Which of an op's attributes a dictionary shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Attributes {
    All,
    /// These stand in `<{..}>`.
    Properties,
    Others,
}

impl Printer {
    pub(super) fn new(raw: Data) -> Self {
        Self(raw)
    }

    /// Writes the alias of a type or an attribute, or else what `write` does, or if that is nothing its full name.
    pub(crate) fn short(&self, item: Attr<'_>, write: impl Fn()) {
        unsafe extern "C" fn forward(data: Data) {
            // SAFETY: `data` points to `run`, which outlives the call and does not unwind.
            unsafe { (*data.cast::<&mut dyn FnMut()>())() }
        }
        let mut outcome = Ok(());
        let mut run: &mut dyn FnMut() = &mut || outcome = catch(&write);
        // SAFETY: the printer and the item are live, and `run` is called on this thread before the call returns.
        unsafe { beaverPrinterShort(self.0, item.0, forward, (&raw mut run).cast()) }
        outcome.unwrap_or_else(|message| std::panic::resume_unwind(Box::new(message)))
    }

    methods! {
        fn text(&self, text: &str) { beaverPrinterText(self.0, string_ref(text)) }
        fn string(&self, text: &[u8]) { beaverPrinterString(self.0, string_ref(text), false) }
        fn symbol_name(&self, name: &[u8]) { beaverPrinterString(self.0, string_ref(name), true) }
        fn float(&self, value: f64) { beaverPrinterFloat(self.0, value) }
        fn without_type(&self, attribute: Attr<'_>) { beaverPrinterWithoutType(self.0, attribute.0) }
        fn ty(&self, ty: Type<'_>) { beaverPrinterType(self.0, ty.0) }
        fn attribute(&self, attribute: Attr<'_>, is_before_colon: bool) { beaverPrinterAttribute(self.0, attribute.0, is_before_colon) }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct OpPrinter(Printer);

impl Deref for OpPrinter {
    type Target = Printer;

    fn deref(&self) -> &Printer {
        &self.0
    }
}

impl OpPrinter {
    pub(super) fn new(raw: Data) -> Self {
        Self(Printer(raw))
    }

    methods! {
        fn newline(&self) { beaverPrinterNewline(self.0.0) }
        fn operand(&self, value: Value<'_>) { beaverPrinterOperand(self.0.0, value.0) }
        fn successor(&self, block: Block<'_>) { beaverPrinterSuccessor(self.0.0, block.0) }
        fn region(&self, region: Region<'_>, shows_arguments: bool, shows_terminators: bool, shows_empty_block: bool) {
            beaverPrinterRegion(self.0.0, region.0, shows_arguments, shows_terminators, shows_empty_block)
        }
        /// Writes a block's argument with its type, and nothing for any other value.
        fn argument(&self, value: Value<'_>) {
            if value.owner_block().is_some() { beaverPrinterArgument(self.0.0, value.0) }
        }
        /// Writes the attributes that are not `shown` elsewhere, after a space of its own.
        fn dictionary(&self, op: Op<'_>, which: Attributes, with_keyword: bool, shown: &[&str]) {
            let shown = smallvec::SmallVec::<[_; 8]>::from_iter(shown.iter().map(string_ref));
            beaverPrinterDictionary(self.0.0, op.0, with_keyword, which != Attributes::Others, which != Attributes::Properties, shown.len(), shown.as_ptr())
        }
        fn generic(&self, op: Op<'_>) { beaverPrinterGeneric(self.0.0, op.0) }
    }
}
