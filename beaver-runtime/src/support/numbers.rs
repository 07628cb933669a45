//! Numbers for things that have only an identity.

use rustc_hash::FxHashMap;
use std::hash::Hash;

/// Numbers things in the order in which they first appear.
pub(crate) struct Numbers<T>(FxHashMap<T, usize>);

impl<T> Default for Numbers<T> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<T: Eq + Hash> Numbers<T> {
    /// Also says whether `thing` is new.
    pub(crate) fn of(&mut self, thing: T) -> (usize, bool) {
        let next = self.0.len();
        let number = *self.0.entry(thing).or_insert(next);
        (number, number == next)
    }
}
