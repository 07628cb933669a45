//! Loads an artifact into this process, and finds its functions and globals.

use super::code::Code;
use super::entry::{Entry, Trampoline};
use super::function::Function;
use super::loader::{Loader, link_error};
use super::options::JitOptions;
use super::types::FunctionType;
use crate::artifact::{Artifact, Signatures, ValueType};
use crate::codegen::{
    CONSTRUCT, CachedCodegen, CodeReport, DESTRUCT, Image, Purpose, trampoline_name,
};
use crate::ffi::{ExitHandlers, Pages};
use crate::observe::Phase;
use crate::runtime::Runtime;
use crate::support::{Error, ErrorKind, Result};
use std::sync::Arc;

/// A module that is loaded and ready to call. Clones share it, and so do its [`Function`]s: when
/// the last is dropped, its destructors run and its code is released.
///
/// ```
/// use beaver_runtime::jit::{Buffer, In};
/// use beaver_runtime::{Runtime, stock};
///
/// let runtime = Runtime::builder().no_disk_cache().build()?;
/// let source = "func.func @negate(%x: tensor<?xf32>) -> tensor<?xf32> {
///   %y = arith.negf %x : tensor<?xf32>
///   return %y : tensor<?xf32>
/// }";
/// let jit = runtime.jit(&runtime.compile(&stock::to_llvm(), source)?)?;
/// assert!(jit.function::<fn(f32) -> f32>("negate").is_err());
/// let negate = jit.function::<fn(In<f32, 1>) -> Buffer<f32, 1>>("negate")?;
/// // SAFETY: the kernel stays within its buffers.
/// assert_eq!(unsafe { negate.try_call((&[1.0, 2.0],)) }?[..], [-1.0, -2.0]);
/// # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
/// ```
#[derive(Clone)]
pub struct Jit(Arc<Code>);

impl Runtime {
    /// Generates `artifact`'s machine code, unless the cache has it, loads it, and runs its global
    /// constructors. Load only modules whose constructors and destructors you trust.
    ///
    /// # Errors
    ///
    /// If the module is not fully lowered, its target cannot run here, or it needs a symbol that cannot be found.
    /// No constructor has then run.
    pub fn jit(&self, artifact: &Artifact) -> Result<Jit> {
        self.jit_with(artifact, &JitOptions::new())
    }

    /// As [`jit`](Self::jit), with host functions and libraries to link against.
    ///
    /// # Errors
    ///
    /// As for [`jit`](Self::jit), or if a library cannot be opened or a host function has the wrong type.
    pub fn jit_with(&self, artifact: &Artifact, options: &JitOptions) -> Result<Jit> {
        let recorder = self.recorder(&artifact.plan, None);
        let load = |image: &Image| {
            recorder.report().span(Phase::Load, "load machine code", || {
                // No thread or process of Beaver's is left when the module's constructors run.
                let jit = self.settling(|| Jit::link(image, artifact.signatures()?, options))?;
                jit.start().map(|()| jit)
            })
        };
        let mut image = self
            .codegen()
            .image(artifact, Purpose::Jit, &recorder)
            .inspect_err(|_| self.settle())?;
        let mut loaded = load(&image);
        // Seeing all of the module, LLVM may find that the code that needs a missing symbol never runs.
        if let Err(error) = &loaded
            && error.kind() == ErrorKind::Link
            && image.report.whole_module.is_none()
        {
            let whole = CachedCodegen { whole_module: Some(error.message()), ..self.codegen() };
            image = whole.image(artifact, Purpose::Jit, &recorder)?;
            loaded = load(&image);
        }
        let mut jit =
            loaded.inspect_err(|error| recorder.note("loading failed", error.summary()))?;
        if let Some(code) = Arc::get_mut(&mut jit.0) {
            code.report = CodeReport { timings: recorder.take_timings(), ..image.report };
        }
        Ok(jit)
    }
}

impl Jit {
    pub(crate) fn load(
        image: &Image,
        signatures: Signatures,
        options: &JitOptions,
    ) -> Result<Self> {
        let jit = Self::link(image, signatures, options)?;
        jit.start().map(|()| jit)
    }

    /// Loads the code, and runs none of it.
    pub(crate) fn link(
        image: &Image,
        signatures: Signatures,
        options: &JitOptions,
    ) -> Result<Self> {
        let data =
            image.data.iter().map(|(global, bytes)| Pages::of(bytes, global.data.is_constant));
        let mut data = data
            .collect::<Result<Vec<_>, _>>()
            .map_err(|cause| link_error(&cause).caused_by(cause))?;
        let own = image
            .data
            .iter()
            .zip(&mut data)
            .map(|((global, _), pages)| (global.name.clone(), pages.address()));
        let handlers = ExitHandlers::new();
        let loader = Loader::load(image, own.collect(), &signatures, options, &handlers)?;
        let code =
            Code { handlers, loader, _data: data, signatures, report: CodeReport::default() };
        Ok(Self(Arc::new(code)))
    }

    /// Runs the constructors, and arranges for the destructors to run.
    pub(crate) fn start(&self) -> Result<()> {
        let code = &self.0;
        let procedure = |name| {
            let address = code
                .loader
                .address(name)
                .ok_or_else(|| link_error("it does not export its entry points"))?;
            // SAFETY: the glue defines both names as functions without parameters or results.
            Ok::<_, Error>(unsafe { std::mem::transmute::<usize, extern "C" fn()>(address) })
        };
        let (construct, destruct) = (procedure(CONSTRUCT)?, procedure(DESTRUCT)?);
        // SAFETY: `code` drops its handlers first. As in a native program, destructors run after all other handlers.
        unsafe { code.handlers.add(destruct) };
        construct();
        Ok(())
    }

    /// The public function `name`, if `F` matches its type from before lowering.
    ///
    /// # Errors
    ///
    /// If there is no such public function, or it has another type. The message gives the right one.
    pub fn function<F: FunctionType>(&self, name: &str) -> Result<Function<F>> {
        Function::new(self.entry(name)?)
    }

    /// The address of a public function or global. It is valid for as long as this module is loaded.
    ///
    /// # Errors
    ///
    /// If there is no such public symbol.
    pub fn address(&self, name: &str) -> Result<*const ()> {
        let address = self.0.loader.address(name).ok_or_else(|| {
            Error::new(ErrorKind::Link, format!("the module has no public symbol `{name}`"))
        })?;
        Ok(std::ptr::with_exposed_provenance(address))
    }

    /// Which functions were compiled, and how many were cached.
    pub fn report(&self) -> &CodeReport {
        &self.0.report
    }

    /// Runs the exit handlers and destructors but leaves the code loaded, for threads that it started.
    pub(crate) fn finish(self) {
        self.0.handlers.run();
        std::mem::forget(self);
    }

    pub(crate) fn functions(&self) -> Vec<(std::ops::Range<usize>, &str)> {
        self.0.loader.functions()
    }

    pub(crate) fn entry(&self, name: &str) -> Result<Entry> {
        let signature = self.0.signatures.get(name)?.clone();
        let refuse = |reason: String, help: &str| {
            let message =
                format!("`{name}` of type `{}` cannot be called: {reason}", signature.text);
            Err(Error::new(ErrorKind::Signature, message).with_help(help))
        };
        let unsupported = signature
            .parameters
            .iter()
            .chain(&signature.results)
            .find_map(|ty| if let ValueType::Other(text) = ty { Some(text) } else { None });
        let convention = match (signature.convention, unsupported) {
            (_, Some(text)) => {
                return refuse(
                    format!("Rust cannot pass `{text}`"),
                    "wrap it in a function of numbers, vectors, structs and buffers of a usual width",
                );
            }
            (Some(convention), _) if convention.index_bits == 64 => convention,
            (Some(_), _) => {
                return refuse(
                    "its `index` has 32 bits".to_owned(),
                    "leave `index-bitwidth` at its default",
                );
            }
            (None, _) if signature.obstacle.is_some() => {
                return refuse(
                    signature.obstacle.clone().unwrap_or_default(),
                    "wrap it in a plain function",
                );
            }
            (None, _) => {
                let message = "bufferize and lower to LLVM in separate steps";
                return refuse("lowering gave it an unexpected type".to_owned(), message);
            }
        };
        let address = self.address(name)?.expose_provenance();
        let trampoline = self.address(&trampoline_name(&signature, convention))?;
        // SAFETY: that is the type of every trampoline.
        let trampoline = unsafe { std::mem::transmute::<*const (), Trampoline>(trampoline) };
        let ty = signature.llvm(convention);
        Ok(Entry {
            _code: self.0.clone(),
            name: name.to_owned(),
            binds_caller: signature.passing.binds_caller(&ty.parameters),
            signature,
            bare_pointers: convention.bare_pointers,
            address,
            trampoline,
            result_slots: ty.result.slots(),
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
