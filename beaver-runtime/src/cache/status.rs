//! What a lookup found, and how that is explained to a user.

use std::fmt;
use std::sync::Arc;

/// Where a hit came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tier {
    /// This runtime's memory.
    Memory,
    /// The cache directory.
    Disk,
    /// The shared cache.
    Remote,
}

/// Why the steps had to run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MissReason {
    /// The cache is off.
    Disabled,
    /// The cache knows of no earlier compile of this source.
    FirstCompile,
    /// These inputs differ from those of the source's last compile.
    Changed(Vec<String>),
    /// Nothing changed, but the entry was evicted, removed or never stored.
    Evicted,
    /// The entry failed its digest, and was rebuilt.
    Damaged,
    /// The compile is observed, or does something that no entry can replay.
    Uncacheable(String),
}

/// Whether an artifact came from the cache. It displays as one sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CacheStatus {
    /// No step ran.
    Hit(Tier),
    /// The steps ran.
    Miss(MissReason),
}

impl CacheStatus {
    /// Whether it is a hit in any tier.
    pub fn is_hit(&self) -> bool {
        matches!(self, Self::Hit(_))
    }
}

impl fmt::Display for CacheStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hit(Tier::Memory) => formatter.write_str("hit in memory"),
            Self::Hit(Tier::Disk) => formatter.write_str("hit on disk"),
            Self::Hit(Tier::Remote) => formatter.write_str("hit in the shared cache"),
            Self::Miss(reason) => write!(formatter, "miss: {reason}"),
        }
    }
}

impl fmt::Display for MissReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Disabled => formatter.write_str("the cache is off"),
            Self::FirstCompile => formatter.write_str("this source has not been compiled before"),
            Self::Changed(inputs) => write!(formatter, "{} changed", inputs.join(" and ")),
            Self::Evicted => formatter.write_str("nothing changed, but the entry is gone"),
            Self::Damaged => formatter.write_str("the entry was damaged"),
            Self::Uncacheable(reason) => write!(formatter, "not cached, because {reason}"),
        }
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
