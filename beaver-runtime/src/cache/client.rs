//! The part of the cache that a running compile may reach. A worker process asks its parent, which has the locks
//! and the connections.

use super::bulk::Bulk;
use super::status::Lookup;
use super::tiers::Cache;
use crate::ffi::Mapping;
use crate::support::{Digest, Error, ErrorKind, Result, Unpoisoned};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

/// Large constants, by the digests of their bytes.
pub(crate) type Constants = BTreeMap<Digest, Mapping>;

#[derive(Serialize, Deserialize)]
pub(crate) enum Request {
    Entries(Vec<Digest>),
    /// Keeps a constant for the artifact, if the cache has it.
    Hold(Digest),
    /// The same for one that has just been deposited, which the shared cache then gets too.
    Adopt(Digest),
    Give(Digest, ByteBuf),
    /// The bytes of a constant that is held.
    Fetch(Digest),
}

/// One item for each key of the request, which is absent if that key could not be served.
pub(crate) type Answer = Vec<Option<Bulk>>;

pub(crate) trait CacheClient: Sync {
    fn ask(&self, request: Request) -> Answer;

    /// Writes a constant's file, and says whether it could. That takes no lock, so a worker does it without its parent.
    fn deposit(&self, digest: Digest, bytes: &[u8]) -> bool;
}

impl dyn CacheClient + '_ {
    fn ask_one(&self, request: Request) -> Option<Bulk> {
        self.ask(request).pop()?
    }

    pub(crate) fn hold(&self, digest: Digest) -> bool {
        self.ask_one(Request::Hold(digest)).is_some()
    }

    pub(crate) fn fetch(&self, digest: Digest) -> Option<Arc<[u8]>> {
        self.ask_one(Request::Fetch(digest)).map(Bulk::join)
    }

    /// Holds each of `constants`, and returns their digests. One without its bytes must be in the cache.
    pub(crate) fn give_all(
        &self,
        constants: BTreeMap<Digest, Option<&[u8]>>,
    ) -> Result<Vec<Digest>> {
        let give = |(digest, bytes): (_, Option<_>)| {
            bytes.map_or(Ok(()), |bytes| self.give(digest, bytes)).map(|()| digest)
        };
        constants.into_iter().map(give).collect()
    }

    /// Copies `bytes` only if they are new, and sends them only if the disk will not have them.
    fn give(&self, digest: Digest, bytes: &[u8]) -> Result<()> {
        if self.hold(digest)
            || self.deposit(digest, bytes) && self.ask_one(Request::Adopt(digest)).is_some()
            || self.ask_one(Request::Give(digest, bytes.to_vec().into())).is_some()
        {
            return Ok(());
        }
        let message = format!("there is no room for a constant of {} bytes", bytes.len());
        Err(Error::new(ErrorKind::Io, message).with_help("free some memory"))
    }
}

/// For work that keeps nothing.
impl CacheClient for () {
    fn ask(&self, _: Request) -> Answer {
        Vec::new()
    }

    fn deposit(&self, _: Digest, _: &[u8]) -> bool {
        false
    }
}

/// One compile's client, in the process that has the cache. What it holds stays mapped, even if the cache evicts it.
pub(crate) struct DirectClient<'a> {
    /// It is absent if the compile must leave the cache alone.
    cache: Option<&'a Cache>,
    /// Entries that are to be verified must be made again.
    serves_entries: bool,
    held: Mutex<Constants>,
    /// The keys of the entries that it has served.
    served: Mutex<Vec<Digest>>,
}

impl<'a> DirectClient<'a> {
    pub(crate) fn new(cache: Option<&'a Cache>, serves_entries: bool) -> Self {
        Self { cache, serves_entries, held: Mutex::default(), served: Mutex::default() }
    }

    /// The keys of the entries that it has served, and then `fresh`.
    pub(crate) fn keys_with(&self, fresh: impl Iterator<Item = Digest>) -> Vec<Digest> {
        self.served.lock().unpoisoned().iter().copied().chain(fresh).collect()
    }

    fn held(&self) -> MutexGuard<'_, Constants> {
        self.held.lock().unpoisoned()
    }

    pub(crate) fn constant(&self, digest: Digest) -> Option<Mapping> {
        let known = self.held().get(&digest).cloned();
        known.or_else(|| Some(self.keep(digest, self.cache?.constant(digest)?)))
    }

    fn keep(&self, digest: Digest, bytes: Mapping) -> Mapping {
        self.held().entry(digest).or_insert(bytes).clone()
    }
}

impl CacheClient for DirectClient<'_> {
    fn ask(&self, request: Request) -> Answer {
        let yes = |_| Bulk::Parts(Vec::new());
        match request {
            Request::Entries(keys) => {
                let found = match self.cache {
                    Some(cache) if self.serves_entries => cache.get_all(&keys),
                    _ => Vec::new(),
                };
                let mut served = self.served.lock().unpoisoned();
                let serve = |(key, lookup): (Digest, Lookup)| {
                    let bytes = lookup.bytes()?;
                    served.push(key);
                    Some(Bulk::Joined(bytes))
                };
                keys.into_iter().zip(found).map(serve).collect()
            }
            Request::Hold(digest) => vec![self.constant(digest).map(yes)],
            Request::Fetch(digest) => {
                vec![self.constant(digest).map(|bytes| Bulk::Joined((*bytes).into()))]
            }
            Request::Adopt(digest) => {
                let mapped = self.cache.and_then(|cache| cache.adopt_constant(digest));
                vec![mapped.map(|mapped| self.keep(digest, mapped)).map(yes)]
            }
            Request::Give(digest, bytes) => {
                let mapped = match self.cache {
                    Some(cache) => cache.put_constant(digest, &bytes),
                    None => Mapping::copy_of(&bytes),
                };
                vec![mapped.ok().map(|mapped| self.keep(digest, mapped)).map(yes)]
            }
        }
    }

    fn deposit(&self, digest: Digest, bytes: &[u8]) -> bool {
        self.cache.is_some_and(|cache| cache.deposit_constant(digest, bytes))
    }
}
