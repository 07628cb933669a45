//! Why a lookup missed. Each source's last key is kept, input by input, to compare with.

use super::key::CacheKey;
use super::status::MissReason;
use super::tiers::Cache;
use crate::support::{Digest, Error, ErrorKind, Hasher, Result, decode, encode};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Everything that a compile depends on, by the words that explain a change in it.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Inputs(BTreeMap<String, Digest>);

impl Inputs {
    /// A repeated name stands for all that was added under it.
    pub(crate) fn add(&mut self, name: impl Into<String>, value: impl AsRef<[u8]>) {
        let digest = self.0.entry(name.into()).or_default();
        *digest =
            Hasher::new("input").field(*digest).field(Digest::of_bulk(value.as_ref())).finish();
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
    /// Records `inputs` as the last of `source`, and says how they differ
    /// from those before.
    pub(crate) fn compare_with_last(&self, source: &[u8], inputs: &Inputs) -> MissReason {
        // Every build shares this record, so that it can name a new build as the cause.
        let record = Hasher::new("last inputs 3").field(Digest::of_bulk(source)).finish();
        let last = self.get_local(record).bytes().and_then(|last| decode::<Inputs>(&last).ok());
        if last.as_ref() == Some(inputs) {
            return MissReason::Evicted;
        }
        self.put_local(&[(record, encode(inputs).into())]);
        let Some(Inputs(last)) = last else { return MissReason::FirstCompile };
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

    /// Fails, and removes the entry `key`, unless it holds what a fresh compile gives.
    pub(crate) fn verify_hit(
        &self,
        key: Digest,
        what: &str,
        cached: &[u8],
        fresh: &[u8],
    ) -> Result<()> {
        if cached == fresh {
            return Ok(());
        }
        // The difference is the news, also if the entry cannot be removed.
        let _ = self.invalidate(CacheKey(key));
        let offset = cached.iter().zip(fresh).take_while(|(old, new)| old == new).count();
        let message = format!(
            "the cached {what} {key} differs from a fresh compile: {} bytes against {}, the same up to byte {offset}",
            cached.len(),
            fresh.len()
        );
        let help = "the entry is removed; a callback must not read the clock, the environment or files, except through its options";
        Err(Error::new(ErrorKind::Cache, message).with_help(help))
    }
}
