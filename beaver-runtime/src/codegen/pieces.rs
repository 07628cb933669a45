//! The pieces that a unit is put together from, and their digests.
//!
//! A piece is a copy of one op of the lowered module. Its digest is that of its bytecode, so nothing
//! in it can be forgotten, and translation is given a piece made by the same function. Two things are
//! left out of the bytes. Locations are dropped for translation too. The names of symbols become
//! numbers, and a unit's key adds those that reach its object.

use crate::digest::Digest;
use crate::native::ir::{Op, OwnedOp};

pub(super) fn definition(symbol: Op<'_>) -> OwnedOp<'_> {
    symbol.duplicate()
}

/// What the symbol's users need of it.
pub(super) fn declaration(symbol: Op<'_>) -> OwnedOp<'_> {
    symbol.shell(&["value"])
}

/// The module's own attributes, around an empty region.
pub(super) fn container(module: Op<'_>) -> OwnedOp<'_> {
    module.shell(&["sym_name"])
}

pub(super) struct Hashed {
    pub(super) digest: Digest,
    pub(super) size: usize,
    /// The symbols that it names, by their numbers.
    pub(super) references: Vec<Vec<u8>>,
    /// Whether the digest is all there is to it. A distinct attribute or debug information may also
    /// tie it to other pieces.
    pub(super) stands_alone: bool,
}

pub(super) fn hash(piece: OwnedOp<'_>) -> Hashed {
    let piece = piece.op();
    let has_debug_information = piece.has_debug_information();
    piece.drop_locations();
    piece.set_attribute("sym_name", piece.context().string(""));
    let references = piece.number_symbols();
    let bytes = piece.bytecode(None);
    Hashed {
        stands_alone: bytes.is_some()
            && !has_debug_information
            && !references.has_distinct_attribute,
        size: bytes.as_ref().map_or(0, Vec::len),
        digest: Digest::of(bytes.unwrap_or_default()),
        references: references.names,
    }
}
