//! Several byte strings in one, for cache entries and for a worker's reply.

use serde::Serialize;

pub(crate) fn pack(sections: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let mut packed =
        Vec::with_capacity(sections.iter().map(|section| 8 + section.as_ref().len()).sum());
    for section in sections {
        packed.extend((section.as_ref().len() as u64).to_le_bytes());
        packed.extend_from_slice(section.as_ref());
    }
    packed
}

/// Ends early where `packed` is cut short.
pub(crate) fn unpack(mut packed: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (length, rest) = packed.split_first_chunk()?;
        let section;
        (section, packed) = rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
        Some(section)
    })
}

pub(crate) fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("Beaver's own types have only strings as keys")
}
