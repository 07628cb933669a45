//! Machine code in this process, and calls into it whose types are checked against the IR.
//!
//! | MLIR | Rust |
//! |---|---|
//! | `i1` | `bool` |
//! | `i8` to `i64` | The signed or unsigned integer of that width |
//! | `index` | `isize` or `usize` |
//! | `f32`, `f64` | The same |
//! | `!llvm.ptr` | `*const T` or `*mut T` |
//! | A ranked memref or tensor argument | [`In<T, RANK>`](In), or [`InOut`] if the code may write it |
//! | A ranked memref or tensor result | [`Buffer<T, RANK>`](Buffer) |
//! | Several results | A tuple |

mod buffer;
mod function;
mod link;
mod scalar;
mod types;
mod view;

pub use buffer::Buffer;
pub use function::Function;
pub use link::JitOptions;
pub use scalar::{HostFunction, Scalar};
pub use types::{
    Argument, Arguments, FunctionType, In, InOut, Output, Parameter, Results, ScalarFunctionType,
};
pub use view::{View, ViewMut};

use crate::artifact::Artifact;
use crate::codegen::glue::{CONSTRUCT, DESTRUCT, trampoline_name};
use crate::codegen::{CodeReport, Purpose};
use crate::error::{Error, ErrorKind, Result};
use crate::native::orc::Loaded;
use crate::native::process::Busy;
use crate::runtime::Runtime;
use crate::signature::{Kind, Signature, Signatures};
use crate::telemetry::Phase;
use std::sync::Arc;

/// A module that is loaded and ready to call. Clones share it, and so do its [`Function`]s: when
/// the last is dropped, its destructors run and its code is released.
#[derive(Clone)]
pub struct Jit(Arc<Code>);

struct Code {
    loaded: Loaded,
    destruct: extern "C" fn(),
    signatures: Signatures,
    report: CodeReport,
}

impl Drop for Code {
    fn drop(&mut self) {
        (self.destruct)();
    }
}

impl Runtime {
    /// Generates `artifact`'s machine code, unless the cache has it, loads it, and runs its global
    /// constructors. Load only modules whose constructors and destructors you trust.
    pub fn jit(&self, artifact: &Artifact) -> Result<Jit> {
        self.jit_with(artifact, &JitOptions::new())
    }

    /// As [`jit`](Self::jit), with host functions and libraries to link against.
    pub fn jit_with(&self, artifact: &Artifact, options: &JitOptions) -> Result<Jit> {
        let recorder = self.recorder(artifact);
        let image = self.image(artifact, Purpose::Jit, &recorder)?;
        let loaded = recorder.report().span(Phase::Load, "load machine code", || {
            Jit::load(image.bytes(), artifact.signatures()?, options)
        });
        let mut jit =
            loaded.inspect_err(|error| recorder.note("loading failed", error.summary()))?;
        if let Some(code) = Arc::get_mut(&mut jit.0) {
            code.report = CodeReport { timings: recorder.take_timings(), ..image.report };
        }
        Ok(jit)
    }
}

fn link_error(cause: String) -> Error {
    Error::new(ErrorKind::Link, format!("cannot load the machine code: {cause}"))
}

impl Jit {
    pub(crate) fn load(
        object: &[u8],
        signatures: Signatures,
        options: &JitOptions,
    ) -> Result<Self> {
        let busy = Busy::enter();
        let loaded =
            Loaded::new(object, &options.resolve(object, &signatures)?).map_err(link_error)?;
        let procedure = |name| {
            // SAFETY: the glue defines both names as functions without parameters or results.
            loaded
                .address(name)
                .map(|address| unsafe { std::mem::transmute::<usize, extern "C" fn()>(address) })
                .map_err(link_error)
        };
        let (construct, destruct) = (procedure(CONSTRUCT)?, procedure(DESTRUCT)?);
        drop(busy);
        construct();
        Ok(Self(Arc::new(Code { loaded, destruct, signatures, report: CodeReport::default() })))
    }

    /// The public function `name`, if `F` matches its type from before lowering.
    pub fn function<F: FunctionType>(&self, name: &str) -> Result<Function<F>> {
        Function::new(self.entry(name)?)
    }

    /// The address of a public function or global. It is valid for as long as this module is loaded.
    pub fn address(&self, name: &str) -> Result<*const ()> {
        let _busy = Busy::enter();
        let address = self.0.loaded.address(name).map_err(|_| {
            Error::new(ErrorKind::Link, format!("the module has no public symbol `{name}`"))
        })?;
        Ok(std::ptr::with_exposed_provenance(address))
    }

    /// Which functions were compiled, and how many were cached.
    pub fn report(&self) -> &CodeReport {
        &self.0.report
    }

    /// Runs the destructors but leaves the code loaded, for threads that it started.
    #[cfg(feature = "cli")]
    pub(crate) fn finish(self) {
        (self.0.destruct)();
        std::mem::forget(self);
    }

    pub(crate) fn entry(&self, name: &str) -> Result<Entry> {
        let signature = self.0.signatures.get(name)?.clone();
        let refuse = |reason: String, help: &str| {
            Err(Error::new(
                ErrorKind::Signature,
                format!("`{name}` of type `{}` cannot be called: {reason}", signature.text),
            )
            .with_help(help))
        };
        let unsupported = signature
            .parameters
            .iter()
            .chain(&signature.results)
            .find_map(|kind| if let Kind::Other(text) = kind { Some(text) } else { None });
        let convention = match (signature.convention, unsupported) {
            (_, Some(text)) => {
                return refuse(
                    format!("Rust cannot pass `{text}`"),
                    "wrap it in a function of integers, `f32`, `f64` and ranked buffers",
                );
            }
            (Some(convention), _) if convention.index_bits == 64 => convention,
            (Some(_), _) => {
                return refuse(
                    "its `index` has 32 bits".to_owned(),
                    "leave `index-bitwidth` at its default",
                );
            }
            (None, _) => {
                return refuse(
                    "lowering gave it an unexpected type".to_owned(),
                    "bufferize and lower to LLVM in separate steps",
                );
            }
        };
        let (address, trampoline) = (
            self.address(name)?.expose_provenance(),
            self.address(&trampoline_name(&signature, convention))?,
        );
        // SAFETY: that is the type of every trampoline.
        let trampoline = unsafe { std::mem::transmute::<*const (), Trampoline>(trampoline) };
        let result_slots = signature.results.iter().map(|kind| kind.parts(convention).len()).sum();
        Ok(Entry {
            _code: self.clone(),
            name: name.to_owned(),
            signature,
            bare_pointers: convention.bare_pointers,
            address,
            trampoline,
            result_slots,
        })
    }
}

impl std::fmt::Debug for Jit {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_map()
            .entries(
                self.0.signatures.functions.iter().map(|(name, signature)| (name, &signature.text)),
            )
            .finish()
    }
}

type Trampoline = unsafe extern "C" fn(usize, *const u64, *mut u64);

/// A function whose Rust type is not yet known.
#[derive(Clone)]
pub(crate) struct Entry {
    _code: Jit,
    name: String,
    pub(crate) signature: Signature,
    bare_pointers: bool,
    address: usize,
    trampoline: Trampoline,
    result_slots: usize,
}

impl Entry {
    pub(crate) fn frame(&self) -> Frame<'_> {
        Frame { entry: self, slots: Vec::with_capacity(32), position: 0 }
    }

    /// # Safety
    ///
    /// `frame` must hold every argument, and the rest is as for [`Function::call`].
    pub(crate) unsafe fn invoke(&self, frame: &Frame<'_>) -> Returned {
        let mut slots = vec![0; self.result_slots];
        // SAFETY: both lists have a slot for each scalar, and `_code` keeps the function loaded.
        unsafe { (self.trampoline)(self.address, frame.slots.as_ptr(), slots.as_mut_ptr()) };
        Returned::new(slots)
    }
}

pub(crate) use buffer::Returned;
pub(crate) use view::{Frame, RawView};
