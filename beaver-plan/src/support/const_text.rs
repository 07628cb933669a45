//! Builds and compares strings in constant expressions, which cannot allocate or format.
//!
//! A macro cannot see an item that is declared elsewhere, so the checks on such an item run as constants. This is
//! how they word their messages.

use super::error::Problem;
use std::cmp::Ordering;

const CAPACITY: usize = 1024;

/// A string that a constant expression can build. A part that does not fit is left out.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct ConstText {
    bytes: [u8; CAPACITY],
    length: usize,
}

impl ConstText {
    pub(crate) const EMPTY: Self = Self { bytes: [0; CAPACITY], length: 0 };

    pub(crate) const fn of(parts: &[&str]) -> Self {
        Self::EMPTY.then(parts)
    }

    pub(crate) const fn then(mut self, mut parts: &[&str]) -> Self {
        while let [part, rest @ ..] = parts {
            if part.len() <= CAPACITY - self.length {
                let free = self.bytes.split_at_mut(self.length).1;
                free.split_at_mut(part.len()).0.copy_from_slice(part.as_bytes());
                self.length += part.len();
            }
            parts = rest;
        }
        self
    }

    /// As `then`, for text that must lose nothing.
    pub(crate) const fn then_whole(self, parts: &[&str]) -> Self {
        let is_whole = self.length + Self::of(parts).length <= CAPACITY;
        assert!(
            is_whole,
            "a dialect has too many rule sets and modules of implementations\nhelp: merge some of them"
        );
        self.then(parts)
    }

    pub(crate) const fn number(self, number: i128) -> Self {
        const DIGITS: [&str; 10] = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];
        if number < 0 {
            self.then(&["-"]).number(-number)
        } else if number < 10 {
            self.then(&[DIGITS[number as usize]])
        } else {
            self.number(number / 10).number(number % 10)
        }
    }

    pub const fn as_str(&self) -> &str {
        match std::str::from_utf8(self.bytes.split_at(self.length).0) {
            Ok(text) => text,
            Err(_) => "",
        }
    }
}

/// A [`Problem`] that a constant expression has found.
#[doc(hidden)]
pub struct ConstProblem {
    pub(crate) message: ConstText,
    pub(crate) help: ConstText,
}

impl ConstProblem {
    pub(crate) const fn new(message: &[&str], help: &[&str]) -> Self {
        Self { message: ConstText::of(message), help: ConstText::of(help) }
    }

    /// The text for generated code to panic with. It reads as a [`Problem`] displays.
    pub const fn render(&self) -> ConstText {
        if self.help.length == 0 {
            self.message
        } else {
            self.message.then(&["\nhelp: ", self.help.as_str()])
        }
    }
}

impl From<ConstProblem> for Problem {
    fn from(problem: ConstProblem) -> Self {
        Self::new(problem.message.as_str(), problem.help.as_str())
    }
}

pub(crate) const fn compare(left: &str, right: &str) -> Ordering {
    let (mut left, mut right) = (left.as_bytes(), right.as_bytes());
    loop {
        match (left, right) {
            ([], []) => return Ordering::Equal,
            ([], _) => return Ordering::Less,
            (_, []) => return Ordering::Greater,
            ([a, ..], [b, ..]) if *a < *b => return Ordering::Less,
            ([a, ..], [b, ..]) if *a > *b => return Ordering::Greater,
            ([_, a @ ..], [_, b @ ..]) => (left, right) = (a, b),
        }
    }
}

#[doc(hidden)]
pub const fn same(left: &str, right: &str) -> bool {
    compare(left, right).is_eq()
}

pub(crate) const fn contains(mut names: &[&str], name: &str) -> bool {
    while let [first, rest @ ..] = names {
        if same(first, name) {
            return true;
        }
        names = rest;
    }
    false
}
