//! Layer 1 has plain data and knows nothing about MLIR: errors and diagnostics with their rendering, digests, and
//! the encoding of whatever crosses a process or enters the cache.

pub(crate) mod diagnostic;
pub(crate) mod digest;
pub(crate) mod error;
pub(crate) mod files;
pub(crate) mod float_format;
pub(crate) mod random;
pub(crate) mod render;
pub(crate) mod wire;
