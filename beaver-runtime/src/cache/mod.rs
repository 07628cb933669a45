//! The cache of artifacts and machine code: in memory, on disk, and optionally on a server.
//!
//! A lookup tries those tiers in that order, and copies a hit into the nearer ones. Trouble with a tier is a miss
//! and one warning, and never fails a compile. [`Cache`] maintains the tiers, and [`CacheStatus`] says what
//! happened to one compile.

// `tiers` joins `memory`, `disk` and `remote`, which keep bytes by key and do not know what they mean. A running
// compile reaches them through a `client`, which also works from a worker process, with the bytes as `bulk`.
mod bulk;
mod client;
mod disk;
mod entry;
mod explain;
mod flight;
mod key;
mod memory;
mod prefetch;
#[cfg(feature = "remote")]
pub(crate) mod remote;
mod status;
mod tiers;

pub(crate) use bulk::Bulk;
pub(crate) use client::{Answer, CacheClient, Constants, DirectClient, Request};
pub(crate) use explain::Inputs;
pub(crate) use prefetch::KeyList;
pub(crate) use status::Lookup;
pub(crate) use tiers::CacheSettings;

pub use key::CacheKey;
#[cfg(feature = "remote")]
pub use remote::RemoteCache;
pub use status::{CacheStats, CacheStatus, MissReason, Tier};
pub use tiers::Cache;
