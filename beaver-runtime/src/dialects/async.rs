//! The ops and types of [`async`](https://mlir.llvm.org/docs/Dialects/AsyncDialect/). A region is a closure that returns what
//! it yields.

pub use super::generated::r#async::*;
use super::regions::Yielded;
pub use super::types::asynchronous::*;
use crate::ir::{Builder, FunctionType, Type, Value};
use crate::support::Result;

/// Makes an [`ExecuteOp`]. `body` is given what each of `body_operands` holds, and returns values of the `yielded` types.
#[track_caller]
pub fn execute<'a>(
    b: &Builder<'a>,
    dependencies: &[Value<'a>],
    body_operands: &[Value<'a>],
    yielded: &[Type<'a>],
    body: impl FnOnce(&Builder<'a>, &[Value<'a>]) -> Yielded<'a>,
) -> Result<ExecuteOp<'a>> {
    let results = yielded.iter().map(|ty| ValueType::new(b, *ty).map(Type::from));
    let results = results.collect::<Result<Vec<_>>>()?;
    let op = ExecuteOp::with_empty_regions(
        b,
        dependencies,
        body_operands,
        *TokenType::new(b)?,
        &results,
    )?;
    let held = |operand: &Value<'a>| {
        ValueType::of(operand.ty()).map_or(operand.ty(), ValueType::value_type)
    };
    b.fill(op.body_region(), &Vec::from_iter(body_operands.iter().map(held)), body, r#yield)?;
    Ok(op)
}

/// Makes a [`FuncOp`]. `body` is given its arguments.
#[track_caller]
pub fn func<'a>(
    b: &Builder<'a>,
    sym_name: &str,
    function_type: FunctionType<'a>,
    body: impl FnOnce(&Builder<'a>, &[Value<'a>]) -> Yielded<'a>,
) -> Result<FuncOp<'a>> {
    let op = FuncOp::with_empty_regions(b, sym_name, *function_type)?;
    b.fill(op.body(), &function_type.inputs(), body, r#return)?;
    Ok(op)
}
