//! Makes the error with which the builder refuses an edit.

use crate::base::error::{Error, ErrorKind, Result};

pub(super) fn refuse<T>(message: impl Into<String>, help: impl Into<String>) -> Result<T> {
    Err(Error::new(ErrorKind::Edit, message).with_help(help))
}
