//! Loads an object file into this process with ORC, and finds symbols in shared libraries.

use super::llvm_strings::{c_string, take_error};
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use llvm_sys::error::LLVMErrorRef;
use llvm_sys::orc2::lljit::*;
use llvm_sys::orc2::*;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

/// Loaded code, which is unmapped when this is dropped.
pub(crate) struct Loaded {
    jit: LLVMOrcLLJITRef,
    /// ORC reports why linking failed here, and not to the lookup.
    errors: Box<Mutex<Vec<String>>>,
}

// SAFETY: ORC's execution session locks its own state.
unsafe impl Send for Loaded {}
// SAFETY: as for `Send`.
unsafe impl Sync for Loaded {}

impl Loaded {
    /// Adds `object`, whose undefined symbols have the addresses in `imports`. The first lookup links it.
    pub(crate) fn new(object: &[u8], imports: &[(String, usize)]) -> Result<Self, String> {
        extern "C" fn collect(errors: *mut c_void, error: LLVMErrorRef) {
            // SAFETY: `errors` is the box below, and the reporter owns the error.
            let (errors, message) =
                unsafe { (&*errors.cast::<Mutex<Vec<String>>>(), take_error(error)) };
            errors.lock().unwrap_or_else(PoisonError::into_inner).extend(message.err());
        }
        crate::native::target::initialise();
        let names =
            imports.iter().map(|(name, _)| c_string(name)).collect::<Result<Vec<_>, _>>()?;
        let mut jit = null_mut();
        // SAFETY: each call takes over the builder, unit or buffer that it is given, the box is
        // freed after the JIT, and the JIT is not used unless it was created.
        unsafe {
            take_error(LLVMOrcCreateLLJIT(&mut jit, LLVMOrcCreateLLJITBuilder()))?;
            let loaded = Self { jit, errors: Box::default() };
            let errors = std::ptr::from_ref(&*loaded.errors).cast_mut().cast();
            LLVMOrcExecutionSessionSetErrorReporter(
                LLVMOrcLLJITGetExecutionSession(jit),
                collect,
                errors,
            );
            let library = LLVMOrcLLJITGetMainJITDylib(jit);
            let pair = |(name, (_, address)): (&std::ffi::CString, &(String, usize))| {
                LLVMOrcCSymbolMapPair {
                    Name: LLVMOrcLLJITMangleAndIntern(jit, name.as_ptr()),
                    Sym: LLVMJITEvaluatedSymbol {
                        Address: *address as u64,
                        Flags: LLVMJITSymbolFlags { GenericFlags: 1, TargetFlags: 0 },
                    },
                }
            };
            let mut pairs: Vec<_> = names.iter().zip(imports).map(pair).collect();
            take_error(LLVMOrcJITDylibDefine(
                library,
                LLVMOrcAbsoluteSymbols(pairs.as_mut_ptr(), pairs.len()),
            ))?;
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
                object.as_ptr().cast(),
                object.len(),
                c"beaver".as_ptr(),
            );
            take_error(LLVMOrcLLJITAddObjectFile(jit, library, buffer))?;
            Ok(loaded)
        }
    }

    pub(crate) fn address(&self, name: &str) -> Result<usize, String> {
        let (name, mut address) = (c_string(name)?, 0);
        // SAFETY: the JIT is live, and the name outlives the call.
        let found =
            unsafe { take_error(LLVMOrcLLJITLookup(self.jit, &mut address, name.as_ptr())) };
        found.map(|()| address as usize).map_err(|message| {
            let causes = self.errors.lock().unwrap_or_else(PoisonError::into_inner);
            causes.first().cloned().unwrap_or(message)
        })
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        let _busy = crate::native::process::Busy::enter();
        // SAFETY: the JIT is ours, and every function handle holds an `Arc` of it.
        let _ = unsafe { take_error(LLVMOrcDisposeLLJIT(self.jit)) };
    }
}

/// A library that stays loaded for good, since its threads or its buffers may outlive any code.
pub(crate) struct SharedLibrary(ManuallyDrop<Library>);

impl SharedLibrary {
    pub(crate) fn open(path: &Path) -> Result<Self, String> {
        // SAFETY: opening runs the library's initialisers, which naming it asks for, as linking it would.
        let library = unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) };
        let reason = |error: libloading::Error| {
            std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string)
        };
        library.map(|library| Self(ManuallyDrop::new(library))).map_err(reason)
    }

    /// The program and the libraries that it was linked with.
    pub(crate) fn process() -> Self {
        Self(ManuallyDrop::new(Library::this()))
    }

    pub(crate) fn address(&self, name: &str) -> Option<usize> {
        // SAFETY: the symbol is only read as an address.
        let symbol = unsafe { self.0.get::<*mut c_void>(c_string(name).ok()?.as_c_str()) };
        symbol.ok().map(|symbol| symbol.into_raw().addr()).filter(|address| *address != 0)
    }
}
