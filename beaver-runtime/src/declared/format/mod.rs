//! Parses and prints an op, a type or an attribute by following its format.
//!
//! `reader` and `writer` have what ops and items share: literals, optional groups and clauses. `read_value` and
//! `write_value` have the text of one attribute or parameter, with `cases` for enums and `short` for what is written
//! without its prefix. The other four modules put a whole op or item together.
//!
//! A format from `#[assembly_format]` prints as ODS's does. One from `#[syntax]` keeps each type's prefix, puts lists in
//! brackets, and writes `?` for what is absent.

mod cases;
pub(super) mod parse_item;
pub(super) mod parse_op;
pub(super) mod print_item;
pub(super) mod print_op;
mod read_value;
mod reader;
mod short;
mod write_value;
mod writer;

pub(super) use cases::number_of;
