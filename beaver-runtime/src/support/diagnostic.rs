//! MLIR's diagnostics and Beaver's warnings, as data.

use beaver_plan::__internal::Cause;
use beaver_plan::Origin;
use serde::{Deserialize, Serialize};
use std::fmt;

/// How serious a diagnostic is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The compile failed.
    Error,
    /// Something is probably not what was meant.
    Warning,
    /// More about the diagnostic that holds it.
    Note,
    /// What a pass or a schedule was asked to report.
    Remark,
}

/// A position in a source, a schedule or a Rust file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Location {
    /// The file's name.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The byte in the line, from 1.
    pub column: u32,
    /// The text of that line, where Beaver could find it.
    pub text: Option<String>,
}

impl Location {
    /// A place in a file of your own language, for [`Builder::locate`](crate::ir::Builder::locate).
    pub fn new(file: impl Into<String>, line: u32, column: u32) -> Self {
        Self { file: file.into(), line, column, text: None }
    }

    pub(crate) fn quote(&mut self, contents: &[u8]) {
        let line = self
            .line
            .checked_sub(1)
            .and_then(|index| contents.split(|&byte| byte == b'\n').nth(index as usize));
        self.text = line.map(|line| String::from_utf8_lossy(line).into_owned());
    }

    pub(crate) fn quote_from_disk(&mut self) {
        const LARGEST: u64 = 64 << 20;
        let is_plain_file =
            std::fs::metadata(&self.file).is_ok_and(|file| file.is_file() && file.len() <= LARGEST);
        if self.text.is_none()
            && is_plain_file
            && let Ok(bytes) = std::fs::read(&self.file)
            && !beaver_plan::__internal::is_bytecode(&bytes)
            && let Ok(contents) = beaver_plan::__internal::decode(&bytes)
        {
            self.quote(&contents);
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// One step of a plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StepPath {
    /// The compiler, the scopes and the step, as in `kernel > func.func > fold-doubles`.
    pub path: String,
    /// The Rust line that declared it.
    pub origin: Option<Origin>,
    /// Its position among the steps that run, from 0.
    pub index: usize,
}

/// A located message. It displays as rustc's do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How serious it is.
    pub severity: Severity,
    /// What happened.
    pub message: String,
    /// Where, if that is known.
    pub location: Option<Location>,
    /// Related places and details.
    pub notes: Vec<Diagnostic>,
    /// The step that was running.
    pub step: Option<StepPath>,
    /// What Rust code knew about the error, until the compile moves that into its own error.
    #[serde(skip)]
    pub(crate) raised: Option<Box<Raised>>,
}

/// More about an error, a warning or a remark. [`Op::note`](crate::ir::Op::note) makes one that points at an op.
#[derive(Clone, Debug)]
#[must_use = "give it to `Error::with_note`, `Op::warn_with` or `Op::remark_with`"]
pub struct Note(pub(crate) Diagnostic);

impl Note {
    /// A note at the location of the diagnostic that it is given to.
    pub fn new(message: impl Into<String>) -> Self {
        Self(Diagnostic::new(Severity::Note, message))
    }

    /// A note at `location`.
    pub fn at(location: Location, message: impl Into<String>) -> Self {
        let mut note = Self::new(message);
        note.0.location = Some(location);
        note.0.for_each_location(&mut Location::quote_from_disk);
        note
    }
}

/// The parts of an error from Rust code for which MLIR's diagnostics have no place.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Raised {
    pub(crate) is_panic: bool,
    /// Whether the step fails even if its pass carries on.
    pub(crate) is_fatal: bool,
    /// Whether a guard kept one of MLIR's passes from running, so that no callback is to blame.
    pub(crate) is_refusal: bool,
    pub(crate) help: Option<String>,
    pub(crate) source: Option<Cause>,
    /// These do have a place, and move there when the error is reported.
    pub(crate) notes: Vec<Diagnostic>,
}

impl Raised {
    pub(crate) fn panic() -> Self {
        Self { is_panic: true, ..Self::default() }
    }
}

impl Diagnostic {
    pub(crate) fn new(severity: Severity, message: impl Into<String>) -> Self {
        Self {
            severity,
            message: message.into(),
            location: None,
            notes: Vec::new(),
            step: None,
            raised: None,
        }
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub(crate) fn for_each_location(&mut self, visit: &mut impl FnMut(&mut Location)) {
        if let Some(location) = &mut self.location {
            visit(location);
        }
        for note in &mut self.notes {
            note.for_each_location(visit);
        }
    }
}
