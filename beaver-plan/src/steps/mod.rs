//! Turns what a user gives into checked steps.
//!
//! A `Step` is unchecked, and may hold pipeline text, which `pipeline` parses. `validate` is the only code that
//! makes a `Node` from it, and a plan holds only nodes.

pub(crate) mod node;
pub(crate) mod pipeline;
pub(crate) mod step;
pub(crate) mod unversioned;
pub(crate) mod validate;
