//! Copies MLIR's diagnostics into Rust values.

use super::collect_text;
use super::context::Ctx;
use super::types::Loc;
use crate::diagnostic::{Diagnostic, Location, Severity};
use mlir_sys::*;
use std::ffi::c_void;
use std::sync::{Mutex, PoisonError};
use std::thread::{self, ThreadId};

/// Receives a context's diagnostics until it is dropped.
pub(super) struct Collector {
    context: MlirContext,
    id: MlirDiagnosticHandlerID,
    inbox: Box<Inbox>,
}

struct Inbox {
    diagnostics: Mutex<Vec<Diagnostic>>,
    /// Leaves other threads' diagnostics to the handlers beneath.
    only_from: Option<ThreadId>,
}

impl Collector {
    /// The collector must be dropped before the context.
    pub(super) fn attach(context: Ctx<'_>, only_from: Option<ThreadId>) -> Self {
        let inbox = Box::new(Inbox { diagnostics: Mutex::default(), only_from });
        let data = std::ptr::from_ref(&*inbox).cast_mut().cast();
        // SAFETY: the inbox is on the heap, and `drop` detaches the handler before freeing it.
        let id =
            unsafe { mlirContextAttachDiagnosticHandler(context.0, Some(receive), data, None) };
        Self { context: context.0, id, inbox }
    }

    pub(super) fn take(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.inbox.diagnostics.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        // SAFETY: the context outlives the collector.
        unsafe { mlirContextDetachDiagnosticHandler(self.context, self.id) }
    }
}

unsafe extern "C" fn receive(diagnostic: MlirDiagnostic, inbox: *mut c_void) -> MlirLogicalResult {
    // SAFETY: `attach` passed a live inbox, and MLIR keeps the diagnostic for this call.
    let inbox = unsafe { &*inbox.cast::<Inbox>() };
    if inbox.only_from.is_some_and(|thread| thread != thread::current().id()) {
        return MlirLogicalResult { value: 0 };
    }
    // SAFETY: as above.
    let copy = unsafe { copy(diagnostic) };
    inbox.diagnostics.lock().unwrap_or_else(PoisonError::into_inner).push(copy);
    MlirLogicalResult { value: 1 }
}

/// # Safety
///
/// `raw` must be live.
unsafe fn copy(raw: MlirDiagnostic) -> Diagnostic {
    // SAFETY: the caller vouches for `raw`, which owns its notes.
    unsafe {
        let severities = [Severity::Error, Severity::Warning, Severity::Note, Severity::Remark];
        let severity = severities
            .get(mlirDiagnosticGetSeverity(raw) as usize)
            .copied()
            .unwrap_or(Severity::Error);
        let mut diagnostic = Diagnostic::new(
            severity,
            collect_text(|sink| mlirDiagnosticPrint(raw, sink.callback, sink.data)),
        );
        diagnostic.location = Location::of(Loc::new(mlirDiagnosticGetLocation(raw)));
        diagnostic.notes = (0..mlirDiagnosticGetNumNotes(raw))
            .map(|index| copy(mlirDiagnosticGetNote(raw, index)))
            .collect();
        diagnostic
    }
}

impl Ctx<'_> {
    /// Runs `work`, and keeps the diagnostics that this thread emits meanwhile from other handlers.
    pub(crate) fn capturing<T>(self, work: impl FnOnce() -> T) -> (T, Vec<Diagnostic>) {
        let collector = Collector::attach(self, Some(thread::current().id()));
        (work(), collector.take())
    }
}
