//! The version that stands for a callback's behaviour in identities and cache keys.

use crate::support::const_text::same;
use serde::{Deserialize, Serialize};
use std::fmt;

/// The version of a callback: an integer or a string. `3` and `"3"` are different versions.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged, expecting = "a version is an integer or a string")]
#[non_exhaustive]
pub enum Version {
    /// As in `#[version(3)]`.
    Integer(u64),
    /// As in `#[version("2.1")]`.
    Text(String),
}

impl From<u64> for Version {
    fn from(version: u64) -> Self {
        Self::Integer(version)
    }
}

impl From<&str> for Version {
    fn from(version: &str) -> Self {
        Self::Text(version.to_owned())
    }
}

impl From<String> for Version {
    fn from(version: String) -> Self {
        Self::Text(version)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(version) => version.fmt(formatter),
            Self::Text(version) => version.fmt(formatter),
        }
    }
}

/// A [`Version`] in the form that a constant expression can hold.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub enum VersionRef<'a> {
    Integer(u64),
    Text(&'a str),
}

impl VersionRef<'_> {
    pub(crate) const fn is(self, other: Self) -> bool {
        match (self, other) {
            (Self::Integer(left), Self::Integer(right)) => left == right,
            (Self::Text(left), Self::Text(right)) => same(left, right),
            _ => false,
        }
    }
}

impl Version {
    pub(crate) fn borrowed(&self) -> VersionRef<'_> {
        match self {
            Self::Integer(version) => VersionRef::Integer(*version),
            Self::Text(version) => VersionRef::Text(version),
        }
    }

    pub(crate) fn to_json(&self) -> serde_json::Value {
        match self {
            Self::Integer(version) => (*version).into(),
            Self::Text(version) => version.as_str().into(),
        }
    }
}
