//! Takes a source from a file or from memory to a parsed module.
//!
//! `source` reads and decodes the bytes, which is all that a cache hit needs. On a miss, `screen` refuses what MLIR
//! must not see, and `parse` calls MLIR's parser. Two kinds of literal are handled around that: `booleans` as
//! later versions of MLIR print them, and `large_literals`, on which the parser is slow. An `outline` says where the
//! functions are in the text.

mod booleans;
mod decimal_literals;
mod hex_literals;
mod large_literals;
mod outline;
mod parse;
pub(crate) mod screen;
pub(crate) mod source;

pub(crate) use large_literals::parse_quickly;
pub(crate) use outline::{FunctionText, STAND_IN, function_texts, without_bodies};
pub(crate) use parse::{parse_input, parse_module, parse_with};
pub(crate) use source::{Input, Source, read_bounded};
