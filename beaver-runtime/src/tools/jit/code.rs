//! Owns loaded machine code, and runs its destructors when the last handle to it is dropped.

use crate::base::error::{Error, ErrorKind};
use crate::engine::codegen::image::CodeReport;
use crate::lowered::signature::types::Signatures;
use crate::native::mapping::Pages;
use crate::native::orc::Loaded;

/// A loaded module. Dropping it runs its destructors and releases its memory.
pub(super) struct Code {
    pub(super) loaded: Loaded,
    pub(super) _data: Vec<Pages>,
    pub(super) destruct: extern "C" fn(),
    pub(super) signatures: Signatures,
    pub(super) report: CodeReport,
}

impl Drop for Code {
    fn drop(&mut self) {
        (self.destruct)();
    }
}

pub(super) fn link_error(cause: String) -> Error {
    Error::new(ErrorKind::Link, format!("cannot load the machine code: {cause}"))
}
