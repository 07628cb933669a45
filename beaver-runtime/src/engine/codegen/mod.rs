//! Takes an artifact to one object file.
//!
//! `units` cuts the module into functions and globals, each with a key. `workers` runs the missing ones through
//! `translate` on all cores, and `merge` joins their objects with the `glue` that callers need. `image` drives this
//! through the cache.

pub(crate) mod builtins;
pub(crate) mod data;
pub(crate) mod glue;
pub(crate) mod image;
pub(crate) mod ir_text;
mod link;
mod merge;
pub(crate) mod purpose;
mod reader;
mod runtime;
mod translate;
mod units;
mod workers;
