//! The pieces that a unit is put together from, and their digests.
//!
//! A piece is a copy of one op of the lowered module. Its digest is that of its bytecode, so nothing
//! in it can be forgotten, and translation is given a piece made by the same function. Two things are
//! left out of the bytes. Locations are dropped for translation too. The names of symbols become
//! numbers, and a unit's key adds those that reach its object.

use crate::base::digest::Digest;
use crate::native::handles::Op;
use crate::native::ir::OwnedOp;

pub(crate) fn definition(symbol: Op<'_>) -> OwnedOp<'_> {
    symbol.duplicate()
}

/// What the symbol's users need of it.
pub(crate) fn declaration(symbol: Op<'_>) -> OwnedOp<'_> {
    symbol.shell(&["value"])
}

/// The module's own attributes, around an empty region.
pub(crate) fn container(module: Op<'_>) -> OwnedOp<'_> {
    module.shell(&["sym_name"])
}

pub(crate) struct Hashed {
    pub(crate) digest: Digest,
    pub(crate) size: usize,
    /// The symbols that it names, by their numbers.
    pub(crate) references: Vec<Vec<u8>>,
    /// Whether the digest is all there is to it. A distinct attribute or debug information may also
    /// tie it to other pieces.
    pub(crate) stands_alone: bool,
}

pub(crate) fn hash(piece: OwnedOp<'_>) -> Hashed {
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
