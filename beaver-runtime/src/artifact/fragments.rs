//! The fragments that a unit is put together from, and their digests.
//!
//! A fragment is a copy of one op of the lowered module. Its digest is that of its bytecode, so nothing
//! in it can be forgotten, and translation is given a fragment made by the same function. Locations are
//! left out of both, unless they are debug information. The names of symbols become numbers, and a
//! unit's key adds those that reach its object.

use super::fingerprint::Fingerprints;
use crate::ffi::{Op, OwnedOp};
use crate::support::{Digest, Hasher, Numbers, Unpoisoned};
use rustc_hash::FxHashMap;
use std::sync::Mutex;

/// LLVM refuses these on a declaration, or they belong to the one unit that emits the symbol.
const OF_DEFINITIONS: [&str; 5] =
    ["value", "comdat", "personality", "function_entry_count", "dbg_exprs"];

pub(crate) fn definition(symbol: Op<'_>) -> OwnedOp<'_> {
    without_comdat(symbol.duplicate())
}

/// A comdat is a part of the module. The summary has its name.
pub(crate) fn without_comdat(symbol: OwnedOp<'_>) -> OwnedOp<'_> {
    symbol.op().remove_attribute("comdat");
    symbol
}

/// What the symbol's users need of it.
pub(crate) fn declaration(symbol: Op<'_>) -> OwnedOp<'_> {
    let shell = symbol.shell(&OF_DEFINITIONS);
    shell.op().drop_locations();
    shell
}

/// The module's own attributes, around an empty region.
pub(crate) fn container(module: Op<'_>) -> OwnedOp<'_> {
    let shell = module.shell(&["sym_name"]);
    shell.op().drop_locations();
    shell
}

/// Leaves only the locations that reach machine code, so that a moved line changes nothing else.
pub(crate) fn drop_idle_locations(fragment: Op<'_>) {
    if !fragment.has_debug_information() {
        fragment.drop_locations();
    }
}

#[derive(Clone)]
pub(crate) struct Hashed {
    /// It is absent if the fragment cannot be written as bytecode.
    pub(crate) digest: Option<Digest>,
    pub(crate) size: usize,
    /// The symbols that it names, by their numbers.
    pub(crate) references: Vec<Vec<u8>>,
    /// The digest does not say which of these it shares with other fragments, such as a compile unit.
    pub(crate) distinct_attributes: Vec<usize>,
}

pub(crate) fn hash(fragment: OwnedOp<'_>) -> Hashed {
    let fragment = fragment.op();
    drop_idle_locations(fragment);
    fragment.set_attribute("sym_name", fragment.context().string(""));
    let distinct_attributes = fragment.distinct_attributes();
    let references = fragment.number_symbols();
    let bytes = fragment.bytecode(None);
    Hashed {
        size: bytes.as_ref().map_or(0, Vec::len),
        digest: bytes.map(Digest::of),
        references,
        distinct_attributes,
    }
}

/// Stands in for [`hash`] of a function that is too long to copy cheaply. This digest covers more, such as names.
pub(crate) fn hash_in_place(function: Op<'_>) -> Option<Hashed> {
    // A fingerprint leaves out the lines, which debug information has.
    if function.has_debug_information() || function.attribute("comdat").is_some() {
        return None;
    }
    let print = Fingerprints::default().of(function.walk_with_depth());
    let mut seen = Numbers::default();
    let references = print.references.into_iter().filter(|name| seen.of(*name).1);
    print.distinct_attributes.is_empty().then(|| Hashed {
        digest: Some(print.digest),
        size: 0,
        references: references.map(<[u8]>::to_vec).collect(),
        distinct_attributes: Vec::new(),
    })
}

/// Stands in for [`hash`] of a global that adds only an integer to its declaration. A module may have thousands.
pub(crate) fn hash_number(global: Op<'_>, declaration: &Hashed) -> Option<Hashed> {
    if !global.is("llvm.mlir.global") || global.has_debug_information() {
        return None;
    }
    let value = global.attribute("value")?;
    let has_more = OF_DEFINITIONS[1..].iter().any(|name| global.attribute(name).is_some());
    if has_more {
        return None;
    }
    let width = value.ty()?.integer_width()?;
    let value = value.as_integer()?;
    let digest = Hasher::new("number")
        .field(declaration.digest?)
        .number(width as usize)
        .field(value.to_le_bytes())
        .finish();
    Some(Hashed { digest: Some(digest), ..declaration.clone() })
}

/// The digests of one module's declarations. Most differ only in their names, and writing bytecode is slow.
#[derive(Default)]
pub(crate) struct Interfaces(Mutex<FxHashMap<(bool, usize), Hashed>>);

impl Interfaces {
    pub(crate) fn of(&self, symbol: Op<'_>) -> Hashed {
        let fragment = declaration(symbol);
        let known = || self.0.lock().unpoisoned();
        fragment.op().set_attribute("sym_name", symbol.context().string(""));
        let key = (symbol.is("llvm.func"), fragment.op().attributes().address());
        let found = known().get(&key).cloned();
        found.unwrap_or_else(|| {
            let hashed = hash(fragment);
            known().insert(key, hashed.clone());
            hashed
        })
    }
}
