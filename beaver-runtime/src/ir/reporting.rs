//! Errors, warnings, remarks and notes at an op, and the reasons for which a pattern does not match.

use super::builder::Builder;
use super::handles::{Op, Value};
use crate::ffi::{Loc, explain_mismatch};
use crate::support::{Error, ErrorKind, Note, Severity};
use std::fmt::Display;

fn note_at(location: Loc<'_>, message: impl Into<String>) -> Note {
    Note(Note::new(message).0.at(location))
}

impl Op<'_> {
    /// An error at this op, for a pass to return.
    pub fn error(self, message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Callback, message).located(self.raw.location())
    }

    /// Reports a warning at this op.
    pub fn warn(self, message: &str) {
        self.warn_with(message, []);
    }

    /// Reports a warning at this op, with notes.
    pub fn warn_with(self, message: &str, notes: impl IntoIterator<Item = Note>) {
        self.report(Severity::Warning, message, notes);
    }

    /// Reports a remark at this op.
    pub fn remark(self, message: &str) {
        self.remark_with(message, []);
    }

    /// Reports a remark at this op, with notes.
    pub fn remark_with(self, message: &str, notes: impl IntoIterator<Item = Note>) {
        self.report(Severity::Remark, message, notes);
    }

    /// A note at this op, for an error, a warning or a remark at another.
    pub fn note(self, message: impl Into<String>) -> Note {
        note_at(self.raw.location(), message)
    }

    fn report(self, severity: Severity, message: &str, notes: impl IntoIterator<Item = Note>) {
        let notes = Vec::from_iter(notes.into_iter().map(|note| note.0));
        self.raw.location().report(severity, message, &notes);
    }
}

impl Value<'_> {
    /// A note at its definition.
    pub fn note(self, message: impl Into<String>) -> Note {
        note_at(self.raw.location(), message)
    }
}

impl Builder<'_> {
    /// Says why the running pattern does not match, and gives what the pattern then returns: `Ok(())`, or in a
    /// conversion `Ok(None)`.
    ///
    /// `--log-actions` shows the reason, and so does an observer with
    /// [`Actions::reasons`](crate::actions::Actions::reasons). Otherwise it is not formatted, so `format_args!` is free.
    ///
    /// # Errors
    ///
    /// Never.
    pub fn no_match<T: Default, E>(&self, reason: impl Display) -> Result<T, E> {
        explain_mismatch(&reason);
        Ok(T::default())
    }
}
