//! Facts about IR that a pass can ask for: MLIR's own analyses, and yours on MLIR's solver of data flow.
//!
//! The page on [analyses](crate::manual::analyses) has examples.

#![allow(
    clippy::missing_errors_doc,
    reason = "`Analyses` and `solve` say once how all of theirs fail"
)]

// `upstream` asks MLIR's analyses. `traits` has the four kinds that a user can write, which `solver` runs.
mod solver;
mod traits;
mod upstream;

pub use solver::{Lattice, PointStates, ValueStates};
pub use traits::{DenseBackward, DenseForward, SparseBackward, SparseForward};
pub use upstream::Analyses;
