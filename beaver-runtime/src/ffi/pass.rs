//! Pass managers, passes whose body is Rust, and MLIR's global pass registry.

use super::boundary::{
    Sink, bytes, catch, collect_list, collect_pointers, collect_text, string_ref,
};
use super::handles::{Ctx, Op, methods};
use super::shim;
use crate::support::Raised;
use mlir_sys::*;
use std::ffi::c_void;
use std::marker::PhantomData;

unsafe extern "C" {
    fn beaverPassManagerNeeds(manager: MlirPassManager, dialects: Sink) -> bool;
    fn beaverRegisteredIsRust(name: MlirStringRef) -> bool;
}

/// The body of a pass. MLIR clones it for each thread, and never runs one clone twice at once.
pub(crate) trait Body: Send {
    fn duplicate(&self) -> Box<dyn Body>;

    /// `options` is the text between the pass's braces, if MLIR's parser made the pass.
    fn run(&mut self, op: Op<'_>, options: &str) -> bool;
}

/// A body, or the message of the panic that cloning it raised.
type State = Result<Box<dyn Body>, String>;

/// A pass that no manager owns yet.
pub(crate) struct Pass(MlirPass);

impl Pass {
    pub(crate) fn new(name: &str, anchor: &str, body: Box<dyn Body>) -> Self {
        unsafe extern "C" fn clone(state: *mut c_void) -> *mut c_void {
            // SAFETY: `state` is the box that `new` or this function made, and it is not running.
            let state = unsafe { &*state.cast::<State>() };
            let copy: State =
                state.as_ref().map_err(Clone::clone).and_then(|body| catch(|| body.duplicate()));
            Box::into_raw(Box::new(copy)).cast()
        }
        unsafe extern "C" fn destroy(state: *mut c_void) {
            // SAFETY: the C++ pass owns the box, and destroys it once.
            let _ = catch(|| drop(unsafe { Box::from_raw(state.cast::<State>()) }));
        }
        unsafe extern "C" fn run(
            state: *mut c_void,
            op: MlirOperation,
            options: MlirStringRef,
        ) -> bool {
            // SAFETY: one thread at a time runs a clone, and the options live for this call.
            let (state, options) =
                unsafe { (&mut *state.cast::<State>(), String::from_utf8_lossy(bytes(options))) };
            let op = Op::new(op);
            let outcome = state
                .as_mut()
                .map_err(|message| message.clone())
                .and_then(|body| catch(|| body.run(op, &options)));
            outcome.unwrap_or_else(|message| {
                op.location().raise(&format!("the pass panicked: {message}"), Raised::panic());
                false
            })
        }
        let state = Box::into_raw(Box::new(State::Ok(body))).cast();
        // SAFETY: the shim copies the strings and takes the box, which the three functions expect.
        Self(unsafe {
            shim::beaverPassCreate(
                string_ref(name),
                string_ref(anchor),
                shim::PassFunctions { clone, destroy, run },
                state,
            )
        })
    }

    pub(crate) fn of(pass: melior::pass::Pass) -> Self {
        Self(pass.to_raw())
    }

    methods! {
        /// The op that the pass is restricted to, or `any`.
        fn anchor(&self) -> String { String::from_utf8_lossy(bytes(shim::beaverPassAnchor(self.0))).into_owned() }
    }

    /// Lets pipeline text name the pass. No other thread may use the registry meanwhile, and the
    /// name must be new. Clones are then made from any thread, so the body must hold no state.
    pub(crate) fn register(self) {
        // SAFETY: the registry takes the pass for the life of the process.
        unsafe { shim::beaverPassRegister(std::mem::ManuallyDrop::new(self).0) }
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        // SAFETY: a pass that a manager or the registry took is never dropped here.
        unsafe { shim::beaverPassDestroy(self.0) }
    }
}

pub(crate) struct PassManager<'c>(pub(super) MlirPassManager, PhantomData<Ctx<'c>>);

/// A manager, or a scope nested in one.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'m>(MlirOpPassManager, PhantomData<&'m ()>);

impl<'c> PassManager<'c> {
    methods! {
        fn new(context: Ctx<'c>, anchor: &str) -> Self { Self(mlirPassManagerCreateOnOperation(context.0, string_ref(anchor)), PhantomData) }
        fn scope(&self) -> Scope<'_> { Scope(mlirPassManagerGetAsOpPassManager(self.0), PhantomData) }
        fn verify_each(&self, enabled: bool) { mlirPassManagerEnableVerifier(self.0, enabled) }
        fn load_dialects(&self) { shim::beaverPassManagerLoadDialects(self.0) }
        /// The dialects that its passes need, and whether running them would add an extension to the context.
        fn needs(&self) -> (Vec<String>, bool) {
            let mut has_extensions = false;
            let dialects = collect_list(|sink| has_extensions = beaverPassManagerNeeds(self.0, sink));
            (dialects, !has_extensions)
        }
        fn run(&self, op: Op<'c>) -> bool { mlirPassManagerRunOnOp(self.0, op.0).value != 0 }
    }
}

impl Drop for PassManager<'_> {
    fn drop(&mut self) {
        // SAFETY: the manager is ours, and its scopes borrow it.
        unsafe { mlirPassManagerDestroy(self.0) }
    }
}

impl Scope<'_> {
    methods! {
        fn nest(self, op: &str) -> Self { Self(mlirOpPassManagerGetNestedUnder(self.0, string_ref(op)), PhantomData) }
        /// Appends pipeline text, or returns MLIR's reason not to.
        fn add_text(self, pipeline: &str) -> Result<(), String> {
            let (terminated, mut added) = (format!("{pipeline}\0"), false);
            let text = string_ref(&terminated[..pipeline.len()]);
            let reason = collect_text(|sink| added = mlirOpPassManagerAddPipeline(self.0, text, sink.callback, sink.data).value != 0);
            if added { Ok(()) } else { Err(reason.trim().to_owned()) }
        }
        /// Appends `pass` to this scope, whose op is `anchor`. MLIR would abort on a pass for another
        /// op, so that op is returned instead.
        fn add(self, anchor: &str, pass: Pass) -> Result<(), String> {
            let wanted = pass.anchor();
            if wanted != anchor && wanted != "any" && anchor != "any" {
                return Err(wanted);
            }
            mlirOpPassManagerAddOwnedPass(self.0, std::mem::ManuallyDrop::new(pass).0);
            Ok(())
        }
    }
}

pub(crate) struct RegisteredOption {
    pub(crate) name: String,
    /// Its C++ class, which is all that MLIR knows of its type.
    pub(crate) class: String,
    /// The cases of an enum, with spaces between.
    pub(crate) cases: String,
}

/// An entry of MLIR's registry: a pass or a pipeline.
pub(crate) struct Registered<'a>(&'a str);

impl<'a> Registered<'a> {
    methods! {
        fn find(name: &'a str) -> Option<Self> { shim::beaverPassIsRegistered(string_ref(name)).then_some(Self(name)) }
        /// Adds a command-line option to LLVM for each entry, so it is for tools and tests alone.
        fn names() -> Vec<String> { collect_list(|sink| shim::beaverRegisteredNames(sink)) }
        fn is_pipeline(&self) -> bool { shim::beaverRegisteredIsPipeline(string_ref(self.0)) }
        fn is_rust(&self) -> bool { beaverRegisteredIsRust(string_ref(self.0)) }
        /// The ops that its passes are restricted to.
        fn anchors(&self) -> Vec<String> { collect_list(|sink| shim::beaverRegisteredAnchors(string_ref(self.0), sink)) }
        fn can_run_on(&self, context: Ctx<'_>, op: &str) -> bool { shim::beaverRegisteredCanRunOn(string_ref(self.0), context.0, string_ref(op)) }
        fn options(&self) -> Vec<RegisteredOption> {
            let strings = collect_list(|sink| shim::beaverRegisteredOptions(string_ref(self.0), sink));
            strings.as_chunks().0.iter().cloned().map(|[name, class, cases]| RegisteredOption { name, class, cases }).collect()
        }
        /// An address in the image of each of its passes.
        fn addresses(&self) -> Vec<usize> {
            collect_pointers(|report, data| shim::beaverPassAddresses(string_ref(self.0), report, data)).iter().map(|pointer| pointer.addr()).collect()
        }
    }
}
