//! Identifiers for symbols, whose own names may be any text.

use std::collections::BTreeSet;

/// The keywords of C, C++ and Rust that are not caught by a rule below.
const RESERVED: &str = "abstract alignas alignof and as asm async auto await become bool box break case catch char class \
    concept const consteval constexpr continue crate decltype default delete do double dyn else enum explicit export extern \
    false final float fn for friend gen goto if impl in inline int let long loop macro main match mod move mut mutable \
    namespace new noexcept not nullptr operator or override priv private protected pub public ref register requires restrict \
    return self Self short signed sizeof static struct super switch template this throw trait true try type typedef typeid \
    typename typeof union unsafe unsigned unsized use using virtual void volatile where while xor yield _";

#[derive(Default)]
pub(super) struct Identifiers(BTreeSet<String>);

fn is_usable(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !RESERVED.split(' ').any(|word| word == name)
}

impl Identifiers {
    /// Sets aside those of `names` that can be identifiers as they are.
    pub(super) fn reserving<'a>(names: impl Iterator<Item = &'a String>) -> Self {
        Self(names.filter(|name| is_usable(name)).cloned().collect())
    }

    /// `name` if it can be one, and else a spelling that nothing else has.
    pub(super) fn of(&mut self, name: &str) -> String {
        if is_usable(name) {
            return name.to_owned();
        }
        let plain = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let mut identifier = if plain.starts_with(|c: char| c.is_ascii_digit()) {
            format!("_{plain}")
        } else {
            plain
        };
        while !is_usable(&identifier) || !self.0.insert(identifier.clone()) {
            identifier.push('_');
        }
        identifier
    }
}

/// `text` with nothing that could end a comment or its line.
pub(super) fn for_comment(text: &str) -> String {
    text.replace(|c: char| !matches!(c, ' '..='~') || c == '\\', "?").replace("??", "? ?")
}
