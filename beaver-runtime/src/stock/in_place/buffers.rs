//! When a buffer is written and when it is live, summed up over the tensors that share it.

use super::timeline::{Span, Time};
use rangemap::RangeInclusiveSet;
use std::collections::BTreeSet;

#[derive(Clone)]
pub(super) struct Buffer {
    pub(super) live: RangeInclusiveSet<Time>,
    pub(super) writes: BTreeSet<Time>,
    /// The times from taking a slice to putting it back, during which only the rest is live.
    pub(super) rests: Vec<Span>,
    pub(super) is_read_only: bool,
    /// The earliest definition of its tensors.
    pub(super) first: Time,
}

impl Buffer {
    pub(super) fn new(first: Time, is_read_only: bool) -> Self {
        let (live, writes, rests) = Default::default();
        Self { live, writes, rests, is_read_only, first }
    }

    pub(super) fn size(&self) -> usize {
        self.live.len() + self.writes.len() + self.rests.len()
    }

    /// Whether it is written while `other` needs its contents. That takes the time of the smaller one.
    fn overwrites(&self, other: &Self) -> bool {
        let is_written = |span: &Span| self.writes.range(span.clone()).next().is_some();
        if other.is_read_only {
            !self.writes.is_empty()
        } else if self.writes.len() < other.live.len() {
            self.writes.iter().any(|time| other.live.contains(time))
                || other.rests.iter().any(is_written)
        } else {
            other.live.iter().chain(&other.rests).any(is_written)
        }
    }

    pub(super) fn conflicts_with(&self, other: &Self) -> bool {
        self.overwrites(other) || other.overwrites(self)
    }

    pub(super) fn absorb(&mut self, mut other: Self) {
        if other.size() > self.size() {
            std::mem::swap(self, &mut other);
        }
        self.live.extend(other.live);
        self.writes.extend(other.writes);
        self.rests.extend(other.rests);
        self.is_read_only |= other.is_read_only;
        self.first = self.first.min(other.first);
    }
}
