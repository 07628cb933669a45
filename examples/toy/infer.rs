//! Works out each tensor's shape, once every generic function has been inlined.

use crate::dialect::{shape, tensor, toy};
use beaver_runtime::ir::{Value, query};
use beaver_runtime::{Error, PassContext, PassResult, pass, version};

#[pass(on = "func.func")]
#[version(1)]
pub(crate) fn infer_shapes(cx: &mut PassContext) -> PassResult {
    let b = cx.builder();
    // Each value is defined before its uses, so one sweep reaches all.
    for op in cx.op().find(query::all()).filter_map(toy::Op::of) {
        if let Some(shape) = result_shape(op)? {
            b.set_type(op.result(0)?, tensor(&b, Some(&shape))?)?;
        }
    }
    Ok(())
}

fn result_shape(op: toy::Op<'_>) -> Result<Option<Vec<i64>>, Error> {
    let known = |value: Value<'_>| {
        shape(value).ok_or_else(|| op.error("the shape of this operand cannot be inferred"))
    };
    Ok(match op {
        toy::Op::Cast(cast) => Some(known(cast.input())?),
        toy::Op::Transpose(transpose) => {
            Some(known(transpose.input())?.into_iter().rev().collect())
        }
        toy::Op::Binary(binary) => match (known(binary.left())?, known(binary.right())?) {
            (left, right) if left == right => Some(left),
            (left, right) => {
                return Err(op.error(format!("the shapes {left:?} and {right:?} differ")));
            }
        },
        toy::Op::Reshape(reshape) => match (known(reshape.input())?, known(reshape.result())?) {
            (from, to) if from.iter().product::<i64>() == to.iter().product::<i64>() => None,
            (from, to) => {
                return Err(op.error(format!(
                    "a tensor of the shape {from:?} cannot fill the shape {to:?}"
                )));
            }
        },
        toy::Op::Constant(_) | toy::Op::Pack(_) | toy::Op::Field(_) | toy::Op::Print(_) => None,
    })
}
