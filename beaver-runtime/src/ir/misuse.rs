//! Makes the error with which the builder refuses an edit.

use crate::ffi::Op;
use crate::support::{Error, ErrorKind, Result};

pub(crate) fn refuse<T>(message: impl Into<String>, help: impl Into<String>) -> Result<T> {
    Err(Error::new(ErrorKind::Edit, message).with_help(help))
}

/// Refuses to make or leave a declared op with this `fault`.
pub(crate) fn refuse_declared<T>(op: Op<'_>, fault: &str) -> Result<T> {
    refuse(format!("'{}' op {fault}", op.name()), "check it against the op's declaration")
        .map_err(|error| error.located(op.location()))
}
