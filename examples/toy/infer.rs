//! Works out each tensor's shape, once every generic function has been inlined.

use crate::dialect::{shape, tensor, toy};
use beaver_runtime::ir::query;
use beaver_runtime::{Error, PassContext, PassResult, implementations, interface, pass, version};

/// An op whose result's shape follows from those of its operands.
#[interface]
trait InferShape<'a> {
    fn inferred(&self, operands: &[Vec<i64>]) -> Result<Vec<i64>, Error>;
}

#[implementations]
#[version(1)]
pub(crate) mod shapes {
    use super::*;

    impl<'a> InferShape<'a> for toy::CastOp<'a> {
        fn inferred(&self, operands: &[Vec<i64>]) -> Result<Vec<i64>, Error> {
            Ok(operands[0].clone())
        }
    }

    impl<'a> InferShape<'a> for toy::TransposeOp<'a> {
        fn inferred(&self, operands: &[Vec<i64>]) -> Result<Vec<i64>, Error> {
            Ok(operands[0].iter().rev().copied().collect())
        }
    }

    impl<'a> InferShape<'a> for toy::BinaryOp<'a> {
        fn inferred(&self, operands: &[Vec<i64>]) -> Result<Vec<i64>, Error> {
            let (left, right) = (&operands[0], &operands[1]);
            let differ = || self.error(format!("the shapes {left:?} and {right:?} differ"));
            if left == right { Ok(left.clone()) } else { Err(differ()) }
        }
    }
}

#[pass(on = "toy.func")]
#[version(1)]
pub(crate) fn infer_shapes(cx: &mut PassContext) -> PassResult {
    let b = cx.builder();
    // Each value is defined before its uses, so one sweep reaches all.
    for op in cx.op().find(query::all()) {
        let Some(own) = op.interface::<dyn InferShape>() else { continue };
        let known = Option::<Vec<_>>::from_iter(op.operands().into_iter().map(shape));
        let known = known.ok_or_else(|| op.error("the shape of an operand cannot be inferred"))?;
        b.set_type(op.result(0)?, tensor(&b, Some(&own.inferred(&known)?))?)?;
    }
    Ok(())
}
