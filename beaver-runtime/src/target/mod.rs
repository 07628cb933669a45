//! The machine that code is generated for.
//!
//! `resolved` checks a plan's target against LLVM and spells `native` out. `platform` has what a triple implies to
//! clang and rustc, and `capacity` tells the fast plans about registers and caches.

mod capacity;
mod platform;
mod resolved;

pub(crate) use platform::widest_extended;
pub(crate) use resolved::{Resolved, fits_machine};
