//! Decodes the large hexadecimal literals of a source, such as a model's weights, on which MLIR's parser is slow.
//!
//! MLIR reads a copy in which each has only its first element, and a mark that says which it is. Only a literal that
//! ends its line is cut, so every op keeps its line and its column.

use crate::native::handles::Op;
use crate::native::mapping::room_for;
use crate::native::pieces::Constant;
use memchr::{memchr, memmem, memrchr};

const OP: &str = "arith.constant";
const OPENING: &str = " dense<\"0x";
const MARK: &str = "beaver.literal";
/// Below so many digits, MLIR takes no time to speak of.
const LARGE: usize = 32 << 10;

pub(super) struct Shortened<'t> {
    pub(super) text: Vec<u8>,
    /// The digits of each literal that was cut.
    literals: Vec<&'t [u8]>,
}

/// The number of elements, if all that follows the digits on their line is a plain type and the alias of a location.
fn count_of_elements(after: &[u8]) -> Option<usize> {
    let after = after.strip_prefix(b"\"> : tensor<")?;
    let line = &after[..memchr(b'\n', after).unwrap_or(after.len())];
    let (kind, rest) = str::from_utf8(line).ok()?.trim_end().split_once('>')?;
    let alias = rest.strip_prefix(" loc(#").and_then(|rest| rest.strip_suffix(')'));
    let is_last = rest.is_empty()
        || alias.is_some_and(|name| name.bytes().all(|byte| byte.is_ascii_alphanumeric()));
    let sizes = kind.split('x').map_while(|size| size.parse::<usize>().ok());
    is_last.then_some(sizes)?.try_fold(1usize, usize::checked_mul)
}

fn ends_in_comment(text: &[u8]) -> bool {
    memmem::find(&text[memrchr(b'\n', text).unwrap_or(0)..], b"//").is_some()
}

impl<'t> Shortened<'t> {
    /// It is none if `source` has no such literal.
    pub(super) fn of(source: &'t [u8]) -> Option<Self> {
        let (mut text, mut literals, mut copied, mut end) = (Vec::new(), Vec::new(), 0, 0);
        let pattern = [OP, OPENING].concat();
        let finder = memmem::Finder::new(&pattern);
        while let Some(op) = finder.find(&source[end..]).map(|at| end + at) {
            let start = op + pattern.len();
            end = start + memchr(b'"', &source[start..])?;
            let digits = &source[start..end];
            // The text is in little-endian order, and MLIR keeps the host's.
            let count = (digits.len() >= LARGE && cfg!(target_endian = "little"))
                .then(|| count_of_elements(&source[end..]))
                .flatten()
                .filter(|count| digits.len().is_multiple_of(*count));
            if let Some(count) = count.filter(|_| !ends_in_comment(&source[..op])) {
                text.extend(&source[copied..op]);
                text.extend(format!("{OP} {{{MARK} = {}}}{OPENING}", literals.len()).bytes());
                text.extend(&digits[..digits.len() / count]);
                literals.push(digits);
                copied = end;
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
            op.set_attribute("value", op.attribute("value")?.kind()?.constant(&constant)?);
            op.remove_attribute(MARK);
            restored += 1;
        }
        (restored == self.literals.len()).then_some(())
    }
}
