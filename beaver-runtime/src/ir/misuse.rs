//! Makes the error with which the builder refuses an edit.

use super::definition::Definition;
use crate::ffi::Loc;
use crate::support::{Error, ErrorKind, Result};

pub(crate) fn refuse<T>(message: impl Into<String>, help: impl Into<String>) -> Result<T> {
    Err(Error::new(ErrorKind::Edit, message).with_help(help))
}

/// The error for an op at `location` that would have this `fault`.
#[cold]
pub(crate) fn refuse_op(definition: Definition<'_>, location: Loc<'_>, fault: &str) -> Error {
    let source = if definition.is_upstream() { "definition" } else { "declaration" };
    Error::new(ErrorKind::Edit, format!("'{}' op {fault}", definition.name))
        .with_help(format!("check it against the op's {source}"))
        .located(location)
}
