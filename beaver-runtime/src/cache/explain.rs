//! Why a lookup missed. Each source's last key is kept, input by input, to compare with.

use super::Cache;
use crate::digest::{Digest, Hasher};
use crate::sections::to_json;
use std::collections::BTreeMap;
use std::fmt;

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

/// Everything that a compile depends on, by the words that explain a change in it.
#[derive(Default, PartialEq)]
pub(crate) struct Inputs(BTreeMap<String, Digest>);

impl Inputs {
    /// A repeated name stands for all that was added under it.
    pub(crate) fn add(&mut self, name: impl Into<String>, value: impl AsRef<[u8]>) {
        let digest = self.0.entry(name.into()).or_default();
        *digest = Hasher::new("input").field(*digest).field(value).finish();
    }

    pub(crate) fn key(&self) -> Digest {
        let mut hasher = Hasher::new("artifact");
        for (name, digest) in &self.0 {
            hasher.field(name).field(digest);
        }
        hasher.finish()
    }
}

impl Cache {
    /// Records `inputs`, whose key is `key`, as the last of `source`, and says how they differ
    /// from those before.
    pub(crate) fn compare_with_last(
        &self,
        source: &[u8],
        key: Digest,
        inputs: &Inputs,
    ) -> MissReason {
        // Every build shares this record, so that it can name a new build as the cause.
        let record = Hasher::new("last inputs 1").field(source).finish();
        let last = self.get_local(record).bytes();
        let last = last.as_ref().and_then(|last| last.split_first_chunk());
        if last.is_some_and(|(last_key, _)| *last_key == key.0) {
            return MissReason::Evicted;
        }
        self.put_local(&[(record, [&key.0[..], &to_json(&inputs.0)].concat().into())]);
        let Some(last) = last
            .and_then(|(_, json)| serde_json::from_slice::<BTreeMap<String, Digest>>(json).ok())
        else {
            return MissReason::FirstCompile;
        };
        // An input comes or goes only with a change in the plan or the settings, which says more.
        let differs = |(name, digest): &(&String, &Digest)| {
            last.get(*name).is_some_and(|last| last != *digest)
        };
        let changed: Vec<_> =
            inputs.0.iter().filter(differs).map(|(name, _)| name.clone()).collect();
        MissReason::Changed(if changed.is_empty() {
            vec!["the runtime's settings".to_owned()]
        } else {
            changed
        })
    }
}
