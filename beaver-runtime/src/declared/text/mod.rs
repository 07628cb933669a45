//! What a parser or a printer that is written in Rust is given.
//!
//! `parser` and `printer` serve types and attributes, and `op_parser` adds what only an op has. `parts` carries the
//! arguments of a `custom` directive between a format and that code.

pub(crate) mod op_parser;
pub(crate) mod parser;
pub(crate) mod parts;
pub(crate) mod printer;
