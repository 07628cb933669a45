//! The cache of artifacts and machine code: in memory, on disk, and optionally on a server.
//!
//! Trouble with a tier is a miss and one warning. It never fails a compile.

mod disk;
mod entry;
mod explain;
mod flight;
mod memory;
#[cfg(feature = "remote")]
mod remote;

pub(crate) use explain::Inputs;
pub use explain::{CacheStatus, MissReason, Tier};
#[cfg(feature = "remote")]
pub use remote::RemoteCache;

use crate::digest::Digest;
use crate::error::{Error, ErrorKind, Result};
use disk::Disk;
use flight::{Flight, Flights};
use memory::Memory;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

/// Names one entry. It displays as, and parses from, 64 hex digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CacheKey(pub(crate) Digest);

impl fmt::Display for CacheKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl fmt::Debug for CacheKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::str::FromStr for CacheKey {
    type Err = Error;

    fn from_str(hex: &str) -> Result<Self> {
        let invalid = || {
            Error::new(ErrorKind::Cache, format!("`{hex}` is not a cache key"))
                .with_help("a key is 64 hex digits")
        };
        Digest::parse(hex).map(Self).ok_or_else(invalid)
    }
}

/// How much the cache holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheStats {
    /// Entries on disk.
    pub entries: usize,
    /// Their size.
    pub disk_bytes: u64,
    /// The bound on that size.
    pub disk_limit: u64,
    /// The size of the entries in memory.
    pub memory_bytes: u64,
}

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
pub struct Cache {
    disabled: bool,
    memory: Memory,
    disk: Option<Disk>,
    #[cfg(feature = "remote")]
    remote: Option<remote::Remote>,
    flights: Flights,
    /// The first trouble with each tier.
    warnings: Mutex<Vec<(Tier, String)>>,
}

pub(crate) enum Lookup {
    Found(Arc<[u8]>, Tier),
    Absent,
    Damaged,
}

impl Lookup {
    pub(crate) fn bytes(self) -> Option<Arc<[u8]>> {
        match self {
            Self::Found(bytes, _) => Some(bytes),
            Self::Absent | Self::Damaged => None,
        }
    }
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
        let cache = Self {
            disabled: settings.disabled,
            memory: Memory::new(if settings.disabled {
                0
            } else {
                settings.memory_bytes.unwrap_or(256 << 20)
            }),
            disk: directory
                .filter(|_| wants_disk)
                .map(|directory| Disk::new(&directory, settings.disk_bytes.unwrap_or(2 << 30))),
            #[cfg(feature = "remote")]
            remote: settings
                .remote
                .filter(|_| !settings.disabled)
                .map(remote::Remote::connect)
                .transpose()?,
            flights: Flights::default(),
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
        self.warnings
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
            .map(|(_, warning)| warning.clone())
            .collect()
    }

    /// Counts the entries.
    pub fn stats(&self) -> Result<CacheStats> {
        let on_disk = self.maintain(Disk::stats)?;
        Ok(CacheStats { memory_bytes: self.memory.size(), ..on_disk })
    }

    /// Removes the least recently used entries from disk until it is within its bound, and the
    /// leftovers of writers that were killed.
    pub fn prune(&self) -> Result<()> {
        self.maintain(Disk::prune)
    }

    /// Removes every entry from memory and disk. Other files in the directory stay.
    pub fn clear(&self) -> Result<()> {
        self.memory.clear();
        self.maintain(Disk::clear)
    }

    /// Removes one entry from every tier that may be written, and returns whether this machine had it.
    pub fn invalidate(&self, key: CacheKey) -> Result<bool> {
        #[cfg(feature = "remote")]
        self.on_remote(|remote| remote.remove(key.0));
        Ok(self.memory.remove(key.0) | self.maintain(|disk| disk.remove(key.0))?)
    }

    fn maintain<T: Default>(&self, work: impl FnOnce(&Disk) -> std::io::Result<T>) -> Result<T> {
        self.disk.as_ref().map_or_else(
            || Ok(T::default()),
            |disk| {
                work(disk).map_err(|cause| Error::io("use the cache in", disk.directory(), &cause))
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
        let found = keys.iter().map(|&key| self.get_local(key)).collect();
        #[cfg(feature = "remote")]
        let found = self.complete_from_remote(keys, found);
        found
    }

    fn get_local(&self, key: Digest) -> Lookup {
        if let Some(bytes) = self.memory.get(key) {
            return Lookup::Found(bytes, Tier::Memory);
        }
        let found = self.on_disk(|disk| disk.get(key)).unwrap_or(Lookup::Absent);
        if let Lookup::Found(bytes, _) = &found {
            self.memory.put(key, bytes.clone());
        }
        found
    }

    pub(crate) fn put(&self, entries: &[(Digest, Arc<[u8]>)]) {
        self.put_local(entries);
        #[cfg(feature = "remote")]
        self.on_remote(|remote| remote.put(entries));
    }

    fn put_local(&self, entries: &[(Digest, Arc<[u8]>)]) {
        entries.iter().for_each(|(key, bytes)| self.memory.put(*key, bytes.clone()));
        if !entries.is_empty() {
            self.on_disk(|disk| disk.put(entries));
        }
    }

    fn on_disk<T>(&self, work: impl FnOnce(&Disk) -> std::io::Result<T>) -> Option<T> {
        let disk = self.disk.as_ref()?;
        let warn = |cause| {
            let directory = disk.directory().display();
            self.warn(Tier::Disk, format!("cannot use the cache in `{directory}`: {cause}; mend it, or set `BEAVER_CACHE_DIR` to another directory"));
        };
        work(disk).map_err(warn).ok()
    }

    fn warn(&self, tier: Tier, warning: String) {
        let mut warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        if warnings.iter().all(|(earlier, _)| *earlier != tier) {
            tracing::warn!(target: "beaver", "{warning}");
            warnings.push((tier, warning));
        }
    }
}
