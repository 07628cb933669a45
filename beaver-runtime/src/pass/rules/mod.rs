//! Runs the rules that `defrules!` declares.
//!
//! The macro writes a function for each rule. Its left side calls `matching` and its right side `building` and
//! `calls`, with `numbers` for the constants of both. `attempt` is one try of a rule on an op, which replaces the op or
//! leaves nothing behind. `set` has the rules as a value, with the `shape` of each left side for the checker. `driver`
//! applies them, and `settling` stops those that would never end.

pub(crate) mod attempt;
pub(crate) mod building;
pub(crate) mod calls;
pub(crate) mod driver;
pub(crate) mod matching;
pub(crate) mod numbers;
pub(crate) mod set;
pub(crate) mod settling;
pub(crate) mod shape;
