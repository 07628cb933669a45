//! What a compile has made so far, and what is left of that once its context is gone.

use super::incremental::Outline;
use crate::artifact::{PieceReport, SignatureLog};
use crate::cache::Bulk;
use crate::ffi::OwnedOp;
use crate::support::{Diagnostic, Digest};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

pub(crate) struct Progress<'c> {
    pub(crate) module: OwnedOp<'c>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(super) log: SignatureLog<'c>,
    pub(super) knobs: Vec<String>,
    /// That of the source, until a step has changed the module.
    pub(super) outline: Option<&'c Outline<'c>>,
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
            outline: None,
            output: CompileOutput::default(),
        }
    }

    /// Whether the module lacks the bodies of some functions.
    pub(super) fn is_hollow(&self) -> bool {
        self.outline.is_some_and(Outline::is_hollow)
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct CompileOutput {
    /// The artifact's encoded sections.
    pub(crate) stored: Option<Bulk>,
    pub(crate) pieces: PieceReport,
    /// The pieces that are new, which the cache gets if the compile succeeds.
    pub(super) entries: Vec<(Digest, Bulk)>,
    /// What the next compile of the source is to know of its functions.
    pub(super) record: Option<ByteBuf>,
}
