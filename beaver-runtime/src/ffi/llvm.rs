//! LLVM modules, the optimiser and the code generator.

use super::handles::Op;
use super::llvm_strings::{c_string, take_buffer, take_error, take_message};
use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::comdat::{LLVMGetOrInsertComdat, LLVMSetComdat};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::{LLVMCopyStringRepOfTargetData, LLVMDisposeTargetData, LLVMPointerSize};
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::*;
use llvm_sys::{LLVMDiagnosticSeverity, LLVMLinkage, LLVMUnnamedAddr, LLVMVisibility};
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null_mut;
use std::sync::Once;

unsafe extern "C" {
    fn beaverMachineUseInitArray(machine: LLVMTargetMachineRef);
}

type Reporter = Box<dyn FnOnce(String)>;

thread_local! {
    static ON_FATAL_ERROR: RefCell<Option<Reporter>> = const { RefCell::new(None) };
}

/// Lets the process outlive a fatal error of LLVM's on this thread, such as an instruction that the
/// CPU lacks. LLVM cannot go on or unwind, so `report` is called and the thread then sleeps for good.
pub(crate) fn survive_fatal_errors(report: impl FnOnce(String) + 'static) {
    extern "C" fn handle(reason: *const c_char) {
        // SAFETY: LLVM passes a C string that lives for this call.
        let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy().into_owned();
        let Some(report) = ON_FATAL_ERROR.take() else { return eprintln!("LLVM ERROR: {reason}") };
        report(reason);
        loop {
            std::thread::park();
        }
    }
    static ONCE: Once = Once::new();
    // SAFETY: the handler is a plain function, installed under LLVM's own lock.
    ONCE.call_once(|| unsafe {
        llvm_sys::error_handling::LLVMInstallFatalErrorHandler(Some(handle))
    });
    ON_FATAL_ERROR.set(Some(Box::new(report)));
}

/// A code generator for one target. It belongs to one thread.
pub(crate) struct Machine {
    raw: LLVMTargetMachineRef,
    triple: CString,
    level: u8,
    pub(crate) data_layout: String,
    pub(crate) pointer_bits: u32,
}

impl Machine {
    pub(crate) fn new(
        triple: &str,
        cpu: &str,
        features: &str,
        level: u8,
        pic: bool,
    ) -> Result<Self, String> {
        use LLVMCodeGenOptLevel::*;
        crate::ffi::target::initialise();
        let (triple, cpu, features) = (c_string(triple)?, c_string(cpu)?, c_string(features)?);
        let effort = match level {
            0 => LLVMCodeGenLevelNone,
            1 => LLVMCodeGenLevelLess,
            2 => LLVMCodeGenLevelDefault,
            _ => LLVMCodeGenLevelAggressive,
        };
        let relocation =
            if pic { LLVMRelocMode::LLVMRelocPIC } else { LLVMRelocMode::LLVMRelocStatic };
        let mut target = null_mut();
        let mut message = null_mut();
        // SAFETY: the strings outlive the calls, and each result is checked before it is used.
        unsafe {
            if LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message) != 0 {
                return Err(take_message(message));
            }
            let model = LLVMCodeModel::LLVMCodeModelDefault;
            let raw = LLVMCreateTargetMachine(
                target,
                triple.as_ptr(),
                cpu.as_ptr(),
                features.as_ptr(),
                effort,
                relocation,
                model,
            );
            if raw.is_null() {
                return Err("LLVM has no code generator for it".to_owned());
            }
            beaverMachineUseInitArray(raw);
            let layout = LLVMCreateTargetDataLayout(raw);
            let data_layout = take_message(LLVMCopyStringRepOfTargetData(layout));
            let pointer_bits = 8 * LLVMPointerSize(layout);
            LLVMDisposeTargetData(layout);
            Ok(Self { raw, triple, level, data_layout, pointer_bits })
        }
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        // SAFETY: the machine is ours, and modules borrow it only during a call.
        unsafe { LLVMDisposeTargetMachine(self.raw) }
    }
}

/// How a symbol is seen from other units.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// Visible to the other units of one program, and to nothing else.
    Hidden,
    Internal,
}

/// An LLVM module in a context of its own, so that nothing carries over from one to the next.
pub(crate) struct Module {
    pub(super) context: LLVMContextRef,
    pub(super) raw: LLVMModuleRef,
    /// Without a handler, LLVM exits on an error such as bad inline assembly.
    errors: Box<RefCell<Vec<String>>>,
}

impl Module {
    pub(crate) fn empty(machine: &Machine) -> Result<Self, String> {
        // SAFETY: the context is live, and the name is a C string.
        Self::create(machine, |context| unsafe {
            LLVMModuleCreateWithNameInContext(c"beaver".as_ptr(), context)
        })
    }

    /// Translates a verified module. After a failure, MLIR's reason is among its diagnostics.
    pub(crate) fn translate(module: Op<'_>, machine: &Machine) -> Result<Self, String> {
        // SAFETY: the op and the context are live, and both crates' pointers are LLVM's own.
        let translated = Self::create(machine, |context| unsafe {
            super::shim::beaverTranslateUnverified(module.0, context.cast()).cast()
        })?;
        translated.verify().map(|()| translated)
    }

    pub(crate) fn verify(&self) -> Result<(), String> {
        // SAFETY: the module is live.
        unsafe { verify(self.raw) }
    }

    fn create(
        machine: &Machine,
        make: impl FnOnce(LLVMContextRef) -> LLVMModuleRef,
    ) -> Result<Self, String> {
        extern "C" fn collect(info: LLVMDiagnosticInfoRef, errors: *mut c_void) {
            // SAFETY: `info` lives for this call, and `errors` is the module's own box.
            unsafe {
                if LLVMGetDiagInfoSeverity(info) == LLVMDiagnosticSeverity::LLVMDSError {
                    (*errors.cast::<RefCell<Vec<String>>>())
                        .borrow_mut()
                        .push(take_message(LLVMGetDiagInfoDescription(info)));
                }
            }
        }
        let layout = c_string(&machine.data_layout)?;
        // SAFETY: the box is freed after the context, and the module is checked before it is used.
        unsafe {
            let mut module =
                Self { context: LLVMContextCreate(), raw: null_mut(), errors: Box::default() };
            LLVMContextSetDiagnosticHandler(
                module.context,
                Some(collect),
                std::ptr::from_ref(&*module.errors).cast_mut().cast(),
            );
            module.raw = make(module.context);
            if module.raw.is_null() {
                return Err("the module cannot be translated to LLVM IR".to_owned());
            }
            LLVMSetTarget(module.raw, machine.triple.as_ptr());
            LLVMSetDataLayout(module.raw, layout.as_ptr());
            Ok(module)
        }
    }

    pub(super) fn check(&self) -> Result<(), String> {
        let errors = self.errors.take();
        if errors.is_empty() { Ok(()) } else { Err(errors.join("\n")) }
    }

    /// The function or global variable `name`.
    pub(crate) fn symbol(&self, name: &str) -> Option<Symbol<'_>> {
        let find =
            |lookup: unsafe extern "C" fn(LLVMModuleRef, *const c_char, usize) -> LLVMValueRef| {
                // SAFETY: the module is live, and the name is passed with its length.
                let found = unsafe { lookup(self.raw, name.as_ptr().cast(), name.len()) };
                (!found.is_null()).then_some(Symbol(found, self))
            };
        find(LLVMGetNamedFunctionWithLength).or_else(|| find(LLVMGetNamedGlobalWithLength))
    }

    /// Runs `passes`, or else those of the machine's level.
    pub(crate) fn optimise(&self, machine: &Machine, passes: Option<&str>) -> Result<(), String> {
        let pipeline = c_string(passes.unwrap_or(&format!("default<O{}>", machine.level)))?;
        let is_thorough = (machine.level >= 2).into();
        // SAFETY: the module and machine are live, and the options are freed after their last use.
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            LLVMPassBuilderOptionsSetLoopVectorization(options, is_thorough);
            LLVMPassBuilderOptionsSetLoopInterleaving(options, is_thorough);
            LLVMPassBuilderOptionsSetSLPVectorization(options, is_thorough);
            let error = LLVMRunPasses(self.raw, pipeline.as_ptr(), machine.raw, options);
            LLVMDisposePassBuilderOptions(options);
            take_error(error)?;
        }
        self.check()
    }

    /// An object file, or assembly text.
    pub(crate) fn emit(&self, machine: &Machine, assembly: bool) -> Result<Vec<u8>, String> {
        let kind = if assembly {
            LLVMCodeGenFileType::LLVMAssemblyFile
        } else {
            LLVMCodeGenFileType::LLVMObjectFile
        };
        let mut message = null_mut();
        let mut buffer = null_mut();
        // SAFETY: the call sets the buffer or the message, and each is copied before it is freed.
        unsafe {
            let failed = LLVMTargetMachineEmitToMemoryBuffer(
                machine.raw,
                self.raw,
                kind,
                &mut message,
                &mut buffer,
            ) != 0;
            if failed {
                return Err(take_message(message));
            }
            let bytes = take_buffer(buffer);
            self.check().map(|()| bytes)
        }
    }

    pub(crate) fn bitcode(&self) -> Vec<u8> {
        // SAFETY: the module is live, and the buffer is ours to free.
        unsafe { take_buffer(llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer(self.raw)) }
    }

    pub(crate) fn print(&self) -> String {
        // SAFETY: the module is live, and the text is ours to free.
        unsafe { take_message(LLVMPrintModuleToString(self.raw)) }
    }
}

/// # Safety
///
/// `module` must be live.
pub(super) unsafe fn verify(module: LLVMModuleRef) -> Result<(), String> {
    let action = LLVMVerifierFailureAction::LLVMReturnStatusAction;
    let mut message = null_mut();
    // SAFETY: the caller vouches for the module, and the verifier always leaves a message for us to free.
    let (is_broken, reason) =
        unsafe { (LLVMVerifyModule(module, action, &mut message) != 0, take_message(message)) };
    if is_broken { Err(format!("its LLVM IR is not valid: {reason}")) } else { Ok(()) }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the context is ours, and destroys its module with it.
        unsafe { LLVMContextDispose(self.context) }
    }
}

/// A global value. It must not be kept across linking or optimising, which may replace it.
pub(crate) struct Symbol<'m>(pub(super) LLVMValueRef, &'m Module);

impl Symbol<'_> {
    pub(crate) fn rename(&self, name: &str) {
        // SAFETY: the value is live, and the name is passed with its length.
        unsafe { LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()) }
    }

    pub(crate) fn set_reach(&self, reach: Reach) {
        let (linkage, visibility) = match reach {
            Reach::Hidden => {
                (LLVMLinkage::LLVMExternalLinkage, LLVMVisibility::LLVMHiddenVisibility)
            }
            Reach::Internal => {
                (LLVMLinkage::LLVMInternalLinkage, LLVMVisibility::LLVMDefaultVisibility)
            }
        };
        // SAFETY: the value is a live global.
        unsafe {
            LLVMSetLinkage(self.0, linkage);
            LLVMSetVisibility(self.0, visibility);
            // Other units may compare its address, which this one cannot see.
            if reach == Reach::Hidden {
                LLVMSetUnnamedAddress(self.0, LLVMUnnamedAddr::LLVMNoUnnamedAddr);
            }
        }
    }

    /// Puts the definition in a group of which a linker keeps one copy.
    pub(crate) fn join_comdat(&self, name: &str) -> Result<(), String> {
        let name = c_string(name)?;
        // SAFETY: the value is a live global of this module, and the name outlives the call.
        unsafe { LLVMSetComdat(self.0, LLVMGetOrInsertComdat(self.1.raw, name.as_ptr())) };
        Ok(())
    }

    /// Has a definition emitted that LLVM would drop for lack of a use in this module.
    pub(crate) fn keep_unused(&self) {
        // SAFETY: the value is a live global.
        unsafe {
            match LLVMGetLinkage(self.0) {
                LLVMLinkage::LLVMLinkOnceAnyLinkage => {
                    LLVMSetLinkage(self.0, LLVMLinkage::LLVMWeakAnyLinkage)
                }
                LLVMLinkage::LLVMLinkOnceODRLinkage => {
                    LLVMSetLinkage(self.0, LLVMLinkage::LLVMWeakODRLinkage)
                }
                _ => {}
            }
        }
    }

    /// Keeps the definition for the optimiser to look into, but leaves emitting it to another unit.
    pub(crate) fn make_available_externally(&self) {
        // SAFETY: the value is a live global.
        unsafe { LLVMSetLinkage(self.0, LLVMLinkage::LLVMAvailableExternallyLinkage) }
    }
}
