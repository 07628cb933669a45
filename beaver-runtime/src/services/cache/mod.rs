//! The cache of artifacts and machine code: in memory, on disk, and optionally on a server.
//!
//! A lookup tries those tiers in that order, and copies a hit into the nearer ones. Trouble with a tier is a miss
//! and one warning, and never fails a compile. [`Cache`] maintains the tiers, and [`CacheStatus`] says what
//! happened to one compile.

mod disk;
mod entry;
pub(crate) mod explain;
mod flight;
pub(crate) mod key;
mod memory;
#[cfg(feature = "remote")]
pub(crate) mod remote;
pub(crate) mod status;
pub(crate) mod tiers;

pub use key::CacheKey;
#[cfg(feature = "remote")]
pub use remote::RemoteCache;
pub use status::{CacheStats, CacheStatus, MissReason, Tier};
pub use tiers::Cache;
