//! Reads the constants of `i1` that later versions of MLIR print, such as an attention mask from a model's importer.
//!
//! Their hexadecimal form has a byte for each element, where this version has a bit. The lengths tell the two apart.

use memchr::{memchr, memmem};
use std::borrow::Cow;

const OPENING: &[u8] = b"dense<\"0x";

/// The number of elements, if `after` closes a literal and gives it a type of `i1`.
fn count_of_booleans(after: &[u8]) -> Option<usize> {
    let end = 2 + memchr(b'>', after.strip_prefix(b"\">")?)?;
    let (_, sizes) = str::from_utf8(&after[2..end]).ok()?.strip_suffix("xi1")?.split_once('<')?;
    sizes.split('x').try_fold(1usize, |count, size| count.checked_mul(size.parse().ok()?))
}

fn packed(digits: &[u8]) -> Option<String> {
    let byte = |elements: &[u8]| {
        let bit = |byte: u8, element: &[u8]| match element {
            b"00" => Some(byte << 1),
            b"01" | b"FF" => Some(byte << 1 | 1),
            _ => None,
        };
        elements.chunks(2).rev().try_fold(0, bit).map(|byte| format!("{byte:02X}"))
    };
    digits.chunks(16).map(byte).collect()
}

/// Spaces keep all else in its column.
pub(super) fn pack_booleans(text: &mut Cow<'_, [u8]>) {
    let mut end = 0;
    while let Some(start) = memmem::find(&text[end..], OPENING).map(|at| end + at + OPENING.len()) {
        end = memchr(b'"', &text[start..]).map_or(text.len(), |length| start + length);
        let is_bytewise = count_of_booleans(&text[end..]).and_then(|count| count.checked_mul(2))
            == Some(end - start);
        if let Some(digits) = is_bytewise.then(|| packed(&text[start..end])).flatten() {
            let literal = &mut text.to_mut()[start..=end];
            literal.fill(b' ');
            literal[..=digits.len()].copy_from_slice(format!("{digits}\"").as_bytes());
        }
    }
}
