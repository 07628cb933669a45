//! What MLIR 22's passes are called, where they run and which options they take.
//!
//! `mlir-22.txt` is written by `tools/update-catalogue`. A line is `dialect NAME`, `anchor OP`,
//! `patterns NAME`, `pass NAME PLACE`, `pipeline NAME PLACE`, or `option NAME TYPE` for the entry
//! above it. PLACE is `any`, `on OP`, or `interface OP..` for a pass that also runs on users' ops
//! with that interface.

pub(crate) mod entries;
pub(crate) mod placement;
pub(crate) mod refinements;
