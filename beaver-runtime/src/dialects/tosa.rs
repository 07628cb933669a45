//! The ops of [`tosa`](https://mlir.llvm.org/docs/Dialects/TOSA/). A region is a closure that is given the op's inputs, and
//! returns what it yields.

pub use super::generated::tosa::*;
use super::regions::{Yielded, types_of};
use crate::ir::{Builder, Type, Value};
use crate::support::Result;

/// Makes a [`CondIfOp`].
#[track_caller]
pub fn cond_if<'a>(
    b: &Builder<'a>,
    condition: Value<'a>,
    input_list: &[Value<'a>],
    result_types: &[Type<'a>],
    then: impl FnOnce(&Builder<'a>, &[Value<'a>]) -> Yielded<'a>,
    otherwise: impl FnOnce(&Builder<'a>, &[Value<'a>]) -> Yielded<'a>,
) -> Result<CondIfOp<'a>> {
    let op = CondIfOp::with_empty_regions(b, condition, input_list, result_types)?;
    b.fill(op.then_graph(), &types_of(input_list), then, r#yield)?;
    b.fill(op.else_graph(), &types_of(input_list), otherwise, r#yield)?;
    Ok(op)
}

/// Makes a [`WhileLoopOp`]. `goes_on` returns a tensor of one `i1`.
#[track_caller]
pub fn while_loop<'a>(
    b: &Builder<'a>,
    input_list: &[Value<'a>],
    goes_on: impl FnOnce(&Builder<'a>, &[Value<'a>]) -> Result<Value<'a>>,
    body: impl FnOnce(&Builder<'a>, &[Value<'a>]) -> Yielded<'a>,
) -> Result<WhileLoopOp<'a>> {
    let types = types_of(input_list);
    let op = WhileLoopOp::with_empty_regions(b, input_list, &types)?;
    b.fill(op.cond_graph(), &types, |b, given| Ok(vec![goes_on(b, given)?]), r#yield)?;
    b.fill(op.body_graph(), &types, body, r#yield)?;
    Ok(op)
}
