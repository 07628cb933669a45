//! Joins the memory, disk and shared tiers into one cache.
//!
//! A lookup tries the nearest tier first, and copies a hit into those before it. Large constants take a way of their
//! own: they are keyed by their bytes, and are mapped from disk and not read.

use super::disk::Disk;
use super::flight::{Flight, Flights};
use super::key::CacheKey;
use super::memory::{Held, Memory};
use super::status::{CacheStats, Lookup, Tier};
use crate::ffi::Mapping;
use crate::support::{Digest, Error, Result, Unpoisoned};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

#[cfg(feature = "remote")]
use super::remote::{Remote, RemoteCache};

type Entry = (Digest, Arc<[u8]>);

#[derive(Clone, Default)]
pub(crate) struct CacheSettings {
    pub(crate) disabled: bool,
    pub(crate) no_disk: bool,
    pub(crate) directory: Option<PathBuf>,
    pub(crate) disk_bytes: Option<u64>,
    pub(crate) memory_bytes: Option<u64>,
    #[cfg(feature = "remote")]
    pub(crate) remote: Option<RemoteCache>,
}

/// A runtime's cache.
///
/// ```
/// use beaver_runtime::{Plan, Runtime};
///
/// let runtime = Runtime::builder().no_disk_cache().build()?;
/// let compile = || runtime.compile(&Plan::new(), "func.func private @f()");
/// let key = compile()?.key();
/// assert!(compile()?.cache_status().is_hit());
/// runtime.cache().invalidate(key)?;
/// assert!(!compile()?.cache_status().is_hit());
/// # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
/// ```
pub struct Cache {
    disabled: bool,
    memory: Memory,
    disk: Option<Disk>,
    #[cfg(feature = "remote")]
    remote: Option<Remote>,
    flights: Flights,
    postponed: Mutex<Option<Vec<Entry>>>,
    /// The first trouble with each tier.
    warnings: Mutex<Vec<(Tier, String)>>,
}

impl Cache {
    pub(crate) fn open(settings: CacheSettings) -> Result<Self> {
        let wants_disk = !settings.disabled && !settings.no_disk;
        let from_environment = || {
            std::env::var_os("BEAVER_CACHE_DIR").filter(|path| !path.is_empty()).map(PathBuf::from)
        };
        let directory = settings
            .directory
            .or_else(from_environment)
            .or_else(|| Some(dirs::cache_dir()?.join("beaver")));
        let directory = if wants_disk { directory } else { None };
        let cache = Self {
            disabled: settings.disabled,
            memory: Memory::new(if settings.disabled {
                0
            } else {
                settings.memory_bytes.unwrap_or(256 << 20)
            }),
            disk: directory
                .map(|directory| Disk::new(&directory, settings.disk_bytes.unwrap_or(2 << 30))),
            #[cfg(feature = "remote")]
            remote: match settings.remote {
                Some(remote) if !settings.disabled => Some(Remote::connect(remote)?),
                _ => None,
            },
            flights: Flights::default(),
            postponed: Mutex::default(),
            warnings: Mutex::default(),
        };
        if wants_disk && cache.disk.is_none() {
            cache.warn(
                Tier::Disk,
                "this user has no cache directory; set `BEAVER_CACHE_DIR`".to_owned(),
            );
        }
        Ok(cache)
    }

    /// Where the disk tier is, if there is one.
    pub fn directory(&self) -> Option<&Path> {
        self.disk.as_ref().map(Disk::directory)
    }

    /// What has kept a tier from working, at most once for each. They are also `tracing` warnings.
    pub fn warnings(&self) -> Vec<String> {
        self.warnings.lock().unpoisoned().iter().map(|(_, warning)| warning.clone()).collect()
    }

    /// Counts the entries.
    ///
    /// # Errors
    ///
    /// If the cache's directory cannot be used.
    pub fn stats(&self) -> Result<CacheStats> {
        let on_disk = self.maintain(Disk::stats)?;
        Ok(CacheStats { memory_bytes: self.memory.size(), ..on_disk })
    }

    /// Removes the least recently used entries from disk until it is within its bound, and the
    /// leftovers of writers that were killed.
    ///
    /// # Errors
    ///
    /// If the cache's directory cannot be used.
    pub fn prune(&self) -> Result<()> {
        self.maintain(Disk::prune)
    }

    /// Removes every entry from memory and disk. Other files in the directory stay.
    ///
    /// # Errors
    ///
    /// If the cache's directory cannot be used.
    pub fn clear(&self) -> Result<()> {
        self.memory.clear();
        self.maintain(Disk::clear)
    }

    /// Removes one entry from every tier that may be written, and returns whether this machine had it.
    ///
    /// # Errors
    ///
    /// If the cache's directory cannot be used.
    pub fn invalidate(&self, key: CacheKey) -> Result<bool> {
        #[cfg(feature = "remote")]
        self.on_remote(|remote| remote.remove(key.0));
        Ok(self.memory.remove(key.0) | self.maintain(|disk| disk.remove(key.0))?)
    }

    fn maintain<T: Default>(&self, work: impl FnOnce(&Disk) -> std::io::Result<T>) -> Result<T> {
        self.disk.as_ref().map_or_else(
            || Ok(T::default()),
            |disk| {
                work(disk).map_err(|cause| Error::io("use the cache in", disk.directory(), cause))
            },
        )
    }

    pub(crate) fn is_enabled(&self) -> bool {
        !self.disabled
    }

    /// Makes other threads that want `key` wait until the result is dropped.
    pub(crate) fn claim(&self, key: Digest) -> Option<Flight<'_>> {
        self.is_enabled().then(|| self.flights.claim(key))
    }

    pub(crate) fn get(&self, key: Digest) -> Lookup {
        self.get_all(&[key]).pop().unwrap_or(Lookup::Absent)
    }

    /// One lookup for each key. The server is asked for all that it may have at once.
    pub(crate) fn get_all(&self, keys: &[Digest]) -> Vec<Lookup> {
        let found = self.get_all_local(keys);
        #[cfg(feature = "remote")]
        let found = self.complete_from_remote(keys, found);
        found
    }

    pub(super) fn is_in_memory(&self, key: Digest) -> bool {
        self.memory.get(key).is_some()
    }

    pub(crate) fn get_local(&self, key: Digest) -> Lookup {
        self.get_all_local(&[key]).pop().unwrap_or(Lookup::Absent)
    }

    pub(super) fn get_all_local(&self, keys: &[Digest]) -> Vec<Lookup> {
        let in_memory = |key: &Digest| match self.memory.get(*key) {
            Some(Held::Entry(bytes)) => Lookup::Found(bytes, Tier::Memory),
            _ => Lookup::Absent,
        };
        let mut found: Vec<_> = keys.iter().map(in_memory).collect();
        let (missing, places): (Vec<_>, Vec<_>) = keys
            .iter()
            .copied()
            .zip(&mut found)
            .filter(|(_, lookup)| matches!(lookup, Lookup::Absent))
            .unzip();
        let on_disk =
            if missing.is_empty() { None } else { self.on_disk(|disk| disk.get_all(&missing)) };
        for ((key, place), lookup) in
            missing.into_iter().zip(places).zip(on_disk.unwrap_or_default())
        {
            if let Lookup::Found(bytes, _) = &lookup {
                self.memory.put(key, Held::Entry(bytes.clone()));
            }
            *place = lookup;
        }
        found
    }

    pub(crate) fn put(&self, entries: &[Entry]) {
        self.put_local(entries);
        #[cfg(feature = "remote")]
        self.on_remote(|remote| remote.put(entries));
    }

    pub(crate) fn put_local(&self, entries: &[Entry]) {
        for (key, bytes) in entries {
            self.memory.put(*key, Held::Entry(bytes.clone()));
        }
        match &mut *self.postponed.lock().unpoisoned() {
            Some(postponed) => return postponed.extend_from_slice(entries),
            None if entries.is_empty() => return,
            None => {}
        }
        self.on_disk(|disk| disk.put(entries));
    }

    /// Keeps new entries from the disk until [`catch_up`](Self::catch_up), which the caller does when it has to wait anyway.
    pub(crate) fn postpone_writes(&self) {
        self.postponed.lock().unpoisoned().get_or_insert_default();
    }

    pub(crate) fn is_behind(&self) -> bool {
        self.postponed.lock().unpoisoned().as_ref().is_some_and(|entries| !entries.is_empty())
    }

    pub(crate) fn catch_up(&self) {
        let postponed = self.postponed.lock().unpoisoned().take();
        if let Some(entries) = postponed.filter(|entries| !entries.is_empty()) {
            self.on_disk(|disk| disk.put(&entries));
        }
    }

    /// A large constant, whose key is the digest of its bytes.
    pub(crate) fn constant(&self, digest: Digest) -> Option<Mapping> {
        if let Some(Held::Constant(bytes)) = self.memory.get(digest) {
            return Some(bytes);
        }
        let found = self.on_disk(|disk| disk.constant(digest)).flatten();
        #[cfg(feature = "remote")]
        let found = found.or_else(|| {
            let bytes = self.on_remote(|remote| remote.get(vec![digest]))?.pop()??.bytes()?;
            if Digest::of_bulk(&bytes) == digest {
                self.put_local_constant(digest, &bytes).ok()
            } else {
                None
            }
        });
        found
    }

    /// Writes to the disk alone, and raises no warning, so that it takes no lock.
    pub(crate) fn deposit_constant(&self, digest: Digest, bytes: &[u8]) -> bool {
        self.disk.as_ref().is_some_and(|disk| disk.put_constant(digest, bytes).is_ok())
    }

    /// Does the rest of [`put_constant`](Self::put_constant) for one that has been deposited.
    pub(crate) fn adopt_constant(&self, digest: Digest) -> Option<Mapping> {
        let mapped = self.on_disk(|disk| disk.constant(digest))??;
        #[cfg(feature = "remote")]
        self.on_remote(|remote| remote.put(&[(digest, (*mapped).into())]));
        Some(mapped)
    }

    pub(crate) fn put_constant(&self, digest: Digest, bytes: &[u8]) -> std::io::Result<Mapping> {
        #[cfg(feature = "remote")]
        self.on_remote(|remote| remote.put(&[(digest, bytes.into())]));
        self.put_local_constant(digest, bytes)
    }

    /// Only what is not on disk stays in memory, so that a file is checked each time that it is mapped.
    fn put_local_constant(&self, digest: Digest, bytes: &[u8]) -> std::io::Result<Mapping> {
        let store =
            |disk: &Disk| disk.put_constant(digest, bytes).and_then(|()| disk.constant(digest));
        if let Some(mapped) = self.on_disk(store).flatten() {
            return Ok(mapped);
        }
        Mapping::copy_of(bytes)
            .inspect(|copy| self.memory.put(digest, Held::Constant(copy.clone())))
    }

    fn on_disk<T>(&self, work: impl FnOnce(&Disk) -> std::io::Result<T>) -> Option<T> {
        let disk = self.disk.as_ref()?;
        let warn = |cause| {
            let directory = disk.directory().display();
            self.warn(Tier::Disk, format!("cannot use the cache in `{directory}`: {cause}; repair it, or set `BEAVER_CACHE_DIR` to another directory"));
        };
        work(disk).map_err(warn).ok()
    }

    fn warn(&self, tier: Tier, warning: String) {
        let mut warnings = self.warnings.lock().unpoisoned();
        if warnings.iter().all(|(earlier, _)| *earlier != tier) {
            tracing::warn!(target: "beaver", "{warning}");
            warnings.push((tier, warning));
        }
    }
}

#[cfg(feature = "remote")]
impl Cache {
    fn on_remote<T>(&self, work: impl FnOnce(&Remote) -> Result<T, String>) -> Option<T> {
        let remote = self.remote.as_ref()?;
        let give_up =
            |cause| self.warn(Tier::Remote, format!("going on without the shared cache: {cause}"));
        remote.unless_resting(work)?.map_err(give_up).ok()
    }

    fn complete_from_remote(&self, keys: &[Digest], mut found: Vec<Lookup>) -> Vec<Lookup> {
        let missing: Vec<_> =
            (0..keys.len()).filter(|&index| !matches!(found[index], Lookup::Found(..))).collect();
        if missing.is_empty() {
            return found;
        }
        let fetched =
            self.on_remote(|remote| remote.get(missing.iter().map(|&index| keys[index]).collect()));
        let mut copies = Vec::new();
        for (&index, lookup) in missing.iter().zip(fetched.unwrap_or_default()) {
            let Some(lookup) = lookup else {
                let warning = "the shared cache answered 403, which counts as a miss; check the credentials, and allow them `s3:ListBucket`";
                self.warn(Tier::Remote, warning.to_owned());
                continue;
            };
            match &lookup {
                Lookup::Found(bytes, _) => copies.push((keys[index], bytes.clone())),
                Lookup::Damaged => self.warn(Tier::Remote, "an entry of the shared cache failed authentication; check that every machine has the same secret".to_owned()),
                Lookup::Absent => continue,
            }
            found[index] = lookup;
        }
        self.put_local(&copies);
        found
    }
}
