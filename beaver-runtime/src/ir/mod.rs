//! Reading, building and rewriting IR, with no way to crash MLIR by mistake.
//!
//! The handles here are `Copy`, and each converts to melior's own with `to_melior`. An erased op's
//! memory is kept until the pass, pattern or Transform op returns, so a stale handle is an error.

mod affine;
mod arith;
mod builder;
mod context;
mod handles;
mod op_builder;
pub mod query;
mod rewrite;
mod session;
mod structure;
mod types;

pub use affine::Affine;
pub use arith::Comparison;
pub use builder::{Builder, Position};
pub use context::Context;
pub use handles::{Block, Op, Value};
pub use op_builder::OpBuilder;
pub use query::Query;
pub use rewrite::Pattern;
pub(crate) use rewrite::apply_patterns;
pub(crate) use session::Session;
pub use types::{Attribute, DYNAMIC, IntoAttribute, Type};

use crate::diagnostic::Location;
use crate::error::{Error, ErrorKind, Result};

pub(crate) fn verify(op: crate::native::ir::Op<'_>) -> Result<()> {
    let (is_valid, mut diagnostics) = op.context().capturing(|| op.verify());
    diagnostics
        .iter_mut()
        .for_each(|diagnostic| diagnostic.for_each_location(&mut Location::quote_from_disk));
    if is_valid {
        Ok(())
    } else {
        Err(Error::new(ErrorKind::Verify, "the IR is not valid").with_diagnostics(diagnostics))
    }
}

fn refuse<T>(message: impl Into<String>, help: impl Into<String>) -> Result<T> {
    Err(Error::new(ErrorKind::Edit, message).with_help(help))
}
