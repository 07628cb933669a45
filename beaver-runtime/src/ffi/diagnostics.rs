//! Copies MLIR's diagnostics into Rust values.

use super::boundary::{collect_text, string_ref};
use super::handles::{Ctx, Loc, Op};
use super::shim;
use crate::support::{
    Diagnostic, Error, ErrorKind, Location, Raised, Result, Severity, Unpoisoned,
};
use mlir_sys::*;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::thread::{self, ThreadId};

#[repr(C)]
struct FlatNote {
    at: MlirLocation,
    message: MlirStringRef,
}

unsafe extern "C" {
    fn beaverLocationEmit(
        at: MlirLocation,
        is_warning: bool,
        message: MlirStringRef,
        count: usize,
        notes: *const FlatNote,
    );
    fn beaverLocationRaise(
        at: MlirLocation,
        message: MlirStringRef,
        ticket: u64,
        count: usize,
        notes: *const FlatNote,
    );
}

/// Receives a context's diagnostics until it is dropped.
pub(super) struct Collector {
    context: MlirContext,
    id: MlirDiagnosticHandlerID,
    inbox: Box<Inbox>,
}

struct Inbox {
    diagnostics: Mutex<Vec<Diagnostic>>,
    /// A copy of all that has been taken, once a log is asked for.
    log: Mutex<Option<Vec<Diagnostic>>>,
    /// Leaves other threads' diagnostics to the handlers beneath.
    only_from: Option<ThreadId>,
}

impl Collector {
    /// The collector must be dropped before the context.
    pub(super) fn attach(context: Ctx<'_>, only_from: Option<ThreadId>) -> Self {
        let inbox =
            Box::new(Inbox { diagnostics: Mutex::default(), log: Mutex::default(), only_from });
        let data = std::ptr::from_ref(&*inbox).cast_mut().cast();
        // SAFETY: the inbox is on the heap, and `drop` detaches the handler before freeing it.
        let id =
            unsafe { mlirContextAttachDiagnosticHandler(context.0, Some(receive), data, None) };
        Self { context: context.0, id, inbox }
    }

    pub(super) fn take(&self) -> Vec<Diagnostic> {
        let taken = std::mem::take(&mut *self.inbox.diagnostics.lock().unpoisoned());
        if let Some(log) = &mut *self.log() {
            log.extend(taken.iter().cloned());
        }
        taken
    }

    pub(super) fn has_any(&self) -> bool {
        !self.inbox.diagnostics.lock().unpoisoned().is_empty()
    }

    pub(super) fn has_errors(&self) -> bool {
        self.inbox.diagnostics.lock().unpoisoned().iter().any(Diagnostic::is_error)
    }

    pub(super) fn log(&self) -> MutexGuard<'_, Option<Vec<Diagnostic>>> {
        self.inbox.log.lock().unpoisoned()
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        // SAFETY: the context outlives the collector.
        unsafe { mlirContextDetachDiagnosticHandler(self.context, self.id) }
        if self.inbox.only_from.is_none() {
            // The context is ending, and a handler of MLIR's may have swallowed some diagnostics.
            raised().retain(|(context, _), _| *context != self.context.ptr as usize);
        }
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
    inbox.diagnostics.lock().unpoisoned().push(copy);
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
        let location = Loc::new(mlirDiagnosticGetLocation(raw));
        diagnostic.location = Location::of(location);
        let ticket = (location.context().address(), shim::beaverDiagnosticTicket(raw));
        diagnostic.raised = raised().remove(&ticket).map(Box::new);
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

/// What Rust code has raised in each context, under the tickets that its diagnostics carry.
static RAISED: Mutex<BTreeMap<(usize, u64), Raised>> = Mutex::new(BTreeMap::new());

fn raised() -> MutexGuard<'static, BTreeMap<(usize, u64), Raised>> {
    RAISED.lock().unpoisoned()
}

impl Loc<'_> {
    /// Reports an error of Rust code through MLIR, which puts those of parallel runs in source order.
    /// The [`Diagnostic`] that is collected in the end has `details` again.
    pub(crate) fn raise(self, message: &str, mut details: Raised) {
        static TICKETS: AtomicU64 = AtomicU64::new(1);
        let ticket = TICKETS.fetch_add(1, Ordering::Relaxed);
        let notes = std::mem::take(&mut details.notes);
        raised().insert((self.context().address(), ticket), details);
        let message = message.replace('\0', "\\0");
        let flat = self.flatten(&notes);
        // SAFETY: the locations are live, and the shim copies the messages.
        unsafe {
            beaverLocationRaise(self.0, string_ref(&message), ticket, flat.len(), flat.as_ptr())
        }
    }

    /// Reports a warning, or else a remark.
    pub(crate) fn report(self, severity: Severity, message: &str, notes: &[Diagnostic]) {
        let is_warning = severity == Severity::Warning;
        let flat = self.flatten(notes);
        // SAFETY: the locations are live, and the shim copies the messages.
        unsafe {
            beaverLocationEmit(self.0, is_warning, string_ref(message), flat.len(), flat.as_ptr())
        }
    }

    pub(crate) fn warn(self, message: &str) {
        self.report(Severity::Warning, message, &[]);
    }

    pub(crate) fn remark(self, message: &str) {
        self.report(Severity::Remark, message, &[]);
    }

    /// A note with no location of its own gets this one. The result points into `notes`.
    fn flatten(self, notes: &[Diagnostic]) -> Vec<FlatNote> {
        let flatten = |note: &Diagnostic| {
            let own = note
                .location
                .as_ref()
                .map(|at| self.context().location(&at.file, at.line, at.column));
            FlatNote { at: own.unwrap_or(self).0, message: string_ref(&note.message) }
        };
        notes.iter().map(flatten).collect()
    }
}

/// Checks `op`, and keeps MLIR's reasons for the error, so that a caller who handles it leaves no trace.
pub(crate) fn verify(op: Op<'_>) -> Result<()> {
    let (is_valid, mut diagnostics) = op.context().capturing(|| op.verify());
    for diagnostic in &mut diagnostics {
        diagnostic.for_each_location(&mut Location::quote_from_disk);
    }
    if is_valid {
        Ok(())
    } else {
        Err(Error::new(ErrorKind::Verify, "the IR is not valid").with_diagnostics(diagnostics))
    }
}

impl Location {
    pub(crate) fn of(location: Loc<'_>) -> Option<Self> {
        location.position().map(|(file, line, column)| Self::new(file, line, column))
    }
}

impl Diagnostic {
    pub(crate) fn at(self, location: Loc<'_>) -> Self {
        Self { location: Location::of(location), ..self }
    }
}

impl Error {
    /// Points the error at a location in the IR.
    pub(crate) fn located(self, location: Loc<'_>) -> Self {
        let mut diagnostic = Diagnostic::new(Severity::Error, self.message()).at(location);
        diagnostic.notes = self.notes().to_vec();
        self.with_diagnostics(vec![diagnostic])
    }

    /// As [`located`](Self::located), unless it has a location already, or MLIR's own reason.
    pub(crate) fn or_located(self, location: Loc<'_>) -> Self {
        match self.cause() {
            Some(cause) if cause.location.is_some() || cause.message != self.message() => self,
            _ => self.located(location),
        }
    }
}
