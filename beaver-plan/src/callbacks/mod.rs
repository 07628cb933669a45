//! Describes a user's Rust code: passes, dialect hooks, Transform ops and extensions.
//!
//! An attribute turns each into a `Callback`. Code cannot be hashed, so a `Version` stands for it in an identity.
//! `registered` finds callbacks by name, and `checks` tests their use while the user's crate compiles.

pub(crate) mod callback;
pub(crate) mod checks;
pub(crate) mod registered;
pub(crate) mod version;
