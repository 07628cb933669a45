//! Owns loaded machine code, and runs its destructors when the last handle to it is dropped.

use super::loader::Loader;
use crate::artifact::Signatures;
use crate::codegen::CodeReport;
use crate::ffi::{ExitHandlers, Pages};

/// A loaded module. Its fields are dropped in order, so its handlers and destructors run before its memory is released.
pub(super) struct Code {
    pub(super) handlers: ExitHandlers,
    pub(super) loader: Loader,
    pub(super) _data: Vec<Pages>,
    pub(super) signatures: Signatures,
    pub(super) report: CodeReport,
}
