//! Layer 8 is the public `Runtime`. It owns the cache and the executor, and lends the layers below only the parts
//! that they need. The tools in layer 9 add their own methods to it.

pub(crate) mod builder;
mod compile;
mod lend;
pub(crate) mod state;
