//! The public name of a cache entry, with which a user can remove it.

use crate::support::{Digest, Error, ErrorKind, Result};
use std::fmt;

/// Names one entry. It displays as, and parses from, 64 hex digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CacheKey(pub(crate) Digest);

impl fmt::Display for CacheKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl fmt::Debug for CacheKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::str::FromStr for CacheKey {
    type Err = Error;

    fn from_str(hex: &str) -> Result<Self> {
        let invalid = || {
            Error::new(ErrorKind::Cache, format!("`{hex}` is not a cache key"))
                .with_help("a key is 64 hex digits")
        };
        Digest::parse(hex).map(Self).ok_or_else(invalid)
    }
}
