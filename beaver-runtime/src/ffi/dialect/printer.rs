//! MLIR's printer, while it waits for a declared op, type or attribute to be written.

use crate::ffi::boundary::string_ref;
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
    fn beaverPrinterRegion(printer: Data, region: MlirRegion, shows_empty_block: bool);
    fn beaverPrinterDictionary(
        printer: Data,
        op: MlirOperation,
        with_keyword: bool,
        count: usize,
        shown: *const MlirStringRef,
    );
    fn beaverPrinterGeneric(printer: Data, op: MlirOperation);
}

/// It is only ever lent for the length of one callback.
pub(crate) struct Printer(Data);

impl Printer {
    pub(super) fn new(raw: Data) -> Self {
        Self(raw)
    }

    methods! {
        fn text(&self, text: &str) { beaverPrinterText(self.0, string_ref(text)) }
        fn string(&self, text: &[u8]) { beaverPrinterString(self.0, string_ref(text), false) }
        fn symbol_name(&self, name: &[u8]) { beaverPrinterString(self.0, string_ref(name), true) }
        fn float(&self, value: f64) { beaverPrinterFloat(self.0, value) }
        fn ty(&self, ty: Type<'_>) { beaverPrinterType(self.0, ty.0) }
        fn attribute(&self, attribute: Attr<'_>, is_before_colon: bool) { beaverPrinterAttribute(self.0, attribute.0, is_before_colon) }
    }
}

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
        fn region(&self, region: Region<'_>, shows_empty_block: bool) { beaverPrinterRegion(self.0.0, region.0, shows_empty_block) }
        /// Writes the attributes that are not `shown` elsewhere, after a space of its own.
        fn dictionary(&self, op: Op<'_>, with_keyword: bool, shown: &[&str]) {
            let shown: Vec<_> = shown.iter().map(string_ref).collect();
            beaverPrinterDictionary(self.0.0, op.0, with_keyword, shown.len(), shown.as_ptr())
        }
        fn generic(&self, op: Op<'_>) { beaverPrinterGeneric(self.0.0, op.0) }
    }
}
