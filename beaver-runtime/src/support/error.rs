//! The one error type of the runtime.

use super::diagnostic::{Diagnostic, Location, Note, Severity, StepPath};
use beaver_plan::__internal::{Cause, Problem};
use beaver_plan::{PlanError, PlanErrorKind};
use serde::{Deserialize, Serialize};
use std::path::Path;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// The plan, one of its dialects or its choices cannot be used.
    Plan,
    /// The source is empty, damaged or not MLIR.
    Input,
    /// One of the [`Limits`](crate::Limits) was passed.
    Limit,
    /// The source does not parse.
    Parse,
    /// The source, or what a schedule or a builder made, is not valid IR.
    Verify,
    /// One of MLIR's passes, or an extern one, failed.
    Pass,
    /// A Rust callback returned an error.
    Callback,
    /// A Rust callback panicked.
    Panic,
    /// A schedule cannot be run.
    InvalidSchedule,
    /// A schedule's op did not apply to its payload.
    SilenceableFailure,
    /// A schedule's op failed beyond recovery.
    DefiniteFailure,
    /// An isolated compile crashed.
    Crash,
    /// An isolated compile ran out of time.
    Timeout,
    /// The triple, CPU or features are unknown, or do not suit the plan or this machine.
    Target,
    /// Ops remain that LLVM cannot take.
    NotLowered,
    /// LLVM could not generate code.
    Codegen,
    /// A symbol or a library is missing, or the linker failed.
    Link,
    /// A function is missing, or its type or an argument does not match the IR.
    Signature,
    /// The builder or the rewriter refused an edit.
    Edit,
    /// A cache is set up wrongly, or a verified hit differs from a fresh compile.
    Cache,
    /// Tuning found nothing that works.
    Tuning,
    /// A file could not be read or written.
    Io,
}

/// A failure, with its cause and remedy. It displays as rustc's errors do, and serialises as data.
///
/// ```
/// use beaver_runtime::{ErrorKind, Plan, Runtime};
///
/// let runtime = Runtime::builder().no_disk_cache().build()?;
/// let error = runtime.compile(&Plan::new(), "func.func @f() -> i32 {\n  return\n}").unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Verify);
/// assert_eq!(error.diagnostics()[0].location.as_ref().map(|at| at.line), Some(2));
/// # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
/// ```
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Error(pub(crate) Box<Details>);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Details {
    pub(crate) kind: ErrorKind,
    pub(crate) message: String,
    pub(crate) help: Option<String>,
    pub(crate) step: Option<StepPath>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// Whether MLIR crashed or would have, which makes a reproducer worth saving unasked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) crashes_mlir: bool,
    #[serde(skip)]
    pub(crate) source: Option<Cause>,
}

impl Error {
    /// An error of your own at `location`, for a front end to report as Beaver's are.
    pub fn at(location: Location, message: impl Into<String>) -> Self {
        let message = message.into();
        let mut diagnostic = Diagnostic::new(Severity::Error, &message);
        diagnostic.location = Some(location);
        diagnostic.for_each_location(&mut Location::quote_from_disk);
        Self::new(ErrorKind::Callback, message).with_diagnostics(vec![diagnostic])
    }

    /// Adds a note, which ends up in the [`notes`](Diagnostic::notes) of this error's diagnostic.
    #[must_use]
    pub fn with_note(mut self, note: Note) -> Self {
        if self.cause().is_none() {
            let own = Diagnostic::new(Severity::Error, self.message());
            self.0.diagnostics.push(own);
        }
        if let Some(cause) = self.0.diagnostics.iter_mut().find(|diagnostic| diagnostic.is_error())
        {
            cause.notes.push(note.0);
        }
        self
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, in one sentence.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The remedy, if one is known.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The step that failed.
    pub fn step(&self) -> Option<&StepPath> {
        self.0.step.as_ref()
    }

    /// What MLIR reported, up to and including its first error.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0.diagnostics
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let crashes_mlir = kind == ErrorKind::Crash;
        Self(Box::new(Details {
            kind,
            message: message.into(),
            help: None,
            step: None,
            diagnostics: Vec::new(),
            crashes_mlir,
            source: None,
        }))
    }

    pub(crate) fn of(kind: ErrorKind, problem: Problem) -> Self {
        Self::new(kind, problem.message).with_help(problem.help)
    }

    pub(crate) fn io(action: &str, path: &Path, cause: std::io::Error) -> Self {
        let help = match cause.kind() {
            std::io::ErrorKind::NotFound => "check the path, and that its directory exists",
            std::io::ErrorKind::IsADirectory => "name a file",
            _ => "check the path, its permissions and the free space",
        };
        Self::new(ErrorKind::Io, format!("cannot {action} `{}`: {cause}", path.display()))
            .with_help(help)
            .caused_by(cause)
    }

    pub(crate) fn caused_by(
        mut self,
        source: impl Into<Box<dyn std::error::Error + Send + Sync>>,
    ) -> Self {
        self.0.source = Some(Cause::new(source));
        self
    }

    pub(crate) fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    pub(crate) fn in_step(mut self, step: &StepPath) -> Self {
        self.0.step = Some(step.clone());
        self
    }

    /// Keeps nothing after the first error: which later ones appear depends on thread timing.
    pub(crate) fn with_diagnostics(mut self, mut diagnostics: Vec<Diagnostic>) -> Self {
        if let Some(first) = diagnostics.iter().position(Diagnostic::is_error) {
            diagnostics.truncate(first + 1);
        }
        self.0.diagnostics = diagnostics;
        self
    }

    /// The first error among the diagnostics.
    pub(crate) fn cause(&self) -> Option<&Diagnostic> {
        self.diagnostics().iter().find(|diagnostic| diagnostic.is_error())
    }

    pub(crate) fn notes(&self) -> &[Diagnostic] {
        self.cause().map_or(&[], |cause| &cause.notes)
    }

    /// The message and MLIR's reason, without source lines.
    pub(crate) fn summary(&self) -> String {
        match self.cause().filter(|cause| cause.message != self.message()) {
            Some(cause) => format!("{}: {}", self.message(), cause.message),
            None => self.message().to_owned(),
        }
    }
}

impl From<PlanError> for Error {
    fn from(error: PlanError) -> Self {
        let mut problems = error.clone().into_problems();
        let Some(last) = problems.pop() else {
            return Self::new(ErrorKind::Plan, "the plan is invalid");
        };
        let earlier: String = problems.iter().map(|problem| format!("{problem}\n")).collect();
        Self::new(ErrorKind::Plan, earlier + &last.message).with_help(last.help).caused_by(error)
    }
}

/// Lets `?` pass on an error of the runtime where a plan is being built. It stays the `source`.
impl From<Error> for PlanError {
    fn from(error: Error) -> Self {
        if let Some(own) =
            error.0.source.as_ref().and_then(|source| source.get().downcast_ref::<Self>())
        {
            return own.clone();
        }
        let kind = match error.kind() {
            ErrorKind::Io => PlanErrorKind::Io,
            ErrorKind::Limit => PlanErrorKind::Limit,
            _ => PlanErrorKind::Invalid,
        };
        let mut problem =
            Problem::new(error.summary(), error.help().unwrap_or("see this error's source"));
        problem.kind = kind;
        problem.caused_by(error).into()
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_ref().map(Cause::get)
    }
}
