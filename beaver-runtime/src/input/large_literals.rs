//! Decodes the large hexadecimal literals of a source, such as a model's weights, on which MLIR's parser is slow.
//!
//! MLIR reads a copy in which each has only its first element, and a mark that says which it is. Only a literal that
//! ends its line is cut, so every op keeps its line and its column.

use super::hex_literals::hex_literals;
use crate::ffi::{Constant, Op, room_for};
use memchr::{memchr, memmem};

const OP: &str = "arith.constant";
const MARK: &str = "beaver.literal";
/// Below so many digits, MLIR takes no time to speak of.
const LARGE: usize = 32 << 10;

pub(super) struct Shortened<'t> {
    pub(super) text: Vec<u8>,
    /// The digits of each literal that was cut.
    literals: Vec<&'t [u8]>,
}

/// Whether all that follows the digits on their line is a plain type and the alias of a location.
fn ends_its_line(after: &[u8]) -> bool {
    let Some(after) = after.strip_prefix(b"\"> : tensor<") else { return false };
    let line = String::from_utf8_lossy(&after[..memchr(b'\n', after).unwrap_or(after.len())]);
    let Some((_, rest)) = line.trim_end().split_once('>') else { return false };
    let alias = rest.strip_prefix(" loc(#").and_then(|rest| rest.strip_suffix(')'));
    rest.is_empty()
        || alias.is_some_and(|name| name.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

impl<'t> Shortened<'t> {
    /// It is none if `source` has no such literal.
    pub(super) fn of(source: &'t [u8]) -> Option<Self> {
        // The text is in little-endian order, and MLIR keeps the host's.
        if source.len() < LARGE || cfg!(target_endian = "big") {
            return None;
        }
        let mut text = Vec::new();
        let mut literals = Vec::new();
        let mut copied = 0;
        for literal in hex_literals(source) {
            let digits = &source[literal.digits.clone()];
            if literal.word_before.clone().is_some_and(|word| &source[word] == OP.as_bytes())
                && digits.len() >= LARGE
                && ends_its_line(&source[literal.digits.end..])
                && let Some((count, _)) = literal.elements(source)
                && digits.len().is_multiple_of(count)
            {
                text.extend(&source[copied..literal.start]);
                text.extend(format!("{{{MARK} = {}}} ", literals.len()).bytes());
                text.extend(&source[literal.start..literal.digits.start + digits.len() / count]);
                literals.push(digits);
                copied = literal.digits.end;
            }
        }
        if literals.is_empty() {
            return None;
        }
        text.extend(&source[copied..]);
        (memmem::find_iter(&text, MARK).count() == literals.len())
            .then_some(Self { text, literals })
    }

    /// Gives each marked op its elements. It is none unless all of them fit, and then `module` is of no use.
    pub(super) fn restore(&self, module: Op<'_>) -> Option<()> {
        let mut bytes = room_for(self.literals.iter().map(|digits| digits.len() / 2).max()?);
        let mut restored = 0;
        for op in module.walk().filter(|op| op.is(OP)) {
            let Some(number) = op.integer(MARK) else { continue };
            let digits = self.literals.get(usize::try_from(number).ok()?)?;
            bytes.resize(digits.len() / 2, 0);
            const_hex::decode_to_slice(digits, &mut bytes).ok()?;
            let constant = Constant { bytes: &bytes, resource: None };
            op.set_attribute("value", op.attribute("value")?.ty()?.constant(&constant)?);
            op.remove_attribute(MARK);
            restored += 1;
        }
        if restored == self.literals.len() { Some(()) } else { None }
    }
}
