//! Requires the indices that `affine` splits or joins to lie within their basis. It runs before those ops are lowered.

use super::host::{Host, Violation};
use crate::dialects::Extent;
use crate::ffi::Style;
use crate::ir::{Builder, Op, Value};
use crate::stock::emit::CmpI::{Sge, Sgt, Ult};
use crate::stock::passes::{stock_pass, with_builder};
use crate::support::Result;

stock_pass!("beaver::require-indices", |module| with_builder(module, require));

fn require<'a>(b: &Builder<'a>, module: Op<'a>) -> Result<()> {
    Host::new(b, module).visit(|host, op| {
        let (indices, sizes) = match op.raw.name_bytes() {
            b"affine.delinearize_index" => (op.results(), op.raw.operands().skip(1).collect()),
            b"affine.linearize_index" => (op.operand_group(0)?, op.raw.operand_group(1)),
            _ => return Ok(()),
        };
        let basis =
            Extent::list(op.raw, "static_basis", sizes).into_iter().map(|size| b.old_extent(size));
        let basis: Vec<Value<'a>> = basis.collect::<Result<_>>()?;
        let positive: Vec<_> =
            basis.iter().map(|size| b.old_is(*size, Sgt, 0)).collect::<Result<_>>()?;
        host.require(op, &positive, Violation::Undefined)?;
        let mut inside = Vec::new();
        if op.is("affine.delinearize_index") && basis.len() == indices.len() {
            let count = b.product(basis.iter().copied())?;
            inside.push(b.old_cmpi(op.operand(0)?, Ult, count)?);
        } else if is_disjoint(op) {
            inside.push(b.old_is(indices[0], Sge, 0)?);
            for (index, size) in indices.iter().rev().zip(basis.iter().rev()) {
                inside.push(b.old_cmpi(*index, Ult, *size)?);
            }
        }
        host.require(op, &inside, Violation::Poison)
    })
}

/// The flag is a property, which only the op's text shows.
fn is_disjoint(op: Op<'_>) -> bool {
    op.raw.print(Style::Plain).contains("linearize_index disjoint")
}
