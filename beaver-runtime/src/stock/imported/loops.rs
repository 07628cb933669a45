//! What the lowerings of all these ops are made of.

use crate::dialects::tensor;
use crate::ir::{Builder, Op, Value, ValueMap};
use crate::support::Result;

pub(super) fn size<'a>(b: &Builder<'a>, value: Value<'a>, axis: usize) -> Result<Value<'a>> {
    tensor::dim(b, value, b.integer(axis as i64, b.index())?)
}

/// Copies the body of `op` to the builder's place, and returns what that yields.
pub(super) fn apply<'a>(b: &Builder<'a>, op: Op<'a>, arguments: &[Value<'a>]) -> Result<Value<'a>> {
    let body = op.body()?;
    let mut map: ValueMap<'a> =
        body.arguments().into_iter().zip(arguments.iter().copied()).collect();
    let mut ops = body.ops();
    let yielded = ops.pop().ok_or_else(|| op.error("this op has an empty body"))?.operand(0)?;
    for inner in ops {
        b.clone_op(inner, &mut map)?;
    }
    Ok(map.get(yielded).unwrap_or(yielded))
}

type Body<'a, 'b> = dyn Fn(&[Value<'a>], &[Value<'a>]) -> Result<Vec<Value<'a>>> + 'b;

/// Nests a loop for each of `sizes`. `body` gets their indices and the values so far, and returns the next.
pub(super) fn each_index<'a>(
    b: &Builder<'a>,
    sizes: &[Value<'a>],
    first: &[Value<'a>],
    body: &Body<'a, '_>,
) -> Result<Vec<Value<'a>>> {
    let Some((size, inner)) = sizes.split_first() else { return body(&[], first) };
    b.scf_for(
        b.integer(0, b.index())?..*size,
        b.integer(1, b.index())?,
        first,
        |b, index, so_far| {
            each_index(b, inner, so_far, &|indices, so_far| {
                body(&[&[index], indices].concat(), so_far)
            })
        },
    )
}
