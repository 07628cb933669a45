//! Works out the linked module from the pieces' lists of symbols, without reading their IR.
//!
//! Each name is resolved to one member of one piece, definitions before declarations, and all that use it must agree on
//! its type. Private symbols that steps have added are merged if they are equal, and are otherwise renamed apart.

use super::split::Split;
use super::stored::{Interface, Member, Provenance, StoredPiece};
use crate::artifact::{Body, Part, Position};
use crate::support::{Digest, Error, ErrorKind, Hasher, Result};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) struct Linked<'a> {
    pub(crate) body: Body<'a>,
    /// For each member of each piece, the member that stands for it in the module.
    pub(super) targets: Vec<Vec<Position>>,
}

struct Linker<'l, 'a> {
    split: &'l Split<'l>,
    pieces: &'l [StoredPiece<'a>],
    /// The member that each name means, but for the private symbols that steps added.
    shared: FxHashMap<&'l str, Position>,
}

/// `pieces` has the result of each of those in `split`.
pub(crate) fn link<'a>(split: &Split<'_>, pieces: &[StoredPiece<'a>]) -> Result<Linked<'a>> {
    let mut linker = Linker { split, pieces, shared: FxHashMap::default() };
    let mut targets: Vec<Vec<_>> = pieces
        .iter()
        .zip(0..)
        .map(|(piece, at)| (0..piece.members.len()).map(|member| (at, member)).collect())
        .collect();
    let digests: Vec<_> = pieces.iter().map(added_digests).collect();
    // Definitions go first, so that a declaration stays only where nothing defines its name.
    for rank in 0..3 {
        for (at, name, member) in
            linker.named().filter(|(_, _, member)| rank_of(member) == Some(rank))
        {
            targets[at.0][at.1] = linker.resolve(at, name, member, &digests)?;
        }
    }
    let renames = linker.merge_private(&digests, &mut targets);
    let parts = pieces.iter().zip(&split.pieces).zip(renames);
    let parts = parts.map(|((stored, piece), renames)| Part {
        bytecode: stored.bytecode,
        locations: piece.locations.clone(),
        renames,
    });
    let body =
        Body { parts: parts.collect(), ops: Some(linker.in_order(&targets)), symbols: Vec::new() };
    Ok(Linked { body, targets })
}

/// When a member's name is resolved. A private symbol that a step added has no name outside its piece.
fn rank_of(member: &Member) -> Option<usize> {
    match member.provenance {
        Provenance::Own => Some(0),
        Provenance::Added { is_private, .. } => (!is_private).then_some(1),
        Provenance::Imported | Provenance::Declared => Some(2),
    }
}

/// For each symbol that a step added, a digest that covers the added private symbols which it leads to as well.
fn added_digests(piece: &StoredPiece<'_>) -> Vec<Option<Digest>> {
    let named = piece.members.iter().filter(|member| rank_of(member).is_none());
    let private: FxHashMap<_, _> =
        named.filter_map(|member| Some((member.name.as_ref()?, member))).collect();
    let digest = |first: &Member| {
        let mut hasher = None;
        let mut reached = vec![first];
        let mut next = 0;
        while let Some(member) = reached.get(next) {
            let Provenance::Added { digest, references, .. } = &member.provenance else {
                return None;
            };
            let hasher = hasher.get_or_insert_with(|| Hasher::new("added")).field((*digest)?);
            for name in references {
                let Some(other) = private.get(name) else {
                    hasher.number(usize::MAX).field(name);
                    continue;
                };
                let known = reached.iter().position(|known| std::ptr::eq(*known, *other));
                hasher.number(known.unwrap_or(reached.len()));
                reached.extend(known.is_none().then_some(other));
            }
            next += 1;
        }
        Some(hasher?.finish())
    };
    piece.members.iter().map(digest).collect()
}

impl<'l, 'a> Linker<'l, 'a> {
    fn named(&self) -> impl Iterator<Item = (Position, &'l str, &'l Member)> + use<'l, 'a> {
        self.pieces.iter().zip(0..).flat_map(|(stored, piece)| {
            stored.members.iter().zip(0..).filter_map(move |(member, at)| {
                Some(((piece, at), member.name.as_deref()?, member))
            })
        })
    }

    fn resolve(
        &mut self,
        at: Position,
        name: &'l str,
        member: &Member,
        digests: &[Vec<Option<Digest>>],
    ) -> Result<Position> {
        let first = *self.shared.entry(name).or_insert(at);
        let [here, there] = [at, first].map(|(piece, _)| &self.split.pieces[piece].name);
        let ours = &member.interface;
        let theirs = &self.pieces[first.0].members[first.1].interface;
        let message = match member.provenance {
            Provenance::Imported if first == at => {
                format!("a step has removed or renamed `{name}`, which `{here}` still declares")
            }
            _ if first == at => return Ok(at),
            Provenance::Added { .. }
                if digests[at.0][at.1]
                    .is_none_or(|digest| Some(digest) != digests[first.0][first.1]) =>
            {
                format!(
                    "`{name}` has one definition in the piece of `{there}`, and another in that of `{here}`"
                )
            }
            _ => match ours.difference(theirs) {
                Some([ours, theirs]) => format!(
                    "`{name}` is `{theirs}` in the piece of `{there}`, and `{ours}` in that of `{here}`"
                ),
                None => return Ok(first),
            },
        };
        let help = "a step in `separately` must treat a declaration as it does its definition, and keep new symbols private; move any other out of the scope";
        Err(Error::new(ErrorKind::Link, message).with_help(help))
    }

    /// Returns the new names in each piece.
    fn merge_private(
        &self,
        digests: &[Vec<Option<Digest>>],
        targets: &mut [Vec<Position>],
    ) -> Vec<Vec<(String, String)>> {
        let spoken_for: FxHashSet<_> = self.named().map(|(_, name, _)| name).collect();
        let mut renames = vec![Vec::new(); targets.len()];
        let mut kept = FxHashMap::default();
        let mut counts = FxHashMap::default();
        for (at, name, member) in self.named() {
            let Provenance::Added { is_private: true, is_constant, .. } = member.provenance else {
                continue;
            };
            // MLIR numbers constants within a module. Two variables that start equal are still two.
            let numbered = name
                .rsplit_once('_')
                .filter(|(_, number)| is_constant && number.parse::<u32>().is_ok());
            let contents = digests[at.0][at.1].ok_or(at);
            let (first, new) = kept
                .entry((numbered.map_or(name, |(stem, _)| stem), contents))
                .or_insert_with(|| {
                    let is_free = !self.shared.contains_key(name) && !counts.contains_key(name);
                    let count: &mut usize = counts.entry(name).or_default();
                    let mut numbered = std::iter::repeat_with(|| {
                        format!("{name}_{}", std::mem::replace(count, *count + 1))
                    });
                    (
                        at,
                        if is_free {
                            name.to_owned()
                        } else {
                            numbered
                                .find(|new| !spoken_for.contains(new.as_str()))
                                .unwrap_or_default()
                        },
                    )
                });
            targets[at.0][at.1] = *first;
            if new != name {
                renames[at.0].push((name.to_owned(), new.clone()));
            }
        }
        renames
    }

    /// The members that stay, in the order of the source. What a step added stays beside what it was added for.
    fn in_order(&self, targets: &[Vec<Position>]) -> Vec<Position> {
        let positions = self.split.positions();
        let mut kept = Vec::new();
        for (piece, stored) in self.pieces.iter().enumerate() {
            let in_source = |member: &Member| positions.get(member.name.as_ref()?).copied();
            let mut beside = self.split.pieces[piece].start;
            for (at, member) in stored.members.iter().enumerate() {
                if matches!(member.provenance, Provenance::Own) {
                    beside = in_source(member).unwrap_or(beside);
                }
                if targets[piece][at] == (piece, at) {
                    kept.push((in_source(member).unwrap_or(beside), (piece, at)));
                }
            }
        }
        kept.sort_unstable();
        kept.into_iter().map(|(_, at)| at).collect()
    }
}

impl Interface {
    /// Each side's text, if they do not agree.
    fn difference(&self, other: &Self) -> Option<[String; 2]> {
        let unlowered = self
            .unlowered
            .as_ref()
            .zip(other.unlowered.as_ref())
            .filter(|(ours, theirs)| ours != theirs);
        match unlowered {
            Some((ours, theirs)) => Some([ours.clone(), theirs.clone()]),
            None if (&self.op, &self.ty) == (&other.op, &other.ty) => None,
            None => Some([self, other].map(|side| format!("{} {}", side.op, side.ty))),
        }
    }
}
