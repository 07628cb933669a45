//! Reads the constants of `i1` that later versions of MLIR print, such as an attention mask from a model's importer.
//!
//! Their hexadecimal form has a byte for each element, where this version has a bit. The lengths tell the two apart.

use super::hex_literals::hex_literals;
use std::borrow::Cow;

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
    if memchr::memmem::find(text, b"xi1>").is_none() {
        return;
    }
    for literal in hex_literals(text) {
        // MLIR takes a single byte as it is, and refuses any other length but that of the packed bits.
        let is_bytewise = matches!(literal.elements(text), Some((count @ 2.., "i1")) if count.checked_mul(2) == Some(literal.digits.len()));
        if is_bytewise
            && literal.digits.end < text.len()
            && let Some(digits) = packed(&text[literal.digits.clone()])
        {
            let spelt = &mut text.to_mut()[literal.digits.start..=literal.digits.end];
            spelt.fill(b' ');
            spelt[..=digits.len()].copy_from_slice(format!("{digits}\"").as_bytes());
        }
    }
}
