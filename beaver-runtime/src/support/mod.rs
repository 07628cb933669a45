//! Plain data that knows nothing of MLIR, and that every other folder uses.
//!
//! `error` has the one error type, `diagnostic` what MLIR reported with it, and `render` draws both as rustc does.
//! `digest` and `encoding` make the keys and the bytes of whatever enters the cache or crosses to another process.

pub(crate) mod affine_expr;
mod affine_text;
pub(crate) mod diagnostic;
mod digest;
mod encoding;
pub(crate) mod error;
mod files;
mod float_format;
pub(crate) mod float_kind;
mod locks;
mod numbers;
pub(crate) mod random;
pub(crate) mod render;

pub(crate) use affine_expr::AffineExpr;
pub(crate) use affine_text::replace_expressions;
pub(crate) use diagnostic::{Diagnostic, Location, Note, Raised, Severity, StepPath};
pub(crate) use digest::{BEAVER_BUILD, Digest, Hasher, LLVM_BUILD};
pub(crate) use encoding::{Encoded, decode, encode, encode_into};
pub(crate) use error::{Error, ErrorKind, Result};
pub(crate) use files::{write_file, write_file_with};
pub(crate) use float_format::{FloatFormat, Specials};
pub(crate) use float_kind::FloatKind;
pub(crate) use locks::Unpoisoned;
pub(crate) use numbers::Numbers;
pub(crate) use random::Random;
