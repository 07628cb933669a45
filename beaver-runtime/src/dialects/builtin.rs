//! The ops of [`builtin`](https://mlir.llvm.org/docs/Dialects/Builtin/). Its types and attributes are in [`ir`](crate::ir).

pub use super::generated::builtin::*;
use crate::ir::{Builder, Position};
use crate::support::Result;

/// Makes a [`ModuleOp`], with the ops that `body` makes.
#[track_caller]
pub fn module<'a>(
    b: &Builder<'a>,
    body: impl FnOnce(&Builder<'a>) -> Result<()>,
) -> Result<ModuleOp<'a>> {
    let op = ModuleOp::with_empty_regions(b)?;
    b.at(Position::Entry(b.add_block(*op, 0, &[])?), body)?;
    Ok(op)
}
