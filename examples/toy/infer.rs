//! Works out each tensor's shape, once every generic function has been inlined.

use crate::dialect::{shape, tensor, toy};
use beaver_runtime::ir::{Op, Value, query};
use beaver_runtime::{Error, PassContext, PassResult, implementations, interface, pass, version};

/// An op whose result's shape follows from those of its operands.
#[interface]
trait InferShape<'a> {
    fn inferred(&self) -> Result<Vec<i64>, Error>;
}

fn known(op: Op<'_>, operand: Value<'_>) -> Result<Vec<i64>, Error> {
    shape(operand).ok_or_else(|| op.error("the shape of this operand cannot be inferred"))
}

#[implementations]
#[version(1)]
pub(crate) mod shapes {
    use super::*;

    impl<'a> InferShape<'a> for toy::CastOp<'a> {
        fn inferred(&self) -> Result<Vec<i64>, Error> {
            known(**self, self.input())
        }
    }

    impl<'a> InferShape<'a> for toy::TransposeOp<'a> {
        fn inferred(&self) -> Result<Vec<i64>, Error> {
            Ok(known(**self, self.input())?.into_iter().rev().collect())
        }
    }

    impl<'a> InferShape<'a> for toy::BinaryOp<'a> {
        fn inferred(&self) -> Result<Vec<i64>, Error> {
            match (known(**self, self.left())?, known(**self, self.right())?) {
                (left, right) if left == right => Ok(left),
                (left, right) => {
                    Err(self.error(format!("the shapes {left:?} and {right:?} differ")))
                }
            }
        }
    }
}

#[pass(on = "toy.func")]
#[version(1)]
pub(crate) fn infer_shapes(cx: &mut PassContext) -> PassResult {
    let b = cx.builder();
    // Each value is defined before its uses, so one sweep reaches all.
    for op in cx.op().find(query::all()) {
        if let Some(own) = op.interface::<dyn InferShape>() {
            b.set_type(op.result(0)?, tensor(&b, Some(&own.inferred()?))?)?;
        }
    }
    Ok(())
}
