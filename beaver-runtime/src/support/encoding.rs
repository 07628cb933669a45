//! Encodes values as MessagePack for the cache. Every build of Beaver has its own cache keys, so the layout may
//! change with the types.

use super::error::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};
use std::marker::PhantomData;

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    encode_into(Vec::new(), value)
}

pub(crate) fn encode_into(mut room: Vec<u8>, value: &impl Serialize) -> Vec<u8> {
    rmp_serde::encode::write(&mut room, value)
        .expect("Beaver's own types serialise, and a `Vec` takes any bytes");
    room
}

pub(crate) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    rmp_serde::from_slice(bytes).map_err(|cause| {
        Error::new(ErrorKind::Cache, format!("an entry of the cache cannot be read: {cause}"))
            .with_help("run `beaver cache clear`")
            .caused_by(cause)
    })
}

/// A `T` that stays encoded when what holds it is decoded, so that a reader pays only for the parts
/// that it uses.
#[derive(Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub(crate) struct Encoded<'a, T> {
    #[serde(borrow, with = "serde_bytes")]
    pub(crate) bytes: &'a [u8],
    #[serde(skip)]
    holds: PhantomData<T>,
}

impl<'a, T: Serialize + Deserialize<'a>> Encoded<'a, T> {
    /// Encodes `value` into `buffer`, which is empty.
    pub(crate) fn new(value: &T, buffer: &'a mut Vec<u8>) -> Self {
        *buffer = encode_into(std::mem::take(buffer), value);
        Self { bytes: buffer, holds: PhantomData }
    }

    pub(crate) fn decode(&self) -> Result<T> {
        decode(self.bytes)
    }
}
