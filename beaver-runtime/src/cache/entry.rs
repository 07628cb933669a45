//! An entry as a file: a mark with the format's number, a digest, and the contents.
//!
//! The digest covers the key too, so an entry under another's name is refused like a damaged one.

use crate::support::{Digest, Hasher};

const MARK: &[u8] = b"beaver cache 2\n\0";

fn seal(key: Digest, contents: &[u8]) -> Digest {
    Hasher::new("entry").field(key).field(Digest::of_bulk(contents)).finish()
}

pub(super) fn header(key: Digest, contents: &[u8]) -> Vec<u8> {
    [MARK, &seal(key, contents).0].concat()
}

pub(super) fn open(key: Digest, file: &[u8]) -> Option<&[u8]> {
    let (digest, contents) = file.strip_prefix(MARK)?.split_first_chunk()?;
    (*digest == seal(key, contents).0).then_some(contents)
}
