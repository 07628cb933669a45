//! Reads and writes the pipeline text of `mlir-opt`. `parse` finds the passes and scopes, `options` follows MLIR's
//! rules for what is between braces, and `print` goes the other way.

pub(crate) mod options;
pub(crate) mod parse;
pub(crate) mod print;
