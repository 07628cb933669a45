//! The ops and types of [`llvm`](https://mlir.llvm.org/docs/Dialects/LLVM/).

pub use super::generated::llvm::*;
pub use super::types::llvm::*;
use crate::ir::{Builder, Value};
use crate::support::Result;

/// Makes a [`FuncOp`]. `body` is given its arguments, and returns its result if it has one.
#[track_caller]
pub fn func<'a>(
    b: &Builder<'a>,
    sym_name: &str,
    function_type: FunctionType<'a>,
    body: impl FnOnce(&Builder<'a>, &[Value<'a>]) -> Result<Option<Value<'a>>>,
) -> Result<FuncOp<'a>> {
    let op = FuncOp::with_empty_regions(b, sym_name, *function_type)?;
    let run = |b: &Builder<'a>, given: &[Value<'a>]| body(b, given).map(Vec::from_iter);
    b.fill(op.body(), &function_type.inputs(), run, |b, result| {
        r#return(b)?.set_arg(b, result.first().copied())
    })?;
    Ok(op)
}
