//! Plans as data.

mod identity;
mod parsers;
