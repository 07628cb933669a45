//! The memory tier: least recently used goes first, by size.

use crate::ffi::Mapping;
use crate::support::{Digest, Unpoisoned};
use lru::LruCache;
use std::sync::{Arc, Mutex, MutexGuard};

pub(super) struct Memory {
    limit: u64,
    state: Mutex<State>,
}

#[derive(Clone)]
pub(super) enum Held {
    Entry(Arc<[u8]>),
    Constant(Mapping),
}

struct State {
    entries: LruCache<Digest, Held>,
    size: u64,
}

/// Counts the key and the list's node too, so that tiny entries are bounded as well.
fn cost(held: &Held) -> u64 {
    128 + match held {
        Held::Entry(bytes) => bytes.len(),
        Held::Constant(bytes) => bytes.len(),
    } as u64
}

impl Memory {
    pub(super) fn new(limit: u64) -> Self {
        Self { limit, state: Mutex::new(State { entries: LruCache::unbounded(), size: 0 }) }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unpoisoned()
    }

    pub(super) fn size(&self) -> u64 {
        self.state().size
    }

    pub(super) fn get(&self, key: Digest) -> Option<Held> {
        self.state().entries.get(&key).cloned()
    }

    pub(super) fn put(&self, key: Digest, bytes: Held) {
        if cost(&bytes) > self.limit {
            return;
        }
        let mut state = self.state();
        state.size += cost(&bytes);
        if let Some(replaced) = state.entries.put(key, bytes) {
            state.size -= cost(&replaced);
        }
        while state.size > self.limit
            && let Some((_, oldest)) = state.entries.pop_lru()
        {
            state.size -= cost(&oldest);
        }
    }

    pub(super) fn remove(&self, key: Digest) -> bool {
        let mut state = self.state();
        state.entries.pop(&key).map(|removed| state.size -= cost(&removed)).is_some()
    }

    pub(super) fn clear(&self) {
        *self.state() = State { entries: LruCache::unbounded(), size: 0 };
    }
}
