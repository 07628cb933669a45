//! Runs both sides of each rule, and compares their values.
//!
//! `instance` builds a rule's left side in every way that `choices` enumerates, from the types and constants of
//! `samples`. `cases` applies the rule to each, and makes a pair of functions of the two sides, with `carriers` for odd widths.
//! `check` lowers those as
//! the reference is lowered. `sweep` calls a pair on the many arguments of `rows`, only to pick out those that look
//! wrong, and `judge` decides on them with the oracle that all checks share.

mod carriers;
mod cases;
pub(in crate::testing) mod check;
mod choices;
mod instance;
mod judge;
mod rows;
mod samples;
mod sweep;
