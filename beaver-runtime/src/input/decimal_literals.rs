//! Reads nested lists of numbers, as MLIR does in `dense<[..]>`. What is spelt in a rarer way is left to MLIR.

use crate::ffi::Type;
use crate::support::FloatFormat;
use std::ops::RangeInclusive;

enum Element {
    Float(FloatFormat),
    Integer(RangeInclusive<i128>),
}

struct Reader<'t> {
    rest: &'t str,
    element: Element,
    width: usize,
    bytes: &'t mut Vec<u8>,
}

/// Fills `bytes` with the elements, as MLIR keeps them.
pub(super) fn decode_list(
    text: &[u8],
    shape: &[i64],
    element: Type<'_>,
    bytes: &mut Vec<u8>,
) -> Option<()> {
    let bits = if element.is_index() { 64 } else { element.bits()? };
    if ![8, 16, 32, 64].contains(&bits) {
        return None;
    }
    let half = 1 << (bits - 1);
    let element = match () {
        () if element.is_float() => Element::Float(element.float_format().filter(|_| bits > 8)?),
        () if element.is_unsigned() => Element::Integer(0..=2 * half - 1),
        () if element.is_signed() || element.is_index() => Element::Integer(-half..=half - 1),
        () => Element::Integer(-half..=2 * half - 1),
    };
    bytes.clear();
    let mut reader =
        Reader { rest: str::from_utf8(text).ok()?, element, width: bits as usize / 8, bytes };
    reader.list(shape)?;
    reader.rest.is_empty().then_some(())
}

impl Reader<'_> {
    fn expect(&mut self, punctuation: char) -> Option<()> {
        const BLANKS: [char; 4] = [' ', '\t', '\n', '\r'];
        self.rest = self
            .rest
            .trim_start_matches(BLANKS)
            .strip_prefix(punctuation)?
            .trim_start_matches(BLANKS);
        Some(())
    }

    fn list(&mut self, shape: &[i64]) -> Option<()> {
        let Some((length, inner)) = shape.split_first() else { return self.number() };
        self.expect('[')?;
        for position in 0..*length {
            if position > 0 {
                self.expect(',')?;
            }
            self.list(inner)?;
        }
        self.expect(']')
    }

    fn number(&mut self) -> Option<()> {
        let length =
            self.rest.bytes().position(|byte| byte == b',' || byte == b']' || byte <= b' ')?;
        let (text, rest) = self.rest.split_at(length);
        self.rest = rest;
        let digits = text.strip_prefix('-').unwrap_or(text);
        if !digits.starts_with(|first: char| first.is_ascii_digit()) {
            return None;
        }
        let bits = match &self.element {
            // MLIR refuses a negative zero among integers.
            Element::Integer(range) => text
                .parse()
                .ok()
                .filter(|number| range.contains(number) && (*number != 0 || text == digits))?
                as u64,
            Element::Float(_) if let Some(hex) = text.strip_prefix("0x") => {
                let fits = hex.len() <= 2 * self.width && !hex.starts_with('+');
                u64::from_str_radix(hex, 16).ok().filter(|_| fits)?
            }
            // MLIR too rounds to `f64` first.
            Element::Float(format) => {
                let number = text
                    .parse::<f64>()
                    .ok()
                    .filter(|number| number.is_finite() && digits.contains('.'))?;
                format.encode(number)
            }
        };
        self.bytes.extend(&bits.to_le_bytes()[..self.width]);
        Some(())
    }
}
