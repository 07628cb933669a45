//! Contexts, and the registry and thread pool that they share.

use super::actions::{Handler, Policy};
use super::boundary::{collect_list, string_ref};
use super::diagnostics::Collector;
use super::handles::{Ctx, Op, methods};
use super::ir::OwnedOp;
use super::shim;
use crate::support::{Diagnostic, Unpoisoned};
use melior::dialect::DialectRegistry;
use mlir_sys::*;
use std::any::Any;
use std::cell::{OnceCell, RefCell};
use std::ffi::c_void;
use std::sync::{Arc, LazyLock, RwLock};

/// Every upstream dialect, with its extensions.
struct Registry(DialectRegistry);

// SAFETY: the registry is filled once, and creating a context only copies from it.
unsafe impl Send for Registry {}
// SAFETY: as for `Send`.
unsafe impl Sync for Registry {}

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let registry = DialectRegistry::new();
    melior::utility::register_all_dialects(&registry);
    Registry(registry)
});

type Attachment = Arc<dyn Any + Send + Sync>;

/// A value for each context, by its address. One with no address is for the contexts that MLIR makes itself.
static ATTACHED: RwLock<Vec<(Option<usize>, Attachment)>> = RwLock::new(Vec::new());

/// As [`Context::attach`], for every context that has no value of its own.
pub(crate) fn attach_to_others(value: Attachment) {
    ATTACHED.write().unpoisoned().push((None, value));
}

/// Fills the registry now, so that a worker process inherits it.
pub(crate) fn initialise() {
    LazyLock::force(&REGISTRY);
}

/// Threads for MLIR's passes. They start when first needed.
pub(crate) struct ThreadPool(MlirLlvmThreadPool);

// SAFETY: LLVM's pool locks its own queue, and is made to be shared between contexts.
unsafe impl Send for ThreadPool {}
// SAFETY: as for `Send`.
unsafe impl Sync for ThreadPool {}

impl ThreadPool {
    pub(crate) fn new(threads: usize) -> Self {
        // SAFETY: the call only allocates.
        Self(unsafe { shim::beaverThreadPoolCreate(threads.try_into().unwrap_or(u32::MAX)) })
    }
}

impl Drop for ThreadPool {
    fn drop(&mut self) {
        // SAFETY: every context that uses the pool holds an `Arc` of it.
        unsafe { mlirLlvmThreadPoolDestroy(self.0) }
    }
}

/// A fresh context that collects its diagnostics. The fields drop in the order that they need.
pub(crate) struct Context {
    collector: Collector,
    melior: melior::Context,
    /// What the context's callbacks point to.
    kept: RefCell<Vec<Box<dyn Any>>>,
    handler: OnceCell<Box<Handler>>,
    _pool: Option<Arc<ThreadPool>>,
}

impl Context {
    /// Without a pool, the context is single-threaded.
    pub(crate) fn new(pool: Option<Arc<ThreadPool>>) -> Self {
        let melior = melior::Context::new_with_registry(&REGISTRY.0, false);
        let handle = Ctx::new(melior.to_raw());
        if let Some(pool) = &pool {
            // SAFETY: threading is off, as the call requires, and `_pool` outlives the context.
            unsafe { mlirContextSetThreadPool(handle.0, pool.0) }
        }
        handle.set_diagnostic_notes(false, false);
        melior::utility::register_all_llvm_translations(&melior);
        Self {
            collector: Collector::attach(handle, None),
            melior,
            kept: RefCell::default(),
            handler: OnceCell::new(),
            _pool: pool,
        }
    }

    pub(crate) fn handle(&self) -> Ctx<'_> {
        Ctx::new(self.melior.to_raw())
    }

    /// Only the first call counts.
    pub(crate) fn set_policy(&self, policy: Box<dyn Policy>) {
        self.handler.get_or_init(|| Handler::attach(self.handle(), policy));
    }

    /// # Panics
    ///
    /// If it has no policy, which every context for a plan has.
    pub(crate) fn actions(&self) -> &Handler {
        self.handler.get().expect("a plan's context has a policy")
    }

    pub(crate) fn melior(&self) -> &melior::Context {
        &self.melior
    }

    /// The diagnostics since the last call.
    pub(crate) fn take_diagnostics(&self) -> Vec<Diagnostic> {
        self.collector.take()
    }

    pub(crate) fn has_diagnostics(&self) -> bool {
        self.collector.has_any()
    }

    /// Whether an error is among the diagnostics that have not been taken.
    pub(crate) fn has_errors(&self) -> bool {
        self.collector.has_errors()
    }

    /// From now on, keeps every diagnostic just as MLIR gave it.
    pub(crate) fn start_log(&self) {
        *self.collector.log() = Some(Vec::new());
    }

    pub(crate) fn take_log(&self) -> Vec<Diagnostic> {
        self.take_diagnostics();
        self.collector.log().take().unwrap_or_default()
    }

    /// Moves `value` to the heap until the context is gone, and returns its address.
    pub(super) fn keep<T: Any>(&self, value: T) -> *mut c_void {
        let value = Arc::new(value);
        let address = Arc::as_ptr(&value).cast_mut().cast();
        self.kept.borrow_mut().push(Box::new(value));
        address
    }

    /// Lets any handle of this context reach `value`.
    pub(crate) fn attach(&self, value: Attachment) {
        ATTACHED.write().unpoisoned().push((Some(self.handle().address()), value));
    }

    /// Reads bytecode that Beaver wrote, leaving each function's body until it is asked for.
    pub(crate) fn read_lazily(&self, bytecode: &[u8]) -> Option<LazyModule<'_>> {
        let mut top = MlirOperation { ptr: std::ptr::null_mut() };
        // SAFETY: the shim copies the bytes, and the reader that it returns owns the module.
        let reader = unsafe {
            shim::beaverLazyModuleCreate(self.handle().0, string_ref(bytecode), &mut top)
        };
        let module = LazyModule { reader, top: Op::new(top) };
        (!top.ptr.is_null()).then_some(module)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        ATTACHED
            .write()
            .unpoisoned()
            .retain(|(context, _)| *context != Some(self.handle().address()));
        // SAFETY: the context is still live, and nothing borrows it, so no pass is running.
        unsafe { shim::beaverContextFreeAbandoned(self.handle().0) }
    }
}

pub(crate) struct LazyModule<'c> {
    reader: *mut c_void,
    top: Op<'c>,
}

impl<'c> LazyModule<'c> {
    pub(crate) fn op(&self) -> Op<'c> {
        self.top
    }

    /// Reads the body of one of the module's ops.
    pub(crate) fn materialise(&self, op: Op<'_>) -> bool {
        // SAFETY: the reader is live, and ignores an op that it does not know.
        unsafe { shim::beaverLazyModuleMaterialize(self.reader, op.0) }
    }
}

impl Drop for LazyModule<'_> {
    fn drop(&mut self) {
        // SAFETY: the reader is ours, and no handle into its module is used after it.
        unsafe { shim::beaverLazyModuleDestroy(self.reader) }
    }
}

impl<'c> Ctx<'c> {
    methods! {
        fn set_diagnostic_notes(self, op: bool, stack_trace: bool) { shim::beaverContextSetDiagnosticNotes(self.0, op, stack_trace) }
        /// Returns whether there is such a dialect. Loading one is unsafe while passes run on threads.
        fn load_dialect(self, name: &str) -> bool { !mlirContextGetOrLoadDialect(self.0, string_ref(name)).ptr.is_null() }
        fn has_loaded(self, dialect: &str) -> bool { shim::beaverContextHasLoaded(self.0, string_ref(dialect)) }
        fn is_registered(self, op: &str) -> bool { mlirContextIsRegisteredOperation(self.0, string_ref(op)) }
        fn allows_unregistered(self) -> bool { mlirContextGetAllowUnregisteredDialects(self.0) }
        fn has_threads(self) -> bool { mlirContextGetNumThreads(self.0) > 1 }
        fn disable_threading(self) { mlirContextEnableMultithreading(self.0, false) }
        /// Whether the registered op `name` works out its own result types.
        fn infers_types(self, name: &str) -> bool {
            mlirOperationImplementsInterfaceStatic(string_ref(name), self.0, mlirInferTypeOpInterfaceTypeID())
        }
        /// Sorted.
        fn dialects(self, loaded_only: bool) -> Vec<String> {
            let mut names = collect_list(|sink| shim::beaverContextDialects(self.0, loaded_only, sink));
            names.sort();
            names.dedup();
            names
        }
        /// The ops of the loaded dialects, sorted.
        fn operations(self, isolated_only: bool) -> Vec<String> {
            let mut names = collect_list(|sink| shim::beaverContextOperations(self.0, isolated_only, sink));
            names.sort();
            names
        }
        /// Loads the dialects that a verified module of IRDL defines. Their names must be new.
        fn load_irdl(self, module: Op<'_>) -> bool {
            module.is("builtin.module") && mlirLoadIRDLDialects(mlirModuleFromOperation(module.0)).value != 0
        }
    }

    /// Reads text or bytecode as mlir-opt does, but leaves verifying to the caller, who first
    /// checks how deep it nests.
    pub(crate) fn parse_unverified(self, bytes: &[u8], name: &str) -> Option<OwnedOp<'c>> {
        let bytes = self.with_safe_sums(bytes);
        // SAFETY: the shim copies both strings, and returns an owned module or null.
        Op::optional(unsafe {
            shim::beaverParseUnverified(self.0, string_ref(&*bytes), string_ref(name), true)
        })
        .map(OwnedOp)
    }

    /// The same for text, without a copy of it.
    pub(crate) fn parse_in_place(self, text: &std::ffi::CStr, name: &str) -> Option<OwnedOp<'c>> {
        if let std::borrow::Cow::Owned(changed) = self.with_safe_sums(text.to_bytes()) {
            return self.parse_unverified(&changed, name);
        }
        let with_nul = text.to_bytes_with_nul();
        let name = string_ref(name);
        let is_bytecode = beaver_plan::__internal::is_bytecode(with_nul);
        let text = MlirStringRef { length: with_nul.len() - 1, ..string_ref(with_nul) };
        // SAFETY: the NUL that the lexer needs follows the text, and IR that is read from text keeps no pointer into it.
        Op::optional(unsafe { shim::beaverParseUnverified(self.0, text, name, is_bytecode) })
            .map(OwnedOp)
    }

    pub(crate) fn attached<T: Any + Send + Sync>(self) -> Option<Arc<T>> {
        let all = ATTACHED.read().unpoisoned();
        let of = |wanted| all.iter().find(|(context, _)| *context == wanted);
        of(Some(self.address())).or_else(|| of(None))?.1.clone().downcast().ok()
    }

    /// Tells contexts apart while they live.
    pub(crate) fn address(self) -> usize {
        self.0.ptr as usize
    }

    pub(crate) fn borrow_melior(self) -> Borrowed<'c> {
        // SAFETY: the context is live.
        Borrowed(unsafe { melior::ContextRef::from_raw(self.0) })
    }
}

/// A melior context that does not own the real one.
pub(crate) struct Borrowed<'c>(melior::ContextRef<'c>);

impl Borrowed<'_> {
    pub(crate) fn get(&self) -> &melior::Context {
        // SAFETY: the result points to `self`, and the signature keeps it from outliving that.
        unsafe { self.0.to_ref() }
    }
}
