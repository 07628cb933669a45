//! The traits that a declared op can have, and sets of them. Their names and their order are in the digest that `model` describes.

#![allow(missing_docs, reason = "only Beaver's own crates see these")]

use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// Each effect, with the word for it in a declaration.
pub const EFFECTS: [(&str, Trait); 4] = [
    ("read", Trait::Reads),
    ("write", Trait::Writes),
    ("allocate", Trait::Allocates),
    ("free", Trait::Frees),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Trait {
    Pure,
    Reads,
    Writes,
    Allocates,
    Frees,
    Commutative,
    Constant,
    Terminator,
    NoTerminator,
    Isolated,
    Symbol,
    SymbolTable,
    NoInline,
    Folds,
    Verifies,
    Canonicalises,
    /// MLIR works out its result types.
    InfersTypes,
    /// It is one of `linalg`'s named ops, whose region MLIR fills.
    FillsRegion,
    /// Its own attributes are stored in the op, and the generic form has them in `<{..}>`.
    Properties,
    /// Its only text is the generic form.
    Generic,
    Parses,
    Prints,
    /// A Rust function works out its result types.
    Computes,
    /// A Rust function names its results and its regions' arguments.
    NamesValues,
    /// Its results are printed under their declared names.
    NamedResults,
    SameShape,
    SameElementType,
    Elementwise,
    /// Rust functions that serve many ops verify it.
    Satisfies,
    /// A Rust function gives a type or an attribute its alias.
    Aliases,
    /// It has no effects but those of its regions, and yet may not be speculated.
    NoEffects,
    Function,
    Call,
    /// It hands all its operands to the op around it.
    Returns,
    /// It runs exactly one of its regions, once.
    Branches,
    Loops,
    Variable,
    Loads,
    Stores,
    Views,
    Destinations,
    Cast,
    /// The order of the ops in its regions means nothing.
    Graph,
    AllocationScope,
    AffineScope,
}

/// Some traits. Each op that is read or verified is asked for several, so they are kept as bits too.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "BTreeSet<Trait>", into = "BTreeSet<Trait>")]
pub struct TraitSet {
    all: BTreeSet<Trait>,
    bits: u64,
}

impl TraitSet {
    pub fn insert(&mut self, added: Trait) {
        self.all.insert(added);
        self.bits |= 1 << added as u32;
    }

    pub fn remove(&mut self, removed: Trait) {
        self.all.remove(&removed);
        self.bits &= !(1 << removed as u32);
    }

    pub fn extend(&mut self, added: impl IntoIterator<Item = Trait>) {
        added.into_iter().for_each(|each| self.insert(each));
    }

    #[inline]
    pub fn contains(&self, wanted: Trait) -> bool {
        self.bits & 1 << wanted as u32 != 0
    }

    pub fn iter(&self) -> impl Iterator<Item = &Trait> {
        self.all.iter()
    }
}

impl From<BTreeSet<Trait>> for TraitSet {
    fn from(all: BTreeSet<Trait>) -> Self {
        let mut set = Self::default();
        set.extend(all);
        set
    }
}

impl From<TraitSet> for BTreeSet<Trait> {
    fn from(set: TraitSet) -> Self {
        set.all
    }
}
