//! Digests of bytes, and of fields that cannot run into each other.

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use std::fmt;
use std::os::unix::fs::MetadataExt;
use std::sync::LazyLock;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) struct Digest(#[serde(with = "serde_bytes")] pub(crate) [u8; 32]);

impl Digest {
    pub(crate) fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// For what may be hundreds of megabytes, on which BLAKE3 is several times as fast.
    pub(crate) fn of_bulk(bytes: &[u8]) -> Self {
        const PART: usize = 4 << 20;
        if bytes.len() <= PART {
            return Self(blake3::hash(bytes).into());
        }
        // The threads are not a pool's, which a worker process would lack.
        let parts: Vec<_> = bytes.chunks(PART).collect();
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let hash = |share: &[&[u8]]| Vec::from_iter(share.iter().map(|part| blake3::hash(part)));
        let mut whole = blake3::Hasher::new_derive_key("beaver parts");
        std::thread::scope(|scope| {
            let spawn = |share| {
                (share, std::thread::Builder::new().spawn_scoped(scope, move || hash(share)))
            };
            for (share, thread) in
                Vec::from_iter(parts.chunks(parts.len().div_ceil(cores)).map(spawn))
            {
                let digests = thread
                    .ok()
                    .and_then(|thread| thread.join().ok())
                    .unwrap_or_else(|| hash(share));
                for digest in &digests {
                    whole.update(digest.as_bytes());
                }
            }
        });
        Self(whole.finalize().into())
    }

    pub(crate) fn parse(hex: &str) -> Option<Self> {
        let (pairs, []) = hex.as_bytes().as_chunks::<2>() else { return None };
        let digit = |byte: u8| char::from(byte).to_digit(16).map(|digit| digit as u8);
        let bytes: Option<Vec<_>> =
            pairs.iter().map(|&[high, low]| Some(digit(high)? << 4 | digit(low)?)).collect();
        bytes?.try_into().ok().map(Self)
    }
}

impl AsRef<[u8]> for Digest {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&const_hex::encode(self.0))
    }
}

pub(crate) struct Hasher(Sha256);

impl Hasher {
    /// `purpose` keeps digests of different kinds of thing apart.
    pub(crate) fn new(purpose: &str) -> Self {
        let mut hasher = Self(Sha256::new());
        hasher.field(purpose);
        hasher
    }

    /// For a cache key, which another Beaver or another LLVM must not share.
    pub(crate) fn for_key(purpose: &str) -> Self {
        let mut hasher = Self::new(purpose);
        hasher.field(BEAVER_BUILD).field(LLVM_BUILD.as_str());
        hasher
    }

    pub(crate) fn field(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.number(bytes.as_ref().len());
        self.0.update(bytes);
        self
    }

    pub(crate) fn number(&mut self, number: usize) -> &mut Self {
        self.0.update((number as u64).to_le_bytes());
        self
    }

    pub(crate) fn finish(&mut self) -> Digest {
        Digest(self.0.finalize_reset().into())
    }
}

pub(crate) const BEAVER_BUILD: &str = env!("BEAVER_BUILD");

/// Shared libraries can change after the program is built, so their sizes and times are read when it runs.
pub(crate) static LLVM_BUILD: LazyLock<String> = LazyLock::new(|| {
    let mut build = env!("BEAVER_LLVM_BUILD").to_owned();
    for path in std::env::split_paths(env!("BEAVER_SHARED_LIBRARIES")) {
        if let Ok(file) = path.metadata() {
            build += &format!(", {} ({} bytes, from {})", path.display(), file.len(), file.mtime());
        }
    }
    build
});
