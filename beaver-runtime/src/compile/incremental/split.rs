//! Decides which of a module's ops each piece holds, and makes the module that its steps are given.
//!
//! A function gets a piece of its own, with declarations of the symbols that it names. Globals are batched. An op that
//! cannot be declared stays with all that it names and all that names it.

use super::known::Outline;
use super::symbols::{
    VISIBILITY, declaration, hidden_visibility, is_declarable, is_declaration, is_function,
};
use crate::artifact::{Fingerprint, Fingerprints, LocationTable, Place, SignatureLog};

use crate::ffi::{Attr, Op, OwnedOp};
use crate::support::{Digest, Hasher, Numbers};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

const LARGEST_GROUP: usize = 1024;

/// What is known of a piece before its steps run. It holds no IR, so any thread may read it.
pub(crate) struct Piece {
    pub(crate) name: String,
    /// It covers all that the steps are given, but for `locations`.
    pub(crate) digest: Digest,
    pub(crate) locations: LocationTable,
    /// The number of its ops.
    pub(crate) weight: usize,
    /// The position in the module of its first op.
    pub(super) start: usize,
    /// The symbols that it defines.
    pub(super) own: FxHashSet<String>,
    /// The symbols that it declares and another piece defines.
    pub(crate) imported: FxHashSet<String>,
    pub(super) exported: FxHashMap<String, Exported>,
    /// Whether it has a function without its body, so that only the cache can give it.
    pub(super) is_hollow: bool,
    /// Its ops, by their positions in the module.
    members: Vec<(usize, Role)>,
}

/// A private symbol that other pieces name. It is public while the steps run, so that none takes it for unused.
pub(super) struct Exported {
    pub(super) visibility: String,
    pub(super) is_memref: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Own,
    /// The source itself only declares it.
    Copied,
    Imported,
}

pub(crate) struct Split<'c> {
    module: Op<'c>,
    ops: Vec<Op<'c>>,
    /// Those of the ops that a piece imports.
    declarations: FxHashMap<usize, OwnedOp<'c>>,
    pub(crate) pieces: Vec<Piece>,
    /// Whether the only piece is the module as it stands.
    is_one: bool,
    /// What the next compile of the source is to know of its functions.
    pub(super) record: Option<Vec<u8>>,
}

impl<'c> Split<'c> {
    /// `log` has what earlier steps did to the functions' types. `outline` is there only if none has run.
    pub(crate) fn of(
        module: Op<'c>,
        log: &SignatureLog<'c>,
        outline: Option<&'c Outline<'c>>,
    ) -> Self {
        let ops = Vec::from_iter(module.children());
        let mut fingerprints = Fingerprints::default();
        let header = fingerprints.of([(module, 0)].into_iter());
        // Values and such names cannot cross from one piece to another.
        let is_odd = |op: &Op<'_>| {
            op.results().len() > 0
                || op.symbol_name_bytes().is_some_and(|name| str::from_utf8(name).is_err())
        };
        let is_one = ops.is_empty() || !header.references.is_empty() || ops.iter().any(is_odd);
        let whole = is_one.then(|| fingerprints.of(module.walk_with_depth()));
        let print = |op: &Op<'c>| {
            let known = outline.and_then(|outline| outline.fingerprint(*op));
            known.unwrap_or_else(|| fingerprints.of(op.walk_with_depth()))
        };
        let prints: Vec<_> = ops.iter().map(print).collect();
        let positions: FxHashMap<_, _> = ops
            .iter()
            .zip(0..)
            .filter_map(|(op, at)| Some((op.symbol_name_bytes()?, at)))
            .collect();
        let named = |print: &Fingerprint<'_>| {
            print.references.iter().filter_map(|name| positions.get(name).copied()).collect()
        };
        let named: Vec<BTreeSet<usize>> = prints.iter().map(named).collect();
        let groups = if is_one {
            vec![Vec::from_iter(0..ops.len())]
        } else {
            grouped(&ops, &prints, &named)
        };

        let role =
            |other: usize| if is_declaration(ops[other]) { Role::Copied } else { Role::Imported };
        let members = |group: &Vec<usize>| -> Vec<_> {
            // They go by name, so that moving a function changes no piece.
            let others = group
                .iter()
                .flat_map(|own| &named[*own])
                .filter(|other| group.binary_search(other).is_err());
            let others: BTreeMap<_, _> = others
                .map(|other| (ops[*other].symbol_name_bytes(), (*other, role(*other))))
                .collect();
            others
                .into_values()
                .chain(group.iter().map(|own| {
                    (*own, if is_declaration(ops[*own]) { Role::Copied } else { Role::Own })
                }))
                .collect()
        };
        let members: Vec<_> = groups.iter().map(members).collect();
        let imported: BTreeSet<_> = members
            .iter()
            .flatten()
            .filter(|(_, role)| *role == Role::Imported)
            .map(|(at, _)| *at)
            .collect();
        let declarations: FxHashMap<_, _> =
            imported.into_iter().map(|at| (at, declaration(ops[at]))).collect();
        let declared: FxHashMap<_, _> = declarations
            .iter()
            .map(|(at, op)| (*at, fingerprints.of(op.op().walk_with_depth())))
            .collect();

        let piece = |(group, members): (&Vec<usize>, Vec<(usize, Role)>)| {
            let mut key = Key::new(whole.as_ref().unwrap_or(&header));
            let mut piece = Piece::new(group, &ops);
            for &(at, role) in &members {
                let op = ops[at];
                let name = ops[at].symbol_name().map(String::from);
                let is_exported = role == Role::Own && declarations.contains_key(&at);
                let visibility = if is_exported { hidden_visibility(op) } else { None };
                key.add(if role == Role::Imported { &declared[&at] } else { &prints[at] });
                key.add(
                    &log.entry(op).map(|entry| fingerprints.attribute(entry)).unwrap_or_default(),
                );
                key.hasher.number(role as usize).number(visibility.is_some().into());
                let exported = visibility
                    .map(|visibility| Exported { visibility, is_memref: op.is("memref.global") });
                piece.exported.extend(name.clone().zip(exported));
                match role {
                    Role::Own => {
                        piece.is_hollow |= outline.is_some_and(|outline| outline.lacks_body_of(op));
                        piece.own.extend(name)
                    }
                    Role::Imported => piece.imported.extend(name),
                    Role::Copied => {}
                }
            }
            Piece {
                digest: key.hasher.finish(),
                locations: LocationTable::of(&key.found.locations),
                weight: key.found.weight,
                members,
                ..piece
            }
        };
        let pieces = groups.iter().zip(members).map(piece).collect();
        let record = outline.filter(|_| !is_one).map(|outline| outline.record(&ops, &prints));
        Self { module, ops, declarations, pieces, is_one, record }
    }

    /// The position of each of the module's symbols.
    pub(super) fn positions(&self) -> FxHashMap<String, usize> {
        self.ops
            .iter()
            .zip(0..)
            .filter_map(|(op, at)| Some((op.symbol_name()?.into_owned(), at)))
            .collect()
    }

    /// A new module for one piece, which carries its part of `log`.
    pub(crate) fn module_of(&self, piece: &Piece, log: &SignatureLog<'c>) -> OwnedOp<'c> {
        let module = if self.is_one { self.module.duplicate() } else { self.module.shell(&[]) };
        if !self.is_one {
            for region in module.op().regions() {
                let block = region.add_block(&[], self.module.location());
                for (at, role) in &piece.members {
                    let original = if *role == Role::Imported {
                        self.declarations[at].op()
                    } else {
                        self.ops[*at]
                    };
                    let copy = block.insert(None, original.duplicate());
                    if copy.symbol_name().is_some_and(|name| piece.exported.contains_key(&*name)) {
                        copy.remove_attribute(VISIBILITY);
                    }
                }
            }
        }
        log.give_to(module.op(), module.op().children());
        module
    }
}

impl Piece {
    fn new(group: &[usize], ops: &[Op<'_>]) -> Self {
        let own = || group.iter().map(|at| ops[*at]);
        let function = own().filter(|op| is_function(*op) && !is_declaration(*op));
        let name = function
            .chain(own())
            .find_map(Op::symbol_name)
            .map_or_else(|| "(no symbol)".to_owned(), String::from);
        let (digest, locations, own, imported, exported, members) = Default::default();
        Self {
            name,
            digest,
            locations,
            weight: 0,
            start: group.first().copied().unwrap_or(0),
            own,
            imported,
            exported,
            is_hollow: false,
            members,
        }
    }
}

/// The digest of one piece, which also says what its ops share.
struct Key<'c> {
    hasher: Hasher,
    locations: Numbers<Place<'c>>,
    distinct_attributes: Numbers<Attr<'c>>,
    found: Fingerprint<'c>,
}

impl<'c> Key<'c> {
    fn new(header: &Fingerprint<'c>) -> Self {
        let (locations, distinct_attributes, found) = Default::default();
        let mut key = Self { hasher: Hasher::new("piece"), locations, distinct_attributes, found };
        key.add(header);
        key
    }

    fn add(&mut self, part: &Fingerprint<'c>) {
        self.hasher.field(part.digest);
        self.found.weight += part.weight;
        for location in &part.locations {
            let (number, is_new) = self.locations.of(*location);
            self.hasher.number(number);
            self.found.locations.extend(is_new.then_some(location));
        }
        for attribute in &part.distinct_attributes {
            self.hasher.number(self.distinct_attributes.of(*attribute).0);
        }
    }
}

/// The ops of each piece, in order. `named` has the ops that each op names.
fn grouped(
    ops: &[Op<'_>],
    prints: &[Fingerprint<'_>],
    named: &[BTreeSet<usize>],
) -> Vec<Vec<usize>> {
    let stands_alone = |(op, named): (&Op<'_>, &BTreeSet<usize>)| {
        let takes_blocks =
            || op.dialect() == b"llvm" && op.walk().any(|inner| inner.is("llvm.blockaddress"));
        is_declarable(*op) && (named.is_empty() || !takes_blocks())
    };
    let stands_alone: Vec<_> = ops.iter().zip(named).map(stands_alone).collect();
    // What Beaver cannot declare stays with all that it names and all that names it.
    let mut neighbours = vec![Vec::new(); ops.len()];
    let mut is_named = vec![false; ops.len()];
    for (user, used) in
        named.iter().enumerate().flat_map(|(user, all)| all.iter().map(move |used| (user, *used)))
    {
        is_named[used] |= !is_declaration(ops[user]);
        if !is_declaration(ops[used]) && (!stands_alone[user] || !is_declarable(ops[used])) {
            neighbours[user].push(used);
            neighbours[used].push(user);
        }
    }
    let mut groups = Vec::new();
    let mut open = Vec::new();
    let mut is_placed = vec![false; ops.len()];
    for (at, op) in ops.iter().enumerate() {
        if is_placed[at] || (is_declaration(*op) && is_named[at]) {
            continue;
        }
        if neighbours[at].is_empty()
            && stands_alone[at]
            && (is_declaration(*op) || !is_function(*op))
        {
            // A piece for each global would cost more than all of them do. Contents decide where a group ends, so
            // a global that is added or removed changes only its own.
            open.push(at);
            if prints[at].digest.0[0] < 2 || open.len() == LARGEST_GROUP {
                groups.push(std::mem::take(&mut open));
            }
            continue;
        }
        let mut group = Vec::new();
        let mut pending = vec![at];
        while let Some(member) = pending.pop() {
            if !std::mem::replace(&mut is_placed[member], true) {
                group.push(member);
                pending.extend(&neighbours[member]);
            }
        }
        group.sort_unstable();
        groups.push(group);
    }
    groups.extend((!open.is_empty()).then_some(open));
    groups.sort();
    groups
}
