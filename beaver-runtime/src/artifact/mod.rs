//! What a compile makes: a module after its last step, as the cache holds it.
//!
//! Its `contents` are encoded sections, each decoded only when it is needed. Beside the bytecode in `body` are each
//! function's `signature` and a `symbol_summary`, so that a cache hit can go on to machine code without MLIR. The body
//! leaves out its large `constants`. It may be in pieces, which have numbers for their `locations`.

mod body;
mod constants;
pub(crate) mod contents;
mod fingerprint;
pub(crate) mod fragments;
mod linked;
mod llvm_type;
mod locations;
pub(crate) mod signature;
mod symbol_summary;
mod unlowered;

pub(crate) use body::{Body, Part, Position, unreadable};
pub(crate) use constants::{Detached, Found, attach, detach, held_elements, lost};
pub(crate) use contents::{Artifact, Contents, PieceReport, Sections};
pub(crate) use fingerprint::{Fingerprint, Fingerprints};
pub(crate) use linked::Linked;
pub(crate) use llvm_type::{LlvmFunctionType, LlvmType};
pub(crate) use locations::{LocationTable, Place};
pub(crate) use signature::data::{DataType, ScalarKind};
pub(crate) use signature::element::{Element, Number};
pub(crate) use signature::log::SignatureLog;
pub(crate) use signature::passing::{Mark, Passing};
pub(crate) use signature::types::{
    BufferType, Convention, Import, Signature, Signatures, ValueType,
};
pub(crate) use signature::writes::{Analysis, Reach};
pub(crate) use symbol_summary::{
    CONSTRUCTORS, DESTRUCTORS, Data, HEAVY, Initialiser, SMALL, Symbol, SymbolSummary, is_defined,
    is_symbol, linkage,
};
