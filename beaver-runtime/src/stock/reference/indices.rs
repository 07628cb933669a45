//! Requires the indices that `affine` splits or joins to lie within their basis. It runs before those ops are lowered.

use super::host::{Host, Violation};
use crate::dialects::affine;
use crate::dialects::arith;
use crate::dialects::arith::CmpIPredicate::{Sge, Sgt, Ult};
use crate::ir::{Builder, MixedSize, Op, Value};
use crate::support::Result;

stock_pass!("beaver::require-indices", require);

fn require<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    Host::new(b, module).visit(|host, op| {
        let mut inside = Vec::new();
        if let Some(split) = affine::DelinearizeIndexOp::of(op) {
            let basis = positive(host, op, &split.mixed_basis())?;
            if basis.len() == split.multi_index().len() {
                inside.push(arith::cmpi(b, Ult, split.linear_index(), b.product(basis)?)?);
            }
        } else if let Some(join) = affine::LinearizeIndexOp::of(op) {
            let basis = positive(host, op, &join.mixed_basis())?;
            if join.disjoint() {
                let indices = join.multi_index();
                inside.push(b.is(indices[0], Sge, 0)?);
                for (index, size) in indices.iter().rev().zip(basis.iter().rev()) {
                    inside.push(arith::cmpi(b, Ult, *index, *size)?);
                }
            }
        }
        host.require(op, &inside, Violation::Poison)
    })
}

/// Requires each size of a basis to be positive, and returns them.
fn positive<'a>(
    host: &Host<'_, 'a>,
    op: Op<'a>,
    basis: &[MixedSize<'a>],
) -> Result<Vec<Value<'a>>> {
    let sizes = host.b.values_of(basis)?;
    let conditions: Vec<_> =
        sizes.iter().map(|size| host.b.is(*size, Sgt, 0)).collect::<Result<_>>()?;
    host.require(op, &conditions, Violation::Undefined)?;
    Ok(sizes)
}
