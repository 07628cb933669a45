//! Finds the choices for a schedule's knobs and alternatives that make a function fastest.
//!
//! A [`SearchSpace`] lists the candidates. A [`Tuner`] compiles each, checks its results against those of the
//! unscheduled function, and times it. The [`Tuning`] that it returns ranks the [`Trial`]s.

mod space;
mod trial;
mod tuner;

pub use crate::compile::schedule::choices::Tunable;
pub use space::SearchSpace;
pub use trial::{Outcome, Trial, Tuning};
pub use tuner::Tuner;
