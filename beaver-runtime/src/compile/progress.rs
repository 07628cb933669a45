//! What a compile has made so far, and what is left of that once its context is gone.

use crate::artifact::{PieceReport, SignatureLog};
use crate::ffi::OwnedOp;
use crate::support::{Diagnostic, Digest};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

pub(crate) struct Progress<'c> {
    pub(crate) module: OwnedOp<'c>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(super) log: SignatureLog<'c>,
    pub(super) knobs: Vec<String>,
    /// It has its `stored` bytes early if the last steps have made the artifact from pieces. `module` is then out of date.
    pub(crate) output: CompileOutput,
}

impl<'c> Progress<'c> {
    pub(crate) fn new(module: OwnedOp<'c>) -> Self {
        Self {
            module,
            diagnostics: Vec::new(),
            log: SignatureLog::default(),
            knobs: Vec::new(),
            output: CompileOutput::default(),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct CompileOutput {
    /// The artifact's encoded sections.
    #[serde(with = "serde_bytes")]
    pub(crate) stored: Vec<u8>,
    pub(crate) pieces: PieceReport,
    /// The pieces that are new, which the cache gets if the compile succeeds.
    pub(super) entries: Vec<(Digest, ByteBuf)>,
}
