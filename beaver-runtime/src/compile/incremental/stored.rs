//! A piece after its steps, as the cache holds it. A piece that has just run is linked from this form too, so a hit
//! cannot differ from a miss.

use super::split::Piece;
use super::symbols::{VISIBILITY, is_declaration, is_private};
use crate::artifact::{
    Analysis, Detached, Reach, SignatureLog, Signatures, SymbolSummary, detach, fragments,
    is_symbol,
};
use crate::cache::CacheClient;
use crate::ffi::{Attr, Linkage, Op};
use crate::support::{Diagnostic, Digest, Error, ErrorKind, Result, decode, encode, encode_into};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredPiece<'a> {
    /// Its locations are numbered, and its constants are stand-ins.
    #[serde(with = "serde_bytes")]
    pub(super) bytecode: &'a [u8],
    #[serde(skip)]
    pub(crate) constants: Vec<Digest>,
    pub(crate) diagnostics: PieceDiagnostics,
    /// One for each op in its module.
    pub(super) members: Vec<Member>,
    pub(super) lowered: Option<Lowered>,
}

/// The large constants of an encoded piece. They stand first, so that a lookup need not decode the rest.
pub(super) fn constants_of(bytes: &[u8]) -> Result<Vec<Digest>> {
    decode(bytes)
}

impl<'a> StoredPiece<'a> {
    fn encode(&self) -> Vec<u8> {
        encode_into(encode(&self.constants), self)
    }

    pub(super) fn decode(bytes: &'a [u8]) -> Result<Self> {
        let constants = constants_of(bytes)?;
        let rest = decode(&bytes[encode(&constants).len()..])?;
        Ok(Self { constants, ..rest })
    }
}

/// What the steps said about one piece. Each has the number of its step within the scope.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct PieceDiagnostics {
    pub(crate) raised: Vec<Diagnostic>,
    /// That a step had nothing to do, which is worth a warning only if it holds for every piece.
    pub(crate) idle: Vec<Diagnostic>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Member {
    pub(super) name: Option<String>,
    pub(super) provenance: Provenance,
    pub(super) interface: Interface,
    /// Whether the summary has it.
    pub(super) is_summarised: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Provenance {
    /// The source defines it, or it has no name.
    Own,
    /// It declares what the source defines in another piece.
    Imported,
    Declared,
    /// A step has defined it. It has no digest if it cannot be compared with another.
    Added {
        is_private: bool,
        is_constant: bool,
        digest: Option<Digest>,
        references: Vec<String>,
    },
}

/// What a declaration and its definition must agree on.
#[derive(Serialize, Deserialize)]
pub(super) struct Interface {
    pub(super) op: String,
    pub(super) ty: String,
    /// Memrefs of different layouts have one type in LLVM, so the type before lowering counts too.
    pub(super) unlowered: Option<String>,
}

/// What code generation needs to know of a piece that is lowered to LLVM.
#[derive(Serialize, Deserialize)]
pub(super) struct Lowered {
    pub(super) summary: SymbolSummary,
    pub(super) signatures: Signatures,
    /// What each function may do through its pointers, by their positions.
    pub(super) reaches: BTreeMap<String, BTreeMap<usize, Reach>>,
}

/// An encoded [`StoredPiece`].
pub(crate) struct EncodedPiece {
    pub(crate) bytes: Vec<u8>,
    /// Whether lines or columns have become more than locations, so that it is valid only while they stay.
    pub(crate) shows_locations: bool,
}

/// `module` is of no use afterwards.
pub(crate) fn finish<'c>(
    piece: &Piece,
    module: Op<'c>,
    log: &SignatureLog<'c>,
    mut diagnostics: PieceDiagnostics,
    cache: &dyn CacheClient,
    stack: usize,
) -> Result<EncodedPiece> {
    for op in module.children() {
        hide_again(piece, op);
    }
    let constants = cache.give_all(detach(module, Detached::LargeAndResources))?;
    let mut texts = FxHashMap::default();
    let mut text = |attribute: Attr<'c>| {
        texts.entry(attribute).or_insert_with(|| attribute.to_string()).clone()
    };
    let members: Vec<_> = module.children().map(|op| member(piece, op, log, &mut text)).collect();
    let ops = || module.children().zip(&members);
    let is_imported =
        |(_, member): &(Op<'_>, &Member)| matches!(member.provenance, Provenance::Imported);
    let lowered = SymbolSummary::of(module, "", stack).ok().map(|summary| {
        let analysis =
            Analysis::new(module, &Vec::from_iter(ops().filter(is_imported).map(|(op, _)| op)));
        let reaches = |function: Op<'c>| {
            let name = function.symbol_name()?.into_owned();
            let arguments = function.blocks().next()?.arguments();
            let pointers =
                arguments.enumerate().filter(|(_, argument)| argument.ty().is_llvm_pointer());
            Some((name.clone(), pointers.map(|(at, _)| (at, analysis.reach(&name, at))).collect()))
        };
        let shared = ops().filter(|(op, member)| {
            op.is("llvm.func")
                && !matches!(member.provenance, Provenance::Added { is_private: true, .. })
        });
        Lowered {
            summary,
            signatures: log.describe(module),
            reaches: shared.filter_map(|(op, _)| reaches(op)).collect(),
        }
    });
    log.give_to(module, ops().filter(|op| !is_imported(op)).map(|(op, _)| op));
    piece.locations.number(module);
    for diagnostic in diagnostics.raised.iter_mut().chain(&mut diagnostics.idle) {
        diagnostic.for_each_location(&mut |location| piece.locations.number_location(location));
    }
    let unwritable = || {
        let message = format!("the piece of `{}` cannot be written as bytecode", piece.name);
        Error::new(ErrorKind::Verify, message)
    };
    let bytecode = &module.bytecode(None).ok_or_else(unwritable)?;
    let bytes = StoredPiece { bytecode, constants, diagnostics, members, lowered }.encode();
    Ok(EncodedPiece {
        shows_locations: module.has_debug_information() || piece.locations.show_in(&bytes),
        bytes,
    })
}

fn hide_again(piece: &Piece, op: Op<'_>) {
    match op.symbol_name().and_then(|name| piece.exported.get(&*name)) {
        Some(exported) if exported.is_memref && op.is("llvm.mlir.global") => {
            op.set_linkage(Linkage::Private)
        }
        Some(exported) => op.set_attribute(VISIBILITY, op.context().string(&exported.visibility)),
        None => {}
    }
}

/// `text` prints an attribute, and remembers it, since a piece may have thousands of globals of one type.
fn member<'c>(
    piece: &Piece,
    op: Op<'c>,
    log: &SignatureLog<'c>,
    text: &mut impl FnMut(Attr<'c>) -> String,
) -> Member {
    let name = op.symbol_name().map(String::from);
    let provenance = match &name {
        Some(name) if is_declaration(op) && piece.imported.contains(name) => Provenance::Imported,
        Some(_) if is_declaration(op) => Provenance::Declared,
        Some(name) if !piece.own.contains(name) => {
            let hashed = fragments::hash(op.duplicate());
            Provenance::Added {
                is_private: is_private(op),
                is_constant: op.attribute("constant").is_some(),
                digest: hashed.digest,
                references: hashed
                    .references
                    .iter()
                    .map(|name| String::from_utf8_lossy(name).into_owned())
                    .collect(),
            }
        }
        _ => Provenance::Own,
    };
    let ty = ["function_type", "global_type", "type"].iter().find_map(|name| op.attribute(name));
    let convention = op
        .attribute("CConv")
        .filter(|convention| convention.calling_convention() != "ccc")
        .map(|convention| format!(" {}", text(convention)));
    let interface = Interface {
        op: op.name().into_owned(),
        ty: ty.map(text).into_iter().chain(convention).collect(),
        unlowered: log.last_type(op).map(|ty| ty.to_string()),
    };
    Member { name, provenance, interface, is_summarised: is_symbol(&op) }
}
