//! Turns the errors and panics of users' code into Beaver's errors, and reports them through MLIR without losing
//! their source.

use crate::ffi::{Loc, Op, catch};
use crate::support::{Error, ErrorKind, Raised};
use beaver_plan::__internal::Cause;
use beaver_plan::PlanError;

/// Any error. A string becomes one with `into()`, and [`Op::error`](crate::ir::Op::error) makes one with a location.
pub type PassError = Box<dyn std::error::Error + Send + Sync>;

/// What a Rust pass returns. An error fails the compile.
pub type PassResult<T = ()> = Result<T, PassError>;

/// Keeps Beaver's own errors whole, and gives any other its chain of causes.
pub(crate) fn into_error(error: PassError) -> Error {
    let other = match error.downcast::<Error>().map_err(|other| other.downcast::<PlanError>()) {
        Ok(own) => return *own,
        Err(Ok(own)) => return Error::from(*own),
        Err(Err(other)) => other,
    };
    // The message of one of Beaver's errors already has its source in it.
    let is_foreign = |cause: &(dyn std::error::Error + 'static)| {
        !cause.is::<Error>() && !cause.is::<PlanError>()
    };
    let causes = std::iter::successors(Some(&*other as &dyn std::error::Error), |cause| {
        if is_foreign(*cause) { cause.source() } else { None }
    });
    let message = causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
    Error::new(ErrorKind::Callback, message).caused_by(other)
}

/// Runs a user's code, whose error or panic becomes an [`Error`].
pub(crate) fn guarded<T>(
    what: impl std::fmt::Display,
    work: impl FnOnce() -> PassResult<T>,
) -> Result<T, Error> {
    let panicked = |message| Error::new(ErrorKind::Panic, format!("{what} panicked: {message}"));
    catch(work).map_err(panicked)?.map_err(into_error)
}

/// What the compile's own error should keep of `error`, which a callback returned.
pub(crate) fn details_of(error: &Error) -> Raised {
    Raised {
        is_panic: error.kind() == ErrorKind::Panic,
        is_fatal: false,
        is_refusal: false,
        notes: error.notes().to_vec(),
        help: error.0.help.clone(),
        source: error.0.source.clone().or_else(|| Some(Cause::new(error.clone()))),
    }
}

/// The error's own location, or else that of `op`.
pub(crate) fn location_of<'c>(error: &Error, op: Op<'c>) -> Loc<'c> {
    own_place(error, op.location())
}

pub(crate) fn own_place<'c>(error: &Error, otherwise: Loc<'c>) -> Loc<'c> {
    let location = error.cause().and_then(|cause| cause.location.as_ref());
    location.map_or(otherwise, |at| otherwise.context().location(&at.file, at.line, at.column))
}

/// Reports `error` at its own location, or else at `op`.
pub(crate) fn emit(op: Op<'_>, error: &Error) {
    location_of(error, op).raise(&error.summary(), details_of(error));
}

/// Reports the error of a callback that has no way to fail the pass that called it, so that the step fails.
pub(crate) fn raise_fatal(at: Loc<'_>, error: &Error) {
    own_place(error, at).raise(&error.summary(), Raised { is_fatal: true, ..details_of(error) });
}

/// Reports why one of MLIR's passes is kept from running, so that the step fails.
pub(crate) fn raise_refusal(at: Loc<'_>, error: &Error) {
    let details = Raised { is_fatal: true, is_refusal: true, ..details_of(error) };
    own_place(error, at).raise(&error.summary(), details);
}
