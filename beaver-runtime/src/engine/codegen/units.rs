//! Cuts a module into units, each keyed by exactly what LLVM will be given for it.
//!
//! In a unit a private symbol is known only by its position, and gets its name back when units are
//! merged. So renumbering `__constant_3` changes no key.

use super::glue;
use super::purpose::Purpose;
use crate::base::digest::{Digest, Hasher};
use crate::base::wire::encode;
use crate::lowered::artifact::Artifact;
use crate::lowered::outline::Outline;
use crate::lowered::signature::types::Signatures;
use crate::lowered::target::Resolved;
use rustc_hash::FxHashMap;

/// How much of other symbols' bodies one unit may see. Each makes it depend on one more.
const LENDING_BUDGET: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Own,
    /// Its body is there to be inlined, but another unit emits it.
    Lent,
    Declared,
}

#[derive(Clone)]
pub(super) enum Subject {
    /// The first member.
    Symbol,
    /// This LLVM IR.
    Glue(String),
    /// Every symbol, and this LLVM IR.
    Whole(String),
}

#[derive(Clone)]
pub(super) struct Unit {
    pub(super) key: Digest,
    pub(super) subject: Subject,
    pub(super) members: Vec<(usize, Role)>,
}

/// The units that the cache lacks, with all that compiling them takes.
pub(super) struct Work {
    pub(super) artifact: Artifact,
    pub(super) outline: Outline,
    pub(super) target: Resolved,
    pub(super) purpose: Purpose,
    pub(super) units: Vec<Unit>,
}

pub(super) fn placeholder(position: usize) -> String {
    format!("beaver.private.{position}")
}

pub(super) fn cut(
    outline: &Outline,
    signatures: &Signatures,
    target: &Resolved,
    purpose: Purpose,
    divides: bool,
) -> Vec<Unit> {
    let target_key = Hasher::for_key("target").field(target.describe_code()).finish();
    if !divides {
        let glue =
            glue::text(outline, signatures, purpose, |symbol| outline.symbols[symbol].name.clone());
        let mut hasher = Hasher::new("whole module");
        let key = hasher
            .field(target_key)
            .number(purpose as usize)
            .field(encode(outline))
            .field(&glue)
            .finish();
        return vec![Unit { key, subject: Subject::Whole(glue), members: Vec::new() }];
    }
    let mut units: Vec<_> = reachable(outline)
        .into_iter()
        .map(|own| unit(outline, own, target.level > 0, target_key))
        .collect();
    let initialisers = outline.constructors.iter().chain(&outline.destructors);
    let members: Vec<_> =
        initialisers.map(|initialiser| (initialiser.symbol, Role::Declared)).collect();
    let glue = glue::text(outline, signatures, purpose, |symbol| {
        match members.iter().position(|(member, _)| *member == symbol) {
            Some(position) if outline.symbols[symbol].is_private => placeholder(position),
            _ => outline.symbols[symbol].name.clone(),
        }
    });
    units.push(Unit {
        key: Hasher::new("glue").field(target_key).field(&glue).finish(),
        subject: Subject::Glue(glue),
        members,
    });
    units
}

/// The definitions that a public symbol, a constructor or a destructor leads to, in order.
fn reachable(outline: &Outline) -> Vec<usize> {
    let symbols = &outline.symbols;
    let initialisers = outline
        .constructors
        .iter()
        .chain(&outline.destructors)
        .map(|initialiser| initialiser.symbol);
    let mut pending: Vec<_> = (0..symbols.len())
        .filter(|&symbol| !symbols[symbol].is_private)
        .chain(initialisers)
        .collect();
    let mut is_reached = vec![false; symbols.len()];
    while let Some(symbol) = pending.pop() {
        if !std::mem::replace(&mut is_reached[symbol], true) {
            pending.extend(&symbols[symbol].references);
        }
    }
    (0..symbols.len()).filter(|&symbol| is_reached[symbol] && symbols[symbol].is_defined).collect()
}

fn unit(outline: &Outline, own: usize, inlines: bool, target_key: Digest) -> Unit {
    let (mut members, mut positions) = (vec![(own, Role::Own)], FxHashMap::from_iter([(own, 0)]));
    let (mut hasher, mut budget, mut next) = (Hasher::new("unit"), LENDING_BUDGET, 0);
    hasher.field(target_key).field(outline.header);
    while let Some(&(member, role)) = members.get(next) {
        next += 1;
        let symbol = &outline.symbols[member];
        hasher
            .number(role as usize)
            .field(if symbol.is_private { "" } else { &symbol.name })
            .field(symbol.interface);
        if role == Role::Declared {
            continue;
        }
        hasher.field(symbol.body).number(symbol.references.len());
        for &reference in &symbol.references {
            let position = *positions.entry(reference).or_insert_with(|| {
                let used = &outline.symbols[reference];
                let left = budget.checked_sub(used.weight).filter(|_| inlines && used.is_lendable);
                budget = left.unwrap_or(budget);
                members.push((reference, if left.is_some() { Role::Lent } else { Role::Declared }));
                members.len() - 1
            });
            hasher.number(position);
        }
    }
    Unit { key: hasher.finish(), subject: Subject::Symbol, members }
}

impl Unit {
    fn defines(&self, outline: &Outline) -> std::ops::Range<usize> {
        match self.subject {
            Subject::Symbol => self.members[0].0..self.members[0].0 + 1,
            Subject::Glue(_) => 0..0,
            Subject::Whole(_) => 0..outline.symbols.len(),
        }
    }

    pub(super) fn functions<'o>(&self, outline: &'o Outline) -> impl Iterator<Item = &'o str> {
        let symbols = outline.symbols[self.defines(outline)].iter();
        symbols
            .filter(|symbol| symbol.is_function && symbol.is_defined)
            .map(|symbol| symbol.name.as_str())
    }

    /// Such a unit is never cached, since its key cannot cover the files.
    pub(super) fn reads_files(&self, outline: &Outline) -> bool {
        let is_read = |(member, role): &(usize, Role)| {
            *role != Role::Declared && outline.symbols[*member].reads_files
        };
        match self.subject {
            Subject::Whole(_) => {
                outline.reads_files || outline.symbols.iter().any(|symbol| symbol.reads_files)
            }
            _ => self.members.iter().any(is_read),
        }
    }

    pub(super) fn weight(&self, outline: &Outline) -> usize {
        outline.symbols[self.defines(outline)].iter().map(|symbol| symbol.weight).sum()
    }

    pub(super) fn name(&self, outline: &Outline) -> String {
        match self.subject {
            Subject::Symbol => outline.symbols[self.members[0].0].name.clone(),
            Subject::Glue(_) => "(entry points)".to_owned(),
            Subject::Whole(_) => "(the whole module)".to_owned(),
        }
    }

    /// The names in this unit's object of the symbols that are local to the program, and their own.
    pub(super) fn private_names<'o>(&self, outline: &'o Outline) -> Vec<(String, &'o str)> {
        let symbols = self.members.iter().map(|(member, _)| &outline.symbols[*member]).enumerate();
        let private = symbols
            .filter(|(_, symbol)| symbol.is_private)
            .map(|(position, symbol)| (placeholder(position), symbol.name.as_str()));
        let supplied = glue::supplies_memref_copy(outline)
            .then(|| (glue::MEMREF_COPY.to_owned(), glue::MEMREF_COPY));
        private.chain(supplied).collect()
    }
}
