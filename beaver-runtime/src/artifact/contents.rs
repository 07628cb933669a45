//! What a compile makes: bytecode, and what later stages need to know about it.

use super::body::Body;
use super::linked::{Linked, LinkedFile};
use super::signature::log::SignatureLog;
use super::signature::types::Signatures;
use super::symbol_summary::SymbolSummary;
use crate::cache::{Bulk, CacheKey, CacheStatus, Constants};

use crate::ffi::{Context, OwnedOp, room_for};
use crate::observe::Timing;
use crate::support::{Diagnostic, Digest, Encoded, Error, ErrorKind, Result, decode, encode_into};
use beaver_plan::{Limits, Plan, Target};
use serde::{Deserialize, Serialize};
use std::sync::{Arc, OnceLock};

/// The module after a plan's last step. Clones are cheap.
///
/// ```
/// use beaver_runtime::{Plan, Runtime, stock};
///
/// let runtime = Runtime::builder().no_disk_cache().build()?;
/// let source = "func.func @same(%x: i32) -> i32 { return %x : i32 }";
/// let artifact = runtime.compile(&stock::to_llvm(), source)?;
/// assert!(artifact.text()?.contains("llvm.func @same"));
/// // Its bytecode can be the source of another compile.
/// assert_eq!(runtime.compile(&Plan::new(), artifact.bytecode())?.text()?, artifact.text()?);
/// # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
/// ```
#[derive(Clone)]
pub struct Artifact {
    /// Its encoded [`Sections`], each of which is decoded only when it is needed.
    pub(crate) stored: Arc<[u8]>,
    pub(crate) constants: Arc<Constants>,
    /// Its bytecode, once that has been put together from pieces and constants.
    pub(crate) joined: Arc<OnceLock<Vec<u8>>>,
    pub(crate) pieces: PieceReport,
    pub(crate) plan: Plan,
    pub(crate) target: Target,
    pub(crate) given_files: Vec<LinkedFile>,
    pub(crate) source_name: String,
    pub(crate) limits: Limits,
    pub(crate) key: CacheKey,
    pub(crate) status: CacheStatus,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) timings: Vec<Timing>,
}

/// What became of the pieces of a compile, in `separately` or in `stock::to_llvm`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PieceReport {
    /// The pieces that steps ran on, each named after its function or its first symbol.
    pub compiled: Vec<String>,
    /// How many others came from the cache.
    pub reused: usize,
    /// Why a stock plan ran on the whole module instead, if it did.
    pub whole_module: Option<String>,
}

/// An artifact as the cache holds it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Sections<'a> {
    #[serde(borrow)]
    pub(crate) diagnostics: Encoded<'a, Vec<Diagnostic>>,
    #[serde(borrow)]
    pub(crate) signatures: Encoded<'a, Signatures>,
    /// It is an error if the module is not fully lowered, which only code generation minds.
    #[serde(borrow)]
    pub(crate) summary: Encoded<'a, Result<SymbolSummary>>,
    #[serde(borrow)]
    pub(crate) body: Encoded<'a, Body<'a>>,
    /// The large constants that the body leaves out.
    pub(crate) constants: Vec<Digest>,
    /// The report of a compile that reuses every piece.
    pub(crate) pieces: PieceReport,
    /// The length of what the program is to write, if it asked for that in place of an artifact. That follows the sections.
    output_length: usize,
}

/// What a compile knows of the module after its last step.
pub(crate) struct Contents<'a> {
    pub(crate) signatures: Signatures,
    pub(crate) summary: Result<SymbolSummary>,
    pub(crate) body: Body<'a>,
    pub(crate) constants: Vec<Digest>,
}

impl Contents<'_> {
    pub(crate) fn encode(
        self,
        diagnostics: &Vec<Diagnostic>,
        pieces: &PieceReport,
        output: Vec<Vec<u8>>,
    ) -> Bulk {
        let [first, second, third, fourth] = &mut <[Vec<u8>; 4]>::default();
        fourth.reserve(
            self.body.parts.iter().map(|part| part.bytecode.len() + part.bytecode.len() / 4).sum(),
        );
        let reused = pieces.reused + pieces.compiled.len();
        let sections = Sections {
            diagnostics: Encoded::new(diagnostics, first),
            signatures: Encoded::new(&self.signatures, second),
            summary: Encoded::new(&self.summary, third),
            body: Encoded::new(&self.body, fourth),
            constants: self.constants,
            pieces: PieceReport {
                compiled: Vec::new(),
                reused,
                whole_module: pieces.whole_module.clone(),
            },
            output_length: output.iter().map(Vec::len).sum(),
        };
        let large = [sections.signatures.bytes, sections.summary.bytes, sections.body.bytes];
        let room = room_for(large.iter().map(|bytes| bytes.len()).sum::<usize>() + 1024);
        let sections = encode_into(room, &sections);
        Bulk::Parts(std::iter::once(sections).chain(output).collect())
    }
}

impl Contents<'static> {
    /// The contents of a compile that keeps some output and no module.
    pub(crate) fn without_module() -> Self {
        let summary = Err(Error::new(ErrorKind::NotLowered, "the compile has kept only its text"));
        Self {
            signatures: Signatures::default(),
            summary,
            body: Body::default(),
            constants: Vec::new(),
        }
    }
}

impl Artifact {
    /// The module, with stand-ins for its large constants.
    pub(crate) fn read<'c>(&self, context: &'c Context) -> Result<OwnedOp<'c>> {
        self.sections().body.decode()?.read(context, &mut SignatureLog::default())
    }

    /// Which of its functions the steps ran on, where the plan takes them one at a time.
    pub fn pieces(&self) -> &PieceReport {
        &self.pieces
    }

    /// The plan that made it.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Its key, for [`Cache::invalidate`](crate::cache::Cache::invalidate).
    pub fn key(&self) -> CacheKey {
        self.key
    }

    /// Whether it came from the cache, and if not, why.
    pub fn cache_status(&self) -> &CacheStatus {
        &self.status
    }

    /// The warnings and remarks of the compile that made it, also after a hit.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The work that this call of `compile` did, in order.
    pub fn timings(&self) -> &[Timing] {
        &self.timings
    }

    /// The same module, for code generation at another level than the plan's, from 0 to 3.
    #[must_use]
    pub fn with_opt_level(&self, opt_level: u8) -> Self {
        Self { target: self.target.clone().with_opt_level(opt_level), ..self.clone() }
    }

    /// The same module, linked with one more file as if the plan's [`Target::link`] named it. This suits a runtime
    /// that a compiler holds through `include_bytes!`. Messages call it `name`, which ends in `.ll` for text.
    #[must_use]
    pub fn with_linked(&self, name: impl Into<String>, contents: impl AsRef<[u8]>) -> Self {
        let mut artifact = self.clone();
        artifact
            .given_files
            .push(LinkedFile { name: name.into(), bytes: contents.as_ref().into() });
        artifact
    }

    pub(crate) fn linked(&self) -> Result<Linked> {
        Linked::read(&self.target, &self.given_files)
    }

    pub(crate) fn sections(&self) -> Sections<'_> {
        decode(&self.stored).expect("the compile that made the artifact has read its sections")
    }

    pub(crate) fn output(&self) -> &[u8] {
        &self.stored[self.stored.len() - self.sections().output_length..]
    }

    pub(crate) fn output_text(&self) -> String {
        String::from_utf8_lossy(self.output()).into_owned()
    }

    pub(crate) fn signatures(&self) -> Result<Signatures> {
        self.sections().signatures.decode()
    }

    /// An error if the module is not fully lowered.
    pub(crate) fn summary(&self) -> Result<SymbolSummary> {
        self.sections().summary.decode()?.map_err(|mut error| {
            for diagnostic in &mut error.0.diagnostics {
                diagnostic
                    .for_each_location(&mut crate::support::diagnostic::Location::quote_from_disk);
            }
            error
        })
    }
}

impl std::fmt::Debug for Artifact {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Artifact")
            .field("key", &self.key)
            .field("status", &self.status)
            .finish_non_exhaustive()
    }
}
