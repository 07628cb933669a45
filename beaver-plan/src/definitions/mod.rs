//! The definitions that a plan carries with it: dialects and Transform schedules. The identity covers
//! each by its digest.

pub(crate) mod dialect;
pub mod schedule;
