//! Records which line of Rust declared a step, so that an error in the step can point back to it.

use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::fmt;

/// The place in Rust source that declared a step. It is no part of the identity.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Origin {
    /// The file, as `file!()` gives it.
    pub file: Cow<'static, str>,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
}

impl Origin {
    #[track_caller]
    pub(crate) fn caller() -> Self {
        let caller = std::panic::Location::caller();
        new_origin(caller.file(), caller.line(), caller.column())
    }
}

#[doc(hidden)]
pub fn new_origin(file: impl Into<Cow<'static, str>>, line: u32, column: u32) -> Origin {
    Origin { file: file.into(), line, column }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}
