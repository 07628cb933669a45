//! Links LLVM IR into a module, and prepares a runtime's bitcode for that.

use super::boundary::{Sink, collect_list, string_ref};
use super::llvm::Module;
use super::llvm_strings::take_message;
use super::target::Triple;
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};
use mlir_sys::MlirStringRef;
use std::ffi::{CStr, c_uint};
use std::ptr::null_mut;

unsafe extern "C" {
    fn beaverModuleShareDefinitions(module: LLVMModuleRef, prefix: MlirStringRef);
    fn beaverModuleKeepInlinable(module: LLVMModuleRef, largest: c_uint);
    fn beaverModuleAdoptAttributes(module: LLVMModuleRef, other: LLVMModuleRef, sink: Sink);
    fn beaverModuleKeepLocally(module: LLVMModuleRef, value: LLVMValueRef);
}

impl Module {
    /// Links in bitcode or text.
    pub(crate) fn link(&self, ir: impl AsRef<[u8]>) -> Result<(), String> {
        self.link_checked(ir.as_ref(), |_| Ok(()))
    }

    /// As [`link`](Self::link), for a runtime that must define what this module calls as it is declared here.
    pub(crate) fn link_runtime(&self, ir: &[u8]) -> Result<(), String> {
        self.link_checked(ir, |runtime| {
            // SAFETY: both modules are live and in one context, and the sink lives for the call.
            match &collect_list(|sink| unsafe { beaverModuleAdoptAttributes(self.raw, runtime, sink) })[..] {
                [name, declared, defined, ..] => {
                    Err(format!("the module declares `{name}` as `{declared}`, and the linked bitcode defines it as `{defined}`"))
                }
                _ => Ok(()),
            }
        })
    }

    /// A module that `check` refuses is freed with the context.
    fn link_checked(
        &self,
        ir: &[u8],
        check: impl FnOnce(LLVMModuleRef) -> Result<(), String>,
    ) -> Result<(), String> {
        let mut parsed = null_mut();
        let mut message = null_mut();
        // SAFETY: the buffer is a copy that is freed after parsing, and linking takes the new module.
        unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
                ir.as_ptr().cast(),
                ir.len(),
                c"line".as_ptr(),
            );
            let failed = llvm_sys::ir_reader::LLVMParseIRInContext2(
                self.context,
                buffer,
                &mut parsed,
                &mut message,
            ) != 0;
            LLVMDisposeMemoryBuffer(buffer);
            if failed {
                return Err(take_message(message));
            }
            let [own, theirs] = [self.raw, parsed]
                .map(|module| CStr::from_ptr(LLVMGetTarget(module)).to_string_lossy());
            let machine = |triple: &str| {
                let Triple { architecture, system, .. } = Triple::parse(triple);
                (architecture.replace("thumb", "arm"), system.replace("macosx", "darwin"))
            };
            if !theirs.is_empty() && machine(&own) != machine(&theirs) {
                return Err(format!("it is for `{theirs}`, and the target is `{own}`"));
            }
            check(parsed)?;
            self.absorb(parsed)
        }
    }

    /// # Safety
    ///
    /// `other` must be a live module of this context, and is destroyed.
    pub(super) unsafe fn absorb(&self, other: LLVMModuleRef) -> Result<(), String> {
        // SAFETY: the caller vouches for `other`, and linking takes it.
        unsafe {
            LLVMSetTarget(other, LLVMGetTarget(self.raw));
            LLVMSetDataLayout(other, LLVMGetDataLayoutStr(self.raw));
            llvm_sys::linker::LLVMLinkModules2(self.raw, other);
        }
        self.check()
    }

    /// Lets code that is inlined elsewhere use its local symbols, whose names get `prefix`.
    pub(crate) fn share_definitions(&self, prefix: &str) {
        // SAFETY: the module is live, and the string outlives the call.
        unsafe { beaverModuleShareDefinitions(self.raw, string_ref(prefix)) }
    }

    /// Leaves only constants and functions of up to `largest` instructions, and those only to be looked into.
    pub(crate) fn keep_inlinable(&self, largest: u32) {
        // SAFETY: the module is live.
        unsafe { beaverModuleKeepInlinable(self.raw, largest) }
    }

    /// Makes the definition `name` local, and keeps it though no IR calls it.
    pub(crate) fn keep_locally(&self, name: &str) {
        if let Some(symbol) = self.symbol(name) {
            // SAFETY: the value is a live global of this module.
            unsafe { beaverModuleKeepLocally(self.raw, symbol.0) }
        }
    }

    pub(crate) fn defines(&self, name: &str) -> bool {
        // SAFETY: the value is a live global.
        self.symbol(name).is_some_and(|symbol| unsafe { LLVMIsDeclaration(symbol.0) } == 0)
    }
}
