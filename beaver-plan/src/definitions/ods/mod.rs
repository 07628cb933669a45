//! Dialects that are written in TableGen, MLIR's own among them.
//!
//! `records` reads what `llvm-tblgen --dump-json` prints, and `ops` turns that into the model that `defdialect!` has,
//! with `constraints` for types and `attributes` for the rest. `upstream` is the committed result for the MLIR that
//! Beaver links, so a user's build needs no TableGen.
//! `import` reads the rest of what ODS says, and writes it as a `defdialect!`.

mod attributes;
mod constraints;
mod import;
mod ops;
mod records;
pub mod upstream;

pub use import::{Imported, import_ods};
pub use ops::read_ods;
