//! Merges the dialects, choices and callbacks of a block with those of the blocks that it includes, in constant
//! expressions.

use super::block::{Block, Entry, Piece};
use crate::identity::writer::Section;
use crate::support::const_text::{ConstProblem, compare};
use std::cmp::Ordering;

impl Entry {
    pub(crate) const fn name(&self) -> &'static str {
        match self {
            Self::Choice { name, .. } | Self::Dialect { name, .. } => name,
            Self::Use(callback) => callback.0.name,
        }
    }

    const fn is_in(&self, section: Section) -> bool {
        matches!(
            (self, section),
            (Self::Choice { .. }, Section::Choices)
                | (Self::Dialect { .. }, Section::Dialects)
                | (Self::Use(_), Section::Uses)
        )
    }

    /// Whether two entries of one section and name say the same.
    const fn agrees_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Choice { value: left, .. }, Self::Choice { value: right, .. })
            | (Self::Dialect { digest: left, .. }, Self::Dialect { digest: right, .. }) => {
                compare(left, right).is_eq()
            }
            (Self::Use(left), Self::Use(right)) => {
                let is_defined_alike = match (left.0.dialect, right.0.dialect) {
                    (Some(left), Some(right)) => compare(left.digest, right.digest).is_eq(),
                    (left, right) => left.is_none() && right.is_none(),
                };
                is_defined_alike
                    && left.0.version.is(right.0.version)
                    && compare(left.0.fingerprint, right.0.fingerprint).is_eq()
            }
            _ => false,
        }
    }
}

/// Entries, with the steps that may include more.
#[derive(Clone, Copy)]
pub(super) struct Merged(&'static [Entry], &'static [Piece]);

impl Block {
    pub(super) const fn merged(&self) -> Merged {
        Merged(self.entries, self.steps)
    }
}

impl Piece {
    const fn merged(&self) -> Merged {
        match self {
            Self::Include(block) => block.merged(),
            Self::Nested { steps, .. } => Merged(&[], steps),
            _ => Merged(&[], &[]),
        }
    }
}

const fn lesser(
    best: Option<&'static Entry>,
    other: Option<&'static Entry>,
) -> Option<&'static Entry> {
    match (best, other) {
        (Some(best), Some(other)) if compare(other.name(), best.name()).is_lt() => Some(other),
        (None, other) => other,
        (best, _) => best,
    }
}

impl Merged {
    /// The entry with the least name above `after`. Constant expressions cannot allocate, so this
    /// stands in for sorting.
    pub(super) const fn first_after(
        self,
        section: Section,
        after: Option<&str>,
    ) -> Option<&'static Entry> {
        let mut best = None;
        let Self(mut entries, mut pieces) = self;
        while let [entry, rest @ ..] = entries {
            let order = match after {
                Some(after) => compare(entry.name(), after),
                None => Ordering::Greater,
            };
            if entry.is_in(section) && order.is_gt() {
                best = lesser(best, Some(entry));
            }
            entries = rest;
        }
        while let [piece, rest @ ..] = pieces {
            (best, pieces) = (lesser(best, piece.merged().first_after(section, after)), rest);
        }
        best
    }

    /// An entry whose name is given another value as well.
    const fn conflict(self, section: Section) -> Option<&'static Entry> {
        let mut next = self.first_after(section, None);
        while let Some(entry) = next {
            if self.contradicts(section, entry) {
                return next;
            }
            next = self.first_after(section, Some(entry.name()));
        }
        None
    }

    const fn contradicts(self, section: Section, wanted: &Entry) -> bool {
        let Self(mut entries, mut pieces) = self;
        while let [entry, rest @ ..] = entries {
            if entry.is_in(section)
                && compare(entry.name(), wanted.name()).is_eq()
                && !entry.agrees_with(wanted)
            {
                return true;
            }
            entries = rest;
        }
        while let [piece, rest @ ..] = pieces {
            if piece.merged().contradicts(section, wanted) {
                return true;
            }
            pieces = rest;
        }
        false
    }
}

/// Checks that `block` and what it includes agree on every dialect, choice and callback.
#[doc(hidden)]
pub const fn check_conflicts(block: &Block) -> Option<ConstProblem> {
    let (what, name) = if let Some(entry) = block.merged().conflict(Section::Choices) {
        ("choices for", entry.name())
    } else if let Some(entry) = block.merged().conflict(Section::Dialects) {
        ("definitions of dialect", entry.name())
    } else if let Some(entry) = block.merged().conflict(Section::Uses) {
        ("callbacks named", entry.name())
    } else {
        return None;
    };
    Some(ConstProblem::new(
        &["`", block.name, "` has two different ", what, " `", name, "`"],
        &["keep one, or rename the other"],
    ))
}
