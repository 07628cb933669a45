//! Loads object files into this process with ORC.

use super::boundary::{bytes, string_ref};
use super::llvm_strings::{c_string, take_error};
use crate::support::Unpoisoned;
use llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use llvm_sys::error::LLVMErrorRef;
use llvm_sys::orc2::lljit::*;
use llvm_sys::orc2::*;
use mlir_sys::MlirStringRef;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::{Mutex, MutexGuard};

unsafe extern "C" {
    fn beaverJitWatch(
        jit: LLVMOrcLLJITRef,
        object: MlirStringRef,
        placed: extern "C" fn(*mut c_void, MlirStringRef, u64),
        data: *mut c_void,
    );
    fn beaverJitLookup(
        jit: LLVMOrcLLJITRef,
        library: LLVMOrcJITDylibRef,
        name: MlirStringRef,
        address: *mut u64,
    ) -> LLVMErrorRef;
}

/// What ORC tells as it links.
#[derive(Default)]
struct Heard {
    /// ORC reports why linking failed here, and not to the lookup.
    errors: Vec<String>,
    sections: BTreeMap<Vec<u8>, u64>,
}

/// Loaded code, which is unmapped when this is dropped.
pub(crate) struct OrcJit {
    jit: LLVMOrcLLJITRef,
    library: LLVMOrcJITDylibRef,
    heard: Box<Mutex<Heard>>,
}

// SAFETY: ORC's execution session locks its own state.
unsafe impl Send for OrcJit {}
// SAFETY: as for `Send`.
unsafe impl Sync for OrcJit {}

static SPARE: Mutex<Option<OrcJit>> = Mutex::new(None);

fn lock(heard: &Mutex<Heard>) -> MutexGuard<'_, Heard> {
    heard.lock().unpoisoned()
}

impl OrcJit {
    /// Makes the next one now, for a caller that has to wait anyway.
    pub(crate) fn prepare() {
        let _busy = crate::ffi::process::Busy::enter();
        let mut spare = SPARE.lock().unpoisoned();
        *spare = spare.take().or_else(|| Self::create().ok());
    }

    /// One with nothing in it.
    pub(crate) fn new() -> Result<Self, String> {
        let spare = SPARE.lock().unpoisoned().take();
        spare.map_or_else(Self::create, Ok)
    }

    fn create() -> Result<Self, String> {
        extern "C" fn failed(heard: *mut c_void, error: LLVMErrorRef) {
            // SAFETY: `heard` is the box below, and the reporter owns the error.
            unsafe { lock(&*heard.cast()).errors.extend(take_error(error).err()) };
        }
        extern "C" fn placed(heard: *mut c_void, section: MlirStringRef, address: u64) {
            // SAFETY: `heard` is the box below, and the name lives for this call.
            unsafe { lock(&*heard.cast()).sections.insert(bytes(section).to_vec(), address) };
        }
        crate::ffi::target::initialise();
        let mut jit = null_mut();
        // SAFETY: the call takes over the builder, the box is freed after the JIT, and that is not used unless it was created.
        unsafe {
            take_error(LLVMOrcCreateLLJIT(&mut jit, LLVMOrcCreateLLJITBuilder()))?;
            let session = LLVMOrcLLJITGetExecutionSession(jit);
            // ORC's main library has an `atexit` of its own, whose handlers it would never run.
            let library = LLVMOrcExecutionSessionCreateBareJITDylib(session, c"beaver".as_ptr());
            let loaded = Self { jit, library, heard: Box::default() };
            let heard = std::ptr::from_ref(&*loaded.heard).cast_mut().cast();
            LLVMOrcExecutionSessionSetErrorReporter(session, failed, heard);
            beaverJitWatch(jit, string_ref("module"), placed, heard);
            Ok(loaded)
        }
    }

    /// Adds `object` and its `helper`, whose undefined symbols have the addresses in `imports`. The first lookup links them.
    pub(crate) fn with<'a>(
        self,
        object: &[u8],
        helper: Option<&[u8]>,
        imports: impl Iterator<Item = (&'a str, usize)>,
    ) -> Result<Self, String> {
        let imports = imports
            .map(|(name, address)| Ok((c_string(name)?, address)))
            .collect::<Result<Vec<_>, String>>()?;
        let Self { jit, library, .. } = self;
        // SAFETY: the JIT is live, and each call takes over the unit or the buffer that it is given.
        unsafe {
            let pair = |(name, address): &(std::ffi::CString, usize)| LLVMOrcCSymbolMapPair {
                Name: LLVMOrcLLJITMangleAndIntern(jit, name.as_ptr()),
                Sym: LLVMJITEvaluatedSymbol {
                    Address: *address as u64,
                    Flags: LLVMJITSymbolFlags { GenericFlags: 1, TargetFlags: 0 },
                },
            };
            let mut pairs: Vec<_> = imports.iter().map(pair).collect();
            take_error(LLVMOrcJITDylibDefine(
                library,
                LLVMOrcAbsoluteSymbols(pairs.as_mut_ptr(), pairs.len()),
            ))?;
            for (name, object) in
                [(c"module", object)].into_iter().chain(helper.map(|helper| (c"helper", helper)))
            {
                let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
                    object.as_ptr().cast(),
                    object.len(),
                    name.as_ptr(),
                );
                take_error(LLVMOrcLLJITAddObjectFile(jit, library, buffer))?;
            }
            Ok(self)
        }
    }

    pub(crate) fn address(&self, name: &str) -> Result<usize, String> {
        let mut address = 0;
        // SAFETY: the JIT and its library are live, and the name outlives the call.
        let found = unsafe {
            take_error(beaverJitLookup(self.jit, self.library, string_ref(name), &mut address))
        };
        found
            .map(|()| address as usize)
            .map_err(|message| lock(&self.heard).errors.first().cloned().unwrap_or(message))
    }

    /// Where each section of the object is, by its name, once that has been linked.
    pub(crate) fn sections(&self) -> BTreeMap<Vec<u8>, u64> {
        lock(&self.heard).sections.clone()
    }
}

impl Drop for OrcJit {
    fn drop(&mut self) {
        let _busy = crate::ffi::process::Busy::enter();
        // SAFETY: the JIT is ours, and every function handle holds an `Arc` of it.
        let _ = unsafe { take_error(LLVMOrcDisposeLLJIT(self.jit)) };
    }
}
