//! Takes a module apart and puts it together again, for steps that see one function at a time.
//!
//! `cut` makes the pieces, and keys each by its `fingerprint`. After the steps, a piece is `stored` with a list of
//! its `symbols`. From those lists alone, `link` works out the module, and `summary` what code generation needs.

pub(super) mod cut;
mod fingerprint;
pub(super) mod link;
pub(super) mod stored;
pub(super) mod summary;
mod symbols;
