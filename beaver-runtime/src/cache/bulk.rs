//! Bytes that may be many megabytes, on their way to or from a worker process. Fresh memory is slow, so each side has them once.

use crate::ffi::shared_zeroes;
use serde::de::{Error, SeqAccess, Visitor};
use serde::ser::SerializeSeq;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::{ByteBuf, Bytes};
use std::sync::Arc;

/// So much is copied at a time, which stays in the processor's cache.
const CHUNK: usize = 60 << 10;

pub(crate) enum Bulk {
    /// As it is made, in parts that follow each other.
    Parts(Vec<Vec<u8>>),
    /// As it is received.
    Joined(Arc<[u8]>),
}

impl Bulk {
    fn parts(&self) -> Vec<&[u8]> {
        match self {
            Self::Parts(parts) => parts.iter().map(Vec::as_slice).collect(),
            Self::Joined(bytes) => vec![bytes],
        }
    }

    pub(crate) fn join(self) -> Arc<[u8]> {
        match self {
            Self::Parts(parts) => match &parts[..] {
                [only] => only[..].into(),
                _ => parts.concat().into(),
            },
            Self::Joined(bytes) => bytes,
        }
    }
}

/// Its length, and then its chunks.
impl Serialize for Bulk {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let parts = self.parts();
        let chunks = Vec::from_iter(parts.iter().flat_map(|part| part.chunks(CHUNK)));
        let mut sequence = serializer.serialize_seq(Some(1 + chunks.len()))?;
        sequence.serialize_element(&parts.iter().map(|part| part.len()).sum::<usize>())?;
        for chunk in chunks {
            sequence.serialize_element(Bytes::new(chunk))?;
        }
        sequence.end()
    }
}

struct Joiner;

impl<'de> Visitor<'de> for Joiner {
    type Value = Bulk;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a length, and chunks with that many bytes")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Bulk, A::Error> {
        let mismatch = || A::Error::custom("the chunks do not have their length");
        let mut joined = shared_zeroes(sequence.next_element()?.ok_or_else(mismatch)?);
        let mut rest = Arc::make_mut(&mut joined);
        while let Some(chunk) = sequence.next_element::<ByteBuf>()? {
            rest.split_off_mut(..chunk.len()).ok_or_else(mismatch)?.copy_from_slice(&chunk);
        }
        if rest.is_empty() { Ok(Bulk::Joined(joined)) } else { Err(mismatch()) }
    }
}

impl<'de> Deserialize<'de> for Bulk {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Joiner)
    }
}
