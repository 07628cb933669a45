//! The parts of mlir-opt that `beaver opt` borrows, so that the two cannot come to differ.

use super::boundary::{Sink, collect_bytes, collect_text, string_ref};
use super::handles::{Ctx, Op};
use super::ir::OwnedOp;
use super::llvm_strings::c_string;
use super::mapping::room_for;
use super::pass::PassManager;
use super::shim;
use crate::support::{Diagnostic, Severity};
use std::ffi::c_void;
use std::ops::Range;

/// What lasts from reading one input to writing it: foreign resources, and the timers.
pub(crate) struct MlirOpt {
    raw: *mut c_void,
    has_flags: bool,
}

impl MlirOpt {
    /// Gives MLIR some of its own `flags`. They stay set, so only a worker process may have any.
    pub(crate) fn new(flags: &[String]) -> Result<Self, String> {
        let owned = ["beaver"].into_iter().chain(flags.iter().map(String::as_str)).map(c_string);
        let owned: Vec<_> = owned.collect::<Result<_, _>>()?;
        let pointers = Vec::from_iter(owned.iter().map(|flag| flag.as_ptr()));
        let mut raw = std::ptr::null_mut();
        let refusal = collect_text(|sink| {
            // SAFETY: the strings outlive the call, and LLVM copies the values that it keeps.
            raw = unsafe { shim::beaverDriverCreate(pointers.len(), pointers.as_ptr(), sink) }
        });
        if raw.is_null() { Err(refusal) } else { Ok(Self { raw, has_flags: !flags.is_empty() }) }
    }

    /// As `Ctx::parse_unverified`. Without `implicit_module`, the source must be one op.
    pub(crate) fn parse<'c>(
        &self,
        context: Ctx<'c>,
        bytes: &[u8],
        name: &str,
        implicit_module: bool,
    ) -> Option<OwnedOp<'c>> {
        let bytes = context.with_safe_sums(bytes);
        // SAFETY: the shim copies both strings, and returns an owned op or null.
        Op::optional(unsafe {
            shim::beaverDriverParse(
                self.raw,
                context.0,
                string_ref(&*bytes),
                string_ref(name),
                implicit_module,
            )
        })
        .map(OwnedOp)
    }

    /// Adds the dumps and timers that the flags ask for, or reports why not. `manager` must be dropped first.
    pub(crate) fn instrument(&self, manager: &PassManager<'_>, dump_pipeline: bool) -> bool {
        // SAFETY: both are live, and the caller keeps the timers for as long as the manager.
        unsafe { shim::beaverDriverInstrument(self.raw, manager.0, self.has_flags, dump_pipeline) }
    }

    pub(crate) fn print(&self, op: Op<'_>, likely_length: usize) -> Vec<u8> {
        self.print_into(room_for(likely_length), op, false)
    }

    /// For an op that was valid until stand-ins took the place of its constants.
    pub(crate) fn print_verified(&self, op: Op<'_>) -> Vec<u8> {
        self.print_into(Vec::new(), op, true)
    }

    fn print_into(&self, mut text: Vec<u8>, op: Op<'_>, is_verified: bool) -> Vec<u8> {
        // SAFETY: the driver and the op are live.
        unsafe {
            shim::beaverDriverPrint(
                self.raw,
                op.0,
                is_verified,
                Sink::new(&mut |piece| text.extend_from_slice(piece)),
            )
        };
        text
    }

    pub(crate) fn bytecode(
        &self,
        op: Op<'_>,
        version: u32,
        elide_resources: bool,
    ) -> Option<Vec<u8>> {
        let mut is_written = false;
        let bytes = collect_bytes(|sink| {
            // SAFETY: the driver and the op are live.
            is_written = unsafe {
                shim::beaverDriverWriteBytecode(self.raw, op.0, version, elide_resources, sink)
            }
        });
        is_written.then_some(bytes)
    }
}

impl Drop for MlirOpt {
    fn drop(&mut self) {
        // SAFETY: the driver is ours, and its managers are gone.
        unsafe { shim::beaverDriverDestroy(self.raw) }
    }
}

/// The parts of `text` between the markers.
pub(crate) fn split_input(text: &[u8], name: &str, marker: &str) -> Vec<Range<usize>> {
    let mut chunks = Vec::new();
    let mut add = |chunk: &[u8]| {
        let start = chunk.first().and_then(|first| text.element_offset(first)).unwrap_or(0);
        chunks.push(start..start + chunk.len());
    };
    // SAFETY: the strings and the closure outlive the call.
    unsafe {
        shim::beaverSplitInput(
            string_ref(text),
            string_ref(name),
            string_ref(marker),
            Sink::new(&mut add),
        )
    };
    chunks
}

/// Holds `diagnostics` against the `expected-*` comments in `text`. The error describes each mismatch.
pub(crate) fn check_expectations(
    text: &[u8],
    name: &str,
    only_expected: bool,
    diagnostics: &[Diagnostic],
) -> Result<(), String> {
    let flatten =
        |Diagnostic { severity, message, location, .. }: &Diagnostic| shim::FlatDiagnostic {
            severity: match severity {
                Severity::Note => 0,
                Severity::Warning => 1,
                Severity::Error => 2,
                Severity::Remark => 3,
            },
            message: string_ref(message),
            has_location: location.is_some(),
            file: string_ref(location.as_ref().map_or("", |at| &at.file)),
            line: location.as_ref().map_or(0, |at| at.line),
            column: location.as_ref().map_or(0, |at| at.column),
        };
    let with_notes = diagnostics
        .iter()
        .flat_map(|diagnostic| std::iter::once(diagnostic).chain(&diagnostic.notes));
    let flat = Vec::from_iter(with_notes.map(flatten));
    let mut agree = false;
    let mismatches = collect_text(|sink| {
        // SAFETY: the list points into `diagnostics`, which outlive the call.
        agree = unsafe {
            shim::beaverCheckExpectations(
                string_ref(text),
                string_ref(name),
                only_expected,
                flat.len(),
                flat.as_ptr(),
                sink,
            )
        };
    });
    if agree { Ok(()) } else { Err(mismatches) }
}
