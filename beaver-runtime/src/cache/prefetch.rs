//! Reads ahead. After an edit, a compile wants nearly the entries that the last one of its source wanted.

use super::tiers::Cache;
use crate::support::{Digest, Hasher, decode, encode};
use rustc_hash::FxHashSet;

/// Fewer entries take no time to speak of.
const FEWEST: usize = 32;

/// The keys that one stage of compiling one source has asked for.
#[derive(Clone, Copy)]
pub(crate) struct KeyList(Digest);

impl KeyList {
    pub(crate) fn new(stage: &str, source_name: &str) -> Self {
        Self(Hasher::for_key("keys").field(stage).field(source_name).finish())
    }
}

impl Cache {
    pub(crate) fn keys(&self, list: KeyList) -> Vec<Digest> {
        self.get_local(list.0).bytes().and_then(|bytes| decode(&bytes).ok()).unwrap_or_default()
    }

    /// Does `work`, while another thread copies the listed entries from disk to memory.
    pub(crate) fn prefetching<T>(&self, list: KeyList, work: impl FnOnce() -> T) -> T {
        let mut keys = self.keys(list);
        keys.retain(|key| !self.is_in_memory(*key));
        if keys.len() < FEWEST {
            return work();
        }
        std::thread::scope(|threads| {
            // Without the thread, each entry is read when it is wanted.
            let _ = std::thread::Builder::new().spawn_scoped(threads, || self.prefetch(&keys));
            work()
        })
    }

    /// Copies the entries from disk to memory, on this thread alone, since others have more urgent work.
    pub(crate) fn prefetch(&self, keys: &[Digest]) {
        for few in keys.chunks(FEWEST) {
            self.get_all_local(few);
        }
    }

    /// A list that lacks only a few of `keys` is left as it is.
    pub(crate) fn note_use(&self, list: KeyList, keys: &[Digest]) {
        if keys.len() < FEWEST {
            return;
        }
        let listed = FxHashSet::from_iter(self.keys(list));
        let shared = keys.iter().filter(|key| listed.contains(key)).count();
        if shared * 10 < keys.len().max(listed.len()) * 9 {
            self.put_local(&[(list.0, encode(&keys).into())]);
        }
    }
}
