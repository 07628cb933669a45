//! Finds which numbers are even and which are odd, through calls, branches and loops, and folds `x & 1` where it can.

use beaver_runtime::analysis::{Lattice, SparseForward};
use beaver_runtime::dialects::arith;
use beaver_runtime::ir::{Op, Position, Value, query};
use beaver_runtime::{PassContext, PassResult, pass, version};

/// The lowest bit, if it is known.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Parity(Option<i64>);

impl Lattice for Parity {
    fn join(&self, other: &Self) -> Self {
        Self(self.0.filter(|_| self == other))
    }
}

pub(crate) struct Parities;

fn number(value: Value<'_>) -> Option<i64> {
    value.constant()?.as_integer()
}

impl<'a> SparseForward<'a> for Parities {
    type State = Parity;

    fn unknown(&self, _: Value<'a>) -> Parity {
        Parity(None)
    }

    fn transfer(&self, op: Op<'a>, result: usize, operands: &[&Parity]) -> PassResult<Parity> {
        let is_sum = || op.is(arith::AddiOp::NAME) || op.is(arith::SubiOp::NAME);
        let is_product = || op.is(arith::MuliOp::NAME) || op.is(arith::AndiOp::NAME);
        Ok(Parity(match operands {
            [] => number(op.result(result)?).map(|number| number & 1),
            [Parity(Some(left)), Parity(Some(right))] if is_sum() => Some(left ^ right),
            [Parity(Some(1)), Parity(Some(1))] if is_product() => Some(1),
            [Parity(Some(0)), _] | [_, Parity(Some(0))] if is_product() => Some(0),
            _ => None,
        }))
    }
}

#[pass(creates = ["arith"])]
#[version(1)]
pub(crate) fn fold_parity(cx: &mut PassContext) -> PassResult {
    let b = cx.builder();
    let parities = Parities.solve(cx.op())?;
    for mask in cx.op().find(query::all()).filter_map(arith::AndiOp::of) {
        if let (Some(Parity(Some(bit))), Some(1)) = (parities.of(mask.result()), number(mask.rhs()))
        {
            let known = b.at(Position::Before(*mask), |b| b.integer(*bit, mask.result().ty()))?;
            b.replace(*mask, &[known])?;
        }
    }
    Ok(())
}
